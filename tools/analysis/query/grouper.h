/*
 * A query's GROUP BY: finds each access's result row, and at the end finalises the rows' keys.
 * keys.h defines keys, their traits and guards; validity.h defines validity.
 */
#ifndef TOOLS_ANALYSIS_QUERY_GROUPER_H
#define TOOLS_ANALYSIS_QUERY_GROUPER_H

#include "tools/analysis/query/key_env.h"
#include "tools/analysis/query/plan.h"
#include "tools/analysis/query/rows.h"

struct grouper {
	const struct query_plan *plan;
	struct key_env env;
	struct row_table rows;
	struct range range;
	uint32_t traits;     /* enum key_dependencies, of the keys and the range */
	key_set code_keys;   /* the keys in use that are BY_CODE */
	key_set access_keys; /* the other keys that the recording can supply */
	uint64_t interval;   /* the length of an interval when the rows were last merged */
	int64_t values[KEY_COUNT];
	int64_t tuple[MAX_SLOTS];
};

/* Set `env` as key_env.h says first. Close the grouper even on failure. */
bool grouper_open(struct grouper *grouper, const struct query_plan *plan, struct error *err);
void grouper_close(struct grouper *grouper);

/* Writes the value of each of the `code_keys` for one instruction, and returns the end. */
int64_t *grouper_code_values(struct grouper *grouper, struct access *access, int64_t *to);

/*
 * Sets the access's validity and guard. `code_values` are from grouper_code_values. Returns NO_ROW
 * if the access is filtered out.
 */
uint32_t grouper_row(struct grouper *grouper, struct access *access, const int64_t *code_values);

/* Merges rows whose keys have become final, which renumbers them. */
void grouper_compact(struct grouper *grouper);

/* Moves the rows to `results`, with a value for each of the plan's columns. */
void grouper_publish(struct grouper *grouper, struct row_table *results);

#endif
