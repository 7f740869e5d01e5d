"""Recordings made by this machine's own perf, where it may record."""
import shutil
import subprocess
import time
from collections import Counter

from support import TOP, Case, sh


class Live(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.shared / "sleeper"
        sh("cc", "-O2", "-g", TOP / "tests/programs/sleeper.c", "-o", cls.program)

    def record(self, *options):
        done = shutil.which("perf") and subprocess.run(
            ["perf", "record", "-N", "-o", "perf.data", *options, self.program],
            capture_output=True,
            text=True,
            cwd=self.dir,
            env=self.env,
        )
        if not done or done.returncode:
            self.skipTest(f"perf may not record {' '.join(options)} here")
        return done.stdout

    def test_self_counts_equal_perfs_own_and_stacks_reach_main(self):
        for packing in [], ["-z"]:
            self.record("-e", "cpu-clock:u", "-F", "999", "--call-graph", "dwarf", *packing)
            script = sh(
                "perf", "script", "-i", "perf.data", "-G", "--no-inline", "-F", "ip,sym", cwd=self.dir, env=self.env
            )
            expected = Counter(line.split()[-1] for line in script.splitlines())
            stacks = self.folded("perf.data", "--no-inline", "--symbols", self.program)
            self.assertGreater(expected["burn"], 50)
            self.assertEqual(sum(stacks.values()), sum(expected.values()))
            self.assertEqual(
                sum(count for stack, count in stacks.items() if stack.endswith(";main;burn")), expected["burn"]
            )

    def test_time_off_the_cpu_is_what_the_program_slept(self):
        printed = self.record(
            "-e", "cpu-clock", "-e", "context-switches/period=1/", "--switch-events", "--call-graph", "dwarf"
        )
        if "context-switches" not in self.top("event", "perf.data"):
            self.skipTest("perf may not sample the kernel here")
        waits = self.top("function", "perf.data", "--event", "off-cpu", value="total")
        for function, asked, measured in zip(
            ("wait_for_sensor", "wait_for_motor"), (300e6, 90e6), map(int, printed.split())
        ):
            # Load can only lengthen a sleep, and the program's own clock sees that too.
            self.assertTrue(
                0.9 * asked <= waits[function] <= measured + 0.25 * asked, (function, waits[function], measured)
            )

    def test_a_copied_recording_does_not_vouch_for_an_overwritten_binary(self):
        self.program = shutil.copy(self.program, self.dir / "app")
        self.record("-e", "cpu-clock:u", "--no-buildid")
        if sh("stat", "-c", "%W", self.program).strip() == "0":
            self.skipTest("this file system keeps no birth time")
        time.sleep(1.1)
        sh("cc", "-O0", "-g", TOP / "tests/programs/sleeper.c", "-o", self.dir / "other")
        shutil.copyfile(self.dir / "other", self.program)
        shutil.copyfile(self.dir / "perf.data", self.dir / "copy.data")
        self.assertFalse(self.module(str(self.program), "copy.data")["verified"])
