#include "unit.h"

#include "analysis/frames/names.h"
#include "base/embed.h"
#include "common/wording.h"

TEST(names_are_shortened)
{
	static const char *const pairs[][2] = {
		{"memcpy", "memcpy"},
		{"LazyCompile:* tick", "LazyCompile:* tick"},
		{"[stack copy too small]", "[stack copy too small]"},
		{"ns::Box<int, std::allocator<int> >::put(int const&) const", "ns::Box<…>::put"},
		{"std::pair<int, int> ns::make<int>(int)", "ns::make<…>"},
		{"unsigned long const* find<char>(char)", "find<…>"},
		{"(anonymous namespace)::plan(int) [clone .isra.0] [clone .cold]", "(anon)::plan.isra.0.cold"},
		{"name[abi:cxx11]()", "name"},
		{"Less::operator()(int, int) const", "Less::operator()"},
		{"bool operator< <int>(A<int>, A<int>)", "operator<<…>"},
		{"Ptr<int>::operator->() const", "Ptr<…>::operator->"},
		{"operator new(unsigned long)", "operator new"},
		{"Flag::operator bool() const", "Flag::operator bool"},
		{"main::{lambda(int, char)#1}::operator()(int, char) const", "main::{lambda#1}::operator()"},
		{"non-virtual thunk to Robot::~Robot()", "non-virtual thunk to Robot::~Robot"},
		{"core::ptr::drop_in_place<alloc::vec::Vec<u8>>", "core::ptr::drop_in_place<…>"},
		{"<alloc::vec::Vec<T> as core::ops::Drop>::drop", "<alloc::vec::Vec<…> as core::ops::Drop>::drop"},
		{"push_back<int>", "push_back<…>"},
	};
	for (size_t i = 0; i < FP_COUNT(pairs); i++) {
		FP_AUTO_FREE char *name = short_name(pairs[i][0]);
		assert_string_equal(name, pairs[i][1]);
	}
}

TEST(a_typed_name_may_leave_out_scopes_and_parameters)
{
	const char *function = "nav::Planner<float>::search(int) [clone .isra.0]";
	assert_true(name_matches(function, function));
	assert_true(name_matches("search", function));
	assert_true(name_matches("Planner::search", function));
	assert_true(name_matches("nav::Planner<float>::search(int)", function));
	assert_false(name_matches("nav::Planner<float>::search(long)", function));
	assert_false(name_matches("arch", function));
	assert_false(name_matches("Planner", function));
}

static struct formatted format_as(const char *unit, const char *value)
{
	uint64_t number = strtoull(value, NULL, 10);
	if (strcmp(unit, "share") == 0)
		return format_share(strtod(value, NULL));
	for (enum fp_unit known = FP_UNIT_COUNT; known <= FP_UNIT_BYTES; known++)
		if (strcmp(unit, unit_name(known)) == 0)
			return format_amount(number, known);
	return format_count(number);
}

EMBED(wording_vectors, "tests/vectors/wording.tsv");

TEST(values_are_worded_as_in_the_shared_vectors)
{
	FP_AUTO_FREE char *lines = fp_strdup(wording_vectors);
	size_t checked = 0;
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *unit = strsep(&line, "\t"), *value = strsep(&line, "\t");
		if (!line)
			continue;
		assert_string_equal(format_as(unit, value).text, line);
		checked++;
	}
	assert_true(checked > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_shortened),
		cmocka_unit_test(a_typed_name_may_leave_out_scopes_and_parameters),
		cmocka_unit_test(values_are_worded_as_in_the_shared_vectors),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
