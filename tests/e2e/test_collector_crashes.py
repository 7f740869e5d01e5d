"""The collector's `pack CORE`, `snapshot` and `crashes`. The last runs against a folder that stands in for the kernel's
settings; tests/boards/crashes runs it under a real kernel."""
import os
import subprocess
import time
from pathlib import Path

from board import SCRIPT, SHELLS, BoardCase, wait_for
from cores import build_faulty, dump, line_of
from support import sh


class Faulty(BoardCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.symbols = build_faulty(cls.shared / "faulty.debug")
        cls.faulty = cls.shared / "faulty"
        sh("strip", "-o", cls.faulty, cls.symbols)

    def hang(self, fault, threads):
        process = self.spawn(self.faulty, fault)
        tasks = Path(f"/proc/{process.pid}/task")
        wait_for(lambda: len(list(tasks.iterdir())) == threads)
        time.sleep(0.2)
        return process, {(task / "comm").read_text().strip(): int(task.name) for task in tasks.iterdir()}

    def crashes(self, bundle="b.tar"):
        return self.json("crashes", bundle, "--symbols", self.symbols)["crashes"]


class Snapshots(Faulty):
    def snapshot(self, process):
        if os.geteuid() and Path("/proc/sys/kernel/yama/ptrace_scope").exists():
            self.skipTest("only root may read another process here")
        self.collect("snapshot", "--pid", process.pid, "-o", "b.tar")
        self.assertIsNone(process.poll())
        return self.crashes()[0]

    def test_a_deadlock(self):
        process, tids = self.hang("deadlock", 3)
        crash = self.snapshot(process)
        self.assertEqual(crash["headline"],
                         f"faulty hung in a deadlock: thread {tids['mapper']} (mapper) in update_map "
                         f"(faulty.c:{line_of('wants-log')}) waits for thread {tids['logger']} (logger) in write_log "
                         f"(faulty.c:{line_of('wants-map')}), which waits for thread {tids['mapper']}")
        self.assertEqual(self.json("summary", "b.tar", "--symbols", self.symbols)["conclusions"][0]["kind"], "deadlock")

    def test_the_holder_of_a_mutex_is_pointed_at(self):
        process, tids = self.hang("held-up", 2)
        crash = self.snapshot(process)
        self.assertEqual((crash["cause"], crash["function"], crash["line"]),
                         ("waiting", "read_sensor", line_of("reads")))
        self.assertEqual([(thread["name"], thread["state"], thread["waits_for"]) for thread in crash["threads"]],
                         [("faulty", "sleeping", tids["sensor"]), ("sensor", "sleeping", None)])

    def test_a_frame_that_needs_a_lost_register_is_guessed_and_marked(self):
        self.faulty = self.symbols = build_faulty(self.dir / "faulty", "-O0")
        process, _ = self.hang("held-up", 2)
        frames = [frame for frame in self.snapshot(process)["threads"][0]["frames"]
                  if (frame["file"] or "").endswith("faulty.c")]
        self.assertEqual([(frame["function"], frame["line"], frame["guessed"]) for frame in frames],
                         [("held_up", line_of("held-up"), False), ("main", line_of("main"), True)])

    def test_it_needs_a_process(self):
        self.assertIn("--pid", self.collect("snapshot", "--all", status=2))


class Cores(Faulty):
    def setUp(self):
        super().setUp()
        self.pattern, self.limit = self.write("sysctl/core_pattern", "core.%p\n"), self.write("sysctl/core_pipe_limit",
                                                                                              "0\n")
        text = SCRIPT.read_text()
        self.assertEqual(text.count("sysctl=/proc/sys/kernel"), 1)
        self.script = self.write("collect", text.replace("sysctl=/proc/sys/kernel", f"sysctl={self.dir}/sysctl"))

    def manage(self, *args, status=0):
        return self.finish(self.spawn(*SHELLS["ash"], self.script, "crashes", *args), status)

    def handle(self, core):
        """Does what the kernel does with the pattern. A live process stands in for the one that is dying."""
        process, _ = self.hang("held-up", 2)
        words = self.pattern.read_text().replace("%P", str(process.pid)).replace("%I", str(process.pid))
        with core.open("rb") as given:
            subprocess.run(words.replace("%t", "1700000000")[1:].split(), stdin=given, env={}, check=True)

    def test_pack_takes_the_binaries_of_a_core(self):
        core = dump(self.dir / "core", self.faulty, "null-read")
        sh("gzip", "-1", "-k", core)
        for number, name in enumerate(("core", "core.gz")):
            self.collect("pack", name, "-o", f"{number}.tar")
            self.assertIn(f"root{self.faulty}", self.bundle(f"{number}.tar").members)
            self.assertEqual(self.crashes(f"{number}.tar")[0]["line"], line_of("null-read"))

    def test_pack_takes_the_binaries_of_a_sanitizers_log(self):
        self.collect("pack", self.write("log", f"    #0 0x4010  ({self.faulty}+0x1010)\n"), "-o", "b.tar")
        self.assertIn(f"root{self.faulty}", self.bundle().members)

    def test_the_handler_keeps_to_its_limits_and_is_removed(self):
        self.manage("install", "--dir", "store", "--keep", 2, "--max-size", "256K", "--tag", "release=7")
        self.manage("install", "--keep", 2, "--max-size", "256K", "--tag", "release=7")
        self.assertEqual(self.limit.read_text(), "4\n")
        large = dump(self.dir / "large", self.faulty, "large")
        for _ in range(3):
            self.handle(large)
        for crash in (self.dir / "store").glob("crash.*"):
            self.assertLess(sum(path.stat().st_size for path in crash.rglob("*") if path.is_file()), 270 << 10)
        self.manage("status")
        self.assertIn(b"2 kept in", self.printed)
        self.manage("pack", "--clear", "-o", "b.tar")
        self.assertEqual([(crash["signal"], crash["release"], crash["time"]) for crash in self.crashes()],
                         [(11, "7", "2023-11-14T22:13:20Z")] * 2)
        self.assertIn("no room for 1 more", self.caveats("b.tar")["dropped-crashes"]["what"])
        self.manage("pack", "-o", "none.tar")
        self.assertEqual(self.crashes("none.tar"), [])
        self.manage("remove")
        self.assertEqual((self.pattern.read_text(), self.limit.read_text()), ("core.%p\n", "0\n"))
        self.assertFalse((self.dir / "store").exists())

    def test_systemd_coredump_is_left_in_charge(self):
        self.pattern.write_text("|/lib/systemd/systemd-coredump %P %u %g %s %t %c %h\n")
        self.assertIn("systemd-coredump", self.manage("install", status=2))
        dump(self.dir / f"store/core.faulty.0.{'a' * 32}.7.1700000000000000", self.faulty, "null-read")
        self.manage("pack", "--dir", "store", "-o", "b.tar")
        self.assertEqual([(crash["function"], crash["time"]) for crash in self.crashes()],
                         [("null_read", "2023-11-14T22:13:20Z")])
