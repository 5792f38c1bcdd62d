/*
 * A query reads a recording in one of three ways. Unfiltered counts by address, for the classic
 * views (reports/classic_views.h), go straight into a histogram. Any other query groups the
 * accesses of a classic file one by one, or observes a replay of a compact one (recording.h).
 */
#include "tools/analysis/query/query.h"

#include <assert.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/query/aggregator.h"
#include "tools/analysis/query/result.h"
#include "tools/analysis/replay/scan.h"

enum { FIRST_INTERVAL = 10, MAX_INTERVALS = 100 };

struct query {
	struct query_request request;
	struct query_plan plan;
	struct intervals intervals;
	struct query_result result;
	struct histogram *histogram; /* or NULL */
	struct dictionary models;    /* timing models; number 0 is the first recording's */

	/* Of the latest recording: */
	struct grouper grouper;
	struct aggregator *aggregator;
	struct intern_table classes; /* the tuples of query_classify */
};

static bool check_key_settings(const struct query_request *request, key_set keys, struct error *err)
{
	if ((request->interval || request->interval_ps) && !(keys & KEY_BIT(KEY_INTERVAL)))
		return fail(err, "--interval needs the key interval, in --by or --where");
	if (request->phases && !(keys & KEY_BIT(KEY_PHASE)))
		return fail(err, "--phases needs the key phase, in --by or --where");
	if ((request->sites.wrappers || request->sites.depth) &&
	    !(keys & (KEY_BIT(KEY_ALLOCATION) | KEY_BIT(KEY_OBJECT) | KEY_BIT(KEY_FIELD))))
		return fail(err, "--%s needs --heap, or the key allocation, object or field",
			    request->sites.wrappers ? "wrappers" : "site-depth");
	return !request->has_group_bits || keys & KEY_BIT(KEY_ADDRESS) ||
	       fail(err, "-g needs the key address, in --by or --where");
}

struct query *query_create(const struct query_request *request, struct error *err)
{
	struct query *query = must_calloc(1, sizeof(*query));

	query->request = *request;
	query->result = (struct query_result){ .plan = &query->plan, .request = &query->request };
	if (request->interval || request->interval_ps)
		query->intervals.length = max_u64(request->interval, 1);
	else
		query->intervals = (struct intervals){ FIRST_INTERVAL, MAX_INTERVALS, 10 };
	if (plan_make(&query->plan, request, err) &&
	    check_key_settings(request, query->plan.keys, err))
		return query;
	query_destroy(query);
	return NULL;
}

static void close_recording(struct query *query)
{
	aggregator_destroy(query->aggregator);
	query->aggregator = NULL;
	grouper_close(&query->grouper);
}

void query_destroy(struct query *query)
{
	if (!query)
		return;
	close_recording(query);
	histogram_destroy(query->histogram);
	rows_free(&query->result.rows);
	for (uint32_t i = 0; i < query->result.baseline_count; i++)
		rows_free(&query->result.baselines[i].rows);
	dictionary_free(&query->models);
	intern_clear(&query->classes);
	plan_free(&query->plan);
	free(query);
}

static bool open_recording(struct query *query, struct recording *recording, struct replay *replay,
			   struct error *err)
{
	close_recording(query);
	query->grouper = (struct grouper){ .env = { .request = &query->request,
						    .recording = recording,
						    .replay = replay,
						    .dictionaries = query->plan.dictionaries,
						    .intervals = &query->intervals } };
	return grouper_open(&query->grouper, &query->plan, err);
}

/* Takes the clock period from the first recording, and warns if the timing models differ. */
static void note_timing(struct query *query, const struct replay *replay)
{
	const struct recording_context *context = replay->context;
	uint64_t period = max_u64(context->clock_period_ps, 1);

	if (dictionary_add(&query->models, context->timing_model) > 0)
		report_warning(&replay->recording->reporter,
			       "%s was recorded with --timing=%s, and another with --timing=%s",
			       replay->recording->name, context->timing_model,
			       dictionary_name(&query->models, 0));
	if (query->result.clock_period_ps)
		return;
	query->result.clock_period_ps = context->clock_period_ps;
	if (query->request.interval_ps)
		query->intervals.length = max_u64(query->request.interval_ps / period, 1);
}

bool query_attach(struct query *query, struct replay *replay, struct error *err)
{
	note_timing(query, replay);
	query->result.has_cores |= replay_has_cores(replay);
	if (!open_recording(query, replay->recording, replay, err))
		return false;
	query->aggregator = aggregator_create(&query->grouper, &query->result, err);
	return query->aggregator != NULL;
}

static bool read_compact(struct query *query, struct recording *recording, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	bool done = replay && query_attach(query, replay, err) && replay_run(replay, err);

	replay_destroy(replay);
	return done;
}

struct classic_reading {
	struct grouper *grouper;
	struct access access; /* its `pc` is the address of the latest fetch */
};

static bool group_classic(void *self, const struct classic_access *accesses, size_t count,
			  struct error *err)
{
	struct classic_reading *reading = self;
	struct access *access = &reading->access;

	(void)err;
	for (size_t i = 0; i < count; i++) {
		uint32_t row;

		access->address = accesses[i].address;
		access->bits = accesses[i].bits;
		if (access->bits == ACCESS_INSN)
			access->pc = access->address;
		row = grouper_row(reading->grouper, access, NULL);
		if (row != NO_ROW)
			count_accesses(rows_counters(&reading->grouper->rows, row), access->bits,
				       1);
	}
	grouper_compact(reading->grouper);
	return true;
}

static bool read_classic(struct query *query, struct recording *recording, struct error *err)
{
	struct classic_reading reading = { .grouper = &query->grouper };

	query->result.untimed = true;
	if (!result_has_metrics(&query->result, err) ||
	    !open_recording(query, recording, NULL, err))
		return false;
	if (!query->request.metrics && query->grouper.access_keys == query->plan.keys)
		report_warning(&recording->reporter,
			       "%s has or1ksim's records, which tell no cycles or misses",
			       recording->name);
	if (!recording_visit_classic(recording, group_classic, &reading, err))
		return false;
	grouper_publish(&query->grouper, &query->result.rows);
	return true;
}

/* Creates the histogram on first use. */
static struct access_counter counter_of(struct query *query)
{
	if (!query->histogram)
		query->histogram =
			histogram_create(request_range(&query->request), query->request.group_bits);
	return (struct access_counter){ query->histogram, query->plan.columns[1].key == KEY_WIDTH };
}

bool query_read(struct query *query, struct recording *recording, struct error *err)
{
	if (query->request.as_histogram && !query->plan.early.count && !query->plan.late.count)
		return scan_accesses(recording, counter_of(query), err);
	return recording->reader ? read_compact(query, recording, err)
				 : read_classic(query, recording, err);
}

void query_keep_as_baseline(struct query *query, const char *name)
{
	struct query_result *result = &query->result;
	struct baseline_rows *baseline = &result->baselines[result->baseline_count++];

	*baseline = (struct baseline_rows){ name, { .width = result->rows.width } };
	rows_absorb(&baseline->rows, &result->rows);
}

static bool check_names(const struct query *query, struct error *err)
{
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		if (!dictionary_check(&query->plan.dictionaries[key], all_keys[key].name, err))
			return false;
	return true;
}

/* Rounds a row's interval to the final length, which a later recording may have increased. */
static bool widen_intervals(void *self, int64_t *tuple)
{
	const struct query *query = self;

	for (uint32_t i = 0; i < query->plan.column_count; i++)
		if (query->plan.columns[i].key == KEY_INTERVAL)
			tuple[i] = interval_start(&query->intervals, tuple[i]);
	return true;
}

static bool conclude(struct query *query, struct error *err)
{
	struct query_result *result = &query->result;

	if (query->plan.keys & KEY_BIT(KEY_INTERVAL)) {
		rows_rewrite(&result->rows, widen_intervals, query);
		for (uint32_t i = 0; i < result->baseline_count; i++)
			rows_rewrite(&result->baselines[i].rows, widen_intervals, query);
	}
	result->interval = query->intervals.length;
	return check_names(query, err);
}

bool query_table(struct query *query, struct table *table, struct error *err)
{
	if (!conclude(query, err))
		return false;
	result_table(&query->result, table);
	return true;
}

const struct row_table *query_rows(struct query *query, struct error *err)
{
	return conclude(query, err) ? &query->result.rows : NULL;
}

void query_tally(struct query *query, struct access *fetch, uint32_t tally)
{
	struct grouper *grouper = &query->grouper;
	uint32_t row;

	grouper->env.tally = tally;
	row = aggregator_row(query->aggregator, fetch);
	grouper->env.tally = 0;
	if (row != NO_ROW)
		count_accesses(rows_counters(&grouper->rows, row), ACCESS_INSN, 1);
}

uint32_t query_classify(struct query *query, struct access *fetch)
{
	const struct row_table *rows = &query->grouper.rows;
	uint32_t row = aggregator_row(query->aggregator, fetch);
	uint32_t known = query->classes.count, number;

	if (row == NO_ROW)
		return 0;
	number = must_intern(&query->classes, rows_tuple(rows, row), rows->width * sizeof(int64_t));
	if (number == known)
		query_tally(query, fetch, number + 1);
	return number + 1;
}

bool query_print(struct query *query, enum table_format format, FILE *out, struct error *err)
{
	return conclude(query, err) && result_print(&query->result, format, out, err);
}

static void move_to_histogram(const struct query *query, struct access_counter counter,
			      uint32_t row)
{
	const int64_t *tuple = rows_tuple(&query->result.rows, row);
	const uint64_t *counters = rows_counters(&query->result.rows, row);
	uint32_t address = (uint32_t)max_u64((uint64_t)tuple[0], query->grouper.range.start);
	uint32_t kind = counters[COUNTER_READS]	   ? ACCESS_READ
			: counters[COUNTER_WRITES] ? ACCESS_WRITE
						   : ACCESS_FETCH;

	scan_count(&counter, &address, 1, counter.by_width ? (uint32_t)tuple[1] : kind,
		   metric_value(metric_named("accesses"), counters));
}

const struct histogram *query_histogram(struct query *query, struct error *err)
{
	struct access_counter counter = counter_of(query);

	for (uint32_t row = 0; row < query->result.rows.count; row++)
		move_to_histogram(query, counter, row);
	rows_free(&query->result.rows);
	if (!check_names(query, err))
		return NULL;
	histogram_sort(query->histogram);
	return query->histogram;
}
