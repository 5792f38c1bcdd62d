#include "support/base/vector.h"
#include "testsuite/unit/harness.h"

struct point {
	int32_t x, y;
};

/* AddressSanitizer would abort on the allocation that one test needs to fail. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1";
}

static int by_x(const void *a, const void *b)
{
	return ((const struct point *)a)->x - ((const struct point *)b)->x;
}

static void items_keep_their_order_as_it_grows(void **state)
{
	VECTOR(struct point) points = { 0 };

	(void)state;
	for (int32_t i = 0; i < 1000; i++)
		assert_true(vector_push(&points, (struct point){ -i, (int32_t)points.count }));
	assert_true(vector_insert(&points, 1, (struct point){ 7, 7 }));
	vector_remove(&points, 0);
	assert_int_equal(points.count, 1000);
	assert_int_equal(points.items[0].x, 7);
	assert_int_equal(points.items[1].y, 1);
	assert_int_equal(vector_last(&points)->y, 999);
	vector_sort(&points, by_x);
	assert_int_equal(points.items[0].y, 999);
	vector_free(&points);
	assert_int_equal(points.count, 0);
}

static void extending_adds_zeros_and_never_shortens(void **state)
{
	VECTOR(uint32_t) numbers = { 0 };

	(void)state;
	assert_true(vector_push(&numbers, 5) && vector_push(&numbers, 6));
	vector_remove(&numbers, 1);
	assert_true(vector_extend(&numbers, 100) && vector_extend(&numbers, 3));
	assert_int_equal(numbers.count, 100);
	assert_int_equal(numbers.items[0], 5);
	assert_int_equal(numbers.items[1] | numbers.items[99], 0);
	vector_free(&numbers);
}

static void a_failed_allocation_keeps_the_items_and_is_remembered(void **state)
{
	const volatile size_t too_many = SIZE_MAX / 2;
	VECTOR(uint32_t) numbers = { 0 };

	(void)state;
	assert_true(vector_push(&numbers, 5));
	assert_false(vector_reserve(&numbers, too_many));
	assert_true(vector_push(&numbers, 6));
	assert_true(vector_failed(&numbers));
	assert_int_equal(numbers.items[0], 5);
	vector_free(&numbers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_keep_their_order_as_it_grows),
		cmocka_unit_test(extending_adds_zeros_and_never_shortens),
		cmocka_unit_test(a_failed_allocation_keeps_the_items_and_is_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
