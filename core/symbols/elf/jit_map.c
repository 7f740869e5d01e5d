// The starts and ends of all lines divide memory into pieces. The lines claim their pieces from the last line to the
// first, and claimed pieces are skipped through links to the next free one, so no piece is visited twice.
#include "symbols/elf/jit_map.h"

#include "base/text.h"

#include <fnmatch.h>

struct piece {
	uint64_t start;
	size_t next_free; // its own index while it is free
};

typedef FP_ARRAY(struct piece) piece_list;

bool is_jit_map_path(const char *path)
{
	return fnmatch("perf-*.map", base_name(path), 0) == 0;
}

static void read_lines(struct fp_bytes text, symtab *symbols)
{
	for (struct fp_cursor lines = fp_cursor_over(text, false), line; fp_read_line(&lines, &line);) {
		uint64_t address, size;
		fp_skip_log_prefix(&line);
		if (!fp_read_number(&line, 16, &address) || !fp_read_number(&line, 16, &size))
			continue;
		struct fp_bytes name = fp_bytes_trim(fp_rest(&line));
		if (name.size && address + size > address)
			FP_PUSH(symbols, (struct symbol){address, size, (const char *)name.data, (uint32_t)name.size});
	}
}

static int compare_pieces(const void *a, const void *b)
{
	return FP_COMPARE(((const struct piece *)a)->start, ((const struct piece *)b)->start);
}

static size_t first_free(piece_list *pieces, size_t at)
{
	struct piece *all = pieces->items;
	while (all[at].next_free != at)
		at = all[at].next_free = all[all[at].next_free].next_free;
	return at;
}

void symtab_add_jit_map(symtab *table, struct fp_bytes text)
{
	FP_AUTO_FREE symtab lines = {0};
	FP_AUTO_FREE piece_list pieces = {0};
	read_lines(text, &lines);
	FP_EACH (line, &lines) {
		FP_PUSH(&pieces, (struct piece){line->address});
		FP_PUSH(&pieces, (struct piece){line->address + line->size});
	}
	FP_SORT(&pieces, compare_pieces);
	FP_EACH (piece, &pieces)
		piece->next_free = (size_t)(piece - pieces.items);
	for (size_t i = lines.count; pieces.items && i--;) {
		struct symbol line = lines.items[i], part = line;
		size_t at = FP_UPPER_BOUND(&pieces, start, line.address) - 1;
		while (pieces.items[at = first_free(&pieces, at)].start < line.address + line.size) {
			part.address = pieces.items[at].start;
			part.size = pieces.items[at + 1].start - part.address;
			pieces.items[at].next_free = at + 1;
			if (part.size)
				FP_PUSH(table, part);
		}
	}
}
