// Reads and parses a kallsyms file in the background.
#include "symbols/paths/kallsyms_source.h"

#include "base/io/files.h"
#include "base/threads.h"

static void read_kallsyms(void *context)
{
	struct kallsyms_source *source = context;
	struct fp_error *error = source->text ? NULL : read_file(source->name, &source->text, &source->size);
	if (!error)
		error = kallsyms_parse(FP_MOVE(source->text), source->size, &source->kallsyms);
	source->damage = error ? fp_strdup(fp_error_message(error)) : NULL;
	fp_error_free(error);
}

void kallsyms_source_start(struct kallsyms_source *source)
{
	source->parsing = future_start(read_kallsyms, source);
}

void kallsyms_source_deinit(struct kallsyms_source *source)
{
	future_abandon(source->parsing);
	kallsyms_release(&source->kallsyms);
	free(source->text);
	free(source->damage);
	*source = (struct kallsyms_source){0};
}
