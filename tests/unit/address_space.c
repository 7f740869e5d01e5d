#include "unit.h"

#include "index/address_space.h"

TEST(maps_agree_with_a_byte_by_byte_model)
{
	enum { SIZE = 64 };
	struct {
		fp_module module;
		uint64_t offset;
	} model[SIZE] = {0};
	struct address_space space = {0};
	uint64_t seed = 3, base = UINT64_MAX - (SIZE - 1);
	for (int step = 0; step < 3000; step++) {
		uint64_t start = random_below(&seed, SIZE), last = start + random_below(&seed, SIZE - start);
		struct code_map map = {base + start, base + last, random_below(&seed, 1000), (fp_module)random_below(&seed, 4)};
		address_space_map(&space, map);
		for (uint64_t at = start; at <= last; at++) {
			model[at].module = map.module;
			model[at].offset = map.offset + at - start;
		}
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct code_map *found = address_space_find(&space, base + at);
			assert_int_equal(found ? found->module : 0, model[at].module);
			if (found)
				assert_int_equal(base + at - found->start + found->offset, model[at].offset);
		}
	}
	FP_ARRAY_FREE(&space.maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(maps_agree_with_a_byte_by_byte_model)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
