/* What the large tests' kernel cannot show: the areas of kernels before 6.1, and damaged memory. */
#include "support/base/random.h"
#include "testsuite/unit/harness.h"
#include "tools/guest/os/linux/files.h"
#include "tools/guest/os/linux/tasks.h"

enum { RAM_BYTES = 2 * LINUX_PAGE_BYTES, STRUCTURE_BYTES = 4 * MEMBER_COUNT };

struct fixture {
	uint8_t ram[RAM_BYTES];
	struct os_guest guest;
	struct linux_kernel kernel;
	uint32_t used;
};

static const uint8_t *locate_physical(void *self, uint32_t address, uint32_t size)
{
	const struct fixture *fixture = self;

	return (uint64_t)address + size <= RAM_BYTES ? fixture->ram + address : NULL;
}

/* COREID is the only one that is read. */
static uint32_t spr(void *self, uint32_t number)
{
	(void)self;
	(void)number;
	return 0;
}

/* A kernel in which every structure has a word for every member. */
static int set_up(void **state)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	if (!fixture)
		return -1;
	fixture->guest = (struct os_guest){ .self = fixture,
					    .locate_physical = locate_physical,
					    .spr = spr };
	fixture->kernel.guest = &fixture->guest;
	for (uint32_t i = 0; i < MEMBER_COUNT; i++)
		fixture->kernel.offsets[i] = 4 * i;
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	free(*state);
	return 0;
}

static uint32_t new_structure(struct fixture *fixture)
{
	fixture->used += STRUCTURE_BYTES;
	return LINUX_BASE + fixture->used;
}

static void set(struct fixture *fixture, uint32_t structure, enum linux_member member,
		uint32_t value)
{
	store_be32(fixture->ram + (structure - LINUX_BASE) + fixture->kernel.offsets[member],
		   value);
}

static void older_kernels_list_their_areas(void **state)
{
	struct fixture *fixture = *state;
	uint32_t mm = new_structure(fixture), next = 0, last = 0;
	struct areas areas = { 0 };

	for (uint32_t i = 4; i; i--) {
		uint32_t area = new_structure(fixture);

		set(fixture, area, MEMBER_AREA_START, i * 0x10000);
		set(fixture, area, MEMBER_AREA_END, i * 0x10000 + 0x4000);
		set(fixture, area, MEMBER_AREA_PAGE_OFFSET, i);
		set(fixture, area, MEMBER_AREA_NEXT, next);
		last = last ? last : area;
		next = area;
	}
	set(fixture, mm, MEMBER_MM_AREAS, next);
	areas_list(&fixture->kernel, mm, (struct range){ 0x23fff, 0x30001 }, &areas);
	assert_int_equal(areas.count, 2);
	assert_int_equal(areas.items[0].range.start, 0x20000);
	assert_int_equal(areas.items[1].range.end, 0x34000);
	assert_int_equal(areas.items[1].offset, 3 * LINUX_PAGE_BYTES);

	/* A list that goes round gives each area once. */
	set(fixture, last, MEMBER_AREA_NEXT, next);
	areas.count = 0;
	areas_list(&fixture->kernel, mm, ALL_ADDRESSES, &areas);
	assert_int_equal(areas.count, 4);
	vector_free(&areas);
}

/* Most words point back into the same few hundred bytes, so that cycles are the rule. */
static void scramble(struct fixture *fixture, uint32_t seed)
{
	struct random_sequence sequence;

	random_seed(&sequence, seed);
	for (uint32_t at = 0; at < RAM_BYTES; at += 4) {
		uint32_t value = random_next(&sequence);

		store_be32(fixture->ram + at, value % 4 ? LINUX_BASE + value / 4 % 512 * 2 : value);
	}
}

static void walks_of_damaged_memory_end_with_ordered_areas_and_whole_paths(void **state)
{
	struct fixture *fixture = *state;
	struct linux_kernel *kernel = &fixture->kernel;
	size_t found = 0;

	kernel->maple_range = kernel->maple_arange = (struct maple_layout){ 4, 128, 32 };
	kernel->init_task = kernel->current_thread_info = kernel->mem_map = LINUX_BASE;
	kernel->page_struct_bytes = 32;
	for (uint32_t seed = 1; seed <= 500; seed++) {
		struct os_control_blocks tasks = { 0 };
		struct areas areas = { 0 };
		struct os_mapping mapping;

		scramble(fixture, seed);
		kernel->offsets[MEMBER_AREA_NEXT] = seed % 2 ? NO_MEMBER : 4 * MEMBER_AREA_NEXT;
		tasks_list(kernel, &tasks);
		assert_in_range(tasks.count, 0, RAM_BYTES);
		areas_list(kernel, LINUX_BASE, ALL_ADDRESSES, &areas);
		for (size_t i = 0; i < areas.count; i++) {
			assert_true(!i ||
				    areas.items[i].range.start >= areas.items[i - 1].range.end);
			describe_mapping(kernel, &areas.items[i], &mapping);
			assert_non_null(memchr(mapping.path, '\0', sizeof(mapping.path)));
		}
		found += areas.count;
		vector_free(&tasks);
		vector_free(&areas);
	}
	assert_true(found > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(older_kernels_list_their_areas, set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			walks_of_damaged_memory_end_with_ordered_areas_and_whole_paths, set_up,
			tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
