#include "support/base/worker_pool.h"

#include "testsuite/unit/harness.h"

struct item {
	uint32_t calls;
	pthread_t thread;
};

static void note_call(void *self)
{
	struct item *item = self;

	item->calls++;
	item->thread = pthread_self();
}

/* Checks that each item was done once, and returns how many of them the caller did. */
static size_t run_full_pool(void)
{
	struct item items[WORKER_POOL_MAX_ITEMS] = { 0 };
	size_t by_caller = 0;

	worker_pool_run(note_call, items, sizeof(*items), WORKER_POOL_MAX_ITEMS);
	for (size_t i = 0; i < WORKER_POOL_MAX_ITEMS; i++) {
		assert_int_equal(items[i].calls, 1);
		by_caller += pthread_equal(items[i].thread, pthread_self()) != 0;
	}
	return by_caller;
}

static void the_caller_does_one_item_and_threads_the_rest(void **state)
{
	(void)state;
	assert_int_equal(run_full_pool(), 1);
}

static void a_worker_takes_one_job_after_another(void **state)
{
	struct worker worker = { 0 };
	struct item item = { 0 };

	(void)state;
	for (uint32_t i = 0; i < 3; i++) {
		worker_wait(&worker);
		assert_int_equal(item.calls, i);
		assert_int_equal(worker_start(&worker, note_call, &item), 0);
	}
	worker_wait(&worker);
	assert_false(pthread_equal(item.thread, pthread_self()));
}

/* No host has room for a stack of this size. */
static void without_threads_the_caller_does_every_item(void **state)
{
	pthread_attr_t usual, impossible;
	struct worker worker = { 0 };
	struct item item = { 0 };

	(void)state;
	assert_int_equal(pthread_getattr_default_np(&usual), 0);
	pthread_attr_init(&impossible);
	pthread_attr_setstacksize(&impossible, SIZE_MAX / 4 + 1);
	assert_int_equal(pthread_setattr_default_np(&impossible), 0);
	assert_int_equal(run_full_pool(), WORKER_POOL_MAX_ITEMS);
	assert_int_not_equal(worker_start(&worker, note_call, &item), 0);
	worker_wait(&worker);
	assert_int_equal(item.calls, 0);
	pthread_setattr_default_np(&usual);
	pthread_attr_destroy(&usual);
	pthread_attr_destroy(&impossible);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_caller_does_one_item_and_threads_the_rest),
		cmocka_unit_test(a_worker_takes_one_job_after_another),
		cmocka_unit_test(without_threads_the_caller_does_every_item),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
