#include "tools/analysis/whatif/working_set.h"

#include "tools/analysis/common/alloc.h"

enum { INTERVALS = 64, FIRST_INTERVAL_BITS = 8 };

void working_set_free(struct working_set *set)
{
	for (size_t i = 0; i < set->pages.count; i++)
		free(set->pages.items[i]);
	vector_free(&set->pages);
}

struct working_page *working_set_add_page(struct working_set *set, uint32_t address)
{
	struct working_page *page = must_calloc(1, sizeof(*page));

	must_push(&set->pages, page);
	set->page_at[address >> PAGE_BITS] = page;
	return page;
}

static uint64_t merge_pairs(uint64_t bits)
{
	uint64_t merged = 0;

	for (; bits; bits &= bits - 1)
		merged |= UINT64_C(1) << __builtin_ctzll(bits) / 2;
	return merged;
}

static uint32_t interval_bits(const struct working_set *set)
{
	return FIRST_INTERVAL_BITS + set->doublings;
}

void working_set_advance(struct working_set *set, uint64_t cycle)
{
	for (; cycle >> interval_bits(set) >= INTERVALS; set->doublings++) {
		for (size_t i = 0; i < set->pages.count; i++) {
			uint64_t *lines = set->pages.items[i]->lines;

			for (uint32_t line = 0; line < WORKING_LINES; line++)
				lines[line] = merge_pairs(lines[line]);
		}
	}
	set->last_cycle = max_u64(set->last_cycle, cycle);
	cycle >>= interval_bits(set);
	set->now_bit = UINT64_C(1) << cycle;
	set->interval = range_at(cycle << interval_bits(set), UINT64_C(1) << interval_bits(set));
}

/* Adds each interval's bytes, and returns those of the whole run. */
static uint64_t count_bytes(const struct working_set *set, uint64_t bytes[INTERVALS])
{
	uint64_t overall = 0;

	for (size_t i = 0; i < set->pages.count; i++) {
		const struct working_page *page = set->pages.items[i];

		for (uint32_t line = 0; line < WORKING_LINES; line++) {
			overall += page->lines[line] ? WORKING_LINE_BYTES : 0;
			for (uint64_t bits = page->lines[line]; bits; bits &= bits - 1)
				bytes[__builtin_ctzll(bits)] += WORKING_LINE_BYTES;
		}
	}
	return overall;
}

void working_set_report(const struct working_set sets[SIDE_COUNT], struct table *table)
{
	const struct working_set *set = &sets[SIDE_CODE];
	uint64_t bytes[SIDE_COUNT][INTERVALS] = { { 0 } }, overall[SIDE_COUNT];
	uint32_t intervals =
		set->now_bit ? (uint32_t)(set->last_cycle >> interval_bits(set)) + 1 : 0;

	for (uint32_t side = 0; side < SIDE_COUNT; side++)
		overall[side] = count_bytes(&sets[side], bytes[side]);
	table->title = "Working set: the 32-byte lines touched in each interval of cycles";
	table->name = "working_set";
	table_add_column(table, "interval", 0);
	table_set_total(table, table_add_column(table, "code_bytes", 0),
			cell_count(overall[SIDE_CODE]));
	table_set_total(table, table_add_column(table, "data_bytes", 0),
			cell_count(overall[SIDE_DATA]));
	for (uint64_t i = 0; i < intervals; i++) {
		table_add(table, cell_count(i << interval_bits(set)));
		table_add(table, cell_count(bytes[SIDE_CODE][i]));
		table_add(table, cell_count(bytes[SIDE_DATA][i]));
	}
}
