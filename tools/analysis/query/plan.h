/*
 * A request, parsed and split in two. The early part sorts accesses into rows as they come. Some
 * keys are final only after the replay, so whatever uses one is late: the rows are kept apart by
 * all the keys that it uses, and it is evaluated on the rows.
 */
#ifndef TOOLS_ANALYSIS_QUERY_PLAN_H
#define TOOLS_ANALYSIS_QUERY_PLAN_H

#include "tools/analysis/query/expr.h"
#include "tools/analysis/query/metrics.h"
#include "tools/analysis/query/query.h"

enum { MAX_COLUMNS = 8, MAX_SLOTS = MAX_COLUMNS + KEY_COUNT, MAX_TERMS = MAX_NODES / 2 };

struct plan_column {
	char name[MAX_WORD];
	const struct node *node;
	enum key_id key; /* KEY_COUNT for NAME=EXPR */
	uint32_t slot;	 /* unless it is late */
};

/* A place in the tuple of a row. */
struct slot {
	enum key_id key;	 /* KEY_COUNT for an expression */
	const struct node *node; /* that expression */
};

/* Terms that must all be true. */
struct filter {
	const struct node *terms[MAX_TERMS];
	uint32_t count;
};

struct plan {
	struct plan_column columns[MAX_COLUMNS];
	struct slot slots[MAX_SLOTS];
	uint32_t column_count, slot_count;
	struct filter early, late;
	uint32_t keys, filtered_keys; /* bits */

	const struct metric *metrics[METRIC_COUNT];
	uint32_t metric_count;
	uint32_t counters; /* the bits of those that the metrics need */

	/* At most one of these is set. */
	const struct metric *sort_metric;
	const struct plan_column *sort_column;

	struct vocabulary vocabularies[KEY_COUNT];
	struct parser parser;
};

/* The plan must be zeroed. Free it even on failure. */
bool plan_make(struct plan *plan, const struct query_request *request, struct error *err);
void plan_free(struct plan *plan);

/* MAX_SLOTS if the key has none. */
uint32_t plan_slot_of(const struct plan *plan, enum key_id key);

static inline bool filter_passes(const struct filter *filter, const int64_t *values,
				 struct reach reach[AXIS_COUNT])
{
	for (uint32_t i = 0; i < filter->count; i++)
		if (!is_true(expr_value(filter->terms[i], values, reach)))
			return false;
	return true;
}

#endif
