"""`make install` into a staging folder. tests/install/clean-root tries the package and a clone in a bare system."""
import re
import shutil
import subprocess
import unittest

from support import TOP, Case, install, sh
from test_manual import broken_links

COMPLETE = '''source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_fieldprof "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
COMMANDS = {path.stem.removeprefix("cmd_") for path in TOP.glob("core/cli/commands/cmd_*.c")}


class Installed(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.stage = cls.shared / "staging area"
        install(f"DESTDIR={cls.stage}", "PREFIX=/opt/tools", umask=0o077)
        cls.prefix = cls.stage / "opt/tools"
        cls.program = cls.prefix / "bin/fieldprof"

    def test_everyone_can_read_it_and_it_names_neither_the_stage_nor_the_checkout(self):
        self.assertEqual([path.name for path in self.stage.glob("*/*")], ["tools"])
        self.assertIn("prefix=/opt/tools\n", (self.prefix / "share/pkgconfig/fieldprof.pc").read_text())
        for path in self.prefix.rglob("*"):
            is_entered = path.is_dir() or path.parent == self.program.parent
            self.assertEqual(path.stat().st_mode & 0o777, 0o755 if is_entered else 0o644, path)
            if path.is_file() and path != self.program:
                self.assertNotRegex(path.read_bytes(), re.escape(f"{TOP}/").encode() + b"|staging area", path)

    def test_the_manual_keeps_its_links_and_samples(self):
        docs = self.prefix / "share/doc/fieldprof"
        self.assertEqual(broken_links(docs), [])
        top = sh(self.program, "top", "slow.tar.gz", "--symbols", "rootfs-dbg", cwd=docs / "samples", env=self.env)
        self.assertRegex(top, r" median +app\n")

    def test_the_version_names_each_format(self):
        self.assertRegex(sh(self.program, "--version"),
                         r"\Afieldprof [\d.]+\nbundle format \d+, index format \d+, plugin interface \d+\n\Z")

    @unittest.skipUnless(shutil.which("groff") and shutil.which("man"), "needs man-db")
    def test_manual_pages_render_without_warnings_and_hold_all_of_the_help(self):
        helps = {f"fieldprof-{command}": sh(self.program, command, "--help") for command in COMMANDS}
        helps["fieldprof"] = sh(self.program, "--help")
        helps["fieldprof-collect"] = sh(self.prefix / "bin/fieldprof-collect", "--help")
        pages = sorted(self.prefix.glob("share/man/man1/*"))
        self.assertEqual({page.stem for page in pages}, set(helps))
        for page in pages:
            done = subprocess.run(["man", "--warnings", "--local-file", page], capture_output=True, text=True,
                                  env=self.env | {"LC_ALL": "C.UTF-8", "MANWIDTH": "80"})
            self.assertEqual((done.returncode, done.stderr), (0, ""), page)
            wanted, shown = (set(re.findall(r"[-\w]+", text.lower())) for text in (helps[page.stem], done.stdout))
            self.assertEqual(wanted - shown - {"usage"}, set(), page)

    def test_completion(self):
        script = self.prefix / "share/bash-completion/completions/fieldprof"
        for line, expected in {
            "": COMMANDS | {"help", "--help", "--version"},
            "t": {"threads", "top", "tree"},
            "help ver": {"verify"},
            "top --sy": {"--symbols", "--sysroot"},
            "diff a b --old-s": {"--old-symbols", "--old-sysroot"},
            "verify --": {"--format", "--output", "--plugin", "--jobs", "--help"},
            "export x -f s": {"speedscope", "svg"},
            "report x --format =": {"html", "markdown"},
            "findings x --format = j": {"json", "junit"},
            "top x --by thread,f": {"thread,function", "thread,file"},
            "top x --sort ": {"self", "total"},
            "heap x --snapshot ": {"peak", "largest", "first", "last"},
            "store ": {"add", "list", "export"},
            # With no words on offer, the shell completes file names.
            "top --symbols ": set(),
            "top --no-inline ": set(),
            "frob --": set(),
        }.items():
            words = sh("bash", "-c", COMPLETE, "bash", script, self.program, *line.split(" "), env=self.env)
            self.assertEqual(set(words.split()), expected, line)
