"""What a watch says at home, and the collector's watch, heaptrack and dhat on real processes."""
import os
import signal
import unittest
from pathlib import Path

from board import BoardCase, wait_for
from heap_files import process, watch_log
from support import TOP, Case, sh
from valgrind_files import as_users_save, marks

GROWER = TOP / "tests/e2e/programs/grower.c"
DAY = 86400


class Growing:
    def growing(self, path):
        """{(pid, gauge): row}"""
        return {(row["pid"], row["gauge"]): row for row in self.json("heap", path, "--growth")["gauges"]}


class AtHome(Case, Growing):
    def test_it_says_what_grows_how_fast_and_until_when(self):
        path = self.write("w", watch_log(25, lambda hour: [
            process(7, heap=1000 + 500 * hour, virtual=9000 + 500 * hour), process(8, "gateway", sockets=20 * hour),
            process(9, "caged", anon=100 * hour, cgroup=1024 * (1016 + 4800))],
            lambda hour: {"MemAvailable": 60000 + 600 * (24 - hour)}))
        self.assertEqual({key: (round(row["per_hour"]), round(row["seconds_to_limit"]))
                          for key, row in self.growing(path).items()},
                         {(7, "memory"): (512000, 5 * DAY), (8, "descriptors"): (20, (1024 - 483) * 180),
                          (9, "memory"): (102400, DAY)})
        caged, gateway, planner = self.json("summary", path)["conclusions"]
        self.assertRegex(caged["headline"], "mostly in anonymous mappings.* the limit of its cgroup, in 24 hours")
        self.assertRegex(gateway["headline"], "mostly in sockets, by 20 an hour: from 3 to 483 .* reaches 1,024")
        self.assertRegex(planner["headline"], "by 500 KiB an hour.* runs out of memory, in 5.0 days")
        self.assertRegex(planner["next_recording"], r"fieldprof-collect heaptrack .*pidof planner")
        self.fieldprof("heap", path, "--fail-on", "growth=501K", "--pid", 7)
        self.fieldprof("heap", path, "--fail-on", "growth=1G", "--pid", 8, status=1)

    def test_large_warm_and_busy_processes_raise_nothing(self):
        path = self.write("w", watch_log(48, lambda hour: [
            process(7, heap=400000), process(8, heap=9000 * min(hour, 20)), process(9, sockets=hour % 7 * 30),
            process(10, file=500 * hour)], lambda hour: {"SReclaimable": 4000 * hour}))
        self.assertEqual(self.json("summary", path)["conclusions"], [])
        self.assertIn("Nothing keeps growing", self.fieldprof("heap", path, "--fail-on", "growth").stdout)

    def test_restarts(self):
        leaking = self.write("a", watch_log(62, lambda hour: [process(7 + hour // 20, heap=900 * (hour % 20))]))
        conclusion, = self.json("summary", leaking)["conclusions"]
        self.assertRegex(conclusion["headline"], r"pid 9\).* by 900 KiB an hour.* restarted 3 times")
        warming = self.write("b", watch_log(50, lambda hour: [process(7 + hour // 40, heap=900 * min(hour % 40, 12))]))
        self.assertEqual(self.growing(warming), {})

    def test_the_kernel_and_what_no_process_explains(self):
        slab = self.write("a", watch_log(9, lambda _: [], lambda hour: {"SUnreclaim": 8000 + 2000 * hour},
                                         lambda hour: {"filp": 300, "skbuff_head_cache": 1900 * hour}))
        self.assertRegex(self.json("summary", slab)["conclusions"][0]["headline"], "slab .* mostly in skbuff_head")
        used = self.write("b", watch_log(9, lambda _: [process(7)], lambda hour: {"MemAvailable": 3000 * (9 - hour)}))
        self.assertEqual(list(self.growing(used)), [(None, "used memory")])

    def test_too_short_a_watch_proves_nothing(self):
        done = self.fieldprof("heap", self.write("w", watch_log(3, lambda _: [process(7)])), "--fail-on", "growth",
                              status=1)
        self.assertIn("too few samples", done.stdout)

    def test_torn_and_saved_logs(self):
        text = watch_log(9, lambda hour: [process(7, "my name=x", heap=500 * hour)])
        expected = self.growing(self.write("w", text))
        self.assertEqual(expected[7, "memory"]["process"], "my name=x")
        torn = text + "at 99999.00\nprocess pid=7 start=7 heap=1" + "\0" * 99
        for way, saved in [*as_users_save(text), ("torn", torn)]:
            self.assertEqual(self.growing(self.write(way, saved)), expected, way)
        self.assertEqual(self.caveats("torn")["unfinished-samples"]["count"], 1)


class OnBoard(BoardCase, Growing):
    tools = ("valgrind",)

    @staticmethod
    def compile(output, *options):
        sh("gcc", "-O1", "-g", "-o", output, GROWER)

    def samples(self):
        log = self.dir / "b.tar.raw/data/watch.log"
        return log.read_text().count("\nend\n") if log.exists() else 0

    def await_samples(self, count):
        wanted = self.samples() + count
        wait_for(lambda: self.samples() >= wanted)

    def of_processes(self, path):
        return {key for key in self.growing(path) if key[0]}

    def test_leaks_are_told_from_a_steady_process_after_a_power_cut(self):
        pids = {what: self.spawn(self.app, what, 10**6, 2000).pid for what in ("memory", "descriptors", "nothing")}
        watch = self.start("watch", "--pid", *pids.values(), "--interval", 0.1, "-o", "b.tar")
        self.await_samples(16)
        os.killpg(watch.pid, signal.SIGKILL)
        watch.communicate()
        self.finish(self.start("pack", "b.tar.raw", "-o", "b.tar"))
        self.assertEqual(self.of_processes("b.tar"), {(pids["memory"], "memory"), (pids["descriptors"], "descriptors")})

    def test_it_follows_a_restart(self):
        first = self.spawn(self.app, "nothing", 10**6, 9000)
        self.stand_in("systemctl", '#!/bin/sh\ncase $3 in LoadState) echo =loaded ;; Id) echo =a ;; '
                                   'MainPID) echo =$(cat "$HOME/pid") ;; esac\n')
        for target in ["--pid", first.pid], ["--service", "a"]:
            self.write("pid", str(first.pid))
            watch = self.start("watch", *target, "--interval", 0.1, "-o", "b.tar")
            self.await_samples(2)
            second = self.spawn(self.app, "nothing", 10**6, 9000)
            self.end(first)
            self.write("pid", str(second.pid))
            self.await_samples(3)
            watch.terminate()
            self.finish(watch)
            gauges = self.json("heap", "b.tar")["gauges"]
            self.assertEqual({row["pid"] for row in gauges}, {first.pid, second.pid, None})
            (self.dir / "b.tar").unlink()
            first = second

    def test_the_log_stays_within_its_size(self):
        self.collect("watch", "--interval", 0.1, "--max-size", "4K", "--duration", 2, "-o", "b.tar", "--",
                     self.app, "nothing", 10**6, 9000)
        self.assertLess(len(self.bundle().members["runs/1/watch.log"]), 4096)
        self.assertEqual(self.caveats("b.tar"), {})

    @unittest.skipUnless(Path("/usr/lib/heaptrack/libheaptrack_preload.so").exists(), "needs heaptrack's library")
    def test_heaptrack_names_the_leak_in_a_stripped_program(self):
        self.collect("heaptrack", "-o", "b.tar", "--", self.app, "memory", 500, 2000)
        self.assertIn(f"root{self.app}", self.bundle().members)
        sites = self.json("heap", "b.tar", "--symbols", self.debug, "--growth")["growth"]
        self.assertEqual([(site["function"], site["line"]) for site in sites], marks(GROWER.read_text(), "leaks"))
        self.assertEqual(self.top("function", "b.tar", "--symbols", self.debug, "--event", "leaked",
                                  value="self")["open_session"], 500 * 4000)
        self.assertIn("one process", self.collect("heaptrack", "--all", status=2))

    def test_dhat(self):
        self.collect("dhat", "-o", "b.tar", "--", self.app, "memory", 10, 0)
        costs = self.top("function", "b.tar", "--symbols", self.debug, value="self")
        self.assertEqual((costs["open_session"], costs["format_reply"]), (40000, 7000))
