"""`--service` against a stand-in for systemctl. tests/boards/service tries the real one."""
import shutil
import subprocess
import unittest
from pathlib import Path

from board import SCRIPT, SHELLS, BoardCase

# It runs the drop-in's command to its end, as systemd would a service that exits by itself.
SYSTEMCTL = r"""#!/bin/sh
echo "$*" >>"$HOME/calls"
case $1 in
cat) printf '%s\n' '[Service]' ExecStart=/bin/false '# override.conf' ExecStart= "ExecStart=-$APP leak" ;;
show)
    case $3 in
    LoadState) echo $3=loaded ;; Id) echo $3=nav.service ;; ActiveState) echo $3=$STATE ;; User) echo $3= ;;
    *) echo $3=0 ;;
    esac ;;
restart) eval "$(sed -n 's/%%/%/g; s/^ExecStart=-//p' /run/systemd/system/nav.service.d/*.conf)" ;;
esac
"""
IN_EMPTY_RUN = f"""{shutil.which("mount")} -t tmpfs none /run && mkdir -p /run/systemd/system &&
    "$@" && find /run -mindepth 1"""


class Service(BoardCase):
    tools = ("valgrind",)

    def setUp(self):
        super().setUp()
        unshare = shutil.which("unshare")
        if not unshare or subprocess.run([unshare, "-m", "mount", "-t", "tmpfs", "none", "/run"]).returncode:
            self.skipTest("needs a mount namespace")
        self.stand_in("systemctl", SYSTEMCTL)

    def record(self, tool, state):
        self.board_env |= {"APP": str(self.app), "STATE": state}
        self.write("calls", "")
        collect = [*SHELLS["ash"], SCRIPT, tool, "--service", "nav", "-o", f"{state}.tar"]
        self.finish(self.spawn(shutil.which("unshare"), "-m", *SHELLS["ash"], "-c", IN_EMPTY_RUN, "sh", *collect))
        self.assertEqual(self.printed.split(), [b"/run/systemd", b"/run/systemd/system"])

    @unittest.skipUnless(Path("/usr/lib/heaptrack/libheaptrack_preload.so").exists(), "needs heaptrack's library")
    def test_heaptrack(self):
        self.record("heaptrack", "active")
        costs = self.top("function", "active.tar", "--symbols", self.debug, "--event", "leaked", value="self")
        self.assertEqual(costs["leak"], 123456)

    def test_it_runs_its_own_command_and_is_left_as_found(self):
        for state in "active", "inactive":
            self.record("memcheck", state)
            calls = (self.dir / "calls").read_text().splitlines()
            self.assertEqual(calls[-1] == "start nav.service", state == "active")
            members = self.bundle(f"{state}.tar").members
            self.assertTrue(any(b"<leakedbytes>123456<" in content for content in members.values()))
