"""Each of ftrace's formats, and perf's, gives the thread states that a constructed trace has."""
import json
import random
import re
import shutil
import unittest

import perfdata
import trace_files as made
from support import Case, sh
from trace_files import CONTROL, HOG, LATENCY, LOGGER, MS, START, US, WORK, Kernel

PLANTS = {10: made.preempted(25 * MS), 20: made.inversion(40 * MS), 30: made.disk_read(35 * MS)}
CYCLES = 40
KERNELS = {"arm64": Kernel(), "armhf": Kernel(4), "s390x": Kernel(8, ">"), "ppc": Kernel(4, ">", made.OLD_STATES)}


def perf_recording(trace, kernel):
    recording = perfdata.Recording(big_endian=kernel.order == ">")
    names = [name for name in made.FIELDS if name not in ("print", "kernel_stack")]
    numbers = {name: recording.event(kernel.ids[name], kind=2, fields=perfdata.RAW, period=1) for name in names}
    recording.features[1] = kernel.tracing_data()
    for event in trace.events:
        if event.name in numbers:
            recording.sample(event.tid, [], kernel=[1], cpu=event.cpu, event=numbers[event.name], time=event.time,
                             raw=kernel.payload(event))
        elif event.name == "lost":
            recording.side_record(2, recording.pack("QQ", 1, *event.values), time=event.time)
    return recording


class WithTraces(Case):
    def write_tree(self, name, files):
        for path, content in files.items():
            self.write(f"{name}/{path}", content)
        return name

    def every_format(self, trace, kernels=("arm64",)):
        yield self.write("trace.txt", made.text(trace))
        for name in kernels:
            kernel = KERNELS[name]
            yield self.write_tree(name, kernel.tracefs(trace))
            yield self.write(f"{name}-6.dat", kernel.dat6(trace))
            yield self.write(f"{name}-7.dat", kernel.dat7(trace, compressed=kernel.word == 8))
            yield self.write(f"{name}.data", perf_recording(trace, kernel).file())

    def threads(self, *args):
        return {row["tid"]: row for row in self.json("threads", *args, "--limit", 0)["threads"]}

    def rows(self, path, query):
        return [tuple(row.values()) for row in self.json("sql", path, query)["rows"]]

    def stalls(self, path):
        return [(stall["state"], stall["duration"])
                for stall in self.json("stalls", path, "--thread", CONTROL)["stalls"]]


class Formats(WithTraces):
    trace = made.control_loop(PLANTS, CYCLES)

    def check_control(self, path):
        threads = self.threads(path)
        runnable = CYCLES * LATENCY + 25 * MS
        expected = {"thread": "control", "running": CYCLES * WORK, "runnable": runnable, "blocked": 35 * MS,
                    "sleeping": self.trace.end - (START - 9 * MS) - CYCLES * WORK - runnable - 35 * MS,
                    "switches_in": 1 + CYCLES + 3, "wakeups": CYCLES + 2, "median_latency": LATENCY,
                    "max_latency": LATENCY, "max_latency_at": START}
        self.assertEqual({key: threads[CONTROL][key] for key in expected}, expected, path)
        self.assertEqual({(row["tid"], row["interrupt"]): row["count"] for row in threads[CONTROL]["woken_by"]},
                         {(None, "arch_timer"): CYCLES, (None, "mmc0"): 1, (LOGGER, None): 1}, path)
        self.assertEqual([row["tid"] for row in threads[CONTROL]["preempted_by"]], [HOG], path)
        self.assertEqual((threads[LOGGER]["thread"], threads[LOGGER]["max_latency"]), ("log pid=1 [x]-2", 40 * MS),
                         path)

    def test_every_format_word_size_and_byte_order(self):
        for path in self.every_format(self.trace, KERNELS):
            self.check_control(path)
        self.check_control(self.write("pipe.data", perf_recording(self.trace, Kernel()).pipe()))

    def test_a_kept_index_has_the_same(self):
        self.fieldprof("import", self.write("a.dat", Kernel().dat6(self.trace)), "-o", "one.db")
        self.check_control("one.db")
        self.fieldprof("import", self.write("b.txt", made.text(made.control_loop({9: made.preempted(MS * 12)}))), "-o",
                       "one.db")
        found = self.json("stalls", "one.db", "--thread", CONTROL)["stalls"]
        self.assertEqual([(stall["run"], stall["duration"] // MS, stall["cause"]) for stall in found],
                         [(1, 41, "priority-inversion"), (1, 35, "io"), (1, 25, "preempted"), (2, 12, "preempted")])

    def test_text_as_consoles_and_editors_save_it(self):
        clean = made.text(self.trace)
        stamped = "".join(f"[2026-03-03 10:00:01.123] {line}\r\n" for line in clean.splitlines())
        bare = "".join(line.strip() + "\n" for line in clean.splitlines()[3:])
        for number, text in enumerate([made.text(self.trace, tgid=100), made.text(self.trace, flags=False), stamped,
                                       bare,
                                       "\ufeff# cat trace\n" + clean.replace("\n", "\r\r\n") + "# "]):
            self.check_control(self.write(f"{number}.txt", text))
        self.assertEqual(self.threads("0.txt")[CONTROL]["pid"], 100)

    @unittest.skipUnless(shutil.which("trace-cmd"), "needs trace-cmd")
    def test_trace_cmd_reads_the_same_events_from_our_files(self):
        for name, data in ("6.dat", Kernel(4, ">").dat6(self.trace)), ("7.dat", Kernel().dat7(self.trace, False)):
            listing = sh("trace-cmd", "report", "-R", "-t", "-i", self.write(name, data))
            times = re.findall(r"\[00\d\].*? (\d+\.\d{9}):", listing)
            self.assertEqual(times, [f"{event.time // 10**9}.{event.time % 10**9:09}" for event in self.trace.events])

    def test_the_text_of_trace_cmd(self):
        path = self.write("report.txt", """cpus=1
          <idle>-0     [000]     5.000000000: sched_switch:         swapper/0:0 [120] R ==> a:1 b:7 [49]
           a:1 b-7     [000]     5.000001000: print:                tracing_mark_write: B|7|step
           a:1 b-7     [000]     5.000002000: sched_wakeup:         other:8 [120] CPU:000
           a:1 b-7     [000]     5.000003000: print:                tracing_mark_write: E
           a:1 b-7     [000]     5.000005000: sched_switch:         a:1 b:7 [49] D ==> other:8 [120]
""")
        threads = self.threads(path)
        self.assertEqual((threads[7]["thread"], threads[7]["running"], threads[8]["max_latency"]),
                         ("a:1 b", 5000, 3000))
        self.assertEqual(self.rows(path, "SELECT name, duration FROM markers"), [("step", 2000)])

    def test_kernel_stacks_are_named(self):
        for path in list(self.every_format(self.trace, ["ppc"]))[:-1]:
            blocked = next(stall for stall in self.json("stalls", path)["stalls"] if stall["state"] == "blocked")
            self.assertEqual([frame["function"] for frame in blocked["frames"]],
                             ["schedule", "io_schedule", "read_block"])

    def test_markers_interrupts_and_the_export(self):
        trace = made.Trace(made.THREADS)
        trace.switch(START, 0, CONTROL)
        trace.switch(START, 1, HOG)
        for at, cpu, text in [(1, 0, "E"), (2, 0, "B|100|a|b"), (3, 1, "B|100|other thread"), (4, 0, "S|100|job|7"),
                              (5, 0, "C|100|depth|-3"), (6, 0, "E"), (7, 1, "F|100|job|7"),
                              (8, 1, "late " + "x" * 200)]:
            trace.mark(START + at * US, cpu, text)
        trace.interrupt(START + 200 * MS, 1, 30 * US, "eth0")
        for path in list(self.every_format(trace))[:-1]:
            self.assertEqual(self.rows(path, "SELECT tid, kind, name, duration, value FROM markers ORDER BY seconds"),
                             [(CONTROL, "slice", "a|b", 4 * US, None), (HOG, "async", "job", 3 * US, None),
                              (CONTROL, "counter", "depth", 0, -3), (HOG, "message", "late " + "x" * 200, 0, None)])
            self.assertEqual(self.rows(path, "SELECT cpu, kind, number, name, seconds, duration FROM interrupts"),
                             [(1, "hardirq", 40, "eth0", 0.2, 30 * US)])
        self.assertEqual([(row["name"], row["total"]) for row in self.json("threads", path)["interrupts"]],
                         [("eth0", 30 * US)])
        events = json.loads(self.fieldprof("export", path, "--format", "trace").stdout)["traceEvents"]
        tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        self.assertEqual({(tracks[event["tid"]], event["name"], event["ts"], event["dur"])
                          for event in events if "dur" in event},
                         {("control", "a|b", 2, 4), ("control: state", "running", 0, 200030),
                          ("CPU 0", "control", 0, 200030),
                          ("can-rx 0: state", "running", 0, 200030), ("CPU 1", "can-rx 0", 0, 200030),
                          ("CPU 1: interrupts", "irq 40 (eth0)", 200000, 30)})

    def test_states_follow_the_letters_of_an_old_kernel(self):
        trace = made.Trace(made.THREADS, cpus=1)
        trace.switch(START, 0, CONTROL)
        for step, (state, following) in enumerate([("D|K", HOG), ("D|N", LOGGER), ("x", made.MAPPER), ("R+", 0)], 1):
            trace.switch(START + step * MS, 0, following, state)
        for path in self.every_format(trace, ["ppc"]):
            self.assertEqual(self.rows(path,
                                       "SELECT tid, state FROM thread_states WHERE state != 'running' ORDER BY tid"),
                             [(CONTROL, "blocked"), (HOG, "sleeping"), (made.MAPPER, "runnable")], path)

    def test_a_clock_that_counts_ticks_is_refused(self):
        files = Kernel().tracefs(self.trace) | {"trace_clock": "local [x86-tsc] mono\n"}
        self.assertIn("x86-tsc, counts ticks", self.refusal("threads", self.write_tree("ticks", files)))


class Damage(WithTraces):
    def test_no_state_bridges_lost_events(self):
        trace = made.control_loop(PLANTS, CYCLES)
        start, end = trace.dues[5] + 5 * MS, trace.dues[15] - MS
        trace.lose(0, start, end)
        trace.interrupt(start + 20 * MS, 1, US)
        for path in self.every_format(trace, ["arm64", "ppc"]):
            inside = f"SELECT * FROM thread_states WHERE time < {end - 1} AND time + duration > {start}"
            self.assertEqual(self.rows(path, inside), [], path)
            self.assertEqual(self.stalls(path), [("sleeping", 41 * MS), ("blocked", 35 * MS)], path)
            gate = self.fieldprof("stalls", path, "--fail-on", "latency=1s", status=1)
            self.assertIn("is incomplete (lost-", gate.stderr)

    def test_a_ring_that_wrapped_starts_where_every_cpu_is_whole(self):
        trace = made.control_loop(cycles=CYCLES)
        trace.lose(0, 0, trace.dues[10] - MS)
        for path in list(self.every_format(trace))[:-1]:
            self.assertEqual(self.threads(path)[CONTROL]["running"], (CYCLES - 10) * WORK, path)
            self.assertEqual(self.caveats(path)["lost-earlier-events"]["severity"], "note")
            self.fieldprof("stalls", path, "--fail-on", "stall")

    def test_lines_that_a_console_dropped_make_no_stall(self):
        trace = made.control_loop(cycles=CYCLES, markers=False)
        trace.added = [event for event in trace.added if not trace.dues[5] + MS <= event.time < trace.dues[9] - MS]
        path = self.write("trace.txt", made.text(trace))
        self.assertEqual(self.stalls(path), [])
        self.assertIn("a context switch is missing", self.caveats(path)["lost-events"]["what"])

    def test_a_cut_file_gives_its_sound_part(self):
        trace, kernel = made.control_loop(PLANTS, 100), Kernel()
        for name, data in [("txt", made.text(trace).encode()), ("6", kernel.dat6(trace)), ("7z", kernel.dat7(trace)),
                           ("7", kernel.dat7(trace, False))]:
            cut = {"txt": data.find(b"next_pid", len(data) * 2 // 3), "7z": -300}.get(name, -2 * made.PAGE)
            path = self.write(f"cut.{name}", data[:cut])
            self.assertIn(("runnable", 25 * MS), self.stalls(path), name)
            self.assertEqual(self.caveats(path)["damaged-trace"]["severity"], "incomplete", name)

    def test_a_thread_that_is_woken_for_a_missing_cpu_has_no_stall(self):
        trace = made.control_loop({10: made.preempted(25 * MS)}, CYCLES)
        trace.wake(trace.dues[3] + 100 * US, 0, made.PLANNER, target=1)
        trace.switch(trace.dues[3] + 200 * US, 1, made.PLANNER)
        stalls = self.json("stalls", self.write("cut.dat", Kernel().dat6(trace)[: -made.PAGE]))["stalls"]
        self.assertEqual([(stall["tid"], stall["duration"]) for stall in stalls], [(CONTROL, 25 * MS)])

    def test_a_damaged_page_is_a_gap(self):
        trace = made.control_loop(cycles=CYCLES)
        data = bytearray(Kernel().dat6(trace))
        data[-3 * made.PAGE + 9] = 0xff
        self.assertEqual(self.stalls(self.write("bad.dat", data)), [])
        self.assertEqual(self.caveats("bad.dat")["damaged-trace"]["count"], 1)

    def test_no_changed_byte_does_harm(self):
        trace = made.control_loop({2: made.inversion(30 * MS), 4: made.disk_read(30 * MS)}, 12)
        chance = random.Random(1)
        for number in range(16):
            data = bytearray((Kernel().dat6, Kernel(4, ">").dat7)[number % 2](trace))
            for place in chance.sample([at for at, byte in enumerate(data) if byte], 12):
                data[place] = chance.randrange(256)
            self.fieldprof("stalls", self.write(f"{number}.dat", data), status=(0, 2))
