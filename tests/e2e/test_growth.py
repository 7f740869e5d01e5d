"""Heap profiles over time: their importers, the sites that keep growing, and the gate."""
import gzip
import math
import os
import re

from heap_files import DHAT, call_in, gperftools_dump, heaptrack_of, jemalloc_dump
from support import TOP, Case, sh
from test_massif import profile
from valgrind_files import as_users_save

DECOYS = {"constant": lambda tick: 900, "cache": lambda tick: min(9 * tick, 500), "churn": lambda tick: tick % 2,
          "sawtooth": lambda tick: 20 * (tick % 23)}
# One block of 100 bytes a second.
LEAK = {"leak": lambda tick: tick}
LEAK_RATE = 360000
SMALL = heaptrack_of({"keep": lambda tick: tick, "blink": lambda tick: [0, 9, 0, 0][tick]}, 4)


class HeapCase(Case):
    def costs(self, *args):
        return self.top("event,function", *args, value="self")

    def growth(self, *args):
        return [(site["function"], site["bytes_per_hour"]) for site in self.json("heap", *args, "--growth")["growth"]]


class Growth(HeapCase):
    def test_only_the_leak_is_listed_and_leads_the_summary(self):
        path = self.write("h", heaptrack_of(DECOYS | LEAK, 200))
        site, = self.json("heap", path, "--growth")["growth"]
        self.assertEqual([site[key] for key in ("function", "file", "line", "first", "last", "bytes_per_hour")],
                         ["leak", "app.c", 60, 0, 19900, LEAK_RATE])
        first = self.json("summary", path)["conclusions"][0]
        self.assertEqual((first["kind"], first["path"]), ("growth", ["main", "leak"]))
        self.assertIn("352 KiB an hour", first["headline"])

    def test_a_steady_program_raises_nothing(self):
        path = self.write("h", heaptrack_of(DECOYS, 200))
        self.assertIn("No allocation site keeps growing", self.fieldprof("heap", path, "--fail-on", "growth").stdout)
        self.assertNotIn("growth", [conclusion["kind"] for conclusion in self.json("summary", path)["conclusions"]])

    def test_a_shared_site_is_judged_by_each_caller(self):
        hidden = {"flush;push": lambda tick: 3000 * (tick % 70 > 9), "remember;push": LEAK["leak"]}
        self.assertEqual(self.growth(self.write("a", heaptrack_of(hidden, 200))), [("push", LEAK_RATE)])
        self.assertEqual(self.json("summary", "a")["conclusions"][0]["path"], ["main", "remember", "push"])
        replaced = {"load;push": lambda tick: 200 - tick, "refresh;push": LEAK["leak"]}
        self.assertEqual(self.growth(self.write("b", heaptrack_of(replaced, 200))), [])

    def test_a_process_that_was_stopped_at_the_end_has_not_levelled_off(self):
        self.assertEqual(self.growth(self.write("h", heaptrack_of(LEAK, 50) + f"c {10**6:x}\n")), [("leak", LEAK_RATE)])

    def test_the_gate(self):
        text = heaptrack_of(LEAK, 50)
        path = self.write("h", text)
        for rule, status in ("growth", 1), ("growth=350K", 1), ("growth=353K", 0), ("growth=x", 2), ("leaks", 2):
            self.fieldprof("heap", path, "--fail-on", rule, status=status)
        for unproven, cause in (DHAT, "detailed snapshots"), (text + "+ ", "incomplete"):
            done = self.fieldprof("heap", self.write("u", unproven), "--fail-on", "growth=1G", status=1)
            self.assertIn(cause, done.stderr)

    def test_massif_has_no_hourly_rate_without_a_clock(self):
        snapshots = [(n, 0, f"detailed\nn1: {n} (heap)\n n0: {n} 0x401: grab (app.c:3)\n") for n in range(50, 999, 50)]
        self.assertEqual(self.growth(self.write("a", profile(*snapshots))), [("grab", 5 * 3600000)])
        self.assertEqual(self.growth(self.write("b", profile(*snapshots, unit="i"))), [("grab", None)])
        self.assertIn("no clock", self.fieldprof("heap", "b", "--fail-on", "growth=1G", status=1).stderr)

    def test_a_start_up_with_most_of_the_instructions_hides_no_leak(self):
        for start_up in 2500, 9000:
            sizes = [(0, 8)] + [(start_up + n, n) for n in range(50, 999, 50)]
            text = profile(*[(n, 0, f"detailed\nn1: {n} (heap)\n n0: {n} 0x401: grab (app.c:3)\n") for _, n in sizes],
                           unit="i")
            times = iter(time for time, _ in sizes)
            path = self.write("m", re.sub(r"(?m)^time=\d+", lambda _: f"time={next(times)}", text))
            self.assertIn("fastest in grab", self.fieldprof("heap", path, "--fail-on", "growth", status=1).stderr)

    def test_two_snapshots_are_compared(self):
        path = self.write("h", heaptrack_of({"up": lambda tick: tick, "same": lambda _: 5, "down": lambda t: 9 - t}, 9))
        changes = self.json("heap", path, "--compare", "first,last")["changes"]
        self.assertEqual([(row["function"], row["before"], row["after"], row["change"]) for row in changes],
                         [("up", 0, 800, 800), ("down", 900, 100, -800)])
        self.assertIn("two snapshots", self.refusal("heap", path, "--compare", "3"))
        self.assertIn("--compare 99", self.refusal("heap", path, "--compare", "3,99"))


class Importers(HeapCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.root = cls.shared / "root"
        (cls.root / "opt").mkdir(parents=True)
        sh("gcc", "-O1", "-g", "-o", cls.root / "opt/app", TOP / "tests/e2e/programs/grower.c")
        os.link(cls.root / "opt/app", cls.root / "opt/my app")
        cls.calls = {name: call_in(cls.root / "opt/app", name) for name in ("load_map", "open_session")}

    def test_heaptracks_events(self):
        self.assertEqual(self.costs(self.write("h", SMALL)), {
            ("peak", "keep"): 200, ("peak", "blink"): 900, ("leaked", "keep"): 300, ("allocations", "keep"): 3,
            ("allocations", "blink"): 9, ("allocated", "keep"): 300, ("allocated", "blink"): 900})

    def test_the_raw_form_is_named_here_however_it_is_compressed(self):
        text = heaptrack_of({self.calls["open_session"]: LEAK["leak"]}, 40, is_raw=True)
        sh("zstd", "-q", self.write("h", text))
        for path in "h", "h.zst", self.write("h.gz", gzip.compress(text.encode())):
            self.assertEqual(self.growth(path, "--sysroot", self.root), [("open_session", LEAK_RATE)])

    def test_a_file_that_ends_early_gives_what_it_holds(self):
        text = heaptrack_of(LEAK, 400)
        for path in self.write("h", text[:-3]), self.write("h.gz", gzip.compress(text.encode())[:-40]):
            (function, rate), = self.growth(path)
            self.assertEqual((function, round(rate / LEAK_RATE, 1)), ("leak", 1))
            self.assertEqual(self.caveats(path)["truncated"]["severity"], "incomplete")
        self.assertIn("cut short", self.refusal("top", self.write("d", DHAT[:-50])))

    def test_dhats_events(self):
        costs = self.costs(self.write("d", DHAT))
        self.assertEqual({event: cost for (event, function), cost in costs.items() if function == "parse"}, {
            "total-bytes": 500, "total-blocks": 5, "peak-bytes": 200, "peak-blocks": 2, "end-bytes": 100,
            "end-blocks": 1, "read-bytes": 7, "written-bytes": 9})
        self.assertEqual([(row["time"], row["heap"]) for row in self.json("heap", "d")["snapshots"]],
                         [(400, 264), (900, 100)])
        self.assertIn("mode is 'Heap'", self.refusal("top", self.write("e", DHAT.replace('"heap"', '"Heap"'))))

    def test_jemallocs_samples_are_scaled(self):
        path = self.write("j", jemalloc_dump({self.calls["load_map"]: (2, 4096)}, 8192))
        self.assertEqual(self.costs(path, "--sysroot", self.root)["inuse_space", "load_map"],
                         round(4096 / (1 - math.exp(-2048 / 8192))))

    def test_a_series_of_dumps_is_a_heap_over_time(self):
        for n in range(1, 13):
            sites = {self.calls["load_map"]: (1, 10**6), self.calls["open_session"]: (n, 4000 * n)}
            os.utime(self.write(f"g/app.{n:04}.heap", gperftools_dump(sites)), (0, 10**9 + 60 * n))
            os.utime(self.write(f"j/jeprof.7.{n}.i{n}.heap", jemalloc_dump(sites, 1)), (0, 10**9))
        self.assertEqual(self.growth("g", "--sysroot", self.root), [("open_session", 240000)])
        self.assertEqual(self.costs("g", "--sysroot", self.root)["alloc_objects", "open_session"], 24)
        self.assertIn("3.91 KiB per dump", self.fieldprof("summary", "j", "--sysroot", self.root).stdout)

    def test_they_read_the_same_however_they_were_saved(self):
        sites = {self.calls["load_map"]: (2, 4096)}
        for text in SMALL, DHAT, gperftools_dump(sites), jemalloc_dump(sites, 8192):
            expected = self.costs(self.write("clean", text), "--sysroot", self.root)
            for way, saved in as_users_save(text):
                self.assertEqual(self.costs(self.write(way, saved), "--sysroot", self.root), expected, way)
