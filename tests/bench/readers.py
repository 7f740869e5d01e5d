"""Times the first command on other tools' files beside each tool's own reader.

    readers.py FIELDPROF FOLDER [PART...]

The parts are the functions in PARTS; the default is all. FOLDER keeps the inputs.
"""
import os
import subprocess
import sys
from pathlib import Path

from speed import compare

HERE = Path(__file__).resolve().parent
HEAPTRACK = Path("/usr/lib/heaptrack")


def run(*command, **options):
    subprocess.run([str(word) for word in command], check=True, **{"stdout": subprocess.DEVNULL} | options)


def heaptrack(fieldprof, folder):
    program = folder / "allocations"
    run("gcc", "-O1", "-g", "-o", program, HERE / "allocations.c")
    for millions in 2, 20:
        raw = folder / f"heaptrack-{millions}.raw"
        if not raw.exists():
            run(program, millions * 10**6,
                env=os.environ | {"LD_PRELOAD": HEAPTRACK / "libheaptrack_preload.so", "DUMP_HEAPTRACK_OUTPUT": raw})
        both = f'{HEAPTRACK}/libexec/heaptrack_interpret <"$0" >interpreted && heaptrack_print interpreted'
        compare(f"{millions} million allocations", {
            "fieldprof summary": [fieldprof, "summary", raw],
            "heaptrack_interpret, heaptrack_print": ["sh", "-c", both, raw],
        })


PARTS = {part.__name__: part for part in [heaptrack]}


def main(fieldprof, folder, *wanted):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print("| Input | Command | Seconds | Peak MB | Times the first |\n|---|---|--:|--:|--:|")
    for name in wanted or PARTS:
        PARTS[name](Path(fieldprof).resolve(), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
