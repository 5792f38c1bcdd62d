#include "tools/analysis/profile_report.h"

#include <inttypes.h>

#include "tools/analysis/text.h"

enum { MAX_METRICS = 6 + CAUSE_COUNT + INCIDENT_COUNT };

/* The numbers of one row of CSV or JSON, under the names of their columns. */
struct metrics {
	size_t count;
	const char *names[MAX_METRICS];
	uint64_t values[MAX_METRICS];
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
	add_metric(metrics, "reads", totals->reads);
	add_metric(metrics, "writes", totals->writes);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		add_metric(metrics, cause_name(i), totals->cycles[i]);
	for (uint32_t i = 0; i < INCIDENT_COUNT; i++)
		add_metric(metrics, incident_name(i), totals->incidents[i]);
}

static struct metrics metrics_of(const struct function *function)
{
	struct metrics metrics = { 0 };

	add_metric(&metrics, "calls", function->calls);
	add_metric(&metrics, "inclusive_cycles", function->inclusive_cycles);
	add_totals(&metrics, &function->self);
	return metrics;
}

static void put_csv(const struct profile *profile, FILE *out)
{
	struct metrics metrics = metrics_of(&(struct function){ 0 });

	fputs("function,address", out);
	for (size_t i = 0; i < metrics.count; i++)
		fprintf(out, ",%s", metrics.names[i]);
	fputc('\n', out);
	for (size_t row = 0; row < profile->row_count; row++) {
		const struct function *function = profile->rows[row];

		text_put_csv(out, function_name(function));
		fputc(',', out);
		if (function->symbol)
			fprintf(out, "0x%08" PRIx32, function->symbol->address);
		metrics = metrics_of(function);
		for (size_t i = 0; i < metrics.count; i++)
			fprintf(out, ",%" PRIu64, metrics.values[i]);
		fputc('\n', out);
	}
}

static void put_json_members(FILE *out, const struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++)
		fprintf(out, "%s\"%s\": %" PRIu64, i ? ", " : "", metrics->names[i],
			metrics->values[i]);
}

static void put_json_row(FILE *out, const struct function *function)
{
	struct metrics metrics = metrics_of(function);

	fputs("    {\"function\": ", out);
	text_put_json(out, function_name(function));
	if (function->symbol)
		fprintf(out, ", \"address\": \"0x%08" PRIx32 "\", ", function->symbol->address);
	else
		fputs(", \"address\": null, ", out);
	put_json_members(out, &metrics);
	fputc('}', out);
}

static void put_json(const struct profile *profile, FILE *out)
{
	struct metrics totals = { 0 };

	fputs("{\n  \"timing\": ", out);
	text_put_json(out, profile->timing_model);
	fprintf(out, ",\n  \"complete\": %s,\n  \"rows\": [", profile->complete ? "true" : "false");
	for (size_t row = 0; row < profile->row_count; row++) {
		fputs(row ? ",\n" : "\n", out);
		put_json_row(out, profile->rows[row]);
	}
	fputs("\n  ],\n  \"totals\": {", out);
	add_totals(&totals, &profile->totals);
	put_json_members(out, &totals);
	fputs("}\n}\n", out);
}

/* The table's columns are as wide as the run's totals need. */
struct table {
	FILE *out;
	uint64_t cycles;
	int width;
	bool misses, tlb_misses;
};

static void put_heading(const struct table *table, const char *heading)
{
	int length = (int)strlen(heading);

	fprintf(table->out, "%*s  ", length > table->width ? length : table->width, heading);
}

static void put_count(const struct table *table, const char *heading, uint64_t count)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%*" PRIu64, (int)strlen(heading), count);
	put_heading(table, digits);
}

static double percent(const struct table *table, uint64_t cycles)
{
	return table->cycles ? 100.0 * (double)cycles / (double)table->cycles : 0;
}

/* With no function, the headings. */
static void put_table_row(const struct table *table, const struct function *function)
{
	const struct function *row = function ? function : &(struct function){ 0 };
	const uint64_t *incidents = row->self.incidents;
	const struct {
		const char *heading;
		uint64_t count;
		bool shown, share;
	} cells[] = {
		{ "self", totals_cycles(&row->self), true, true },
		{ "inclusive", row->inclusive_cycles, true, true },
		{ "calls", row->calls, true, false },
		{ "instructions", row->self.instructions, true, false },
		{ "imisses", incidents[INCIDENT_IMISS], table->misses, false },
		{ "dmisses", incidents[INCIDENT_DMISS], table->misses, false },
		{ "tlbmisses", incidents[INCIDENT_ITLB_MISS] + incidents[INCIDENT_DTLB_MISS],
		  table->tlb_misses, false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
		if (!cells[i].shown)
			continue;
		if (function)
			put_count(table, cells[i].heading, cells[i].count);
		else
			put_heading(table, cells[i].heading);
		if (cells[i].share && function)
			fprintf(table->out, "%5.1f  ", percent(table, cells[i].count));
		else if (cells[i].share)
			fputs("    %  ", table->out);
	}
	text_put_plain(table->out, function ? function_name(function) : "function");
	fputc('\n', table->out);
}

static void put_total(const struct table *table, const char *name, uint64_t count)
{
	fprintf(table->out, "%-15s %*" PRIu64 "\n", name, table->width, count);
}

static void put_totals(const struct table *table, const struct totals *totals)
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
	struct table table = {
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
	for (size_t row = 0; row < profile->row_count; row++)
		put_table_row(&table, profile->rows[row]);
	put_totals(&table, &profile->totals);
}

bool profile_report(const struct profile *profile, enum report_format format, FILE *out,
		    struct error *err)
{
	if (format == REPORT_TABLE)
		put_table(profile, out);
	else if (format == REPORT_CSV)
		put_csv(profile, out);
	else
		put_json(profile, out);
	return text_flush(out, err);
}
