"""Times commands on fleets and on long lists of findings, at one and at ten times a size, to show what grows too fast.

    fleet.py FIELDPROF [KIND...]      The kinds are those of USUAL_SIZES; the default is all.
"""
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from perfdata import LOAD_BIAS, Recording  # noqa: E402
from support import Elf, bundle_members, listing, write_tar  # noqa: E402

STACKS = 200
SAMPLES = Path(__file__).resolve().parents[2] / "samples"


def measure(*command):
    """Returns the seconds of CPU time and the peak megabytes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command[:3]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def bundles_of(count, members):
    return [write_tar(f"{number}.tar", bundle_members(members(number), board=f"board-{number}"))
            for number in range(count)]


def commands_on(inputs, *own):
    """The import, the commands that every input has, and those of its own kind."""
    common = "summary", "info", "symbols", "verify", "report -o report.html"
    return {"import": ["import", *inputs, "-o", "all.db"]} | {
        line.split(" -o ")[0]: [line.split()[0], "all.db", *line.split()[1:]] for line in (*common, *own)}


def copies_of(sample, count):
    with tarfile.open(SAMPLES / sample) as tar:
        members = {entry.name.split("/", 1)[1]: tar.extractfile(entry).read() for entry in tar if entry.isfile()}
    facts = dict(line.split("=", 1) for line in members.pop("manifest").decode().splitlines())
    del members["SHA256SUMS"]
    return [write_tar(f"{number}.tar", bundle_members(members, **facts | {"board": f"board-{number}"}))
            for number in range(count)]


def profiles(fieldprof, count):
    """Every board has the same stacks, each of eight of the program's functions."""
    elf, chance = Elf(fieldprof), random.Random(1)
    _, start, size = elf.segments[0]
    code = sorted(LOAD_BIAS + at + 1 for at, length in elf.symbols.values() if length > 8 and 0 <= at - start < size)
    recording = Recording(None)
    recording.name(1, "app")
    recording.map_elf(1, "/opt/app", elf)
    for _ in range(STACKS):
        recording.sample(1, [chance.choice(code[: 10 if depth else 3]) for depth in range(8)])
    members = {"modules": listing(elf, "/opt/app", included=False), "runs/1/perf.data": recording.file()}
    return commands_on([*bundles_of(count, lambda _: members), "--symbols", fieldprof],
                       "top", "tree", "annotate", "diff all.db", "export -o all.pb.gz")


def crash_logs(fieldprof, count):
    def members(number):
        address = 0x401000 + number % 3 * 64
        return {"runs/1/dmesg": f"[   12.345678] app[{100 + number}]: segfault at 8 ip {address:016x} "
                                "sp 00007ffc12345670 error 6 in app[401000+1000]\n"}

    return commands_on(bundles_of(count, members), "crashes", "diff all.db")


def bundles_of_cores(fieldprof, count):
    return commands_on([*copies_of("crashes.tar.gz", count), "--symbols", SAMPLES / "rover-dbg"],
                       "crashes", "diff all.db")


def traces(fieldprof, count):
    return commands_on(copies_of("late.tar.gz", count), "threads", "stalls")


def heap_profiles(fieldprof, count):
    def snapshot(number):
        sites = "".join(f" n0: {number + 1} {0x1000 + site:#x}: load_{site} (app.c:{site + 1})\n" for site in range(20))
        return (f"#-----------\nsnapshot={number}\n#-----------\ntime={number}\nmem_heap_B={20 * (number + 1)}\n"
                "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=detailed\n"
                f"n20: {20 * (number + 1)} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n{sites}")

    members = {"runs/1/massif.out": "desc: (none)\ncmd: app\ntime_unit: ms\n" + "".join(map(snapshot, range(20)))}
    return commands_on(bundles_of(count, lambda _: members), "heap", "heap --growth", "diff all.db")


def findings(fieldprof, count):
    def error(number):
        frames = "".join(f"<frame><ip>{0x1000 + 4 * number + depth:#x}</ip><obj>/opt/app</obj><fn>{name}</fn></frame>"
                         for depth, name in enumerate(["memcpy", f"parse_{number}", "main"]))
        return (f"<error><unique>{number:#x}</unique><tid>1</tid><kind>InvalidRead</kind>"
                f"<what>Invalid read of size 4</what><stack>{frames}</stack></error>\n")

    Path("log.xml").write_text(
        '<?xml version="1.0"?>\n<valgrindoutput><protocolversion>4</protocolversion><protocoltool>memcheck'
        f"</protocoltool><pid>1</pid><tool>memcheck</tool>{''.join(map(error, range(count)))}"
        "<status><state>FINISHED</state></status></valgrindoutput>\n")
    return commands_on(["log.xml"], "findings -o known.supp", "findings --suppressions known.supp", "diff all.db")


USUAL_SIZES = {profiles: 1000, crash_logs: 1000, bundles_of_cores: 100, traces: 100, heap_profiles: 100, findings: 3000}


def main(fieldprof, *wanted):
    fieldprof = str(Path(fieldprof).resolve())
    for write_inputs, count in USUAL_SIZES.items():
        if wanted and write_inputs.__name__ not in wanted:
            continue
        results = []
        for size in count, 10 * count:
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                commands = write_inputs(fieldprof, size)
                results.append({name: measure(fieldprof, *words) for name, words in commands.items()})
        for name, (seconds, megabytes) in results[1].items():
            print(f"| {10 * count:,} {write_inputs.__name__.replace('_', ' ')} | `{name}` | {seconds:.2f} s, "
                  f"{megabytes:.0f} MB | {seconds / results[0][name][0]:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
