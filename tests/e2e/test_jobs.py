"""A recording long enough to keep every thread of an import busy."""
import random
import sqlite3
from collections import Counter

from perfdata import LOAD_BIAS, Recording
from scenario import Scenario
from support import write_tar

CPUS, ROUNDS, PER_ROUND = 3, 12, 4000


class Jobs(Scenario):
    def interleaved(self):
        """Each round holds every CPU's ring in turn, and the thread is renamed again and again on one of them."""
        choices, recording, expected = random.Random(1), Recording(None), Counter()
        recording.name(10, "t")
        recording.map_elf(10, "/opt/app", self.elf)
        head, name = recording.records, "t"
        rings = [[[] for _ in range(CPUS)] for _ in range(ROUNDS + 1)]
        for step in range(ROUNDS * PER_ROUND):
            cpu, function = choices.randrange(CPUS), choices.choice(["parse", "draw"])
            # Later rings are read a little later, so they reach into the next round's time.
            recording.records = rings[max(step - 300 * cpu, 0) // PER_ROUND][cpu]
            if choices.random() < 0.01:
                recording.name(10, name := f"t{step % 7}")
            callers = [LOAD_BIAS + self.elf.address(choices.choice(["walk", "main"])) + 1 for _ in range(14)]
            recording.sample(10, [LOAD_BIAS + self.elf.address(function), *callers], cpu=cpu)
            expected[name, cpu, function] += 1
        recording.records = head
        for of_round in rings:
            recording.records += [record for ring in of_round for record in ring]
            recording.round()
        return recording, expected

    def test_the_index_is_right_and_the_same_for_any_number(self):
        recording, expected = self.interleaved()
        plain = self.write("plain.data", recording.file())
        bundle = write_tar(self.dir / "bundle.tar.gz", self.members(recording.file()))
        recording.compress(piece=60000)
        for path in plain, bundle, self.write("compressed.data", recording.file()):
            dumps = set()
            for jobs in 1, 2, 8:
                index = self.dir / f"{path.name}-{jobs}.db"
                self.fieldprof("import", path, *self.symbols, "--jobs", jobs, "-o", index)
                database = sqlite3.connect(index)
                dumps.add("".join(database.iterdump()))
                database.close()
            self.assertEqual(len(dumps), 1, path.name)
            self.assertEqual(self.top("thread,cpu,function", index), expected, path.name)
