"""The host's side of the collector: split bundles, the board's state, and `remote` against a real Dropbear."""
import os
import shutil
import signal
import socket
import tarfile

from board import FOREVER, BoardCase, wait_for
from support import PROGRAM, TOP, Case, bundle_members, sh, write_tar

SAMPLE = TOP / "samples/slow.tar.gz"


class Parts(Case):
    def setUp(self):
        super().setUp()
        # The fourth part is small, so that the recording starts before it.
        size = (SAMPLE.stat().st_size - 5000) // 3
        sh("split", "-b", size, "--numeric-suffixes=1", "-a", 3, SAMPLE, self.dir / "b.tar.gz.")

    def test_any_name_reads_them_as_one(self):
        whole = self.top("module", SAMPLE)
        for name in "b.tar.gz", "b.tar.gz.001", "b.tar.gz.003":
            self.assertEqual(self.top("module", name), whole)

    def test_a_missing_part_is_named(self):
        for number in "002", "001":
            (self.dir / f"b.tar.gz.{number}").unlink()
            self.assertIn(f"b.tar.gz.{number} is missing", self.refusal("top", "b.tar.gz.003"))

    def test_a_last_part_that_comes_late(self):
        (self.dir / "b.tar.gz.004").rename(self.dir / "late")
        self.assertIn("damaged-input", self.caveats("b.tar.gz.001"))
        (self.dir / "late").rename(self.dir / "b.tar.gz.004")
        self.assertNotIn("damaged-input", self.caveats("b.tar.gz.001"))

    def test_whole_bundles_may_be_numbered(self):
        shutil.copy(SAMPLE, self.dir / "day.001")
        write_tar(self.dir / "two.gz", bundle_members({"runs/1/run": ""})).rename(self.dir / "day.002")
        self.assertEqual(self.json("verify", "day.002")["members"], 2)


class BoardState(Case):
    def test_what_skews_a_run_is_pointed_out(self):
        with tarfile.open(SAMPLE) as tar:
            recording = tar.extractfile("bundle/runs/1/perf.data").read()
        healthy = {"scaling_cur_freq": "600000 600000", "scaling_max_freq": "1500000 2000000", "oom_kill": 4,
                   "cpuinfo_max_freq": "1500000 2000000", "MemTotal": "1048576 kB", "MemAvailable": "204800 kB",
                   "throttle_count": "7 7", "pswpout": 9, "load": "3.10 2.00 1.00 2/90 77"}
        for after, kind, words in [({}, None, None), ({"MemAvailable": "junk", "scaling_max_freq": ""}, None, None),
                                   ({"scaling_max_freq": "1500000 800000"}, "board-throttled", "800 of 2000 MHz after"),
                                   ({"throttle_count": "7 10"}, "board-throttled", "3 times"),
                                   ({"MemAvailable": "10240 kB"}, "board-short-of-memory", "10 of 1024 MiB"),
                                   ({"load": "19.52 9.00 3.00 9/90 77"}, "board-overloaded", "19 on 2 CPUs"),
                                   ({"oom_kill": 6}, "board-short-of-memory", "killed 2"),
                                   ({"pswpout": 109}, "board-short-of-memory", "100 pages")]:
            with self.subTest(after):
                run = "cpus=2\n" + "".join(f"{when}.{key}={value}\n"
                                           for when, state in [("before", healthy), ("after", healthy | after)]
                                           for key, value in state.items())
                write_tar(self.dir / "b.tar", bundle_members({"runs/1/run": run, "runs/1/perf.data": recording}))
                self.assertEqual([name for name in self.caveats("b.tar") if name.startswith("board-")],
                                 [kind] * bool(kind))
                if kind:
                    self.assertIn(words, self.fieldprof("summary", "b.tar").stdout)

    def test_many_warnings_are_counted_and_damaged_maps_are_said(self):
        with tarfile.open(SAMPLE) as tar:
            recording = tar.extractfile("bundle/runs/1/perf.data").read()
        write_tar(self.dir / "b.tar", bundle_members({
            "runs/1/run": "".join(f"warning=number {number}\n" for number in range(30)),
            "runs/1/proc-maps": "7 7 2000-1000 r-xp 0 0:0 0 /backwards\n7 7 1000-\n7 7 1000-2000 r-xp 0 0:0 0\n",
            "runs/1/perf.data": recording}))
        said = self.fieldprof("info", "b.tar").stdout
        self.assertEqual(said.count("the collector warned"), 5)
        self.assertIn("25 more warnings", said)
        self.assertEqual(self.caveats("b.tar")["unreadable-maps"]["count"], 2)


class Remote(BoardCase):
    tools = ("valgrind",)

    def setUp(self):
        super().setUp()
        dropbear = shutil.which("dropbear", path=os.environ["PATH"] + ":/usr/sbin")
        sh("dropbearkey", "-t", "ed25519", "-f", self.dir / "host_key")
        sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.dir / "key")
        self.write("user/.ssh/authorized_keys", (self.dir / "key.pub").read_text()).chmod(0o600)
        for folder in "user", "user/.ssh":
            (self.dir / folder).chmod(0o700)
        # nss_wrapper gives the server an account whose home is this test's, and not the real one.
        accounts = {"LD_PRELOAD": "libnss_wrapper.so",
                    "NSS_WRAPPER_PASSWD": self.write("passwd",
                                                     f"robot:x:{os.getuid()}:{os.getgid()}::{self.dir}/user:/bin/sh\n"),
                    "NSS_WRAPPER_GROUP": self.write("group", f"robot:x:{os.getgid()}:\n")}
        login = self.write("login", f"echo Welcome; export PATH={self.board_env['PATH']} TMPDIR={self.tmp}\n"
                                    f'cd {self.dir}; eval "$SSH_ORIGINAL_COMMAND"')
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.spawn(dropbear, "-FEs", "-r", "host_key", "-p", f"127.0.0.1:{port}", "-P", "pid", "-c", f". {login}",
                   env=accounts)
        wait_for((self.dir / "pid").exists)
        self.remote = ["remote", "--ssh",
                       f"ssh -F none -p {port} -i key -o BatchMode=yes -o IdentitiesOnly=yes -o LogLevel=error"
                       " -o StrictHostKeyChecking=no -o UserKnownHostsFile=known", "robot@127.0.0.1"]

    def test_words_arrive_as_typed_and_the_board_is_left_clean(self):
        note = "it's $(touch x) \"hot\"; *"
        self.fieldprof(*self.remote, "massif", "--note", note, "-o", "b@@@.tar.gz", "--", self.app, "leak", "-o")
        self.assertEqual(self.bundle("b001.tar.gz").facts()["note"], note)
        self.assertEqual((self.dir / "b001.tar.gz").stat().st_mode & 0o777, 0o600)
        wait_for(lambda: not list(self.tmp.iterdir()))
        self.assertIn("exists", self.refusal(*self.remote, "massif", "-o", "b001.tar.gz", "--", self.app))

    def test_ctrl_c_stops_early(self):
        if "__tsan_init" in sh("nm", PROGRAM):
            self.skipTest("ThreadSanitizer holds a signal back until the read that it interrupts has ended")
        process = self.spawn(PROGRAM, *self.remote, "massif", "-o", "b.tar", "--", self.app, "leak", "ready", "ready",
                             "nap", FOREVER, env=self.env)
        pid = self.await_ready()
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process)
        self.assertIn("mem_heap_B=123456", self.bundle().text(f"runs/1/massif.{pid}.out"))

    def test_a_refusal_on_the_board_comes_home(self):
        done = self.fieldprof(*self.remote, "perf", "--all", "-o", "b.tar", status=2)
        self.assertIn("perf is not installed", done.stderr)
        self.assertEqual(list(self.dir.glob("b.tar*")) + list(self.tmp.iterdir()), [])

    def test_a_damaged_transfer_keeps_the_copy_on_the_board(self):
        self.write("noisy", f'{self.remote[2]} "$@" | stdbuf -o0 tr "^" "~"')
        done = self.fieldprof("remote", "--ssh", "sh noisy", self.remote[3], "pack", "-o", "b.tar",
                              self.write("log", "^^"), status=2)
        self.assertIn(f"keeps the bundle as {next(self.tmp.glob('*/bundle.tar'))}", done.stderr)
        self.assertEqual(list(self.dir.glob("b.tar*")), [])
