"""The collector on boards that lack commands, and where commands fail. A stand-in for Valgrind makes the recording."""
import os
import shutil
import subprocess
import unittest

from board import BUSYBOX, SCRIPT, SHELLS, BoardCase
from support import Elf, sh

RECORDING = "mem_heap_B=123456\n"
# It uses only the shell's own commands. The file `recorded` marks the moment from which commands may fail.
VALGRIND = f"""#!{SHELLS["dash"][0]}
for word; do
    case $word in
    --log-file=*) echo "--1-- Reading syms from $APP" >"${{word#*=}}" ;;
    --massif-out-file=*) printf '{RECORDING}' >"${{word#*=}}"; : >"$HOME/recorded" ;;
    esac
done
"""


class StandInCase(BoardCase):
    def setUp(self):
        super().setUp()
        self.stand_in("valgrind", VALGRIND)
        self.board_env |= {"APP": str(self.app), "PATH": str(self.bin)}
        self.applet_names = sh(BUSYBOX, "--list").split()
        for name in self.applet_names:
            (self.bin / name).symlink_to(BUSYBOX)

    def replace(self, name, script):
        """The script runs before the applet. dash runs the collector, since ash may prefer its own applets."""
        (self.bin / name).unlink()
        self.stand_in(name, f'#!{SHELLS["dash"][0]}\n{script}\nexec {BUSYBOX} {name} "$@"\n')

    def record(self, *options, output="b.tar.gz"):
        for path in [*self.dir.glob("b.tar*"), *self.dir.glob("recorded"), *self.tmp.iterdir()]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        process = self.start("massif", *options, "-o", output, "--", self.app, shell="dash")
        printed, said = process.communicate(timeout=40)
        parts = sorted(self.dir.glob("b.tar.gz.[0-9]*"))
        if process.returncode == 0 and (parts or output == "-"):
            self.write("b.tar.gz", printed + b"".join(part.read_bytes() for part in parts))
        return process.returncode, said.decode()

    def assert_good_bundle(self):
        bundle = self.bundle("b.tar.gz")
        self.assertEqual(bundle.text("runs/1/massif.%p.out"), RECORDING)
        self.assertEqual(bundle.members[f"root{self.app}"], self.app.read_bytes())
        self.assertEqual(bundle.modules[str(self.app)]["build_id"], Elf(self.app).build_id)
        self.assertNotEqual(bundle.modules[str(self.app)]["state"], "changed")
        self.assertEqual(bundle.facts("manifest")["arch"], os.uname().machine)

    def assert_recording_is_kept(self, status, said):
        self.assertEqual(status, 2, said)
        self.assertIn("the recording is kept", said)
        self.assertNotIn("space", said)
        self.assertEqual([path.read_text() for path in self.dir.glob("**/*.raw/data/massif.*")], [RECORDING])
        self.assertFalse((self.dir / "b.tar.gz").exists())


class Failures(StandInCase):
    def commands_of(self, *options, **output):
        """The applets that a run uses once it has recorded."""
        for name in self.applet_names:
            self.replace(name, f'[ -e "$HOME/recorded" ] && echo {name} >>"$HOME/used"')
        self.write("used", "")
        self.assertEqual(self.record(*options, **output)[0], 0)
        self.assert_good_bundle()
        return set((self.dir / "used").read_text().split())

    def fail_in_turn(self, names, ending, *options, **output):
        for name in sorted(names):
            with self.subTest(name=name, ending=ending):
                self.replace(name, f'[ -e "$HOME/recorded" ] && {ending}')
                status, said = self.record(*options, **output)
                self.replace(name, "")
                self.assert_recording_is_kept(status, said) if status else self.assert_good_bundle()

    def test_each_command_fails_in_turn(self):
        names = self.commands_of()
        self.assertLessEqual({"tar", "gzip", "sort", "sed", "ln", "mv", "sha256sum"}, names)
        self.fail_in_turn(names, "exit 1")

    def test_the_commands_of_parts_and_streams_fail(self):
        self.fail_in_turn({"dd", "wc", "mv"}, "exit 1", "--split", "2K")
        self.fail_in_turn({"tee", "tar"}, "exit 1", output="-")

    def test_commands_that_claim_success_and_do_nothing(self):
        self.fail_in_turn({"tar", "gzip", "ln", "mv", "cat", "sha256sum"}, "exit 0")

    def test_a_member_that_is_left_out_or_truncated_is_noticed(self):
        for script in ('for word; do shift; [ "${word%.out}" = "$word" ] && set -- "$@" "$word"; done',
                       '[ -e "$HOME/recorded" ] && [ "$1" = -chf ] && '
                       f'{{ {BUSYBOX} tar "$@" | sed s/123456/123450/; exit; }}'):
            self.replace("tar", script)
            self.assert_recording_is_kept(*self.record())

    def test_space_is_blamed_when_it_is_the_cause(self):
        self.replace("gzip", '[ -e "$HOME/recorded" ] && exit 1')
        self.replace("df", '[ -e "$HOME/recorded" ] && exec echo /dev/root 9000 9000 0 100% /')
        self.assertIn("is full: free some space", self.record()[1])

    def test_what_packing_lacks_is_named_before_recording(self):
        self.replace("tar", '[ "$1" = -chf ] && exit 1')
        self.assertIn("could not pack a bundle: tar failed", self.record()[1])
        for name in "sort", "sha256sum":
            (self.bin / name).unlink()
        status, said = self.record()
        self.assertRegex(said, "sha256sum is not installed.* sort is not installed")
        self.assertEqual((status, (self.dir / "recorded").exists()), (2, False))


class StockImages(StandInCase):
    def test_the_applets_and_options_that_some_image_lacks_are_not_needed(self):
        for name in {"stat", "od", "awk", "dd", "tr", "find", "hexdump", "xargs", "cut", "expr"} & {*self.applet_names}:
            (self.bin / name).unlink()
        for name, option in ("head", "-c*"), ("sort", "-[kot]*"), ("tar", "-T"):
            self.replace(name, f"for word; do case $word in {option}) exit 1 ;; esac; done")
        self.assertEqual(self.record()[0], 0)
        self.assert_good_bundle()

    @unittest.skipUnless(shutil.which("toybox"), "needs toybox")
    def test_toybox_with_nothing_but_a_shell_beside_it(self):
        for name in self.applet_names:
            (self.bin / name).unlink()
        for name in sh("toybox").split():
            (self.bin / name).symlink_to(shutil.which("toybox"))
        if not (self.bin / "sh").exists():
            (self.bin / "sh").symlink_to(SHELLS["dash"][0])
        status, said = self.record(output="b.tar")
        self.assertEqual(status, 0, said)
        (self.dir / "b.tar").rename(self.dir / "b.tar.gz")
        self.assert_good_bundle()
        self.assertEqual(self.bundle("b.tar.gz").modules[str(self.app)]["state"], "unchanged")


class Names(BoardCase):
    def test_odd_names_and_files_that_are_given_twice(self):
        for number, name in enumerate(["a\nb", "a_b", "c\\d", "e ", "[f]*", "-g", ".h"]):
            self.write(f"odd/{name}", f"{number}\n")
        program = shutil.copy(self.app, self.dir / "odd/back\\slash")
        self.write("odd/log", f"--1-- Reading syms from {program}\n")
        os.link(self.dir / "odd/a_b", self.dir / "odd/twin")
        for output, path in ("busybox.tar", self.board_env["PATH"]), ("gnu.tar", os.environ["PATH"]):
            self.collect("pack", "odd", "-o", output, shell="dash", env=self.board_env | {"PATH": path})
            members = self.bundle(output).members
            self.assertCountEqual([data for name, data in members.items() if name.startswith("runs/")],
                                  [file.read_bytes() for file in (self.dir / "odd").iterdir()])
            self.assertEqual(members[f"root{program}"], self.app.read_bytes())
            self.fieldprof("verify", output)

    def test_two_collectors_that_chose_one_number(self):
        # This tar runs the second collector while the first is writing.
        self.stand_in("tar", f"""#!/bin/sh
            if [ -e bundle ] && mkdir "$HOME/once" 2>/dev/null; then
                (cd "$HOME" && sh {SCRIPT} pack second -o b@@@.tar </dev/null >&2)
            fi
            exec {BUSYBOX} tar "$@"\n""")
        self.write("second", "2")
        self.collect("pack", self.write("first", "1"), "-o", "b@@@.tar", shell="dash")
        self.assertIn("runs/1/second", self.bundle("b001.tar").members)
        self.assertIn("runs/1/first", self.bundle("b002.tar").members)

    def test_repeated_warnings_are_counted(self):
        log = self.write("log", "".join(f"--1-- Reading syms from /gone/{number}\n" for number in range(30)))
        self.collect("pack", log, "-o", "b.tar")
        self.assertEqual([line for line in self.bundle().text("manifest").splitlines() if "warning" in line],
                         ["warning=not packed, gone or unreadable: /gone/0, /gone/1, /gone/10 and 27 more"])

    def test_an_empty_pidof(self):
        for rest in [], ["-o", "b.tar"], ["", "-o", "b.tar"]:
            self.assertIn("no PID follows --pid", self.collect("perf", "--pid", *rest, status=2))

    def test_a_target_that_ends_while_perf_starts(self):
        target = subprocess.Popen([self.app, "nap", "100000"])
        self.addCleanup(target.kill)
        self.stand_in("perf", f"""#!/bin/sh
            case "$*" in *" -p "*) kill {target.pid}
                while kill -0 {target.pid}; do :; done 2>&-; exit 255 ;; esac\n""")
        process = self.start("perf", "--pid", target.pid, "-o", "b.tar")
        target.wait()
        self.assertIn(f"perf wrote nothing; process {target.pid} had ended", self.finish(process, 2))
        self.assertEqual(list(self.dir.glob("b.*")), [])
