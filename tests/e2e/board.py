"""A stand-in for a board: the collector with BusyBox applets and chosen tools alone on its PATH."""
import hashlib
import os
import shutil
import signal
import subprocess
import tarfile
import time
from functools import cache
from pathlib import Path

from support import PROGRAM, TOP, Case, sh

SCRIPT = Path(PROGRAM).with_name("fieldprof-collect")
# tests/boards/stock-images names other builds.
BUSYBOX = os.environ.get("BOARD_BUSYBOX") or shutil.which("busybox")
SHELLS = {"ash": [BUSYBOX, "sh"], "dash": [shutil.which("dash")], "bash": [shutil.which("bash")]}
FOREVER = 100000


@cache
def perf_records():
    return bool(shutil.which("perf")) and subprocess.run(
        "perf record -e cpu-clock -o - true", shell=True, capture_output=True).returncode == 0


def wait_for(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.02)


class Bundle:
    """A bundle as tarfile and hashlib see it."""

    def __init__(self, path):
        with tarfile.open(path) as tar:
            self.entries = {entry.name.removeprefix("bundle/"): entry for entry in tar if not entry.isdir()}
            self.members = {name: tar.extractfile(entry).read() for name, entry in self.entries.items()}
        listed = dict(line.split("  ", 1)[::-1] for line in self.text("SHA256SUMS").splitlines())
        assert listed == {name: hashlib.sha256(data).hexdigest()
                          for name, data in self.members.items() if name != "SHA256SUMS"}
        fields = ("build_id", "size", "inode", "segments", "included", "state")
        self.modules = {words[6]: dict(zip(fields, words))
                        for words in (line.split(" ", 6) for line in self.text("modules").splitlines())}

    def text(self, name):
        return self.members[name].decode(errors="replace")

    def facts(self, name="runs/1/run"):
        return dict(line.split("=", 1) for line in self.text(name).splitlines())


class BoardCase(Case):
    """`self.app` is a stripped program (programs/field_app.c), and `self.debug` the same with its symbols."""

    tools = ()

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.applets, cls.debug, cls.app = cls.shared / "applets", cls.shared / "app.debug", cls.shared / "app"
        cls.applets.mkdir()
        for applet in sh(BUSYBOX, "--list").split():
            (cls.applets / applet).symlink_to(BUSYBOX)
        cls.compile(cls.debug)
        sh("strip", "-o", cls.app, cls.debug)

    @staticmethod
    def compile(output, *options):
        sh("gcc", "-O1", "-g", "-Wl,--build-id", *options, "-o", output, TOP / "tests/e2e/programs/field_app.c")
        return output

    def setUp(self):
        super().setUp()
        if "perf" in self.tools and not perf_records():
            self.skipTest("perf may not record here")
        self.bin, self.tmp = self.dir / "bin", self.dir / "tmp"
        self.bin.mkdir()
        self.tmp.mkdir()
        for tool in self.tools:
            # Distributions wrap these in scripts that need more than BusyBox.
            self.stand_in(tool, f'#!/bin/sh\nPATH=$PATH:/usr/bin exec {shutil.which(tool)} "$@"\n')
        self.board_env = {"PATH": f"{self.bin}:{self.applets}", "TMPDIR": str(self.tmp), "HOME": str(self.dir)}

    def stand_in(self, name, text):
        self.write(f"bin/{name}", text).chmod(0o755)

    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in command], start_new_session=True,
                                   **{"cwd": self.dir, "env": self.board_env, "stdin": subprocess.PIPE,
                                      "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def start(self, *args, shell="ash", **options):
        return self.spawn(*SHELLS[shell], SCRIPT, *args, **options)

    def finish(self, process, status=0, given=b""):
        """What it said; `self.printed` is its standard output."""
        self.printed, said = process.communicate(given, timeout=120)
        said = said.decode(errors="replace")
        self.assertEqual(process.returncode, status, said)
        return said

    def collect(self, *args, status=0, given=b"", **options):
        process = self.start(*args, **options)
        said = self.finish(process, status, given)
        self.assert_nothing_is_left(process)
        return said

    def assert_nothing_is_left(self, process):
        def session_is_empty():
            for path in Path("/proc").glob("[0-9]*/stat"):
                try:
                    state, _, _, session = path.read_text().rpartition(")")[2].split()[:4]
                except (OSError, ValueError):
                    continue
                if state != "Z" and int(session) == process.pid:
                    return False
            return True
        wait_for(session_is_empty)
        self.assertEqual([path for path in self.tmp.iterdir() if path.suffix != ".raw"], [])

    def await_ready(self):
        """The process ID of the program that took the step `ready ready`."""
        ready = self.dir / "ready"
        wait_for(lambda: ready.exists() and ready.read_text())
        pid = int(ready.read_text())
        ready.unlink()
        return pid

    def bundle(self, name="b.tar"):
        return Bundle(self.dir / name)
