/* Finds the row of an access in one recording, and at the end gives the rows their final keys. */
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
	uint32_t traits;      /* of the keys, and of the range */
	uint32_t code_keys;   /* the bits of the keys BY_CODE */
	uint32_t access_keys; /* and of the others that the recording can tell */
	uint64_t interval;    /* the length that the rows were last brought to */
	uint64_t max_rows;    /* UINT32_MAX unless the key `address` may be widened */
	int64_t values[KEY_COUNT];
	int64_t tuple[MAX_SLOTS];
};

/* The first part of the scene must be set. Close it even on failure. */
bool grouper_open(struct grouper *grouper, const struct query_plan *plan, struct error *err);
void grouper_close(struct grouper *grouper);

/* Writes a value for each of the `code_keys`, and returns the end. */
int64_t *grouper_code_values(struct grouper *grouper, struct access *access, int64_t *to);

/*
 * Sets the access's reach and watch. `code_values` are those of sorter_name_code for its
 * instruction. NO_ROW if the access is filtered out, or without memory.
 */
uint32_t grouper_row(struct grouper *grouper, struct access *access, const int64_t *code_values);

/* Merges rows whose keys have become final, which renumbers them. Reports lack of memory. */
bool grouper_compact(struct grouper *grouper, struct error *err);

/* Rows may exceed max_rows by this factor before sorter_tidy, since intervals may yet merge. */
enum { ROW_SLACK = 4 };

static inline bool grouper_has_too_many_rows(const struct grouper *grouper)
{
	return grouper->rows.count > grouper->max_rows * ROW_SLACK;
}

/* Ends the crowding, which renumbers the rows. */
void grouper_coarsen(struct grouper *grouper);

/* Moves the rows there, with a value for each of the plan's columns. */
bool grouper_publish(struct grouper *grouper, struct row_table *results, struct error *err);

#endif
