"""Heap profiles and logs of watches, written by construction."""
import json
import re

from support import sh

BIAS = 0x550000000
MAPS = f"\nMAPPED_LIBRARIES:\n{BIAS:x}-{BIAS + 0x9000:x} r-xp 00000000 08:01 77    /opt/my app\n"


def call_in(program, function):
    """The address of the last byte of the function's first call."""
    listing = sh("objdump", "--no-show-raw-insn", f"--disassemble={function}", program)
    return int(re.search(r"\t(?:call|bl)\b.*\n +(\w+):", listing)[1], 16) - 1


def sized(text):
    return f"{len(text):x} {text}"


def heaptrack_of(sites, ticks, is_raw=False, size=100, milliseconds=1000):
    """`sites` maps a function, or "caller;function", to the number of its blocks that are live at a tick.

    In the interpreted form each is called by main, at line 10 times its number. In the raw form a key is an address."""
    lines = ["v 10400 3"] + ([f"x {sized('/opt/app')}", "m 1 -", f"m 1 x {BIAS:x} 0 90000"] if is_raw else [])
    lines.append("X /opt/app --serve")
    names = dict.fromkeys(["main"] + [name for path in sites for name in str(path).split(";")])
    if not is_raw:
        lines += [f"s {sized(text)}" for text in ["/opt/app", "app.c", *names]]
        lines += [f"i {BIAS + 16 * n:x} 1 {n + 3:x} 2 {10 * n + 10:x}" for n in range(len(names))]
    traces, live, pointer = 0, {}, 0
    for number, path in enumerate(sites):
        parent = 0
        numbers = [list(names).index(name) + 1 for name in ["main", *str(path).split(";")]]
        for address in [BIAS + path] if is_raw else numbers:
            lines.append(f"t {address:x} {parent:x}")
            parent = traces = traces + 1
        lines += [] if is_raw else [f"a {size:x} {parent:x}"]
        live[path] = number, parent, []
    for tick in range(ticks):
        for path, (number, trace, blocks) in live.items():
            wanted = int(sites[path](tick))
            while len(blocks) < wanted:
                pointer += 0x100
                blocks.append(pointer)
                lines.append(f"+ {size:x} {trace:x} {pointer:x}" if is_raw else f"+ {number:x}")
            while len(blocks) > wanted:
                freed = blocks.pop()
                lines.append(f"- {freed if is_raw else number:x}")
        lines.append(f"c {(tick + 1) * milliseconds:x}")
    return "\n".join(lines) + "\n"


def gperftools_dump(sites):
    """`sites` maps a file offset to its live blocks and bytes. Twice as much was allocated in all."""
    def counts(blocks, size):
        return f"{blocks:6}: {size:8} [{2 * blocks:6}: {2 * size:8}] @"
    header = f"heap profile: {counts(*map(sum, zip(*sites.values())))} heapprofile\n"
    return header + "".join(f"{counts(*live)} {BIAS + at + 1:#x}\n" for at, live in sites.items()) + MAPS


def jemalloc_dump(sites, interval):
    return f"heap_v2/{interval}\n  t*: 1: 1 [0: 0]\n" + "".join(
        f"@ {BIAS + at + 1:#x}\n  t*: {blocks}: {size} [0: 0]\n  t0: {blocks}: {size} [0: 0]\n"
        for at, (blocks, size) in sites.items()) + MAPS


DHAT = json.dumps({
    "dhatFileVersion": 2, "mode": "heap", "verb": "Allocated", "bklt": True, "bkacc": True, "tu": "instrs",
    "cmd": "/opt/app", "pid": 7, "te": 900, "tg": 400,
    "pps": [{"tb": 500, "tbk": 5, "mb": 300, "mbk": 3, "gb": 200, "gbk": 2, "eb": 100, "ebk": 1, "rb": 7, "wb": 9,
             "fs": [1, 2, 4]},
            {"tb": 64, "tbk": 1, "mb": 64, "mbk": 1, "gb": 64, "gbk": 1, "eb": 0, "ebk": 0, "rb": 0, "wb": 64,
             "fs": [1, 3, 4]}],
    "ftbl": ["[root]", "0x4841: malloc (in /usr/libexec/valgrind/vgpreload_dhat-amd64-linux.so)",
             "0x1091: parse (app.c:3)", "0x1191: draw (app.c:9)", "0x1291: main (app.c:20)"]}, indent=1) + "\n"


def fields_text(values):
    return "".join(f" {key}={value}" for key, value in values.items())


def process(pid, name="planner", **fields):
    """A process's line of a sample. Memory is in KiB."""
    usual = dict(start=pid, heap=1000, anon=200, stack=16, shared=0, file=900, virtual=9000, mappings=30, threads=1,
                 sockets=1, files=3, pipes=0, devices=0, events=0, max_open=1024)
    return f"process pid={pid}{fields_text(usual | fields)} name={name}"


def watch_log(samples, processes_at, system_at=lambda _: {}, slab_at=lambda _: {}):
    """A sample every hour, on a board that has 100,000 KiB available."""
    usual = dict(MemTotal=500000, MemFree=50000, MemAvailable=100000, Shmem=40, SUnreclaim=8000)
    lines = ["fieldprof-watch 1"]
    for tick in range(samples):
        lines += [f"at {500 + 3600 * tick}.25", "system" + fields_text(usual | system_at(tick)),
                  "slab" + fields_text(slab_at(tick)), *processes_at(tick), "end"]
    return "\n".join(lines) + "\n"
