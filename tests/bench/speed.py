"""Times fieldprof beside each peer that is installed, and prints medians, ratios and peak memory.

    speed.py FIELDPROF FOLDER [ROUNDS]

FOLDER keeps the recordings (1 GB). Those of dwarf.data, dwarf-z.data and fp.data that it lacks are recorded first.
"""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# samples, frequency, options
INPUTS = {
    "dwarf": (100_000, 10_000, ["--call-graph", "dwarf,8192"]),
    "dwarf-z": (100_000, 10_000, ["--call-graph", "dwarf,8192", "-z"]),
    "fp": (1_000_000, 40_000, ["-g"]),
}


def record(folder, name):
    samples, frequency, options = INPUTS[name]
    workload = folder / "speed-workload"
    if not workload.exists():
        source = Path(__file__).with_name("workload.cpp")
        flags = ["-std=c++17", "-O2", "-g", "-fno-omit-frame-pointer", "-pthread"]
        subprocess.run(["c++", *flags, source, "-o", workload], check=True)
    frequency = min(frequency, int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()))
    ring = ["-m", "64M"] if os.geteuid() == 0 else []
    command = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", str(frequency), *ring, *options]
    subprocess.run([*command, "-o", folder / f"{name}.data", workload, str(samples * 1000 // frequency)], check=True)


def measure(command, env):
    """Seconds, and peak memory in MB."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return time.monotonic() - start, usage.ru_maxrss / 1024


def contenders(fieldprof, data, scratch):
    commands = {
        "fieldprof top, first": [fieldprof, "top", data],
        "fieldprof top, again": [fieldprof, "top", data],
        "fieldprof top --time 1-": [fieldprof, "top", data, "--time", "1-"],
        "perf report --no-inline": ["perf", "report", "--stdio", "--no-inline", "-i", data],
    }
    # These two read no compressed recording.
    if shutil.which("samply") and "-z" not in data.name:
        commands["samply import"] = ["samply", "import", "--save-only", "-o", f"{scratch}/out.json.gz", data]
    for parser in Path("/usr/lib").glob("*/libexec/hotspot-perfparser") if "-z" not in data.name else []:
        commands["hotspot-perfparser"] = [parser, "--input", data, "--output", f"{scratch}/out"]
    return commands


def main(fieldprof, folder, rounds="3"):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print("| Input | Command | Seconds | Peak MB | Times fieldprof's first |\n|---|---|--:|--:|--:|")
    for name in INPUTS:
        data, results = folder / f"{name}.data", {}
        if not data.exists():
            record(folder, name)
        subprocess.run(["cat", data], stdout=subprocess.DEVNULL, check=True)
        for _ in range(int(rounds)):
            with tempfile.TemporaryDirectory() as scratch:
                env = os.environ | {"XDG_CACHE_HOME": scratch, "DEBUGINFOD_URLS": ""}
                for label, command in contenders(fieldprof, data, scratch).items():
                    results.setdefault(label, []).append(measure(command, env))
        medians = {label: [statistics.median(column) for column in zip(*runs)] for label, runs in results.items()}
        for label, (seconds, memory) in medians.items():
            ratio = seconds / medians["fieldprof top, first"][0]
            print(f"| {name} | {label} | {seconds:.2f} | {memory:.0f} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
