/* The tables of mprofiler --interrupts. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/calls/masks.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/guest_tables.h"
#include "tools/analysis/reports/report.h"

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
	guest_report_linked(guest, table, source->worst, source->holder);
	table_add(table, cell_if(source->worst,
				 cell_text(guest_name(guest, ENTITY_TASK, source->holder_task))));
	guest_report_linked(guest, table, was_taken, source->taken);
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

static void add_site(struct table *table, const struct mask_site *site, const char *if_none)
{
	table_add(table, cell_text(site->function ? site->function->name : if_none));
	if (site->line.file)
		table_add_format(table, "%s:%u", basename(site->line.file),
				 (unsigned)site->line.line);
	else
		table_add(table, cell_none());
	table_add(table, cell_text(site->caller ? site->caller->name : NULL));
}

void guest_report_masks(struct guest *guest, struct masks *masks, struct table *table)
{
	struct masked_stretch stretches[MAX_STRETCHES];
	size_t count = masks ? masks_longest(masks, stretches) : 0;

	TABLE_ADD_COLUMNS(table, 0, "masked", "cycles", "begun_in", "begin_line", "begin_caller",
			  "ended_in", "end_line");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "end_caller", "task", "begin_cycle", "open");
	if (replay_has_cores(guest->replay))
		TABLE_ADD_COLUMNS(table, 0, "cpu");
	for (const struct masked_stretch *at = stretches; at < stretches + count; at++) {
		table_add(table, cell_text(mask_kinds_name(at->kinds)));
		table_add(table, cell_count(at->cycles));
		add_site(table, &at->begin, NULL);
		add_site(table, &at->end, at->is_open ? "(still masked)" : NULL);
		table_add(table, cell_text(guest_name(guest, ENTITY_TASK, at->task)));
		table_add(table, cell_count(at->start));
		table_add(table, cell_flag(at->is_open));
		if (replay_has_cores(guest->replay))
			table_add(table, cell_count(at->core));
	}
}

enum { SOURCES_TABLE, LATENCIES_TABLE, MASKED_TABLE, TABLE_COUNT };

/* A table that has no rows becomes a sentence for people, or is left out. */
static bool print_for_people(struct table *tables, const char *const *if_empty, size_t count,
			     FILE *out, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		bool is_empty = !table_row_count(&tables[i]);

		if (i && (!is_empty || if_empty[i]))
			fputc('\n', out);
		if (is_empty && if_empty[i])
			fprintf(out, "%s\n", if_empty[i]);
		else if (!is_empty && !table_print(&tables[i], FORMAT_TABLE, out, err))
			return false;
	}
	return text_flush(out, err);
}

static bool print_tables(const struct report_request *request, struct table tables[TABLE_COUNT],
			 bool has_masks, struct error *err)
{
	const char *const if_empty[TABLE_COUNT] = {
		[SOURCES_TABLE] = "No interrupt or other exception was taken.",
		[MASKED_TABLE] = has_masks
					 ? "No interrupt was masked after it had been enabled."
					 : "A recording of format 2 does not tell when interrupts "
					   "were masked.",
	};
	size_t first = request->argument ? MASKED_TABLE : SOURCES_TABLE;

	if (!table_sort(&tables[first], request->query.sort, err))
		return false;
	table_keep(&tables[first], request->top);
	if (request->format == FORMAT_TABLE)
		return print_for_people(tables + first, if_empty + first, TABLE_COUNT - first,
					request->out, err);
	tables[SOURCES_TABLE].next = &tables[LATENCIES_TABLE];
	tables[LATENCIES_TABLE].next = has_masks ? &tables[MASKED_TABLE] : NULL;
	tables[MASKED_TABLE].name = request->argument ? NULL : "masked";
	return table_print(&tables[first], request->format, request->out, err);
}

bool interrupts_report(struct report_request *request, struct recording *recording,
		       struct error *err)
{
	struct table tables[TABLE_COUNT] = { 0 };
	struct masks *masks = NULL;
	struct replay *replay;
	struct guest *guest;
	bool done;

	if (request->argument && strcmp(request->argument, "masked") != 0)
		return fail(err, "--interrupts takes 'masked' or nothing, not '%s'",
			    request->argument);
	replay = replay_create(recording, err);
	guest = replay ? guest_of(replay, GUEST_INTERRUPTS, err) : NULL;
	done = guest != NULL;
	if (done && (request->argument || replay_has_masks(replay))) {
		masks = masks_of(replay, err);
		done = masks != NULL;
	}
	if (done && replay_run(replay, err)) {
		guest_report_interrupts(guest, &tables[SOURCES_TABLE]);
		guest_report_latencies(guest, &tables[LATENCIES_TABLE]);
		guest_report_masks(guest, masks, &tables[MASKED_TABLE]);
		done = print_tables(request, tables, masks != NULL, err);
	} else {
		done = false;
	}
	replay_destroy(replay);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		table_free(&tables[i]);
	return done;
}
