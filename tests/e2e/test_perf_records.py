"""Records and layouts of newer perfs, losses, and code in anonymous memory."""
import perfdata
from perfdata import LOAD_BIAS, Recording
from support import bundle_members, write_tar
from test_perf import TEXT, WithProgram, kallsyms

MILLISECOND = 10**6
APPENDED = 2**64 - 2**32


class Losses(WithProgram):
    def counts(self, lost=(), lost_samples=(), filtered=()):
        recording = self.usual()
        for count in lost:
            recording.side_record(2, recording.pack("QQ", 1, count))
        for misc, counts in (0, lost_samples), (0x8000, filtered):
            for count in counts:
                recording.side_record(13, recording.pack("Q", count), misc, time=0)
        caveats = self.caveats(self.write("perf.data", recording.file()), *self.symbols)
        return {kind: (caveat["count"], caveat["severity"]) for kind, caveat in caveats.items()}

    def test_a_loss_that_is_written_twice_counts_once(self):
        self.assertEqual(self.counts(lost=[20, 9], lost_samples=[29]), {"lost-records": (29, "loss")})

    def test_the_kernels_count_covers_a_loss_at_the_very_end(self):
        self.assertEqual(self.counts(lost=[20], lost_samples=[20, 11]), {"lost-records": (31, "loss")})
        self.assertEqual(self.counts(lost_samples=[11]), {"lost-samples": (11, "loss")})

    def test_what_a_filter_dropped_is_not_lost(self):
        self.assertEqual(self.counts(filtered=[500]), {"filtered-samples": (500, "note")})

    def test_an_empty_recording_blames_the_counter_only_if_it_used_one(self):
        for kind, is_blamed in (0, True), (1, False):
            recording = Recording()
            recording.event(kind=kind)
            fix = self.caveats(self.write(f"{kind}.data", recording.file()))["no-samples"]["fix"]
            self.assertEqual("--event cpu-clock" in fix, is_blamed)


class SeveralKindsOfCore(WithProgram):
    def record(self, *names, file="perf.data", named=True):
        """The n-th event has 10 ** n samples, in alpha if it is the first and else in beta."""
        recording = Recording()
        for number, name in enumerate(names):
            pmu = "/" in name and 8 + [other.split("/")[0] for other in names].index(name.split("/")[0])
            recording.event(pmu << 32 | ("instructions" in name), kind=0)
        if named:
            recording.name_events(*names)
        self.started(recording)
        for number in range(len(names)):
            for _ in range(10**number):
                recording.sample(10, self.chain("beta" if number else "alpha", "main"), event=number + 1)
        return self.write(file, recording.file())

    def summed(self, data, *options):
        result = self.json("top", data, *options)
        return result["event"], result["samples"]

    def test_an_event_covers_all_clusters_and_each_can_be_chosen(self):
        little, big = "armv8_cortex_a55/cycles/", "armv8_cortex_a76/cycles/"
        data = self.record(little, big, "armv8_cortex_a55/instructions/")
        self.assertEqual(self.top("function", data, *self.symbols), {"alpha": 1, "beta": 10})
        for options, expected in [
            ([], ("cycles", 11)),
            (["-e", "cycles"], ("cycles", 11)),
            (["-e", big], (big, 10)),
            (["-e", "armv8_cortex_a55"], (little, 1)),
            (["-e", "instructions"], ("armv8_cortex_a55/instructions/", 100)),
        ]:
            self.assertEqual(self.summed(data, *options), expected)
        self.assertEqual(self.top("event", data, "-e", "cycles"), {little: 1, big: 10})

    def test_other_spellings_and_no_names_at_all(self):
        for names, expected in [
            (("cpu_atom/cycles/Pu", "cpu_core/cycles:Pu/"), ("cycles:u", 11)),
            (("armv8_pmuv3_0/cpu_cycles/", "armv8_pmuv3_1/cpu_cycles/"), ("cycles", 11)),
            (("cpu_atom/cycles/u", "cpu_core/cycles/k"), ("cpu_atom/cycles/u", 1)),
        ]:
            self.assertEqual(self.summed(self.record(*names, file=f"{len(expected[0])}.data")), expected)
        self.assertEqual(self.summed(self.record("a/cycles/", "b/cycles/", named=False)), ("cycles", 11))

    def test_nothing_counts_twice(self):
        self.assertEqual(self.summed(self.record("cycles", "a/cycles/", file="1.data")), ("cycles", 1))
        twice = self.record("a/cycles/", "b/cycles/", "a/cycles,period=5/")
        self.assertEqual(self.summed(twice), ("cycles", 11))

    def test_boards_with_one_kind_of_core_count_beside_those_with_two(self):
        self.fieldprof("import", self.record("a/cycles/", "b/cycles/"), self.record("cycles", file="one"), "-o", "db")
        self.assertEqual(self.summed("db"), ("cycles", 12))


class DeferredChains(WithProgram):
    def setUp(self):
        super().setUp()
        self.recording = self.started()
        self.recording.map(-1, "[kernel.kallsyms]_text", TEXT, 0x1000, TEXT, misc=perfdata.KERNEL)

    def stacks(self, *options):
        return self.folded(self.write("perf.data", self.recording.file()), *self.symbols, "--kallsyms",
                           self.write("kallsyms", kallsyms(TEXT)), *options)

    def test_samples_get_the_user_chain_with_their_thread_and_cookie(self):
        recording = self.recording
        recording.name(10, "other", tid=11)
        recording.sample(10, [], kernel=[TEXT + 0x100], cookie=5)
        recording.sample(10, [], tid=11, kernel=[TEXT + 0x100], cookie=5)
        recording.sample(10, [], kernel=[TEXT + 0x200, TEXT + 0x101], cookie=5)
        recording.deferred_chain(10, 5, self.chain("beta", "main"), tid=11)
        recording.deferred_chain(10, 5, self.chain("alpha", "beta", "main"))
        recording.sample(10, [], kernel=[TEXT + 0x100], cookie=5)
        recording.sample(10, self.chain("beta"), cookie=6)
        recording.deferred_chain(10, 6, self.chain("beta", "main"))
        self.assertEqual(self.stacks(), {"app;main;beta;alpha;do_read": 2, "app;main;beta;alpha;do_read;copy_out": 1,
                                         "other;main;beta;do_read": 1, "app;main;beta": 1})
        self.assertFalse({"unknown-records", "cut-not-recorded"} & set(self.caveats("perf.data", *self.symbols)))

    def test_a_sample_whose_chain_never_came_keeps_its_cost_and_is_marked(self):
        self.recording.sample(10, self.chain("alpha"), cookie=1)
        self.recording.deferred_chain(10, 2, self.chain("beta", "main"))
        self.recording.sample(10, [], kernel=[TEXT + 0x100], cookie=3)
        mark = "app;[cut stack];[callers not recorded]"
        self.assertEqual(self.stacks(), {f"{mark};alpha": 1, f"{mark};do_read": 1})
        self.assertEqual(self.caveats("perf.data", *self.symbols)["cut-not-recorded"]["share"], 1)

    def test_a_wait_gets_the_chain_that_comes_after_its_end(self):
        recording = self.recording
        recording.event(perfdata.CONTEXT_SWITCHES)
        recording.sample(10, [], kernel=[TEXT + 0x100], cookie=9)
        recording.side_record(14, b"", 0x2000, pid=10)
        recording.side_record(14, b"", pid=10)
        recording.deferred_chain(10, 9, self.chain("beta", "main"))
        self.assertEqual(self.stacks("--event", "off-cpu"), {"app;main;beta;do_read": 1})


class BpfOffCpu(WithProgram):
    def start(self, fields):
        recording = Recording()
        recording.event()
        recording.event(perfdata.BPF_OUTPUT, fields=fields)
        recording.name_events("cpu-clock", "offcpu-time")
        self.started(recording).name(10, "worker", tid=11)
        for _ in range(101):
            recording.sample(10, self.chain("alpha", "main"), period=MILLISECOND)
        return recording

    def raw_wait(self, recording, ids, duration, time):
        chain = [perfdata.IN_USER, *self.chain("beta", "main")]
        raw = recording.pack("7Q", ids[0] << 32 | ids[1], duration, len(chain), *chain, 0) + bytes(4)
        recording.sample(0, [], kernel=[1], event=2, period=1, time=time, raw=raw)

    def check(self, recording, waited):
        bundle = bundle_members({"runs/1/run": "tool=perf\n", "runs/1/perf.data": recording.file()})
        for data in self.write("perf.data", recording.file()), write_tar(self.dir / "run.tar.gz", bundle):
            self.assertEqual(self.json("info", data)["runs"][0]["duration"], 100 * MILLISECOND)
            self.assertEqual(self.top("function", data, *self.symbols, "--time", "0-1"), {"alpha": 101})
            waits = self.top("pid,thread,function", data, *self.symbols, "--event", "offcpu-time", value="self")
            self.assertEqual(waits, {(10, "worker", "beta"): waited})
            self.assertEqual(self.top("function", data, *self.symbols, "-e", "off-cpu", value="self"), {"beta": waited})
            self.assertIn(" ms", self.fieldprof("top", data, "--event", "offcpu-time").stdout)

    def test_sums_in_the_older_layout(self):
        recording = self.start(perfdata.CALLCHAIN)
        recording.sample(10, self.chain("beta", "main"), tid=11, event=2, period=80 * MILLISECOND, time=APPENDED)
        self.check(recording, 80 * MILLISECOND)
        self.assertEqual(self.caveats("perf.data")["off-cpu-without-time"]["count"], 1)

    def test_sums_and_single_waits_in_the_raw_layout(self):
        recording = self.start(perfdata.RAW)
        self.raw_wait(recording, (10, 11), 30 * MILLISECOND, recording.now)
        self.raw_wait(recording, (11, 10), 50 * MILLISECOND, APPENDED + 1)
        self.check(recording, 80 * MILLISECOND)
        timed = self.top("function", "perf.data", *self.symbols, "--event", "offcpu-time", "--time", "0.08-",
                         value="self")
        self.assertEqual(timed, {"beta": 20 * MILLISECOND})


class AnonymousCode(WithProgram):
    HUGE_PAGE = 2 << 20
    LIBRARY = 0x7F0000000000

    def modules(self, recording, *addresses):
        for address in addresses:
            recording.sample(10, [address])
        return self.top("module,function", self.write("perf.data", recording.file()), *self.symbols)

    def test_a_programs_code_keeps_its_names_in_anonymous_memory(self):
        recording, page = self.started(), self.chain("alpha")[0] & -4096
        recording.map(10, "//anon", page, 4096, misc=perfdata.USER | 0x2000)
        recording.map(10, "//anon", page, 1 << 20)
        self.assertEqual(self.modules(recording, *self.chain("alpha"), page + 0x80000),
                         {("/opt/app", "alpha"): 1, ("/tmp/perf-10.map", None): 1})

    def test_in_a_library_only_whole_huge_pages_are_taken_for_a_copy(self):
        recording = self.started()
        recording.map(10, "/lib/big.so", self.LIBRARY, 4 * self.HUGE_PAGE)
        recording.map(10, "/anon_hugepage (deleted)", self.LIBRARY, self.HUGE_PAGE)
        recording.map(10, "//anon", self.LIBRARY + 2 * self.HUGE_PAGE, 8192)
        self.assertEqual(self.modules(recording, self.LIBRARY, self.LIBRARY + 2 * self.HUGE_PAGE),
                         {("/lib/big.so", None): 1, ("/tmp/perf-10.map", None): 1})

    def test_code_that_was_moved_before_perf_attached(self):
        recording, moved = Recording(), self.chain("alpha")[0] & -4096
        offset = self.elf.offset("alpha") & -4096
        recording.map(10, "/opt/app", moved - 4096, 4096, offset - 4096)
        recording.map(10, "//anon", moved, 4096)
        recording.map(10, "/opt/app", moved + 4096, 4096, offset + 4096)
        self.assertEqual(self.modules(recording, *self.chain("alpha")), {("/opt/app", "alpha"): 1})

    def test_after_exec_the_old_programs_addresses_are_free(self):
        recording = self.started()
        recording.side_record(3, recording.pack("ii", 10, 10) + perfdata.padded("node"), 0x2000, pid=10)
        recording.map(10, "/bin/node", self.LIBRARY, 4096)
        recording.map(10, "//anon", LOAD_BIAS, 1 << 20)
        self.assertEqual(self.modules(recording, *self.chain("alpha")), {("/tmp/perf-10.map", None): 1})

    def test_a_jit_map_names_code_whatever_its_mapping_is_called(self):
        recording, shared, private = self.started(), 1, 2
        mappings = [("/memfd:doublemapper (deleted)", shared), ("/dev/shm/code", shared), ("[anon_shmem:jit]", shared),
                    ("/tmp/ffi4Xk (deleted)", shared), ("[anon:v8]", private), ("/app/Model.dll", private),
                    ("/lib/later.so", private)]
        for number, (path, flags) in enumerate(mappings):
            recording.map(10, path, self.LIBRARY + number * 4096, 4096, flags=flags)
            recording.sample(10, [self.LIBRARY + number * 4096])
        self.write("root/tmp/perf-10.map", f"{self.LIBRARY:x} 10000 compiled\n")
        self.assertEqual(self.top("module,function", self.write("perf.data", recording.file()), "--sysroot", "root"),
                         {("/tmp/perf-10.map", "compiled"): 6, ("/lib/later.so", None): 1})

    def test_a_binary_at_hand_is_no_jits_code_however_it_is_mapped(self):
        self.write("perf-10.map", f"{LOAD_BIAS:x} 100000 stale\n")
        for flags in 1, 2:
            recording = Recording()
            recording.map(10, "/bin/host", self.LIBRARY, 4096)
            recording.map_elf(10, "/opt/app", self.elf, with_id=False, flags=flags)
            recording.sample(10, self.chain("alpha"))
            data = self.write(f"{flags}.data", recording.file())
            self.assertEqual(self.top("function", data, *self.symbols, "--symbols", "perf-10.map"), {"alpha": 1})
