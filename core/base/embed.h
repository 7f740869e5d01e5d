#pragma once

// Defines `const char NAME[]`: the file at `path` (from the top of the tree) with a NUL after it. The Makefile finds
// these lines to know what to rebuild.
#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path \
			"\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))
