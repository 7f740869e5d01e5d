// Reads, matches and writes suppressions in Valgrind's file format.
#include "analysis/findings/suppressions.h"

#include "analysis/findings/fingerprint_frames.h"
#include "analysis/frames/names.h"
#include "base/io/files.h"
#include "symbols/elf/demangle.h"

// Valgrind accepts no more frames than this in a suppression.
#define MOST_PATTERNS 24
#define LEAK_KINDS "match-leak-kinds:"

static bool is_pattern(const char *line)
{
	return starts_with(line, "fun:") || starts_with(line, "obj:") || starts_with(line, "src:") ||
		   strcmp(line, "...") == 0;
}

// Returns what is wrong with the line, or NULL.
static const char *take_line(struct suppressions *suppressions, const char *line, bool *is_open)
{
	if (!*is_open) {
		FP_PUSH(&suppressions->all, (struct suppression){0});
		*is_open = true;
		return strcmp(line, "{") == 0 ? NULL : "expected {";
	}
	struct suppression *entry = FP_LAST(&suppressions->all);
	if (strcmp(line, "}") == 0) {
		*is_open = false;
		return entry->patterns.count ? NULL : "a suppression needs a name, a TOOL:TYPE and at least one frame";
	}
	if (!entry->name) {
		entry->name = line;
	} else if (!entry->type) {
		if (!strchr(line, ':') || is_pattern(line))
			return "expected TOOL:TYPE, such as Memcheck:Leak";
		entry->tools = fp_intern_format(&suppressions->strings, ",%.*s,", (int)strcspn(line, ":"), line);
		entry->type = strchr(line, ':') + 1;
	} else if (is_pattern(line)) {
		FP_PUSH(&entry->patterns, line);
	} else if (!entry->detail && !entry->patterns.count) {
		entry->detail = line;
	} else {
		return "expected fun:, obj:, src:, ... or }";
	}
	return NULL;
}

struct fp_error *suppressions_read(struct suppressions *suppressions, const char *path)
{
	FP_AUTO_FREE char *contents = NULL;
	size_t size, number = 0, skipped = 0, known = suppressions->all.count;
	bool is_open = false;
	FP_TRY(read_file(path, &contents, &size));
	struct fp_cursor lines = fp_cursor_over((struct fp_bytes){(const uint8_t *)contents, size}, false), line;
	while (fp_read_line(&lines, &line)) {
		fp_skip_log_prefix(&line);
		FP_AUTO_FREE char *text = fp_bytes_dup(fp_bytes_trim(fp_rest(&line)));
		// A prompt or a mail's greeting may precede the first suppression. A frame in that position means that the
		// opening brace is missing.
		bool is_above = suppressions->all.count == known && !strchr(text, '{') && *text != '}' && !is_pattern(text);
		skipped += is_above && *text && *text != '#';
		const char *problem = *text && *text != '#' && !is_above
								  ? take_line(suppressions, fp_intern(&suppressions->strings, text), &is_open)
								  : NULL;
		number++;
		if (problem)
			return fp_error_new("%s:%zu: %s", path, number, problem);
	}
	if (skipped && suppressions->all.count == known)
		return fp_error_new("%s: holds no suppression; each starts with a line {", path);
	return is_open ? fp_error_new("%s: its last suppression has no closing }", path) : NULL;
}

void suppressions_deinit(struct suppressions *suppressions)
{
	FP_EACH (entry, &suppressions->all)
		FP_ARRAY_FREE(&entry->patterns);
	FP_ARRAY_FREE(&suppressions->all);
	FP_EACH (numbers, &suppressions->filed)
		FP_ARRAY_FREE(numbers);
	FP_ARRAY_FREE(&suppressions->filed);
	fp_strings_deinit(&suppressions->filing_names);
	fp_strings_deinit(&suppressions->strings);
}

// Valgrind knows only * and ?; brackets, as in operator[], are plain text.
static bool glob_matches(const char *pattern, const char *text)
{
	const char *after_star = NULL, *retry = NULL;
	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (*pattern == '?' || *pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

// Valgrind reports its own operators new and delete demangled, but suppressions name them mangled. NULL for others.
static const char *mangled_operator(struct fp_strings *strings, const char *function)
{
	static const char *const parts[][2] = {{"operator new[](", "_Zna"},
										   {"operator new(", "_Znw"},
										   {"operator delete[](", "_Zda"},
										   {"operator delete(", "_Zdl"},
										   {"void*", "Pv"},
										   {"unsigned long", "m"},
										   {"unsigned int", "j"},
										   {"std::align_val_t", "St11align_val_t"},
										   {"std::nothrow_t const&", "RKSt9nothrow_t"},
										   {", ", ""}};
	struct fp_cursor rest = fp_cursor_over(fp_bytes_of(function), false);
	const char *mangled = "";
	for (size_t i = 0; starts_with(function, "operator ") && i < FP_COUNT(parts) && strlen(mangled) < 64;)
		if (fp_read_literal(&rest, parts[i][0])) {
			mangled = fp_intern_format(strings, "%s%s", mangled, parts[i][1]);
			i = 0;
		} else {
			i++;
		}
	return fp_bytes_equal(fp_rest(&rest), ")") ? mangled : NULL;
}

static bool function_matches(struct fp_strings *strings, const char *pattern, const struct stack_frame *frame)
{
	if (!frame->symbol || glob_matches(pattern, frame->symbol))
		return frame->symbol || glob_matches(pattern, "???");
	if (frame->is_inlined) {
		FP_AUTO_FREE char *bare = bare_name(frame->function);
		if (glob_matches(pattern, bare))
			return true;
	}
	if (!strchr(frame->symbol, '('))
		return false;
	// Only Valgrind's demangled name is known.
	const char *mangled = mangled_operator(strings, frame->symbol);
	FP_AUTO_FREE char *demangled = mangled ? NULL : demangle(pattern);
	return mangled ? glob_matches(pattern, mangled) : text_equal(demangled, frame->symbol);
}

static bool frame_matches(struct fp_strings *strings, const char *pattern, const struct stack_frame *frame)
{
	const char *glob = pattern + strlen("fun:");
	if (starts_with(pattern, "fun:"))
		return function_matches(strings, glob, frame);
	if (starts_with(pattern, "obj:"))
		return glob_matches(glob, frame->module ? frame->module : "???");
	FP_AUTO_FREE char *file = fp_strndup(glob, strcspn(glob, ":"));
	return frame->file && glob_matches(file, base_name(frame->file)) &&
		   (!strchr(glob, ':') || strtoul(strchr(glob, ':') + 1, NULL, 10) == frame->line);
}

// Patterns match from the innermost frame on. They may pass over inlined frames, which a board without debug
// information does not show, so one file serves both.
static bool stack_matches(struct fp_strings *strings, const string_list *patterns, const stack_frames *frames)
{
	// reached[i] says whether the patterns so far can consume exactly i frames.
	FP_AUTO_FREE bool *reached = fp_alloc(frames->count + 1, sizeof(bool));
	reached[0] = true;
	FP_EACH (pattern, patterns) {
		bool is_ellipsis = strcmp(*pattern, "...") == 0, is_alive = is_ellipsis;
		for (size_t i = 0; i < frames->count; i++)
			reached[i + 1] |= reached[i] && (is_ellipsis || frames->items[i].is_inlined);
		for (size_t i = frames->count; i && !is_ellipsis; i--) {
			reached[i] = reached[i - 1] && frame_matches(strings, *pattern, &frames->items[i - 1]);
			is_alive |= reached[i];
		}
		reached[0] &= is_ellipsis;
		if (!is_alive)
			return false;
	}
	return true;
}

// Returns the tools, type and detail of the finding's suppression. The type is NULL if it cannot be suppressed.
static struct suppression heading_for(struct fp_strings *strings, const struct finding *finding)
{
	const char *type = finding->details.suppression_type, *colon = type ? strchr(type, ':') : NULL;
	if (!colon)
		return (struct suppression){0};
	return (struct suppression){.tools = fp_intern_format(strings, "%.*s", (int)(colon - type), type),
								.type = fp_intern_format(strings, "%.*s", (int)strcspn(colon + 1, "|"), colon + 1),
								.detail = fp_intern(strings, finding->details.suppression_detail)};
}

static bool detail_matches(const char *given, const char *needed)
{
	if (!needed || !starts_with(needed, LEAK_KINDS))
		return !needed || text_equal(given, needed);
	return !given ||
		   (starts_with(given, LEAK_KINDS) && (strstr(given, "all") || strstr(given, needed + strlen(LEAK_KINDS " "))));
}

static bool names_one_function(const char *pattern)
{
	return starts_with(pattern, "fun:") && !strpbrk(pattern, "*?");
}

static void file_under(struct suppressions *suppressions, const char *name, size_t number)
{
	uint32_t id = fp_strings_id(&suppressions->filing_names, name);
	if (id >= suppressions->filed.count)
		FP_RESIZE(&suppressions->filed, id + 1);
	FP_PUSH(&suppressions->filed.items[id], (uint32_t)number);
}

// Files each under the function that the fewest others name, so that a finding is held against few of them.
static void file_suppressions(struct suppressions *suppressions)
{
	FP_AUTO(fp_map_deinit) struct fp_map uses = {0};
	FP_RESIZE(&suppressions->filed, 1);
	FP_EACH (entry, &suppressions->all)
		FP_EACH (pattern, &entry->patterns)
			++*fp_map_at(&uses, (uintptr_t)*pattern, 0);
	FP_EACH (entry, &suppressions->all) {
		size_t number = (size_t)(entry - suppressions->all.items);
		const char *rarest = NULL;
		FP_EACH (pattern, &entry->patterns)
			if (names_one_function(*pattern) &&
				(!rarest || fp_map_get(&uses, (uintptr_t)*pattern, 0) < fp_map_get(&uses, (uintptr_t)rarest, 0)))
				rarest = *pattern;
		const char *name = rarest ? rarest + strlen("fun:") : NULL;
		FP_AUTO_FREE char *demangled = name ? demangle(name) : NULL;
		file_under(suppressions, name, number);
		if (demangled)
			file_under(suppressions, demangled, number);
	}
}

static int compare_numbers(const void *a, const void *b)
{
	return FP_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

// Lists the suppressions that could match, in the order of their files. It tries each name that function_matches does.
static void find_candidates(struct suppressions *suppressions, const stack_frames *frames,
							suppression_numbers *candidates)
{
	FP_EACH (number, suppressions->filed.items)
		FP_PUSH(candidates, *number);
	FP_EACH (frame, frames) {
		FP_AUTO_FREE char *bare = frame->symbol && frame->is_inlined ? bare_name(frame->function) : NULL;
		const char *names[] = {frame->symbol, bare,
							   frame->symbol ? mangled_operator(&suppressions->strings, frame->symbol) : NULL};
		for (size_t i = 0; i < FP_COUNT(names); i++) {
			uint32_t id = names[i] ? fp_strings_find(&suppressions->filing_names, names[i]) : 0;
			for (size_t k = 0; id && k < suppressions->filed.items[id].count; k++)
				FP_PUSH(candidates, suppressions->filed.items[id].items[k]);
		}
	}
	FP_SORT(candidates, compare_numbers);
}

bool suppressions_match(void *context, const struct profile *profile, const struct finding *finding)
{
	struct suppressions *suppressions = context;
	struct suppression heading = heading_for(&suppressions->strings, finding);
	FP_AUTO_FREE stack_frames frames = {0};
	if (!heading.type)
		return false;
	const char *tool = fp_intern_format(&suppressions->strings, ",%s,", heading.tools);
	const char *other_type = strchr(finding->details.suppression_type, '|');
	stack_expand_whole(profile, finding_main_stack(finding), &frames);
	if (!suppressions->filed.count)
		file_suppressions(suppressions);
	FP_AUTO_FREE suppression_numbers candidates = {0};
	find_candidates(suppressions, &frames, &candidates);
	FP_EACH (number, &candidates) {
		struct suppression *entry = &suppressions->all.items[*number];
		if (strstr(entry->tools, tool) &&
			(strcmp(entry->type, heading.type) == 0 || (other_type && strcmp(entry->type, other_type + 1) == 0)) &&
			detail_matches(entry->detail, heading.detail) &&
			stack_matches(&suppressions->strings, &entry->patterns, &frames)) {
			entry->uses++;
			return true;
		}
	}
	return false;
}

static const char *pattern_for(struct fp_strings *strings, const struct stack_frame *frame)
{
	const char *symbol = frame->symbol;
	if (symbol && frame->is_inlined) {
		// Valgrind knows an inlined function by its plain name and any template arguments.
		FP_AUTO_FREE char *bare = bare_name(frame->function);
		return fp_intern_format(strings, "fun:%s%s", bare, strchr(frame->function, '<') ? "*" : "");
	}
	if (symbol && strchr(symbol, '(') && *symbol != '(')
		symbol = mangled_operator(strings, symbol);
	if (symbol)
		return fp_intern_format(strings, "fun:%.*s%s", (int)strcspn(symbol, "@"), symbol,
								strchr(symbol, '@') ? "*" : "");
	if (frame->file)
		return fp_intern_format(strings, "src:%s", base_name(frame->file));
	return fp_intern_format(strings, "obj:%s", frame->module ? frame->module : "*");
}

const struct suppression *suppressions_add_for(struct suppressions *suppressions, const struct profile *profile,
											   const struct finding *finding)
{
	struct fp_strings *strings = &suppressions->strings;
	struct suppression entry = heading_for(strings, finding);
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand_recorded(profile, finding_main_stack(finding), &frames);
	if (!entry.type || !frames.count)
		return NULL;
	const char *site = fingerprint_site(&frames).function;
	FP_AUTO_FREE char *function = bare_name(site ? site : "unnamed");
	entry.name =
		fp_intern_format(strings, "%s-%s-%s-%u", finding->kind, function, finding->fingerprint.text, finding->ordinal);
	entry.tools = fp_intern_format(strings, ",%s,", entry.tools);
	for (size_t i = 0; i < FP_MIN(frames.count, MOST_PATTERNS); i++)
		FP_PUSH(&entry.patterns, pattern_for(strings, &frames.items[i]));
	return FP_PUSH(&suppressions->all, entry);
}
