"""What the end-to-end tests share: a scratch home, the program, ELF files and bundles."""
import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import tempfile
import unittest
from collections import Counter
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("FIELDPROF", str(TOP / "build/fieldprof"))
# A sanitizer's report must not pass for one of fieldprof's own exit statuses.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
              "TSAN_OPTIONS": "exitcode=99"}


def sh(*command, **options):
    """Runs a tool that must succeed, and returns what it printed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} exited with {done.returncode}: {done.stderr}"
    return done.stdout


def make(*words, env=None, **options):
    """Runs make as a user would, not as a part of the make that started the tests."""
    own = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "CFLAGS"))}
    return sh("make", *words, env=own | (env or {}), **options)


def install(*variables, **options):
    """Installs the program under test, without building it again."""
    make("-o", PROGRAM, "install", f"BUILD={Path(PROGRAM).parent}", *variables, cwd=TOP, **options)


class Case(unittest.TestCase):
    """`self.dir` is fresh for each test and is its home and working folder; `cls.shared` lasts for the class."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="fieldprof-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.shared = Path(folder.name).resolve()

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir=self.shared))
        self.env = {key: value for key, value in os.environ.items()
                    if not key.startswith(("XDG_", "FIELDPROF_", "DEBUGINFOD_")) and key not in ("COLUMNS", "NO_COLOR")}
        self.env |= SANITIZERS | {"HOME": str(self.dir / "home")}

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def fieldprof(self, *args, status=0, **options):
        """Checks the exit status (one, or any of a tuple). The result's stdout and stderr are text; `raw` is bytes."""
        done = subprocess.run([PROGRAM, *map(str, args)], capture_output=True, timeout=120,
                              **{"env": self.env, "cwd": self.dir} | options)
        done.raw, done.raw_stderr = done.stdout, done.stderr
        done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), f"{args}: {done.stderr}")
        return done

    def refusal(self, *args):
        """The one line with which the command ends in status 2."""
        done = self.fieldprof(*args, status=2)
        self.assertRegex(done.stderr, r"\Afieldprof: [^\n]+\n\Z")
        return done.stderr

    def json(self, *args, **options):
        return json.loads(self.fieldprof(*args, "--format", "json", **options).raw)

    def top(self, keys, *args, value="samples"):
        """Rows that have `value`, as {key: value}; the key is a tuple if there are several. Unnamed rows are summed."""
        rows = self.json("top", *args, "--by", keys, "--limit", 0)["rows"]
        names = keys.split(",")
        sums = Counter()
        for row in rows:
            sums[tuple(row[name] for name in names) if len(names) > 1 else row[keys]] += row[value]
        return {key: total for key, total in sums.items() if total}

    def folded(self, *args):
        """{"thread;root;...;leaf": samples}"""
        lines = self.fieldprof("export", *args, "--format", "folded", "--weight", "samples").stdout.splitlines()
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}

    def caveats(self, *args):
        return {caveat["kind"]: caveat for caveat in self.json("info", *args)["trust"]["caveats"]}

    def module(self, path, *args):
        return next(module for module in self.json("symbols", *args)["modules"] if module["path"] == path)


class Elf:
    """An ELF file as binutils see it."""

    def __init__(self, path):
        self.path = Path(path)
        text = sh("readelf", "-W", "--notes", "--segments", "--syms", path)
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = found and found[1]
        # (offset, address, size) of each executable segment
        self.segments = [tuple(int(number, 16) for number in load) for load in
                         re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) [R ][W ]E", text)]
        self.symbols = {name: (int(address, 16), int(size, 0)) for address, size, name in
                        re.findall(r"\d+: (\w+) +(\w+) \w+ +\w+ +\w+ +(?:\[.*\] +)?\d+ (\S+)", text)}

    def address(self, symbol):
        return self.symbols[symbol][0]

    def offset(self, symbol):
        address = self.address(symbol)
        return next(address - start + offset for offset, start, size in self.segments if 0 <= address - start < size)


def split_debug(program, stripped, debug):
    """As a release build does: a stripped program with a debuglink, and its debug file."""
    for path in stripped, debug:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    sh("objcopy", "--only-keep-debug", program, debug)
    sh("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program, stripped)


def listing(elf, board_path, state="unchanged", included=True):
    """A line of a bundle's `modules`."""
    segments = ",".join(":".join(f"{number:x}" for number in segment) for segment in elf.segments)
    fields = [elf.build_id or "-", elf.path.stat().st_size, "-", segments, "included" if included else "omitted", state]
    return " ".join(map(str, fields)) + f" {board_path}\n"


def bundle_members(members, **manifest):
    """{name: bytes} in the collector's order, with a manifest and checksums in front of `members`."""
    facts = {"fieldprof_bundle": 1, "board": "bench", "arch": os.uname().machine} | manifest
    members = {"manifest": "".join(f"{key}={value}\n" for key, value in facts.items())} | members
    members = {name: data.encode() if isinstance(data, str) else data for name, data in members.items()}
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in members.items())
    return {"manifest": members["manifest"], "SHA256SUMS": sums.encode()} | members


def write_tar(path, members, top="bundle/"):
    """Compressed with gzip if `path` ends in .gz."""
    with tarfile.open(path, "w:gz" if str(path).endswith(".gz") else "w", format=tarfile.GNU_FORMAT) as tar:
        for name, data in members.items():
            entry = tarfile.TarInfo(top + name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return path
