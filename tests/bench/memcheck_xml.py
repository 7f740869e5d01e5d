#!/usr/bin/env python3
"""Times the import of 100 MB of Memcheck XML against `xmllint --stream --noout`.

    tests/bench/memcheck_xml.py build/fieldprof

Exits with 1 if the import takes more than three times as long, or 200 MB of memory.
"""
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = 100_000_000
ROUNDS = 3


def frame(ip, obj, function=None):
    name = f"      <fn>{function}</fn>\n" if function else ""
    return f"    <frame>\n      <ip>0x{ip:X}</ip>\n      <obj>{obj}</obj>\n{name}    </frame>\n"


def write_xml(path):
    """Loss records of a stripped program, each with 8 to 30 of 20,000 call sites: stacks share next to nothing."""
    dice = random.Random(1)
    sites = [frame(0x108000 + 13 * n, f"/opt/app/lib/lib{n % 20}.so",
                   f"app::Part&lt;{n}&gt;::step(int)" if n % 4 == 0 else None)
             for n in range(20_000)]
    malloc = frame(0x48417B4, "/usr/libexec/valgrind/vgpreload_memcheck-arm64-linux.so", "malloc")
    with path.open("w") as out:
        out.write('<?xml version="1.0"?>\n<valgrindoutput>\n<protocolversion>4</protocolversion>\n<pid>9</pid>\n'
                  "<status><state>FINISHED</state></status>\n")
        records = size = 0
        while size < SIZE:
            records += 1
            size += out.write(
                f"<error>\n  <unique>0x{records:x}</unique>\n  <tid>1</tid>\n"
                "  <kind>Leak_DefinitelyLost</kind>\n  <xwhat>\n"
                f"    <text>64 bytes in 1 blocks are definitely lost in loss record {records:,}</text>\n"
                "    <leakedbytes>64</leakedbytes>\n    <leakedblocks>1</leakedblocks>\n  </xwhat>\n"
                f"  <stack>\n{malloc}{''.join(dice.choices(sites, k=dice.randint(8, 30)))}  </stack>\n</error>\n\n")
        out.write("</valgrindoutput>\n")
    return records


def measure(*command):
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    program = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder:
        xml = Path(folder, "memcheck.xml")
        records = write_xml(xml)
        rounds = [(measure("xmllint", "--stream", "--noout", xml),
                   measure(program, "import", xml, "-o", f"{folder}/{n}.db"))
                  for n in range(ROUNDS)]
        kept = subprocess.check_output([program, "sql", f"{folder}/0.db", "SELECT count(*) FROM findings", "--format",
                                        "csv"],
                                       stderr=subprocess.DEVNULL).split()[-1]
    reference, ours = (min(times) for times in zip(*rounds))
    for name, (seconds, cpu, megabytes) in ("xmllint --stream", reference), ("fieldprof import", ours):
        print(f"{name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {megabytes:.0f} MB")
    print(f"{ours[0] / reference[0]:.2f} times as long; {int(kept):,} of {records:,} records kept")
    return 0 if int(kept) == records and ours[0] <= 3 * reference[0] and ours[2] < 200 else 1


if __name__ == "__main__":
    sys.exit(main())
