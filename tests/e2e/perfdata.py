"""Writes perf.data files whose right answers are known by construction."""
import struct
import subprocess

IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW, BRANCHES, REGS, STACK, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 4, 5, 7, 8, 10, 11, 12, 13, 16)
)
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
DEFERRED = 2**64 - 640
CPU_CLOCK, PAGE_FAULTS, CONTEXT_SWITCHES, DUMMY, BPF_OUTPUT = 0, 2, 3, 9, 10
LOAD_BIAS = 0x5500000000


def padded(text):
    data = text.encode(errors="surrogateescape") + b"\0"
    return data + b"\0" * (-len(data) % 8)


class Recording:
    """Records are kept in the order of the calls. Each gets the next millisecond unless it is given a `time`."""

    def __init__(self, arch="x86_64", big_endian=False):
        self.order = ">" if big_endian else "<"
        self.events, self.records, self.now = [], [], 10**9
        self.features = {3: self.string("bench"), 4: self.string("6.1.0-test")}
        if arch:
            self.features[6] = self.string(arch)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def event(self, config=CPU_CLOCK, kind=1, fields=CALLCHAIN, registers=0, read_format=0, branches=0, flags=0,
              stack_copy=0, period=1000):
        """Returns the event's id. The first sample adds a cpu-clock event if there is none."""
        fields |= IDENTIFIER | IP | TID | TIME | CPU | PERIOD
        flag_bytes = (flags | 1 << 18).to_bytes(8, "little")
        if self.order == ">":
            flag_bytes = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flag_bytes)
        attr = self.pack("IIQQQQ", kind, 112, config, period, fields, read_format) + flag_bytes
        attr += bytes(24) + self.pack("QQI", branches, registers, stack_copy) + bytes(20)
        self.events.append((attr, fields))
        return len(self.events)

    def name_events(self, *names):
        self.features[12] = self.pack("II", len(names), 112) + b"".join(
            self.events[i][0] + self.pack("I", 1) + self.string(name) + self.pack("Q", i + 1)
            for i, name in enumerate(names)
        )

    def record(self, kind, body, misc=0):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def tick(self, time):
        self.now = self.now + 10**6 if time is None else time
        return self.now

    def side_record(self, kind, body, misc=0, pid=0, tid=None, time=None):
        self.record(kind, body + self.pack("iiQIIQ", pid, tid or pid, self.tick(time), 0, 0, 0), misc)

    def name(self, pid, name, tid=None, **stamp):
        self.side_record(3, self.pack("ii", pid, tid or pid) + padded(name), pid=pid, **stamp)

    def fork(self, pid, parent, tid=None, kind=7):
        self.side_record(kind, self.pack("iiiiQ", pid, parent, tid or pid, parent, 0), pid=pid)

    def map(self, pid, path, start, size, offset=0, misc=USER, build_id=None, inode=0, flags=0, **stamp):
        identity = self.pack("IIQQ", 0, 0, inode, 0)
        if build_id:
            identity, misc = (
                bytes([len(build_id) // 2, 0, 0, 0]) + bytes.fromhex(build_id.ljust(40, "0")),
                misc | 0x4000,
            )
        self.side_record(
            10,
            self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", 0, flags) + padded(path),
            misc,
            pid=pid,
            **stamp,
        )

    def map_elf(self, pid, path, elf, bias=LOAD_BIAS, with_id=True, **stamp):
        """Maps the code as the kernel would: ELF address A then lies at bias + A."""
        for offset, address, size in elf.segments:
            lead = address % 4096
            self.map(pid, path, bias + address - lead, -(-(lead + size) // 4096) * 4096, offset - lead, **stamp)
        if with_id and elf.build_id:
            self.build_id(path, elf.build_id)

    def build_id(self, path, hex_id, mode=USER):
        body = self.pack("i", -1) + bytes.fromhex(hex_id.ljust(40, "0")) + bytes([len(hex_id) // 2, 0, 0, 0])
        entry = self.pack("IHH", 0, mode | 0x8000, 36 + len(padded(path))) + body + padded(path)
        self.features[2] = self.features.get(2, b"") + entry

    def sample(
        self,
        pid,
        chain,
        tid=None,
        kernel=(),
        period=1000,
        cpu=0,
        event=1,
        time=None,
        counts=b"",
        raw=b"",
        branches=(),
        registers=(),
        abi=2,
        stack=b"",
        stack_room=None,
        simd=b"",
        cookie=None,
    ):
        """`chain` and `kernel` are leaf first."""
        if not self.events:
            self.event()
        fields = self.events[event - 1][1]
        body = self.pack("QQiiQIIQ", event, (kernel or chain)[0], pid, tid or pid, self.tick(time), cpu, 0, period)
        entries = ([IN_KERNEL, *kernel] if kernel else []) + ([IN_USER, *chain] if chain and not fields & STACK else [])
        if cookie:
            entries = ([IN_KERNEL, *kernel] if kernel else []) + [DEFERRED, cookie]
        room = len(stack) if stack_room is None else stack_room
        parts = {
            READ: counts,
            CALLCHAIN: self.pack(f"Q{len(entries)}Q", len(entries), *entries),
            RAW: self.pack("I", len(raw)) + raw,
            BRANCHES: self.pack("Q", len(branches)) + b"".join(self.pack("QQQ", *pair, 0) for pair in branches),
            REGS: self.pack(f"Q{len(registers)}Q", abi if registers else 0, *registers) + simd,
            STACK: self.pack("Q", room) + (stack.ljust(room, b"\0") + self.pack("Q", len(stack)) if room else b""),
        }
        self.record(
            9, body + b"".join(part for field, part in parts.items() if fields & field), KERNEL if kernel else USER
        )

    def deferred_chain(self, pid, cookie, chain, tid=None):
        self.side_record(22, self.pack(f"QQ{len(chain)}Q", cookie, len(chain), *chain), USER, pid=pid, tid=tid)

    def round(self):
        self.record(68, b"")

    def compress(self, kind=81, piece=100):
        """Replaces the records by one zstd stream in small pieces, so that records straddle them."""
        stream = subprocess.run(["zstd", "-c", "--no-check"], input=b"".join(self.records), capture_output=True).stdout
        self.records = []
        for at in range(0, len(stream), piece):
            part = stream[at : at + piece]
            self.record(kind, part if kind == 81 else self.pack("Q", len(part)) + part + bytes(-len(part) % 8))

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def file(self, killed=False, long_bits=64):
        if not self.events:
            self.event()
        ids = b"".join(self.pack("Q", number + 1) for number in range(len(self.events)))
        attrs = b"".join(attr + self.pack("QQ", 104 + 8 * number, 8) for number, (attr, _) in enumerate(self.events))
        data, start = b"".join(self.records), 104 + len(ids) + len(attrs)
        bits = sum(1 << feature for feature in self.features)
        bitmap = b"".join(
            self.pack("Q" if long_bits == 64 else "I", bits >> shift & 2**long_bits - 1)
            for shift in range(0, 256, long_bits)
        )
        head = (
            self.magic()
            + self.pack("8Q", 104, 128, 104 + len(ids), len(attrs), start, 0 if killed else len(data), 0, 0)
            + bitmap
        )
        table, sections = b"", b""
        for _, content in sorted(self.features.items()):
            table += self.pack("QQ", start + len(data) + 16 * len(self.features) + len(sections), len(content))
            sections += content
        return head + ids + attrs + data + (b"" if killed else table + sections)

    def pipe(self):
        def record(kind, body):
            return self.pack("IHH", kind, 0, 8 + len(body)) + body

        attrs = [record(64, attr + self.pack("Q", number + 1)) for number, (attr, _) in enumerate(self.events)]
        features = [record(80, self.pack("Q", bit) + content) for bit, content in self.features.items() if bit != 2]
        return self.magic() + self.pack("Q", 16) + b"".join(attrs + features + self.records)
