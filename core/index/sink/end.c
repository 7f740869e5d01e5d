// The end of a sink, which concerns all its parts.
#include "index/sink/sink.h"

void sink_stop(struct fp_sink *sink)
{
	if (sink->samples)
		sample_log_stop(sink->samples);
	capturer_destroy(FP_MOVE(sink->capturer));
	struct fp_map *maps[] = {&sink->keys,         &sink->thread_ids,         &sink->module_ids, &sink->loss_ids,
							 &sink->location_ids, &sink->named_location_ids, &sink->stack_ids};
	for (size_t i = 0; i < FP_COUNT(maps); i++)
		fp_map_deinit(maps[i]);
	FP_EACH (module, &sink->modules)
		unwind_tables_destroy(FP_MOVE(module->tables));
}

void sink_destroy(struct fp_sink **slot)
{
	struct fp_sink *sink = FP_MOVE(*slot);
	if (!sink)
		return;
	sink_stop(sink);
	FP_EACH (run, &sink->runs)
		facts_deinit(&run->facts);
	FP_EACH (module, &sink->modules) {
		module_identity_deinit(&module->identity);
		module_files_destroy(&module->files);
		FP_ARRAY_FREE(&module->given);
	}
	void *arrays[] = {sink->runs.items,        sink->losses.items,    sink->events.items,         sink->threads.items,
					  sink->modules.items,     sink->locations.items, sink->names.items,          sink->stacks.items,
					  sink->arcs.items,        sink->findings.items,  sink->finding_stacks.items, sink->snapshots.items,
					  sink->allocations.items, sink->markers.items};
	for (size_t i = 0; i < FP_COUNT(arrays); i++)
		free(arrays[i]);
	sample_log_destroy(sink->samples);
	module_list_deinit(&sink->listed);
	fp_strings_deinit(&sink->strings);
	fp_error_free(sink->refusal);
	free(sink);
}
