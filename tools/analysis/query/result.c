#include "tools/analysis/query/result.h"

#include <inttypes.h>

#include "tools/analysis/common/alloc.h"

struct ranked_row {
	uint64_t weight;
	uint32_t row;
};

struct result_listing {
	struct query_result *result;
	const struct query_plan *plan;
	struct table *table;
	struct ranked_row *entries; /* in the order of the table */
	size_t entry_count;
	const struct metric *metrics[MAX_METRICS]; /* that the recordings have */
	uint32_t metric_count;
	const struct metric *lead; /* is shown with its share, and ranks the rows if `ranked` */
	bool ranked, all_shown;
	uint64_t totals[COUNTER_COUNT], baseline_totals[MAX_BASELINES][COUNTER_COUNT];
};

static bool has_names(const struct plan_column *column)
{
	return column->key != KEY_COUNT && all_keys[column->key].shape == SHAPE_NAME;
}

static bool has_metric(const struct query_result *result, const struct metric *metric)
{
	return !result->untimed || !(metric->flags & METRIC_TIMED);
}

bool result_has_metrics(const struct query_result *result, struct error *err)
{
	const struct query_plan *plan = result->plan;

	for (uint32_t i = 0; i < plan->metric_count; i++) {
		const struct metric *metric = plan->metrics[i];

		if (!has_metric(result, metric) &&
		    (result->request->metrics || metric == plan->sort_metric))
			return fail(err,
				    "or1ksim's records do not tell the %s; record with 'sim "
				    "--mprofile'",
				    metric->name);
	}
	return true;
}

static bool is_wanted(const struct query_result *result, const struct metric *metric)
{
	return !(metric->flags & METRIC_OF_CORES) || result->has_cores ||
	       result->request->metrics || metric == result->plan->sort_metric;
}

static void choose_metrics(struct result_listing *listing, const struct query_request *request)
{
	const struct query_plan *plan = listing->plan;

	for (uint32_t i = 0; i < plan->metric_count; i++)
		if (has_metric(listing->result, plan->metrics[i]) &&
		    is_wanted(listing->result, plan->metrics[i]))
			listing->metrics[listing->metric_count++] = plan->metrics[i];
	listing->all_shown = request->metrics;
	listing->lead = plan->sort_metric			       ? plan->sort_metric
			: request->metrics || listing->result->untimed ? listing->metrics[0]
								       : metric_named("cycles");
	listing->ranked = plan->sort_metric ||
			  (!plan->sort_column && (request->top || listing->result->baseline_count ||
						  has_names(&plan->columns[0])));
}

static int compare_column(const struct result_listing *listing, uint32_t number,
			  const int64_t *first, const int64_t *second)
{
	const struct plan_column *column = &listing->plan->columns[number];
	int64_t a = first[number], b = second[number];

	if (a == b || a == NO_VALUE || b == NO_VALUE)
		return (a == NO_VALUE) - (b == NO_VALUE);
	if (has_names(column))
		return strverscmp(dictionary_name(&listing->plan->dictionaries[column->key], a),
				  dictionary_name(&listing->plan->dictionaries[column->key], b));
	return a < b ? -1 : 1;
}

static int compare_entries(const void *first, const void *second, void *self)
{
	const struct result_listing *listing = self;
	const struct query_plan *plan = listing->plan;
	const struct ranked_row *a = first, *b = second;
	const int64_t *a_tuple = rows_tuple(&listing->result->rows, a->row);
	const int64_t *b_tuple = rows_tuple(&listing->result->rows, b->row);
	int order = (a->weight < b->weight) - (a->weight > b->weight);

	if (plan->sort_column)
		order = compare_column(listing, (uint32_t)(plan->sort_column - plan->columns),
				       a_tuple, b_tuple);
	for (uint32_t i = 0; !order && i < plan->column_count; i++)
		order = compare_column(listing, i, a_tuple, b_tuple);
	return order;
}

/* Returns whether any counter is non-zero: rows are made before they are counted. */
static bool add_up(uint64_t *totals, const uint64_t *counters)
{
	uint64_t any = 0;

	for (uint32_t i = 0; i < COUNTER_COUNT; i++) {
		totals[i] += counters[i];
		any |= counters[i];
	}
	return any;
}

/* A baseline's counters for a row of the result. Zeros if it lacks the row. */
static const uint64_t *baseline_counters(struct query_result *result, uint32_t baseline,
					 uint32_t row)
{
	struct row_table *rows = &result->baselines[baseline].rows;

	return rows_counters(rows, rows_find(rows, rows_tuple(&result->rows, row)));
}

/* Returns the number of entries. A row's weight is its value, or else its largest change. */
static size_t list_entries(struct result_listing *listing, struct ranked_row *entries)
{
	struct query_result *result = listing->result;
	size_t count = 0;

	for (uint32_t row = 0; row < result->rows.count; row++) {
		const uint64_t *counters = rows_counters(&result->rows, row);
		uint64_t value = metric_value(listing->lead, counters);
		struct ranked_row entry = { result->baseline_count ? 0 : value, row };
		bool counted = add_up(listing->totals, counters);

		for (uint32_t i = 0; i < result->baseline_count; i++) {
			uint64_t before;

			counters = baseline_counters(result, i, row);
			counted |= add_up(listing->baseline_totals[i], counters);
			before = metric_value(listing->lead, counters);
			entry.weight = max_u64(entry.weight,
					       max_u64(value, before) - min_u64(value, before));
		}
		if (!listing->ranked)
			entry.weight = 0;
		if (counted)
			entries[count++] = entry;
	}
	return count;
}

static uint32_t flags_of(const struct result_listing *listing, const struct metric *metric)
{
	if (listing->all_shown || metric == listing->lead)
		return 0;
	return metric->flags & (METRIC_USUAL | METRIC_OF_CORES) && !listing->result->baseline_count
		       ? COLUMN_SPARSE
		       : COLUMN_FOR_PROGRAMS;
}

/* "baseline_cycles", or with several baselines "baseline1_cycles". Without a metric, "%1". */
static void add_compared_column(const struct result_listing *listing, const char *prefix,
				uint32_t baseline, const struct metric *metric)
{
	char number[16] = "", text[2 * MAX_WORD];

	if (listing->result->baseline_count > 1)
		snprintf(number, sizeof(number), "%" PRIu32, baseline + 1);
	snprintf(text, sizeof(text), "%s%s%s%s", prefix, number, metric ? "_" : "",
		 metric ? metric->name : "");
	table_add_column(listing->table, text,
			 metric ? flags_of(listing, metric) : COLUMN_FOR_PEOPLE);
}

static void add_metric_columns(const struct result_listing *listing, const struct metric *metric)
{
	uint32_t baselines = listing->result->baseline_count;

	for (uint32_t i = 0; i < baselines; i++)
		add_compared_column(listing, "baseline", i, metric);
	table_add_column(listing->table, metric->name, flags_of(listing, metric));
	for (uint32_t i = 0; i < baselines; i++) {
		add_compared_column(listing, "change", i, metric);
		if (metric == listing->lead)
			add_compared_column(listing, "%", i, NULL);
	}
	if (metric == listing->lead && !baselines)
		table_add_column(listing->table, "%", COLUMN_FOR_PEOPLE);
}

static void add_columns(const struct result_listing *listing)
{
	struct table *table = listing->table;

	for (uint32_t i = 0; i < listing->plan->column_count; i++) {
		table_add_column(table, listing->plan->columns[i].name, 0);
		if (listing->plan->columns[i].key == KEY_INTERVAL)
			table_add_column(table, "time", COLUMN_FOR_PEOPLE | COLUMN_SPARSE);
	}
	for (uint32_t i = 0; i < listing->metric_count; i++)
		add_metric_columns(listing, listing->metrics[i]);
}

enum { MAX_METRIC_CELLS = (2 * MAX_BASELINES + 1) * MAX_METRICS + MAX_BASELINES };

/* Returns the number of cells. `baselines` has the counters of each baseline. */
static size_t metric_cells(const struct result_listing *listing, const uint64_t *counters,
			   const uint64_t *const *baselines, struct cell cells[MAX_METRIC_CELLS])
{
	uint32_t baseline_count = listing->result->baseline_count;
	size_t count = 0;

	for (uint32_t i = 0; i < listing->metric_count; i++) {
		const struct metric *metric = listing->metrics[i];
		uint64_t value = metric_value(metric, counters);

		for (uint32_t j = 0; j < baseline_count; j++)
			cells[count++] = cell_count(metric_value(metric, baselines[j]));
		cells[count++] = cell_count(value);
		for (uint32_t j = 0; j < baseline_count; j++) {
			uint64_t before = metric_value(metric, baselines[j]);
			int64_t change = (int64_t)(value - before);

			cells[count++] = cell_change(change);
			if (metric == listing->lead)
				cells[count++] = cell_percent((double)change, before);
		}
		if (metric == listing->lead && !baseline_count)
			cells[count++] =
				cell_percent((double)value, metric_value(metric, listing->totals));
	}
	return count;
}

/* "16-31 B", and from 1024 on "4-8 KiB", where the upper end belongs to the next bucket. */
static void label_bucket(struct table *table, uint64_t least, bool bytes)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" };
	uint32_t power = least ? log2_u64(least) / 10 : 0;
	uint64_t low = least >> 10 * power;

	if (least < 2)
		table_add_format(table, "%" PRIu64 " %s", least,
				 bytes	 ? "B"
				 : least ? "cycle"
					 : "cycles");
	else
		table_add_format(table, "%" PRIu64 "-%" PRIu64 " %s%s", low, 2 * low - !power,
				 prefixes[power],
				 bytes	 ? "B"
				 : power ? " cycles"
					 : "cycles");
}

/* Adds the cell for the value of a key. KEY_COUNT stands for an expression. */
static void label_value(struct table *table, const struct query_plan *plan, enum key_id key,
			int64_t value)
{
	enum key_shape shape = key == KEY_COUNT ? SHAPE_NUMBER : all_keys[key].shape;

	if (value == NO_VALUE)
		table_add(table, cell_none());
	else if (shape == SHAPE_NUMBER)
		table_add(table, value < 0 ? cell_change(value) : cell_count((uint64_t)value));
	else if (shape == SHAPE_ADDRESS)
		table_add(table, cell_address((uint32_t)value));
	else if (shape == SHAPE_NAME)
		table_add(table, cell_text(dictionary_name(&plan->dictionaries[key], value)));
	else if (value == NEVER_FREED)
		table_add(table, cell_text("never freed"));
	else
		label_bucket(table, (uint64_t)value, shape == SHAPE_BYTES);
}

/* Adds the simulated time of a cycle, in a unit that suits intervals of this length. */
static void label_time(struct table *table, int64_t cycle, uint64_t interval,
		       uint64_t clock_period_ps)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double units_a_cycle = (double)clock_period_ps / 1000;
	uint32_t unit = 0;

	for (; unit + 1 < ARRAY_LENGTH(units) && (double)interval * units_a_cycle >= 100; unit++)
		units_a_cycle /= 1000;
	if (cycle == NO_VALUE || !clock_period_ps)
		table_add(table, cell_none());
	else
		table_add_format(table, "%.6g %s", (double)cycle * units_a_cycle, units[unit]);
}

static void add_row(const struct result_listing *listing, const struct ranked_row *entry)
{
	struct query_result *result = listing->result;
	const struct query_plan *plan = listing->plan;
	const int64_t *tuple = rows_tuple(&result->rows, entry->row);
	struct cell cells[MAX_METRIC_CELLS];
	const uint64_t *baselines[MAX_BASELINES];
	size_t count;

	for (uint32_t i = 0; i < result->baseline_count; i++)
		baselines[i] = baseline_counters(result, i, entry->row);
	count = metric_cells(listing, rows_counters(&result->rows, entry->row), baselines, cells);
	for (uint32_t i = 0; i < plan->column_count; i++) {
		label_value(listing->table, plan, plan->columns[i].key, tuple[i]);
		if (plan->columns[i].key == KEY_INTERVAL)
			label_time(listing->table, tuple[i], result->interval,
				   result->clock_period_ps);
	}
	for (size_t i = 0; i < count; i++)
		table_add(listing->table, cells[i]);
}

static void add_summary(const struct result_listing *listing)
{
	const struct query_result *result = listing->result;
	struct table *table = listing->table;
	struct cell cells[MAX_METRIC_CELLS];
	const uint64_t *baselines[MAX_BASELINES];
	size_t count;

	for (uint32_t i = 0; i < result->baseline_count; i++)
		baselines[i] = listing->baseline_totals[i];
	count = metric_cells(listing, listing->totals, baselines, cells);
	for (size_t i = 0; i < count; i++)
		table_set_total(table, table_column_count(table) - count + i, cells[i]);
	for (uint32_t i = 0; result->baseline_count > 1 && i < result->baseline_count; i++) {
		char name[MAX_WORD];

		snprintf(name, sizeof(name), "baseline%" PRIu32, i + 1);
		table_add_fact(table, name, 0, cell_text(result->baselines[i].name));
	}
	table_add_fact(table, "complete", COLUMN_FOR_PROGRAMS, cell_flag(!result->incomplete));
	if (listing->plan->keys & KEY_BIT(KEY_INTERVAL) && !result->untimed)
		table_add_fact(table, "interval_cycles", 0, cell_count(result->interval));
}

/* Leaves the table with everything but its rows. The caller frees the entries. */
static void open_listing(struct result_listing *listing, struct query_result *result)
{
	const struct query_request *request = result->request;
	uint64_t top = request->top;
	size_t count;

	choose_metrics(listing, request);
	for (uint32_t i = 0; i < result->baseline_count; i++)
		for (uint32_t row = 0; row < result->baselines[i].rows.count; row++)
			rows_find(&result->rows, rows_tuple(&result->baselines[i].rows, row));
	listing->entries = must_calloc(result->rows.count, sizeof(*listing->entries));
	count = list_entries(listing, listing->entries);
	qsort_r(listing->entries, count, sizeof(*listing->entries), compare_entries, listing);
	if (!top && listing->ranked)
		top = request->ranked_top;
	listing->entry_count = top ? min_u64(top, count) : count;
	listing->table->omitted_rows = count - listing->entry_count;
	add_columns(listing);
	add_summary(listing);
}

void result_table(struct query_result *result, struct table *table)
{
	struct result_listing listing = { .result = result, .plan = result->plan, .table = table };

	open_listing(&listing, result);
	for (size_t i = 0; i < listing.entry_count; i++)
		add_row(&listing, &listing.entries[i]);
	free(listing.entries);
}

static const struct cell *make_row(void *self, size_t row)
{
	const struct result_listing *listing = self;

	listing->table->cells.count = 0;
	add_row(listing, &listing->entries[row]);
	return table_row(listing->table, 0);
}

bool result_print(struct query_result *result, enum table_format format, FILE *out,
		  struct error *err)
{
	struct table table = { 0 };
	struct result_listing listing = { .result = result, .plan = result->plan, .table = &table };
	bool done;

	open_listing(&listing, result);
	table.maker = (struct row_maker){ make_row, &listing, listing.entry_count };
	done = table_print(&table, format, out, err);
	free(listing.entries);
	table_free(&table);
	return done;
}
