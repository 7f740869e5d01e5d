"""Kills, full disks, files that shrink, a damaged cache and folders that cannot be written."""
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from scenario import COSTS, SELF, Scenario
from support import PROGRAM, write_tar
from test_damage import ROUNDS, flipped

NOBODY = 65534


def files_in(folder):
    """{relative path: bytes}, hidden files too."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_namespace(script):
    """A command's prefix: it runs after `script`, which may mount what it likes."""
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{script} && exec "$@"', "sh"]
    if subprocess.run([*prefix[:3], "true"], capture_output=True).returncode:
        raise unittest.SkipTest("user namespaces are not allowed")
    return prefix


class Writers(Scenario):
    """Each writes into out/, where something is already."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.long = cls.shared / "long.data"
        cls.long.write_bytes(cls.recording([(*cost[:3], cost[3] * 100) for cost in COSTS]).file())
        debug = (cls.shared / "dbg/app.debug").read_bytes()
        builds = {
            f"{n}.debug": debug.replace(bytes.fromhex(cls.elf.build_id), bytes([n]) * 20) + bytes(200000)
            for n in range(1, 20)
        }
        cls.builds = write_tar(cls.shared / "builds.tar", builds)

    def writers(self):
        """Yields a command, out/ before it, out/ after it, and the seconds that it takes."""
        self.env["FIELDPROF_STORE"] = str(self.dir / "out")
        for first, second in (
            (["import", self.data, "-o", "out/index.db"], ["import", self.long, "-o", "out/index.db"]),
            (["report", self.data, "-o", "out/r.html"], ["report", self.long, "-o", "out/r.html"]),
            (["store", "add", self.shared / "dbg"], ["store", "add", self.builds]),
        ):
            self.restore({})
            self.fieldprof(*first)
            before, start = files_in(self.dir / "out"), time.monotonic()
            self.fieldprof(*second)
            yield second, before, files_in(self.dir / "out"), time.monotonic() - start

    def restore(self, files):
        for folder in "out", "home":
            shutil.rmtree(self.dir / folder, ignore_errors=True)
            (self.dir / folder).mkdir()
        for name, data in files.items():
            self.write(f"out/{name}", data)

    def assert_old_or_new(self, before, after):
        now = files_in(self.dir / "out")
        self.assertLessEqual(before.keys(), now.keys())
        for name, data in now.items():
            if not name.endswith(".part"):
                self.assertTrue(data in (before.get(name), after.get(name)), name)

    def start(self, *command):
        return subprocess.Popen(
            command, cwd=self.dir, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )

    def test_a_kill_at_any_moment(self):
        chance = random.Random(1)
        for command, before, after, seconds in self.writers():
            for number in range(20 * ROUNDS):
                self.restore(before)
                with self.start(PROGRAM, *command) as process:
                    time.sleep(chance.uniform(0, seconds))
                    process.send_signal(signal.SIGKILL if number % 2 else signal.SIGINT)
                self.assertIn(process.returncode, (0, -signal.SIGKILL, -signal.SIGINT))
                self.assert_old_or_new(before, after)
            self.fieldprof(*command)
            self.assertEqual(files_in(self.dir / "out").keys(), after.keys())

    def test_a_full_disk_at_any_size(self):
        chance = random.Random(1)
        for command, before, after, _ in self.writers():
            for _ in range(8 * ROUNDS):
                self.restore(before)
                limit = (chance.randrange(max(map(len, after.values()))),) * 2
                done = self.fieldprof(
                    *command, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
                )
                self.assertRegex(done.stderr, "disk is full|File too large")
                self.assertTrue(files_in(self.dir / "out") == before)

    def test_a_full_cache_costs_only_time(self):
        small_home = in_namespace("mkdir -p home && mount -t tmpfs -o size=64k none home")
        archive = write_tar(self.dir / "dbg.tar", {"app.debug": self.elf.path.read_bytes() + bytes(100000)})
        done = subprocess.run(
            [*small_home, PROGRAM, "top", self.bundle, "-s", archive], cwd=self.dir, env=self.env, capture_output=True
        )
        self.assertRegex(done.stdout, rb"60\.0.*parse", done.stderr)

    def test_a_temporary_file_is_removed_at_ctrl_c_or_else_by_the_next_writer(self):
        self.restore({})
        os.mkfifo(self.dir / "pipe")
        for number, left in (signal.SIGINT, 0), (signal.SIGKILL, 1):
            with self.start(PROGRAM, "import", "pipe", "-o", "out/a.db") as process:
                with open(self.dir / "pipe", "wb"):
                    process.send_signal(number)
                    process.wait()
            self.assertEqual(len(files_in(self.dir / "out")), left)
        with self.start(PROGRAM, "import", self.data, "-o", "out/b.db") as process:
            self.assertEqual(process.wait(), 0)
        self.assertEqual(list(files_in(self.dir / "out")), ["b.db"])

    def test_a_mapped_file_that_shrinks(self):
        self.fieldprof("import", self.data, "-o", "index.db")
        # The output is a pipe, so the command waits there with the index mapped, and reads from it afterwards.
        os.mkfifo(self.dir / "pipe")
        with self.start(PROGRAM, "export", "index.db", "--format", "trace", "-o", "pipe") as process:
            maps, deadline = Path(f"/proc/{process.pid}/maps"), time.monotonic() + 60
            while "index.db" not in maps.read_text() and time.monotonic() < deadline:
                time.sleep(0.001)
            os.truncate(self.dir / "index.db", 0)
            reader = os.open(self.dir / "pipe", os.O_RDONLY | os.O_NONBLOCK)
            self.assertRegex(process.stderr.read(), "fieldprof: index.db: it shrank while it was being read")
            os.close(reader)
        self.assertEqual(process.returncode, 2)


class Cache(Scenario):
    def test_a_flip_in_any_cached_file_changes_no_answer(self):
        archive = write_tar(self.dir / "dbg.tar.gz", {"app.debug": (self.shared / "dbg/app.debug").read_bytes()})
        command = "top", self.bundle, "-s", archive, "--by", "thread,function,line"
        truth, chance, cache = self.json(*command), random.Random(1), self.dir / "home/.cache/fieldprof"
        sound = files_in(cache)
        self.assertEqual({name.rpartition(".")[2] for name in sound}, {"db", "list", "pack"})
        for name, data in sound.items():
            used = [at for at, byte in enumerate(data) if byte]
            aimed = [data.find(word) for word in (b"parse\0", b"render", b"[[1,", self.elf.build_id.encode())]
            for at in [at + 2 for at in aimed if at >= 0] + chance.sample(used, min(15 * ROUNDS, len(used))):
                for path in cache.glob("indexes/*"):
                    path.unlink()
                (cache / name).write_bytes(flipped(data, at))
                self.assertEqual(self.json(*command), truth, (name, at))
            (cache / name).write_bytes(data)

    def test_the_least_recently_used_is_dropped_first(self):
        inputs = [self.write(name, self.data.read_bytes()) for name in "abc"]
        cached = []
        for number, path in enumerate(inputs[:2]):
            self.fieldprof("top", path)
            cached += set(self.dir.glob("home/.cache/fieldprof/indexes/*")) - set(cached)
            os.utime(cached[-1], (number, number))
        self.fieldprof("top", inputs[0])
        room = 2.5 * cached[0].stat().st_size / 2**20
        self.fieldprof("top", inputs[2], env=self.env | {"FIELDPROF_CACHE_MB": str(room)})
        self.assertEqual([path.exists() for path in cached], [True, False])

    def test_a_read_only_home_and_input_folder(self):
        program = shutil.copy(PROGRAM, self.dir)
        self.fieldprof("import", shutil.copy(self.bundle, self.dir), "-o", "index.db")
        write_tar(self.dir / "dbg.tar", {"app.debug": self.elf.path.read_bytes()})
        (self.dir / "home").mkdir(exist_ok=True)
        before = files_in(self.dir)
        for folder in self.dir, self.dir / "home":
            folder.chmod(0o555)
            self.addCleanup(folder.chmod, 0o755)
        self.shared.chmod(0o755)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        for source in "slow.tar.gz", "index.db":
            rows = self.json("top", source, "-s", "dbg.tar", executable=program, **user)["rows"]
            self.assertEqual({row["function"]: row["samples"] for row in rows if row["samples"]}, SELF)
        done = self.fieldprof("import", "-o", "index.db", status=2, executable=program, **user)
        self.assertIn("cannot write index.db: Permission denied", done.stderr)
        self.assertTrue(files_in(self.dir) == before)
