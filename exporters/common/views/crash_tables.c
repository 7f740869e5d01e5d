// Scripts get every crash, thread and frame, with recursion as it was.
#include "common/views/crash_tables.h"

#include "analysis/crashes/cause.h"
#include "analysis/crashes/thread_stack.h"
#include "common/crash_text.h"

static struct cell known_number(int64_t number)
{
	return number > 0 ? cell_number(number) : cell_null;
}

static struct cell hex_cell(struct document *document, uint64_t number)
{
	return cell_text(document_text(document, "0x%jx", (uintmax_t)number));
}

static struct cell time_cell(struct document *document, int64_t time)
{
	return cell_text(document_keep(document, crash_time_text(time)));
}

static void add_place(struct table *table, const struct stack_frame *frame)
{
	TABLE_ADD_CELLS(table, cell_function(frame->function), cell_path(frame->file), known_number(frame->line),
					cell_path(frame->module));
}

static struct cell frames_cell(struct document *document, const struct profile *profile,
							   const struct fp_crash_thread *thread, const stack_frames *frames)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "function", "file", "line", "module", "inlined", "guessed", "address");
	FP_EACH (frame, frames) {
		add_place(table, frame);
		TABLE_ADD_CELLS(table, cell_flag(frame->is_inlined), cell_flag(frame_is_guessed(profile, thread, frame)),
						hex_cell(document, frame->address));
	}
	return cell_table(table);
}

static struct cell registers_cell(struct document *document, const char *registers)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "name", "value");
	for (struct fp_cursor rest = fp_cursor_over(fp_bytes_of(registers ? registers : ""), false); rest.left;) {
		table_add(table, cell_text(document_keep(document, fp_bytes_dup(fp_read_until(&rest, '=')))));
		table_add(table, cell_text(document_keep(document, fp_bytes_dup(fp_read_until(&rest, ' ')))));
	}
	return cell_table(table);
}

static struct cell threads_cell(struct document *document, const struct profile *profile, const struct crash *crash,
								bool with_registers)
{
	FP_AUTO_FREE stack_frames frames = {0};
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "tid", "name", "state", "wait_channel", "waits_for", "joins", "truncated",
				   "frames", "kernel_frames");
	table_add_column(table, "registers", NULL, with_registers ? FOR_SCRIPTS : FOR_NOBODY);
	FP_EACH (thread, &crash->record.threads) {
		const struct thread *named = &profile->threads.items[thread->thread];
		const char *truncation = thread_frames(profile, thread->stack, true, &frames);
		TABLE_ADD_CELLS(table, named->tid < 0 ? cell_null : cell_number(named->tid), cell_text(named->name),
						cell_text(thread->state), cell_text(thread->wait_channel),
						thread->wait == FP_WAIT_MUTEX ? cell_number(thread->waits_for) : cell_null,
						thread->wait == FP_WAIT_JOIN ? cell_number(thread->waits_for) : cell_null,
						cell_text(truncation), frames_cell(document, profile, thread, &frames));
		stack_expand_whole(profile, thread->kernel_stack, &frames);
		table_add(table, frames_cell(document, profile, &(struct fp_crash_thread){0}, &frames));
		table_add(table, with_registers ? registers_cell(document, thread->registers) : cell_null);
	}
	return cell_table(table);
}

static void add_crashes(struct document *document, const struct crashes *crashes, bool with_registers)
{
	const struct profile *profile = crashes->profile;
	struct table *table = document_add_table(document, "crashes", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "run", "board", "release", "time", "process", "pid", "tid", "signal",
				   "signal_name", "address", "message", "cause", "headline", "fingerprint", "function", "file", "line",
				   "module");
	// CSV would write its heading if there is no row to show that it is nested.
	table_add_column(table, "threads", NULL, crashes->all.count ? FOR_SCRIPTS : FOR_NOBODY);
	FP_EACH (crash, &crashes->all) {
		const struct fp_crash *details = &crash->record.details;
		const struct run *run = &profile->runs.items[crash->record.run];
		const struct thread *thread = crash_thread(profile, crash, 0);
		TABLE_ADD_CELLS(table, cell_number(crash->record.run), cell_text(run->board), cell_text(run->release),
						time_cell(document, details->time), cell_text(thread->process), known_number(thread->pid),
						thread->tid < 0 ? cell_null : cell_number(thread->tid), known_number(details->signal),
						cell_text(details->signal_name),
						details->has_address ? hex_cell(document, details->address) : cell_null,
						cell_text(details->message), cell_text(crash_cause_name(crash->cause)),
						cell_text(crash->headline), cell_text(crash->fingerprint));
		add_place(table, &crash->site);
		table_add(table, threads_cell(document, profile, crash, with_registers));
	}
}

static struct cell names_cell(struct document *document, const struct fp_strings *names)
{
	struct table *table = document_nested_table(document, LAYOUT_VALUES);
	table_add_column(table, "name", NULL, FOR_SCRIPTS);
	FP_EACH (name, &names->texts)
		table_add(table, cell_text(*name));
	return cell_table(table);
}

// The groups are a field, so that CSV has the one table of crashes.
static void add_groups(struct document *document, const struct crashes *crashes)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "fingerprint", "title", "cause", "count", "boards", "releases", "first_seen",
				   "last_seen", "named", "function", "file", "line", "module");
	FP_EACH (group, &crashes->groups) {
		const struct crash *example = group->example;
		TABLE_ADD_CELLS(table, cell_text(group->fingerprint), cell_text(group->title),
						cell_text(crash_cause_name(example->cause)), cell_count(group->members.count),
						names_cell(document, &group->boards), names_cell(document, &group->releases),
						time_cell(document, group->first_seen), time_cell(document, group->last_seen),
						cell_flag(example->is_named));
		add_place(table, &example->site);
	}
	document_add_field(document, "groups", cell_table(table));
}

void add_crash_tables(struct document *document, const struct crashes *crashes, bool with_registers)
{
	add_groups(document, crashes);
	add_crashes(document, crashes, with_registers);
}
