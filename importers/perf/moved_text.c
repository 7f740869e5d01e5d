// Some programs copy their code into anonymous memory at the same addresses, to run it from huge pages. The file still
// names that code. But perf records no unmapping, so anonymous code could also be a JIT's, where an unloaded library
// once was. It counts as a copy only where the program itself lies, or if it is whole huge pages inside a library.
#include "recording.h"

#define HUGE_PAGE (2ULL << 20)
// Only so many of a process's latest large mappings are searched.
#define MAX_SEARCHED 256

static bool is_huge_pages(struct mapping_range range)
{
	return range.start % HUGE_PAGE == 0 && range.size % HUGE_PAGE == 0;
}

static struct text_map *text_numbered(const struct recording *recording, uint32_t number)
{
	return number ? &recording->text_maps.items[number - 1] : NULL;
}

static void map_copy(struct recording *recording, int32_t pid, const struct text_map *text, uint64_t start,
					 uint64_t end)
{
	fp_map_module(recording->sink, pid, start, end - start, text->offset + (start - text->start), text->module);
	recording_loss(
		recording, "moved-text", FP_NOTE, 0,
		"anonymous memory replaced code of a file, as when code is moved to huge pages; it is named from that file",
		NULL);
}

void text_was_mapped(struct recording *recording, int32_t pid, struct text_map text)
{
	struct task *process = task_of(recording, pid, pid);
	const struct text_map *previous = text_numbered(recording, process->last_text);
	// The first code that a process maps is its program's.
	text.is_program = !previous || (previous->is_program && previous->module == text.module);
	text.previous = process->last_text;

	// Of code that was moved before perf attached, only the two ends that fill no huge page are still the file's.
	struct mapping_range between = recording->last_anonymous;
	if (previous && previous->module == text.module && previous->start - previous->offset == text.start - text.offset &&
		between.pid == pid && between.start == previous->start + previous->size &&
		between.start + between.size == text.start)
		map_copy(recording, pid, previous, between.start, text.start);

	if (text.is_program || text.size >= HUGE_PAGE || (text.start + text.size) % HUGE_PAGE == 0) {
		FP_PUSH(&recording->text_maps, text);
		process->last_text = (uint32_t)recording->text_maps.count;
	}
}

void restore_moved_text(struct recording *recording, struct mapping_range anonymous)
{
	recording->last_anonymous = anonymous;
	const struct text_map *text = text_numbered(recording, task_of(recording, anonymous.pid, anonymous.pid)->last_text);
	for (size_t i = 0; text && i < MAX_SEARCHED; text = text_numbered(recording, text->previous), i++) {
		uint64_t start = FP_MAX(anonymous.start, text->start);
		uint64_t end = FP_MIN(anonymous.start + anonymous.size, text->start + text->size);
		if (start >= end || !(text->is_program || (is_huge_pages(anonymous) && end - start == anonymous.size)))
			continue;
		map_copy(recording, anonymous.pid, text, start, end);
		if (end - start == anonymous.size)
			return;
	}
}
