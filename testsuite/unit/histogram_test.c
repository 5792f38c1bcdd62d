/* The histogram against a plain array, with more scattered groups than its tree may hold. */
#include "tools/analysis/replay/histogram.h"

#include <stdlib.h>

#include "testsuite/unit/harness.h"

enum { PLACES = 1 << 16, SPACING = 1 << 16, ADDITIONS = 300000 };

/* The first quarter lie side by side, and the last is the top of the address space. */
static uint32_t address_of(uint32_t place)
{
	return place < PLACES / 4 ? place : place * SPACING + SPACING - 1;
}

static void scattered_and_dense_counts_survive_a_merge(void **state)
{
	uint64_t(*expected)[HISTOGRAM_COLUMNS] = calloc(PLACES, sizeof(*expected));
	struct histogram *halves[2] = { histogram_create(ALL_ADDRESSES, 0) };
	struct histogram_row row;
	uint64_t at = 0, random = 1;

	(void)state;
	halves[1] = histogram_create_like(halves[0]);
	for (uint32_t i = 0; i < ADDITIONS; i++) {
		uint32_t place, address;
		uint64_t times = i % 100 ? 1 : UINT64_C(1) << (28 + i / 100 % 8);

		random = random * 6364136223846793005 + 1442695040888963407;
		place = i == ADDITIONS - 1 ? PLACES - 1 : (uint32_t)(random >> 48);
		address = address_of(place);
		histogram_add(halves[i % 2], &address, 1, i % 3, times);
		expected[place][i % 3] += times;
	}
	histogram_merge(halves[0], halves[1]);
	histogram_sort(halves[0]);
	for (uint32_t place = 0; place < PLACES; place++) {
		if (!(expected[place][0] | expected[place][1] | expected[place][2]))
			continue;
		assert_true(histogram_find(halves[0], at, &row));
		assert_int_equal(row.address, address_of(place));
		assert_memory_equal(row.counts, expected[place], sizeof(row.counts));
		at = (uint64_t)row.address + 1;
	}
	assert_false(histogram_find(halves[0], at, &row));
	histogram_destroy(halves[0]);
	histogram_destroy(halves[1]);
	free(expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scattered_and_dense_counts_survive_a_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
