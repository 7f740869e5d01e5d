"""The SQL recipes in the manual."""
import re

from scenario import Scenario
from support import TOP, bundle_members, write_tar
from test_diff import memcheck


class Recipes(Scenario):
    def test_each_gives_what_it_promises(self):
        leak = {"runs/1/memcheck.xml": memcheck(("Leak_DefinitelyLost", "serve", 30, 100))}
        leaky = write_tar(self.dir / "leak.tar", bundle_members(leak, board="rover-2"))
        self.fieldprof("import", self.bundle, "-o", "bare.db")
        self.fieldprof("import", self.bundle, *self.symbols, "-o", "cpu.db")
        source = str(self.shared / "app.c")
        expected = [
            ("cpu.db", [(source, 3, 60), (source, 5, 30), (source, 4, 10)]),
            ("cpu.db", [(0, "app", 60), (0, "render", 40)]),
            ("cpu.db", [("bench", 60)]),
            ("cpu.db", [("render", 40)]),
            ("bare.db", [("/opt/app", self.elf.build_id)]),
            (leaky, [("serve", 1, 100)]),
        ]
        recipes = re.findall(r"```sql\n(.*?)```", (TOP / "docs/index.md").read_text(), re.S)
        self.assertEqual(len(recipes), len(expected))
        for recipe, (index, rows) in zip(recipes, expected):
            self.assertEqual([tuple(row.values()) for row in self.json("sql", index, recipe)["rows"]], rows, recipe)
