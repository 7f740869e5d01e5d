// The layouts are those of each architecture's elf_gregset_t.
#include "common/process/machines.h"

#include <fieldprof/memory.h>

#define R0_TO_R12 "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12"
#define R0_TO_R15 R0_TO_R12 " r13 r14 r15"
#define R0_TO_R31 R0_TO_R15 " r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31"
#define AARCH64 \
	"x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 " \
	"x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 sp"
#define RISCV "ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
#define PPC R0_TO_R31 " nip msr orig_r3 ctr lr xer ccr"
#define MIPS R0_TO_R31 " lo hi pc badvaddr status cause"

const struct machine *machine_of(enum fp_arch arch)
{
	static const struct machine machines[] = {
		[FP_ARCH_X86_64] =
			{"r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip - eflags rsp - fs_base",
			 "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15",
			 "orig_rax rdi rsi rdx",
			 "rip",
			 7,
			 {202, 202}},
		[FP_ARCH_I386] = {"ebx ecx edx esi edi ebp eax - - - - orig_eax eip - eflags esp",
						  "eax ecx edx ebx esp ebp esi edi",
						  "orig_eax ebx ecx edx",
						  "eip",
						  4,
						  {240, 422}},
		[FP_ARCH_AARCH64] = {AARCH64 " pc pstate", AARCH64, "x8 x0 x1 x2", "pc", 31, {98, 98}},
		[FP_ARCH_ARM] = {R0_TO_R12 " sp lr pc cpsr", R0_TO_R12 " sp lr", "r7 r0 r1 r2", "pc", 13, {240, 422}},
		// The number of the system call has a note of its own.
		[FP_ARCH_S390X] =
			{"pswm pswa " R0_TO_R15 " - - - - - - - - orig_r2", R0_TO_R15, "- orig_r2 r3 r4", "pswa", 15, {238, 238}},
		[FP_ARCH_RISCV64] = {"pc " RISCV, "- " RISCV, "a7 a0 a1 a2", "pc", 2, {98, 98}},
		[FP_ARCH_RISCV32] = {"pc " RISCV, "- " RISCV, "a7 a0 a1 a2", "pc", 2, {422, 422}},
		[FP_ARCH_PPC64] = {PPC, R0_TO_R31 " lr", "r0 orig_r3 r4 r5", "nip", 1, {221, 221}},
		[FP_ARCH_PPC] = {PPC, R0_TO_R31 " lr", "r0 orig_r3 r4 r5", "nip", 1, {221, 422}},
		// The kernel keeps the number of an interrupted system call in place of the zero register.
		[FP_ARCH_MIPS64] = {MIPS, R0_TO_R31, "r0 r4 r5 r6", "pc", 29, {5194, 5194}},
		[FP_ARCH_MIPS] = {"- - - - - - " MIPS, R0_TO_R31, "r0 r4 r5 r6", "pc", 29, {4238, 4422}},
	};
	return (size_t)arch < FP_COUNT(machines) && machines[arch].pc ? &machines[arch] : NULL;
}
