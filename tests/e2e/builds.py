"""One small program in many builds, a sample on each of its bytes, and llvm-symbolizer's word on them."""
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

import perfdata
from support import Case, Elf, sh, split_debug

BOARD_PATH = "/opt/app/bin/app"
SOURCES = {
    "mix.h": """static inline __attribute__((always_inline)) int twist(volatile int *cell, int by)
{
\tif (__builtin_expect(*cell > 1000, 0))
\t\t*cell = by / *cell;
\treturn *cell * by;
}
static inline __attribute__((always_inline)) int mix(volatile int *cell, int count)
{
\tint sum = 0;
\tfor (int i = 0; i < count; i++)
\t\tsum += twist(cell, i + SALT);
\treturn sum;
}
int work(int count);
""",
    "work.c": """#include "mix.h"
volatile int level;
__attribute__((noinline)) static int hidden(int count)
{
\treturn mix(&level, count) + 1;
}
__attribute__((noinline)) int work(int count)
{
\tlevel = hidden(count);
\treturn mix(&level, count * 2);
}
""",
    "main.c": """#include "mix.h"
int puts(const char *);
int main(int count, char **words)
{
\tvolatile int cell = work(count);
\tputs(*words);
\treturn mix(&cell, count);
}
""",
}
FUNCTIONS = ("hidden", "work", "main")


def compile_app(folder, *flags, compiler="gcc", salt=1):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    sh(compiler, "-O2", "-g", f"-DSALT={salt}", "-Wl,--build-id", *flags, "-c", "work.c", "main.c", cwd=folder)
    sh(compiler, "-O2", "-g", "-Wl,--build-id", *flags, "work.o", "main.o", "-o", "app", cwd=folder)
    return folder / "app"


def addresses_of(elf, functions=FUNCTIONS):
    return [start + at for start, size in (elf.symbols[name] for name in functions) for at in range(size)]


def recording_of(elf, chains, arch=os.uname().machine, path=BOARD_PATH, **options):
    """A sample for each address, or each chain of them with the leaf first."""
    recording = perfdata.Recording(arch, **options)
    bias = perfdata.LOAD_BIAS if "64" in arch else 0x10000000
    recording.map_elf(1, path, elf, bias=bias)
    for chain in chains:
        recording.sample(1, [bias + address for address in (chain if isinstance(chain, list) else [chain])])
    return recording.file()


def reference_frames(program, addresses):
    """{address: [(symbol, file, line), ...]}, innermost first; None for what is not known."""
    output = sh(
        "llvm-symbolizer",
        f"--obj={program}",
        "--no-demangle",
        "--output-style=JSON",
        input="".join(f"{address:#x}\n" for address in addresses),
    )
    return {
        int(answer["Address"], 16): [
            (
                frame["FunctionName"] or None,
                os.path.normpath(frame["FileName"]) if frame["FileName"] else None,
                frame["Line"] or None,
            )
            for frame in answer["Symbol"]
        ]
        for answer in map(json.loads, output.splitlines())
    }


FRAMES_QUERY = "SELECT address, symbol, file, line FROM frames WHERE module NOTNULL ORDER BY location, inline_depth"


def frames_of_rows(rows):
    frames = defaultdict(list)
    for row in rows:
        frames[int(row["address"], 16)].append((row["symbol"], row["file"], row["line"]))
    return dict(frames)


class Build:
    """`program` is whole; `stripped` and `debug` are its halves; `data` is a recording, and `expected` its names."""

    def __init__(self, program, reference=None):
        self.program, self.folder, self.elf = program, program.parent, Elf(program)
        self.stripped, self.debug = self.folder / "stripped/app", self.folder / "debug/app.debug"
        split_debug(program, self.stripped, self.debug)
        self.data = self.folder / "perf.data"
        self.data.write_bytes(recording_of(self.elf, addresses_of(self.elf)))
        self.expected = reference_frames(reference or program, addresses_of(self.elf))


def split_build(folder, *flags, compiler="clang"):
    """llvm-symbolizer misreads some split DWARF, so its word is taken on the same code built whole."""
    whole = compile_app(folder, *flags, compiler=compiler).rename(folder.parent / "whole")
    return Build(compile_app(folder, *flags, "-gsplit-dwarf", compiler=compiler), whole)


class SymbolCase(Case):
    def frames(self, *args):
        return frames_of_rows(self.json("sql", args[0], FRAMES_QUERY, *args[1:])["rows"])

    def app(self, *args):
        return self.module(BOARD_PATH, *args)

    def copy(self, source, name):
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(source, self.dir / name))

    def assert_resolves(self, build, *options, data=None):
        self.assertEqual(max(map(len, build.expected.values())), 3)
        self.assertEqual(self.frames(data or build.data, *options), build.expected)

    def assert_nameless(self, data, *options):
        self.assertEqual(set(self.top("function", data, *options)), {None})
