"""Writes small inputs of each kind for the fuzzer to start from.

    seed.py FOLDER
"""
import sys
import tarfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import perfdata  # noqa: E402
from support import TOP, Elf, bundle_members, listing, sh, write_tar  # noqa: E402
from test_diff import massif, memcheck  # noqa: E402
from test_oprofile import APP, member, sample_file  # noqa: E402

TARGETS = {"x86_64": ("x86_64-linux-gnu", 0xFF0FFF, 8), "armv7l": ("armv7-linux-gnueabihf", 0xFFFF, 4)}


def recording_with_stacks(arch, elf):
    _, mask, word = TARGETS[arch]
    recording, code = perfdata.Recording(arch), elf.address("leaf") & ~1
    recording.event(fields=perfdata.CALLCHAIN | perfdata.REGS | perfdata.STACK, registers=mask)
    recording.name(1, "app")
    recording.map(-1, "[kernel.kallsyms]_text", 0, 2**32, 0xC0000000, misc=perfdata.KERNEL)
    recording.map_elf(1, "/app", elf, bias=0, with_id=False)
    recording.fork(2, 1)
    for step in range(0, 40, 4):
        registers = [0x7000] * bin(mask).count("1")
        registers[8 if word == 8 else 15] = code + step
        stack = (elf.address("variable_frame") + step).to_bytes(word, "little") * 8
        recording.sample(1, [code + step], kernel=[0xC0000010], registers=registers, abi=word // 4, stack=stack)
    recording.side_record(14, b"", 0x2000, pid=1)
    recording.round()
    return recording


def main(folder):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for arch, (target, _, _) in TARGETS.items():
        flags = ["-O1", "-g", "-static", "-nostdlib", "-funwind-tables", "-Wl,--unresolved-symbols=ignore-all,-N"]
        sh("clang", f"--target={target}", "-fuse-ld=lld", *flags, TOP / "tests/programs/calls.c", "-o", folder / "app")
        elf = Elf(folder / "app")
        recording = recording_with_stacks(arch, elf)
        files = {"perf.data": recording.file(), "app": elf.path.read_bytes(), "kallsyms": b"c0000000 T _text\n"}
        write_tar(folder / f"{arch}.tar", files)
        members = {"modules": listing(elf, "/app", included=False), "runs/1/perf.data": recording.file()}
        write_tar(folder / f"{arch}-bundle.tar", bundle_members(members))
        (folder / f"{arch}.pipe").write_bytes(recording.pipe())
        recording.compress()
        (folder / f"{arch}.data").write_bytes(recording.file())
    (folder / "app").unlink()
    arcs = sample_file([(5 << 32 | 9, 2)])
    write_tar(folder / "oprofile.tar", {member(): sample_file([(9, 1)]), member(callee=APP): arcs})
    (folder / "memcheck.xml").write_text(memcheck(("InvalidRead", "f", 1, 0), ("Leak_DefinitelyLost", None, 2, 8)))
    (folder / "massif.out").write_text(massif(tiles=40, log=9))
    (folder / "vtune.csv").write_text('Function,CPU Time,Module\n"f(a, b)",1.5,app\ng,0.25,libc.so.6\n')
    with tarfile.open(TOP / "samples/leaky.tar.gz") as bundle:
        for entry in bundle:
            if entry.isfile() and "/runs/" in entry.name:
                (folder / Path(entry.name).name).write_bytes(bundle.extractfile(entry).read()[:16000])


if __name__ == "__main__":
    main(*sys.argv[1:])
