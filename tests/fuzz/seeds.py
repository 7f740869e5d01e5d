"""Small inputs for each fuzz target to start from: the project's sample bundles, and files made as the tests do."""
import gzip
import struct
import sys
import tarfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import cores  # noqa: E402
import cost_files  # noqa: E402
import heap_files  # noqa: E402
import kernel_logs  # noqa: E402
import perfdata  # noqa: E402
import test_ftrace  # noqa: E402
import test_itt  # noqa: E402
import test_oprofile  # noqa: E402
import test_vtune  # noqa: E402
import trace_files  # noqa: E402
import valgrind_files  # noqa: E402
from support import TOP, Elf, bundle_members, listing, sh, write_tar  # noqa: E402

# compiler's target, perf's register mask, place of the program counter among them, word size
ARCHES = {
    "x86_64": ("x86_64-linux-gnu", 0xFF0FFF, 8, 8),
    "i686": ("i686-linux-gnu", 0xFFFF, 8, 4),
    "armv7l": ("armv7-linux-gnueabihf", 0xFFFF, 15, 4),
    "aarch64": ("aarch64-linux-gnu", 0x1FFFFFFFF, 32, 8),
    "riscv64": ("riscv64-linux-gnu", 0xFFFFFFFF, 0, 8),
    "ppc64le": ("powerpc64le-linux-gnu", 0x1FFFFFFFFFF, 32, 8),
    "mips": ("mips-linux-gnu", 0xFFFFFFFF, 0, 4),
}
# A rule for the CFA and one for a register, with most operations of DWARF expressions.
EXPRESSIONS = """
void expressions(void) {
    __asm__(".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22\\n nop; nop; nop; nop\\n"
            ".cfi_escape 0x10, 3, 14, 0x12, 0x14, 0x16, 0x13, 0x15, 0, 0x1c, 0x1f, 0x20, 0x23, 8, 0x21, 0x06, 0x96\\n"
            ".fill 24, 1, 0x90");
}"""
KALLSYMS = (b"c0000000 T _text\nc0000000 T _stext\nc0000008 t idle\nc0000100 W hook\nc0000200 T _etext\n"
            b"c0000300 D data\nbf000000 t probe\t[snd_hda]\nbf000040 t $x\t[snd_hda]\n")


def members(files):
    """As import.c takes them apart."""
    return b"".join(b"\n@@@ " + name.encode() + b"\n" + (data.encode() if isinstance(data, str) else data)
                    for name, data in files.items())


def sample(name):
    with tarfile.open(TOP / "samples" / name) as bundle:
        return {entry.name.partition("/")[2]: bundle.extractfile(entry).read() for entry in bundle if entry.isfile()}


def compile_calls(output, arch, *flags):
    flags = ["-Os", "-nostdlib", "-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all,-N,--build-id", *flags]
    flags += ["-mno-relax"] if arch == "riscv64" else []
    sh("clang", f"--target={ARCHES[arch][0]}", *flags, TOP / "tests/programs/calls.c", "-o", output)
    return output


def binaries(folder):
    """For FUZZ_SYMBOLS: what the seeds' recordings ran."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "leaky").write_bytes(sample("leaky.tar.gz")["root/usr/bin/leaky"])
    return {arch: Elf(compile_calls(folder / arch, arch, "-static", "-funwind-tables")) for arch in ARCHES}


def with_stacks(arch, elf):
    _, mask, pc, word = ARCHES[arch]
    recording, code = perfdata.Recording(arch, big_endian=arch == "mips"), elf.address("leaf") & ~1
    recording.event(fields=perfdata.CALLCHAIN | perfdata.REGS | perfdata.STACK, registers=mask)
    recording.name(1, "app")
    recording.map(-1, "[kernel.kallsyms]_text", 0, 2**32, 0xC0000000, misc=perfdata.KERNEL)
    recording.map_elf(1, "/app", elf, bias=0)
    recording.fork(2, 1)
    for step in 0, 12, 24:
        registers = [0x7000] * bin(mask).count("1")
        registers[pc] = code + step
        stack = (elf.address("variable_frame") + step).to_bytes(word, "little") * 8
        recording.sample(1, [code + step], kernel=[0xC0000010], registers=registers, abi=word // 4, stack=stack)
        recording.round()
    recording.side_record(14, b"", 0x2000, pid=1)
    recording.fork(2, 1, kind=4)
    return recording


def with_chains():
    recording = perfdata.Recording()
    recording.event(fields=perfdata.CALLCHAIN | perfdata.READ | perfdata.BRANCHES, read_format=12, branches=1 << 11)
    recording.event(perfdata.CONTEXT_SWITCHES, fields=perfdata.CALLCHAIN | perfdata.RAW)
    recording.name(7, "app")
    recording.map(7, "//anon", 0x1000, 0x1000)
    recording.map(7, "[vdso]", 0x3000, 0x1000, build_id="ab" * 20)
    recording.map(-1, "/lib/modules/6.1/snd-hda.ko", 0xBF000000, 0x1000, misc=perfdata.KERNEL)
    recording.sample(7, [0x1010, 0x3010], counts=struct.pack("<5Q", 2, 5, 1, 6, 2), branches=[(0x1020, 0x1000)])
    recording.sample(7, [0x1010], kernel=[0xBF000010], event=2, raw=bytes(12))
    for misc in 0x2000, 0:
        recording.side_record(14, b"", misc, pid=7)
    recording.side_record(2, struct.pack("<QQ", 1, 3))
    symbols = b"/app\0" + struct.pack("<IQIQI", 2, 0x1000, 1, 0x1000, 64) + b"f\0" + bytes(8)
    recording.features |= {128: struct.pack("<I", len(symbols)) + symbols, 129: b"event_type_info\0cpu-clock,1,0\0",
                           11: struct.pack("<I", 1) + recording.string("perf")}
    return recording


def perf(elves, _):
    for arch, elf in elves.items():
        yield with_stacks(arch, elf).file()
    recording = with_stacks("aarch64", elves["aarch64"])
    yield recording.pipe()
    yield members({"perf.data": with_chains().file(), "kallsyms": KALLSYMS, "tmp/perf-7.map": "1000 40 jitted\n"})
    yield with_chains().pipe()
    recording.compress()
    yield recording.file()
    timed = test_itt.recording()
    del timed.records[10:-2]
    yield members({"perf.data": timed.file(), "fieldprof-itt.7": test_itt.annotations(7, test_itt.Host.SPANS)})


def manifest(elves, scratch):
    run = {"runs/1/perf.data": with_stacks("aarch64", elves["aarch64"]).file()}
    for name in "slow.tar.gz", "leaky.tar.gz":
        texts = {path: data[:1500] for path, data in sample(name).items()
                 if not path.startswith("root/") and (b"\0" not in data and len(data) < 5000)}
        yield members(texts | run)
    own = bundle_members({"modules": listing(elves["aarch64"], "/app", included=False), "system/kallsyms": KALLSYMS,
                          "runs/1/run": "tool=perf\nexit_status=139\n"} | run, note="a\nnote=b", **{"tag.site": "x"})
    yield members(own)
    yield gzip.compress(write_tar(scratch / "seed.tar", own).read_bytes())


def telling_lines(log, count):
    words = b"Reading syms", b"svma", b"==", b"Arch and", b"TT/TC", b"    --", b"syms at"
    return b"".join([line for line in log.splitlines(True) if any(word in line for word in words)][:count])


TEXT_LOG = """==7== Memcheck, a memory error detector
==7== Command: /opt/app
--7-- Reading syms from /opt/a.so
--7--    svma 0x1000, avma 0x5000
--7-- Archiving syms at 0x5000-0x5fff in /opt/a.so
==7== Thread 2 worker:
==7== Invalid read of size 4
==7==    at 0x5010: f(int) (a.c:3)
==7==    by 0x5010: g (a.c:9)
==7==  Address 0x4 is 0 bytes after a block of size 4 alloc'd
==7==    at 0x4000: malloc (in /usr/libexec/valgrind/vgpreload_memcheck-arm-linux.so)
==7==    by 0x5020: ???
==7==\x20
==8== Parent PID: 7
==8== 1,024 (24 direct, 1,000 indirect) bytes in 1 blocks are definitely lost in loss record 1 of 1
==8==    at 0x5030: main (in /opt/app)
==8== Process terminating with default action of signal 11 (SIGSEGV)
==7== 2 errors in context 1 of 1:
==7== Invalid read of size 4
==7==    at 0x5010: f(int) (a.c:3)
==7== LEAK SUMMARY:
==7==    definitely lost: 24 bytes in 1 blocks
==7== ERROR SUMMARY: 2 errors from 1 contexts
"""


def memcheck(*_):
    files, made = sample("leaky.tar.gz"), valgrind_files
    xml, log = (next(data for name, data in files.items() if name.endswith(end)) for end in (".xml", ".log"))
    yield members({"a.xml": xml[:5000], "a.log": telling_lines(log, 45)})
    yield made.document(made.error(1, "InvalidRead", "Invalid read of size 4", made.frame("f", 3),
                                   extra="<threadname>a<b</threadname>"),
                        made.leak("DefinitelyLost", 48, made.MALLOC, made.frame("g"), indirect=8), counts={1: 2})
    yield TEXT_LOG
    yield from (text for _, text in made.as_users_save(TEXT_LOG[:400]))


def massif(*_):
    files = sample("leaky-heap.tar.gz")
    out, log = (next(data for name, data in files.items() if name.endswith(end)) for end in (".out", ".log"))
    peak = out.rindex(b"snapshot=", 0, out.index(b"heap_tree=peak"))
    short = out[:400] + b"\n" + out[peak:peak + 2000]
    yield short
    yield members({"massif.388.out": short, "valgrind.388.log": telling_lines(log, 40)})


def heaptrack(*_):
    for leak, tooth, is_raw in (0x1010, 0x1020, True), ("leak", "flush;push", False):
        text = heap_files.heaptrack_of({leak: lambda tick: 2 * tick, tooth: lambda tick: tick % 3}, 12, is_raw)
        yield text
        yield gzip.compress(text.encode())


def dhat(*_):
    yield heap_files.DHAT


def heap_dumps(*_):
    yield members({f"app.{n:04}.heap": heap_files.gperftools_dump({0x1010: (n, 64 * n)}) for n in range(1, 7)})
    yield heap_files.jemalloc_dump({0x1010: (2, 4096), 0x1020: (1, 9)}, 1024)


def watch(*_):
    yield heap_files.watch_log(8, lambda tick: [heap_files.process(7 + tick // 7, heap=900 * tick, sockets=3 * tick)],
                               lambda tick: {"SUnreclaim": 9000 * tick})


def callgrind(*_):
    yield from (cost_files.callgrind(), cost_files.CACHEGRIND, cost_files.XTREE)
    yield ("# callgrind format\npositions: instr line\nevents: Ir\nob=/x86_64\nfn=0x10\n0x1100 0 1\ncfn=f'2\n"
           "calls=1 +4 *\n* 0 9\n")


def perf_script(*_):
    yield cost_files.perf_script()
    yield cost_files.perf_script(["event", "period", "ip", "sym"], has_stacks=False)
    yield ("# arch : x86_64\na 7 1.000000: PERF_RECORD_MMAP2 7/7: [0x50001000(0x1000) @ 0x1000 <ab12>]: r-xp /x86_64\n"
           "a 7 [000] U 1.500000: s:t: x=1\n\t50001010 f+0x1\n  a.c:3 (inlined)\n\t50001010 g (/x86_64)\n  a.c:9\n\n")


def pprof(*_):
    yield cost_files.pprof(cost_files.CPU_TYPES, cost_files.CPU_SAMPLES)
    yield gzip.compress(cost_files.pprof([("inuse_space", "bytes")], [([3, 2], [9], {})], is_packed=False))


def short_trace():
    trace = trace_files.control_loop({1: trace_files.inversion(30 * trace_files.MS),
                                      2: trace_files.disk_read(30 * trace_files.MS)}, cycles=4)
    trace.mark(trace.end, 0, "C|1|depth|3")
    trace.lose(0, trace.dues[3], trace.dues[3] + 1)
    return trace


def trace_text(*_):
    yield trace_files.text(short_trace(), tgid=100)
    yield "cpus=1\n a-7 [000] 5.000000001: sched_switch: a:7 [49] D ==> b:8 [120]\nCPU:0 [3 EVENTS DROPPED]\n"


def trace_pages(*_):
    trace = short_trace()
    for kernel in trace_files.Kernel(page=512), trace_files.Kernel(4, ">", page=512):
        yield from (kernel.dat6(trace), kernel.dat7(trace), kernel.dat7(trace, False), members(kernel.tracefs(trace)))
        yield test_ftrace.perf_recording(trace, kernel).file()


def oprofile(*_):
    made = test_oprofile
    for layout, order in zip(made.LAYOUTS, "<><><><"):
        yield members({made.member(): made.sample_file([(9, 1)], layout, order)})
    yield members({made.member(callee="{kern}/vmlinux"): made.sample_file([(5 << 32 | 9, 2)], callee_in_kernel=True),
                   made.member("{anon:[vdso]}/7.0x1000.0x2000", "E.1.2.7.8.0"): made.sample_file([(9, 1)]),
                   "oprofile_data/samples/current/stats/lost_no_mapping": "3\n"})
    yield members({made.member("{kern}/proc/kallsyms"): made.sample_file([(9, 1)], kernel=True),
                   made.member(session="previous"): ""})


def vtune(*_):
    for delimiter in ",;\t":
        yield test_vtune.delimited(test_vtune.HOTSPOTS, delimiter)
    yield ("Function Stack;CPU Time:Total;CPU Time:Self;PID;Thread\nTotal;2,5;0;;\n"
           " main;2,5;1,0 s;7;a\n  f;1,5;1 500 ms;7;a\n")
    yield "Function / Call Stack\tCPU Time\tClockticks\tSource Line\nf\t1.5s\t1,000\t3\n main\t1e0\t20%\t4\n"
    yield "Function  CPU Time  Module\n--------  --------  ------\nfunc@0x1    1.500s  app\n"
    yield members({"r000hs/r000hs.vtune": "", "a.csv": "Function,CPU Time\nf,1\n"})


def unwind(_, scratch):
    (scratch / "expressions.c").write_text(EXPRESSIONS)
    builds = [(arch, ["-funwind-tables"]) for arch in ARCHES]
    builds += [("x86_64", [scratch / "expressions.c"]), ("armv7l", ["-mthumb", "-funwind-tables"])]
    builds += [("armv7l", [mode, "-fno-unwind-tables"]) for mode in ("-marm", "-mthumb")]
    for arch, flags in builds:
        yield compile_calls(scratch / "seed", arch, "-static", "-s", *flags).read_bytes() + bytes(range(256))


def elf(_, scratch):
    for arch, flags in zip(ARCHES, (["-gdwarf-5"], ["-gdwarf-4", "-gz"], ["-gdwarf-3"], ["-g", "-fpic", "-shared"],
                                    ["-fpic", "-shared"], ["-gline-tables-only"], ["-gdwarf-5"])):
        yield compile_calls(scratch / "seed", arch, *flags).read_bytes()
    for arch in "x86_64", "i686", "armv7l":
        yield compile_calls(scratch / "seed", arch, "-fpic", "-shared").read_bytes()


def kallsyms(*_):
    yield KALLSYMS
    yield b"".join(b"[   12.5] " + line + b"\r\n" for line in KALLSYMS.splitlines())
    yield "1000 40 LFoo;::bar (int)\n0x1020 0x10 stub\n"


def suppressions(*_):
    yield "# known\n{\n  a\n  Memcheck:Leak\n  match-leak-kinds: definite\n  fun:*alloc\n  ...\n  obj:*/leak?\n}\n"
    yield "{\nb\nMemcheck,Helgrind:Addr4\n...\nsrc:leaky.c:12\n}\n{\nc\nMemcheck:Param\nwrite(buf)\nfun:_Znwm\n}\n"
    yield "$ cat a.supp\n[ 1.5] {\n[ 1.5] d\n[ 1.5] Memcheck:Cond\n[ 1.5] fun:*\n[ 1.5] }\n"


def stack_with_callers(made, elf):
    return made.words(*(elf.address(name) + step for name in ("variable_frame", "run") for step in range(0, 64, 4)))


def core(elves, _):
    for elf in elves.values():
        made = cores.Core.like(elf.path.read_bytes())
        # Whichever register is the pc or the stack pointer, some thread has a fitting value there.
        for tid, pair in enumerate([(elf.address("leaf"), 0x7000), (0x7000, elf.address("leaf"))], 7):
            made.add_thread(tid, 11, pair * 24)
        made.add_fault(0x6FF8)
        made.notes += [(3, bytes(136)), (cores.NT_AUXV, made.words(3, elf.address("leaf"), 33, 0x9000))]
        made.loads += [(0x7000, 4096, 6, stack_with_callers(made, elf)), (0x9000, 4096, 5, elf.path.read_bytes()[:400])]
        yield made.file()
        made.add_program(elf)
        yield made.file()
        yield members({"a/core.gz": gzip.compress(made.file()), "a/threads": "fieldprof-threads 7\n7/comm:app\n"})


def snapshot(elves, _):
    for elf in elves.values():
        made, start = cores.Core.like(elf.path.read_bytes()), elf.segments[0][1] - elf.segments[0][0]
        threads = "".join(f"{tid}/comm:app\n{tid}/wchan:futex_wait\n{tid}/stack:[<0>] futex_wait+0x4/0x20\n"
                          f"{tid}/status:State:\tS (sleeping)\n{tid}/status:NSpid:\t{tid}\t{tid - 6}\n"
                          f"{tid}/syscall:{call} {lock:#x} 0x80 0x2 0x0 0x0 0x0 0x7000 {elf.address('leaf'):#x}\n"
                          for tid, call, lock in [(7, 202, 0x8000), (8, 202, 0x800C), (9, 98, 0x8000)])
        yield members({"threads": f"fieldprof-threads 7\n{threads}10/moved:\n10/syscall:running\n",
                       "elf-header": elf.path.read_bytes()[:64], "binaries": f"5 {elf.build_id} /app\n",
                       "maps": f"{start:x}-{start + 0x9000:x} r-xp 00000000 08:01 5 /app\n7000-9000 rw-p 0 00:00 0\n",
                       "memory/7000": stack_with_callers(made, elf), "memory/8000": made.pack("6I", 2, 0, 2, 2, 0, 1)})


def kernel(*_):
    faults = "\n".join(fault[0].replace("in app", "in x86_64") for fault in kernel_logs.FAULTS)
    yield kernel_logs.stamped(faults + "\nCode: 00 <89> 48\n", "2026-03-03T11:00:01+0100 rover kernel: ")
    yield ("a[7]: unhandled exception: DABT, ESR 0x92000044, fault in aarch64[1c,1000+1000]\npc : 101c\nlr : 1040\n"
           "User process fault: interruption code 003b ilc:2 in a[0+10]\n"
           "Failing address: 0 TEID: 400\nUser PSW : 7 8\n")
    for text in *kernel_logs.OOPSES, kernel_logs.HUNG_TASK + kernel_logs.WARNING:
        yield members({"log": kernel_logs.stamped(text, "<4>[{}.000001][ T7] "), "kallsyms": KALLSYMS})


def sanitizer(*_):
    stack = ("    #0 0x4010 in malloc (/bin/x86_64+0x1010) (BuildId: 0123456789abcdef)\n"
             "    #1 0x4020 in f(int) /a b/c.c:3:4\n    #2 0x4020 in main c.c:9\n"
             "    #3 0x4030  (/bin/aarch64+0x2020)\n    #4 <null> <null> (leaky+0x900)\n\n")
    yield (f"==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\nREAD of size 4 at 0x60\n{stack}"
           f"0x60 is located 0 bytes inside\nfreed by thread T1 here:\n{stack}"
           "SUMMARY: x (/bin/leaky+0x9)\n==7==ABORTING\n")
    yield f"\x1b[1m==7==ERROR: LeakSanitizer: detected memory leaks\nDirect leak of 8 byte(s) in 1 object(s)\n{stack}"
    yield f"WARNING: ThreadSanitizer: data race (pid=7)\n  Write of size 4\n{stack}"
    yield f"c.c:1:2: runtime error: shift exponent\n{stack}c.c:3:4: runtime error: division by zero\n"


# Each yields its seeds, given what `binaries` returned and a scratch folder.
TARGETS = {seeds.__name__: seeds for seeds in
           (manifest, perf, unwind, elf, memcheck, massif, oprofile, vtune, kallsyms, suppressions,
            heaptrack, dhat, heap_dumps, watch, callgrind, perf_script, pprof, trace_text, trace_pages,
            core, snapshot, kernel, sanitizer)}
