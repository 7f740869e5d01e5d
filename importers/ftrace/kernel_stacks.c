// Maps the kernel when the first stack comes, since most traces have none.
#include "kernel_stacks.h"

#define LARGEST_FUNCTION (1 << 20)

struct kernel_symbol {
	uint64_t address;
	struct fp_bytes name;
};

static int compare_addresses(const void *a, const void *b)
{
	return FP_COMPARE(((const struct kernel_symbol *)a)->address, ((const struct kernel_symbol *)b)->address);
}

static void add_symbols(const struct kernel_stacks *stacks, fp_module kernel)
{
	FP_AUTO_ARRAY(struct kernel_symbol) symbols = {0};
	for (struct fp_cursor lines = fp_cursor_over(stacks->kallsyms, false), line; fp_read_line(&lines, &line);) {
		uint64_t address;
		if (!fp_read_number(&line, 16, &address) || !address)
			continue;
		struct fp_bytes type = fp_read_token(&line), name = fp_read_token(&line);
		if (type.size == 1 && strchr("tTwW", type.data[0]) && !fp_bytes_start_with(name, "$"))
			FP_PUSH(&symbols, (struct kernel_symbol){address, name});
	}
	FP_SORT(&symbols, compare_addresses);
	for (size_t i = 0; i + 1 < symbols.count; i++) {
		const struct kernel_symbol *symbol = &symbols.items[i];
		FP_AUTO_FREE char *name = fp_bytes_dup(symbol->name);
		if (symbol[1].address > symbol->address)
			fp_add_symbol(stacks->sink, kernel, symbol->address,
						  FP_MIN(symbol[1].address - symbol->address, LARGEST_FUNCTION), name);
	}
}

fp_stack kernel_stack_of(struct kernel_stacks *stacks, struct fp_cursor addresses, uint64_t depth, unsigned word_size)
{
	if (!stacks->is_mapped) {
		fp_module kernel =
			fp_add_module(stacks->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_KERNEL, .path = "[kernel.kallsyms]"));
		fp_map_module(stacks->sink, FP_KERNEL_PID, 0, UINT64_MAX, 0, kernel);
		add_symbols(stacks, kernel);
		stacks->is_mapped = true;
	}
	uint64_t end_mark = word_size == 4 ? UINT32_MAX : UINT64_MAX;
	stacks->chain.count = 0;
	for (uint64_t address;
		 stacks->chain.count < depth && (address = fp_read_word(&addresses, word_size)) && address != end_mark;)
		FP_PUSH(&stacks->chain, address);
	return stacks->chain.count ? fp_stack_of(stacks->sink, FP_INFO(fp_capture, .kernel_chain = stacks->chain.items,
																   .kernel_depth = stacks->chain.count))
							   : 0;
}

void kernel_stacks_deinit(struct kernel_stacks *stacks)
{
	FP_ARRAY_FREE(&stacks->chain);
}
