"""`diff` claims only what both sides can show, and judges a fleet by the spread between its runs."""
import re

from perfdata import KERNEL, Recording
from support import Case, bundle_members, sh, write_tar
from test_diff import BASE, Profiles, massif, memcheck
from valgrind_files import LEAKS, LEAKY, LOAD_MAP, build, document, error, frame, symbols_of, valgrind

KERNEL_BASE = 0xFFFF800000000000
EXCLUDE_KERNEL = 1 << 5


def reasons(report):
    return " ".join(caveat["what"] for caveat in report["trust"]["caveats"] if caveat["kind"] == "not-comparable")


class Costs(Profiles):
    def rows(self, *args):
        report = self.json("diff", *args, "--limit", 0)
        return {row["function"]: row for row in report["functions"]}, report

    def system(self, name, flags=0, callers=(1,), in_kernel=300):
        """300 samples in draw, which main calls, and so many in the kernel."""
        recording = Recording(None)
        recording.event(flags=flags)
        recording.map(1, "//anon", 0x1000, 0x1000)
        recording.map(-1, "[kernel.kallsyms]_text", KERNEL_BASE, 0x1000, KERNEL_BASE, misc=KERNEL)
        for _ in range(300):
            recording.sample(1, [0x1010, *(0x1000 + caller for caller in callers)])
        for number in range(in_kernel):
            recording.sample(1, [], kernel=[KERNEL_BASE + 0x10 * (1 + number % 2)])
        members = {"root/tmp/perf-1.map": "1000 10 main\n1010 10 draw\n", "runs/1/perf.data": recording.file()}
        return write_tar(self.dir / name, bundle_members(members))

    def test_a_module_with_names_on_one_side_is_compared_as_a_whole(self):
        named, nameless = self.profile("named", BASE), self.profile("nameless", BASE, named=False)
        for pair in (named, nameless), (nameless, named):
            rows, report = self.rows(*pair)
            self.assertEqual([(row["self_change"], row["status"]) for row in rows.values()], [(0, None)])
            self.assertIn("lacks names", reasons(report))
        for name in "text", "markdown", "csv":
            self.assertIn("not comparable", self.fieldprof("diff", named, nameless, "--format", name).stdout)
        self.fieldprof("diff", named, nameless, "--fail-on", "total-cost=0")

    def test_the_kernel_with_kallsyms_on_one_side(self):
        self.write("kallsyms", "".join(f"{KERNEL_BASE + 0x10 * n:x} T {name}\n"
                                       for n, name in enumerate(["_text", "schedule", "tick", "_etext"])))
        pair = self.system("old"), self.system("new", in_kernel=900)
        self.assertEqual(set(self.flagged(*pair, "--kallsyms", "kallsyms")), {"schedule", "tick"})
        self.assertEqual([status for status, _ in self.flagged(*pair, "--old-kallsyms", "kallsyms").values()],
                         ["slower"])

    def test_a_side_without_the_kernel_or_without_callers(self):
        whole = self.system("whole")
        rows, report = self.rows(whole, self.system("user", EXCLUDE_KERNEL, in_kernel=0))
        self.assertEqual((set(rows), report["old_weight"]), ({"main", "draw"}, report["new_weight"]))
        self.assertIn("kernel", reasons(report))
        flat = self.system("flat", callers=())
        rows, report = self.rows(whole, flat)
        self.assertEqual({(row["status"], row["total_change"]) for row in rows.values()}, {(None, None)})
        self.assertIn("no call stacks", reasons(report))
        self.fieldprof("diff", whole, flat, "--fail-on", "function:draw=50%", status=1)

    def test_an_empty_side_is_not_faster(self):
        rows, report = self.rows(self.profile("old", BASE), self.profile("late", {"draw": 1}), "--time", "0.5-9")
        self.assertEqual({(row["status"], row["new_self"]) for row in rows.values()}, {("not comparable", None)})
        self.assertIsNone(report["new_weight"])

    def fleet(self, old_loads, new_loads, slower=1):
        """Each board runs f and g, with its load times 100 samples in each. In the new release f is `slower`."""
        bundles = [self.profile(f"{release}-{board}.tar", {"f": round(100 * load * factor), "g": round(100 * load)},
                                board=f"rover-{board}", **{"tag.release": release})
                   for release, loads, factor in ((1, old_loads, 1), (2, new_loads, slower))
                   for board, load in enumerate(loads)]
        (self.dir / "fleet.db").unlink(missing_ok=True)
        self.fieldprof("import", *bundles, "-o", "fleet.db")
        return "fleet.db", "--old-run", "release=1", "--new-run", "release=2"

    def test_an_odd_board_is_named_and_left_out(self):
        sides = self.fleet([1, 1, 8, 1, 1], [1] * 5, slower=1.5)
        report = self.json("diff", *sides)
        self.assertEqual([(odd["side"], odd["board"], odd["ratio"]) for odd in report["outliers"]],
                         [("old", "rover-2", 8)])
        self.assertEqual((report["old_weight"], report["new_weight"]), (800e6, 1000e6))
        self.assertEqual(self.flagged(*sides), {"f": ("slower", 200)})
        self.assertIn("rover-2", self.fieldprof("diff", *sides).stdout)
        self.assertIn("grew from 800 ms to 1.00 s (+200 ms, +25.0%)",
                      self.fieldprof("diff", *sides, "--fail-on", "total-cost=24%", status=1).stderr)
        self.fieldprof("diff", *sides, "--fail-on", "total-cost=25%")

    def test_boards_with_different_loads_flag_only_what_stands_out(self):
        loads = [2, 5, 3, 6, 4], [4, 7, 3, 6, 5]
        self.assertEqual(self.flagged(*self.fleet(*loads)), {})
        self.assertEqual(set(self.flagged(*self.fleet(*loads, slower=5))), {"f"})

    def test_the_runs_of_a_folder_are_repeats(self):
        for side, counts in ("old", [100, 101, 900, 102]), ("new", [100, 101, 102]):
            for number, count in enumerate(counts):
                recording = Recording()
                for _ in range(count):
                    recording.sample(1, [0x1000])
                self.write(f"{side}/{number}.data", recording.file())
        report = self.json("diff", "old", "new")
        self.assertEqual(([odd["source"] for odd in report["outliers"]], report["old_weight"]),
                         (["2.data"], report["new_weight"]))


class Findings(Case):
    READ, LOST = ("InvalidRead", "parse", 10, 0), ("Leak_DefinitelyLost", "serve", 30, 100)

    def statuses(self, old, new, *args):
        report = self.json("diff", self.write("old", old), self.write("new", new), *args)
        return sorted((row["kind"], row["status"]) for row in report["findings"]), report

    def test_a_killed_run_fixes_nothing_and_makes_nothing_new(self):
        whole, killed = memcheck(self.READ, self.LOST), memcheck(self.READ, finished=False)
        for pair, side in ((whole, killed), "new"), ((killed, whole), "old"):
            statuses, report = self.statuses(*pair)
            self.assertEqual(statuses, [("InvalidRead", "remaining"), ("Leak_DefinitelyLost", "not comparable")])
            self.assertEqual((report[f"{side}_leaked_bytes"], report["findings"][0][f"{side}_bytes"]), (None, None))
        self.assertIn("not measured → 100 B", self.fieldprof("diff", "old", "new").stdout)

    def test_kinds_that_one_side_did_not_look_for(self):
        def with_option(text, option):
            return text.replace("<status>", f"<args><vargv><arg>{option}</arg></vargv></args><status>", 1)
        for kind, size, option in [("Leak_StillReachable", 8, "--show-leak-kinds=all"),
                                   ("FdNotClosed", 0, "--track-fds=yes")]:
            old = with_option(memcheck((kind, "open", 3, size)), option)
            self.assertEqual(self.statuses(old, memcheck())[0], [(kind, "not comparable")])
            self.assertEqual(self.statuses(old, with_option(memcheck(), option))[0], [(kind, "fixed")])
        self.assertEqual(self.statuses(memcheck(self.READ), document(tool="helgrind"))[0],
                         [("InvalidRead", "not comparable")])
        self.fieldprof("diff", "old", "new", "--fail-on", "new-findings", status=1)

    def test_without_names_only_the_kind_can_tell(self):
        statuses, report = self.statuses(memcheck(self.READ, self.LOST), memcheck(("InvalidRead", None, 77, 0)))
        self.assertEqual(statuses, [("InvalidRead", "not comparable")] * 2 + [("Leak_DefinitelyLost", "fixed")])
        self.assertIn("names are missing", reasons(report))

    def test_one_build_matches_itself_with_any_symbols(self):
        program = build(self.dir / "build", "leaky", LEAKY.read_text())
        run = valgrind(self.dir / "run", *LOAD_MAP, *LEAKS, "--xml=yes", "--xml-file=m.xml", "--log-file=log", program)
        (self.dir / "symtab").mkdir()
        sh("objcopy", "--strip-debug", self.dir / "build/debug/leaky.debug", "symtab/leaky.debug", cwd=self.dir)
        program.rename(self.dir / "leaky")
        full = ["--old-symbols", symbols_of(self.dir / "build")[-1], "--symbols", "leaky"]
        for less in [], ["--new-symbols", "symtab"]:
            rows = self.json("diff", run, run, *full, *less, "--limit", 0)["findings"]
            self.assertEqual({(row["status"], bool(row["function"])) for row in rows}, {("remaining", True)})

    def test_an_error_grows_with_its_count(self):
        read = error(1, "InvalidRead", "Invalid read of size 4", frame("parse", 10))
        for counts, status in ((1, 500), "grown"), ((500, 1), "shrunk"), ((100, 103), "remaining"):
            pair = [document(read, counts={1: count}) for count in counts]
            self.assertEqual(self.statuses(*pair)[0], [("InvalidRead", status)])
            self.fieldprof("diff", "old", "new", "--fail-on", "grown-findings", status=int(status == "grown"))
        uncounted = document(read), document(read, counts={1: 9})
        self.assertEqual(self.statuses(*uncounted)[0], [("InvalidRead", "remaining")])

    def test_a_fleets_leaks_leave_out_killed_and_odd_boards(self):
        sizes = {1: [1000, 1000, 50000, 1000], 2: [1500, 1500, None]}
        for release, boards in sizes.items():
            for board, size in enumerate(boards):
                text = memcheck(self.LOST[:3] + (size,)) if size else memcheck(finished=False)
                write_tar(self.dir / f"{release}-{board}.tar",
                          bundle_members({"runs/1/m.xml": text}, board=board, **{"tag.release": release}))
        self.fieldprof("import", *self.dir.glob("*.tar"), "-o", "fleet.db")
        report = self.json("diff", "fleet.db", "--old-run", "release=1", "--new-run", "release=2")
        self.assertEqual((report["old_leaked_bytes"], report["new_leaked_bytes"]), (1000, 1500))
        self.assertEqual([(row["status"], row["bytes_change"]) for row in report["findings"]], [("grown", 500)])
        gate = self.fieldprof("diff", "fleet.db", "--old-run", "release=1", "--old-run", "board=0", "--new-run",
                              "release=1", "--fail-on", "leaked-bytes=0", status=1)
        self.assertIn("1-2.tar", gate.stderr)


class Heaps(Case):
    def test_sites_without_names_on_one_side(self):
        named = massif(tiles=4000, log=900)
        report = self.json("diff", self.write("old", named), self.write("new", re.sub(
            r"\w+ \(app.c:\d+\)", "??? (in /opt/app)", named)))
        self.assertEqual({(row["status"], row["bytes_change"]) for row in report["sites"]}, {("not comparable", None)})
        self.assertEqual((report["old_heap_peak"], report["new_heap_peak"]), (4900, 4900))

    def test_pages_and_moments_are_not_peaks_of_the_heap(self):
        old = self.write("old", massif(tiles=4000))
        for options in "--pages-as-heap=yes", "xtree.produce_report":
            new = self.write("new", massif(tiles=10).replace("(none)", options))
            report = self.json("diff", old, new, "--fail-on", "heap-peak=1M", status=1)
            self.assertEqual((report["new_heap_peak"], report["sites"]), (None, []))
