#include "index/importers.h"

size_t importer_count(void)
{
	size_t count = 0;
	while (built_in_importers[count])
		count++;
	return count;
}

const struct fp_importer *importer_at(size_t index)
{
	return built_in_importers[index];
}

const struct fp_importer *importer_for(struct fp_file *file)
{
	const struct fp_importer *winner = NULL;
	int best = 0;
	for (size_t i = 0; i < importer_count(); i++) {
		int bid = importer_at(i)->bid(file);
		if (bid > best) {
			best = bid;
			winner = importer_at(i);
		}
	}
	return winner;
}
