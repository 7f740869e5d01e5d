"""Bundles of one build share their stacks in an index, and each keeps its own costs."""
import sqlite3
from collections import Counter

from scenario import COSTS, Scenario
from support import write_tar

# A stack of one frame counts as truncated, so it has marks that belong to no module.
BOARDS = {"a": COSTS, "b": [*COSTS[::-1], ("app", 0, ("walk",), 4)],
          "c": [("app", 0, ("walk",), 3), ("app", 0, ("draw", "walk", "main"), 7), COSTS[0]]}


class SharedStacks(Scenario):
    def rows(self, query):
        with sqlite3.connect(self.dir / "fleet.db") as index:
            return index.execute(query).fetchall()

    def test_in_one_import_and_in_several(self):
        bundles = [write_tar(self.dir / f"{board}.tar", self.members(self.recording(costs).file(), board=board))
                   for board, costs in BOARDS.items()]
        paths = {stack[depth:] if not depth else ("caller", *stack[depth:])
                 for costs in BOARDS.values() for _, _, stack, _ in costs for depth in range(len(stack))}
        for batches in [bundles], [[bundle] for bundle in bundles]:
            (self.dir / "fleet.db").unlink(missing_ok=True)
            for batch in batches:
                self.fieldprof("import", *batch, *self.symbols, "-o", "fleet.db")
            self.assertEqual(self.rows("SELECT count(*) FROM stack"), [(len(paths) + 2,)])
            for board, costs in BOARDS.items():
                expected = Counter()
                for _, _, stack, count in costs:
                    expected[stack[0]] += count
                for options in [], ["--time", "0-"]:
                    self.assertEqual(self.top("function", "fleet.db", "--run", f"board={board}", *options), expected)
                self.assertEqual(self.folded("fleet.db", "--run", f"board={board}"),
                                 self.folded(self.dir / f"{board}.tar", *self.symbols))
