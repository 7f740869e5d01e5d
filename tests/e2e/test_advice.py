"""Reasons and fixes: each on an input where it holds, and on one where it does not."""
import struct

import emulator
import perfdata
from builds import BOARD_PATH, Build, SymbolCase, compile_app
from perfdata import LOAD_BIAS, Recording
from support import Elf, bundle_members, listing, sh, write_tar

X86_REGISTERS = 1 << 6 | 1 << 7 | 1 << 8
SP = 0x7FFF0000


class WithBuild(SymbolCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build = Build(compile_app(cls.shared / "app"))

    def caveat(self, kind, recording, *options):
        data = self.write(f"{len(list(self.dir.iterdir()))}.data", recording.file())
        return self.caveats(data, *options).get(kind)


class Truncation(WithBuild):
    def copied(self, pc, stack=b"", stack_copy=8192, elf=None):
        recording = Recording()
        recording.event(fields=perfdata.REGS | perfdata.STACK, registers=X86_REGISTERS, stack_copy=stack_copy)
        recording.map_elf(1, BOARD_PATH, elf or self.build.elf)
        recording.map(1, "[vdso]", 0x7000, 4096, build_id="ab" * 20)
        recording.map(1, "[uprobes]", 0x9000, 4096)
        recording.sample(1, [pc], registers=[0, SP, pc], stack=stack, stack_room=len(stack) or 8)
        return recording

    def test_frame_pointer_flags_are_advised_only_where_they_work(self):
        for arch, flag, why in [
            ("x86_64", "-fno-omit-frame-pointer", "no frame pointer"),
            ("aarch64", "-fno-omit-frame-pointer", "no frame pointer"),
            ("s390x", "-mbackchain", "no frame pointer"),
            ("armv7l", None, "found no caller"),
            ("ppc64le", None, "found no caller"),
            ("mips", None, "MIPS kernel"),
        ]:
            recording = Recording(arch)
            recording.map(1, BOARD_PATH, 0x10000, 4096)
            recording.sample(1, [0x10000])
            caveat = self.caveat("cut-no-frame-pointer", recording)
            self.assertIn(why, caveat["what"])
            other_fix = f", or build with {flag}" if flag else ""
            self.assertEqual(caveat["fix"], f"record with --call-graph dwarf{other_fix}")

    def test_a_larger_copy_is_advised_only_while_there_is_one(self):
        pc = LOAD_BIAS + self.build.elf.address("work")
        for size, advice in (8192, "dwarf,32768"), (32768, "dwarf,65528"), (65528, "--call-graph fp"):
            recording = self.copied(pc, struct.pack("<Q", pc + 1), size)
            self.assertIn(advice, self.caveat("cut-stack-copy", recording, "-s", self.build.program)["fix"])

    def test_a_binary_is_asked_for_only_if_one_is_missing(self):
        other, pc = compile_app(self.dir / "other", salt=2), LOAD_BIAS + self.build.elf.address("work")
        self.assertIn("--sysroot", self.caveat("cut-no-binary", self.copied(pc))["fix"])
        self.assertIn("build that ran", self.caveat("cut-no-binary", self.copied(pc), "-s", other)["fix"])
        self.assertIn("vdso.so", self.caveat("cut-no-binary", self.copied(0x7000))["fix"])
        self.assertIsNone(self.caveat("cut-no-binary", self.copied(0x9000))["fix"])
        self.assertIsNone(self.caveat("cut-no-binary", self.copied(0x1234)))

    def test_a_debug_file_is_asked_for_only_if_there_is_none(self):
        build = Build(compile_app(self.dir / "bare", "-fno-asynchronous-unwind-tables"))
        sh("objcopy", "--remove-section=.debug_frame", build.program)
        recording = self.copied(LOAD_BIAS + build.elf.address("work"), bytes(64), elf=build.elf)
        self.assertIn("debug file", self.caveat("cut-no-table", recording, "-s", build.stripped)["fix"])
        self.assertNotIn("debug file", self.caveat("cut-no-table", recording, "-s", build.program)["fix"])

    def test_the_kernels_limit_is_blamed_only_for_its_own_chains(self):
        pc = LOAD_BIAS + self.build.elf.address("work")
        chain, branches = Recording(), Recording()
        branches.event(fields=perfdata.CALLCHAIN | perfdata.BRANCHES, branches=1 << 11)
        for recording in chain, branches:
            recording.map_elf(1, BOARD_PATH, self.build.elf)
        chain.sample(1, [pc + 1] * 127)
        branches.sample(1, [pc], branches=[(pc, pc)] * 32)
        self.assertIn("perf_event_max_stack", self.caveat("cut-depth", chain)["fix"])
        self.assertNotIn("perf_event_max_stack", self.caveat("cut-depth", branches)["fix"])
        copied = self.copied(pc, struct.pack("<Q", pc + 1) * 2100)
        self.assertIsNone(self.caveat("cut-depth", copied, "-s", self.build.program)["fix"])


class Names(WithBuild):
    def test_the_collector_is_advised_only_to_those_who_did_not_use_it(self):
        build = Build(compile_app(self.dir / "no-id", "-Wl,--build-id=none"))
        members = {"modules": listing(build.elf, BOARD_PATH, state="unknown", included=False),
                   "runs/1/run": "tool=perf\n", "runs/1/perf.data": build.data.read_bytes()}
        bundle = write_tar(self.dir / "run.tar", bundle_members(members))
        for data, is_advised in (build.data, True), (bundle, False):
            fix = self.caveats(data, "-s", build.program)["unverified"]["fix"]
            self.assertEqual("record with fieldprof-collect" in fix, is_advised)

    def test_without_the_dwz_file_cost_falls_to_the_physical_function(self):
        builds = [Build(compile_app(self.dir / name, salt=salt)) for salt, name in enumerate("ab")]
        shared = self.dir / "away/shared.debug"
        shared.parent.mkdir()
        sh("dwz", "-m", shared, "-M", "/usr/lib/debug/.dwz/absent.debug", *(build.debug for build in builds))
        arguments = [builds[0].data, "-s", builds[0].debug, "-s", builds[0].stripped]
        self.assertNotIn("partial-dwarf", self.caveats(*arguments, "-s", shared))
        caveat = self.caveats(*arguments)["partial-dwarf"]
        self.assertEqual((caveat["share"], "dwz" in caveat["what"], "dwz" in caveat["fix"]), (1, True, True))
        frames = self.frames(*arguments)
        self.assertTrue(all(name for stack in frames.values() for name, _, _ in stack))
        self.assertLess(sum(map(len, frames.values())), sum(map(len, builds[0].expected.values())))
        self.assertEqual({address: stack[-1] for address, stack in frames.items()},
                         {address: stack[-1] for address, stack in builds[0].expected.items()})


class Musl(SymbolCase):
    def test_a_real_stack_that_reaches_main_is_whole(self):
        source = self.write("app.c", "__attribute__((noinline)) int leaf(void) { return 1; }\n"
                                     "int main(void) { return leaf() - 1; }\n")
        sh("musl-gcc", "-O0", "-static", "-Wl,--build-id", source, "-o", self.dir / "app")
        elf, machine = Elf(self.dir / "app"), emulator.x86("x86_64", 8)
        with emulator.Debugger(machine, elf.path) as debugger:
            top = debugger.registers()[machine.sp] + 64
            debugger.ask(f"Z0,{elf.address('leaf'):x},1")
            debugger.ask("c")
            registers = debugger.registers()
            stack = debugger.memory(registers[machine.sp], top)
        recording = Recording()
        recording.event(fields=perfdata.REGS | perfdata.STACK, registers=sum(1 << bit for bit in registers))
        recording.map_elf(1, BOARD_PATH, elf, bias=0)
        recording.sample(1, [registers[machine.pc]], registers=registers.values(), stack=stack)
        (found,) = self.folded(self.write("perf.data", recording.file()), "-s", elf.path)
        self.assertRegex(found, r"^[^;]*;\w+;main;leaf$")
