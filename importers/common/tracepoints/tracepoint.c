// Lists the tracepoints and fields that are read.
#include "common/tracepoints/tracepoint.h"

#include <fieldprof/memory.h>

#define WAKE_FIELDS \
	{"comm", FIELD_NAME}, {"pid", FIELD_TID}, \
	{ \
		"prio", FIELD_PRIORITY \
	}

static const struct tracepoint_kind kinds[] = {
	{"sched_switch",
	 TP_SWITCH,
	 {{"prev_comm", FIELD_NAME},
	  {"prev_pid", FIELD_TID},
	  {"prev_prio", FIELD_PRIORITY},
	  {"prev_state", FIELD_STATE},
	  {"next_comm", FIELD_NEXT_NAME},
	  {"next_pid", FIELD_NEXT_TID},
	  {"next_prio", FIELD_NEXT_PRIORITY}}},
	{"sched_waking", TP_WAKING, {WAKE_FIELDS}},
	{"sched_wakeup", TP_WAKEUP, {WAKE_FIELDS, {"target_cpu", FIELD_NUMBER}}},
	{"sched_wakeup_new", TP_WAKEUP_NEW, {WAKE_FIELDS, {"target_cpu", FIELD_NUMBER}}},
	{"sched_migrate_task", TP_MIGRATE, {WAKE_FIELDS, {"dest_cpu", FIELD_NUMBER}}},
	{"task_newtask", TP_NEW_TASK, {{"pid", FIELD_TID}, {"comm", FIELD_NAME}, {"clone_flags", FIELD_NUMBER}}},
	{"task_rename", TP_RENAME, {{"pid", FIELD_TID}, {"newcomm", FIELD_NAME}}},
	{"irq_handler_entry", TP_IRQ_ENTRY, {{"irq", FIELD_NUMBER}, {"name", FIELD_TEXT}}},
	{"irq_handler_exit", TP_IRQ_EXIT},
	{"softirq_entry", TP_SOFTIRQ_ENTRY, {{"vec", FIELD_NUMBER}}},
	{"softirq_exit", TP_SOFTIRQ_EXIT},
	{"hrtimer_expire_entry", TP_TIMER_ENTRY},
	{"hrtimer_expire_exit", TP_TIMER_EXIT},
	{"block_rq_issue", TP_DISK_ISSUE},
	{"block_bio_queue", TP_DISK_ISSUE},
	{"block_rq_complete", TP_DISK_COMPLETE},
	{"print", TP_MARKER, {{"buf", FIELD_TEXT}}},
	{"tracing_mark_write", TP_MARKER, {{"buf", FIELD_TEXT}}},
	{"kernel_stack", TP_STACK, {{"size", FIELD_NUMBER}, {"caller", FIELD_TEXT}}},
};

const struct tracepoint_kind *tracepoint_kind_named(struct fp_bytes name)
{
	for (size_t i = 0; name.size && i < FP_COUNT(kinds); i++)
		if (name.data[0] == (uint8_t)kinds[i].name[0] && fp_bytes_equal(name, kinds[i].name))
			return &kinds[i];
	return NULL;
}

enum fp_thread_state state_of_letters(struct fp_bytes letters)
{
	switch (letters.size ? letters.data[0] : 0) {
	case 'R':
		return FP_RUNNABLE;
	case 'D':
		// Before Linux 4.14, this is how a kernel thread that has no work sleeps.
		return fp_bytes_contain(letters, "N") ? FP_SLEEPING : FP_BLOCKED;
	case 'X':
	case 'x':
	case 'Z':
		return FP_EXITED;
	default:
		return FP_SLEEPING;
	}
}
