// Limits on what untrusted input may make us allocate or unpack. docs/limits.md states each of them.
#pragma once

#define MAX_MEMBERS 1000000
#define MAX_MEMBER_NAME 4096
#define UNPACK_ALLOWANCE (1ULL << 30)
#define MAX_UNPACK_RATIO 2000
#define MAX_UNPACKED_TIB 1

#define DECOMPRESS_ALLOWANCE (16 << 20)
#define MAX_DECOMPRESS_RATIO 100

#define MAX_MANIFEST_SIZE (256 << 10)
#define MAX_MANIFEST_LINES 4096
#define MAX_FACTS 512
#define MAX_COPIED_FACTS_MIB 64
#define MAX_BUILDS_OF_PATH 1024
#define MAX_NAMESAKES 64

#define MAX_TRACE_CPUS 8192
#define MAX_TRACE_TIME (1LL << 61)
#define MAX_SLICE_DEPTH 256

#define MAX_TREE_DEPTH 16384
#define MAX_NAME_LENGTH (256 << 10)
#define MAX_MANGLED_LENGTH 8192
#define MAX_SOURCE_SIZE (64 << 20)
