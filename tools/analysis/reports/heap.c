/* The table of mprofiler --heap. */
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/guest_tables.h"

enum { USE_CELLS = 12, SITE_CELLS = 3 };

static int by_peak(const void *left, const void *right, void *heap)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	uint64_t a = heap_site(heap, first)->use.peak_bytes;
	uint64_t b = heap_site(heap, second)->use.peak_bytes;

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
		cell_count(use->allocations - use->frees),
		cell_count(use->live_bytes),
		cell_if(use->frees,
			cell_count((uint64_t)(use->lives / (double)max_u64(use->frees, 1)))),
		cell_if(use->frees, cell_count(use->shortest_life)),
		cell_if(use->frees, cell_count(use->longest_life)),
		cell_count(use->failures),
	};

	memcpy(cells, all, sizeof(all));
}

static void add_sites(struct guest *guest, struct table *table)
{
	uint32_t count = guest->heap.sites.count;
	uint32_t *order = must_calloc(count, sizeof(*order));
	struct cell cells[USE_CELLS];

	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), by_peak, &guest->heap);
	for (uint32_t i = 0; i < count; i++) {
		const struct heap_site *site = heap_site(&guest->heap, order[i]);

		table_add(table, cell_text(guest_name(guest, ENTITY_SITE, order[i])));
		guest_report_code(guest, table, true, site->pc);
		describe_use(&site->use, cells);
		for (uint32_t j = 0; j < USE_CELLS; j++)
			table_add(table, cells[j]);
	}
	free(order);
}

void guest_report_heap(struct guest *guest, struct table *table)
{
	const struct guest_heap *heap = &guest->heap;
	struct cell cells[USE_CELLS];

	TABLE_ADD_COLUMNS(table, 0, "allocation");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "function", "line");
	TABLE_ADD_COLUMNS(table, 0, "blocks", "freed", "bytes", "min_size", "max_size",
			  "peak_bytes", "leaked_blocks", "leaked_bytes", "mean_lifetime");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "min_lifetime", "max_lifetime");
	TABLE_ADD_COLUMNS(table, COLUMN_SPARSE, "failed");
	add_sites(guest, table);
	describe_use(&heap->use, cells);
	for (uint32_t i = 0; i < USE_CELLS; i++)
		table_set_total(table, SITE_CELLS + i, cells[i]);
	table_add_fact(table, "peak_cycle", 0,
		       cell_if(heap->use.peak_bytes, cell_count(heap->use.peak_at)));
	table_add_fact(table, "stray_frees", heap->stray_frees ? 0 : COLUMN_FOR_PROGRAMS,
		       cell_count(heap->stray_frees));
	if (!recording_has_symbols(guest->replay->recording))
		table_add_note(table,
			       "the program has no symbols, so its allocators were not found");
	else if (!guest->replay->context->allocator_count)
		table_add_note(table, "the program has no malloc; name its allocators in 'section "
				      "allocator' and record again");
}
