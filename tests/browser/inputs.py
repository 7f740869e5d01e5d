"""Writes the inputs that samples/ lacks into a folder: python3 inputs.py DIR"""
import os
import sqlite3
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import perfdata  # noqa: E402
import test_itt  # noqa: E402
import trace_files  # noqa: E402
from cost_files import callgrind  # noqa: E402
from heap_files import heaptrack_of, process, watch_log  # noqa: E402
from scenario import COSTS, Scenario  # noqa: E402
from support import PROGRAM, Elf, sh, split_debug, write_tar  # noqa: E402
from test_oprofile import APP, MTIME, member, sample_file  # noqa: E402

MS = 10**6
VDSO, KERNEL = 0x7FFF00000000, 0xFFFFFFFF81000000
MARKUP = "</script><img src=x onerror=alert(1)>"
SOURCE = """volatile int sink;
#define KEPT __attribute__((noinline))
KEPT void parse(void) { sink = 1; sink = 2; } // </script><img src=x>
KEPT void walk(void) { parse(); sink = 3; }
KEPT void draw(void) { sink = 4; sink = 5; }
int main(void) { walk(); draw(); return sink; }
"""


def build_program():
    Path("app.c").write_text(SOURCE)
    sh("cc", "-O1", "-g", "-fpie", "-pie", "-Wl,--build-id", "app.c", "-o", "app")
    split_debug("app", "root/opt/app", "root/opt/.debug/app.debug")
    os.utime("root/opt/app", (MTIME, MTIME))
    Scenario.shared, Scenario.elf = Path.cwd(), Elf("app")


def write_releases():
    """In the new one, walk's calls of parse cost three times as much, and draw is gone."""
    for name, costs in ("old", COSTS), ("new", [(*COSTS[0][:3], 150), COSTS[1]]):
        data = Scenario.recording([(*cost[:3], cost[3] * 10) for cost in costs]).file()
        write_tar(f"{name}.tar", Scenario.members(data))


def write_waits():
    """`app` runs for 60 ms and sleeps for 40 ms, five times; `render` takes the pauses. Each round has a marker."""
    recording = Scenario.recording([])
    recording.event()
    switches = recording.event(perfdata.CONTEXT_SWITCHES)
    recording.name(10, "render", tid=11)

    def chain(*names):
        return [perfdata.LOAD_BIAS + Scenario.elf.address(name) + (depth > 0) for depth, name in enumerate(names)]

    for start in range(2000, 2500, 100):
        for time in range(start, start + 60):
            recording.sample(10, chain("parse", "walk", "main"), cpu=0, period=MS, time=time * MS)
        recording.sample(10, chain("walk", "main"), event=switches, time=(start + 60) * MS)
        recording.side_record(14, b"", 0x2000, pid=10, time=(start + 60) * MS + 5)
        for time in range(start + 61, start + 100):
            recording.sample(10, chain("draw", "main"), tid=11, cpu=1, period=MS, time=time * MS)
        recording.side_record(14, b"", pid=10, time=(start + 100) * MS - 5)
    Path("waits.data").write_bytes(recording.file())
    sh(PROGRAM, "import", "waits.data", "--sysroot", "root", "-o", "waits.db")
    with sqlite3.connect("waits.db") as index:
        index.execute("DELETE FROM index_checksum")
        index.executemany(
            "INSERT INTO marker (run_id, thread_id, kind, name, time, duration) "
            "SELECT run_id, id, 'task', 'plan route', ?, ? FROM thread WHERE tid = 10",
            [(start * MS, 50 * MS) for start in range(2000, 2500, 100)],
        )


def write_markup():
    """Markup in a note, a board, a thread, a function, a path and a source line."""
    data = Scenario.recording([("<img src=x>", *cost[1:]) for cost in COSTS]).file()
    write_tar("markup.tar", Scenario.members(data, note=MARKUP, board=MARKUP))
    sh(PROGRAM, "import", "markup.tar", "--sysroot", "root", "-o", "markup.db")
    with sqlite3.connect("markup.db") as index:
        index.execute("DELETE FROM index_checksum")
        index.execute("UPDATE function SET symbol = ? WHERE symbol = 'parse'", [MARKUP])
        index.execute("UPDATE module SET path = '/opt/<img src=x>' WHERE path = '/opt/app'")


def write_oprofile():
    parse, walk, main = map(Scenario.elf.offset, ("parse", "walk", "main"))
    arcs = [((walk + 5) << 32 | parse, 6), ((main + 5) << 32 | walk + 5, 8)]
    for name, counts in (member(), [(parse, 6), (walk, 2)]), (member(callee=APP), arcs):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(sample_file(counts))


def write_tasks():
    Path("tasks").mkdir()
    Path("tasks/perf.data").write_bytes(test_itt.recording().file())
    Path("tasks/fieldprof-itt.7").write_bytes(test_itt.annotations(7, test_itt.Host.SPANS))


def write_callgrind():
    Path("callgrind.out").write_text(callgrind())


def write_growth():
    Path("growing.heaptrack").write_text(heaptrack_of({"cache": lambda _: 300, "leak": lambda tick: tick}, 100))
    Path("watch.log").write_text(watch_log(25, lambda hour: [
        process(7, heap=1000 + 500 * hour), process(8, "<img src=x>", sockets=20 * hour), process(9, "steady")]))


def write_mixed():
    """For a second, `app` is always in the program or the vDSO, and `render` for 4% of the time, in the kernel."""
    recording = Scenario.recording([])
    recording.map(10, "[vdso]", VDSO, 4096)
    recording.map(-1, "[kernel.kallsyms]_text", KERNEL, 4096, offset=KERNEL, misc=perfdata.KERNEL)
    recording.name(10, "render", tid=11)
    parse, walk, draw, main = (perfdata.LOAD_BIAS + Scenario.elf.address(name) + 1
                               for name in ("parse", "walk", "draw", "main"))
    for step in range(1000):
        chain = [VDSO, walk, main] if step % 50 == 7 else [parse, draw, main] if step == 500 else [parse, walk, main]
        recording.sample(10, chain, period=MS, time=(2000 + step) * MS)
        if step % 25 == 0:
            recording.sample(10, [draw, main], kernel=[KERNEL + 16], tid=11, cpu=1, period=MS, time=(2000 + step) * MS)
    Path("mixed.data").write_bytes(recording.file())
    Path("kallsyms").write_text(f"{KERNEL:x} T _text\n{KERNEL + 8:x} T tlb_flush\n{KERNEL + 4096:x} T _etext\n")


def write_many_findings():
    """120 errors in templates whose names differ only at their ends, with no leak check."""
    def error(number):
        names = [f"telemetry::uplink::RingBuffer&lt;Frame&gt;::decode_checked_field_{number}()", f"caller_{number}"]
        frames = "".join(f"<frame><ip>{0x1000 + 32 * number + depth:#x}</ip><obj>/opt/lib{number % 3}.so</obj>"
                         f"<fn>{name}</fn><dir>/src</dir><file>ring.cpp</file><line>{number + 1}</line></frame>"
                         for depth, name in enumerate(names))
        kind = "InvalidRead" if number % 4 else "InvalidWrite"
        return (f"<error><unique>{number:#x}</unique><tid>{1 + number // 100}</tid><kind>{kind}</kind>"
                f"<what>Invalid access</what><stack>{frames}</stack></error>")

    Path("many.xml").write_text(Path("killed.xml").read_text() + "".join(map(error, range(120))))


def write_sudden_heap():
    """Nothing happens for nine tenths of the run. Then three callers allocate through a wrapper, one at a time."""
    def snapshot(number, time, sizes):
        tree = "".join(f" n1: {size} 0x10: zalloc (util.c:3)\n  n0: {size} 0x{32 + site:X}: load_{site} (app.c:9)\n"
                       for site, size in enumerate(sizes))
        return (f"#-----------\nsnapshot={number}\n#-----------\ntime={time}\nmem_heap_B={sum(sizes)}\n"
                f"mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree={'peak' if len(sizes) == 3 else 'detailed'}\n"
                f"n{len(sizes)}: {sum(sizes)} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n{tree}")

    moments = [(0, []), (9000, []), (9400, [4096]), (9700, [4096, 2048]), (10000, [4096, 2048, 1024])]
    Path("massif.out").write_text("desc: (none)\ncmd: app\ntime_unit: ms\n" +
                                  "".join(snapshot(number, *moment) for number, moment in enumerate(moments)))


def write_long_trace():
    """A loop with one stall, and on the other CPU more switches than a page holds."""
    kernel, busy = trace_files.Kernel(), trace_files.Trace(trace_files.THREADS)
    for step in range(1000):
        busy.switch(trace_files.START + step * 2000, 1, trace_files.PLANNER if step % 2 == 0 else 0)
    pages = kernel.pages(busy, 1)
    data = [kernel.cpu_data(trace_files.control_loop({30: trace_files.preempted(25 * MS)}))[0],
            b"".join(kernel.pack("Q", int.from_bytes(page[:8], "little") + block * 2 * MS) + page[8:]
                     for block in range(300) for page in pages)]
    Path("long.dat").write_bytes(kernel.dat6_head([len(part) for part in data]) + b"".join(data))


def write_vtune():
    Path("hotspots.csv").write_text("Function,CPU Time,Module\nplan,0.2165,app\n")


def write_clean_memcheck():
    Path("clean.xml").write_text(
        '<?xml version="1.0"?>\n<valgrindoutput><protocolversion>4</protocolversion>'
        "<protocoltool>memcheck</protocoltool><pid>1</pid><tool>memcheck</tool>"
        "<status><state>FINISHED</state></status><errorcounts/></valgrindoutput>\n"
    )
    Path("killed.xml").write_text(Path("clean.xml").read_text().split("FINISHED")[0] + "RUNNING</state></status>\n")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    steps = (build_program, write_releases, write_waits, write_markup, write_oprofile, write_tasks, write_vtune,
             write_callgrind, write_growth, write_clean_memcheck, write_mixed, write_many_findings, write_sudden_heap,
             write_long_trace)
    for step in steps:
        step()
