"""Imports 100 and 1,000 bundles of one build, and times `top` over the larger index.

    fleet.py FIELDPROF
"""
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from perfdata import LOAD_BIAS, Recording  # noqa: E402
from support import Elf, bundle_members, listing, write_tar  # noqa: E402

SAMPLES = 1000


def timed(*command):
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def recording_of(elf, chance):
    """Stacks through 300 of the program's functions, about five frames deep."""
    _, start, size = elf.segments[0]
    code = sorted(LOAD_BIAS + at + 1 for at, length in elf.symbols.values() if length > 8 and 0 <= at - start < size)
    recording = Recording(None)
    recording.name(1, "app")
    recording.map_elf(1, "/opt/app", elf)
    for _ in range(SAMPLES):
        recording.sample(1, [chance.choice(code[: 300 >> 2 * depth] or code[:1]) for depth in range(5)])
    return recording.file()


def main(fieldprof):
    elf, chance = Elf(fieldprof), random.Random(1)
    recordings = [recording_of(elf, chance) for _ in range(20)]
    with tempfile.TemporaryDirectory() as folder:
        bundles = []
        for number in range(1000):
            members = {"modules": listing(elf, "/opt/app", included=False), "runs/1/perf.data": recordings[number % 20]}
            bundles.append(write_tar(Path(folder, f"{number}.tar"), bundle_members(members, board=f"board-{number}")))
        few = timed(fieldprof, "import", *bundles[:100], "--symbols", fieldprof, "-o", f"{folder}/100.db")
        many = timed(fieldprof, "import", *bundles, "--symbols", fieldprof, "-o", f"{folder}/1000.db")
        print(f"import: 100 bundles {few:.2f} s, 1,000 bundles {many:.2f} s, ratio {many / few:.1f}")
        for keys in "function,module", "board,function":
            print(f"top --by {keys} over 1,000: {timed(fieldprof, 'top', f'{folder}/1000.db', '--by', keys):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
