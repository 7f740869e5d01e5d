"""ITT annotations: constructed files on the host, and the board's library under the real libittnotify."""
import json
import os
import shutil
import signal
import struct
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from board import SCRIPT
from perfdata import Recording
from support import TOP, Case, sh

TASK, EVENT, FRAME, PAUSE, THREAD_NAME = range(1, 6)
MS, START = 10**6, 10**10


def annotations(pid, spans, order="<", overwritten=0, created=1):
    """Spans are (kind, tid, name, start, end) in milliseconds after START; an open one ends at None."""
    names, tables = b"\0", {True: [], False: []}
    for kind, tid, name, start, end in spans:
        times = START + start * MS, 0 if end is None else START + end * MS
        check = (sum(times) + (sum(times) >> 32) + tid + len(names) + kind) % 2**32
        tables[end is None].append(struct.pack(order + "QQ4I", *times, tid, len(names), kind, check))
        names += name.encode() + b"\0"
    opened, ended = tables[True], tables[False]
    sizes = len(names), len(opened), len(ended), len(ended) + overwritten
    return b"FPROFITT" + struct.pack(order + "IIQ6I", 1, pid, created, *sizes, 0, 0) + names + b"".join(opened + ended)


def recording(threads=((7, 7), (7, 8)), monotonic=True):
    """Each thread has a sample at each of 100 milliseconds."""
    made = Recording()
    made.event(flags=monotonic << 25)
    attr, fields = made.events[0]
    made.events[0] = attr[:92] + struct.pack("<I", monotonic) + attr[96:], fields
    for pid, tid in threads:
        made.name(pid, "app", tid=tid)
    for time in range(100):
        for pid, tid in threads:
            made.sample(pid, [0x1000], tid=tid, time=START + time * MS)
    return made


class Host(Case):
    SPANS = [(THREAD_NAME, 8, "planner", 0, None), (TASK, 8, "cycle", 10, 60), (TASK, 8, "plan", 10, 30),
             (TASK, 8, "search", 20, 25), (TASK, 7, "plan", 90, None), (FRAME, 8, "robot", 10, 70),
             (EVENT, 7, "tick", 5, 5)]
    SHARES = {"cycle": 30, "plan": 25, "search": 5, "[no task]": 140}

    def folder(self, spans=SPANS, made=None, pid=7, **options):
        self.write("run/perf.data", (made or recording()).file())
        return self.write("run/fieldprof-itt.7", annotations(pid, spans, **options)).parent

    def test_a_sample_belongs_to_the_innermost_task_of_its_thread(self):
        for order in "<>":
            self.assertEqual(self.top("task", self.folder(order=order)), self.SHARES)
        self.assertEqual(self.top("thread", "run"), {"app": 100, "planner": 100})

    def test_a_second_copy_elsewhere_is_no_fault(self):
        self.write("fieldprof-itt.7", (self.folder() / "fieldprof-itt.7").read_bytes())
        self.assertEqual(self.top("task", "."), self.SHARES)
        self.assertNotIn("without their recording", str(self.caveats(".")))

    def test_the_filter_takes_in_inner_tasks(self):
        self.folder()
        self.assertEqual(self.top("task", "run", "--task", "cycle"), {"cycle": 30, "plan": 15, "search": 5})
        self.assertEqual(self.top("tid", "run", "--task", "pl*"), {7: 10, 8: 20})
        self.assertEqual(self.top("tid", "run", "--task", "plan", "--time", "0-15ms"), {8: 5})
        self.assertEqual(sum(self.folded("run", "--task", "search").values()), 5)
        self.assertIn("no task matches", self.refusal("top", "run", "--task", "sleep"))
        self.assertIn("no tasks", self.refusal("top", "run/perf.data", "--by", "task"))

    def test_a_task_outlasts_the_renaming_of_its_thread(self):
        made = recording()
        made.name(7, "renamed", time=START + 95 * MS - 1)
        self.assertEqual(self.top("task", self.folder(made=made)), self.SHARES)

    def test_a_pause_covers_every_thread_of_its_process(self):
        self.folder([(TASK, 8, "plan", 0, 50), (PAUSE, 7, "paused", 40, 60)], recording([(7, 7), (7, 8), (9, 9)]))
        self.assertEqual(self.top("task", "run"), {"plan": 40, "[paused]": 40, "[no task]": 220})
        self.assertEqual(self.top("task", "run", "--task", "*"), {"plan": 40})
        self.assertIn("itt-paused", self.caveats("run"))

    def test_the_trace_has_the_markers_that_reach_into_the_recording(self):
        self.folder(self.SPANS + [(TASK, 7, "old", -50, -40), (TASK, 7, "boot", -30, 2)])
        events = json.loads(self.fieldprof("export", "run", "--format", "trace").raw)["traceEvents"]
        found = {(event["cat"], event["name"], event["ts"], event.get("dur")) for event in events}
        self.assertLessEqual({("task", "cycle", 10000, 50000), ("frame", "robot", 10000, 60000),
                              ("event", "tick", 5000, None), ("task", "boot", 0, 2000)}, found)
        self.assertNotIn("old", {event["name"] for event in events})

    def test_another_clock_keeps_only_the_names(self):
        self.folder(made=recording(monotonic=False))
        self.assertIn("itt-clock", self.caveats("run"))
        self.assertIn("planner", self.top("thread", "run"))
        self.refusal("top", "run", "--by", "task")

    def test_a_file_of_an_earlier_process_with_that_pid_names_nothing(self):
        made = recording()
        made.fork(7, 1)
        made.name(7, "app", tid=8)
        made.sample(7, [0x1000], tid=8)
        self.assertEqual(self.top("thread", self.folder(made=made), "--time", "99.5ms-"), {"app": 1})

    def test_in_a_container_only_the_main_thread_is_known(self):
        self.folder([(TASK, 1, "plan", 0, 10), (TASK, 2, "drive", 0, 10)], pid=1)
        self.assertEqual(self.top("task", "run"), {"plan": 10, "[no task]": 190})
        self.assertEqual(self.caveats("run")["itt-container"]["count"], 1)

    def test_losses_are_counted(self):
        self.assertEqual(self.caveats(self.folder(overwritten=12))["itt-overflow"]["count"], 12)
        whole = annotations(7, self.SPANS)
        for damaged in whole[:10], whole[:60], whole[:-5], whole[:-1] + bytes([whole[-1] ^ 1]):
            self.write("run/fieldprof-itt.7", damaged)
            self.assertIn("itt-damaged", self.caveats("run"))
        self.assertIn("without their recording", self.refusal("top", "run/fieldprof-itt.7"))


class Board(Case):
    @classmethod
    def setUpClass(cls):
        prefix = Path(os.environ.get("ITTAPI", "/nonexistent"))
        if not (prefix / "lib/libittnotify.a").exists():
            raise unittest.SkipTest("ITTAPI does not name a prefix with lib/libittnotify.a")
        super().setUpClass()
        cls.library, cls.program = cls.shared / "libfieldprof-itt.so", cls.shared / "annotated"
        sh("cc", "-O2", "-shared", "-fPIC", "-pthread", "-o", cls.library, TOP / "core/board/fieldprof-itt.c")
        sh("cc", "-O1", "-pthread", "-idirafter", prefix / "include", TOP / "tests/programs/annotated.c",
           prefix / "lib/libittnotify.a", "-ldl", "-o", cls.program)

    def file_of(self, pid):
        path = Path(f"/tmp/fieldprof-itt.{int(pid)}")
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def collect(self, *args):
        trial = shutil.which("perf") and subprocess.run(
            ["perf", "record", "-N", "-e", "cpu-clock:u", "-o", "trial", "true"], cwd=self.dir, capture_output=True)
        if not trial or trial.returncode:
            self.skipTest("perf may not record here")
        return sh("sh", SCRIPT, "perf", "-o", "b.tar.gz", "--event", "cpu-clock",
                  "--freq", 999, "--call-graph", "none", "--ids-only", *args, cwd=self.dir, env=self.env)

    def test_shares_of_two_tasks_in_one_function(self):
        self.file_of(self.collect("--itt", self.library, "--", self.program, 10))
        tasks = self.top("task", "b.tar.gz")
        for task, share in ("plan", 75), ("drive", 25):
            self.assertAlmostEqual(100 * tasks[task] / sum(tasks.values()), share, delta=3)
        self.assertEqual(list(self.top("thread", "b.tar.gz", "--task", "plan")), ["a worker with a long name"])

    def test_attaching_to_a_program_that_has_the_library(self):
        with subprocess.Popen([self.program, "600"], stdout=subprocess.PIPE,
                              env=self.env | {"INTEL_LIBITTNOTIFY64": str(self.library)}) as program:
            try:
                self.file_of(program.stdout.readline())
                self.collect("--pid", program.pid, "--duration", 1)
            finally:
                program.kill()
        tasks = self.top("task", "b.tar.gz")
        # The recording holds no whole number of rounds.
        self.assertGreater(tasks["plan"], 1.5 * tasks["drive"])
        self.assertLess(tasks.get("[no task]", 0), 0.03 * sum(tasks.values()))

    def test_sigkill_loses_nothing_and_a_child_has_its_own_bounded_file(self):
        done = subprocess.run([self.program, "2", "kill"], capture_output=True,
                              env=self.env | {"INTEL_LIBITTNOTIFY64": str(self.library), "FIELDPROF_ITT_KB": "1"})
        self.assertEqual(done.returncode, -signal.SIGKILL)
        parent, child = map(int, done.stdout.split())
        made = recording([(parent, parent), (child, child)])
        made.sample(parent, [0x1000], time=10**17)
        self.write("run/perf.data", made.file())
        for path in self.file_of(parent), self.file_of(child):
            self.assertEqual(path.stat().st_mode & 0o777, 0o600)
            shutil.copy(path, self.dir / "run")
        rows = self.json("sql", "run", "SELECT pid, kind, name FROM markers")["rows"]
        self.assertEqual(Counter((row["pid"], row["kind"], row["name"]) for row in rows), {
            (parent, "task", "plan"): 2, (parent, "task", "drive"): 2, (parent, "task", "last"): 1,
            (parent, "frame", "robot"): 2, (parent, "event", "tick"): 2, (parent, "pause", "paused"): 1,
            (child, "task", "plan"): 32})
        self.assertEqual(self.caveats("run")["itt-overflow"]["count"], 100 - 32)
