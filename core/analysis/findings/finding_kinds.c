#include "analysis/findings/finding_kinds.h"

#include "base/text.h"

const struct finding_kind finding_kinds[] = {
	{"FatalSignal", LEVEL_ERROR, NULL, "A signal ended the program"},
	{"InvalidWrite", LEVEL_ERROR, "Memcheck:Addr", "A write to memory that the program does not own"},
	{"InvalidFree", LEVEL_ERROR, "Memcheck:Free", "A block is freed twice, or was never allocated"},
	{"InvalidJump", LEVEL_ERROR, "Memcheck:Jump", "A jump to an address that holds no code"},
	{"InvalidRead", LEVEL_ERROR, "Memcheck:Addr", "A read of memory that the program does not own"},
	{"Race", LEVEL_ERROR, "Helgrind:Race", "Two threads use the same memory with nothing to order them"},
	{"ConflictingAccess", LEVEL_ERROR, "drd:ConflictingAccess",
	 "Two threads use the same memory with nothing to order them"},
	{"LockOrder", LEVEL_ERROR, "Helgrind:LockOrder", "Locks are taken in an order that can deadlock"},
	{"MismatchedFree", LEVEL_ERROR, "Memcheck:Free",
	 "A block is released by the wrong one of free, delete and delete[]"},
	{"MismatchedAllocateDeallocateSize", LEVEL_ERROR, "Memcheck:SizeMismatch",
	 "A block is released with the wrong size"},
	{"MismatchedAllocateDeallocateAlignment", LEVEL_ERROR, "Memcheck:AlignMismatch",
	 "A block is released with the wrong alignment"},
	{"Overlap", LEVEL_ERROR, "Memcheck:Overlap", "The source and destination of a copy overlap"},
	{"SyscallParam", LEVEL_ERROR, "Memcheck:Param", "A system call is given uninitialised or invalid memory"},
	{"UninitValue", LEVEL_ERROR, "Memcheck:Value", "An uninitialised value is used"},
	{"UninitCondition", LEVEL_ERROR, "Memcheck:Cond", "A branch depends on an uninitialised value"},
	{"ClientCheck", LEVEL_ERROR, "Memcheck:User", "A check that the program asked for failed"},
	{"CoreMemError", LEVEL_ERROR, "Memcheck:CoreMem", "Valgrind's core was handed invalid memory"},
	{"InvalidMemPool", LEVEL_ERROR, "Memcheck:Mempool", "A memory pool is used that was never declared"},
	{"FishyValue", LEVEL_ERROR, "Memcheck:FishyValue", "An allocation has a size that looks negative"},
	{"InvalidAlignment", LEVEL_ERROR, "Memcheck:BadAlign", "An allocation has an invalid alignment"},
	{"InvalidSizeAndAlignment", LEVEL_ERROR, "Memcheck:BadAlign", "An allocation's size does not suit its alignment"},
	{"InvalidSize", LEVEL_ERROR, "Memcheck:BadSize", "An allocation has an invalid size"},
	{"FdBadClose", LEVEL_ERROR, "CoreError:FdBadClose", "A file descriptor is closed twice"},
	{"FdBadUse", LEVEL_ERROR, "CoreError:FdBadUse", "A file descriptor is used that is not open"},
	{"Unknown", LEVEL_ERROR, NULL, "An error that Valgrind reported"},
	{"Leak_DefinitelyLost", LEVEL_ERROR, "Memcheck:Leak", "Memory to which no pointer is left"},
	{"Leak_IndirectlyLost", LEVEL_WARNING, "Memcheck:Leak", "Memory to which only lost memory points"},
	{"Leak_PossiblyLost", LEVEL_WARNING, "Memcheck:Leak",
	 "Memory to whose inside, but not whose start, a pointer is left"},
	{"ReallocSizeZero", LEVEL_WARNING, "Memcheck:ReallocZero",
	 "realloc with size 0, which C libraries treat differently"},
	{"FdNotClosed", LEVEL_WARNING, "CoreError:FdNotClosed", "A file descriptor is still open at exit"},
	{"Leak_StillReachable", LEVEL_NOTE, "Memcheck:Leak", "Memory that is still in use at exit"},
	{0},
};

const struct finding_kind *finding_kind_named(const char *name)
{
	const struct finding_kind *unknown = NULL;
	for (const struct finding_kind *kind = finding_kinds; kind->name; kind++) {
		if (strcmp(kind->name, name) == 0)
			return kind;
		unknown = strcmp(kind->name, "Unknown") == 0 ? kind : unknown;
	}
	return unknown;
}

bool kind_is_leak(const char *name)
{
	return starts_with(name, "Leak_");
}

const char *level_name(enum finding_level level)
{
	return level == LEVEL_ERROR ? "error" : level == LEVEL_WARNING ? "warning" : "note";
}
