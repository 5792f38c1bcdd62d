/* Finds the row of an access in one recording, and at the end gives the rows their final keys. */
#ifndef TOOLS_ANALYSIS_QUERY_SORTER_H
#define TOOLS_ANALYSIS_QUERY_SORTER_H

#include "tools/analysis/query/plan.h"
#include "tools/analysis/query/rows.h"
#include "tools/analysis/query/scene.h"

struct sorter {
	const struct plan *plan;
	struct scene scene;
	struct rows rows;
	struct address_range range;
	uint32_t traits;      /* of the keys, and of the range */
	uint32_t code_keys;   /* the bits of the keys BY_CODE */
	uint32_t access_keys; /* and of the others that the recording can tell */
	uint64_t interval;    /* the length that the rows were last brought to */
	uint64_t max_rows;    /* UINT32_MAX unless the key `address` may be widened */
	int64_t values[KEY_COUNT];
	int64_t tuple[MAX_SLOTS];
};

/* The first part of the scene must be set. Close it even on failure. */
bool sorter_open(struct sorter *sorter, const struct plan *plan, struct error *err);
void sorter_close(struct sorter *sorter);

/* Writes a value for each of the `code_keys`, and returns the end. */
int64_t *sorter_name_code(struct sorter *sorter, struct access *access, int64_t *to);

/*
 * Sets the access's reach and watch. `code_values` are those of sorter_name_code for its
 * instruction. NO_ROW if the access is filtered out, or without memory.
 */
uint32_t sorter_row(struct sorter *sorter, struct access *access, const int64_t *code_values);

/* Merges rows whose keys have become final, which renumbers them. Reports lack of memory. */
bool sorter_tidy(struct sorter *sorter, struct error *err);

/* Rows may exceed max_rows by this factor before sorter_tidy, since intervals may yet merge. */
enum { CROWDING = 4 };

static inline bool sorter_is_crowded(const struct sorter *sorter)
{
	return sorter->rows.count > sorter->max_rows * CROWDING;
}

/* Ends the crowding, which renumbers the rows. */
void sorter_thin(struct sorter *sorter);

/* Moves the rows there, with a value for each of the plan's columns. */
bool sorter_publish(struct sorter *sorter, struct rows *results, struct error *err);

#endif
