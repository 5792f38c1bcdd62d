/* What memories hold at the start, and what that costs the host. */
#include "testsuite/unit/harness.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "mem/fill.h"

static struct bus *filled(uint32_t base, uint64_t size, struct fill fill)
{
	const struct region memory = { .name = "RAM", .origin = "", .base = base, .size = size };
	struct bus *bus = calloc(1, sizeof(*bus));
	struct error err;

	assert_non_null(bus);
	assert_true(bus_attach(bus, &memory, &err) && bus_open(bus, &err));
	assert_true(fill_memory(bus, &memory, &fill, &err));
	return bus;
}

static void release(struct bus *bus)
{
	bus_close(bus);
	free(bus);
}

static void random_memory_starts_as_in_or1ksim(void **state)
{
	struct bus *bus = filled(0, 8, (struct fill){ .kind = FILL_RANDOM, .seed = 1 });

	(void)state;
	assert_int_equal(bus_peek(bus, 0, WIDTH_32), 0x7369c667);
	assert_int_equal(bus_peek(bus, 4, WIDTH_32), 0xec4aff51);
	release(bus);
}

static void contents_do_not_depend_on_base_or_size(void **state)
{
	const struct fill fill = { .kind = FILL_RANDOM, .seed = 7 };
	const uint32_t base = 0x1234;
	const uint32_t size = 4 * FILL_PERIOD + 0x888;
	struct bus *period = filled(0, FILL_PERIOD, fill);
	struct bus *bus = filled(base, size, fill);

	(void)state;
	for (uint32_t at = 0; at < size; at += FILL_PERIOD)
		assert_memory_equal(bus->memory + base + at, period->memory,
				    min_u64(size - at, FILL_PERIOD));
	assert_int_equal(bus_peek(bus, base - 4, WIDTH_32), 0);
	assert_int_equal(bus_peek(bus, base + size, WIDTH_32), 0);
	release(period);
	release(bus);
}

static void a_write_changes_one_copy_of_the_pattern(void **state)
{
	struct bus *bus = filled(0, 8 * FILL_PERIOD, (struct fill){ FILL_PATTERN, 0xa5, 0 });

	(void)state;
	assert_true(bus_write(bus, 3 * FILL_PERIOD, WIDTH_32, 1));
	for (uint32_t i = 0; i < 8; i++)
		assert_int_equal(bus_peek(bus, i * FILL_PERIOD, WIDTH_32), i == 3 ? 1 : 0xa5a5a5a5);
	release(bus);
}

static void the_whole_address_space_costs_megabytes(void **state)
{
	struct bus *bus = filled(0, 1ULL << 32, (struct fill){ .kind = FILL_EXIT_NOPS });
	struct rusage usage;

	(void)state;
	assert_int_equal(bus_peek(bus, 0x80000000, WIDTH_32), 0x15000001);
	assert_int_equal(bus_peek(bus, 0xfffffffc, WIDTH_32), 0x15000001);
	assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
	assert_in_range(usage.ru_maxrss, 1, 128 << 10);
	release(bus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_memory_starts_as_in_or1ksim),
		cmocka_unit_test(contents_do_not_depend_on_base_or_size),
		cmocka_unit_test(a_write_changes_one_copy_of_the_pattern),
		cmocka_unit_test(the_whole_address_space_costs_megabytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
