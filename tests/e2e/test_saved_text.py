"""Text inputs as consoles, journals and editors leave them. Valgrind's files and kallsyms are tested elsewhere."""
from perfdata import Recording
from support import Case
from test_vtune import HOTSPOTS, SELF, delimited
from valgrind_files import as_users_save, document, error, frame


class SavedText(Case):
    def each_way(self, name, text):
        for way, saved in as_users_save(text):
            if way != "colour":
                yield self.write(name, saved)

    def test_vtune_reports(self):
        tree = "Function Stack;CPU Time:Self\nTotal;0\n main;1.0\n  [1.5] f;2.0\n"
        for path in self.each_way("hotspots.csv", delimited(HOTSPOTS)):
            self.assertEqual(self.top("function", path, value="self"), SELF)
        for path in self.each_way("tree.csv", tree):
            self.assertEqual(self.top("function", path, value="total"), {"main": 3e9, "[1.5] f": 2e9})

    def test_suppressions(self):
        found = self.write("m.xml", document(*(error(1, "InvalidRead", "Invalid read of size 4", frame(name))
                                               for name in ("parse", "draw"))))
        for path in self.each_way("s.supp", "{\n   known: 1\n   Memcheck:Addr4\n   fun:parse\n}\n"):
            report = self.json("findings", found, "--suppressions", path)
            self.assertEqual([finding["function"] for finding in report["findings"]], ["draw"])
        for text, cause in ("a letter\n", "holds no suppression"), ("a\nMemcheck:Cond\nfun:f\n}\n", ":3: expected {"):
            self.assertIn(cause, self.refusal("findings", found, "--suppressions", self.write("s.supp", text)))

    def test_a_jits_map(self):
        recording = Recording()
        recording.map(7, "//anon", 0x1000, 0x1000)
        recording.sample(7, [0x1010])
        recording.sample(7, [0x1050])
        data = self.write("perf.data", recording.file())
        for _ in self.each_way("root/tmp/perf-7.map", "1000 40 LazyCompile: first\n1040 40 second\n"):
            self.assertEqual(self.top("function", data, "--sysroot", "root"), {"LazyCompile: first": 1, "second": 1})
