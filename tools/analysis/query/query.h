/*
 * The group-by engine: it keeps the accesses that pass a filter, groups them by keys and adds up
 * metrics. doc/mprofiler.md lists the keys and metrics and tells which access pays for a cycle.
 *
 * Alone, a query takes the fastest way through a recording (query_read). Several, and other
 * observers, can share one replay instead (query_attach, then replay_run).
 */
#ifndef TOOLS_ANALYSIS_QUERY_QUERY_H
#define TOOLS_ANALYSIS_QUERY_QUERY_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/histogram.h"
#include "tools/analysis/replay.h"
#include "tools/analysis/table.h"

/* The strings are as on the command line, and must outlive the query. */
struct query_request {
	const char *by;			   /* "function,bank=addr>>13&3" */
	const char *where;		   /* NULL keeps every access */
	const char *sort;		   /* a metric or a key; NULL chooses */
	const char *metrics;		   /* "reads,writes"; NULL is all */
	const struct address_range *range; /* NULL is every address */
	uint32_t group_bits;		   /* for the key `address` */
	uint64_t top;			   /* the most rows in the table; 0 is all */

	/*
	 * The cycles in each value of the key `interval`, whose cells hold the first of them. With
	 * 0 the length doubles as the run goes on, so that there are at most `max_intervals`.
	 */
	uint64_t interval;
	uint32_t max_intervals; /* 0 is a default */
};

struct query;

/* Fails for an unknown key or metric and for a malformed expression. */
struct query *query_create(const struct query_request *request, struct error *err);
void query_destroy(struct query *query);

/* Adds a whole recording of either format. Each is another value of the key `run`. */
bool query_read(struct query *query, struct source *source, struct error *err);

/* The same, once the replay has run. The query must live until then. */
bool query_attach(struct query *query, struct replay *replay, struct error *err);

/* In cycles, once everything has been read. */
uint64_t query_interval(const struct query *query);

/*
 * Fills an empty table: a column for each key and then for each metric, under their names, and
 * the totals. It needs neither the source nor the replay any more. Free it even on failure.
 */
bool query_table(struct query *query, struct table *table, struct error *err);

#endif
