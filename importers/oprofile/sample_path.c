#include "sample_path.h"

#include <fieldprof/memory.h>

static struct fp_bytes between(const char *from, const char *until)
{
	return (struct fp_bytes){(const uint8_t *)from, (size_t)(until - from)};
}

// The {root} or {kern} tag means nothing: one image can appear under both.
static bool parse_image(struct fp_bytes text, struct image_name *image)
{
	struct fp_cursor cursor = fp_cursor_over(text, false);
	*image = (struct image_name){.is_anonymous = fp_read_literal(&cursor, "{anon:")};
	if (!image->is_anonymous) {
		bool is_tagged = fp_read_literal(&cursor, "{root}") || fp_read_literal(&cursor, "{kern}");
		image->name = fp_rest(&cursor);
		return is_tagged && cursor.left > 1;
	}
	image->name = fp_read_until(&cursor, '}');
	return fp_read_literal(&cursor, "/") && fp_read_number(&cursor, 10, &image->tgid) &&
		   fp_read_literal(&cursor, ".") && fp_read_number(&cursor, 16, &image->start);
}

static bool parse_id(struct fp_cursor *leaf, int32_t *id)
{
	uint64_t number = UINT32_MAX;
	bool is_read = fp_read_literal(leaf, ".") && (fp_read_literal(leaf, "all") || fp_read_number(leaf, 10, &number));
	*id = (int32_t)number;
	return is_read;
}

static bool parse_leaf(const char *name, struct sample_path *parsed)
{
	struct fp_cursor leaf = fp_cursor_over(fp_bytes_of(name), false);
	parsed->event = fp_read_until(&leaf, '.');
	return parsed->event.size && fp_read_number(&leaf, 10, &parsed->period) && fp_read_literal(&leaf, ".") &&
		   fp_read_number(&leaf, 10, &parsed->unit_mask) && parse_id(&leaf, &parsed->pid) &&
		   parse_id(&leaf, &parsed->tid) && parse_id(&leaf, &parsed->cpu) && !leaf.left;
}

static const char *first_tag(const char *path)
{
	for (const char *at = path; at; at = strchr(at, '/')) {
		at += *at == '/';
		if (strncmp(at, "{root}/", strlen("{root}/")) == 0 || strncmp(at, "{kern}/", strlen("{kern}/")) == 0)
			return at;
	}
	return NULL;
}

bool sample_path_parse(const char *path, struct sample_path *parsed)
{
	const char *application = first_tag(path), *dep = application ? strstr(application, "/{dep}/") : NULL;
	if (!dep)
		return false;
	const char *image = dep + strlen("/{dep}/"), *cg = strstr(image, "/{cg}/"), *leaf = strrchr(path, '/');
	const char *last_image = cg ? cg + strlen("/{cg}/") : image;
	*parsed = (struct sample_path){.session_folder = between(path, application), .has_arcs = cg != NULL};
	return leaf > last_image && parse_leaf(leaf + 1, parsed) &&
		   parse_image(between(application, dep), &parsed->application) &&
		   parse_image(between(image, cg ? cg : leaf), &parsed->image) &&
		   (!cg || parse_image(between(last_image, leaf), &parsed->callee));
}

char *sample_path_session(const struct sample_path *parsed)
{
	struct fp_cursor folders = fp_cursor_over(parsed->session_folder, false);
	struct fp_bytes name = fp_bytes_of("current");
	while (folders.left)
		name = fp_read_until(&folders, '/');
	return fp_bytes_dup(name);
}
