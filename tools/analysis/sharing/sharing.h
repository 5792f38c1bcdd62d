/*
 * Who shares which memory: the tables of mprofiler --sharing.
 *
 * A user is a task on a core. A holder is a core, or in a recording of one core a task. A line
 * changes hands when a holder uses it after another has written to it. That handover is true if the
 * holder then touches a byte that another wrote since it last did, and false if the line passes on
 * without that. Lines and pages are physical, so processes that map the same memory share it.
 */
#ifndef TOOLS_ANALYSIS_SHARING_SHARING_H
#define TOOLS_ANALYSIS_SHARING_SHARING_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/replay/replay.h"

enum sharing_part {
	SHARING_LINES,	 /* that have several users, the costliest first */
	SHARING_FIELDS,	 /* of those lines, for each user */
	SHARING_OBJECTS, /* in such lines */
	SHARING_PAGES,
	SHARING_TASKS, /* with their cycles on each core */
	SHARING_PARTS
};

/* "lines", "fields" and so on. */
const char *sharing_part_name(enum sharing_part part);

struct sharing;

/* The replay's one tracker of sharing. NULL on failure, as for a recording without addresses. */
struct sharing *sharing_of(struct replay *replay, struct error *err);

struct sharing_request {
	struct range range; /* of the virtual addresses that are listed */
	uint64_t top;	    /* the most rows in each table, or lines for the fields; 0 is all */
	const char *sort;   /* a column, by which each table that has it is sorted; or NULL */
};

/* After the replay: fills an empty table. */
void sharing_table(struct sharing *sharing, enum sharing_part part,
		   const struct sharing_request *request, struct table *table);

#endif
