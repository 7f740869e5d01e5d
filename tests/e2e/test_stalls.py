"""`stalls` finds what was planted in a constructed trace, names its cause, and finds nothing else."""
import random

import perfdata
import trace_files as made
from support import TOP, Case
from test_ftrace import perf_recording
from test_perf import WithProgram
from trace_files import CONTROL, HOG, LATENCY, LOGGER, MAPPER, MS, PLANNER, START, US, WORK, WORKER, Kernel


def wait_for(steps, state="S"):
    """The loop waits while `steps(trace, now)` goes on, which wakes it and returns the time."""
    def plant(trace, now):
        trace.switch(now, 0, 0, state)
        end = steps(trace, now) + US
        trace.switch(end, 0, CONTROL)
        return end
    return plant


def planner_works(length):
    def steps(trace, now):
        trace.switch(now, 1, PLANNER)
        trace.wake(now + length, 1, CONTROL, target=0)
        trace.switch(now + length, 1, 0)
        return now + length
    return steps


def timer(length):
    def steps(trace, now):
        trace.interrupt(now + length - US, 0, US, wakes=CONTROL)
        return now + length
    return steps


class WithLoop(Case):
    def loop(self, plants=None, **options):
        self.trace = made.control_loop(plants, **options)
        return self.write(f"{len(list(self.dir.iterdir()))}.dat", Kernel().dat6(self.trace))

    def stalls(self, path, *args):
        return self.json("stalls", path, "--limit", 0, "--thread", CONTROL, *args)["stalls"]


class Causes(WithLoop):
    def check(self, plant, state, length, cause, culprit, through=(), interrupt=None):
        for markers in True, False:
            stalls = self.stalls(self.loop({30: plant}, markers=markers))
            self.assertEqual([(stall["state"], stall["state_time"], stall["cause"], (stall["culprit"] or {}).get("tid"),
                               [link["tid"] for link in stall["through"]], stall["interrupt"], stall["slice"])
                              for stall in stalls],
                             [(state, length, cause, culprit, list(through), interrupt, "compute"
                               if markers else None)])
        return stalls[0]

    def test_preemption(self):
        stall = self.check(made.preempted(25 * MS), "runnable", 25 * MS, "preempted", HOG)
        self.assertEqual((stall["start"], stall["duration"]), (self.trace.dues[30] + LATENCY + WORK // 2, 25 * MS))

    def test_priority_inversion(self):
        self.check(made.inversion(40 * MS), "sleeping", 41 * MS, "priority-inversion", MAPPER, [LOGGER])

    def test_a_lock_wait_that_is_shorter_than_the_ordinary_sleep(self):
        self.check(wait_for(planner_works(7 * MS)), "sleeping", 7 * MS, "running", PLANNER)

    def test_a_chain_of_wakers_across_cpus(self):
        def steps(trace, now):
            trace.switch(now, 1, PLANNER)
            trace.wake(now + 30 * MS, 1, LOGGER, target=0)
            trace.switch(now + 30 * MS, 1, 0)
            trace.switch(now + 30 * MS + US, 0, LOGGER)
            trace.wake(now + 31 * MS, 0, CONTROL)
            return now + 31 * MS
        self.check(wait_for(steps), "sleeping", 31 * MS, "running", PLANNER, [LOGGER])

    def test_a_lock_holder_that_sleeps(self):
        def steps(trace, now):
            trace.interrupt(now + 20 * MS - US, 1, US, wakes=PLANNER)
            return planner_works(MS)(trace, now + 20 * MS)
        self.check(wait_for(steps), "sleeping", 21 * MS, "timer", PLANNER, interrupt="arch_timer")

    def test_a_disk(self):
        self.check(made.disk_read(35 * MS), "blocked", 35 * MS, "io", None, interrupt="mmc0")

    def test_a_kernel_worker_that_completes_io_is_not_to_blame(self):
        def steps(trace, now):
            trace.interrupt(now + 20 * MS - US, 0, US, "mmc0", wakes=WORKER)
            trace.switch(now + 20 * MS, 0, WORKER)
            trace.wake(now + 21 * MS, 0, CONTROL)
            return now + 21 * MS
        self.check(wait_for(steps, "D"), "blocked", 21 * MS, "io", None, interrupt="mmc0")

    def test_an_overrun_with_a_brief_preemption(self):
        self.check(lambda trace, now: made.preempted(30 * US)(trace, now + 12 * MS) + 12 * MS, "running",
                   24 * MS + WORK, "running", CONTROL)

    def test_an_interrupt_storm(self):
        def plant(trace, now):
            for number in range(200):
                trace.interrupt(now + number * 100 * US, 0, 90 * US, "eth0")
            return now + 20 * MS
        self.check(plant, "running", 20 * MS + WORK, "interrupt", None, interrupt="eth0")

    def test_runnable_while_the_cpu_is_idle(self):
        self.check(wait_for(lambda trace, now: now + 50 * MS - US, "R+"), "runnable", 50 * MS, "idle-cpu", None)

    def test_stalls_in_many_small_pieces(self):
        def repeated(piece):
            def plant(trace, now):
                for _ in range(10):
                    now = piece(trace, now) + 20 * US
                return now
            return plant
        self.check(repeated(made.preempted(3 * MS)), "runnable", 30 * MS + LATENCY, "preempted", HOG)
        self.check(repeated(made.disk_read(2 * MS)), "blocked", 20 * MS, "io", None, interrupt="mmc0")

    def test_the_queue_that_a_thread_waited_in_counts_not_the_cpu_that_it_got(self):
        def plant(trace, now):
            trace.switch(now, 0, HOG, "R+")
            trace.add(now + 20 * MS, 1, "sched_migrate_task", "control", CONTROL, 49, 0, 1)
            trace.switch(now + 20 * MS, 1, CONTROL)
            trace.switch(now + 20 * MS, 1, 0, "R+")
            trace.switch(now + 20 * MS, 0, CONTROL)
            return now + 20 * MS
        self.check(plant, "runnable", 20 * MS, "preempted", HOG)


class WhatIsUsual(WithLoop):
    def test_several_ordinary_kinds_of_wait(self):
        chance = random.Random(1)
        plants = {cycle: lambda trace, now: now + chance.randrange(3000) * US for cycle in range(200)}
        plants |= {cycle: wait_for(planner_works(20 * MS)) for cycle in range(3, 200, 10)}
        plants |= {cycle: made.disk_read(8 * MS) for cycle in range(5, 200, 20)}
        plants |= {cycle: wait_for(timer(100 * MS)) for cycle in range(7, 200, 50)}
        self.assertEqual(self.stalls(self.loop(plants, cycles=200)), [])
        plants[103] = wait_for(planner_works(45 * MS))
        self.assertEqual([stall["duration"] for stall in self.stalls(self.loop(plants, cycles=200))], [45 * MS])

    def test_a_thread_that_waits_for_work_has_no_stall(self):
        trace, chance, now = made.Trace(made.THREADS), random.Random(2), START
        for _ in range(2000):
            now += int(chance.expovariate(1 / (5 * MS)) if chance.random() < 0.998 else 900 * MS) + 200 * US
            trace.interrupt(now, 0, US, "eth0", wakes=PLANNER)
            trace.switch(now + 10 * US, 0, PLANNER)
            trace.switch(now + 100 * US, 0, 0)
        self.assertIn("No stall in", self.fieldprof("stalls", self.write("server.dat", Kernel().dat6(trace))).stdout)

    def test_a_missed_period_is_a_stall_however_often_it_happens(self):
        self.assertEqual(len(self.stalls(self.loop({cycle: made.preempted(25 * MS) for cycle in range(5, 60, 5)}))), 11)

    def test_lock_waits_and_overruns_that_cost_a_cycle_now_and_then(self):
        for plant in wait_for(planner_works(30 * MS)), made.disk_read(30 * MS), lambda trace, now: now + 30 * MS:
            self.assertEqual(len(self.stalls(self.loop(dict.fromkeys([9, 14, 40, 47, 71, 90], plant), cycles=100))), 6)

    def test_one_stall_among_thousands_of_cycles(self):
        stalls = self.stalls(self.loop({1500: made.preempted(6 * MS)}, cycles=2100, markers=False))
        self.assertEqual([(stall["duration"], stall["usual"]) for stall in stalls], [(6 * MS, LATENCY)])

    def test_min_and_time(self):
        path = self.loop({20: made.preempted(2 * MS), 40: made.preempted(3 * MS)})
        self.assertEqual(self.stalls(path), [])
        self.assertEqual([stall["duration"] for stall in self.stalls(path, "--min", "1ms")], [3 * MS, 2 * MS])
        self.assertEqual([stall["duration"] for stall in self.stalls(path, "--min", "1ms", "--time", "0.1-0.3")],
                         [2 * MS])

    def test_a_loop_that_never_comes_back(self):
        trace = made.control_loop()
        trace.interrupt(trace.end + 500 * MS, 1, 0)
        self.assertIn("control slept for at least 500 ms",
                      self.fieldprof("stalls", self.write("hang.txt", made.text(trace))).stdout)

    def test_a_filtered_trace_keeps_its_thread_s_stall_and_invents_none(self):
        def wakes_planner(trace, now):
            trace.wake(now, 0, PLANNER, target=1)
            trace.switch(now + LATENCY, 1, PLANNER)
            trace.switch(now + 100 * US, 1, 0)
            return now

        for cycles in [2, 50], range(2, 20):
            trace = made.control_loop(dict.fromkeys(cycles, wakes_planner) | {30: made.preempted(25 * MS)})
            lines = [line for line in made.text(trace).splitlines(keepends=True) if "control" in line]
            report = self.json("stalls", self.write(f"{len(cycles)}.txt", "".join(lines)), "--limit", 0)
            self.assertEqual([(stall["tid"], stall["duration"]) for stall in report["stalls"]], [(CONTROL, 25 * MS)])
            self.assertIn("lost-events", [caveat["kind"] for caveat in report["trust"]["caveats"]])

    def test_the_summary_counts_together_only_stalls_in_one_state(self):
        def naps(trace, now):
            trace.switch(now, 0, 0)
            trace.wake(now + 40 * MS, 0, CONTROL)
            trace.switch(now + 40 * MS, 0, CONTROL)
            return now + 40 * MS

        trace = made.control_loop({10: naps, 20: naps, 30: made.preempted(25 * MS)})
        # Without wake-ups and the switches of others, no stall has a known cause.
        trace.added = [event for event in trace.added if not event.name.startswith("sched_wak")]
        trace.added = [event._replace(values=event.values[:4] + ("swapper", 0, 120))
                       if event.name == "sched_switch" and event.values[5] == HOG else event for event in trace.added
                       if event.name != "sched_switch" or event.values[1] != HOG or event.values[5] == CONTROL]
        found = [found["headline"] for found in self.json("summary", self.write("t", made.text(trace)))["conclusions"]]
        self.assertRegex("\n".join(found), r"slept for 40.0 ms.* of 2 such stalls.*\n.*waited for a CPU for 25.0 ms")

    def test_a_wrong_thread_is_answered_with_the_right_ones(self):
        self.assertRegex(self.refusal("stalls", self.loop(), "--thread", "nosuch"), "nosuch; choose from: .*control")

    def test_the_summary_tells_an_inversion_once(self):
        conclusions = self.json("summary", self.loop({30: made.inversion(40 * MS)}))["conclusions"]
        self.assertEqual([(found["kind"], found["thread"]) for found in conclusions], [("stall", "control")])
        self.assertRegex(conclusions[0]["headline"], "41.0 ms .*priority inversion.* mapper ")
        self.assertEqual(self.json("summary", self.loop())["conclusions"], [])


class Deadlines(WithLoop):
    def test_missed_cycles_are_divided_into_parts_that_add_up(self):
        path = self.loop({20: made.inversion(40 * MS), 40: made.preempted(9 * MS), 50: made.preempted(8 * MS)})
        for how in ["--thread", "control"], ["--slice", "cyc*"], []:
            report = self.json("stalls", path, "--deadline", "10ms", *how)
            self.assertEqual((report["cycles"], report["missed_count"]), (60, 2), how)
            self.assertEqual(
                [(cycle["cycle"], cycle["start"], cycle["duration"],
                  [(part["duration"], part["state"], part["culprit_tid"]) for part in cycle["parts"]])
                 for cycle in report["missed"]],
                [(21, self.trace.dues[20], 41 * MS + WORK + LATENCY,
                  [(40 * MS, "sleeping", MAPPER), (MS, "sleeping", LOGGER), (WORK, "running", CONTROL),
                   (LATENCY, "runnable", None)]),
                 (41, self.trace.dues[40], 9 * MS + WORK + LATENCY,
                  [(9 * MS, "runnable", HOG), (WORK, "running", CONTROL), (LATENCY, "runnable", None)])], how)
        inner = self.json("stalls", path, "--deadline", "9ms", "--slice", "compute")["missed"]
        self.assertEqual([cycle["duration"] for cycle in inner], [41 * MS + 800 * US, 9 * MS + 800 * US])

    def test_gates(self):
        path = self.loop({30: made.inversion(40 * MS)})
        for status, *words in [(0, "latency=20us", "--thread", "control"), (1, "latency=19us", "--thread", "control"),
                               (1, "latency=39ms"), (1, "stall"), (0, "stall=41ms"), (1, "stall=40ms"),
                               (1, "missed", "--deadline", "10ms"), (0, "missed", "--deadline", "0.05s")]:
            self.fieldprof("stalls", path, "--fail-on", *words, status=status)
        for words, message in [(["--fail-on", "latency=2"], "expected latency=TIME"),
                               (["--deadline", "10"], "such as 10ms"),
                               (["--slice", "cycle"], "needs --deadline"), (["--wall-clock"], "time of day"),
                               (["--deadline", "1ms", "--slice", "none"], "no slice matches")]:
            self.assertIn(message, self.refusal("stalls", path, *words))
        self.assertIn("no scheduling trace", self.refusal("stalls", TOP / "samples/leaky.tar.gz"))

    def test_no_gate_passes_on_nothing(self):
        path = self.loop()
        self.fieldprof("stalls", path, "--fail-on", "stall", "--time", "0.1-60", "--cpu", "0,7")
        for command in ["stalls", path, "--fail-on", "stall"], ["threads", path]:
            self.assertRegex(self.refusal(*command, "--time", "50-60"), r"only \d+ ms of trace")
            self.assertIn("--cpu 7", self.refusal(*command, "--cpu", 7))
        self.assertIn("Stalls are not known", self.fieldprof("summary", path, "--cpu", 7).stdout)
        self.trace.threads[900] = ("late", 120)
        self.trace.switch(self.trace.end + 100 * MS, 1, 900)
        self.trace.switch(self.trace.end + 101 * MS, 1, 0)
        result = self.fieldprof("stalls", self.write("late.txt", made.text(self.trace)), "--fail-on", "stall",
                                "--thread", "late", "--time", "0-0.1", status=1)
        self.assertIn("Stalls are not known", result.stdout)

    def test_wall_clock(self):
        trace = made.control_loop({30: made.preempted(25 * MS)})
        # The trace starts at 2026-03-03 10:00:00 UTC.
        path = self.write("dated.dat", Kernel().dat6(trace, date=(1772532000 - 100) * 10**6))
        self.assertIn("at: 2026-03-03 10:00:00.300520 +0000", self.fieldprof("stalls", path, "--wall-clock").stdout)


class OffCpu(WithProgram):
    """Recordings of one process, as `fieldprof-collect perf --off-cpu` makes them."""

    def record(self, with_tracepoints):
        recording, kernel, trace = self.started(), Kernel(), made.Trace({10: ("app", 49), 77: ("hog", 9)}, cpus=1)
        recording.event(flags=1 << 26)
        switches = recording.event(perfdata.CONTEXT_SWITCHES)
        recording.features[1] = kernel.tracing_data()
        numbers = {name: recording.event(kernel.ids[name], kind=2, fields=perfdata.RAW, period=1)
                   for name in (["sched_switch", "sched_waking"] if with_tracepoints else [])}

        self.system = made.Trace({}, cpus=1)

        def log():
            for event in trace.added:
                if event.name in numbers:
                    recording.sample(event.tid, [], kernel=[1], event=numbers[event.name], time=event.time,
                                     raw=kernel.payload(event))
            self.system.added += trace.added
            trace.added = []

        def wait(now, function, asleep, runnable, holder=0):
            trace.current = [10]
            trace.switch(now, 0, holder, "S" if asleep else "R+")
            log()
            recording.sample(10, self.chain(function, "main"), event=switches, time=now)
            recording.side_record(14, b"", 0x2000 if asleep else 0x6000, pid=10, time=now)
            trace.interrupt(now + asleep, 0, 0, wakes=10 if asleep else None)
            log()
            trace.switch(now + asleep + runnable, 0, 10)
            self.system.added.append(trace.added.pop())
            recording.side_record(14, b"", pid=10, time=now + asleep + runnable)
            return now + asleep + runnable + WORK

        now = START
        for cycle in range(40):
            now = wait(now, "alpha", 9 * MS, 80 * MS if cycle == 20 else LATENCY, holder=77 * (cycle == 20))
            if cycle == 30:
                now = wait(now, "beta", 55 * MS, 0)
        return self.write("perf.data", recording.file()), *self.symbols

    def test_wake_ups_tell_a_late_start_from_a_long_sleep(self):
        recording = self.record(with_tracepoints=True)
        report = self.json("stalls", *recording)
        self.assertEqual([(stall["state"], stall["duration"], stall["culprit_tid"], stall["frames"][0]["function"])
                          for stall in report["stalls"]],
                         [("runnable", 80 * MS, 77, "alpha"), ("sleeping", 55 * MS, None, "beta")])
        self.assertEqual({site["function"]: (site["count"], site["median"], site["worst"])
                          for site in report["wait_sites"]},
                         {"alpha": (40, 9 * MS, 9 * MS), "beta": (1, 55 * MS, 55 * MS)})
        self.assertEqual(self.top("function", *recording, "--event", "off-cpu", value="self"),
                         {"alpha": 40 * 9 * MS + 39 * LATENCY + 80 * MS, "beta": 55 * MS})

    def test_the_collector_s_second_recording_joins_the_first(self):
        recording = self.record(with_tracepoints=False)
        self.write("scheduling/wakeups.data", perf_recording(self.system, Kernel()).file())
        report = self.json("stalls", self.dir, *recording[1:], "--thread", 10)
        self.assertEqual([(stall["state"], stall["duration"], stall["culprit_tid"], stall["frames"][0]["function"])
                          for stall in report["stalls"]],
                         [("runnable", 80 * MS, 77, "alpha"), ("sleeping", 55 * MS, 10, "beta")])
        self.assertNotIn("no-wakeups", [caveat["kind"] for caveat in report["trust"]["caveats"]])
        self.assertEqual(len(self.json("info", self.dir)["runs"]), 1)

    def test_without_them_the_report_says_so(self):
        recording = self.record(with_tracepoints=False)
        self.assertRegex(" ".join(self.fieldprof("stalls", *recording).stdout.split()),
                         "wake-ups were not recorded.*app slept for 89.0 ms in alpha.*may have been waiting for a CPU")
        thread = self.json("threads", *recording)["threads"][0]
        self.assertEqual([thread[key] for key in ("wakeups", "max_latency", "blocked")], [None] * 3)
        self.assertIn("cannot pass", self.fieldprof("stalls", *recording, "--fail-on", "latency=1s", status=1).stderr)
