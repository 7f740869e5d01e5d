// Mutexes, joins, condition variables and semaphores all wait in futex(). The words at the futex's address tell them
// apart, and an owner is believed only if it is a thread of the process.
#include "common/process/waits.h"

#include "common/process/machines.h"

#include <linux/futex.h>

#define LOCK_PI2 13
#define GLIBC_CONTENDED 2
// musl stores EBUSY where a plain mutex would have its owner, and small counts in its internal locks.
#define MUSL_LARGEST_NON_OWNER 16

static bool is_in_futex(const struct process *process, const struct process_thread *thread)
{
	const struct machine *machine = machine_of(process->arch);
	return machine &&
		   (thread->system_call == machine->futex_calls[0] || thread->system_call == machine->futex_calls[1]);
}

enum fp_wait thread_wait(const struct process *process, const struct process_thread *thread,
						 const struct process_thread **awaited)
{
	uint32_t operation = (uint32_t)thread->arguments[1], command = operation & (uint32_t)FUTEX_CMD_MASK;
	bool inherits_priority = command == FUTEX_LOCK_PI || command == LOCK_PI2;
	if (!is_in_futex(process, thread) || (!inherits_priority && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
		return FP_WAIT_NONE;
	// glibc's mutex starts with its lock, a count and its owner.
	struct fp_cursor words = process_read(process, thread->arguments[0]);
	uint32_t lock = fp_read_u32(&words), tid = lock & FUTEX_TID_MASK;
	fp_skip(&words, 4);
	uint32_t owner = fp_read_u32(&words);
	bool is_unchanged = lock == (uint32_t)thread->arguments[2];
	enum fp_wait wait = FP_WAIT_MUTEX;
	if (lock == GLIBC_CONTENDED && is_unchanged && !inherits_priority)
		tid = owner;
	else if (lock == tid && is_unchanged && !inherits_priority && !(operation & FUTEX_PRIVATE_FLAG))
		wait = FP_WAIT_JOIN;
	else if (!inherits_priority && !((lock & FUTEX_WAITERS) && (tid == owner || tid > MUSL_LARGEST_NON_OWNER)))
		return FP_WAIT_NONE;
	*awaited = tid ? process_find_thread(process, (int32_t)tid) : NULL;
	return *awaited && (wait == FP_WAIT_MUTEX || *awaited != thread) ? wait : FP_WAIT_NONE;
}
