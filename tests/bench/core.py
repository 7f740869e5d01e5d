"""Times `crashes --stacks` on a 1 GB core with 200 threads, with no cache, beside GDB's backtrace of all threads.

    core.py FIELDPROF
"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from cores import build_faulty, dump  # noqa: E402

ROUNDS = 3


def measured(*command, cache):
    """Seconds, and the peak of resident memory in MB."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               env=os.environ | {"XDG_CACHE_HOME": str(cache), "DEBUGINFOD_URLS": ""})
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main(fieldprof):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        program = build_faulty(folder / "large", source=Path(__file__).with_name("large_core.c"))
        core = dump(folder / "core", program)
        commands = {"fieldprof": [fieldprof, "crashes", core, "--stacks"],
                    "gdb": ["gdb", "-batch", "-nx", "-ex", "thread apply all bt", program, core]}
        best = {tool: min(measured(*command, cache=folder / str(number)) for number in range(ROUNDS))
                for tool, command in commands.items()}
        for tool, (seconds, megabytes) in best.items():
            print(f"core of {core.stat().st_size >> 20} MB, {tool}: {seconds:.2f} s, {megabytes:.0f} MB")
        print(f"core: GDB takes {best['gdb'][0] / best['fieldprof'][0]:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
