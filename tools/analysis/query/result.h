/* The rows of a query once they are final, and their table. */
#ifndef TOOLS_ANALYSIS_QUERY_RESULT_H
#define TOOLS_ANALYSIS_QUERY_RESULT_H

#include "tools/analysis/common/budget.h"
#include "tools/analysis/query/plan.h"
#include "tools/analysis/query/rows.h"

struct baseline_rows {
	const char *name;
	struct row_table rows;
};

/* A row's tuple (rows.h) starts with a value for each of the plan's columns. */
struct query_result {
	const struct query_plan *plan;
	const struct query_request *request;
	struct row_table rows;
	struct baseline_rows baselines[MAX_BASELINES];
	uint32_t baseline_count;
	bool untimed;	 /* a recording was a classic file */
	bool has_cores;	 /* a recording was of several cores */
	bool incomplete; /* a recording was cut short */
	uint64_t interval, clock_period_ps;
};

/* Fails if the request names a metric that a recording lacks. */
bool result_has_metrics(const struct query_result *result, struct error *err);

void result_table(struct query_result *result, struct table *table);
bool result_print(struct query_result *result, enum table_format format, FILE *out,
		  struct error *err);

#endif
