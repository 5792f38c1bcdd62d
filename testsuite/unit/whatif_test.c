/* The knapsack against trying every choice. */
#include "tools/analysis/whatif/knapsack.h"

#include "support/base/bits.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { ITEMS = 10 };

/* 0 if the choice does not fit. */
static uint64_t value_of(const struct knapsack_item *items, uint32_t choice, uint64_t capacity)
{
	uint64_t bytes = 0, value = 0;

	for (uint32_t i = 0; i < ITEMS; i++) {
		bytes += choice >> i & 1 ? items[i].bytes : 0;
		value += choice >> i & 1 ? items[i].value : 0;
	}
	return bytes <= capacity ? value : 0;
}

static void the_knapsack_finds_the_best_choice(void **state)
{
	struct seeded random = { 2 };

	(void)state;
	for (int round = 0; round < 100; round++) {
		struct knapsack_item items[ITEMS];
		uint64_t capacity = seeded_below(&random, 8193), best = 0;
		uint32_t chosen = 0;

		for (uint32_t i = 0; i < ITEMS; i++)
			items[i] = (struct knapsack_item){ 4 + 4 * seeded_below(&random, 700),
							   seeded_below(&random, 1000), false };
		knapsack_choose(items, ITEMS, capacity);
		for (uint32_t i = 0; i < ITEMS; i++)
			chosen |= (uint32_t)items[i].chosen << i;
		for (uint32_t choice = 0; choice < 1U << ITEMS; choice++)
			best = max_u64(best, value_of(items, choice, capacity));
		assert_int_equal(value_of(items, chosen, capacity), best);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_knapsack_finds_the_best_choice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
