// From perf's register numbers, which follow the kernel's architecture, to the unwinder's, which follow the program's.
#include "recording.h"

// perf asks for SVE's vector length wherever the processor has SVE.
#define AARCH64_VG_BIT 46

struct numbering {
	uint8_t pc_bit;
	uint8_t same_from, same_until; // the bits in this range are their own slots, unless `others` fills those
	struct {
		uint8_t bit, slot;
	} others[16]; // up to the first with bit 0
};

static const struct numbering x86_64 = {
	8, 0, 8, {{1, 3}, {3, 1}, {16, 8}, {17, 9}, {18, 10}, {19, 11}, {20, 12}, {21, 13}, {22, 14}, {23, 15}}};
static const struct numbering x86_32 = {8, 0, 1, {{1, 3}, {2, 1}, {3, 2}, {4, 6}, {5, 7}, {6, 5}, {7, 4}}};
static const struct numbering aarch64 = {32, 0, 32, {{AARCH64_VG_BIT, FP_REGISTER_AARCH64_VG}}};
static const struct numbering arm = {15, 0, 15, {{0}}};
static const struct numbering riscv_and_mips = {0, 1, 32, {{0}}};
static const struct numbering powerpc = {32, 0, 32, {{36, FP_REGISTER_PPC_LINK}}};
// Leaves park general registers in the floating-point ones, which DWARF numbers evens first.
static const struct numbering s390x = {33,
									   0,
									   16,
									   {{16, 16},
										{18, 17},
										{20, 18},
										{22, 19},
										{17, 20},
										{19, 21},
										{21, 22},
										{23, 23},
										{24, 24},
										{26, 25},
										{28, 26},
										{30, 27},
										{25, 28},
										{27, 29},
										{29, 30},
										{31, 31}}};

static const struct numbering *numbering_of(enum fp_arch arch)
{
	switch (arch) {
	case FP_ARCH_X86_64:
		return &x86_64;
	case FP_ARCH_I386:
		return &x86_32;
	case FP_ARCH_AARCH64:
		return &aarch64;
	case FP_ARCH_ARM:
		return &arm;
	case FP_ARCH_S390X:
		return &s390x;
	case FP_ARCH_PPC64:
	case FP_ARCH_PPC:
		return &powerpc;
	case FP_ARCH_UNKNOWN:
		return NULL;
	default:
		return &riscv_and_mips;
	}
}

// A killed recording or an old pipe does not name its architecture. The program shows it, and failing that, so does
// the set of registers that perf asked for.
static void settle_arch(struct recording *recording, uint64_t mask)
{
	static const struct {
		uint64_t mask;
		enum fp_arch arch;
	} usual[] = {{0xff0fff, FP_ARCH_X86_64},
				 {0x1ffffffff, FP_ARCH_AARCH64},
				 {0x1ffffffff | 1ULL << AARCH64_VG_BIT, FP_ARCH_AARCH64},
				 {1ULL << 30, FP_ARCH_AARCH64},
				 {0x3ffffffff, FP_ARCH_S390X},
				 {0xffffffff, FP_ARCH_RISCV64}};
	recording->arch_is_settled = recording->first_program || mask;
	recording->arch = fp_module_arch(recording->sink, recording->first_program);
	for (size_t i = 0; i < FP_COUNT(usual) && recording->arch == FP_ARCH_UNKNOWN; i++)
		if (usual[i].mask == mask)
			recording->arch = usual[i].arch;
}

void translate_registers(struct recording *recording, uint64_t abi, uint64_t mask, const struct fp_cursor *recorded,
						 struct fp_registers *registers)
{
	if (!recording->arch_is_settled)
		settle_arch(recording, mask);
	registers->arch = abi & SAMPLE_REGS_ABI_32 ? fp_arch_narrow(recording->arch) : recording->arch;
	registers->big_endian = recording->big_endian;
	registers->known = registers->pc = 0;
	const struct numbering *numbering = numbering_of(registers->arch);
	if (!numbering || !abi)
		return;

	struct fp_cursor values = *recorded;
	uint64_t by_bit[64], width = abi & SAMPLE_REGS_ABI_32 ? UINT32_MAX : UINT64_MAX;
	for (uint64_t left = mask; left; left &= left - 1) {
		unsigned bit = (unsigned)__builtin_ctzll(left);
		by_bit[bit] = fp_read_u64(&values) & width;
		if (bit >= numbering->same_from && bit < numbering->same_until) {
			registers->slots[bit] = by_bit[bit];
			registers->known |= 1ULL << bit;
		}
		if (bit == numbering->pc_bit)
			registers->pc = by_bit[bit];
	}
	for (size_t i = 0; i < FP_COUNT(numbering->others) && numbering->others[i].bit; i++) {
		uint8_t bit = numbering->others[i].bit, slot = numbering->others[i].slot;
		if (mask >> bit & 1) {
			registers->slots[slot] = by_bit[bit]; // NOLINT(clang-analyzer-core.uninitialized.Assign): its bit is set
			registers->known |= 1ULL << slot;
		}
	}
}
