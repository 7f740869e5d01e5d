// Flat profiles and call trees, against sums that are taken stack by stack from seeded random profiles.
#include "unit.h"

#include "analysis/cost/top.h"
#include "analysis/cost/tree.h"

#define FUNCTIONS 5
#define STACKS 200
#define ROUNDS 20

static const char *const names[FUNCTIONS + 1] = {NULL, "a", "b", "c", "d", "e"};

// Location N is the function names[N]. So few functions make recursion common.
static void make_profile(uint64_t *seed, struct profile *profile, struct selection *selection)
{
	*profile = (struct profile){0};
	*selection = (struct selection){.profile = profile};
	FP_RESIZE(&profile->runs, 1);
	FP_RESIZE(&profile->events, 1);
	selection->has_event = fp_alloc(1, sizeof(bool));
	FP_RESIZE(&profile->threads, 1);
	FP_RESIZE(&profile->modules, 1);
	FP_RESIZE(&profile->stacks, 1);
	for (uint32_t id = 0; id <= FUNCTIONS; id++) {
		FP_PUSH(&profile->locations, (struct location){.first_frame = id, .frame_count = 1});
		FP_PUSH(&profile->frames, (struct frame){.function = names[id]});
	}
	for (uint32_t id = 1; id <= STACKS; id++) {
		uint32_t parent = (uint32_t)random_below(seed, id);
		FP_PUSH(&profile->stacks, (struct stack){parent, 1 + (uint32_t)random_below(seed, FUNCTIONS)});
		selection->weight +=
			FP_PUSH(&selection->costs, (struct cost){.stack = id, .samples = 1, .weight = random_below(seed, 100)})
				->weight;
	}
}

struct sums {
	uint64_t self, total, as_root;
};

static struct sums sums_of(const struct selection *selection, const char *function)
{
	const struct stack *stacks = selection->profile->stacks.items;
	struct sums sums = {0};
	FP_EACH (cost, &selection->costs) {
		bool is_on_stack = false;
		for (uint32_t id = cost->stack; id; id = stacks[id].parent) {
			bool is_here = names[stacks[id].location] == function;
			is_on_stack |= is_here;
			sums.self += is_here && id == cost->stack ? cost->weight : 0;
			sums.as_root += is_here && !stacks[id].parent ? cost->weight : 0;
		}
		sums.total += is_on_stack ? cost->weight : 0;
	}
	return sums;
}

TEST(top_counts_a_recursive_function_once_per_stack)
{
	for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
		FP_AUTO(profile_deinit) struct profile profile;
		FP_AUTO(selection_deinit) struct selection selection;
		FP_AUTO_FREE top_rows rows = {0};
		make_profile(&seed, &profile, &selection);
		top_compute(&selection, KEY_BIT(KEY_FUNCTION), false, &rows);
		assert_int_equal(rows.count, FUNCTIONS);
		FP_EACH (row, &rows) {
			struct sums expected = sums_of(&selection, row->label.values[KEY_FUNCTION].text);
			assert_int_equal(row->self, expected.self);
			assert_int_equal(row->total, expected.total);
			assert_true(row == rows.items || row[-1].self >= row->self);
		}
	}
}

TEST(the_roots_of_each_tree_have_their_own_sums)
{
	for (uint64_t seed = 2, round = 0; round < ROUNDS; round++) {
		FP_AUTO(profile_deinit) struct profile profile;
		FP_AUTO(selection_deinit) struct selection selection;
		FP_AUTO(stack_tree_deinit) struct stack_tree stacks;
		FP_AUTO(tree_deinit) struct tree down = {0}, up = {0}, callers = {0}, callees = {0};
		make_profile(&seed, &profile, &selection);
		stack_tree_build(&selection, KEY_BIT(KEY_FUNCTION), &stacks);
		tree_top_down(&stacks, (struct tree_options){0}, &down);
		tree_bottom_up(&stacks, (struct tree_options){0}, &up);
		assert_null(tree_around(&stacks, "c", (struct tree_options){0}, &callers, &callees));
		uint64_t all_self = 0;
		FP_EACH (row, &down.rows) {
			all_self += row->self;
			if (!row->depth)
				assert_int_equal(row->total, sums_of(&selection, row->label->values[KEY_FUNCTION].text).as_root);
		}
		FP_EACH (row, &up.rows)
			if (!row->depth)
				assert_int_equal(row->total, sums_of(&selection, row->label->values[KEY_FUNCTION].text).self);
		assert_int_equal(all_self, selection.weight);
		assert_int_equal(callers.rows.items->total, sums_of(&selection, names[3]).total);
		assert_int_equal(callees.rows.items->total, callers.rows.items->total);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(top_counts_a_recursive_function_once_per_stack),
		cmocka_unit_test(the_roots_of_each_tree_have_their_own_sums),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
