"""Compares function, line and inline chain with llvm-symbolizer's at random addresses of a binary's functions.

    compare_symbolizer.py BINARY [COUNT]      BINARY has its DWARF; exits with 1 below 99.9% agreement
"""
import json
import random
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import builds  # noqa: E402
import support  # noqa: E402


def main(binary, count=10000):
    names_at = defaultdict(set)
    for start, size, name in re.findall(
        r"\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ ([^\s@]+)", support.sh("readelf", "-Ws", binary)
    ):
        names_at[int(start, 16), int(size, 0)].add(name)
    aliases_at = {}
    chooser = random.Random(1)
    for start, size in chooser.choices(list(names_at), [size for _, size in names_at], k=2 * int(count)):
        if len(aliases_at) < int(count):
            aliases_at[start + chooser.randrange(size)] = names_at[start, size]
    expected = builds.reference_frames(binary, aliases_at)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        data.write_bytes(builds.recording_of(support.Elf(binary), aliases_at))
        output = support.sh(
            support.PROGRAM,
            "sql",
            data,
            builds.FRAMES_QUERY,
            "--symbols",
            binary,
            "--format",
            "json",
            env={"HOME": folder},
        )
    found = builds.frames_of_rows(json.loads(output)["rows"])

    def comparable(address, frames):
        """Any symbol or version of the code will do. Without a line, llvm-symbolizer gives the symbol table's file."""
        frames = [(name and name.split("@")[0], line and file, line) for name, file, line in frames]
        return frames[:-1], frames[-1][0] in aliases_at[address] or frames[-1][0], frames[-1][1:]

    differing = [at for at in aliases_at if comparable(at, found[at]) != comparable(at, expected[at])]
    for address in differing[:5]:
        print(f"{address:#x}\n  fieldprof        {found[address]}\n  llvm-symbolizer  {expected[address]}")
    share = 1 - len(differing) / len(aliases_at)
    print(
        f"{binary}: {share:.2%} of {len(aliases_at)} addresses agree; "
        f"{sum(bool(frames[0][2]) for frames in expected.values())} have a line, "
        f"{sum(len(frames) > 1 for frames in expected.values())} are in inlined code"
    )
    return share < 0.999


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else __doc__)
