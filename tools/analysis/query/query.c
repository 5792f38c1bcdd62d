/*
 * A query takes one of three ways. Accesses by address, which is what the classic views ask, go
 * straight into a histogram. Any other query on a classic file sorts the accesses one by one, and
 * on a compact recording it observes a replay.
 */
#include "tools/analysis/query/query.h"

#include <assert.h>
#include <stdlib.h>

#include "support/trace/block.h"
#include "tools/analysis/query/gather.h"
#include "tools/analysis/query/result.h"
#include "tools/analysis/replay/scan.h"

enum { FIRST_INTERVAL = 10, DEFAULT_MAX_INTERVALS = 100 };

struct query {
	struct query_request request;
	struct plan plan;
	struct intervals intervals;
	struct result result;
	struct histogram *histogram; /* or NULL */
	struct vocabulary models;    /* of timing, the first recording's first */

	/* Of the latest recording: */
	struct sorter sorter;
	struct gather *gather;
};

static bool check_key_settings(const struct query_request *request, uint32_t keys,
			       struct error *err)
{
	if ((request->interval || request->interval_ps) && !(keys & KEY_BIT(KEY_INTERVAL)))
		return fail(err, "--interval needs the key interval, in --by or --where");
	if (request->phases && !(keys & KEY_BIT(KEY_PHASE)))
		return fail(err, "--phases needs the key phase, in --by or --where");
	return !request->has_group_bits || keys & KEY_BIT(KEY_ADDRESS) ||
	       fail(err, "-g needs the key address, in --by or --where");
}

struct query *query_create(const struct query_request *request, struct error *err)
{
	struct query *query = calloc(1, sizeof(*query));

	if (!query) {
		error_set(err, "out of memory");
		return NULL;
	}
	query->request = *request;
	if (request->interval || request->interval_ps)
		query->intervals.length = max_u64(request->interval, 1);
	else if (request->max_intervals)
		query->intervals = (struct intervals){ 1, request->max_intervals, 2 };
	else
		query->intervals = (struct intervals){ FIRST_INTERVAL, DEFAULT_MAX_INTERVALS, 10 };
	if (plan_make(&query->plan, request, err) &&
	    check_key_settings(request, query->plan.keys, err))
		return query;
	query_destroy(query);
	return NULL;
}

static void close_recording(struct query *query)
{
	gather_destroy(query->gather);
	query->gather = NULL;
	sorter_close(&query->sorter);
}

void query_destroy(struct query *query)
{
	if (!query)
		return;
	close_recording(query);
	histogram_destroy(query->histogram);
	rows_free(&query->result.rows);
	rows_free(&query->result.baseline);
	vocabulary_free(&query->models);
	plan_free(&query->plan);
	free(query);
}

static bool open_recording(struct query *query, struct source *source, struct replay *replay,
			   struct error *err)
{
	close_recording(query);
	query->sorter = (struct sorter){ .scene = { .request = &query->request,
						    .source = source,
						    .replay = replay,
						    .vocabularies = query->plan.vocabularies,
						    .intervals = &query->intervals } };
	return sorter_open(&query->sorter, &query->plan, err);
}

/* The first recording sets the clock. */
static void meet_machine(struct query *query, const struct replay *replay)
{
	const struct recording_context *context = replay->context;
	uint64_t period = max_u64(context->clock_period_ps, 1);

	if (vocabulary_learn(&query->models, context->timing_model) > 0)
		report_warning(&replay->source->reporter,
			       "%s was recorded with --timing=%s, and another with --timing=%s",
			       replay->source->name, context->timing_model,
			       vocabulary_name(&query->models, 0));
	if (query->result.clock_period_ps)
		return;
	query->result.clock_period_ps = context->clock_period_ps;
	if (query->request.interval_ps)
		query->intervals.length = max_u64(query->request.interval_ps / period, 1);
}

bool query_attach(struct query *query, struct replay *replay, struct error *err)
{
	meet_machine(query, replay);
	if (!open_recording(query, replay->source, replay, err))
		return false;
	query->gather = gather_create(&query->sorter, &query->result, err);
	return query->gather != NULL;
}

static bool read_compact(struct query *query, struct source *source, struct error *err)
{
	struct replay *replay = replay_create(source, err);
	bool done = replay && query_attach(query, replay, err) && replay_run(replay, err);

	replay_destroy(replay);
	return done;
}

struct classic_reading {
	struct sorter *sorter;
	struct access access; /* whose PC is that of the latest fetch */
};

static bool sort_classic(void *self, const struct classic_access *accesses, size_t count,
			 struct error *err)
{
	struct classic_reading *reading = self;
	struct access *access = &reading->access;

	for (size_t i = 0; i < count; i++) {
		uint32_t row;

		access->address = accesses[i].address;
		access->bits = accesses[i].bits;
		if (access->bits == ACCESS_INSN)
			access->pc = access->address;
		row = sorter_row(reading->sorter, access, NULL);
		if (row != NO_ROW)
			count_accesses(rows_counters(&reading->sorter->rows, row), access->bits, 1);
	}
	return sorter_tidy(reading->sorter, err);
}

static bool read_classic(struct query *query, struct source *source, struct error *err)
{
	struct classic_reading reading = { .sorter = &query->sorter };

	query->result.untimed = true;
	if (!result_has_metrics(&query->result, &query->plan, &query->request, err) ||
	    !open_recording(query, source, NULL, err))
		return false;
	if (!query->request.metrics && query->sorter.access_keys == query->plan.keys)
		report_warning(&source->reporter,
			       "%s has or1ksim's records, which tell no cycles or misses",
			       source->name);
	return source_visit_classic(source, sort_classic, &reading, err) &&
	       sorter_publish(&query->sorter, &query->result.rows, err);
}

static bool open_histogram(struct query *query, struct error *err)
{
	if (!query->histogram)
		query->histogram =
			histogram_create(request_range(&query->request), query->request.group_bits);
	return query->histogram || fail_no_memory(err);
}

static struct access_counter counter_of(const struct query *query)
{
	return (struct access_counter){ query->histogram, query->plan.columns[1].key == KEY_WIDTH };
}

bool query_read(struct query *query, struct source *source, struct error *err)
{
	if (query->request.as_histogram && !query->plan.early.count && !query->plan.late.count)
		return open_histogram(query, err) && scan_accesses(source, counter_of(query), err);
	return source->reader ? read_compact(query, source, err) : read_classic(query, source, err);
}

/* A filter may name something that exists but has no row. */
static void adopt_names(struct vocabulary *vocabulary, const struct vocabulary *from)
{
	for (uint32_t i = 0; i < from->known.size; i++)
		if (from->known.data[i])
			vocabulary_learn(vocabulary, vocabulary_name(from, i));
}

/* Each query numbers names in its own way. */
static void adopt_values(struct plan *plan, const struct plan *finer, const int64_t *tuple,
			 int64_t *values)
{
	for (uint32_t i = 0; i < finer->column_count; i++) {
		enum key_id key = finer->columns[i].key;

		values[key] = tuple[i];
		if (all_keys[key].shape == SHAPE_NAME && tuple[i] != NO_VALUE)
			values[key] = vocabulary_learn(
				&plan->vocabularies[key],
				vocabulary_name(&finer->vocabularies[key], tuple[i]));
	}
}

bool query_fold(struct query *query, const struct query *finer, struct error *err)
{
	const struct rows *from = &finer->result.rows;
	struct plan *plan = &query->plan;
	struct result *result = &query->result;

	assert(!(plan->keys & ~finer->plan.keys) && !(plan->counters & ~finer->plan.counters));
	result->rows.width = plan->column_count;
	result->clock_period_ps = finer->result.clock_period_ps;
	result->incomplete = finer->result.incomplete;
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		adopt_names(&plan->vocabularies[key], &finer->plan.vocabularies[key]);
	for (uint32_t row = 0; row < from->count; row++) {
		struct reach ignored[AXIS_COUNT] = { 0 };
		int64_t values[KEY_COUNT] = { 0 }, tuple[MAX_COLUMNS];

		adopt_values(plan, &finer->plan, rows_tuple(from, row), values);
		for (uint32_t i = 0; i < plan->column_count; i++)
			tuple[i] = values[plan->columns[i].key];
		if (filter_passes(&plan->early, values, ignored) &&
		    filter_passes(&plan->late, values, ignored))
			rows_add(&result->rows, tuple, rows_counters(from, row));
	}
	return !result->rows.out_of_memory || fail_no_memory(err);
}

void query_keep_as_baseline(struct query *query)
{
	struct result *result = &query->result;

	result->baseline.width = result->rows.width;
	rows_absorb(&result->baseline, &result->rows);
	result->compares = true;
}

uint64_t query_interval(const struct query *query)
{
	return query->intervals.length;
}

uint32_t query_group_bits(const struct query *query)
{
	return query->sorter.scene.group_bits;
}

static bool check_names(const struct query *query, struct error *err)
{
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		if (!vocabulary_check(&query->plan.vocabularies[key], all_keys[key].name, err))
			return false;
	return true;
}

/* A later recording may have made the intervals longer. */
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
	struct result *result = &query->result;

	if (query->plan.keys & KEY_BIT(KEY_INTERVAL)) {
		rows_rewrite(&result->rows, widen_intervals, query);
		rows_rewrite(&result->baseline, widen_intervals, query);
	}
	result->interval = query->intervals.length;
	return check_names(query, err);
}

bool query_table(struct query *query, struct table *table, struct error *err)
{
	return conclude(query, err) &&
	       result_table(&query->result, &query->plan, &query->request, table, err);
}

bool query_print(struct query *query, enum table_format format, FILE *out, struct error *err)
{
	return conclude(query, err) &&
	       result_print(&query->result, &query->plan, &query->request, format, out, err);
}

static bool move_to_histogram(struct query *query, uint32_t row)
{
	const int64_t *tuple = rows_tuple(&query->result.rows, row);
	const uint64_t *counters = rows_counters(&query->result.rows, row);
	uint32_t address = (uint32_t)max_u64((uint64_t)tuple[0], query->sorter.range.from);
	struct access_counter counter = counter_of(query);
	uint32_t kind = counters[COUNTER_READS]	   ? ACCESS_READ
			: counters[COUNTER_WRITES] ? ACCESS_WRITE
						   : ACCESS_FETCH;

	return scan_count(&counter, &address, 1, counter.by_width ? (uint32_t)tuple[1] : kind,
			  metric_value(&all_metrics[METRIC_ACCESSES], counters));
}

const struct histogram *query_histogram(struct query *query, struct error *err)
{
	bool done = open_histogram(query, err);

	for (uint32_t row = 0; done && row < query->result.rows.count; row++)
		done = move_to_histogram(query, row) || fail_no_memory(err);
	rows_free(&query->result.rows);
	if (!done || !check_names(query, err))
		return NULL;
	histogram_sort(query->histogram);
	return query->histogram;
}
