/* The views --stacks and --heap. */
#include "tools/analysis/guest/reports.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"
#include "tools/analysis/guest/report_parts.h"

void report_columns(struct table *table, const char *const *names, size_t count, uint32_t flags)
{
	for (size_t i = 0; i < count; i++)
		table_add_column(table, names[i], flags);
}

void report_code(struct guest *guest, struct table *table, bool known, uint32_t pc)
{
	struct source_line line;

	table_add(table, cell_text(known ? guest_function_name(guest, pc) : NULL));
	if (known && guest->image && image_line_at(guest->image, pc, &line))
		table_add_format(table, "%s:%u", basename(line.file), (unsigned)line.line);
	else
		table_add(table, cell_none());
}

void report_note(struct table *table, const char *note)
{
	table_add_fact(table, "note", 0, cell_text(note));
}

static bool has_symbols(const struct guest *guest)
{
	return guest->statics.symbol_count != 0;
}

static void add_stack(struct guest *guest, struct table *table, const struct stack *stack)
{
	uint64_t size = stack->home.end - stack->home.first;
	uint32_t depth = stack->high - stack->low;
	const char *task = stack->task_name;

	if (stack->thread)
		task = guest_name(guest, NOUN_TASK, thread_task(stack->thread));
	table_add(table, cell_text(guest_name(guest, NOUN_OBJECT, stack->object)));
	table_add(table, cell_text(task));
	table_add(table, cell_text(stack->thread && stack->thread->number
					   ? guest_function_name(guest, stack->thread->entry)
					   : NULL));
	table_add(table, cell_address(stack->high));
	table_add(table, cell_count(depth));
	table_add(table, cell_if(size, cell_count(size)));
	table_add(table,
		  cell_if(size, cell_change((int64_t)stack->low - (int64_t)stack->home.first)));
	report_code(guest, table, stack->peak_pc, stack->peak_pc);
	table_add(table, cell_if(stack->peak_pc,
				 cell_text(guest_name(guest, NOUN_TASK, stack->peak_task))));
	report_code(guest, table, stack->interrupted_pc, stack->interrupted_pc);
}

void guest_report_stacks(struct guest *guest, struct table *table)
{
	REPORT_COLUMNS(table, 0, "stack", "task", "entry", "top", "depth", "size", "spare",
		       "function", "line");
	REPORT_COLUMNS(table, COLUMN_FOR_PROGRAMS, "peak_task");
	REPORT_COLUMNS(table, 0, "interrupted");
	REPORT_COLUMNS(table, COLUMN_FOR_PROGRAMS, "interrupted_line");
	for (const struct stack *stack = guest->stacks.first; stack; stack = stack->next)
		if (stack->object &&
		    (stack->low != stack->high || (stack->thread && stack->thread->stack == stack)))
			add_stack(guest, table, stack);
	if (guest->stacks.count == MAX_STACKS)
		report_note(table, "there were too many stacks; the later ones were not followed");
	else if (!has_symbols(guest))
		report_note(table,
			    "the program has no symbols, so sizes and functions are unknown");
}

static int by_peak(const void *left, const void *right, void *heap)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	uint64_t a = heap_site(heap, first)->use.peak_bytes;
	uint64_t b = heap_site(heap, second)->use.peak_bytes;

	return a != b ? (a < b) - (a > b) : (first > second) - (first < second);
}

enum { USE_CELLS = 12, SITE_CELLS = 3 };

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
	uint32_t count = LIST_COUNT(struct heap_site, guest->heap.sites);
	uint32_t *order = calloc(count + 1, sizeof(*order));
	struct cell cells[USE_CELLS];

	table->out_of_memory |= !order;
	if (!order)
		return;
	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), by_peak, &guest->heap);
	for (uint32_t i = 0; i < count; i++) {
		const struct heap_site *site = heap_site(&guest->heap, order[i]);

		table_add(table, cell_text(guest_name(guest, NOUN_SITE, order[i])));
		report_code(guest, table, true, site->pc);
		describe_use(&site->use, cells);
		for (uint32_t j = 0; j < USE_CELLS; j++)
			table_add(table, cells[j]);
	}
	free(order);
}

void guest_report_heap(struct guest *guest, struct table *table)
{
	const struct heap *heap = &guest->heap;
	struct cell cells[USE_CELLS];

	REPORT_COLUMNS(table, 0, "allocation");
	REPORT_COLUMNS(table, COLUMN_FOR_PROGRAMS, "function", "line");
	REPORT_COLUMNS(table, 0, "blocks", "freed", "bytes", "min_size", "max_size", "peak_bytes",
		       "leaked_blocks", "leaked_bytes", "mean_lifetime");
	REPORT_COLUMNS(table, COLUMN_FOR_PROGRAMS, "min_lifetime", "max_lifetime");
	REPORT_COLUMNS(table, COLUMN_SPARSE, "failed");
	add_sites(guest, table);
	describe_use(&heap->use, cells);
	for (uint32_t i = 0; i < USE_CELLS; i++)
		table_set_total(table, SITE_CELLS + i, cells[i]);
	table_add_fact(table, "peak_cycle", 0,
		       cell_if(heap->use.peak_bytes, cell_count(heap->use.peak_at)));
	table_add_fact(table, "stray_frees", heap->stray_frees ? 0 : COLUMN_FOR_PROGRAMS,
		       cell_count(heap->stray_frees));
	if (!has_symbols(guest))
		report_note(table, "the program has no symbols, so its allocators were not found");
	else if (!guest->replay->context->allocator_count)
		report_note(table, "the program has no malloc; name its allocators in 'section "
				   "allocator' and record again");
}

static bool print_tables(struct guest *guest, enum guest_view view, const char *sort, uint64_t top,
			 enum table_format format, struct error *err)
{
	struct table table = { 0 }, latencies = { 0 };
	bool done;

	if (view == GUEST_VIEW_STACKS) {
		guest_report_stacks(guest, &table);
	} else if (view == GUEST_VIEW_HEAP) {
		guest_report_heap(guest, &table);
	} else {
		guest_report_interrupts(guest, &table);
		guest_report_latencies(guest, &latencies);
		table.next = &latencies;
	}
	done = table_sort(&table, sort, err);
	if (top)
		table_keep(&table, top);
	done = done && table_print(&table, format, stdout, err);
	table_free(&table);
	table_free(&latencies);
	return done;
}

bool guest_print_view(struct source *source, enum guest_view view, const char *sort, uint64_t top,
		      enum table_format format, struct error *err)
{
	bool of_memory = view != GUEST_VIEW_INTERRUPTS;
	struct replay *replay = replay_create(source, err);
	struct guest *guest = NULL;
	bool done;

	if (replay && (!of_memory || source_require_addresses(source, err)))
		guest = guest_of(replay, of_memory ? GUEST_OBJECTS : GUEST_INTERRUPTS, err);
	done = guest && replay_run(replay, err) &&
	       print_tables(guest, view, sort, top, format, err);
	replay_destroy(replay);
	return done;
}
