"""Conclusions, frame filters and the views that lead with own code, on recordings whose stacks are constructed."""
import shlex

from perfdata import LOAD_BIAS, Recording
from scenario import Scenario
from support import TOP, Elf, sh, write_tar

LIBC_BIAS = 0x7F00000000
LIBC_SOURCE = "volatile int cell;\nvoid qsort(void) { cell = 1; }\nvoid memmove(void) { cell = 2; }\n"


class WithLibrary(Scenario):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "lib.c").write_text(LIBC_SOURCE)
        sh("cc", "-O1", "-w", "-fno-builtin", "-shared", "-nostdlib", "-fpic", "-Wl,--build-id", "lib.c", "-o",
           "dbg/libc.so.6", cwd=cls.shared)
        cls.libc = Elf(cls.shared / "dbg/libc.so.6")

    def bundle_of(self, name, stacks, **manifest):
        """`stacks` is {"root ... leaf": samples of 1 ms}."""
        recording = Recording(None)
        recording.name(10, "app")
        recording.map_elf(10, "/opt/app", self.elf)
        recording.map_elf(10, "/lib/libc.so.6", self.libc, bias=LIBC_BIAS)
        for stack, count in stacks.items():
            chain = [(LIBC_BIAS + self.libc.address(function) if function in ("qsort", "memmove")
                      else LOAD_BIAS + self.elf.address(function)) + (depth > 0)
                     for depth, function in enumerate(reversed(stack.split()))]
            for _ in range(count):
                recording.sample(10, chain, period=10**6)
        return write_tar(self.dir / name, self.members(recording.file(), **manifest))


class FrameFilters(WithLibrary):
    def test_the_shared_vectors(self):
        lines = (TOP / "tests/vectors/frame_filters.tsv").read_text().splitlines()
        vectors = [line.split("\t") for line in lines if not line.startswith("#")]
        self.assertGreater(len(vectors), 20)
        for number, (options, stack, expected) in enumerate(vectors):
            folded = self.folded(self.bundle_of(f"{number}.tar", {stack: 3}), *self.symbols, *options.split())
            self.assertEqual([line.replace(";", " ") for line in folded],
                             [] if expected == "-" else [f"app {expected}"], (options, stack))

    def test_hidden_cost_goes_to_the_caller_in_top(self):
        bundle = self.bundle_of("a.tar", {"main draw memmove": 30, "main walk qsort parse": 10, "main draw": 5})
        self.assertEqual(self.top("function", bundle, *self.symbols, "--own-code"), {"draw": 35, "parse": 10})
        self.assertEqual(self.top("function", bundle, *self.symbols, "--hide", "libc.so*"), {"draw": 35, "parse": 10})
        self.assertEqual(self.top("function", bundle, *self.symbols, "--own", "libc.so.6", "--own-code"),
                         {"memmove": 30, "qsort": 10, "[no own frame]": 5})

    def test_a_glob_that_matches_nothing_is_named(self):
        self.assertIn("no function or module matches wakl", self.fieldprof("top", self.bundle, "--hide", "wakl").stderr)

    def test_findings_that_a_filter_drops_are_counted(self):
        said = self.fieldprof("findings", TOP / "samples/leaky.tar.gz", "--focus", "wakl").stdout
        self.assertIn("No findings, 7 left out by --focus or --ignore", said)


class Conclusions(WithLibrary):
    STACKS = {"main draw memmove": 70, "main walk parse": 26, "main": 4}

    def test_library_cost_is_charged_to_the_own_caller(self):
        found = self.json("summary", self.bundle_of("a.tar", self.STACKS), *self.symbols)["conclusions"]
        self.assertEqual([(each["function"], each["line"], each["share"], each["path"]) for each in found],
                         [("draw", 5, 0.7, ["main", "draw", "memmove"]), ("parse", 3, 0.26, ["main", "walk", "parse"])])
        self.assertEqual(found[0]["headline"], "70% of the CPU is in draw (app.c:5), mostly copying: memmove")

    def test_every_format_leads_with_the_same_conclusions_and_their_commands_run(self):
        given = [self.bundle_of("it's slow.tar", self.STACKS), *self.symbols]
        found = self.json("summary", *given)["conclusions"]
        ticket = self.fieldprof("report", *given, "--format", "markdown").stdout.replace("\\", "")
        for text in self.fieldprof(*given).stdout, ticket:
            places = [text.index(each["headline"]) for each in found]
            self.assertEqual(places, sorted(places))
        for each in found:
            self.assertIn(each["function"], self.fieldprof(*shlex.split(each["next"])[1:]).stdout)

    def test_a_few_samples_prove_nothing(self):
        summary = self.json("summary", self.bundle_of("a.tar", {"main draw": 3}), *self.symbols)
        self.assertEqual(summary["conclusions"], [])
        self.assertIn("only 3 samples", " ".join(summary["overview"]))

    def test_a_fleet_says_where_each_conclusion_holds(self):
        bundles = [self.bundle_of(f"{number}.tar", self.STACKS if number < 3 else {"main walk parse": 100},
                                  board=f"rover-{number}", **{"tag.release": "1.0" if number < 3 else "1.1"})
                   for number in range(5)]
        self.fieldprof("import", *bundles, *self.symbols, "-o", "fleet.db")
        found = self.json("summary", "fleet.db")["conclusions"]
        self.assertEqual([(each["function"], each["boards"], each["releases"]) for each in found],
                         [("parse", 5, 2), ("draw", 3, 1)])
        self.assertEqual(self.top("function", "fleet.db", "--run", "release!=1.0"), {"parse": 200})

    def test_diff_blames_the_own_function_whose_library_calls_grew(self):
        old = self.bundle_of("old.tar", {"main draw": 100, "main walk parse": 400}, board="rover-1")
        new = self.bundle_of("new.tar", {"main draw": 100, "main draw memmove": 900, "main walk parse": 400})
        changes = self.json("diff", old, new, *self.symbols)["own_functions"]
        self.assertEqual([(each["function"], each["self_change"]) for each in changes if each["flagged"]],
                         [("draw", 900 * 10**6)])
        text = self.fieldprof("diff", old, new, *self.symbols).stdout
        self.assertRegex(text, r"rover-1[^$]*Slower: .* largest rise is in draw \(app.c:5\)")
        self.assertNotIn("parse", text)

    def test_text_folds_recursion_and_says_so_while_json_keeps_it(self):
        given = [self.bundle_of("a.tar", {"main walk walk walk parse": 9}), *self.symbols]
        folded, unfolded = self.fieldprof("tree", *given).stdout, self.fieldprof("tree", *given, "--unfold").stdout
        self.assertEqual((folded.count(" walk "), unfolded.count(" walk ")), (1, 3))
        self.assertRegex(folded, "Folded: .*recursion")
        self.assertEqual(self.fieldprof("tree", *given, "--format", "json").stdout.count('"walk"'), 3)
