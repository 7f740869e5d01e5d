"""Records the inputs of speed.py, each on first use."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

DWARF = ["--call-graph", "dwarf,8192"]
# samples, frequency, options
OF_WORKLOAD = {
    "dwarf": (100_000, 10_000, DWARF),
    "dwarf-z": (100_000, 10_000, [*DWARF, "-z"]),
    "fp": (1_000_000, 40_000, ["-g"]),
}
LONGER = "-x10"
UNITS_TO_COMPILE = 1500


def run(*command, **options):
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL, **options)


def allowed(frequency):
    return min(frequency, int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()))


def record(data, frequency, options, *command):
    ring = ["-m", "64M"] if os.geteuid() == 0 else []
    draft = data.with_suffix(".part")
    run("perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", allowed(frequency), *ring, *options, "-o", draft, "--",
        *command, stderr=subprocess.DEVNULL)
    draft.rename(data)


def record_workload(data):
    samples, frequency, options = OF_WORKLOAD[data.stem.removesuffix(LONGER)]
    samples *= 10 if data.stem.endswith(LONGER) else 1
    workload = data.with_name("speed-workload")
    if not workload.exists():
        source = Path(__file__).with_name("workload.cpp")
        run("c++", "-std=c++17", "-O2", "-g", "-fno-omit-frame-pointer", "-pthread", source, "-o", workload)
    record(data, frequency, options, workload, samples * 1000 // allowed(frequency))


def record_large(data):
    """The JVM, made to compile all that it runs. Debian's openjdk-17-dbg has 300 MB of DWARF for libjvm.so."""
    record(data, 999, DWARF, shutil.which("java"), "-Xcomp", "-version")


def record_system(data):
    """The whole machine during a parallel build, in which each unit starts three processes."""
    with tempfile.TemporaryDirectory() as folder:
        for unit in range(UNITS_TO_COMPILE):
            Path(folder, f"u{unit}.c").write_text(f"int f{unit}(int n) {{ return n < 2 ? n : f{unit}(n - 1) * n; }}\n")
        Path(folder, "Makefile").write_text("CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n")
        record(data, 4000, ["-a", "-g"], "env", "-u", "MAKEFLAGS", "make", "-s", "-j8", "-C", folder)


def recording(folder, name):
    data = folder / f"{name}.data"
    if not data.exists():
        {"large": record_large, "large-again": record_large, "system": record_system}.get(name, record_workload)(data)
    return data


def bundle(data, compressor):
    """The recording as the collector packs it, with zstd or gzip."""
    path = data.with_name(f"{data.stem}.tar.{compressor}")
    if not path.exists():
        collector = Path(__file__).resolve().parents[2] / "build/fieldprof-collect"
        run("sh", collector, "pack", "-o", path, data, stderr=subprocess.DEVNULL)
    return path
