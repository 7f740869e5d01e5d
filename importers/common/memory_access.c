// Each decoder knows the common instructions, and may assume that this one touched memory. One that both reads and
// writes counts as a write.
#include "common/memory_access.h"

static enum fp_access access_of(bool is_write)
{
	return is_write ? FP_ACCESS_WRITE : FP_ACCESS_READ;
}

static bool is_among(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

// The opcodes that follow 0F, with or without a vector prefix.
static enum fp_access x86_escaped_access(uint8_t opcode, bool has_f3_prefix)
{
	if (opcode == 0x38 || opcode == 0x3a || opcode == 0xae || opcode == 0xba || opcode < 0x10)
		return FP_ACCESS_UNKNOWN;
	return access_of(is_among(opcode, "\x11\x13\x17\x29\x2b\x7f\xab\xb0\xb1\xb3\xbb\xc0\xc1\xc3\xc7\xd6\xe7") ||
					 opcode >> 4 == 9 || (opcode == 0x7e && !has_f3_prefix));
}

static enum fp_access x86_vector_access(uint8_t prefix, struct fp_cursor code)
{
	uint8_t map = prefix == 0xc5 ? 1 : fp_read_u8(&code) & 7;
	bool has_f3_prefix = (fp_read_u8(&code) & 3) == 2;
	fp_skip(&code, prefix == 0x62);
	return map == 1 ? x86_escaped_access(fp_read_u8(&code), has_f3_prefix) : FP_ACCESS_UNKNOWN;
}

static enum fp_access x86_access(struct fp_cursor code, bool is_64_bit)
{
	bool has_f3_prefix = false;
	uint8_t opcode = fp_read_u8(&code);
	for (; is_among(opcode, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") || (is_64_bit && opcode >> 4 == 4);
		 opcode = fp_read_u8(&code))
		has_f3_prefix |= opcode == 0xf3;
	if (is_among(opcode, "\x62\xc4\xc5"))
		return x86_vector_access(opcode, code);
	uint8_t next = fp_read_u8(&code), extension = next >> 3 & 7;
	if (opcode == 0x0f)
		return x86_escaped_access(next, has_f3_prefix);
	// Arithmetic goes either way, and a comparison only reads.
	if (opcode < 0x40 && (opcode & 7) < 4)
		return access_of(!(opcode & 2) && opcode < 0x38);
	if (opcode >= 0x80 && opcode <= 0x83)
		return access_of(extension != 7);
	if (opcode >= 0xfe)
		return access_of(extension < 2);
	if (opcode == 0xf6 || opcode == 0xf7)
		return access_of(extension == 2 || extension == 3);
	if (is_among(opcode, "\x86\x87\x88\x89\xa2\xa3\xaa\xab\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3"))
		return FP_ACCESS_WRITE;
	return is_among(opcode, "\x63\x69\x6b\x84\x85\x8a\x8b\xa0\xa1\xa6\xa7\xac\xad\xae\xaf") ? FP_ACCESS_READ
																							: FP_ACCESS_UNKNOWN;
}

static enum fp_access aarch64_access(uint32_t word)
{
	if ((word & 0x0a000000) != 0x08000000)
		return FP_ACCESS_UNKNOWN;
	bool is_one_register = (word >> 28 & 3) == 3, is_vector = word >> 26 & 1;
	// The atomic operations share their encoding with one load, ldapr. Compare-and-swap lies among the exclusive ones.
	if ((word & 0x3f200c00) == 0x38200000)
		return access_of((word & 0xf000) != 0xc000);
	if ((word & 0x3fa00000) == 0x08a00000)
		return FP_ACCESS_WRITE;
	return access_of(!(word >> 22 & (is_one_register && !is_vector ? 3 : 1)));
}

static enum fp_access thumb_access(uint16_t half)
{
	if (half >> 12 == 5)
		return access_of((half >> 9 & 7) < 3);
	if ((half >> 12 >= 6 && half >> 12 <= 9) || half >> 12 == 0xc || (half & 0xf600) == 0xb400)
		return access_of(!(half & 0x800));
	if ((half & 0xff10) == 0xf900)
		return access_of(!(half & 0x20));
	bool is_transfer = (half & 0xfa00) == 0xe800 || (half & 0xfe00) == 0xf800;
	return is_transfer ? access_of(!(half & 0x10)) : FP_ACCESS_UNKNOWN;
}

static enum fp_access arm_access(uint32_t word)
{
	if (word >> 24 == 0xf4)
		return access_of(!(word >> 21 & 1));
	// ldrd is encoded among the stores.
	return access_of(!(word >> 20 & 1) && (word & 0x0e1000f0) != 0x000000d0);
}

static enum fp_access riscv_access(uint16_t half)
{
	if ((half & 3) != 3)
		return (half & 3) == 1 || !(half >> 13 & 3) ? FP_ACCESS_UNKNOWN : access_of(half >> 15);
	unsigned opcode = half & 0x7b;
	return opcode == 0x03 ? FP_ACCESS_READ : opcode == 0x23 ? FP_ACCESS_WRITE : FP_ACCESS_UNKNOWN;
}

// After a fault in a delay slot the thread stands at the branch, which is neither.
static enum fp_access mips_access(uint32_t word)
{
	return word >> 31 ? access_of(word >> 29 & 1) : FP_ACCESS_UNKNOWN;
}

static enum fp_access ppc_access(uint32_t word)
{
	unsigned opcode = word >> 26;
	if (opcode == 46 || opcode == 47)
		return access_of(opcode == 47);
	if ((opcode >= 32 && opcode <= 55) || opcode == 58 || opcode == 62)
		return access_of(opcode & 4);
	// The indexed forms of the plain loads and stores.
	return opcode == 31 && (word & 0x3a) == 0x2a ? access_of(word >> 8 & 1) : FP_ACCESS_UNKNOWN;
}

static enum fp_access s390_access(struct fp_cursor code)
{
	uint8_t opcode = fp_read_u8(&code), second = fp_read_u8(&code);
	fp_skip(&code, 3);
	// These store or compare a constant.
	if (opcode == 0xe5)
		return access_of(second >> 4 == 4);
	uint8_t last = fp_read_u8(&code);
	if (is_among(opcode, "\x40\x42\x50\x60\x70\x90\x92\x94\x96\x97\xba") ||
		(opcode == 0xe3 && is_among(last, "\x24\x50\x70\x72")) ||
		(opcode == 0xeb && is_among(last, "\x24\x30\x52\x6a\x7a")))
		return FP_ACCESS_WRITE;
	bool is_load = is_among(opcode, "\x43\x48\x55\x58\x59\x5a\x5b\x68\x78\x91\x95\x98") ||
				   (opcode == 0xe3 && is_among(last, "\x02\x04\x08\x12\x14\x15\x16\x20\x58\x76\x77\x90\x91\x94\x95"));
	return is_load ? FP_ACCESS_READ : FP_ACCESS_UNKNOWN;
}

enum fp_access memory_access_of(enum fp_arch arch, bool is_thumb, struct fp_cursor code)
{
	struct fp_cursor little = fp_cursor_over(fp_rest(&code), false);
	if (code.left < 4)
		return FP_ACCESS_UNKNOWN;
	switch (arch) {
	case FP_ARCH_X86_64:
	case FP_ARCH_I386:
		return x86_access(code, arch == FP_ARCH_X86_64);
	case FP_ARCH_AARCH64:
		return aarch64_access(fp_read_u32(&little));
	case FP_ARCH_ARM:
		return is_thumb ? thumb_access(fp_read_u16(&little)) : arm_access(fp_read_u32(&little));
	case FP_ARCH_S390X:
		return s390_access(code);
	case FP_ARCH_RISCV64:
	case FP_ARCH_RISCV32:
		return riscv_access(fp_read_u16(&little));
	case FP_ARCH_PPC64:
	case FP_ARCH_PPC:
		return ppc_access(fp_read_u32(&code));
	case FP_ARCH_MIPS64:
	case FP_ARCH_MIPS:
		return mips_access(fp_read_u32(&code));
	default:
		return FP_ACCESS_UNKNOWN;
	}
}
