"""The text of perf script."""
import random
import re
from collections import Counter

from cost_files import ALL_FIELDS, SAMPLES, perf_script
from heap_files import call_in
from support import TOP, Case, sh
from valgrind_files import as_users_save


def expected_stacks(fields, has_stacks):
    return Counter(";".join([comm if "comm" in fields else "[unknown]", *reversed(stack if has_stacks else stack[:1])])
                   for comm, _, stack in SAMPLES)


class Written(Case):
    def folded(self, *args):
        """Threads without names get a line each."""
        stacks = Counter()
        for line in self.fieldprof("export", *args, "--format", "folded", "--weight", "samples").stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
        return stacks

    def test_every_field(self):
        path = self.write("s", perf_script())
        self.assertEqual(self.top("event,pid,tid,cpu,module", path, value="self"), {
            ("cpu/cycles,period=250/u", 7, tid, 1, "/opt/my app (new)"): 250 * count
            for tid, count in Counter(tid for _, tid, _ in SAMPLES).items()})
        self.assertEqual(self.top("tid", path, "--time", "0.000003-"), {12345: 1, 11: 1})

    def test_any_choice_of_fields(self):
        dice = random.Random(1)
        for _ in range(60):
            fields = ["ip", "sym"] + [field for field in ALL_FIELDS if dice.random() < 0.55]
            has_stacks = dice.random() < 0.5
            self.assertEqual(self.folded(self.write("s", perf_script(fields, has_stacks))),
                             expected_stacks(fields, has_stacks), (fields, has_stacks))

    def test_it_reads_the_same_however_it_was_saved(self):
        for has_stacks in True, False:
            text = perf_script(has_stacks=has_stacks)
            for way, saved in [*as_users_save(text), ("blanks for tabs", text.expandtabs()), ("no end", text.rstrip()),
                               ("squeezed", re.sub("[ \t]+", " ", text))]:
                self.assertEqual(self.folded(self.write(way, saved)), expected_stacks(ALL_FIELDS, has_stacks), way)

    def test_other_text_and_an_early_end_are_counted(self):
        text = perf_script()
        mixed = self.write("m", text.replace("\n\t", "\nWarning: link is down\n\t", 2))
        self.assertEqual(self.folded(mixed), expected_stacks(ALL_FIELDS, True))
        self.assertEqual(self.caveats(mixed)["stray-lines"]["count"], 2)
        self.assertEqual(self.caveats(self.write("c", text[:-30]))["truncated"]["severity"], "incomplete")

    def test_other_logs_are_not_taken_for_it(self):
        boot = ["pci 0000:00:01.0: BAR 0: assigned", "CPU: 0 PID: 1 Comm: init", "NUMA: 4 nodes: 10 in all",
                "x29: ffff80000800bd10 x28: 0000000000000000", "sd 0:0:0:0: 512 blocks", "Memory: 100K available"]
        text = "".join(f"[    0.{n:06}] {line}\n" for n, line in enumerate(boot))
        self.assertNotIn("perf-script", self.fieldprof("info", self.write("k", text), status=(0, 2)).stdout)
        self.assertEqual(self.folded(self.write("m", text * 40 + perf_script())), expected_stacks(ALL_FIELDS, True))

    def test_a_32_bit_board_with_garbage_in_its_times(self):
        stack = "\t        bf088514 ext4_lookup+0x1d4 ([ext4])\n\t            1143 main+0x3 (/opt/app)\n\n"
        path = self.write("s", "".join(f"app   127/127      13.{fraction}:    1001001 cpu-clock: \n{stack}"
                                       for fraction in ("13032098176", "130320981")))
        self.assertEqual(self.folded(path, "--own-code"), {"app;main": 2})
        self.assertIn("bad-times", self.caveats(path))

    def test_inlined_frames_tracepoints_and_the_header(self):
        path = self.write("s", "# hostname : rover\n#\n"
                          "app     7  1.000000: syscalls:sys_enter_read: fd: 0x00000003, buf: ffff888003a0c000\n"
                          "\tffffffff81000010 ksys_read+0x10 ([kernel.kallsyms])\n"
                          "\t            1143 clamp+0x33 (inlined)\n"
                          "\t            1143 settle+0x33 (/opt/app)\n\n"
                          "app     7  1.500000: PERF_RECORD_LOST lost 12\n")
        self.assertEqual(self.folded(path, "--no-inline"), {"app;settle;ksys_read": 1})
        self.assertEqual(self.folded(path), {"app;settle;clamp;ksys_read": 1})
        self.assertEqual(self.top("board,event", path), {("rover", "syscalls:sys_enter_read"): 1})
        self.assertEqual(self.caveats(path)["lost-samples"]["count"], 12)

    def test_the_c_library_is_not_own_code_where_perf_gives_lines_but_no_module(self):
        leaves = ["\t163f2f __memcpy_evex_unaligned_erms+0x2f\n  memmove-vec-unaligned-erms.S:283 (inlined)\n",
                  "\t98a10 tcache_get+0x9\n  malloc.c:3189 (inlined)\n"
                  "\t98a10 __GI___libc_malloc+0x9\n  malloc.c:3307 (inlined)\n"]
        path = self.write("s", "".join(f"app     7  1.000000:          9 cycles: \n{leaf}"
                                       "\t1143 main+0x3 (/opt/app)\n  app.c:3\n\n" for leaf in leaves))
        self.assertEqual(self.folded(path, "--own-code"), {"app;main": 2})

    def test_perfs_names_are_matched_with_those_of_another_format(self):
        def text(function, allocator):
            stack = f"\t98a10 {allocator}\n\t1143 {function} (/opt/app)\n"
            return f"app     7  1.000000:          9 cycles: \n{stack}\n" * 99
        self.write("symbols", text("audit(std::vector<int>&)", "malloc (/lib/libc.so.6)"))
        self.fieldprof("export", "symbols", "--format", "pprof", "-o", "old.pb.gz")
        self.write("new", text("audit", "__GI___libc_malloc (inlined)"))
        self.fieldprof("diff", "old.pb.gz", "new", "--weight", "samples", "--fail-on", "slower")
        rows = self.json("diff", "old.pb.gz", "new", "--weight", "samples", "--noise")["functions"]
        self.assertEqual({row["function"]: row["status"] for row in rows}, {"audit": None, "[C library]": None})

    def test_stripped_frames_are_named_from_offsets_or_from_mappings(self):
        program = self.dir / "app"
        sh("gcc", "-O1", "-g", "-o", program, TOP / "tests/e2e/programs/grower.c")
        leaf, caller = call_in(program, "open_session"), call_in(program, "main") + 1
        mapping = "app     7  1.000000: PERF_RECORD_MMAP2 7/7: [0x550001000(0x1000) @ 0x1000 0:2 9 1]: r-xp /opt/app\n"
        for start, bias in ("", 0), (mapping, 0x550000000):
            path = self.write("s", f"{start}app     7  1.500000:          9 cycles: \n" + "".join(
                f"\t{bias + address:16x} [unknown] (/opt/app)\n" for address in (leaf, caller)) + "\n")
            self.assertEqual(self.folded(path, "--symbols", program, "--no-inline"), {"app;main;open_session": 1})
