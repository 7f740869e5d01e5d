"""The SQL recipes in the manual."""
import re

from perfdata import LOAD_BIAS, PAGE_FAULTS, Recording
from scenario import Scenario
from support import TOP, bundle_members, write_tar
from valgrind_files import MALLOC, document, frame, leak

RECIPES = re.findall(r"```sql\n(.*?)```", (TOP / "docs/index.md").read_text(), re.S)


class Recipes(Scenario):
    def rows(self, index, recipe, *options):
        return [tuple(row.values()) for row in self.json("sql", index, recipe, *options)["rows"]]

    def test_each_gives_what_it_promises_beside_another_event(self):
        lost = document(leak("DefinitelyLost", 100, MALLOC, frame("serve", 30)))
        leaky = write_tar(self.dir / "leak.tar", bundle_members({"runs/1/memcheck.xml": lost}, board="rover-2"))
        recording = self.recording()
        faults = recording.event(PAGE_FAULTS)
        for _ in range(500):
            recording.sample(10, [LOAD_BIAS + self.elf.address("draw")], tid=11, event=faults)
        bundle = write_tar(self.dir / "two.tar", self.members(recording.file()))
        self.fieldprof("import", bundle, "-o", "bare.db")
        self.fieldprof("import", bundle, *self.symbols, "-o", "cpu.db")
        source = str(self.shared / "app.c")
        expected = [
            ("cpu.db", [(source, 3, 60), (source, 5, 30), (source, 4, 10)]),
            ("cpu.db", [(0, "app", 60), (0, "render", 40)]),
            ("cpu.db", [("bench", 60)]),
            ("cpu.db", [("render", 40)]),
            ("bare.db", [("/opt/app", self.elf.build_id)]),
            (leaky, [("serve", 1, 100)]),
        ]
        self.assertEqual(len(RECIPES), len(expected))
        for recipe, (index, rows) in zip(RECIPES, expected):
            self.assertEqual(self.rows(index, recipe), rows, recipe)
        shared_columns = "run, event, seconds, pid, tid, process, thread, cpu, stack, weight"
        self.assertEqual(self.rows("cpu.db", "SELECT * FROM sample_times"),
                         self.rows("cpu.db", f"SELECT {shared_columns} FROM samples"))
        self.assertEqual(self.rows("cpu.db", RECIPES[0], "--event", "page-faults"), [(source, 5, 500)])

    def test_functions_are_named_as_top_prints_them(self):
        recording = Recording(None)
        recording.name(1, "app")
        recording.map(1, "//anon", 0x1000, 0x1000)
        for chain in [0x1000, 0x1011], [0x1010], [0x1020]:
            recording.sample(1, chain)
        names = "1000 10 io::Reader<int>::parse(char const*)\n1010 10 ui::draw(int) const\n1020 10 redraw()\n"
        bundle = write_tar(self.dir / "b.tar",
                           bundle_members({"root/tmp/perf-1.map": names, "runs/1/perf.data": recording.file()}))
        self.assertIn("io::Reader<…>::parse\n", self.fieldprof("top", bundle, "--by", "function").stdout)
        for name in "'parse'", "'io::Reader<…>::parse'":
            self.assertEqual(self.rows(bundle, RECIPES[2].replace("'parse'", name)), [("bench", 33.3)])
        self.assertEqual(self.rows(bundle, RECIPES[3]), [("app", 2)])
        self.assertEqual(self.rows(bundle, "SELECT short_name(function) FROM functions ORDER BY 1"),
                         [("io::Reader<…>::parse",), ("redraw",), ("ui::draw",)])
