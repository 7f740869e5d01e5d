"""Times `fieldprof stalls` beside `trace-cmd report` on a trace.dat of 10 million events.

    traces.py FIELDPROF FOLDER

The trace is constructed: 4 CPUs, 200 threads that timers wake or that wake each other, and one planted stall.
"""
import random
import shutil
import sys
from pathlib import Path

from speed import compare

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from trace_files import MS, SECOND, SOFT, START, US, Kernel, Trace  # noqa: E402

EVENTS, CPUS, THREADS_PER_CPU = 10_000_000, 4, 50


def one_second(with_stall):
    """Each CPU runs five threads in every millisecond. The first is a loop with slices."""
    threads = {1000 + n: (f"worker-{n}", 120 if n % THREADS_PER_CPU else 49) for n in range(CPUS * THREADS_PER_CPU)}
    trace, chance = Trace(threads, CPUS), random.Random(1)
    for cpu in range(CPUS):
        loop, now = 1000 + cpu * THREADS_PER_CPU, START
        while now < START + SECOND:
            trace.interrupt(now, cpu, 3 * US, wakes=loop)
            trace.add(now + 4 * US, cpu, "softirq_entry", 7, flags=SOFT)
            trace.add(now + 6 * US, cpu, "softirq_exit", 7, flags=SOFT)
            trace.switch(time := now + chance.randrange(8 * US, 20 * US), cpu, loop)
            trace.mark(time + US, cpu, "B|1000|cycle")
            if with_stall and cpu == 0 and now == START + 500 * MS:
                trace.wake(time + 2 * US, cpu, loop + 1)
                trace.switch(time + 3 * US, cpu, loop + 1, "R+")
                trace.switch(time := time + 30 * MS, cpu, loop)
                now += 30 * MS
            trace.mark(time := time + 50 * US, cpu, "E")
            for worker in chance.sample(range(loop + 1, loop + THREADS_PER_CPU), 4):
                trace.wake(time + US, cpu, worker)
                trace.switch(time + chance.randrange(2 * US, 30 * US), cpu, worker)
                time += chance.randrange(40 * US, 150 * US)
            trace.switch(time, cpu, 0)
            now += MS
    return trace


def write_trace(path):
    """Repeats the pages of one second, with later times."""
    kernel, calm, stalled = Kernel(), one_second(False), one_second(True)
    seconds = -(-EVENTS // len(calm.added)) + 1
    by_cpu = []
    for cpu in range(CPUS):
        usual, unusual = kernel.pages(calm, cpu), kernel.pages(stalled, cpu)
        by_cpu.append([unusual if second == seconds // 2 else usual for second in range(seconds)])
    with open(path, "wb") as file:
        file.write(kernel.dat6_head([sum(len(page) for pages in cpu for page in pages) for cpu in by_cpu]))
        for cpu in by_cpu:
            for second, pages in enumerate(cpu):
                for page in pages:
                    file.write(kernel.pack("Q", int.from_bytes(page[:8], "little") + second * SECOND) + page[8:])


def main(fieldprof, folder):
    fieldprof, path = Path(fieldprof).resolve(), Path(folder).resolve() / "trace.dat"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_trace(path)
    commands = {"fieldprof stalls": [fieldprof, "stalls", path]}
    if shutil.which("trace-cmd"):
        commands["trace-cmd report"] = ["trace-cmd", "report", "-i", path]
    print("| Input | Command | Seconds | Peak MB | Times the first |\n|---|---|--:|--:|--:|")
    compare("trace", commands)
    later = {f"then {words}": [fieldprof, *words.split(), path]
             for words in ("stalls", "threads", "report -o out.html")}
    compare("trace", {"fieldprof stalls": commands["fieldprof stalls"]} | later, shares_cache=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
