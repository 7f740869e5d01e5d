// Shortens demangled names, and matches them against what a user typed.
#include "analysis/frames/names.h"

#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)"
#define ELIDED "<…>"
#define RUST_HASH_DIGITS 16

// What a shortened name keeps.
enum name_detail { DETAIL_PARAMETERS = 1, DETAIL_OUTER_ARGUMENTS = 2, DETAIL_ARGUMENTS = 4, DETAIL_ALL = 8 };

// Returns the length of the operator's symbol if `at` follows the word "operator", else 0.
static size_t operator_length(const char *name, const char *at)
{
	size_t word = strlen("operator");
	if ((size_t)(at - name) < word || strncmp(at - word, "operator", word) != 0)
		return 0;
	if (starts_with(at, "()") || starts_with(at, "[]"))
		return 2;
	return *at == ' ' ? strcspn(at, "(<") : strspn(at, "<>=!+-*/%&|^~,");
}

// Returns the position after the bracket that closes the one at `at`.
static const char *skip_group(const char *name, const char *at)
{
	for (size_t depth = 0; *at; at++) {
		size_t symbol = depth ? operator_length(name, at) : 0;
		if (symbol || starts_with(at, "->"))
			at += (symbol ? symbol : 2) - 1;
		else if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at) && !--depth)
			return at + 1;
	}
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < FP_COUNT(qualifiers); i++)
		at += starts_with(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return at;
}

static bool is_plain(const char *name)
{
	// Names in brackets are marks, a JIT's names are free text, and in Go's the parentheses hold the receiver.
	return *name == '[' || strstr(name, ".(") || !(strstr(name, "::") || strchr(name, '(') || strchr(name, '<'));
}

// Copies template arguments, and elides those of the templates among them.
static char *copy_outer_arguments(char *end, const char *name, const char *at, const char *stop)
{
	for (*end++ = *at++; at < stop;) {
		const char *next = *at == '<' ? skip_group(name, at) : at + 1;
		end = *at == '<' ? stpcpy(end, ELIDED) : mempcpy(end, at, 1);
		at = next;
	}
	return end;
}

static char *name_with_detail(const char *name, unsigned detail)
{
	if (is_plain(name) || detail == DETAIL_ALL)
		return fp_strdup(name);
	// An elided "<>" is the only thing that grows.
	char *result = fp_alloc(strlen(name) + 1, sizeof(ELIDED)), *end = result;
	bool is_special = strstr(name, " thunk to ") || strstr(name, " function for ") || starts_with(name, "global ");
	for (const char *at = name, *next; *at; at = next) {
		size_t symbol = operator_length(name, at);
		next = at + 1;
		if (symbol && !(end > result && end[-1] != 'r')) {
			end = mempcpy(end, at, symbol);
			next = at + symbol + (at[symbol] == ' ');
		} else if (starts_with(at, ANONYMOUS)) {
			end = stpcpy(end, "(anon)");
			next = at + strlen(ANONYMOUS);
		} else if (starts_with(at, " [clone ")) {
			next = skip_group(name, at + 1);
			end = mempcpy(end, at + strlen(" [clone "), strcspn(at + strlen(" [clone "), "]"));
		} else if (starts_with(at, "[abi:") || *at == '(') {
			next = skip_qualifiers(skip_group(name, at));
			if (*at == '(' && (detail & DETAIL_PARAMETERS))
				end = mempcpy(end, at, (size_t)(next - at));
		} else if (*at == '<' && end > result && end[-1] != ' ' && end[-1] != '&') {
			next = skip_group(name, at);
			end = detail & DETAIL_ARGUMENTS         ? mempcpy(end, at, (size_t)(next - at))
				  : detail & DETAIL_OUTER_ARGUMENTS ? copy_outer_arguments(end, name, at, next)
													: stpcpy(end, ELIDED);
		} else if (*at == ' ' && !is_special && *name != '<' && strchr(at, '(') && !starts_with(at, " as ")) {
			end = result; // all so far was the return type
		} else {
			*end++ = *at;
		}
	}
	*end = 0;
	return *result ? result : strcpy(result, name); // NOLINT(clang-analyzer-security.insecureAPI.strcpy): it has room
}

char *short_name(const char *function)
{
	return name_with_detail(function, 0);
}

char *name_at_level(const char *function, unsigned level)
{
	static const unsigned details[NAME_LEVELS] = {
		0,         DETAIL_OUTER_ARGUMENTS, DETAIL_PARAMETERS, DETAIL_ARGUMENTS, DETAIL_ARGUMENTS | DETAIL_PARAMETERS,
		DETAIL_ALL};
	return name_with_detail(function, details[level]);
}

static void truncate_at(char *name, const char *mark)
{
	char *found = strstr(name, mark);
	if (found && found > name)
		*found = 0;
}

// The hash is "::h0123456789abcdef" once demangled, and "17h0123456789abcdefE" before.
static void drop_rust_hash(char *name, bool may_be_mangled)
{
	size_t length = strlen(name) - (may_be_mangled && ends_with(name, "E"));
	char *hash = length > RUST_HASH_DIGITS + 3 ? name + length - RUST_HASH_DIGITS - 3 : NULL;
	if (hash && (starts_with(hash, "::h") || (may_be_mangled && starts_with(hash, "17h"))) &&
		strspn(hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS)
		memmove(hash, name + length, strlen(name + length) + 1);
}

char *canonical_name(const char *function)
{
	static const char *const suffixes[] = {" [clone ",  ".isra",  ".cold",       ".part",   ".constprop",
										   ".lto_priv", ".llvm.", ".localalias", ".__uniq."};
	char *name = fp_strdup(function);
	for (size_t i = 0; i < FP_COUNT(suffixes); i++)
		truncate_at(name, suffixes[i]);
	drop_rust_hash(name, true);
	return name;
}

char *bare_name(const char *function)
{
	FP_AUTO_FREE char *name = short_name(function);
	drop_rust_hash(name, false);
	const char *start = name;
	for (const char *scope; (scope = strstr(start, "::"));)
		start = scope + 2;
	const char *arguments = strstr(start, "<…>");
	size_t length = FP_MIN(strcspn(start, ".@"), arguments ? (size_t)(arguments - start) : SIZE_MAX);
	return length ? fp_strndup(start, length) : fp_strdup(function);
}

char *plain_name(const char *function)
{
	FP_AUTO_FREE char *canonical = canonical_name(function);
	char *name = short_name(canonical);
	for (char *elided; (elided = strstr(name, ELIDED));) {
		const char *rest = elided + strlen(ELIDED);
		// In Rust's names it can be a whole scope, as in core::slice::<impl [T]>::sort.
		elided -= elided - name >= 2 && elided[-1] == ':' ? 2 : 0;
		memmove(elided, rest, strlen(rest) + 1);
	}
	return name;
}

static bool ends_in_scope(const char *name, const char *typed)
{
	size_t length = strlen(name), typed_length = strlen(typed);
	return ends_with(name, typed) && (length == typed_length || name[length - typed_length - 1] == ':');
}

bool name_matches(const char *typed, const char *function)
{
	if (strcmp(typed, function) == 0 ||
		(starts_with(function, typed) && starts_with(function + strlen(typed), " [clone ")))
		return true;
	FP_AUTO_FREE char *name = short_name(function);
	if (ends_in_scope(name, typed))
		return true;
	for (unsigned level = 1; strpbrk(typed, "<(") && level < NAME_LEVELS; level++) {
		FP_AUTO_FREE char *longer = name_at_level(function, level);
		if (ends_in_scope(longer, typed))
			return true;
	}
	FP_AUTO_FREE char *canonical = canonical_name(function);
	FP_AUTO_FREE char *plain = plain_name(function);
	if (strcmp(canonical, function) != 0 && name_matches(typed, canonical))
		return true;
	if (ends_in_scope(plain, typed))
		return true;
	plain[strcspn(plain, ".")] = 0;
	return *plain && ends_in_scope(plain, typed);
}

bool name_matches_glob(const char *glob, const char *function)
{
	if (name_matches(glob, function))
		return true;
	if (!strpbrk(glob, "*?"))
		return false;
	FP_AUTO_FREE char *plain = plain_name(function);
	FP_AUTO_FREE char *shortened = short_name(function);
	FP_AUTO_FREE char *bare = bare_name(function);
	return text_matches(glob, function) || text_matches(glob, shortened) || text_matches(glob, plain) ||
		   text_matches(glob, bare);
}
