/* The sweep against one cache at a time, and the knapsack against trying every choice. */
#include "tools/analysis/whatif/knapsack.h"
#include "tools/analysis/whatif/sweep.h"

#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { ACCESSES = 20000, EMPTIED_AT = 15000, SET_DROPPED_EVERY = 3001, ITEMS = 10 };

/* Runs, strides and jumps over spans of every scale. */
static void invent_addresses(uint32_t *addresses, struct seeded *random)
{
	uint32_t address = 0, stride = 4;

	for (uint32_t i = 0; i < ACCESSES; i++) {
		if (seeded_one_in(random, 8)) {
			address = seeded_below(random, 64U << seeded_below(random, 14));
			stride = 1U << seeded_below(random, 15);
		}
		addresses[i] = address += stride;
	}
}

static uint64_t misses_alone(const struct cache_shape *shape, const uint32_t *addresses)
{
	struct cache cache;
	struct error err;
	uint64_t misses = 0;

	assert_true(cache_init(&cache, shape, &err));
	for (uint32_t i = 0; i < ACCESSES; i++) {
		if (i == EMPTIED_AT)
			cache_invalidate(&cache, INVALIDATE_ALL, 0);
		else if (i % SET_DROPPED_EVERY == 0)
			cache_invalidate_set(&cache, addresses[i / 2]);
		misses += cache_access(&cache, addresses[i]) == CACHE_MISS;
	}
	cache_free(&cache);
	return misses;
}

static void check_sweep(struct cache_shape shape, const uint32_t *addresses, bool may_use_vectors)
{
	struct sweep sweep;

	sweep_init(&sweep, &shape);
	assert_true(sweep.least_sets <= shape.sets && sweep.most_ways >= shape.ways);
	sweep.has_vectors &= may_use_vectors;
	for (uint32_t i = 0; i < ACCESSES; i++) {
		if (i == EMPTIED_AT)
			sweep_invalidate(&sweep, INVALIDATE_ALL, 0);
		else if (i % SET_DROPPED_EVERY == 0)
			sweep_invalidate(&sweep, INVALIDATE_SET, addresses[i / 2]);
		if (i % 2)
			sweep_use(&sweep, &addresses[i], 1);
		else
			sweep_fetch(&sweep, &(struct fetch_span){ addresses[i], addresses[i] }, 1);
	}
	sweep_drain(&sweep);
	for (shape.line_bytes = 16; shape.line_bytes <= 32; shape.line_bytes *= 2)
		for (shape.sets = sweep.least_sets; shape.sets <= CACHE_MAX_SETS; shape.sets *= 2)
			for (shape.ways = 1; shape.ways <= sweep.most_ways; shape.ways *= 2)
				assert_int_equal(sweep_misses(&sweep, &shape),
						 misses_alone(&shape, addresses));
	sweep_free(&sweep);
}

static void the_sweep_misses_as_each_cache_does(void **state)
{
	static const uint32_t ages[] = { 0, 2, 3, 4 };
	struct seeded random = { 1 };
	uint32_t addresses[ACCESSES];

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(ages); i++) {
		invent_addresses(addresses, &random);
		check_sweep((struct cache_shape){ 256, 2, 32, ages[i] }, addresses, true);
		check_sweep((struct cache_shape){ 4, 2, 32, ages[i] }, addresses, false);
		check_sweep((struct cache_shape){ 1, CACHE_MAX_WAYS, 16, ages[i] }, addresses,
			    true);
	}
}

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
		cmocka_unit_test(the_sweep_misses_as_each_cache_does),
		cmocka_unit_test(the_knapsack_finds_the_best_choice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
