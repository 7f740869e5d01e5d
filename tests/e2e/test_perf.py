"""The perf importer, on recordings that the tests write themselves."""
import itertools
import struct

import perfdata
import trace_files
from perfdata import KERNEL, LOAD_BIAS, Recording
from support import Case, Elf, sh
from valgrind_files import as_users_save

SOURCE = """
volatile int sink;
__attribute__((noinline)) void alpha(void) { sink = 1; sink = 2; }
__attribute__((noinline)) void beta(void) { alpha(); sink = 3; }
int main(void) { beta(); return sink; }
"""
TEXT = 0xFFFFFFFF81000000
KALLSYMS = """{0:x} T _text
{1:x} T do_read
{2:x} t copy_out
{3:x} T _etext
ffffffffc0001000 t ext4_map\t[ext4]
ffffffffc0001200 t ext4_sync\t[ext4]
"""


def kallsyms(text):
    return KALLSYMS.format(text, text + 0x100, text + 0x200, text + 0x300)


class WithProgram(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "app.c").write_text(SOURCE)
        sh("cc", "-O1", "-g", "-fpie", "-pie", "-Wl,--build-id", "app.c", "-o", "app", cwd=cls.shared)
        cls.elf = Elf(cls.shared / "app")
        cls.symbols = ["--symbols", cls.elf.path]

    def chain(self, *functions):
        """Leaf first; a caller's return address is just past its first byte."""
        return [LOAD_BIAS + self.elf.address(name) + (depth > 0) for depth, name in enumerate(functions)]

    def started(self, recording=None, pid=10):
        recording = recording or Recording()
        recording.name(pid, "app")
        recording.map_elf(pid, "/opt/app", self.elf)
        return recording

    def usual(self, **options):
        recording = self.started(Recording(**options))
        for _ in range(30):
            recording.sample(10, self.chain("alpha", "beta", "main"), period=100)
        for _ in range(10):
            recording.sample(10, self.chain("beta", "main"), period=500)
        return recording

    USUAL = {"app;main;beta;alpha": 30, "app;main;beta": 10}


class Layouts(WithProgram):
    def test_every_layout_gives_the_same_stacks(self):
        for big_endian, packing, layout in itertools.product((False, True), (None, 81, 83), ("file", "pipe", "stdin")):
            with self.subTest(big_endian=big_endian, packing=packing, layout=layout):
                recording = self.usual(big_endian=big_endian)
                if packing:
                    recording.compress(packing)
                if layout == "stdin":
                    done = self.fieldprof("export", "-", *self.symbols, "--format", "folded", input=recording.pipe())
                    self.assertEqual(done.stdout, "app;main;beta 5000\napp;main;beta;alpha 3000\n")
                else:
                    data = self.write("perf.data", getattr(recording, layout)())
                    self.assertEqual(self.folded(data, *self.symbols), self.USUAL)

    def test_a_32_bit_big_endian_writer_has_its_features_read(self):
        data = self.write("perf.data", self.usual(arch="ppc", big_endian=True).file(long_bits=32))
        run = self.json("info", data)["runs"][0]
        self.assertEqual((run["arch"], run["board"], run["kernel"]), ("ppc", "bench", "6.1.0-test"))

    def test_a_directory_is_merged_by_time(self):
        head, first, second = Recording(), Recording(), Recording()
        head.features[24] = head.pack("Q", 1)
        first.sample(10, self.chain("beta", "main"), time=5000)
        second.name(10, "app", time=1000)
        second.map_elf(10, "/opt/app", self.elf, time=2000)
        self.write("perf.data/data", head.file())
        self.write("perf.data/data.0", b"".join(first.records))
        self.write("perf.data/data.1", b"".join(second.records))
        self.assertEqual(self.folded("perf.data", *self.symbols), {"app;main;beta": 1})
        self.assertIn("missing-parts", self.caveats("perf.data/data"))

    def test_a_killed_recording_keeps_its_whole_records(self):
        data = self.write("perf.data", self.usual().file(killed=True)[:-5])
        self.assertEqual(self.folded(data, *self.symbols), self.USUAL | {"app;main;beta": 9})
        self.assertLessEqual({"killed-recording", "damaged-recording"}, set(self.caveats(data)))

    def test_a_cut_anywhere_is_refused_or_marked(self):
        whole = self.usual().file()
        for size in range(1, len(whole), 97):
            data = self.write("perf.data", whole[:size])
            done = self.fieldprof("info", data, "--format", "json", status=(0, 2))
            self.assertIn('"complete":false' if done.returncode == 0 else "perf.data", done.stdout + done.stderr, size)

    def test_what_is_skipped_or_lost_is_counted(self):
        recording = self.usual()
        recording.record(55, bytes(16))
        recording.record(55, bytes(8))
        recording.side_record(2, recording.pack("QQ", 1, 7))
        recording.side_record(13, recording.pack("Q", 6))
        recording.side_record(5, bytes(24))
        recording.record(71, recording.pack("Q", 24) + bytes(32))
        recording.records.append(b"\xff" * 24)
        recording.sample(10, self.chain("beta", "main"))
        data = self.write("perf.data", recording.file())
        counts = {kind: caveat["count"] for kind, caveat in self.caveats(data, *self.symbols).items()}
        self.assertEqual(counts, {"unknown-records": 2, "lost-records": 7, "throttled": 1})
        self.assertEqual(self.top("event", data), {"cpu-clock": 41})

    def test_an_empty_recording_says_so(self):
        self.assertIn("no-samples", self.caveats(self.write("perf.data", Recording().file())))

    def test_simpleperf_needs_no_binaries(self):
        def field(number, value):
            return (
                bytes([number << 3, value]) if isinstance(value, int) else bytes([number << 3 | 2, len(value)]) + value
            )

        old = b"/system/lib/a.so\0" + struct.pack("<IQIQI", 2, 0x40, 1, 0x50, 16) + b"draw\0" + struct.pack("<Q", 0x20)
        new = (
            field(1, b"/system/lib/a.so")
            + field(2, 2)
            + field(3, 0x40)
            + field(6, field(1, 0x20))
            + field(4, field(1, 0x50) + field(2, 16) + field(3, b"draw"))
        )
        for feature, content in (128, old), (132, new):
            recording = Recording("aarch64")
            recording.map(10, "/system/lib/a.so", 0x7000, 0x1000)
            recording.sample(10, [0x7034])
            recording.sample(10, [0x7044])
            recording.features[feature] = struct.pack("<I", len(content)) + content
            self.assertEqual(self.top("function", self.write("perf.data", recording.file())), {"draw": 1, None: 1})


class Events(WithProgram):
    def test_events_are_never_added_together(self):
        recording = self.started()
        recording.event(perfdata.DUMMY)
        faults, clock = recording.event(perfdata.PAGE_FAULTS, fields=0), recording.event()
        recording.sample(10, self.chain("alpha"), event=clock, period=70)
        recording.sample(10, self.chain("beta"), event=faults, period=3)
        data = self.write("perf.data", recording.file())
        self.assertEqual(self.top("function", data, *self.symbols, value="self"), {"beta": 3})
        self.assertEqual(self.top("function", data, *self.symbols, "--event", "cpu-clock", value="self"), {"alpha": 70})
        self.assertEqual(self.top("event", data, value="self"), {"page-faults": 3, "cpu-clock": 70})
        self.assertIn("page-faults, cpu-clock", self.refusal("top", data, "--event", "cycles"))

    def test_runs_that_lack_the_event_are_counted(self):
        faults = self.started()
        faults.event(perfdata.PAGE_FAULTS)
        faults.sample(10, self.chain("beta"))
        self.write("runs/a.data", self.usual().file())
        self.write("runs/b.data", faults.file())
        self.assertIn("1 of 2 perf runs are left out", self.fieldprof("top", "runs").stdout)

    def test_a_group_weighs_each_member_by_its_rise(self):
        recording = self.started()
        for config in perfdata.CPU_CLOCK, perfdata.PAGE_FAULTS:
            recording.event(config, fields=perfdata.READ, read_format=4 | 8)
        for function, clock, faults in ("alpha", 100, 0), ("beta", 250, 4), ("alpha", 300, 4):
            recording.sample(10, self.chain(function), counts=recording.pack("5Q", 2, clock, 1, faults, 2))
        self.assertEqual(
            self.top("event,function", self.write("perf.data", recording.file()), *self.symbols, value="self"),
            {("cpu-clock", "alpha"): 150, ("cpu-clock", "beta"): 150, ("page-faults", "beta"): 4},
        )

    def test_branch_records_give_the_stack(self):
        recording = self.started()
        recording.event(fields=perfdata.CALLCHAIN | perfdata.BRANCHES, branches=1 << 11)
        alpha, beta, main = (self.chain(name)[0] for name in ("alpha", "beta", "main"))
        recording.sample(10, [alpha], branches=[(beta, alpha), (main, beta)])
        self.assertEqual(
            self.folded(self.write("perf.data", recording.file()), *self.symbols), {"app;main;beta;alpha": 1}
        )

    def test_time_off_the_cpu_runs_from_the_switch_to_the_return(self):
        recording = self.started()
        recording.event()
        switches = recording.event(perfdata.CONTEXT_SWITCHES)
        for function, left, back in ("alpha", 2000, 2300), ("beta", 2400, 2450), ("alpha", 2500, None):
            recording.sample(10, self.chain(function, "main"), event=switches, time=left * 10**6)
            recording.side_record(14, b"", 0x2000, pid=10, time=left * 10**6 + 5)
            if back:
                recording.side_record(14, b"", pid=10, time=back * 10**6)
        recording.sample(11, [1], time=2600 * 10**6)
        waits = [self.write("perf.data", recording.file()), *self.symbols, "--event", "off-cpu"]
        self.assertEqual(self.top("function", *waits, value="self"), {"alpha": 400 * 10**6, "beta": 50 * 10**6})
        self.assertEqual(
            self.top("function", *waits, "--time", "0.1-0.42", value="self"),
            {"alpha": 200 * 10**6, "beta": 20 * 10**6},
        )

    def test_sched_switch_alone_suffices_when_every_cpu_is_watched(self):
        recording = self.started()
        kernel, trace = trace_files.Kernel(), trace_files.Trace({10: ("app", 120)})
        recording.event(config=kernel.ids["sched_switch"], kind=2, fields=perfdata.CALLCHAIN | perfdata.RAW)
        recording.features[1] = kernel.tracing_data()
        trace.switch(1, 0, 10)
        trace.switch(2, 0, 0)
        comes, leaves = map(kernel.payload, trace.events)
        recording.sample(10, self.chain("beta", "main"), raw=leaves, time=2 * 10**9)
        recording.sample(0, [], kernel=[TEXT], raw=comes, time=3 * 10**9)
        data = self.write("perf.data", recording.file())
        self.assertEqual(
            self.top("event,thread", data, value="self"),
            {("sched:sched_switch", "app"): 1000, ("sched:sched_switch", "swapper"): 1000, ("off-cpu", "app"): 10**9},
        )


class Processes(WithProgram):
    def modules(self, recording):
        return self.top("thread,module", self.write("perf.data", recording.file()))

    def test_maps_and_names_hold_from_their_time_on(self):
        recording = Recording()
        recording.name(10, "shell")
        recording.map(10, "/lib/first.so", 0x10000, 0x4000)
        recording.fork(11, 10)
        recording.fork(10, 10, tid=12)
        recording.map(10, "/lib/second.so", 0x11000, 0x1000)
        recording.sample(11, [0x11800])
        recording.name(11, "child")
        recording.sample(11, [0x11800])
        for address in 0x10800, 0x11800, 0x12800, 0x20000:
            recording.sample(10, [address], tid=12)
        self.assertEqual(
            self.modules(recording),
            {
                ("shell", "/lib/first.so"): 3,
                ("child", "/lib/first.so"): 1,
                ("shell", "/lib/second.so"): 1,
                ("shell", None): 1,
            },
        )

    def test_a_sample_may_come_a_round_before_its_map(self):
        recording = Recording()
        recording.sample(10, [0x10800], time=500)
        recording.round()
        recording.map(10, "/lib/late.so", 0x10000, 0x1000, time=400)
        recording.round()
        self.assertEqual(self.modules(recording), {(None, "/lib/late.so"): 1})

    def test_an_overwritten_ring_reaches_back_past_every_round(self):
        recording = Recording()
        recording.event(flags=1 << 27)
        for time, path in (100, "/lib/old.so"), (300, "/lib/new.so"):
            recording.map(10, path, 0x10000, 0x1000, time=time)
            recording.round()
            recording.round()
        for time in 400, 250, 200:
            recording.sample(10, [0x10800], time=time)
        self.assertEqual(self.modules(recording), {(None, "/lib/old.so"): 2, (None, "/lib/new.so"): 1})

    def test_build_ids_in_maps_tell_two_builds_at_one_path_apart(self):
        recording = Recording()
        for pid, build_id in (10, self.elf.build_id), (11, "ab" * 20):
            recording.map_elf(pid, "/opt/app", self.elf, with_id=False, build_id=build_id)
            recording.sample(pid, self.chain("alpha"))
        data = self.write("perf.data", recording.file())
        self.assertEqual(self.top("pid,function", data, *self.symbols), {(10, "alpha"): 1, (11, None): 1})

    def test_junk_at_the_end_of_a_chain_is_dropped_and_a_lone_leaf_is_marked(self):
        recording = self.started()
        recording.sample(10, self.chain("alpha", "beta", "main") + [1, 2**64 - 160, 77])
        recording.sample(10, self.chain("alpha") + [0x1234])
        recording.sample(10, self.chain(*["beta"] * 127))
        self.assertEqual(
            self.folded(self.write("perf.data", recording.file()), *self.symbols),
            {
                "app;main;beta;alpha": 1,
                "app;[cut stack];[no frame pointer];alpha": 1,
                "app;[cut stack];[too deep]" + ";beta" * 127: 1,
            },
        )

    def test_jit_code_is_named_by_its_map(self):
        recording = Recording()
        recording.map(10, "//anon", 0x40000, 0x1000)
        for address in 0x40010, 0x40030, 0x40800:
            recording.sample(10, [address])
        self.write("root/tmp/perf-10.map", "\ufeff40000 20 old\r\n0x40020 20 LazyCompile:* tick\r\n40000 20 new\r\n")
        self.assertEqual(
            self.top("function", self.write("perf.data", recording.file()), "--sysroot", "root"),
            {"new": 1, "LazyCompile:* tick": 1, None: 1},
        )

    def test_the_link_register_and_its_powerpc_twin_mend_a_leaf(self):
        self.write(
            "a.c",
            "volatile int s; __attribute__((noinline)) void leaf(void) { s++; }\n"
            "__attribute__((noinline)) void mid(void) { leaf(); s++; s++; s++; } void top(void) { mid(); s++; }",
        )
        for arch, target in ("aarch64", "aarch64-linux-gnu"), ("ppc64le", "powerpc64le-linux-gnu"):
            sh(
                "clang",
                f"--target={target}",
                "-fuse-ld=lld",
                "-O1",
                "-fasynchronous-unwind-tables",
                "-nostdlib",
                "-static",
                "-Wl,-e,top,--build-id",
                "a.c",
                "-o",
                arch,
                cwd=self.dir,
            )
            elf, recording = Elf(self.dir / arch), Recording(arch)
            leaf, mid, top = elf.address("leaf"), elf.address("mid") + 40, elf.address("top") + 12
            recording.event(fields=perfdata.CALLCHAIN | (perfdata.REGS if arch == "aarch64" else 0), registers=1 << 30)
            recording.map_elf(1, "/a", elf, bias=0)
            # In `mid`, the link register is left over from its call of `leaf`.
            recording.sample(1, [leaf, top] if arch == "aarch64" else [leaf, mid, top], registers=[mid])
            recording.sample(1, [mid, top] if arch == "aarch64" else [mid, mid, top], registers=[mid])
            data, index = self.write(f"{arch}.data", recording.file()), f"{arch}.db"
            self.fieldprof("import", data, "-o", index)
            self.assertEqual(self.caveats(index)["unchecked-callers"]["count"], 2)
            for source in data, index:
                self.assertEqual(self.folded(source, "--symbols", arch),
                                 {"[unknown];top;mid;leaf": 1, "[unknown];top;mid": 1}, source)
                self.assertNotIn("unchecked-callers", self.caveats(source, "--symbols", arch))


class Kernel(WithProgram):
    def recorded(self, build_id=None):
        recording = self.started()
        recording.map(-1, "[kernel.kallsyms]_text", 0, 2**64 - 1, TEXT, misc=KERNEL)
        recording.map(-1, "/lib/modules/6.1/ext4.ko", 0xFFFFFFFFC0001000, 0x1000, misc=KERNEL)
        recording.sample(10, self.chain("beta", "main"), kernel=[TEXT + 0x210, TEXT + 0x200])
        recording.sample(0, [], kernel=[0xFFFFFFFFC0001204])
        recording.sample(0, [], kernel=[TEXT + 0x400])
        return self.write("perf.data", recording.file())

    def test_kallsyms_names_the_kernel_and_its_modules(self):
        expected = {"app;main;beta;do_read;copy_out": 1, "swapper;ext4_sync": 1, "swapper;[kernel.kallsyms]": 1}
        for text in (
            kallsyms(TEXT),
            kallsyms(TEXT + 0x2A00000),
            *(text for name, text in as_users_save(kallsyms(TEXT)) if name != "colour"),
        ):
            self.assertEqual(self.folded(self.recorded(), *self.symbols, "--kallsyms", self.write("k", text)), expected)

    def test_a_table_that_cannot_be_the_right_one_gives_no_names(self):
        zeroed = "".join("0" * 16 + line[16:] + "\n" for line in kallsyms(TEXT).splitlines())
        moved = kallsyms(TEXT + 0x40).replace("c0001", "c0071")
        for text, reason in (zeroed, "kptr_restrict"), (moved, "another kernel"):
            options = [self.recorded(), "--kallsyms", self.write("k", text)]
            self.assertEqual(self.top("function", *options), {None: 3})
            self.assertIn(reason, self.module("[kernel.kallsyms]", *options)["reason"])

    def test_the_hosts_own_kallsyms_is_not_used(self):
        self.assertEqual(self.top("function", self.recorded()), {None: 3})

    def test_vmlinux_and_module_files_give_lines_despite_kaslr(self):
        self.write("k.c", "volatile int s;\nvoid _text(void) { s = 1; }\nvoid do_read(void) {\n s = 2; }\n")
        self.write("m.c", "volatile int s;\nvoid first(void) { s = 1; }\n\nvoid second(void) { s = 2; }\n")
        (self.dir / "build").mkdir()
        sh("cc", "-g", "-nostdlib", "-static", "-Wl,-e,_text", "k.c", "-o", "build/vmlinux", cwd=self.dir)
        sh("cc", "-g", "-c", "m.c", "-o", "build/snd-my.ko", cwd=self.dir)
        kernel, module, recording = Elf(self.dir / "build/vmlinux"), Elf(self.dir / "build/snd-my.ko"), Recording(None)
        recording.map(-1, "[kernel.kallsyms]_text", TEXT, 0x1000, TEXT, misc=KERNEL)
        recording.map(-1, "[snd_my]", 0xFFFFFFFFC0001000, 0x1000, misc=KERNEL)
        recording.sample(0, [], kernel=[TEXT + kernel.address("do_read") - kernel.address("_text")])
        recording.sample(0, [], kernel=[0xFFFFFFFFC0001000 + module.address("second")])
        self.assertEqual(
            self.top("function,line", self.write("perf.data", recording.file()), "--symbols", "build"),
            {("do_read", 3): 1, ("second", 4): 1},
        )
