#include "tools/analysis/reports/profile_report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/measure.h"
#include "tools/analysis/common/text.h"

/* Calls and inclusive cycles come first, and their sums mean nothing. */
enum { WITHOUT_TOTAL = 2, MAX_NUMBERS = WITHOUT_TOTAL + 1 + MAX_METRICS };

/* The numbers of one row of CSV or JSON, under the names of their columns. */
struct metrics {
	size_t count;
	const char *names[MAX_NUMBERS];
	uint64_t values[MAX_NUMBERS];
};

static void add_metric(struct metrics *metrics, const char *name, uint64_t value)
{
	metrics->names[metrics->count] = name;
	metrics->values[metrics->count++] = value;
}

static void add_totals(struct metrics *metrics, const struct totals *totals)
{
	add_metric(metrics, "cycles", totals_cycles(totals));
	add_metric(metrics, "instructions", totals->instructions);
	for (const struct metric *metric = all_metrics; metric < all_metrics + metric_count;
	     metric++)
		if (metric != metric_named("cycles"))
			add_metric(metrics, metric->name,
				   measure_of((struct measure){ metric->name, metric }, totals));
}

static struct metrics metrics_of(const struct profile_row *row)
{
	struct metrics metrics = { 0 };

	add_metric(&metrics, "calls", row->calls);
	add_metric(&metrics, "inclusive_cycles", totals_cycles(&row->inclusive));
	add_totals(&metrics, &row->self);
	return metrics;
}

static bool put_for_programs(const struct profile *profile, enum table_format format, FILE *out,
			     struct error *err)
{
	struct metrics metrics = metrics_of(&(struct profile_row){ .self = profile->totals });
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
		metrics = metrics_of(&profile->rows[i]);
		for (size_t j = 0; j < metrics.count; j++)
			table_add(&table, cell_count(metrics.values[j]));
	}
	printed = table_print(&table, format, out, err);
	table_free(&table);
	return printed;
}

/* The table's columns are as wide as the run's totals need. */
struct layout {
	FILE *out;
	uint64_t cycles;
	int width;
	bool misses, tlb_misses;
};

static void put_heading(const struct layout *table, const char *heading)
{
	int length = (int)strlen(heading);

	fprintf(table->out, "%*s  ", length > table->width ? length : table->width, heading);
}

static void put_count(const struct layout *table, const char *heading, uint64_t count)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%*" PRIu64, (int)strlen(heading), count);
	put_heading(table, digits);
}

static double percent(const struct layout *table, uint64_t cycles)
{
	return table->cycles ? 100.0 * (double)cycles / (double)table->cycles : 0;
}

/* With no row, the headings. */
static void put_table_row(const struct layout *table, const struct profile_row *row)
{
	const struct profile_row *shown = row ? row : &(struct profile_row){ 0 };
	const uint64_t *incidents = shown->self.incidents;
	const struct {
		const char *heading;
		uint64_t count;
		bool shown, share;
	} cells[] = {
		{ "self", totals_cycles(&shown->self), true, true },
		{ "inclusive", totals_cycles(&shown->inclusive), true, true },
		{ "calls", shown->calls, true, false },
		{ "instructions", shown->self.instructions, true, false },
		{ "imisses", incidents[INCIDENT_IMISS], table->misses, false },
		{ "dmisses", incidents[INCIDENT_DMISS], table->misses, false },
		{ "tlbmisses", incidents[INCIDENT_ITLB_MISS] + incidents[INCIDENT_DTLB_MISS],
		  table->tlb_misses, false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
		if (!cells[i].shown)
			continue;
		if (row)
			put_count(table, cells[i].heading, cells[i].count);
		else
			put_heading(table, cells[i].heading);
		if (cells[i].share && row)
			fprintf(table->out, "%5.1f  ", percent(table, cells[i].count));
		else if (cells[i].share)
			fputs("    %  ", table->out);
	}
	text_put_plain(table->out, row ? row->function->name : "function");
	fputc('\n', table->out);
}

static void put_total(const struct layout *table, const char *name, uint64_t count)
{
	fprintf(table->out, "%-15s %*" PRIu64 "\n", name, table->width, count);
}

static void put_totals(const struct layout *table, const struct totals *totals)
{
	fputc('\n', table->out);
	put_total(table, "cycles", table->cycles);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		if (totals->cycles[i])
			fprintf(table->out, "  %-13s %*" PRIu64 "  %5.1f%%\n", cause_name(i),
				table->width, totals->cycles[i], percent(table, totals->cycles[i]));
	put_total(table, "instructions", totals->instructions);
	put_total(table, "reads", totals->reads);
	put_total(table, "writes", totals->writes);
	for (uint32_t i = 0; i < INCIDENT_COUNT; i++)
		if (totals->incidents[i])
			put_total(table, incident_name(i), totals->incidents[i]);
}

static void put_table(const struct profile *profile, FILE *out)
{
	const uint64_t *incidents = profile->totals.incidents;
	struct layout table = {
		.out = out,
		.cycles = totals_cycles(&profile->totals),
		.misses = strcmp(profile->timing_model, "off") != 0,
		.tlb_misses = incidents[INCIDENT_ITLB_MISS] || incidents[INCIDENT_DTLB_MISS],
	};

	table.width = snprintf(NULL, 0, "%" PRIu64, table.cycles);
	fputs("Cycles by function, with --timing=", out);
	text_put_plain(out, profile->timing_model);
	fputs("\n\n", out);
	put_table_row(&table, NULL);
	for (size_t i = 0; i < profile->row_count; i++)
		put_table_row(&table, &profile->rows[i]);
	put_totals(&table, &profile->totals);
}

static int compare_inclusive(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	if (totals_cycles(&a->inclusive) != totals_cycles(&b->inclusive))
		return totals_cycles(&a->inclusive) < totals_cycles(&b->inclusive) ? 1 : -1;
	return a->function->number < b->function->number ? -1 : 1;
}

bool profile_select(struct profile *profile, const struct view_request *request, bool by_inclusive,
		    struct error *err)
{
	size_t kept = 0;

	if (by_inclusive)
		qsort(profile->rows, profile->row_count, sizeof(*profile->rows), compare_inclusive);
	for (size_t i = 0; i < profile->row_count && (!request->top || kept < request->top); i++)
		if (view_selects(request, profile->rows[i].function))
			profile->rows[kept++] = profile->rows[i];
	profile->row_count = kept;
	return view_check_function(profile, request, err);
}

bool profile_report(const struct profile *profile, enum table_format format, FILE *out,
		    struct error *err)
{
	if (format != FORMAT_TABLE)
		return put_for_programs(profile, format, out, err);
	put_table(profile, out);
	return text_flush(out, err);
}
