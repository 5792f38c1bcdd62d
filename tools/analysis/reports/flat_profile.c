/* profiler's flat profile: a row for each function, for people and for programs. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/text.h"
#include "tools/analysis/reports/profile_tables.h"

/* The first two numbers, calls and inclusive cycles, get no total: their sums mean nothing. */
enum { WITHOUT_TOTAL = 2, MAX_NUMBERS = WITHOUT_TOTAL + 1 + MAX_METRICS };

/* The numbers of one row of CSV or JSON, under the names of their columns. */
struct flat_row {
	size_t count;
	const char *names[MAX_NUMBERS];
	uint64_t values[MAX_NUMBERS];
};

static void add_metric(struct flat_row *metrics, const char *name, uint64_t value)
{
	metrics->names[metrics->count] = name;
	metrics->values[metrics->count++] = value;
}

static void add_totals(struct flat_row *metrics, const struct totals *totals, bool has_cores)
{
	add_metric(metrics, "cycles", totals_cycles(totals));
	add_metric(metrics, "instructions", totals->instructions);
	for (const struct metric *metric = all_metrics; metric < all_metrics + metric_count;
	     metric++)
		if (metric != metric_named("cycles") &&
		    (has_cores || !(metric->flags & METRIC_OF_CORES)))
			add_metric(metrics, metric->name,
				   measure_of((struct measure){ metric->name, metric }, totals));
}

static struct flat_row metrics_of(const struct profile *profile, const struct profile_row *row)
{
	struct flat_row metrics = { 0 };

	add_metric(&metrics, "calls", row->calls);
	add_metric(&metrics, "inclusive_cycles", totals_cycles(&row->inclusive));
	add_totals(&metrics, &row->self, replay_has_cores(profile->replay));
	return metrics;
}

static bool put_for_programs(const struct profile *profile, enum table_format format, FILE *out,
			     struct error *err)
{
	struct flat_row metrics =
		metrics_of(profile, &(struct profile_row){ .self = profile->totals });
	struct table table = { 0 };
	bool printed;

	table_add_fact(&table, "timing", 0, cell_text(profile->timing_model));
	table_add_fact(&table, "complete", 0, cell_flag(profile->complete));
	TABLE_ADD_COLUMNS(&table, 0, "function", "address");
	for (size_t i = 0; i < metrics.count; i++)
		table_set_total(&table, table_add_column(&table, metrics.names[i], 0),
				i < WITHOUT_TOTAL ? cell_none() : cell_count(metrics.values[i]));
	for (size_t i = 0; i < profile->row_count; i++) {
		const struct function *function = profile->rows[i].function;

		table_add(&table, cell_text(function->name));
		table_add(&table,
			  function->symbol ? cell_address(function->symbol->address) : cell_none());
		metrics = metrics_of(profile, &profile->rows[i]);
		for (size_t j = 0; j < metrics.count; j++)
			table_add(&table, cell_count(metrics.values[j]));
	}
	printed = table_print(&table, format, out, err);
	table_free(&table);
	return printed;
}

/* The table's columns are as wide as the run's totals need. */
struct flat_layout {
	FILE *out;
	uint64_t cycles;
	int width;
	bool misses, tlb_misses;
};

static void put_heading(const struct flat_layout *layout, const char *heading)
{
	int length = (int)strlen(heading);

	fprintf(layout->out, "%*s  ", length > layout->width ? length : layout->width, heading);
}

static void put_count(const struct flat_layout *layout, const char *heading, uint64_t count)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%*" PRIu64, (int)strlen(heading), count);
	put_heading(layout, digits);
}

static double percent(const struct flat_layout *layout, uint64_t cycles)
{
	return layout->cycles ? 100.0 * (double)cycles / (double)layout->cycles : 0;
}

/* Without a row, prints the headings. */
static void put_table_row(const struct flat_layout *layout, const struct profile_row *row)
{
	const struct profile_row *shown = row ? row : &(struct profile_row){ 0 };
	const uint64_t *event_counts = shown->self.event_counts;
	const struct {
		const char *heading;
		uint64_t count;
		bool shown, share;
	} cells[] = {
		{ "self", totals_cycles(&shown->self), true, true },
		{ "inclusive", totals_cycles(&shown->inclusive), true, true },
		{ "calls", shown->calls, true, false },
		{ "instructions", shown->self.instructions, true, false },
		{ "imisses", event_counts[EVENT_COUNTER_IMISS], layout->misses, false },
		{ "dmisses", event_counts[EVENT_COUNTER_DMISS], layout->misses, false },
		{ "tlbmisses",
		  event_counts[EVENT_COUNTER_ITLB_MISS] + event_counts[EVENT_COUNTER_DTLB_MISS],
		  layout->tlb_misses, false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
		if (!cells[i].shown)
			continue;
		if (row)
			put_count(layout, cells[i].heading, cells[i].count);
		else
			put_heading(layout, cells[i].heading);
		if (cells[i].share && row)
			fprintf(layout->out, "%5.1f  ", percent(layout, cells[i].count));
		else if (cells[i].share)
			fputs("    %  ", layout->out);
	}
	text_put_plain(layout->out, row ? row->function->name : "function");
	fputc('\n', layout->out);
}

static void put_total(const struct flat_layout *layout, const char *name, uint64_t count)
{
	fprintf(layout->out, "%-15s %*" PRIu64 "\n", name, layout->width, count);
}

static void put_totals(const struct flat_layout *layout, const struct totals *totals)
{
	fputc('\n', layout->out);
	put_total(layout, "cycles", layout->cycles);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		if (totals->cycles[i])
			fprintf(layout->out, "  %-13s %*" PRIu64 "  %5.1f%%\n", cause_name(i),
				layout->width, totals->cycles[i],
				percent(layout, totals->cycles[i]));
	put_total(layout, "instructions", totals->instructions);
	put_total(layout, "reads", totals->reads);
	put_total(layout, "writes", totals->writes);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		if (totals->event_counts[i])
			put_total(layout, event_counter_name(i), totals->event_counts[i]);
}

static void put_table(const struct profile *profile, FILE *out)
{
	const uint64_t *event_counts = profile->totals.event_counts;
	struct flat_layout layout = {
		.out = out,
		.cycles = totals_cycles(&profile->totals),
		.misses = profile->timed,
		.tlb_misses = event_counts[EVENT_COUNTER_ITLB_MISS] ||
			      event_counts[EVENT_COUNTER_DTLB_MISS],
	};

	layout.width = snprintf(NULL, 0, "%" PRIu64, layout.cycles);
	fputs("Cycles by function, with --timing=", out);
	text_put_plain(out, profile->timing_model);
	fputs("\n\n", out);
	put_table_row(&layout, NULL);
	for (size_t i = 0; i < profile->row_count; i++)
		put_table_row(&layout, &profile->rows[i]);
	put_totals(&layout, &profile->totals);
	if (replay_has_cores(profile->replay))
		fprintf(out,
			"\nThese are sums over %" PRIu32 " cores; the run took %" PRIu64
			" cycles.\n",
			profile->replay->context->core_count, replay_elapsed(profile->replay));
}

static int compare_inclusive(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	if (totals_cycles(&a->inclusive) != totals_cycles(&b->inclusive))
		return totals_cycles(&a->inclusive) < totals_cycles(&b->inclusive) ? 1 : -1;
	return a->function->number < b->function->number ? -1 : 1;
}

/* Keeps the rows that the request asks for. The totals stay those of the run. */
static void select_rows(struct profile *profile, const struct report_request *request)
{
	size_t kept = 0;

	if (request->cumulative)
		qsort(profile->rows, profile->row_count, sizeof(*profile->rows), compare_inclusive);
	for (size_t i = 0; i < profile->row_count && (!request->top || kept < request->top); i++)
		if (request_selects(request, profile->rows[i].function))
			profile->rows[kept++] = profile->rows[i];
	profile->row_count = kept;
}

static bool print_profile(struct profile *profile, const struct report_request *request,
			  struct error *err)
{
	select_rows(profile, request);
	if (!is_for_people(request))
		return put_for_programs(profile, request->format, request->out, err);
	put_table(profile, request->out);
	return text_flush(request->out, err);
}

bool flat_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct profile profile;
	bool done;

	/* With --metric, the flat profile is the report --contexts without callers. */
	if (request->has_metric) {
		request->depth = 0;
		request->recursion = 1;
		return contexts_report(request, recording, err);
	}
	done = profile_for_report(&profile, request, recording, 0, err) &&
	       request_check_function(&profile, request, err) &&
	       print_profile(&profile, request, err);
	profile_free(&profile);
	return done;
}
