"""Unwinding on every architecture, from each instruction of a program whose call graph is known.

Every stack must be exact, apart from the exceptions that are named below. Each target is built with clang, and with
GCC too where that is installed; .ci/packages installs it for x86-64, AArch64, ARM and RISC-V.
"""
import shutil
from collections import Counter

import emulator
import perfdata
from emulator import AARCH64, arm, mips, powerpc, riscv, x86
from support import TOP, Case, Elf, sh

CALLERS = {
    "run": "_start",
    "install": "run",
    "large_frame": "run",
    "variable_frame": "large_frame",
    "leaf": "variable_frame",
    "[signal]": "leaf",
    "handler": "[signal]",
    "in_handler": "handler",
}
TABLES = ["-fasynchronous-unwind-tables"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]

# The most instructions of each function at which the stack may be wrong.
# Clang 14 writes no unwind rules for epilogues on these targets, and one rule for all of a prologue.
CLANG_AARCH64 = {"large_frame": 4, "variable_frame": 1, "handler": 2}
CLANG_THUMB = {"large_frame": 1}
CLANG_RISCV = {"large_frame": 1, "variable_frame": 3, "handler": 1}
CLANG_MIPS = {"variable_frame": 3}
# Later ones (seen in 19) also save the link register after they have moved the stack pointer, and before that rule.
LATE_LINK_SAVE = int(int(sh("clang", "-dumpversion").split(".")[0]) > 14)
CLANG_PPC = {"large_frame": 2 + LATE_LINK_SAVE, "variable_frame": 8 + LATE_LINK_SAVE}
CLANG_PPC64 = {"run": 3, "large_frame": 3 + LATE_LINK_SAVE, "variable_frame": 2 + LATE_LINK_SAVE}
# Without tables, nothing shows that the frame pointer has been pushed but not yet set.
BEFORE_FRAME_POINTER = dict.fromkeys(CALLERS, 1)


def stack_of(function):
    return (*stack_of(CALLERS[function]), function) if function in CALLERS else (function,)


class Traced(Case):
    def build(self, compiler, *flags):
        self.program = self.dir / "calls"
        sh(
            *compiler,
            "-O1",
            "-static",
            "-nostdlib",
            "-ffreestanding",
            "-fno-pic",
            "-fno-stack-protector",
            "-fno-optimize-sibling-calls",
            "-Wl,--build-id,-e,_start",
            *flags,
            TOP / "tests/programs/calls.c",
            "-o",
            self.program,
        )
        self.elf = Elf(self.program)
        self.ranges = {name: (start & ~self.thumb_bit, size) for name, (start, size) in self.elf.symbols.items()}

    def function_at(self, address):
        return next(
            (
                name
                for name, (start, size) in self.ranges.items()
                if 0 <= address - start < size and name in [*CALLERS, "finished", "_start"]
            ),
            None,
        )

    def trace(self, machine, with_signal):
        """[(function, registers, stack)] for each instruction, and the kernel's trampoline if one was used."""
        moments, trampoline, in_leaf = [], None, 0
        with emulator.Debugger(machine, self.program) as debugger:
            top = debugger.registers()[machine.sp] + 32
            for _ in range(2000):
                registers = debugger.registers()
                function = self.function_at(registers[machine.pc])
                if function == "finished":
                    return moments, trampoline
                if function and function != "_start":
                    moments.append((function, registers, debugger.memory(registers[machine.sp], top)))
                elif not function and not trampoline and moments and moments[-1][0] == "handler":
                    trampoline = registers[machine.pc], debugger.memory(
                        registers[machine.pc], registers[machine.pc] + 12
                    )
                in_leaf += function == "leaf"
                debugger.step(emulator.SIGALRM if with_signal and function == "leaf" and in_leaf == 12 else 0)
        self.fail("the program did not finish")

    def record(self, machine, moments, trampoline, copied=None):
        recording = perfdata.Recording(machine.uname, machine.big_endian)
        mask = sum(1 << bit for bit in machine.perf_from_gdb)
        recording.event(fields=perfdata.CALLCHAIN | perfdata.REGS | perfdata.STACK, registers=mask)
        recording.map_elf(1, "/bin/calls", self.elf, bias=0)
        if trampoline and trampoline[0] != self.ranges["trampoline"][0]:
            offset, image = self.elf.offset("trampoline"), bytearray(self.program.read_bytes())
            image[offset : offset + 12] = trampoline[1]
            self.program.write_bytes(image)
            recording.map(1, "/bin/calls", trampoline[0] - 8, 24, offset - 8)
        for number, (_, registers, stack) in enumerate(moments):
            recording.name(1, f"{number}", tid=number + 2)
            recording.sample(
                1,
                [registers[machine.pc]],
                tid=number + 2,
                registers=registers.values(),
                abi=machine.register_abi or machine.word // 4,
                stack=stack[:copied],
                stack_room=copied or len(stack) + 8,
            )
        return self.write("perf.data", recording.file())

    def unwound(self, data, *options):
        stacks = (stack.split(";") for stack in self.folded(data, "--no-inline", *options))
        return [stack for _, stack in sorted((int(number), tuple(stack)) for number, *stack in stacks)]

    def check(self, machine, compiler, *flags, with_signal=True, inexact=None):
        self.thumb_bit = machine.qemu == "arm"
        self.build(compiler, *flags)
        moments, trampoline = self.trace(machine, with_signal)
        got = self.unwound(self.record(machine, moments, trampoline), "--symbols", self.program)
        self.assertEqual(len(got), len(moments))
        wrong = [
            (function, hex(registers[machine.pc]), stack)
            for (function, registers, _), stack in zip(moments, got)
            if stack != stack_of(function)
        ]
        self.assertEqual(Counter(function for function, *_ in wrong) - Counter(inexact), {}, wrong[:5])
        right = Counter(stack[-1] for (function, *_), stack in zip(moments, got) if stack == stack_of(function))
        self.assertEqual(
            set(right), set(CALLERS) - {"[signal]"} - (set() if with_signal else {"handler", "in_handler"})
        )
        return moments, trampoline

    def check_target(self, machine, target, *flags, gcc=None, inexact=None, **options):
        self.check(machine, ["clang", f"--target={target}", "-fuse-ld=lld"], *flags, inexact=inexact, **options)
        if gcc is not None and shutil.which(f"{target}-gcc"):
            self.setUp()
            self.check(machine, [f"{target}-gcc", "-no-pie"], *gcc, **options)


class Intel(Traced):
    def test_x86_64(self):
        self.check_target(x86("x86_64", 8), "x86_64-linux-gnu", *TABLES, gcc=TABLES)

    def test_i386(self):
        self.check_target(x86("i686", 4), "i686-linux-gnu", *TABLES, gcc=TABLES)

    def test_i386_on_a_64_bit_kernel(self):
        self.check_target(x86("x86_64", 4), "i686-linux-gnu", *TABLES)

    def test_without_tables_frame_pointers_are_followed_and_counted_as_guesses(self):
        self.check_target(x86("x86_64", 8), "x86_64-linux-gnu", *NO_TABLES, "-fno-omit-frame-pointer",
                          inexact=BEFORE_FRAME_POINTER)
        self.assertGreater(self.caveats("perf.data", "--symbols", "calls")["guessed-frames"]["count"], 50)

    def test_each_early_end_has_its_cause_and_remedy(self):
        machine = x86("x86_64", 8)
        moments, _ = self.check(
            machine, ["clang", "--target=x86_64-linux-gnu", "-fuse-ld=lld"], *TABLES, with_signal=False
        )
        in_leaf = [moment for moment in moments if moment[0] == "leaf"]
        data = self.record(machine, in_leaf, None, copied=512)
        self.assertEqual(
            set(self.unwound(data, "--symbols", "calls")),
            {("[cut stack]", "[stack copy too small]", "large_frame", "variable_frame", "leaf")},
        )
        caveat = self.caveats(data, "--symbols", "calls")["cut-stack-copy"]
        self.assertEqual(caveat["share"], 1)
        self.assertIn("--call-graph dwarf,32768", caveat["fix"])
        self.assertEqual({stack[:2] for stack in self.unwound(data)}, {("[cut stack]", "[binary missing]")})

        machine.uname = "vax"
        data = self.record(machine, in_leaf, None)
        self.assertEqual(self.top("function", data, "--symbols", "calls"), {"leaf": len(in_leaf)})
        self.assertEqual(self.caveats(data, "--symbols", "calls")["cut-unknown-arch"]["share"], 1)

    def test_code_with_no_table_and_no_frame_pointer_is_cut_not_invented(self):
        machine, self.thumb_bit = x86("x86_64", 8), 0
        self.build(["clang", "--target=x86_64-linux-gnu", "-fuse-ld=lld"], *NO_TABLES, "-fomit-frame-pointer")
        moments = [moment for moment in self.trace(machine, False)[0] if moment[0] == "leaf"]
        self.assertEqual(
            set(self.unwound(self.record(machine, moments, None), "--symbols", "calls")),
            {("[cut stack]", "[no unwind table]", "large_frame", "variable_frame", "leaf")},
        )


class Arm(Traced):
    def test_aarch64(self):
        self.check_target(AARCH64, "aarch64-linux-gnu", *TABLES, gcc=TABLES, inexact=CLANG_AARCH64)

    def test_aarch64_with_pointer_authentication(self):
        flags = [*TABLES, "-march=armv8.3-a", "-mbranch-protection=pac-ret+leaf"]
        self.check_target(AARCH64, "aarch64-linux-gnu", *flags, gcc=flags, inexact=CLANG_AARCH64)

    def test_exception_tables_alone(self):
        for mode in "-marm", "-mthumb":
            with self.subTest(mode):
                self.setUp()
                flags = [mode, "-march=armv7-a+fp", "-funwind-tables", "-Wl,--unresolved-symbols=ignore-all"]
                self.check_target(
                    arm("armv7l"), "arm-linux-gnueabihf", *flags[:1], "-march=armv7-a", *flags[2:], gcc=flags
                )

    def test_debug_frame_alone(self):
        self.check_target(
            arm("armv7l"), "arm-linux-gnueabihf", "-mthumb", "-march=armv7-a", "-g", *NO_TABLES, gcc=["-g"],
            inexact=CLANG_THUMB
        )

    def test_no_table_at_all_on_a_64_bit_kernel(self):
        for mode in "-marm", "-mthumb":
            with self.subTest(mode):
                self.setUp()
                self.check_target(
                    arm("aarch64"), "arm-linux-gnueabihf", mode, "-march=armv7-a", *NO_TABLES, gcc=[mode]
                )


class Others(Traced):
    def test_riscv64(self):
        self.check_target(riscv(8), "riscv64-linux-gnu", *TABLES, "-mno-relax", gcc=[*TABLES, "-mno-relax"],
                          inexact=CLANG_RISCV)

    def test_riscv32(self):
        self.check_target(riscv(4), "riscv32-linux-gnu", *TABLES, "-mno-relax", inexact=CLANG_RISCV)

    def test_riscv32_on_a_64_bit_kernel(self):
        machine = riscv(4)
        machine.uname, machine.register_abi = "riscv64", 2
        self.check_target(machine, "riscv32-linux-gnu", *TABLES, "-mno-relax", inexact=CLANG_RISCV)

    def test_ppc64le(self):
        self.check_target(powerpc("ppc64le", 8, False), "powerpc64le-linux-gnu", *TABLES, gcc=TABLES, with_signal=False,
                          inexact=CLANG_PPC64)

    def test_ppc(self):
        self.check_target(powerpc("ppc", 4, True), "powerpc-linux-gnu", *TABLES, gcc=TABLES, with_signal=False,
                          inexact=CLANG_PPC)

    def test_mips_in_both_byte_orders_and_widths(self):
        for name, word, big_endian, target in [
            ("mips", 4, True, "mips-linux-gnu"),
            ("mipsel", 4, False, "mipsel-linux-gnu"),
            ("mips64el", 8, False, "mips64el-linux-gnuabi64"),
        ]:
            with self.subTest(name):
                self.setUp()
                flags = [*TABLES, "-mno-abicalls", "-G0"]
                self.check_target(mips(name, word, big_endian), target, *flags, gcc=flags, inexact=CLANG_MIPS)
