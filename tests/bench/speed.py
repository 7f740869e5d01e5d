"""Times fieldprof beside each peer that is installed, and prints medians, ratios and peak memory.

    speed.py FIELDPROF FOLDER [PART...]

The parts are first, again, sql, longer, bundles, large and system; the default is all. FOLDER keeps the recordings
(12 GB; 2 GB without `longer`), and those that it lacks are recorded first. ROUNDS in the environment replaces 3.
"""
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from recordings import LONGER, OF_WORKLOAD, bundle, recording

ROUNDS = int(os.environ.get("ROUNDS", 3))
# A peer this slow is run once: its spread cannot change the verdict.
SLOW_SECONDS = 30


def measure(command, cache):
    """Seconds, and peak memory in MB."""
    env = os.environ | {"XDG_CACHE_HOME": cache, "XDG_DATA_HOME": cache, "DEBUGINFOD_URLS": ""}
    files = [word for word in command if isinstance(word, Path)]
    # Every contender finds its input in the page cache.
    subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env, cwd=cache)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return time.monotonic() - start, usage.ru_maxrss / 1024


def compare(title, commands, shares_cache=False):
    """Runs the commands in turn, round after round. Returns each one's median seconds and memory."""
    runs = {label: [] for label in commands}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as scratch:
            for label, command in commands.items():
                if not runs[label] or runs[label][0][0] < SLOW_SECONDS:
                    runs[label].append(measure(command, scratch if shares_cache else tempfile.mkdtemp(dir=scratch)))
    medians = {label: [statistics.median(column) for column in zip(*results)] for label, results in runs.items()}
    first_seconds = next(iter(medians.values()))[0]
    for label, (seconds, memory) in medians.items():
        print(f"| {title} | {label} | {seconds:.3f} | {memory:.0f} | {seconds / first_seconds:.2f} |", flush=True)
    return medians


def perf_without_inlines(data):
    return {"perf report --no-inline": ["perf", "report", "--stdio", "--no-inline", "-i", data]}


def peers(data):
    commands = perf_without_inlines(data)
    # The others read no compressed recording.
    if "-z" in data.name:
        return commands
    if shutil.which("samply"):
        commands["samply import"] = ["samply", "import", "--save-only", "-o", "out.json.gz", data]
    for parser in Path("/usr/lib").glob("*/libexec/hotspot-perfparser"):
        commands["hotspot-perfparser"] = [parser, "--input", data, "--output", "out"]
    return commands


def first(fieldprof, folder):
    for name in OF_WORKLOAD:
        data = recording(folder, name)
        compare(name, {"fieldprof top": [fieldprof, "top", data]} | peers(data))


def again(fieldprof, folder):
    for name in OF_WORKLOAD:
        data = recording(folder, name)
        commands = {"fieldprof top": [fieldprof, "top", data]}
        for words in "top", "tree", "top --thread [a-z]*", "top --time 1-":
            commands[f"then {words}"] = [fieldprof, *words.split(), data]
        compare(name, commands, shares_cache=True)


def sql(fieldprof, folder):
    manual = (Path(__file__).resolve().parents[2] / "docs/index.md").read_text()
    queries = {f"five rows of {view}": f"SELECT * FROM {view} LIMIT 5" for view in ("samples", "costs", "functions")}
    recipes = re.findall(r"```sql\n(.*?)```", manual, re.S)
    # The workload lacks the functions that they name, and a query that matches nothing would be too fast.
    queries |= {f"recipe {number}": re.sub("'(parse|draw)'", "'plan'", text) for number, text in enumerate(recipes, 1)}
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "fp.db")
        subprocess.run([fieldprof, "import", recording(folder, "fp"), "-o", index], check=True)
        compare("fp, imported", {"fieldprof top": [fieldprof, "top", index]} | {
            label: [fieldprof, "sql", index, query] for label, query in queries.items()})


def longer(fieldprof, folder):
    for name in OF_WORKLOAD:
        inputs = {"fieldprof top": recording(folder, name), "ten times as long": recording(folder, name + LONGER)}
        compare(name, {label: [fieldprof, "top", data] for label, data in inputs.items()})


def bundles(fieldprof, folder):
    for name in OF_WORKLOAD:
        data = recording(folder, name)
        for suffix, program in ("zst", "zstd"), ("gz", "gzip"):
            packed = bundle(data, suffix)
            medians = compare(f"{name}, .tar.{suffix}", {
                "fieldprof top": [fieldprof, "top", packed],
                "of the bare recording": [fieldprof, "top", data],
                f"{program} -dc": [program, "-dc", packed],
            })
            whole, bare, unpacking = (seconds for seconds, _ in medians.values())
            print(f"| {name}, .tar.{suffix} | over the sum of those two | | | {whole / (bare + unpacking):.2f} |")


def large(fieldprof, folder):
    if not shutil.which("java"):
        print("| large | skipped: needs Debian's openjdk-17-dbg | | | |")
        return
    data = recording(folder, "large")
    compare("large", {
        "fieldprof top": [fieldprof, "top", data],
        "perf report": ["perf", "report", "--stdio", "-i", data],
    } | perf_without_inlines(data))
    compare("large", {
        "fieldprof top": [fieldprof, "top", data],
        "then of another recording": [fieldprof, "top", recording(folder, "large-again")],
    } | perf_without_inlines(recording(folder, "large-again")), shares_cache=True)


def system(fieldprof, folder):
    data = recording(folder, "system")
    compare("system", {"fieldprof top": [fieldprof, "top", data]} | perf_without_inlines(data))


def main(fieldprof, folder, *wanted):
    parts = {part.__name__: part for part in (first, again, sql, longer, bundles, large, system)}
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print("| Input | Command | Seconds | Peak MB | Times the first |\n|---|---|--:|--:|--:|")
    for name in wanted or parts:
        parts[name](Path(fieldprof).resolve(), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
