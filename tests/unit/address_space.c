#include "unit.h"

#include "index/sink/address_space.h"

TEST(maps_agree_with_a_byte_by_byte_model)
{
	enum { SIZE = 64, PROCESSES = 4 };
	struct model {
		fp_module module[SIZE];
		uint64_t offset[SIZE];
	} models[PROCESSES] = {0};
	struct address_space spaces[PROCESSES] = {0};
	map_pool pool = {0};
	uint64_t seed = 3, base = UINT64_MAX - (SIZE - 1);
	for (int step = 0; step < 10000; step++) {
		uint64_t chosen = random_below(&seed, PROCESSES), parent = random_below(&seed, 10 * (uint64_t)PROCESSES);
		if (parent < PROCESSES) {
			spaces[chosen] = address_space_fork(&pool, &spaces[parent]);
			models[chosen] = models[parent];
		}
		uint64_t start = random_below(&seed, SIZE),
				 last = start + random_below(&seed, SIZE - start) / (uint64_t)(step % 8 + 1);
		struct code_map map = {base + start, base + last, random_below(&seed, 1000), (fp_module)random_below(&seed, 4)};
		address_space_map(&pool, &spaces[chosen], map);
		for (uint64_t at = start; at <= last; at++) {
			models[chosen].module[at] = map.module;
			models[chosen].offset[at] = map.offset + at - start;
		}
		for (size_t process = 0; process < PROCESSES; process++)
			for (uint64_t at = 0; at < SIZE; at++) {
				const struct code_map *found = address_space_find(&pool, &spaces[process], base + at);
				assert_int_equal(found ? found->module : 0, models[process].module[at]);
				if (found)
					assert_int_equal(base + at - found->start + found->offset, models[process].offset[at]);
			}
	}
	FP_ARRAY_FREE(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(maps_agree_with_a_byte_by_byte_model)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
