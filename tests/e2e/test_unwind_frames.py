"""Unwinding of hand-made AArch64 stacks: signed return addresses, SVE frames, and why a stack is truncated."""
import struct

import perfdata
from support import Case, Elf, sh

SOURCE = r"""
.arch armv8.3-a
.macro function name
.globl \name; .type \name,%function; \name:
.endm
.macro framed name, callee
function \name
 .cfi_startproc; paciasp; .cfi_negate_ra_state
 stp x29,x30,[sp,-16]!; .cfi_def_cfa_offset 16; .cfi_offset 29,-16; .cfi_offset 30,-8
 mov x29,sp; bl \callee; ret
 .cfi_endproc; .size \name,.-\name
.endm
framed main, plan
framed plan, hot
framed hot, hot
// The CFA is sp + 16 + 8 * VG, and the frame record lies just below it.
function vectors
 .cfi_startproc; .cfi_escape 0x0f,8,0x8f,16,0x92,46,0,0x38,0x1e,0x22; .cfi_offset 29,-16; .cfi_offset 30,-8
 nop; nop; nop; bl hot; ret
 .cfi_endproc; .size vectors,.-vectors
// This one has no unwind table, like all of musl.
function bare
 nop; nop; nop; blr x0; ret
 .size bare,.-bare
function _start
 .cfi_startproc; .cfi_undefined 30; nop; nop; nop; bl main; nop; .cfi_endproc; .size _start,.-_start
"""
ALL_REGISTERS, VG = 2**33 - 1, 1 << 46
JIT_CODE = 0x100000


class Frames(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        sh("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-static-pie", "-Wl,--build-id",
           "-x", "assembler", "-", "-o", cls.shared / "app", input=SOURCE)
        cls.elf = Elf(cls.shared / "app")

    def start(self, address_bits=48, registers=ALL_REGISTERS, fields=perfdata.REGS | perfdata.STACK, **options):
        self.bias, self.sp = 2**address_bits // 3 * 2 & -65536, 2**address_bits - 65536
        self.recording = perfdata.Recording("aarch64")
        self.recording.event(fields=perfdata.CALLCHAIN | fields, registers=registers, **options)
        self.recording.name(1, "app")
        self.recording.map_elf(1, "/bin/app", self.elf, bias=self.bias)
        self.recording.map(1, "//anon", JIT_CODE, 4096)

    def inside(self, function):
        return self.bias + self.elf.address(function) + 12

    def after_call(self, function):
        return self.inside(function) + 4

    def sample(self, pc, words, fp=0, more_registers=(), room=4096, **options):
        self.recording.sample(1, [pc], registers=[0] * 29 + [fp, 0, self.sp, pc, *more_registers],
                              stack=struct.pack(f"<{len(words)}Q", *words), stack_room=room, **options)

    def records(self, *functions, signature=0):
        """The frame records that return into each function in turn."""
        return [word for function in functions for word in (0, self.after_call(function) | signature)]

    def stack(self):
        self.data = self.write(f"{len(list(self.dir.iterdir()))}.data", self.recording.file())
        (stack,) = self.folded(self.data, "--symbols", self.elf.path)
        return stack.removeprefix("app;")

    def fix(self, kind):
        return self.caveats(self.data, "--symbols", self.elf.path)[kind]["fix"]

    def test_signatures_are_removed_at_every_address_width(self):
        for bits in 36, 39, 42, 47, 48, 52:
            with self.subTest(bits):
                signature = 2**55 - 2**bits
                self.start(bits)
                self.sample(self.inside("hot"), self.records("plan", "main", "_start", signature=signature))
                self.assertEqual(self.stack(), "_start;main;plan;hot")
                self.start(bits, registers=0, fields=0)
                self.recording.sample(1, [self.inside("hot"), self.after_call("plan") | signature])
                self.assertEqual(self.stack(), "plan;hot")

    def test_an_sve_frame_is_as_large_as_the_vector_length_says(self):
        for granules in 2, 8:
            self.start(registers=ALL_REGISTERS | VG)
            words = self.records("vectors") + [0] * granules + self.records("main", "_start")
            self.sample(self.inside("hot"), words, more_registers=[granules])
            self.assertEqual(self.stack(), "_start;main;vectors;hot")

    def test_without_the_vector_length_the_frame_pointer_serves(self):
        self.start()
        words = [0] * 4 + [self.sp + 48, self.after_call("main")] + self.records("_start")
        self.sample(self.inside("vectors"), words, fp=self.sp + 32)
        self.assertEqual(self.stack(), "_start;main;vectors")

    def test_simd_registers_lie_between_the_general_ones_and_the_stack(self):
        self.start()
        simd = struct.pack("<4Q", 3, 2, 2, 1) + b"\xff" * 8 * (3 * 2 + 2)
        self.sample(self.inside("hot"), self.records("main", "_start"), abi=2 | 4, simd=simd)
        self.assertEqual(self.stack(), "_start;main;hot")

    def test_a_copy_is_too_small_only_if_its_room_was_used_up(self):
        for room, mark in (16, "[stack copy too small]"), (4096, "[short stack copy]"):
            self.start()
            self.sample(self.inside("hot"), self.records("plan"), room=room)
            self.assertEqual(self.stack(), f"[cut stack];{mark};plan;hot")
        self.assertNotIn("dwarf,", self.fix("cut-short-copy"))

    def test_a_frame_is_bad_only_if_its_return_address_was_read_and_is_no_code(self):
        self.start()
        self.sample(self.inside("hot"), [0, 0x4444])
        self.assertEqual(self.stack(), "[cut stack];[bad frame];hot")

    def test_generated_code_is_not_a_missing_binary(self):
        self.start()
        self.sample(JIT_CODE, [0, 0])
        self.assertRegex(self.stack(), r"^\[cut stack\];\[JIT code\];")
        self.assertNotIn("--sysroot", self.fix("cut-jit"))
        self.start()
        self.sample(JIT_CODE, [self.sp + 16, self.after_call("main")] + self.records("_start"), fp=self.sp)
        self.assertRegex(self.stack(), r"^_start;main;\[")

    def test_code_without_a_table_ends_a_whole_stack_only_at_the_top(self):
        self.start()
        arguments = [2, self.sp + 2000, self.sp + 2010, 0]
        descriptor = [self.sp + 8 * 6, self.sp + 800, self.sp + 900]
        truncated = "[cut stack];[no unwind table];bare;hot"
        for above, expected in [
            ([0] * 4 + arguments, "bare;hot"),
            ([0] * 4 + descriptor, "bare;hot"),
            ([0] * 4 + descriptor[:1] * 3, truncated),
            ([0] * 2 + self.records("main") + arguments, truncated),
            ([0] * 8, truncated),
        ]:
            self.start()
            self.sample(self.inside("hot"), self.records("bare") + above)
            self.assertEqual(self.stack(), expected)
