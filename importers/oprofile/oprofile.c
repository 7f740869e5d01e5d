// The OProfile importer: finds the sessions in an input, and imports the one that is wanted.
#include "session.h"

typedef FP_ARRAY(struct session_file) session_files;

// By its path alone, so that a damaged one is reported and not passed over.
static int oprofile_bid(struct fp_file *file)
{
	struct sample_path path;
	return sample_path_parse(fp_file_path(file), &path) ? 100 : 0;
}

static char *names_but(const struct fp_strings *names, const char *left_out)
{
	char *list = fp_strdup("");
	FP_EACH (name, &names->texts) {
		if (strcmp(*name, left_out) == 0 || strlen(list) > 200)
			continue;
		FP_AUTO_FREE char *before = list;
		list = fp_format("%s%s%s", before, *before ? ", " : "", *name);
	}
	return list;
}

static bool is_same_folder(const struct session_file *a, const struct session_file *b)
{
	struct fp_bytes first = a->path.session_folder, second = b->path.session_folder;
	return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

// Above "samples/SESSION/" lie oprofile's logs and its description of the board's ABI.
static void claim_session_directory(struct fp_input *input, const struct sample_path *path)
{
	FP_AUTO_FREE char *folder = fp_bytes_dup(path->session_folder);
	char *samples = NULL;
	for (char *found = folder; (found = strstr(found, "samples/")); found++)
		samples = found == folder || found[-1] == '/' ? found : samples;
	if (samples)
		*samples = 0;
	fp_input_claim_folder(input, folder);
}

static struct fp_error *oprofile_import(struct fp_sink *sink, struct fp_input *input)
{
	FP_AUTO_FREE session_files files = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct session_file entry = {.file = fp_input_file(input, i)};
		if (!fp_input_won(input, entry.file) || !sample_path_parse(fp_file_path(entry.file), &entry.path))
			continue;
		FP_AUTO_FREE char *name = sample_path_session(&entry.path);
		fp_strings_id(&names, name);
		claim_session_directory(input, &entry.path);
		FP_PUSH(&files, entry);
	}
	const char *wanted = fp_input_option(input, "session");
	wanted = wanted ? wanted : names.texts.count == 1 ? fp_strings_text(&names, 1) : "current";
	FP_AUTO_FREE char *others = names_but(&names, wanted);
	if (!fp_strings_find(&names, wanted))
		return fp_error_new("there is no oprofile session %s; choose with --session among: %s", wanted, others);

	// Files come sorted by path, so those of a session are together.
	for (size_t first = 0, end = 0; first < files.count; first = end) {
		while (end < files.count && is_same_folder(&files.items[first], &files.items[end]))
			end++;
		FP_AUTO_FREE char *name = sample_path_session(&files.items[first].path);
		if (strcmp(name, wanted) == 0)
			import_session(sink, input, &files.items[first], end - first);
	}
	FP_AUTO_FREE char *what = fp_format("this is the session %s; there is also: %s", wanted, others);
	if (*others)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = "other-sessions", .what = what, .fix = "choose with --session NAME"));
	return NULL;
}

const struct fp_importer oprofile_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "oprofile",
	.summary = "OProfile sessions of any board: oprofile_data, /var/lib/oprofile and oparchive folders",
	.bid = oprofile_bid,
	.import = oprofile_import,
};
