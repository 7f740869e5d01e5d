"""The Callgrind format: its costs and calls, and exact comparisons."""
import re

from board import BoardCase
from cost_files import CACHEGRIND, XTREE, callgrind
from support import TOP, Case, sh
from valgrind_files import as_users_save, valgrind

PARSE = "parse(Text<'a>)"


class Written(Case):
    def rows(self, *args):
        return {row["function"]: (row["self"], row["total"], row["calls"]) for row in self.json("top", *args)["rows"]}

    def test_self_and_inclusive_costs_and_calls(self):
        path = self.write("c", callgrind())
        self.assertEqual(self.rows(path), {"main": (8, 55, None), "walk": (17, 47, 8), PARSE: (30, 30, 8)})
        self.assertEqual(self.top("event", path, value="self"), {"Ir": 55, "Dr": 5})
        self.assertEqual(self.top("file,line", path, value="self"),
                         {("app.c", 20): 5, ("app.c", 21): 3, ("app.c", 10): 17, ("parse.c", 3): 27, ("text.h", 40): 3})
        self.assertEqual(self.top("file,line", path, value="total")["app.c", 21], 50)
        walk, = self.json("tree", path, "--function", "walk")["callees"]
        self.assertEqual([(row["function"], row["module"], row["calls"], row["total"]) for row in walk["children"]],
                         [(PARSE, "/opt/libparse.so", 8, 30), ("walk", "/opt/app", 6, 0)])

    def test_the_parts_and_threads_of_a_process_are_one_run(self):
        self.write("out/a-01", callgrind(header="pid: 7\npart: 1\nthread: 1\n"))
        self.write("out/a-02", callgrind(header="pid: 7\npart: 1\nthread: 2\n") + callgrind(
            header="pid: 7\npart: 2\nthread: 2\n").partition("--fast\n")[2])
        self.write("out/b", callgrind(header="pid: 8\npart: 1\n"))
        self.assertEqual(self.top("run,thread", "out", value="self"),
                         {(1, "thread 1"): 55, (1, "thread 2"): 110, (2, "app"): 55})

    def test_the_log_beside_a_profile_is_no_unknown_file(self):
        start = "==7== Callgrind, a call-graph generating cache profiler\n"
        for folder, log in ("ended", start + "==7== I   refs:      55\n"), ("killed", start):
            self.write(f"{folder}/out", callgrind())
            self.write(f"{folder}/log", log)
        alone = set(self.caveats("ended/out"))
        self.assertEqual(set(self.caveats("ended")), alone)
        self.assertEqual(set(self.caveats("killed")), alone | {"unfinished"})

    def test_cachegrind_says_how_to_get_names(self):
        path = self.write("c", CACHEGRIND)
        self.assertEqual(self.top("event,function", path, value="self"),
                         {("Ir", "main"): 10, ("Ir", None): 90, ("D1mr", None): 2})
        self.assertIn("--dump-instr=yes", self.caveats(path)["no-addresses"]["fix"])

    def test_an_xtree_has_whole_stacks_and_leads_with_what_is_lost(self):
        self.assertEqual(self.folded(self.write("x", XTREE)), {"app;main;lose": 3})
        self.assertEqual(self.top("function", "x", "--event", "RB", value="self"), {"keep": 64})

    def test_damage_is_counted_and_passes_no_gate(self):
        text = callgrind()
        for kind, damaged in (("truncated", text[:-17]), ("damaged-lines", text.replace("10 7\n", "10 7x\n")),
                              ("undefined-names", text.replace("fn=(4)\n", "fn=(9)\n"))):
            self.assertEqual(self.caveats(self.write("d", damaged))[kind]["severity"], "incomplete")
            self.fieldprof("diff", self.write("c", text), "d", "--fail-on", "total-cost=50%", status=1)
        mixed = self.write("m", text.replace("10 7\n", "10 7\n42 items done\n"))
        self.assertEqual((self.rows(mixed), self.caveats(mixed)["stray-lines"]["count"]), (self.rows("c"), 1))

    def test_it_reads_the_same_however_it_was_saved(self):
        for text in callgrind(), CACHEGRIND:
            expected = self.top("event,function,line", self.write("clean", text), value="total")
            for way, saved in [*as_users_save(text), ("no last line end", text.rstrip())]:
                self.assertEqual(self.top("event,function,line", self.write(way, saved), value="total"), expected, way)

    def test_diff_treats_the_counts_as_exact(self):
        old, new = self.write("old", callgrind(1000)), self.write("new", callgrind(1001))
        self.assertIn("No function changed", self.fieldprof("diff", old, old, "--fail-on", "slower").stdout)
        self.assertEqual([(row["function"], row["status"]) for row in self.json("diff", old, new)["functions"]
                          if row["flagged"]], [(PARSE, "slower")])
        for status, *options in ((1, "slower"), (0, "slower", "--min-change", 1), (1, "function:walk=0"),
                                 (0, "function:walk=1"), (1, "total-cost=0")):
            self.fieldprof("diff", old, new, "--fail-on", *options, status=status)

    def test_library_cost_is_charged_to_the_own_caller(self):
        def profile(copying):
            """The C library starts main, which calls audit and tidy. Both of them call memcpy."""
            libc, app = "ob=/lib/libc.so.6\nfl=libc.c\n", "ob=/opt/app\nfl=app.c\n"
            to_libc = "cob=/lib/libc.so.6\ncfi=libc.c\ncfn=memcpy\ncalls=1 1\n"
            return ("# callgrind format\nevents: Ir\n"
                    f"{libc}fn=start\n1 10\ncob=/opt/app\ncfi=app.c\ncfn=main\ncalls=1 1\n1 {copying + 290}\n"
                    f"fn=memcpy\n1 {copying + 200}\n"
                    f"{app}fn=main\n1 20\ncfn=audit\ncalls=1 8\n1 {copying + 50}\ncfn=tidy\ncalls=1 9\n1 220\n"
                    f"fn=audit\n8 40\n{to_libc}8 {copying}\nfi=/usr/include/string.h\n3 10\n"
                    f"fl=app.c\nfn=tidy\n9 20\n{to_libc}9 200\n")
        old, new = self.write("old", profile(100)), self.write("new", profile(700))
        for options in (), ("--own-code",):
            first, second = self.json("summary", new, *options)["conclusions"]
            self.assertIn("75% of Ir is in audit (app.c:8), mostly copying: memcpy", first["headline"])
            self.assertIn("22% of Ir is in tidy", second["headline"])
            self.assertIn("rise is in audit (app.c:8), 150 → 750", self.fieldprof("diff", old, new, *options).stdout)


class Recorded(BoardCase):
    tools = ("valgrind",)

    @staticmethod
    def compile(output, *options):
        sh("gcc", "-O1", "-g", "-o", output, TOP / "tests/e2e/programs/grower.c")

    def test_a_stripped_program_gets_the_costs_that_callgrind_gives_with_its_symbols(self):
        self.collect("callgrind", "-o", "b.tar", "--", self.app, "memory", 50, 0)
        self.assertEqual(self.json("info", "b.tar")["trust"]["complete"], True)
        reference = valgrind(self.dir / "run", "--tool=callgrind", "--callgrind-out-file=out",
                             self.debug, "memory", 50, 0)
        listing = sh("callgrind_annotate", "--threshold=100", "--auto=no", reference / "out")
        expected = {name: int(cost.replace(",", "")) for cost, name in
                    re.findall(r"^ *([\d,]+) .*grower\.c:(open_session|queue_batch|format_reply)", listing, re.M)}
        rows = {row["function"]: row for row in
                self.json("top", "b.tar", "--symbols", self.debug, "--no-inline", "--limit", 0)["rows"]}
        self.assertEqual(len(expected), 3)
        self.assertEqual({name: (rows[name]["self"], rows[name]["calls"]) for name in expected},
                         {name: (cost, 50) for name, cost in expected.items()})
