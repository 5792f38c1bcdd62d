#include "mem/cache.h"

#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

/* Lines of one set in a cache of 4 sets and 16-byte lines. */
enum { A = 0x000, B = 0x040, C = 0x080, D = 0x0c0, E = 0x100, OTHER_SET = 0x010 };

static void make(struct cache *cache, uint32_t ways, uint32_t ages)
{
	const struct cache_shape shape = {
		.sets = 4, .ways = ways, .line_bytes = 16, .ages = ages
	};
	struct error err;

	assert_true(cache_init(cache, &shape, &err));
}

static void use(struct cache *cache, const uint32_t *addresses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cache_access(cache, addresses[i]);
}

#define USE(cache, ...)                                 \
	use((cache), (const uint32_t[]){ __VA_ARGS__ }, \
	    ARRAY_LENGTH(((const uint32_t[]){ __VA_ARGS__ })))

static void a_line_is_shared_by_its_bytes_and_evicted_by_its_set(void **state)
{
	struct cache cache;

	(void)state;
	make(&cache, 1, 0);
	assert_int_equal(cache_access(&cache, A), CACHE_MISS);
	assert_int_equal(cache_access(&cache, A + 15), CACHE_HIT);
	assert_int_equal(cache_access(&cache, OTHER_SET), CACHE_MISS);
	assert_true(cache_holds(&cache, A));
	assert_int_equal(cache_access(&cache, B), CACHE_MISS);
	assert_false(cache_holds(&cache, A));
	assert_true(cache_holds(&cache, OTHER_SET));
	assert_int_equal(cache_access(&cache, UINT32_MAX), CACHE_MISS);
	cache_free(&cache);
}

static void a_promotion_can_be_taken_back_in_its_own_set_only(void **state)
{
	struct cache cache;

	(void)state;
	make(&cache, 2, 0);
	USE(&cache, A, B);
	assert_int_equal(cache_access(&cache, A), CACHE_PROMOTED);
	cache_undo_promotion(&cache, OTHER_SET);
	assert_true(cache_is_recent(&cache, A));
	cache_undo_promotion(&cache, C);
	assert_true(cache_is_recent(&cache, B));
	USE(&cache, C);
	assert_false(cache_holds(&cache, A));
	assert_true(cache_holds(&cache, B));
	cache_free(&cache);
}

static void a_refilled_set_can_borrow_an_order_and_have_its_own_back(void **state)
{
	(void)state;
	for (uint32_t returned = 0; returned <= 1; returned++) {
		struct cache cache;

		make(&cache, 3, 0);
		USE(&cache, OTHER_SET + A, OTHER_SET + B, OTHER_SET + C, OTHER_SET + B);
		USE(&cache, A, B, C, D);
		cache_borrow_order(&cache, D, OTHER_SET);
		if (returned)
			cache_borrow_order(&cache, D, D);
		assert_true(cache_is_recent(&cache, D));
		USE(&cache, E);
		assert_int_equal(cache_holds(&cache, B), !returned);
		assert_int_equal(cache_holds(&cache, C), returned);
		cache_free(&cache);
	}
}

static void two_ages_protect_only_the_last_line_used(void **state)
{
	struct cache cache;

	(void)state;
	make(&cache, 4, 2);
	USE(&cache, A, B, C);
	assert_false(cache_holds(&cache, A));
	assert_true(cache_holds(&cache, B));
	cache_free(&cache);
}

static void four_ages_tell_four_ways_apart(void **state)
{
	struct cache cache;

	(void)state;
	make(&cache, 4, 4);
	USE(&cache, A, B, C, D, A, E);
	assert_false(cache_holds(&cache, B));
	assert_true(cache_holds(&cache, A) && cache_holds(&cache, C) && cache_holds(&cache, D));
	/* Each use of E still ages the others. */
	USE(&cache, E);
	assert_false(cache_is_recent(&cache, E));
	USE(&cache, E);
	assert_true(cache_is_recent(&cache, E));
	cache_free(&cache);
}

static void invalidation_frees_a_line_or_a_set(void **state)
{
	(void)state;
	for (uint32_t ages = 0; ages <= 2; ages += 2) {
		struct cache cache;

		make(&cache, 2, ages);
		USE(&cache, OTHER_SET, A, B);
		cache_invalidate_line(&cache, C);
		assert_true(cache_holds(&cache, A) && cache_holds(&cache, B));
		cache_invalidate_line(&cache, B);
		assert_false(cache_holds(&cache, B) || cache_is_recent(&cache, B));
		assert_true(cache_holds(&cache, A));
		USE(&cache, A, C);
		assert_true(cache_holds(&cache, A));
		cache_invalidate_set(&cache, E);
		assert_false(cache_holds(&cache, A) || cache_holds(&cache, C) ||
			     cache_is_recent(&cache, C));
		assert_true(cache_holds(&cache, OTHER_SET));
		cache_free(&cache);
	}
}

enum { LINES = 4 * 2 * CACHE_MAX_WAYS };

/* Under LRU, a line is present if fewer than `ways` lines of its set were used after it. */
static bool should_hit(const uint32_t *last_use, uint32_t line, uint32_t ways)
{
	uint32_t newer = 0;

	for (uint32_t other = line % 4; other < LINES; other += 4)
		newer += last_use[other] > last_use[line];
	return last_use[line] && newer < ways;
}

static void replacement_is_least_recently_used_for_any_number_of_ways(void **state)
{
	struct seeded random = { 1 };

	(void)state;
	for (uint32_t ways = 1; ways <= CACHE_MAX_WAYS; ways++) {
		uint32_t last_use[LINES] = { 0 };
		struct cache cache;

		make(&cache, ways, 0);
		for (uint32_t time = 1; time < 3000; time++) {
			uint32_t line = seeded_below(&random, 4 * 2 * ways);

			assert_int_equal(cache_access(&cache, 16 * line) != CACHE_MISS,
					 should_hit(last_use, line, ways));
			last_use[line] = time;
		}
		cache_free(&cache);
	}
}

/* The engines cannot tell whether the load of A came close enough to undo the promotion of B. */
static void a_hit_after_a_promotion_leaves_what_a_plain_hit_does(void **state)
{
	struct cache plain;
	struct cache close;

	(void)state;
	make(&plain, 2, 0);
	make(&close, 2, 0);
	USE(&plain, B, A, B, A);
	USE(&close, B, A, B);
	assert_int_equal(cache_hit_after_promotion(&close, B), CACHE_PROMOTED);
	assert_int_equal(cache_hit_after_promotion(&close, A), CACHE_HIT);
	assert_memory_equal(&plain.promoted, &close.promoted, sizeof(plain.promoted));
	assert_true(cache_is_recent(&close, A));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hit_after_a_promotion_leaves_what_a_plain_hit_does),
		cmocka_unit_test(a_line_is_shared_by_its_bytes_and_evicted_by_its_set),
		cmocka_unit_test(a_promotion_can_be_taken_back_in_its_own_set_only),
		cmocka_unit_test(a_refilled_set_can_borrow_an_order_and_have_its_own_back),
		cmocka_unit_test(two_ages_protect_only_the_last_line_used),
		cmocka_unit_test(four_ages_tell_four_ways_apart),
		cmocka_unit_test(invalidation_frees_a_line_or_a_set),
		cmocka_unit_test(replacement_is_least_recently_used_for_any_number_of_ways),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
