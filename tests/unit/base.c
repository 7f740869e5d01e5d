#include "unit.h"

#include "base/text.h"

#include <fieldprof/map.h>

TEST(a_cursor_reads_both_byte_orders_and_stays_overrun)
{
	struct fp_bytes bytes = {(const uint8_t[]){1, 2, 3, 4, 5}, 5};
	struct fp_cursor little = fp_cursor_over(bytes, false), big = fp_cursor_over(bytes, true);
	assert_int_equal(fp_read_u32(&little), 0x04030201);
	assert_int_equal(fp_read_u32(&big), 0x01020304);
	assert_false(big.overrun);
	assert_int_equal(fp_read_u16(&big), 0);
	assert_int_equal(fp_read_u8(&big), 0);
	assert_true(big.overrun);
	assert_true(fp_read_cursor(&little, 1ULL << 63, 2).overrun);
}

TEST(a_number_that_does_not_fit_is_no_number)
{
	uint64_t number = 0;
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(" 0xFFffffffffffffff 18446744073709551616"), false);
	assert_true(fp_read_number(&text, 16, &number));
	assert_true(number == UINT64_MAX);
	assert_false(fp_read_number(&text, 10, &number));
	assert_int_equal(text.left, 21);
}

TEST(a_map_agrees_with_an_array)
{
	enum { KEYS = 5000 };
	static uint32_t expected[KEYS];
	struct fp_map map = {0};
	uint64_t seed = 1;
	for (uint32_t step = 1; step < 4 * KEYS; step++) {
		uint64_t key = random_below(&seed, KEYS);
		assert_int_equal(fp_map_get(&map, key / 7 << 40, (uint32_t)(key % 7)), expected[key]);
		expected[key] = *fp_map_at(&map, key / 7 << 40, (uint32_t)(key % 7)) = step;
	}
	fp_map_deinit(&map);
}

TEST(equal_strings_are_one)
{
	struct fp_strings strings = {0};
	assert_int_equal(fp_strings_add(&strings, "abc", 2), 1);
	assert_int_equal(fp_strings_id(&strings, "abc"), 2);
	assert_int_equal(fp_strings_add(&strings, "ab\0c", 4), 1);
	assert_int_equal(fp_strings_find(&strings, "a"), 0);
	fp_strings_deinit(&strings);
}

TEST(untrusted_text_becomes_printable)
{
	text_init();
	FP_AUTO_FREE char *text = text_printable("é\033[\xff\xe2\x80\xa8日\xc2\x9b\xe6");
	assert_string_equal(text, "é\\x1b[\xef\xbf\xbd\\u2028日\\x9b\xef\xbf\xbd");
	assert_int_equal(text_width("é日"), 3);
	assert_int_equal(text_fitting("é日", 2), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cursor_reads_both_byte_orders_and_stays_overrun),
		cmocka_unit_test(a_number_that_does_not_fit_is_no_number),
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(equal_strings_are_one),
		cmocka_unit_test(untrusted_text_becomes_printable),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
