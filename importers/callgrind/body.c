// Undoes the compression of names and positions.
#include "callgrind/body.h"

#include "common/text.h"

#include <ctype.h>

static bool read_value(struct fp_cursor *line, uint64_t *value)
{
	return fp_read_number(line, fp_bytes_start_with(fp_rest(line), "0x") ? 16 : 10, value);
}

static bool ends_word(const struct fp_cursor *line)
{
	return !line->left || isblank(*line->at);
}

// Reads a number, "+N", "-N" or "*". The last three are relative to `*position`.
static bool read_position(struct fp_cursor *line, uint64_t *position)
{
	uint64_t value = 0;
	fp_skip_blanks(line);
	uint8_t sign = line->left && !isdigit(*line->at) ? fp_read_u8(line) : 0;
	if (sign != '*' && ((sign && sign != '+' && sign != '-') || ends_word(line) || !read_value(line, &value)))
		return false;
	*position = !sign ? value : sign == '-' ? *position - value : *position + value;
	return ends_word(line);
}

static bool read_positions(const struct body *body, struct fp_cursor *line, struct place *place)
{
	return (!body->run->has_addresses || read_position(line, &place->address)) &&
		   (!body->has_lines || read_position(line, &place->line));
}

bool read_costs(struct fp_cursor line, size_t count, uint64_t *costs)
{
	for (size_t i = 0; i < count; i++) {
		costs[i] = 0;
		fp_skip_blanks(&line);
		// Older Cachegrinds write a dot for a cost that cannot arise.
		if (line.left && ((!fp_read_number(&line, 10, &costs[i]) && !fp_read_literal(&line, ".")) || !ends_word(&line)))
			return false;
	}
	// An xtree's lines have a column more than it has events.
	for (uint64_t extra = 0; !extra && fp_read_number(&line, 10, &extra);)
		if (extra)
			return false;
	return !line.left;
}

static bool take_costs(struct body *body, struct fp_cursor line)
{
	struct place place = body->place;
	uint64_t costs[MOST_EVENTS] = {0};
	if (!read_positions(body, &line, &place) || !read_costs(line, body->run->event_count, costs))
		return false;
	body->place = place;
	if (body->is_in_call) {
		run_add_call(body->run, &place, &body->callee, body->calls, costs);
	} else {
		run_add_cost(body->run, &place, costs);
		for (size_t i = 0; i < body->run->event_count; i++)
			body->sums[i] += costs[i];
	}
	body->is_in_call = false;
	return true;
}

// Reads "name", "(12) name", which defines a number, or "(12)".
static const char *read_name(struct body *body, struct fp_cursor line, enum name_table table)
{
	struct fp_cursor rest = line;
	uint64_t number;
	bool has_number = fp_read_literal(&rest, "(") && fp_read_number(&rest, 10, &number) && fp_read_literal(&rest, ")");
	struct fp_bytes text = fp_bytes_trim(fp_rest(has_number ? &rest : &line));
	uint32_t id = text.size ? fp_strings_add(body->texts, (const char *)text.data, text.size) : 0;
	if (has_number && id)
		*fp_map_at(&body->names, number, table) = id;
	else if (has_number)
		id = fp_map_get(&body->names, number, table);
	body->undefined_names += has_number && !id;
	const char *name = fp_strings_text(body->texts, id);
	bool is_unknown = !name || !strcmp(name, "???") || !strcmp(name, "UnknownFn???") || !strcmp(name, "UnknownFile???");
	return is_unknown ? NULL : name;
}

// Callgrind appends "'2" for a level of recursion, and with --separate-callers "'caller". A Rust lifetime has an
// apostrophe too, but never straight after a name.
static void set_function(struct body *body, struct place *place, const char *name)
{
	const char *mark = name ? strchr(name, '\'') : NULL;
	while (mark && (mark == name || strchr("<&( ", mark[-1])))
		mark = strchr(mark + 1, '\'');
	place->function =
		mark ? intern_text(body->texts, (struct fp_bytes){(const uint8_t *)name, (size_t)(mark - name)}) : name;
	place->is_recursion = mark && isdigit((unsigned char)mark[1]) && mark[1] != '0';
	place->entry = 0;
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(name ? place->function : ""), false);
	if (fp_bytes_start_with(fp_rest(&text), "0x") && fp_read_number(&text, 16, &place->entry))
		place->function = NULL;
}

// The target's position is relative to the last cost's, but does not replace it.
static bool take_call(struct body *body, struct fp_cursor line)
{
	struct place *callee = &body->callee;
	callee->address = body->place.address;
	callee->line = body->place.line;
	callee->object = body->has_callee_object ? callee->object : body->place.object;
	callee->file = body->has_callee_file ? callee->file : body->place.file;
	body->has_callee_object = body->has_callee_file = false;
	// Even after a damaged line, the cost that follows is no self cost.
	body->is_in_call = true;
	body->calls = 0;
	return fp_read_number(&line, 10, &body->calls) && read_positions(body, &line, callee);
}

static bool take_name(struct body *body, struct fp_bytes key, struct fp_cursor line)
{
	if (fp_bytes_equal(key, "fn")) {
		set_function(body, &body->place, read_name(body, line, FUNCTIONS));
		body->place.file = body->function_file;
	} else if (fp_bytes_equal(key, "cfn")) {
		set_function(body, &body->callee, read_name(body, line, FUNCTIONS));
	} else if (fp_bytes_equal(key, "fl")) {
		body->place.file = body->function_file = read_name(body, line, FILES);
	} else if (fp_bytes_equal(key, "fi") || fp_bytes_equal(key, "fe")) {
		body->place.file = read_name(body, line, FILES);
	} else if (fp_bytes_equal(key, "cfi") || fp_bytes_equal(key, "cfl")) {
		body->callee.file = read_name(body, line, FILES);
		body->has_callee_file = true;
	} else if (fp_bytes_equal(key, "ob")) {
		body->place.object = read_name(body, line, OBJECTS);
	} else if (fp_bytes_equal(key, "cob")) {
		body->callee.object = read_name(body, line, OBJECTS);
		body->has_callee_object = true;
	} else if (fp_bytes_equal(key, "jfi") || fp_bytes_equal(key, "jfn")) {
		// Jumps cost nothing, but may define a name.
		read_name(body, line, fp_bytes_equal(key, "jfi") ? FILES : FUNCTIONS);
	} else {
		return fp_bytes_equal(key, "jump") || fp_bytes_equal(key, "jcnd");
	}
	return true;
}

bool body_take_line(struct body *body, struct fp_cursor line)
{
	if (!line.left || !isalpha(*line.at))
		return take_costs(body, line);
	struct fp_bytes key = fp_read_until(&line, '=');
	return fp_bytes_equal(key, "calls") ? take_call(body, line) : take_name(body, key, line);
}
