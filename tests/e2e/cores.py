"""Makes cores: real ones of programs/faulty.c on this machine, and others from their parts."""
import resource
import struct
import subprocess
from pathlib import Path

from support import TOP, sh

FAULTY = TOP / "tests/e2e/programs/faulty.c"
PT_LOAD, PT_NOTE = 1, 4
NT_PRSTATUS, NT_AUXV, NT_SIGINFO, NT_FILE = 1, 6, 0x53494749, 0x46494C45


def line_of(mark, source=FAULTY):
    (number,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(f"// {mark}")]
    return number


def build_faulty(output, *flags, compiler="gcc", source=FAULTY):
    # Newer GCC moves a failing path into FUNCTION.cold, a name that JSON keeps.
    flags += ("-fno-reorder-blocks-and-partition",) if compiler.endswith("gcc") else ()
    sh(compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-Wl,--build-id", *flags, "-o", output, source)
    return output


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


def kernel_dumps_here():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    return not pattern.startswith("|") and "/" not in pattern and resource.getrlimit(resource.RLIMIT_CORE)[1] != 0


def dump(output, *command, env=None):
    """The core of a command that crashes: the kernel's if it writes cores to the working folder, and else GDB's."""
    folder = output.with_name(f"{output.name}.run")
    folder.mkdir(parents=True)
    if not kernel_dumps_here():
        passes = ["-ex", "continue"] if "handled" in command else []
        command = ["gdb", "-batch", "-nx", "-ex", "run", *passes, "-ex", "gcore core", "--args", *command]
    subprocess.run(command, cwd=folder, env=env, preexec_fn=allow_cores, capture_output=True, timeout=60)
    (core,) = folder.iterdir()
    core.rename(output)
    folder.rmdir()
    return output


class Core:
    """`notes` are (type, bytes), and `loads` are (address, size, flags, bytes)."""

    def __init__(self, machine, word, order):
        self.machine, self.word, self.order, self.notes, self.loads = machine, word, order, [], []

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("W", "Q" if self.word == 8 else "I"), *values)

    def words(self, *values):
        return self.pack("W" * len(values), *values)

    @classmethod
    def like(cls, elf):
        """An empty one, for the architecture of these bytes of an ELF file."""
        order = "<>"[elf[5] - 1]
        return cls(struct.unpack_from(order + "H", elf, 18)[0], elf[4] * 4, order)

    @classmethod
    def read(cls, data):
        core = cls.like(data)
        wide = core.word == 8
        table, count = struct.unpack_from(core.order + ("32xQ16xH" if wide else "28xI12xH"), data)
        for number in range(count):
            if wide:
                kind, flags, offset, address, _, held, size = struct.unpack_from(
                    core.order + "II5Q", data, table + 56 * number)
            else:
                kind, offset, address, _, held, size, flags = struct.unpack_from(
                    core.order + "7I", data, table + 32 * number)
            if kind == PT_LOAD:
                core.loads.append((address, size, flags, data[offset:offset + held]))
            end = offset + held
            while kind == PT_NOTE and offset < end:
                name, length, note = struct.unpack_from(core.order + "3I", data, offset)
                offset += 12 + (name + 3) // 4 * 4
                core.notes.append((note, data[offset:offset + length]))
                offset += (length + 3) // 4 * 4
        return core

    def add_thread(self, tid, signal, registers):
        self.notes.append((NT_PRSTATUS, self.pack("12xh2xWWI12x", signal, 0, 0, tid) + self.words(*[0] * 8, *registers)
                           + bytes(self.word)))

    def add_fault(self, address):
        """SEGV_MAPERR. MIPS has the code where the others have the error number."""
        codes = (1, 0) if self.machine == 8 else (0, 1)
        self.notes.append((NT_SIGINFO, self.pack("3I", 11, *codes).ljust(8 + self.word, b"\0") + self.words(address)))

    def add_program(self, elf):
        """Maps a program that is linked at a fixed address."""
        offset, address, size = elf.segments[0]
        start, end = address // 4096 * 4096, (address + size + 4095) // 4096 * 4096
        self.loads = [load for load in self.loads if not start <= load[0] < end] + [(start, end - start, 5, b"")]
        self.notes.append((NT_FILE, self.words(1, 4096, start, end, offset // 4096) + bytes(elf.path) + b"\0"))

    def file(self):
        notes = b"".join(self.pack("3I", 5, len(body), kind) + b"CORE\0\0\0\0" + body + bytes(-len(body) % 4)
                         for kind, body in self.notes)
        segments = [(PT_NOTE, 0, 0, 0, notes)] + [(PT_LOAD, *load) for load in self.loads]
        header, entry = (64, 56) if self.word == 8 else (52, 32)
        data = b"\x7fELF" + bytes([self.word // 4, 1 + (self.order == ">"), 1]) + bytes(9)
        data += self.pack("HHIWWWI6H", 4, self.machine, 1, 0, header, 0, 0, header, entry, len(segments), 0, 0, 0)
        offset = header + entry * len(segments)
        for kind, address, size, flags, held in segments:
            place = (offset, address, 0, len(held), size)
            data += self.pack("II6W", kind, flags, *place, 1) if self.word == 8 else self.pack("8I", kind, *place,
                                                                                               flags, 1)
            offset += len(held)
        return data + b"".join(segment[-1] for segment in segments)
