"""Runs fuzz targets side by side, each from its seeds and from what earlier rounds in FOLDER have learnt.

    run.py PROGRAM FOLDER SECONDS [TARGET...]

An input that fails is left in FOLDER/found, and its report in FOLDER/TARGET.log. FUZZ_SEED replaces the seed 1.
"""
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds


def write_seeds(folder, targets):
    elves = seeds.binaries(folder / "symbols")
    for target in targets:
        (folder / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds.TARGETS[target](elves, folder)):
            path = folder / "corpus" / target / f"seed-{number}"
            path.write_bytes(seed.encode() if isinstance(seed, str) else seed)


def fuzz(program, folder, seconds, target):
    env = os.environ | {"FUZZ_TARGET": target, "FUZZ_SYMBOLS": folder / "symbols", "XDG_CACHE_HOME": folder / "cache",
                        "FUZZ_FINDINGS": seeds.TOP / "samples/leaky.tar.gz", "XDG_DATA_HOME": folder / "cache",
                        "DEBUGINFOD_URLS": "", "ASAN_OPTIONS": "quarantine_size_mb=24:malloc_context_size=8"}
    options = [f"-seed={os.environ.get('FUZZ_SEED', 1)}", f"-max_total_time={seconds}", "-max_len=12000", "-timeout=20",
               "-entropic=0", f"-artifact_prefix={folder}/found/{target}-"]
    done = subprocess.run([program, *options, folder / "corpus" / target], env=env, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, errors="replace")
    (folder / f"{target}.log").write_text(done.stderr)
    if done.returncode:
        print(*done.stderr.splitlines()[-70:], f"FAILED {target}", sep="\n", flush=True)
    else:
        runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
        print(f"ok     {target} ({runs} inputs, {edges} edges)", flush=True)
    return not done.returncode


def main(program, folder, seconds, *targets):
    folder, targets = Path(folder).resolve(), targets or list(seeds.TARGETS)
    (folder / "found").mkdir(parents=True, exist_ok=True)
    write_seeds(folder, targets)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda target: fuzz(program, folder, seconds, target), targets))
    print(f"{passed} passed, {len(targets) - passed} failed")
    return passed < len(targets)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
