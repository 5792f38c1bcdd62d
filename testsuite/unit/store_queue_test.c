#include "cpu/timing/store_queue.h"

#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { STORES = 600 };

/* Against a plain list of times, with no more changes of latency than the queue has runs. */
static void every_pending_store_has_its_exact_time(void **state)
{
	struct seeded random = { 1 };

	(void)state;
	for (uint32_t round = 0; round < 50; round++) {
		struct store_queue queue = { 0 };
		int32_t acknowledged[STORES + 1] = { 0 };
		int32_t now = 0;
		int32_t latency = 1;

		for (uint32_t i = 1; i <= STORES; i++) {
			int32_t gap = (int32_t)seeded_below(&random, 4);

			if (i % (STORES / STORE_RUNS) == 1)
				latency = 1 + (int32_t)seeded_below(&random, 6);
			store_queue_push(&queue, 0, latency);
			acknowledged[i] =
				(acknowledged[i - 1] > now ? acknowledged[i - 1] : now) + latency;
			for (uint32_t newer = 0; acknowledged[i - newer] > now; newer++)
				assert_int_equal(store_queue_time(&queue, newer),
						 acknowledged[i - newer] - now);
			store_queue_rebase(&queue, gap + 1, gap);
			now += gap;
			assert_int_equal(store_queue_is_empty(&queue), acknowledged[i] <= now);
		}
	}
}

static void too_many_runs_keep_the_total_and_the_newest_times(void **state)
{
	struct store_queue queue = { 0 };

	(void)state;
	for (int32_t i = 0; i < 100; i++)
		store_queue_push(&queue, 0, i % 2 ? 7 : 3);
	assert_int_equal(store_queue_time(&queue, 0), 500);
	assert_int_equal(store_queue_time(&queue, 3), 500 - 7 - 3 - 7);
	assert_in_range(store_queue_time(&queue, 50), 250 - 7, 250 + 7);
}

static void the_backlog_is_limited(void **state)
{
	struct store_queue queue = { 0 };

	(void)state;
	for (int32_t i = 0; i < 5000; i++)
		store_queue_push(&queue, 0, 65536);
	assert_int_equal(store_queue_time(&queue, 65536), 5000 * 65536 - STORE_MAX_BACKLOG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_pending_store_has_its_exact_time),
		cmocka_unit_test(too_many_runs_keep_the_total_and_the_newest_times),
		cmocka_unit_test(the_backlog_is_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
