"""Self sums to the total in every view and export, for seeded random stacks whose costs are known."""
import csv
import io
import random
from collections import Counter

import export_readers as readers
from perfdata import LOAD_BIAS, Recording
from scenario import Scenario
from test_report import page_stacks

SEEDS = range(3)
THREADS = {10: "app", 11: "render", 12: "io"}
UNNAMED = "[libabsent.so]"


def by(part, stacks):
    sums = Counter()
    for stack, weight in stacks.items():
        sums[part(stack)] += weight
    return sums


def self_by_path(nodes, path=()):
    """What each node of a JSON tree has beyond its children."""
    stacks = Counter()
    for node in nodes:
        here = (*path, node["function"] or UNNAMED)
        stacks[here] += node["total"] - sum(child["total"] for child in node["children"])
        stacks.update(self_by_path(node["children"], here))
    return stacks


def without_zeros(sums):
    return {key: value for key, value in sums.items() if value}


class Sums(Scenario):
    def random_inputs(self):
        """Recursion, unnamed frames, unequal periods and interleaved threads; in each weight, whole and filtered."""
        for seed in SEEDS:
            chance, recording, samples = random.Random(seed), Recording(None), []
            recording.map_elf(10, "/opt/app", self.elf)
            recording.map(10, "/opt/libabsent.so", 0x1000, 0x1000)
            for tid, name in THREADS.items():
                recording.name(10, name, tid=tid)
            places = {name: LOAD_BIAS + self.elf.address(name) for name in ("parse", "walk", "draw")}
            places[UNNAMED] = 0x1800
            for _ in range(300):
                tid, cpu, period = chance.choice(list(THREADS)), chance.randrange(4), chance.randint(400_000, 900_000)
                stack = chance.choices(list(places), k=chance.randint(2, 9))
                chain = [places[name] + (depth > 0) for depth, name in enumerate(reversed(stack))]
                recording.sample(10, chain, tid=tid, cpu=cpu, period=period)
                samples.append(((THREADS[tid], *stack), cpu, period))
            data = [self.write(f"{seed}.data", recording.file()), "--symbols", self.elf.path]
            by_samples, cpus = seed == 1, range(2 if seed == 2 else 4)
            stacks = Counter()
            for stack, cpu, period in samples:
                if cpu in cpus:
                    stacks[stack] += 1 if by_samples else period
            yield data + ["--weight", "samples"] * by_samples + ["--cpu", "0-1"] * (len(cpus) < 4), stacks

    def test_views(self):
        for data, stacks in self.random_inputs():
            whole, leaves = sum(stacks.values()), by(lambda stack: stack[-1], stacks)
            totals = {name: sum(stacks[stack] for stack in stacks if name in stack) for name in leaves}
            rows = self.json("top", *data, "--limit", 0)["rows"]
            for value, expected in ("self", leaves), ("total", totals):
                self.assertEqual({row["function"] or UNNAMED: row[value] for row in rows}, expected)
            for keys in "event,run,board,release", "cpu,tid", "thread,line", "pid,process,module,file":
                text = self.fieldprof("top", *data, "--by", keys, "--limit", 0, "--format", "csv").stdout
                self.assertEqual(sum(int(row["self"]) for row in csv.DictReader(io.StringIO(text))), whole, keys)

            for options, path in ([], lambda stack: stack[1:]), (["--bottom-up"], lambda stack: stack[:0:-1]):
                tree = self.json("tree", *data, "--min", 0, *options)["tree"]
                self.assertEqual(without_zeros(self_by_path(tree)), by(path, stacks))
            around = self.json("tree", *data, "--min", 0, "--function", "walk")
            self.assertEqual([around[side][0]["total"] for side in ("callers", "callees")], [totals["walk"]] * 2)

            source = self.json("annotate", *data, "--limit", 0)
            self.assertEqual((sum(line["self"] for line in source["lines"]), source["without_lines"]),
                             (whole - leaves[UNNAMED], leaves[UNNAMED]))
            self.assertEqual(sum(module["self"] for module in self.json("symbols", *data)["modules"]), whole)
            self.assertEqual([event["weight"] for event in self.json("info", *data)["events"]], [whole])
            changes = self.json("diff", data[0], *data, "--limit", 0)["functions"]
            self.assertEqual([sum(row[side] for row in changes) for side in ("old_self", "new_self")], [whole] * 2)

    def test_exports_and_the_report(self):
        for data, stacks in self.random_inputs():
            def export(name):
                return self.fieldprof("export", *data, "--format", name).raw

            whole = sum(stacks.values())
            self.assertEqual(readers.folded_stacks(export("folded")), stacks)
            self.assertEqual(readers.pprof_stacks(export("pprof")), stacks)
            self.assertEqual(readers.speedscope_stacks(export("speedscope")), stacks)
            self.assertEqual(readers.callgrind_self(export("callgrind")), (by(lambda stack: stack[-1], stacks), whole))
            self.assertEqual(page_stacks(self.fieldprof("report", *data, "--format", "html").stdout), stacks)
            # A sample that is only counted lasts as long as the usual gap between two.
            slices = without_zeros(readers.trace_stacks(export("trace")))
            gap = sum(slices.values()) // whole if "samples" in data else 1
            self.assertEqual(slices, {stack: weight * gap for stack, weight in stacks.items()})
            shares = readers.svg_stacks(export("svg"))
            for stack in shares.keys() | stacks.keys():
                self.assertAlmostEqual(shares[stack], stacks[stack] / whole, delta=1e-4, msg=stack)

    def test_sql_views(self):
        data, stacks = next(self.random_inputs())
        sums = [f"(SELECT sum(weight) FROM {view})" for view in ("totals", "costs", "samples")]
        query = f"SELECT {', '.join(sums)}, (SELECT sum(self) FROM functions)"
        self.assertEqual(list(self.json("sql", data[0], query)["rows"][0].values()), [sum(stacks.values())] * 4)
