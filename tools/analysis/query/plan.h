/*
 * A query's request, parsed and split in two. The early part sorts accesses into rows as they come.
 * Some keys (keys.h) are final only after the replay, so a column or filter term that uses one is
 * late: rows are grouped by every key in it, and it is evaluated on the finished rows.
 */
#ifndef TOOLS_ANALYSIS_QUERY_PLAN_H
#define TOOLS_ANALYSIS_QUERY_PLAN_H

#include "tools/analysis/common/metrics.h"
#include "tools/analysis/query/expr.h"
#include "tools/analysis/query/query.h"

enum { MAX_COLUMNS = 8, MAX_SLOTS = MAX_COLUMNS + KEY_COUNT, MAX_TERMS = MAX_NODES / 2 };

struct plan_column {
	char name[MAX_WORD];
	const struct expr_node *node;
	enum key_id key; /* KEY_COUNT for NAME=EXPR */
	uint32_t slot;	 /* MAX_SLOTS if the column is evaluated on the finished rows */
};

/* One value in the tuple that identifies a row. */
struct slot {
	enum key_id key;	      /* KEY_COUNT for an expression */
	const struct expr_node *node; /* that expression */
};

/* Terms that must all be true. */
struct filter {
	const struct expr_node *terms[MAX_TERMS];
	uint32_t count;
};

struct query_plan {
	struct plan_column columns[MAX_COLUMNS];
	struct slot slots[MAX_SLOTS];
	uint32_t column_count, slot_count;
	struct filter early, late;
	key_set keys, filtered_keys;

	const struct metric *metrics[MAX_METRICS];
	uint32_t metric_count;
	uint32_t counters; /* the bits of the counters that the metrics need */

	/* At most one of sort_metric and sort_column is set. */
	const struct metric *sort_metric;
	const struct plan_column *sort_column;

	struct dictionary dictionaries[KEY_COUNT];
	struct expr_parser parser;
};

/* The plan must be zeroed. Free it even on failure. */
bool plan_make(struct query_plan *plan, const struct query_request *request, struct error *err);
void plan_free(struct query_plan *plan);

/* The index of the key's slot, or MAX_SLOTS if it has none. */
uint32_t plan_slot_of(const struct query_plan *plan, enum key_id key);

static inline bool filter_passes(const struct filter *filter, const int64_t *values,
				 struct validity validity[AXIS_COUNT])
{
	for (uint32_t i = 0; i < filter->count; i++)
		if (!is_true(expr_value(filter->terms[i], values, validity)))
			return false;
	return true;
}

#endif
