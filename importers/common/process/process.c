// Keeps the parts of a process, and looks them up by address.
#include "common/process/process.h"

#include "common/process/machines.h"

#include <elf.h>

static struct fp_bytes saved_from(const saved_list *list, uint64_t address)
{
	size_t count = FP_UPPER_BOUND(list, address, address);
	if (!count)
		return fp_bytes_of("");
	struct fp_cursor cursor = fp_cursor_over(list->items[count - 1].bytes, false);
	fp_skip(&cursor, address - list->items[count - 1].address);
	return fp_rest(&cursor);
}

// The collector copies the stacks that a core is too short for, so the longer piece is the better one.
static struct fp_bytes memory_from(const struct fp_memory *memory, uint64_t address)
{
	const struct process *process = (const struct process *)memory;
	struct fp_bytes dumped = saved_from(&process->dumped, address), copied = saved_from(&process->copied, address);
	return copied.size > dumped.size ? copied : dumped;
}

void process_init(struct process *process)
{
	*process = (struct process){.memory = {sizeof(process->memory), memory_from}};
}

void process_deinit(struct process *process)
{
	FP_EACH (thread, &process->threads)
		FP_ARRAY_FREE(&thread->kernel_functions);
	FP_ARRAY_FREE(&process->threads);
	FP_ARRAY_FREE(&process->regions);
	FP_ARRAY_FREE(&process->dumped);
	FP_ARRAY_FREE(&process->copied);
	fp_map_deinit(&process->region_by_start);
	fp_map_deinit(&process->thread_by_tid);
	fp_map_deinit(&process->listed_build_ids);
	fp_strings_deinit(&process->strings);
}

unsigned process_read_elf_identity(struct process *process, struct fp_bytes file)
{
	struct fp_cursor header = fp_cursor_over(file, false);
	if (!fp_read_literal(&header, ELFMAG))
		return 0;
	process->word_size = fp_read_u8(&header) == ELFCLASS64 ? 8 : 4;
	header.big_endian = process->big_endian = fp_read_u8(&header) == ELFDATA2MSB;
	fp_skip(&header, EI_NIDENT - EI_VERSION);
	unsigned type = fp_read_u16(&header);
	process->arch = fp_arch_of_elf(fp_read_u16(&header), process->word_size == 8);
	return type;
}

struct region *process_add_region(struct process *process, uint64_t start, uint64_t end)
{
	uint32_t *number = fp_map_at(&process->region_by_start, start, 0);
	if (!*number) {
		FP_PUSH(&process->regions, (struct region){start, FP_MAX(start, end), PF_R | PF_X});
		*number = (uint32_t)process->regions.count;
	}
	return &process->regions.items[*number - 1];
}

struct process_thread *process_add_thread(struct process *process, int32_t tid)
{
	uint32_t *number = fp_map_at(&process->thread_by_tid, (uint32_t)tid, 0);
	if (!*number) {
		FP_PUSH(&process->threads, (struct process_thread){tid, .registers = {process->arch, process->big_endian},
														   .system_call = UINT64_MAX});
		*number = (uint32_t)process->threads.count;
	}
	return &process->threads.items[*number - 1];
}

struct process_thread *process_find_thread(const struct process *process, int32_t tid)
{
	uint32_t number = fp_map_get(&process->thread_by_tid, (uint32_t)tid, 0);
	return number ? &process->threads.items[number - 1] : NULL;
}

static int compare_regions(const void *a, const void *b)
{
	return FP_COMPARE(((const struct region *)a)->start, ((const struct region *)b)->start);
}

static int compare_saved(const void *a, const void *b)
{
	return FP_COMPARE(((const struct saved_memory *)a)->address, ((const struct saved_memory *)b)->address);
}

// A futex word may lie inside a stack, and would then hide the rest of that stack from a look-up.
static void sort_saved(saved_list *list)
{
	size_t kept = 0;
	uint64_t end = 0;
	FP_SORT(list, compare_saved);
	FP_EACH (piece, list)
		if (piece->address + piece->bytes.size > end) {
			end = piece->address + piece->bytes.size;
			list->items[kept++] = *piece;
		}
	list->count = kept;
}

void process_sort(struct process *process)
{
	FP_SORT(&process->regions, compare_regions);
	fp_map_deinit(&process->region_by_start);
	sort_saved(&process->dumped);
	sort_saved(&process->copied);
}

const struct region *process_region_at(const struct process *process, uint64_t address)
{
	size_t count = FP_UPPER_BOUND(&process->regions, start, address);
	return count && address < process->regions.items[count - 1].end ? &process->regions.items[count - 1] : NULL;
}

struct fp_cursor process_read(const struct process *process, uint64_t address)
{
	return fp_cursor_over(memory_from(&process->memory, address), process->big_endian);
}

bool thread_stack_pointer(const struct process_thread *thread, uint64_t *address)
{
	const struct machine *machine = machine_of(thread->registers.arch);
	*address = machine ? thread->registers.slots[machine->sp_slot] : 0;
	return machine && thread->registers.known >> machine->sp_slot & 1;
}
