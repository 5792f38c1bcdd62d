/* The map of heap blocks against a plain array with the owner of each byte. */
#include "testsuite/unit/harness.h"

#include "testsuite/unit/seeded.h"
#include "tools/guest/heap_map.h"

enum { BYTES = 1 << 14, HANDLES = 64, ROUNDS = 3000 };

struct heap_entry {
	uint32_t first, last, handle;
};

struct rig {
	struct heap_map map;
	uint32_t base;
	uint32_t owners[BYTES];
	struct heap_entry entries[HANDLES + 1];
};

static void set_owner(struct rig *rig, struct heap_entry entry, uint32_t owner)
{
	for (uint32_t i = entry.first - rig->base; i <= entry.last - rig->base; i++)
		rig->owners[i] = owner;
}

static void add_or_remove(struct rig *rig, struct seeded *random)
{
	uint32_t handle = 1 + seeded_below(random, HANDLES);
	uint32_t first = seeded_below(random, BYTES);
	uint32_t last =
		min_u64(first + seeded_below(random, 1U << seeded_below(random, 13)), BYTES - 1);
	struct heap_entry *entry = &rig->entries[handle];
	struct heap_entry new = { rig->base + first, rig->base + last, handle };

	while (first < last && !rig->owners[first])
		first++;
	assert_int_equal(heap_map_overlap(&rig->map, new.first, new.last), rig->owners[first]);
	if (entry->handle) {
		heap_map_remove(&rig->map, entry->first, entry->last);
		set_owner(rig, *entry, 0);
		entry->handle = 0;
	} else if (!rig->owners[first]) {
		*entry = new;
		heap_map_add(&rig->map, new.first, new.last, handle);
		set_owner(rig, new, handle);
	}
}

static void check_span(const struct rig *rig, uint32_t offset)
{
	struct range range = range_at(rig->base, BYTES);
	uint32_t handle = heap_map_at(&rig->map, rig->base + offset, &range);

	assert_in_range(rig->base + offset, range.start, range.end - 1);
	for (uint64_t address = range.start; address < range.end; address++)
		assert_int_equal(rig->owners[address - rig->base], handle);
}

static void every_answer_holds_for_its_whole_span(void **state)
{
	static const uint32_t bases[] = { 0, (1U << HEAP_GROUP_BITS) - BYTES / 2, 0U - BYTES };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(bases); i++) {
		struct rig *rig = calloc(1, sizeof(*rig));
		struct seeded random = { i };

		assert_non_null(rig);
		rig->base = bases[i];
		for (uint32_t round = 0; round < ROUNDS; round++) {
			add_or_remove(rig, &random);
			check_span(rig, seeded_below(&random, BYTES));
		}
		heap_map_free(&rig->map);
		free(rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		every_answer_holds_for_its_whole_span) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
