"""Writes scheduling traces, in each of ftrace's formats, whose right answers are known by construction."""
import re
import struct
import zlib
from collections import namedtuple

US, MS, SECOND = 10**3, 10**6, 10**9
HARD, SOFT = 0x08, 0x10
PAGE = 4096
Event = namedtuple("Event", "time cpu tid flags name values")

# The bits of prev_state since Linux 4.14, and before. "R+" is a thread that was preempted.
STATES = {"S": 1, "D": 2, "T": 4, "X": 0x10, "Z": 0x20, "I": 0x80, "R+": 0x100}
OLD_STATES = {"S": 1, "D": 2, "T": 4, "Z": 0x10, "x": 0x40, "K": 0x80, "N": 0x400, "R+": 0x800}
WAKE = [("char comm[16]", "16s"), ("pid_t pid", "i"), ("int prio", "i"), ("int target_cpu", "i")]
# Each field is a declaration and a struct code. "l" stands for the kernel's long.
FIELDS = {
    "sched_switch": [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"),
                     ("long prev_state", "l"), ("char next_comm[16]", "16s"), ("pid_t next_pid", "i"),
                     ("int next_prio", "i")],
    "sched_waking": WAKE,
    "sched_wakeup": WAKE,
    "sched_migrate_task": WAKE[:3] + [("int orig_cpu", "i"), ("int dest_cpu", "i")],
    "irq_handler_entry": [("int irq", "i"), ("__data_loc char[] name", "I")],
    "irq_handler_exit": [("int irq", "i")],
    "softirq_entry": [("unsigned int vec", "i")],
    "softirq_exit": [("unsigned int vec", "i")],
    "block_rq_issue": [("dev_t dev", "i")],
    "print": [("unsigned long ip", "l"), ("char buf[]", "0s")],
    "kernel_stack": [("long size", "l"), ("unsigned long caller[8]", "0s")],
}
KERNEL = {"schedule": 0x80001000, "io_schedule": 0x80002000, "read_block": 0x80003000, "end": 0x80004000}
KALLSYMS = "".join(f"{address:x} T {name}\n" for name, address in KERNEL.items())


class Trace:
    """Threads are {tid: (name, priority)}. Calls for one CPU come in time order."""

    def __init__(self, threads, cpus=2):
        self.threads, self.current, self.added = {0: ("swapper", 120)} | threads, [0] * cpus, []

    @property
    def events(self):
        return sorted(self.added, key=lambda event: (event.time, event.cpu))

    def add(self, time, cpu, name, *values, flags=0):
        self.added.append(Event(time, cpu, self.current[cpu], flags, name, values))

    def switch(self, time, cpu, tid, state="S"):
        old = self.current[cpu]
        (old_name, old_priority), (name, priority) = self.threads[old], self.threads[tid]
        self.add(time, cpu, "sched_switch", old_name, old, old_priority, state if old else "R", name, tid, priority)
        self.current[cpu] = tid

    def wake(self, time, cpu, tid, target=None, flags=0):
        name, priority = self.threads[tid]
        for event in "sched_waking", "sched_wakeup":
            self.add(time, cpu, event, name, tid, priority, cpu if target is None else target, flags=flags)

    def interrupt(self, time, cpu, length, name="arch_timer", wakes=None):
        """A thread is woken at the handler's end."""
        number = 11 if name == "arch_timer" else 40
        self.add(time, cpu, "irq_handler_entry", number, name, flags=HARD)
        if wakes:
            self.wake(time + length, cpu, wakes, flags=HARD)
        self.add(time + length, cpu, "irq_handler_exit", number, flags=HARD)

    def mark(self, time, cpu, text):
        self.add(time, cpu, "print", 0, text)

    def lose(self, cpu, start, end):
        """Drops a CPU's events between two times, as a full ring does."""
        kept = [event for event in self.added if event.cpu != cpu or not start <= event.time < end]
        self.added = kept + [Event(end - 1, cpu, 0, 0, "lost", (len(self.added) - len(kept),))]


def names_of(event):
    return [re.search(r"(\w+)(\[\d*\])?$", declaration)[1] for declaration, _ in FIELDS[event]]


def text_body(event):
    if event.name == "print":
        return f"tracing_mark_write: {event.values[1]}"
    if event.name == "kernel_stack":
        return "<stack trace>" + "".join(f"\n => {function}" for function in event.values)
    pairs = " ".join(f"{key}={value}" for key, value in zip(names_of(event.name), event.values))
    return f"{event.name}: " + pairs.replace(" next_comm=", " ==> next_comm=")


def text(trace, tgid=None, flags=True):
    """As the kernel prints it. With `tgid`, every thread is in that process."""
    lines = ["# tracer: nop", "#", "#           TASK-PID     CPU#  |||||  TIMESTAMP  FUNCTION"]
    for event in trace.events:
        if event.name == "lost":
            lines.append(f"CPU:{event.cpu} [LOST {event.values[0]} EVENTS]")
            continue
        name = trace.threads[event.tid][0] if event.tid else "<idle>"
        process = f"({tgid if event.tid else '-------':>7}) " if tgid else ""
        context = f"d.{'h' if event.flags & HARD else 's' if event.flags & SOFT else '.'}2. " if flags else ""
        lines.append(f"{name:>16}-{event.tid:<7} {process}[{event.cpu:03}] {context}"
                     f"{event.time // SECOND:5}.{event.time % SECOND // US:06}: {text_body(event)}")
    return "\n".join(lines) + "\n"


class Kernel:
    """The binary forms of one kernel."""

    def __init__(self, word=8, order="<", states=STATES, page=PAGE):
        self.word, self.order, self.states, self.page = word, order, states, page
        self.long = "q" if word == 8 else "i"
        self.ids = {name: 300 + word + 7 * number for number, name in enumerate(FIELDS)}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("l", self.long), *values)

    def header_page(self):
        start = 8 + self.word
        return (f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.word};\tsigned:1;\n"
                f"\tfield: char data;\toffset:{start};\tsize:{self.page - start};\tsigned:0;\n")

    def format(self, event):
        common = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
                  ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
        lines, offset = [f"name: {event}", f"ID: {self.ids[event]}", "format:"], 0
        for number, (declaration, code) in enumerate(common + FIELDS[event]):
            size = struct.calcsize("<" + code.replace("l", self.long))
            lines += [""] * (number == len(common))
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:0;")
            offset += size
        letters = ", ".join(f'{{ {bit:#x}, "{name}" }}' for name, bit in self.states.items() if name != "R+")
        shown = f'"%s", __print_flags(REC->prev_state, "|", {letters})' if event == "sched_switch" else '""'
        return "\n".join(lines) + f"\n\nprint fmt: {shown}\n"

    def payload(self, event):
        values, tail = list(event.values), b""
        if event.name == "sched_switch":
            values[3] = sum(self.states.get(letter, 0) for letter in values[3].split("|"))
        elif event.name == "irq_handler_entry":
            tail = values[1].encode() + b"\0"
            values[1] = len(tail) << 16 | 16
        elif event.name == "print":
            values[1], tail = "", values[1].encode() + b"\n\0"
        elif event.name == "kernel_stack":
            tail = b"".join(self.pack(self.long.upper(), KERNEL[function] + 8) for function in values)
            values = [len(values), ""]
        layout = "HBBi" + "".join(code for _, code in FIELDS[event.name])
        values = [value.encode() if isinstance(value, str) else value for value in values]
        data = self.pack(layout, self.ids[event.name], event.flags, 0, event.tid, *values) + tail
        return data + bytes(-len(data) % 4)

    def record(self, delta, payload):
        def word(kind, delta):
            return self.pack("I", kind << 27 | delta if self.order == ">" else delta << 5 | kind)

        extend = word(30, delta % 2**27) + self.pack("I", delta >> 27) if delta >> 27 else b""
        delta = 0 if extend else delta
        if len(payload) > 112:
            return extend + word(0, delta) + self.pack("I", len(payload) + 4) + payload
        return extend + word(len(payload) // 4, delta) + payload

    def pages(self, trace, cpu):
        """Returns a list of pages."""
        pages, lost, last = [], 0, 0
        for event in trace.events:
            if event.cpu != cpu or event.name == "lost":
                lost += event.values[0] if event.cpu == cpu else 0
                continue
            record = self.record(event.time - last, self.payload(event))
            if not pages or lost or len(pages[-1][2]) + len(record) > self.page - 24:
                pages.append([event.time, lost, b""])
                record, lost = self.record(0, self.payload(event)), 0
            pages[-1][2] += record
            last = event.time
        return [(self.pack("Ql", time, len(data) - (2**30 if lost else 0)) + data + self.pack("l", lost))
                .ljust(self.page, b"\0") for time, lost, data in pages]

    def cpu_data(self, trace):
        return [b"".join(self.pages(trace, cpu)) for cpu in range(len(trace.current))]

    def tracefs(self, trace):
        """Returns {path: content}."""
        files = {"events/header_page": self.header_page(), "trace_clock": "local [mono]\n", "kallsyms": KALLSYMS}
        files |= {f"events/some/{event}/format": self.format(event) for event in FIELDS}
        return files | {f"per_cpu/cpu{cpu}/trace_pipe_raw": data for cpu, data in enumerate(self.cpu_data(trace))}

    def sized(self, content, code="Q"):
        return self.pack(code, len(content)) + content.encode()

    def start(self, version):
        return b"\x17\x08\x44tracing" + version + bytes([0, self.order == ">", self.word]) + self.pack("I", self.page)

    def parts(self):
        """The headers, ftrace's formats, the other formats, kallsyms, printk's formats and the command lines."""
        def formats(events):
            return self.pack("I", len(events)) + b"".join(self.sized(self.format(event)) for event in events)

        own = ["print", "kernel_stack"]
        return [b"header_page\0" + self.sized(self.header_page()) + b"header_event\0" + self.sized(""), formats(own),
                self.pack("I", 1) + b"sched\0" + formats([event for event in FIELDS if event not in own]),
                self.sized(KALLSYMS, "I"), self.sized("", "I"), self.sized("")]

    def tracing_data(self):
        """The feature of a perf.data."""
        return self.start(b"0.6") + b"".join(self.parts())

    def dat6_head(self, sizes, date=None):
        """All that comes before the pages, whose sizes by CPU are given."""
        option = self.pack("H", 1) + self.sized(f"{date:#x}\0", "I") if date else b""
        head = self.start(b"6") + b"".join(self.parts()) + self.pack("I", len(sizes))
        head += b"options  \0" + option + bytes(2) + b"flyrecord\0"
        start = offset = -(-(len(head) + 16 * len(sizes)) // self.page) * self.page
        for size in sizes:
            head += self.pack("QQ", offset, size)
            offset += size
        return head.ljust(start, b"\0")

    def dat6(self, trace, date=None):
        data = self.cpu_data(trace)
        return self.dat6_head([len(pages) for pages in data], date) + b"".join(data)

    def dat7(self, trace, compressed=True):
        def block(data):
            packed = zlib.compress(data)
            return self.pack("II", len(packed), len(data)) + packed

        def section(number, content, is_packed=compressed):
            return self.pack("HHIQ", number, is_packed, 0, len(content)) + content

        def option(number, content):
            return self.pack("HI", number, len(content)) + content

        head = self.start(b"7") + (b"zlib\0" if compressed else b"none\0") + b"\0"
        body, options = b"", b""
        for number, part in enumerate(self.parts(), 16):
            options += option(number, self.pack("Q", len(head) + 8 + len(body)))
            body += section(number, block(part) if compressed else part)
        start, data, table = len(head) + 8 + len(body), b"", b""
        for cpu in range(len(trace.current)):
            pages = self.pages(trace, cpu)
            stored = b"".join(map(block, pages) if compressed else pages)
            data += bytes(-(start + 16 + len(data)) % self.page)
            table += self.pack("IQQ", cpu, start + 16 + len(data), len(stored))
            data += (self.pack("I", len(pages)) if compressed else b"") + stored
        body += section(3, data)
        options += option(3, self.pack("Q", start) + b"\0mono\0" + self.pack("II", self.page, len(trace.current))
                          + table)
        return head + self.pack("Q", len(head) + 8 + len(body)) + body + section(0, options + option(0, bytes(8)),
                                                                                 False)


CONTROL, HOG, LOGGER, MAPPER, PLANNER, WORKER = 101, 102, 103, 104, 105, 106
THREADS = {CONTROL: ("control", 49), HOG: ("can-rx 0", 19), LOGGER: ("log pid=1 [x]-2", 89), MAPPER: ("mapper", 69),
           PLANNER: ("planner", 120), WORKER: ("kworker/0:1", 120)}
START, PERIOD, LATENCY, WORK = 100 * SECOND, 10 * MS, 20 * US, MS


def control_loop(plants=None, cycles=60, markers=True):
    """A 100 Hz loop on CPU 0. `plants` is {cycle: function}. Each function is called in the middle of its cycle's work
    with the trace and the time, and returns the time at which the work goes on. Overrun periods are skipped."""
    trace, due = Trace(THREADS), START
    trace.dues = []
    for cpu, tid in (0, HOG), (0, LOGGER), (0, MAPPER), (0, WORKER), (1, PLANNER), (0, CONTROL):
        trace.switch(START - 9 * MS, cpu, tid)
    for cpu in 0, 1:
        trace.switch(START - 9 * MS, cpu, 0)
    for cycle in range(cycles):
        trace.dues.append(due)
        trace.interrupt(due - 2 * US, 0, 2 * US, wakes=CONTROL)
        trace.switch(now := due + LATENCY, 0, CONTROL)
        if markers:
            trace.mark(now, 0, "B|100|cycle")
            trace.mark(now + 100 * US, 0, "B|100|compute")
        now += WORK // 2
        now = (plants[cycle](trace, now) if cycle in (plants or {}) else now) + WORK // 2
        if markers:
            trace.mark(now - 100 * US, 0, "E")
            trace.mark(now, 0, "E|100")
        trace.switch(now, 0, 0)
        due += -(-(now + 10 * US - due) // PERIOD) * PERIOD
    trace.interrupt(now, 1, 0)
    trace.end = now
    return trace


def preempted(length, by=HOG):
    def plant(trace, now):
        trace.wake(now, 0, by)
        trace.switch(now, 0, by, "R+")
        trace.switch(now + length, 0, CONTROL)
        return now + length
    return plant


def inversion(length):
    """The logger holds a lock, and runs for 1 ms after the mapper has had `length`."""
    def plant(trace, now):
        trace.wake(now, 0, LOGGER)
        trace.wake(now, 0, MAPPER)
        trace.switch(now, 0, MAPPER)
        trace.switch(now + length, 0, LOGGER)
        trace.wake(end := now + length + MS, 0, CONTROL)
        trace.switch(end, 0, CONTROL)
        return end
    return plant


def disk_read(length):
    def plant(trace, now):
        trace.add(now, 0, "block_rq_issue", 8)
        trace.switch(now, 0, 0, "D")
        trace.add(now, 0, "kernel_stack", "schedule", "io_schedule", "read_block")
        trace.interrupt(now + length - US, 0, US, "mmc0", wakes=CONTROL)
        trace.switch(now + length, 0, CONTROL)
        return now + length
    return plant
