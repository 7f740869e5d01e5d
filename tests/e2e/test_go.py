"""Stripped Go programs, against the DWARF of the same build.

GO_ARCHES='arm64 mips' in the environment tries those too, which takes a build of Go's runtime for each.
"""
import os
import re
import struct

import perfdata
from builds import SymbolCase, addresses_of, recording_of, reference_frames
from support import Elf, sh

SOURCE = """package main

type Grid struct{ cells [40]uint64 }

//go:noinline
func (grid *Grid) Relax(rounds int) {
    for i := 0; i < rounds; i++ {
        grid.cells[i%40] += uint64(i)
    }
}

//go:noinline
func sweep(rounds int) uint64 {
    var grid Grid
    grid.Relax(rounds)
    return grid.cells[3]
}

func main() { println(sweep(1000)) }
"""
LEAF = "main.(*Grid).Relax"
# uname, struct's code for a word, perf's bits for the stack pointer, the program counter and the link register
MACHINES = {
    "amd64": ("x86_64", "<Q", 7, 8, None),
    "386": ("i686", "<I", 7, 8, None),
    "arm64": ("aarch64", "<Q", 31, 32, 30),
    "arm": ("armv7l", "<I", 13, 15, 14),
    "mips": ("mips", ">I", 29, 0, 31),
    "riscv64": ("riscv64", "<Q", 2, 0, 1),
}


def without_sections(elf):
    """As after sstrip: e_shoff, e_shnum and e_shstrndx are zero."""
    offset, size, counts = (40, 8, 60) if elf[4] == 2 else (32, 4, 48)
    return elf[:offset] + bytes(size) + elf[offset + size : counts] + bytes(4) + elf[counts + 4 :]


class Go(SymbolCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "app.go").write_text(SOURCE)
        cls.builds = {}
        for arch in ["amd64", *os.environ.get("GO_ARCHES", "").split()]:
            whole, stripped = cls.shared / f"{arch}.whole", cls.shared / arch / "app"
            env = os.environ | {"GOARCH": arch, "GOCACHE": cls.shared / "cache", "GOPROXY": "off", "GOFLAGS": ""}
            for flags, output in ("-compressdwarf=false", whole), ("-s -w", stripped):
                sh("go", "build", f"-ldflags={flags}", "-o", output, "app.go", cwd=cls.shared,
                   env=env)
            cls.builds[arch] = Elf(whole), stripped
            # The two links give different build IDs, in the versions of Go that write one.
            cls.builds[arch][0].build_id = None

    def test_names_and_lines_are_those_of_the_dwarf(self):
        for arch, (elf, stripped) in self.builds.items():
            addresses = addresses_of(elf, [LEAF, "main.sweep", "main.main"])[::4]
            data = self.write("perf.data", recording_of(elf, addresses, MACHINES[arch][0], big_endian=arch == "mips"))
            bare = self.write(f"bare-{arch}/app", without_sections(stripped.read_bytes()))
            expected = {address: frames for address, frames in reference_frames(elf.path, addresses).items()
                        if frames[0][2]}
            for binary in stripped, bare:
                with self.subTest(binary=binary):
                    frames = self.frames(data, "--symbols", binary)
                    self.assertEqual({address: frames[address] for address in expected}, expected)
            self.assertIn(LEAF, self.fieldprof("top", data, "--symbols", stripped).stdout)

    def frame_size(self, elf, function):
        """The largest distance from the stack pointer to the CFA, by .debug_frame, and an address where it holds."""
        text = sh("llvm-dwarfdump", f"--debug-frame={elf.frame_offsets[elf.address(function)]:#x}", elf.path)
        rows = re.findall(r"(0x\w+): CFA=\w+\+(\d+)", text)
        return max(((int(size), int(address, 16)) for address, size in rows), key=lambda row: row[0])

    def test_frame_sizes_unwind_the_stack_up_to_the_start_of_the_goroutine(self):
        for arch, (elf, stripped) in self.builds.items():
            uname, word, sp, pc, link = MACHINES[arch]
            entries = re.findall(r"^(\w+) \w+ \w+ FDE cie=\w+ pc=(\w+)", sh("readelf", "-wf", elf.path), re.M)
            elf.frame_offsets = {int(address, 16): int(offset, 16) for offset, address in entries}
            callers = ["main.sweep", "main.main", "runtime.main"]
            sizes, addresses = zip(*(self.frame_size(elf, function) for function in callers))
            goexit = next(name for name in elf.symbols if re.fullmatch(r"runtime\.goexit(\.abi0)?", name))
            returns = [address + (2 if link else 1) for address in (*addresses, elf.address(goexit))]
            saved = [struct.pack(word, address) for address in returns]
            if link:
                stack = b"".join(address.ljust(size, b"\0") for address, size in zip(saved[1:], sizes))
            else:
                stack = saved[0] + b"".join(address.rjust(size, b"\0") for address, size in zip(saved[1:], sizes))
            registers = {sp: 0x40000000, pc: elf.address(LEAF)} | ({link: returns[0]} if link else {})
            recording = perfdata.Recording(uname, word[0] == ">")
            recording.event(fields=perfdata.REGS | perfdata.STACK, registers=sum(1 << bit for bit in registers))
            recording.name(1, "app")
            recording.map_elf(1, "/bin/app", elf, bias=0)
            recording.sample(1, [registers[pc]], registers=[registers[bit] for bit in sorted(registers)],
                             abi=struct.calcsize(word) // 4, stack=stack, stack_room=4096)
            self.assertEqual(self.folded(self.write(f"{arch}.data", recording.file()), "--symbols", stripped),
                             {f"app;runtime.goexit;runtime.main;main.main;main.sweep;{LEAF}": 1})

    def test_no_c_compilers_flag_is_advised(self):
        elf, stripped = self.builds["amd64"]
        data = self.write("perf.data", recording_of(elf, [elf.address(LEAF)]))
        fix = self.caveats(data, "--symbols", stripped)["cut-no-frame-pointer"]["fix"]
        self.assertEqual(fix, "record with --call-graph dwarf")
