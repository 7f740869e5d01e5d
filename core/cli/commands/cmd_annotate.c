// `fieldprof annotate` shows cost beside source lines or instructions.
#include "cli/loaded_profile.h"
#include "common/views/view_annotate.h"

static size_t limit = 10, context = 4;
static bool is_whole, wants_code;
static const char *input, *function;

static struct fp_error *fill_with_code(struct document *document, const struct loaded_profile *loaded,
									   struct sources *sources)
{
	FP_AUTO(code_finder_destroy) struct code_finder *finder = NULL;
	FP_AUTO(code_annotation_deinit) struct code_annotation annotation = {0};
	FP_TRY(code_finder_create(loaded->db, &settings.index, input, &finder));
	FP_TRY(annotate_code(&loaded->selection, function, limit, finder, &annotation));
	if (function && !annotation.functions.count)
		return mention_missing_names(
			loaded,
			fp_error_new("no function called %s has cost at a known address; `fieldprof top` lists the functions",
						 function));
	view_code_annotation(document, &loaded->selection, &annotation, sources);
	return NULL;
}

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	if (wants_code)
		return fill_with_code(document, loaded, sources);
	FP_AUTO(annotation_deinit) struct annotation annotation;
	annotate_compute(&loaded->selection, function, limit, sources, &annotation);
	if (function && !annotation.has_match)
		return mention_missing_names(
			loaded,
			fp_error_new("no function called %s has any cost; `fieldprof top` lists those that have", function));
	view_annotation(document, &loaded->selection, &annotation, is_whole ? SIZE_MAX : context);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	input = invocation->arguments.items[0];
	function = invocation->arguments.count > 1 ? invocation->arguments.items[1] : NULL;
	return print_report(invocation, fill);
}

const struct command annotate_command = {
	.name = "annotate",
	.rank = 24,
	.summary = "show source or disassembly with the cost of each line",
	.arguments = "INPUT [FUNCTION]",
	.least_arguments = 1,
	.most_arguments = 2,
	.details =
		"Self is the cost of a line's own code. Total adds all that it called or inlined. Sources come only from\n"
		"--source, --source-map, --sysroot, --symbols and the store.\n",
	.examples = "  fieldprof annotate slow.tar.gz --symbols rootfs-dbg.tar.zst\n"
				"  fieldprof annotate slow.tar.gz plan_path --source ~/src/planner\n"
				"  fieldprof annotate slow.tar.gz plan_path --asm --source-map /build=$HOME/src\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"asm", 0, OPTION_FLAG, &wants_code, NULL,
			 "show instructions under their lines; needs objdump or llvm-objdump"},
			{"limit", 'n', OPTION_COUNT, &limit, "N",
			 "show the N heaviest files or functions (default: 10); 0 shows all"},
			{"context", 'C', OPTION_COUNT, &context, "N", "show N lines around each that has cost (default: 4)"},
			{"whole", 0, OPTION_FLAG, &is_whole, NULL, "show whole files, as `opannotate -s` does"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
