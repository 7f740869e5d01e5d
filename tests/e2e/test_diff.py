"""`diff`, on inputs whose differences are known by construction."""
import random

from perfdata import Recording
from support import Case, bundle_members, write_tar

BASE = {"plan(int)": 400, "draw": 300, "legacy": 80, "idle": 200}


def memcheck(*errors, finished=True):
    """Each error is (kind, function, line, leaked bytes)."""
    body = ""
    for number, (kind, function, line, size) in enumerate(errors):
        what = f"<xwhat><text>lost</text><leakedbytes>{size}</leakedbytes><leakedblocks>1</leakedblocks></xwhat>"
        name = f"<fn>{function}</fn><dir>/src</dir><file>app.c</file><line>{line}</line>" if function else ""
        body += (
            f"<error><unique>{number:#x}</unique><tid>1</tid><kind>{kind}</kind>{what if size else '<what>bad</what>'}"
            f"<stack><frame><ip>{0x1000 + line:#x}</ip><obj>/opt/app</obj>{name}</frame></stack></error>\n"
        )
    end = "<status><state>FINISHED</state></status><errorcounts/></valgrindoutput>\n" if finished else ""
    return (
        '<?xml version="1.0"?>\n<valgrindoutput><protocolversion>4</protocolversion>'
        "<protocoltool>memcheck</protocoltool>"
        f"<pid>7</pid><ppid>1</ppid><tool>memcheck</tool><status><state>RUNNING</state></status>\n{body}{end}"
    )


def massif(**sites):
    total = sum(sites.values())
    callers = "".join(
        f"  n0: {size} 0x{0x2000 + n:X}: {name} (app.c:{n + 9})\n" for n, (name, size) in enumerate(sites.items())
    )
    return (
        "desc: (none)\ncmd: app\ntime_unit: i\n#-----------\nsnapshot=0\n#-----------\ntime=5\n"
        f"mem_heap_B={total}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\n"
        f"n1: {total} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
        f" n{len(sites)}: {total} 0x1000: xmalloc (app.c:3)\n{callers}"
    )


class Profiles(Case):
    def profile(self, name, costs, step=10**6, base=0x1000, periods=None, named=True, **manifest):
        """A bundle in which each function has so many samples of 1 ms, `step` nanoseconds apart."""
        recording, symbols = Recording(None), f"{base:x} 10 main\n"
        recording.map(1, "//anon", base, 0x10000)
        for number, (function, count) in enumerate(costs.items(), 1):
            symbols += f"{base + number * 16:x} 10 {function}\n"
            for _ in range(count):
                period = periods() if periods else 10**6
                recording.sample(1, [base + number * 16, base + 1], period=period, time=recording.now + step)
        members = {"root/tmp/perf-1.map": symbols if named else "", "runs/1/perf.data": recording.file()}
        return write_tar(self.dir / name, bundle_members(members, **manifest))

    def flagged(self, *args):
        rows = self.json("diff", *args, "--limit", 0)["functions"]
        return {row["function"]: (row["status"], row["self_change"] / 10**6) for row in rows if row["flagged"]}


class Costs(Profiles):
    def test_changes_are_matched_by_name_across_addresses_and_clones(self):
        new = {
            "idle": 215,
            "plan(int) [clone .isra.0]": 700,
            "plan(int) [clone .cold]": 100,
            "fence": 60,
            "draw.part.0": 300,
        }
        pair = self.profile("old", BASE), self.profile("new", new, base=0x9000)
        self.assertEqual(
            self.flagged(*pair), {"plan(int)": ("slower", 400), "legacy": ("gone", -80), "fence": ("new", 60)}
        )
        main = next(row for row in self.json("diff", *pair)["functions"] if row["function"] == "main")
        self.assertEqual((main["old_total"], main["new_total"], main["flagged"]), (980e6, 1375e6, False))
        self.assertRegex(
            self.fieldprof("diff", *pair).stdout, r"\* slower +\+400 ms +400 ms +800 ms +40.8% +58.2% .* plan\n"
        )
        for name in "csv", "markdown":
            self.assertIn("fence", self.fieldprof("diff", *pair, "--format", name).stdout)

    def test_other_architectures_and_rust_hashes(self):
        old = self.profile("old", {"copy(unsigned long)": 200, "a::f::h0123456789abcdef": 200}, arch="aarch64")
        new = self.profile("new", {"copy(unsigned int)": 200, "a::f::hfedcba9876543210": 200}, arch="armv7l")
        self.assertEqual(self.flagged(old, new), {})

    def test_noise_alone_flags_nothing_among_many_functions(self):
        chance = random.Random(5)
        names = [f"f{number}" for number in range(200)]

        def noisy(name):
            draws = chance.choices(names, k=4000)
            costs = {function: draws.count(function) for function in names}
            return self.profile(name, costs, periods=lambda: 1 + int(chance.expovariate(1e-6)))

        for _ in range(3):
            self.assertEqual(self.flagged(noisy("old"), noisy("new")), {})

    def test_normalising_takes_out_the_runs_length(self):
        pair = self.profile("old", BASE), self.profile("new", {name: count * 3 for name, count in BASE.items()})
        self.assertEqual(set(self.flagged(*pair)), set(BASE))
        self.assertEqual(self.flagged(*pair, "--normalise"), {})

    def test_two_selections_of_one_index(self):
        slow = BASE | {"draw": 600}
        bundles = [
            self.profile(f"{board}-{release}", costs, board=board, **{"tag.release": release})
            for board in "ab"
            for release, costs in (("1.0", BASE), ("2.0", slow))
        ]
        self.fieldprof("import", *bundles, "-o", "fleet.db")
        self.assertEqual(
            self.flagged("fleet.db", "--old-run", "release=1.0", "--new-run", "release=2.0"), {"draw": ("slower", 600)}
        )
        self.assertEqual(self.top("release,function", "fleet.db", "--run", "board=b")["2.0", "draw"], 600)

    def test_unequal_numbers_of_bundles_do_not_hide_a_change(self):
        old = [self.profile(f"old{number}", BASE, board=number, **{"tag.release": 1}) for number in range(3)]
        new = self.profile("new", BASE | {"draw": 600}, **{"tag.release": 2})
        self.fieldprof("import", *old, new, "-o", "fleet.db")
        sides = "fleet.db", "--old-run", "release=1", "--new-run", "release=2"
        self.assertEqual(self.flagged(*sides), {"draw": ("slower", 900)})
        self.assertEqual([run["release"] for run in self.json("info", "fleet.db")["runs"]], list("1112"))

    def test_a_run_that_did_less_or_shows_less_never_passes(self):
        old, less = self.profile("old", BASE), {name: count // 4 for name, count in BASE.items()}
        for new, options, cause in [
            (self.profile("crashed", less, exit_status=134), ["slower"], "SIGABRT"),
            (self.profile("failed", less, exit_status=1), ["slower"], "status 1"),
            (old, ["slower", "--time", "100-200"], "no samples"),
            (self.profile("stripped", {"plan(int)": 400, "idle": 400, "": 500}), ["function:draw=10%"], "no names"),
        ]:
            self.assertIn(cause, self.fieldprof("diff", old, new, "--fail-on", *options, status=1).stderr)

    def test_gates(self):
        old, new = self.profile("old", BASE), self.profile("new", BASE | {"draw": 600})
        for rule, status in [
            ("slower", 1),
            ("function:draw=99%", 1),
            ("function:draw=100%", 0),
            ("function:main=299ms", 1),
            ("function:plan=0", 0),
            ("function:typo=5%", 1),
            ("function:draw=5kg", 2),
            ("heap-peak=1M", 2),
            ("faster", 2),
        ]:
            done = self.fieldprof("diff", old, new, "--fail-on", rule, status=status)
            self.assertEqual(f"--fail-on {rule}: " in done.stderr, status > 0)
        self.fieldprof("diff", new, old, "--fail-on", "slower")
        nameless = self.profile("nameless", BASE, named=False)
        self.assertIn("has names", self.fieldprof("diff", nameless, nameless, "--fail-on", "slower", status=1).stderr)
        cut = self.write("cut", old.read_bytes()[:40000])
        self.assertIn("incomplete", self.fieldprof("diff", old, cut, "--fail-on", "slower", status=1).stderr)


class Memory(Case):
    OLD = [("InvalidRead", "parse", 10, 0), ("InvalidFree", "drop", 20, 0), ("Leak_DefinitelyLost", "serve", 30, 100)]
    NEW = [("InvalidRead", "parse", 14, 0), ("Leak_DefinitelyLost", "serve", 35, 150), ("InvalidWrite", "fill", 40, 0)]

    def test_findings_follow_their_fingerprints_past_shifted_lines(self):
        pair = self.write("old.xml", memcheck(*self.OLD)), self.write("new.xml", memcheck(*self.NEW))
        report = self.json("diff", *pair)
        self.assertEqual(
            [(row["status"], row["function"], row["bytes_change"]) for row in report["findings"]],
            [("new", "fill", None), ("grown", "serve", 50), ("fixed", "drop", None), ("remaining", "parse", None)],
        )
        self.assertEqual((report["old_leaked_bytes"], report["new_leaked_bytes"]), (100, 150))
        self.assertIn(
            "InvalidWrite in fill", self.fieldprof("diff", *pair, "--fail-on", "new-findings", status=1).stderr
        )
        for limit, status in ("49", 1), ("50", 0), ("40%", 1), ("1K", 0):
            self.fieldprof("diff", *pair, "--fail-on", f"leaked-bytes={limit}", status=status)

    def test_a_second_leak_in_one_function_is_new(self):
        more = self.write("more.xml", memcheck(*self.OLD, ("Leak_DefinitelyLost", "serve", 31, 5000)))
        self.fieldprof("diff", self.write("old.xml", memcheck(*self.OLD)), more, "--fail-on", "new-findings", status=1)

    def test_leaks_are_compared_per_bundle(self):
        for board, release, size in ("a", 1, 1000), ("b", 1, 1000), ("c", 1, 1000), ("d", 2, 2000):
            members = {"runs/1/out.xml": memcheck(("Leak_DefinitelyLost", "serve", 30, size))}
            write_tar(self.dir / board, bundle_members(members, board=board, **{"tag.release": release}))
        self.fieldprof("import", *"abcd", "-o", "fleet.db")
        sides = "fleet.db", "--old-run", "release=1", "--new-run", "release=2"
        self.assertIn("1.95 KiB", self.fieldprof("diff", *sides, "--fail-on", "leaked-bytes=0", status=1).stderr)

    def test_a_run_that_proves_nothing_never_passes(self):
        old = self.write("old.xml", memcheck(*self.OLD))
        self.fieldprof("diff", old, old, "--fail-on", "new-findings")
        killed = self.write("killed.xml", memcheck(self.OLD[0], finished=False))
        nameless = self.write("nameless.xml", memcheck(("InvalidRead", None, 10, 0)))
        for pair, cause in ((old, killed), "incomplete"), ((nameless, nameless), "no names"):
            self.assertIn(cause, self.fieldprof("diff", *pair, "--fail-on", "new-findings", status=1).stderr)

    def test_the_peaks_growth_goes_to_the_callers_of_a_wrapper(self):
        pair = self.write("old", massif(tiles=4000, log=900, menu=100)), self.write(
            "new", massif(menu=100, tiles=6048, cache=500)
        )
        report = self.json("diff", *pair)
        self.assertEqual(
            [(row["function"], row["bytes_change"]) for row in report["sites"]],
            [("tiles", 2048), ("cache", 500), ("log", -900)],
        )
        self.assertEqual((report["old_heap_peak"], report["new_heap_peak"]), (5000, 6648))
        for limit, status in ("1K", 1), ("2K", 0), ("30%", 1):
            self.fieldprof("diff", *pair, "--fail-on", f"heap-peak={limit}", status=status)
