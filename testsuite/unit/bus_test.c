/* Which region answers at an address, and with whose delay. */
#include <stdlib.h>

#include "cpu/timing/timed_memory.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { SPACE = 4096, REGIONS = 40, LONGEST = 200, ROUNDS = 50 };

static const struct region *first_that_holds(const struct bus *bus, uint32_t address)
{
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (address - bus->regions[i].base < bus->regions[i].size)
			return &bus->regions[i];
	return NULL;
}

static void the_first_of_overlapping_regions_answers(void **state)
{
	struct seeded random = { 1 };

	(void)state;
	for (uint32_t round = 0; round < ROUNDS; round++) {
		struct bus *bus = calloc(1, sizeof(*bus));

		assert_non_null(bus);
		for (uint32_t i = 0; i < REGIONS; i++)
			bus_add_region(bus,
				       &(struct region){ .base = seeded_below(&random, SPACE),
							 .size = seeded_below(&random, LONGEST) });
		for (uint32_t address = 0; address < SPACE + LONGEST; address++)
			assert_ptr_equal(bus_find(bus, address), first_that_holds(bus, address));
		free(bus);
	}
}

static void a_device_inside_a_bank_keeps_its_own_delay(void **state)
{
	enum { BANK = 0x1000, DEVICE = 0x1100, BANK_DELAY = 2, DEVICE_DELAY = 7 };
	const struct timing_config config = { 0 };
	struct bus *bus = calloc(1, sizeof(*bus));
	struct timed_memory *memory = calloc(1, sizeof(*memory));
	struct error err;

	(void)state;
	assert_non_null(bus);
	assert_non_null(memory);
	bus_add_region(bus, &(struct region){ .kind = REGION_DEVICE,
					      .base = DEVICE,
					      .size = 8,
					      .read_delay = DEVICE_DELAY });
	bus_add_region(bus, &(struct region){ .kind = REGION_DEVICE,
					      .base = BANK,
					      .size = BANK,
					      .read_delay = BANK_DELAY });
	assert_true(timed_memory_init(memory, &config, bus, &err));
	assert_int_equal(response_detail(timed_memory_respond(memory, REQUEST_READ_DELAY, BANK)),
			 BANK_DELAY);
	assert_int_equal(response_detail(timed_memory_respond(memory, REQUEST_READ_DELAY, DEVICE)),
			 DEVICE_DELAY);
	timed_memory_free(memory);
	free(memory);
	free(bus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_of_overlapping_regions_answers),
		cmocka_unit_test(a_device_inside_a_bank_keeps_its_own_delay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
