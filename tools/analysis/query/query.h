/*
 * The group-by engine: keeps the accesses that pass a filter, groups them by keys and adds up
 * metrics. doc/reference/mprofiler.md lists the keys and metrics, and says which access a cycle is
 * charged to. A single query reads a recording fastest with query_read. To share one replay among
 * several queries and other observers, use query_attach, then replay_run.
 */
#ifndef TOOLS_ANALYSIS_QUERY_QUERY_H
#define TOOLS_ANALYSIS_QUERY_QUERY_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/common/table.h"
#include "tools/analysis/guest/site_settings.h"
#include "tools/analysis/replay/histogram.h"
#include "tools/analysis/replay/replay.h"

struct access;

/*
 * In place of `by`, for code that reads the rows itself. The first column is 0, except in the rows
 * of query_tally. The others, if asked for, are the value of `code_value` and the calling context.
 */
struct query_client {
	int64_t (*code_value)(void *self, const struct access *fetch); /* or NULL */
	void *self;
	bool by_context;
};

/* The strings are as on the command line, and must outlive the query. */
struct query_request {
	const char *by;		   /* "function,bank=addr>>13&3" */
	const char *where;	   /* NULL keeps every access */
	const char *sort;	   /* a metric or a key; NULL chooses */
	const char *metrics;	   /* "reads,writes"; NULL is all */
	const struct range *range; /* NULL is every address */
	const char *object;	   /* NULL, or the only object that is counted */
	const char *phases;	   /* "NAME,NAME": functions that start a phase; or NULL */
	struct site_settings sites;
	uint32_t group_bits; /* for the key `address` */
	bool has_group_bits; /* the user gave -g, so the key `address` must be used */
	uint64_t top;	     /* the most rows in the table; 0 is all */
	uint64_t ranked_top; /* stands in for a `top` of 0 if the largest rows come first */
	bool as_histogram;   /* the result will be taken with query_histogram, not query_table */

	/*
	 * The length in cycles of the key `interval`, whose cells hold each interval's start. With
	 * 0 it is a power of ten that grows as the run goes on, so that there are at most 100.
	 */
	uint64_t interval;
	uint64_t interval_ps; /* the same as a time, by the clock of the first recording */

	const struct query_client *client; /* or NULL */
};

static inline struct range request_range(const struct query_request *request)
{
	return request->range ? *request->range : ALL_ADDRESSES;
}

struct query;

/* Fails for an unknown key or metric and for a malformed expression. */
struct query *query_create(const struct query_request *request, struct error *err);
void query_destroy(struct query *query);

/* Adds a whole recording of either format. Each is another value of the key `run`. */
bool query_read(struct query *query, struct recording *recording, struct error *err);

/* As query_read, but the recording is added when the replay runs. The query must outlive that. */
bool query_attach(struct query *query, struct replay *replay, struct error *err);

/*
 * What was read since the last call becomes a baseline, which the table compares the rest with.
 * There can be MAX_BASELINES (common/budget.h). The name must outlive the query.
 */
void query_keep_as_baseline(struct query *query, const char *name);

/*
 * Fills an empty table: a column for each key and then for each metric, and the totals. The
 * recording and the replay are no longer needed. Free the table even on failure.
 */
bool query_table(struct query *query, struct table *table, struct error *err);

/* For a client: the rows (rows.h), once everything has been read. NULL on failure. */
const struct row_table *query_rows(struct query *query, struct error *err);

/*
 * For a client that observes the same replay, after the query: counts a fetch once more, in a row
 * whose first column is `tally`. The fetch needs no task or phase.
 */
void query_tally(struct query *query, struct access *fetch, uint32_t tally);

/*
 * The same, but the tally is chosen and returned: fetches get the same "class" if the filter cannot
 * tell them apart. The class passes the filter if it has a row in the end. Class 0 does not pass.
 */
uint32_t query_classify(struct query *query, struct access *fetch);

/* Prints the table of query_table without ever holding all of it. */
bool query_print(struct query *query, enum table_format format, FILE *out, struct error *err);

/*
 * The result of a query for the metric "accesses" by "address,kind" or "address,width", in the
 * compact form that the classic views print. It belongs to the query. NULL on failure.
 */
const struct histogram *query_histogram(struct query *query, struct error *err);

#endif
