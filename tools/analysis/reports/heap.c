/* The table of mprofiler --heap. */
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/guest_tables.h"
#include "tools/guest/allocator_code.h"

enum { USE_CELLS = 13, SITE_CELLS = 3 };

static int by_peak(const void *left, const void *right, void *sites)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	uint64_t a = site_numbered(sites, first)->use.peak_bytes;
	uint64_t b = site_numbered(sites, second)->use.peak_bytes;

	return a != b ? (a < b) - (a > b) : (first > second) - (first < second);
}

static void describe_use(const struct heap_use *use, struct cell cells[USE_CELLS])
{
	const struct cell all[USE_CELLS] = {
		cell_count(use->allocations),
		cell_count(use->frees),
		cell_count(use->bytes),
		cell_if(use->allocations, cell_count(use->smallest)),
		cell_if(use->allocations, cell_count(use->largest)),
		cell_count(use->peak_bytes),
		cell_count(use->allocations + use->earlier - use->frees),
		cell_count(use->live_bytes + use->lost_bytes),
		cell_if(use->frees,
			cell_count((uint64_t)(use->lives / (double)max_u64(use->frees, 1)))),
		cell_if(use->frees, cell_count(use->shortest_life)),
		cell_if(use->frees, cell_count(use->longest_life)),
		cell_count(use->failures),
		cell_count(use->earlier),
	};

	memcpy(cells, all, sizeof(all));
}

static void add_sites(struct guest *guest, struct table *table)
{
	uint32_t count = guest->allocations.sites.each.count;
	uint32_t *order = must_calloc(count, sizeof(*order));
	struct cell cells[USE_CELLS];

	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), by_peak, &guest->allocations.sites);
	for (uint32_t i = 0; i < count; i++) {
		const struct site *site = site_numbered(&guest->allocations.sites, order[i]);

		table_add(table, cell_text(guest_name(guest, ENTITY_SITE, order[i])));
		table_add(table, cell_text(site->frame.function));
		table_add(table, cell_text(site->frame.line));
		describe_use(&site->use, cells);
		for (uint32_t j = 0; j < USE_CELLS; j++)
			table_add(table, cells[j]);
	}
	free(order);
}

struct advice {
	struct guest *guest;
	const char *text; /* or NULL */
};

static void add_advice(void *self, const char *line)
{
	struct advice *advice = self;

	advice->text = advice->text ? guest_text(advice->guest, "%s; %s", advice->text, line)
				    : guest_text(advice->guest, "%s", line);
}

/* A built-in allocator of a program that was recorded without any, as a stripped one is; or NULL.
 */
static const char *unrecorded_allocator(struct guest *guest)
{
	struct allocator_list list = { 0 };
	struct error ignored;
	const char *name;

	if (!guest->image || guest->replay->context->allocator_count)
		return NULL;
	check_allocation(allocators_find(&list, &(struct config){ 0 }, guest->image,
					 ALLOCATORS_OF_MACHINE, &ignored));
	name = list.count ? list.items[0].name : NULL;
	allocators_free(&list);
	return name;
}

/* Names the functions that look like allocators and were not recorded. NULL if there are none. */
static const char *suggest_allocators(struct guest *guest)
{
	struct advice advice = { .guest = guest };
	const struct recording_context *context = guest->replay->context;
	struct allocator_list list = { 0 };
	struct allocator_code code = { 0 };

	if (!guest->image || image_is_linux_kernel(guest->image))
		return NULL;
	for (size_t i = 0; i < context->allocator_count; i++)
		must_push(&list, (struct allocator){ .function = context->allocators[i] });
	check_allocation(allocator_code_open(&code, guest->image, &list));
	allocator_code_suggest(&code, add_advice, &advice);
	check_allocation(!code.out_of_memory);
	allocator_code_close(&code);
	allocators_free(&list);
	return advice.text;
}

void guest_report_heap(struct guest *guest, struct table *table)
{
	const struct allocations *allocations = &guest->allocations;
	uint64_t stray_frees = allocations->heap.stray_frees;
	const char *advice = suggest_allocators(guest);
	const char *unrecorded = unrecorded_allocator(guest);
	struct cell cells[USE_CELLS];

	TABLE_ADD_COLUMNS(table, 0, "allocation");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "function", "line");
	TABLE_ADD_COLUMNS(table, 0, "blocks", "freed", "bytes", "min_size", "max_size",
			  "peak_bytes", "leaked_blocks", "leaked_bytes", "mean_lifetime");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "min_lifetime", "max_lifetime");
	TABLE_ADD_COLUMNS(table, COLUMN_SPARSE, "failed", "earlier");
	add_sites(guest, table);
	describe_use(&allocations->use, cells);
	for (uint32_t i = 0; i < USE_CELLS; i++)
		table_set_total(table, SITE_CELLS + i, cells[i]);
	table_add_fact(table, "peak_cycle", 0,
		       cell_if(allocations->use.peak_bytes, cell_count(allocations->use.peak_at)));
	table_add_fact(table, "stray_frees", stray_frees ? 0 : COLUMN_FOR_PROGRAMS,
		       cell_count(stray_frees));
	if (files_ran_stripped(&guest->replay->recording->files))
		table_add_note(table, "no calls of allocators were recorded: " STRIPPED_RUN_ADVICE);
	else if (unrecorded)
		table_add_note(table, guest_text(guest,
						 "calls of %s were not recorded; record again, "
						 "with a program that is not stripped",
						 unrecorded));
	else if (advice)
		table_add_note(table, advice);
	else if (!guest->replay->context->allocator_count && !allocations->sites.each.count)
		table_add_note(table,
			       "the program has no allocator that is built in; name its own in "
			       "'section allocator' and record again");
}
