"""The manual is true: its links lead somewhere, its options exist, and its examples run as shown."""
import re
import shutil
import subprocess
from pathlib import Path

from support import PROGRAM, TOP, Case


def pages(top):
    return [top / "README.md", *sorted(top.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(top):
    broken = []
    for page in pages(top):
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    return broken


class Manual(Case):
    def test_links(self):
        self.assertEqual(broken_links(TOP), [])
        listed = set(re.findall(r"\(docs/([^)#]*\.md)", (TOP / "README.md").read_text()))
        self.assertEqual(listed, {page.name for page in TOP.glob("docs/*.md")})

    def test_every_command_line_uses_options_that_exist(self):
        text = "".join(page.read_text() for page in pages(TOP))
        lines = re.findall(r"(?:^|`|\$ +|\| )fieldprof (?!remote)([a-z]+)( [^`|#\n]*)", text, re.M)
        helps = {command: self.fieldprof(command, "--help").stdout for command in dict(lines).keys() & self.commands()}
        self.assertGreater(len(helps), 10)
        for command, rest in lines:
            for option in re.findall(r" (--?[a-z][\w-]*)", rest):
                self.assertRegex(helps[command], f" {option}[ ,]", f"{command}{rest}")

    def commands(self):
        return set(re.findall(r"^  ([a-z]+)  ", self.fieldprof("--help").stdout, re.M))

    def test_the_examples(self):
        folder = shutil.copytree(TOP / "samples", self.dir / "samples")
        env = self.env | {"PATH": f"{Path(PROGRAM).parent}:{self.env['PATH']}", "COLUMNS": "110"}
        text = "".join(page.read_text() for page in pages(TOP))
        blocks = re.findall(r"```console\n(.*?)```", text, re.S)
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)
        self.assertGreater(len(steps), 10)
        for command, shown in steps:
            done = subprocess.run(["sh", "-c", command], cwd=folder, env=env, text=True, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT)
            pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
            self.assertEqual(done.returncode, 0, done.stdout)
            self.assertRegex(done.stdout, rf"\A{pattern}\Z", command)
