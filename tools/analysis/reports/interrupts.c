/* The tables of mprofiler --interrupts. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/guest_tables.h"

struct latency {
	uint32_t cycles;
	uint64_t count;
};

static int by_cycles(const void *left, const void *right)
{
	const struct latency *a = left, *b = right;

	return (a->cycles > b->cycles) - (a->cycles < b->cycles);
}

/* The source's latencies, shortest first, ended by one whose count is 0. The caller frees them. */
static struct latency *list_latencies(const struct interrupt_source *source)
{
	uint32_t count = source->latencies.count;
	struct latency *list = must_calloc(count + 1, sizeof(*list));

	for (uint32_t i = 0; i < count; i++)
		list[i] = (struct latency){ *(const uint32_t *)intern_data(&source->latencies.keys,
									   i),
					    source->latencies.items[i] };
	qsort(list, count, sizeof(*list), by_cycles);
	return list;
}

/* An external interrupt is named after the devices on its line. */
static const char *source_name(struct guest *guest, uint32_t number)
{
	const struct recording_context *context = guest->replay->context;
	const char *name = NULL, *last = "";

	if (number < VECTOR_SLOTS)
		return model_exception_name(&guest->model,
					    guest->interrupts.sources[number].vector);
	for (size_t i = 0; i < context->register_count; i++) {
		const struct recorded_register *entry = &context->registers[i];

		if (entry->line != number - VECTOR_SLOTS || strcmp(entry->device, last) == 0)
			continue;
		last = entry->device;
		name = name ? guest_text(guest, "%s+%s", name, last) : last;
	}
	return name ? name : guest_text(guest, "irq%" PRIu32, number - VECTOR_SLOTS);
}

/* The shortest latency that `percent` percent of the `count` latencies do not exceed. */
static struct cell percentile(const struct latency *list, uint64_t count, uint32_t percent)
{
	for (uint64_t seen = 0; list->count; list++) {
		seen += list->count;
		if (seen * 100 >= count * percent)
			return cell_count(list->cycles);
	}
	return cell_none();
}

static void add_source(struct guest *guest, struct table *table, uint32_t number)
{
	static const uint32_t percents[] = { 0, 50, 99 };
	const struct interrupt_source *source = &guest->interrupts.sources[number];
	struct latency *list = list_latencies(source);
	bool was_taken = source->worst > source->waiting; /* whether the longest wait has ended */
	double sum = 0;

	table_add(table, cell_text(source_name(guest, number)));
	table_add(table, cell_address(source->vector));
	table_add(table, cell_if(number >= VECTOR_SLOTS, cell_count(number - VECTOR_SLOTS)));
	table_add(table, cell_count(source->count));
	table_add(table, cell_count(source->cycles));
	table_add(table, cell_count(source->longest));
	for (size_t i = 0; i < ARRAY_LENGTH(percents); i++)
		table_add(table, percentile(list, source->count, percents[i]));
	table_add(table, source->waiting && !was_taken ? cell_count(source->waiting)
						       : percentile(list, source->count, 100));
	guest_report_code(guest, table, source->worst, source->holder_pc);
	table_add(table, cell_if(source->worst,
				 cell_text(guest_name(guest, ENTITY_TASK, source->holder_task))));
	guest_report_code(guest, table, was_taken, source->taken_pc);
	table_add(table, cell_if(was_taken, cell_count(source->worst_at)));
	for (const struct latency *at = list; at->count; at++)
		sum += (double)at->cycles * (double)at->count;
	table_add(table, cell_if(list->count, cell_real(sum / (double)source->count)));
	table_add(table, cell_count(source->waiting));
	free(list);
}

void guest_report_interrupts(struct guest *guest, struct table *table)
{
	TABLE_ADD_COLUMNS(table, 0, "interrupt");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "vector", "irq");
	TABLE_ADD_COLUMNS(table, 0, "count", "cycles", "longest", "min_latency", "median_latency",
			  "p99_latency", "max_latency", "function", "line");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "task");
	TABLE_ADD_COLUMNS(table, 0, "taken_in");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "taken_line", "taken_cycle", "mean_latency");
	table_add_column(table, "waiting", COLUMN_SPARSE);
	for (uint32_t number = 0; number < SOURCES; number++)
		if (guest->interrupts.sources[number].count ||
		    guest->interrupts.sources[number].waiting)
			add_source(guest, table, number);
}

static void add_buckets(struct guest *guest, struct table *table, uint32_t number)
{
	const struct interrupt_source *source = &guest->interrupts.sources[number];
	struct latency *list = list_latencies(source);

	for (const struct latency *at = list; at->count;) {
		uint64_t from = at->cycles ? UINT64_C(1) << log2_u64(at->cycles) : 0;
		uint64_t to = from ? 2 * from - 1 : 0;
		uint64_t count = 0;

		for (; at->count && at->cycles <= to; at++)
			count += at->count;
		table_add(table, cell_text(source_name(guest, number)));
		table_add(table, cell_count(from));
		table_add(table, cell_count(to));
		table_add(table, cell_count(count));
		table_add(table, cell_percent((double)count, source->count));
	}
	free(list);
}

void guest_report_latencies(struct guest *guest, struct table *table)
{
	table->name = "latencies";
	TABLE_ADD_COLUMNS(table, 0, "interrupt", "min_latency", "max_latency", "count", "percent");
	for (uint32_t number = 0; number < SOURCES; number++)
		add_buckets(guest, table, number);
}
