"""Steps a program under qemu-user, through its GDB stub, and takes what perf would: registers and a stack copy."""
import socket
import subprocess
import time
from dataclasses import dataclass

SIGALRM = 14


@dataclass
class Machine:
    qemu: str
    uname: str
    word: int
    perf_from_gdb: dict  # perf's bit -> GDB's register number
    pc: int              # perf's bits
    sp: int
    big_endian: bool = False
    register_abi: int = 0  # what the kernel reports, if that is not the program's width


def same(count):
    return {number: number for number in range(count)}


def x86(uname, word):
    order = {0: 0, 1: 3, 2: 1, 3: 2, 4: 6, 5: 7, 6: 5, 7: 4, 8: 8} if word == 4 else \
        same(8) | {8: 16} | {16 + n: 8 + n for n in range(8)}
    return Machine("i386" if word == 4 else "x86_64", uname, word, order, 8, 7)


def arm(uname):
    return Machine("arm", uname, 4, same(16), 15, 13)


def riscv(word):
    return Machine(f"riscv{word * 8}", f"riscv{word * 8}", word, same(32) | {0: 32}, 0, 2)


def powerpc(name, word, big_endian):
    return Machine(name, name, word, same(32) | {32: 64, 36: 67}, 32, 1, big_endian)


def mips(name, word, big_endian):
    return Machine(name, "mips64" if word == 8 else "mips", word, same(32) | {0: 37}, 0, 29, big_endian)


AARCH64 = Machine("aarch64", "aarch64", 8, same(33), 32, 31)


class Debugger:
    def __init__(self, machine, program):
        self.machine, self.pending = machine, b""
        path = f"{program}.socket"
        self.process = subprocess.Popen([f"qemu-{machine.qemu}", "-g", path, program], stderr=subprocess.DEVNULL)
        self.socket = socket.socket(socket.AF_UNIX)
        for _ in range(2000):
            if self.socket.connect_ex(path) == 0:
                break
            time.sleep(0.01)
        self.socket.settimeout(60)
        # Only after this does older QEMU answer for single registers.
        self.ask("qXfer:features:read:target.xml:0,100")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.socket.close()

    def ask(self, request):
        self.socket.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
        while b"#" not in self.pending[:-2]:
            data = self.socket.recv(65536)
            assert data, f"QEMU ended on {request}"
            self.pending += data
        reply, _, rest = self.pending.partition(b"#")
        self.pending = rest[2:]
        return reply.partition(b"$")[2].decode()

    def registers(self):
        """By perf's bit, in its order."""
        digits, block = self.machine.word * 2, self.ask("g")
        order = "big" if self.machine.big_endian else "little"

        def value(number):
            text = self.ask(f"p{number:x}") if number >= 64 else block[number * digits:(number + 1) * digits]
            return int.from_bytes(bytes.fromhex(text), order)

        return {bit: value(number) for bit, number in sorted(self.machine.perf_from_gdb.items())}

    def memory(self, start, end):
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(1024, end - at):x}")) for at in range(start, end, 1024))

    def step(self, signal=0):
        self.ask(f"vCont;S{signal:02x}" if signal else "s")
