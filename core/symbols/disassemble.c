// Runs objdump on one function and parses its output.
#include "symbols/disassemble.h"

#include "base/io/files.h"
#include "base/io/tool.h"
#include "base/machine.h"
#include "base/text.h"
#include "symbols/elf/demangle.h"

#include <ctype.h>
#include <sys/mman.h>

// objdump names a branch target after the nearest symbol of a file that may be stripped. This replaces that name with
// ours, or drops it.
static char *with_true_target(struct module_files *files, const char *text)
{
	const char *label = strstr(text, " <"), *number = label;
	if (!label || !strchr(label, '>'))
		return fp_strdup(text);
	while (number > text && isxdigit((unsigned char)number[-1]))
		number--;
	uint64_t target = strtoull(number, NULL, 16);
	bool is_linked = !(files->binary->facts.content & ELF_IS_RELOCATABLE);
	const struct symbol *symbol = is_linked && number < label ? module_symbol_at(files, target) : NULL;
	if (!symbol)
		return fp_strndup(text, (size_t)(label - text));
	FP_AUTO_FREE char *name = fp_strndup(symbol->name, symbol->name_length);
	FP_AUTO_FREE char *demangled = demangle(name);
	return fp_format(target == symbol->address ? "%.*s <%s>" : "%.*s <%s+%#jx>", (int)(label - text), text,
					 demangled ? demangled : name, (uintmax_t)(target - symbol->address));
}

static void parse_listing(struct module_files *files, struct fp_bytes listing, struct fp_strings *strings,
						  instruction_list *code)
{
	for (struct fp_cursor lines = fp_cursor_over(listing, false), line; fp_read_line(&lines, &line);) {
		uint64_t address;
		if (!fp_read_number(&line, 16, &address) || !fp_read_literal(&line, ":") ||
			(code->count && address <= FP_LAST(code)->address))
			continue;
		FP_AUTO_FREE char *text = fp_bytes_dup(fp_bytes_trim(fp_rest(&line)));
		for (char *tab = text; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		FP_AUTO_FREE char *named = with_true_target(files, text);
		FP_PUSH(code, (struct instruction){address, fp_intern(strings, named)});
	}
}

// Stripping removes the marks that tell Thumb from ARM code, but a function's symbol still does. A function
// without one is taken to be like the entry point.
static bool is_thumb(const struct module_files *files, const struct symbol *function)
{
	FP_AUTO_FREE char *name = fp_strndup(function->name, function->name_length);
	uint64_t value;
	if (!*name || !elf_symbol_value(module_names_file(files), name, &value))
		value = files->binary->header.e_entry;
	return files->binary->facts.arch == FP_ARCH_ARM && (value & 1);
}

static struct fp_error *run_tool(const char *tool, const struct module_files *files, const struct symbol *function,
								 int binary, int output, struct tool_result *result)
{
	FP_AUTO_FREE char *start = fp_format("--start-address=%#jx", (uintmax_t)function->address);
	FP_AUTO_FREE char *stop = fp_format("--stop-address=%#jx", (uintmax_t)(function->address + function->size));
	const char *arguments[9] = {tool, "-d", "--no-show-raw-insn", start, stop, "/dev/stdin"}, **more = arguments + 6;
	if (files->binary->facts.content & ELF_IS_RELOCATABLE)
		*more++ = "--section=.text";
	if (is_thumb(files, function))
		*more = strstr(base_name(tool), "llvm") ? "--triple=thumbv7" : "-Mforce-thumb";
	return tool_run(arguments, binary, output, result);
}

struct fp_error *disassemble(struct module_files *files, const struct symbol *function, struct fp_strings *strings,
							 instruction_list *code)
{
	const char *chosen = getenv("FIELDPROF_OBJDUMP");
	const char *const *tools =
		chosen && *chosen ? (const char *[]){chosen, NULL} : (const char *[]){"objdump", "llvm-objdump", NULL};
	FP_AUTO(close_fd) int binary = memfd_create("binary", MFD_CLOEXEC);
	FP_AUTO_FREE char *complaint = NULL;
	FP_TRY(write_all(binary, files->binary->mapping.bytes.data, files->binary->mapping.bytes.size));
	for (; *tools; tools++) {
		FP_AUTO(close_fd) int output = memfd_create("listing", MFD_CLOEXEC);
		FP_AUTO(tool_result_deinit) struct tool_result result = {0};
		FP_AUTO(mapping_deinit) struct mapping listing = {0};
		struct stat status;
		FP_TRY(run_tool(*tools, files, function, binary, output, &result));
		if (!result.status && fstat(output, &status) == 0) {
			FP_TRY(blob_map(&(struct blob){.fd = output, .size = (uint64_t)status.st_size}, &listing));
			parse_listing(files, listing.bytes, strings, code);
		}
		if (code->count)
			return NULL;
		if (!complaint && result.complaint && *result.complaint)
			complaint = fp_format(" (%s)", result.complaint);
	}
	return fp_error_new(
		"--asm needs an objdump for %s, and none was found%s; install binutils-multiarch or llvm, or set FIELDPROF_OBJDUMP",
		fp_arch_name(files->binary->facts.arch), complaint ? complaint : "");
}
