/* The tables of --caches. */
#include <inttypes.h>

#include "support/base/real.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/caches_internal.h"

bool caches_path_may_differ(const struct caches *caches, struct error *reason)
{
	return steering_by_time(&caches->rates.steering, reason);
}

static void add_rate(const struct rate *rate, struct table *table)
{
	const struct geometry *geometry = &rate->geometry;

	table_add(table, cell_text(level_name(geometry->level)));
	table_add(table, cell_count(geometry_bytes(geometry)));
	table_add(table, cell_count(geometry->ways));
	table_add(table, cell_count(geometry->line_bytes));
	table_add(table, cell_count(geometry->sets));
	table_add(table, cell_if(geometry->level != LEVEL_L2, cell_count(rate->accesses)));
	table_add(table, cell_if(rate->has_misses, cell_count(rate->misses)));
	table_add(table, rate->accesses && rate->has_misses
				 ? cell_real((double)rate->misses / (double)rate->accesses)
				 : cell_none());
	table_add(table, cell_flag(rate->is_recorded));
	table_add(table, cell_if(rate->has_cycles, cell_count(rate->cycles)));
	table_add(table, cell_if(rate->has_change, cell_change(rate->change)));
}

static void report_rates(const struct caches *self, struct table *table)
{
	const struct rates *rates = &self->rates;

	table->name = "miss_rates";
	table_add_fact(table, "path_depends_on_timing", 0,
		       cell_flag(caches_path_may_differ(self, &(struct error){ 0 })));
	table_add_fact(table, "paced_by_time", COLUMN_FOR_PROGRAMS,
		       cell_flag(caches_is_paced(self)));
	TABLE_ADD_COLUMNS(table, 0, "cache", "size", "ways", "line", "sets", "accesses", "misses",
			  "miss_rate", "recorded", "cycles", "change");
	if (*self->refusal.message) {
		table_add_note(table, self->refusal.message);
		return;
	}
	for (size_t i = 0; i < rates->rows.count; i++)
		add_rate(&rates->rows.items[i], table);
	notes_add_to_table(&rates->notes, table);
}

/* A column of a grid. */
struct grid_column {
	uint32_t line_bytes, ways;
};

static int by_line_and_ways(const void *left, const void *right)
{
	const struct grid_column *a = left, *b = right;

	return a->line_bytes != b->line_bytes ? (int)a->line_bytes - (int)b->line_bytes
					      : (int)a->ways - (int)b->ways;
}

static void add_grid_cell(const struct rate *rate, bool shows_cycles, struct table *table)
{
	const char *mark = rate->is_recorded ? "*" : "";
	double before = (double)rate->cycles - (double)rate->change;

	if (!(shows_cycles ? rate->has_change : rate->has_misses))
		table_add(table, cell_text("      -"));
	else if (shows_cycles)
		table_add_format(table, "%+7.2f%s",
				 100 * (double)rate->change / max_real(before, 1), mark);
	else
		table_add_format(table, "%7.3f%s",
				 100 * (double)rate->misses / (double)max_u64(rate->accesses, 1),
				 mark);
}

/* For people: a row for each size, and a column for each line size and number of ways. */
static void fill_grid(const struct rate *first, const struct rate *end, bool shows_cycles,
		      struct table *table)
{
	VECTOR(struct grid_column) columns = { 0 };
	char name[32];

	for (const struct rate *rate = first; rate < end; rate++) {
		struct grid_column column = { rate->geometry.line_bytes, rate->geometry.ways };

		if (!vector_search(&columns, &column, by_line_and_ways))
			must_push(&columns, column);
		vector_sort(&columns, by_line_and_ways);
	}
	table_add_column(table, "size", 0);
	for (size_t i = 0; i < columns.count; i++) {
		snprintf(name, sizeof(name), "%4" PRIu32 "x%" PRIu32, columns.items[i].ways,
			 columns.items[i].line_bytes);
		table_add_column(table, name, 0);
	}
	for (const struct rate *rate = first; rate < end;) {
		uint32_t size = geometry_bytes(&rate->geometry);

		table_add_format(table, size < 1024 ? "%3" PRIu32 " B" : "%3" PRIu32 " KiB",
				 size < 1024 ? size : size / 1024);
		for (size_t i = 0; i < columns.count; i++) {
			if (rate < end && geometry_bytes(&rate->geometry) == size &&
			    rate->geometry.line_bytes == columns.items[i].line_bytes &&
			    rate->geometry.ways == columns.items[i].ways)
				add_grid_cell(rate++, shows_cycles, table);
			else
				table_add(table, cell_text(""));
		}
	}
	vector_free(&columns);
}

#define GRID_AXES ", by ways x line bytes (* as recorded)"

enum { MOST_GRIDS = 2 * LEVEL_COUNT };

/* Returns the number of tables that it has filled. */
static size_t report_grids(const struct rates *rates, struct table *tables)
{
	static const char *const titles[LEVEL_COUNT][2] = {
		{ "I-cache: misses in % of fetches" GRID_AXES,
		  "I-cache: change in % of all cycles" GRID_AXES },
		{ "D-cache: misses in % of reads and writes" GRID_AXES,
		  "D-cache: change in % of all cycles" GRID_AXES },
		{ NULL, "L2: change in % of all cycles" GRID_AXES },
	};
	const struct rate *end = rates->rows.items;
	size_t count = 0;

	for (const struct rate *first = end; first < vector_end(&rates->rows); first = end) {
		while (end < vector_end(&rates->rows) &&
		       end->geometry.level == first->geometry.level)
			end++;
		for (int shows_cycles = 0; shows_cycles < 2; shows_cycles++) {
			const char *title = titles[first->geometry.level][shows_cycles];

			if (!title)
				continue;
			tables[count].title = title;
			fill_grid(first, end, shows_cycles, &tables[count++]);
		}
	}
	return count;
}

struct named_pair {
	enum side side;
	const char *victim, *evictor;
	uint64_t count;
};

static int by_names(const void *left, const void *right)
{
	const struct named_pair *a = left, *b = right;
	int order = a->side != b->side ? (int)a->side - (int)b->side : strcmp(a->victim, b->victim);

	return order ? order : strcmp(a->evictor, b->evictor);
}

static int by_count(const void *left, const void *right)
{
	const struct named_pair *a = left, *b = right;

	return a->count != b->count ? (a->count < b->count ? 1 : -1) : by_names(a, b);
}

static const char *owner_name(const struct caches *self, enum side side, uint32_t owner)
{
	return side == SIDE_CODE ? names_function_numbered(self->code.names, owner)->name
				 : guest_name(self->data_evictions.guest, ENTITY_OBJECT, owner);
}

static void report_evictions(const struct caches *self, struct table *table)
{
	VECTOR(struct named_pair) named = { 0 };

	table->title = "Evictions in the recorded caches";
	table->name = "evictions";
	TABLE_ADD_COLUMNS(table, 0, "cache", "object", "evicted_by", "evictions");
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct evictions *evictions = &self->sides[side].evictions;

		for (size_t i = 0; i < evictions->pairs.count; i++) {
			const struct eviction_pair *pair = &evictions->pairs.items[i];

			must_push(&named,
				  (struct named_pair){ side, owner_name(self, side, pair->victim),
						       owner_name(self, side, pair->evictor),
						       pair->count });
		}
	}
	vector_sort(&named, by_count);
	for (size_t i = 0; i < named.count; i++) {
		table_add(table,
			  cell_text(level_name(named.items[i].side == SIDE_CODE ? LEVEL_ICACHE
										: LEVEL_DCACHE)));
		table_add(table, cell_text(named.items[i].victim));
		table_add(table, cell_text(named.items[i].evictor));
		table_add(table, cell_count(named.items[i].count));
	}
	vector_free(&named);
}

void caches_table(const struct caches *caches, enum cache_study study, struct table *table)
{
	if (study == STUDY_MISS_RATES)
		report_rates(caches, table);
	else if (study == STUDY_WORKING_SET)
		working_set_report(caches->working_sets, table);
	else
		report_evictions(caches, table);
}

bool caches_parse_studies(const char *word, uint32_t *studies, struct error *err)
{
	static const char *const names[STUDY_COUNT] = { "rates", "working-set", "evictions" };

	*studies = word ? 0 : (1U << STUDY_COUNT) - 1;
	for (uint32_t i = 0; word && i < STUDY_COUNT; i++)
		if (strcmp(word, names[i]) == 0)
			*studies = 1U << i;
	return *studies ||
	       fail(err, "--caches has no part '%s'; use rates, working-set or evictions", word);
}

static bool print_studies(struct caches *self, const struct caches_request *request, FILE *out,
			  struct error *err)
{
	struct table tables[MOST_GRIDS + STUDY_COUNT] = { { 0 } };
	bool for_people = request->format == FORMAT_TABLE, done;
	size_t count = 0;

	for (uint32_t study = 0; study < STUDY_COUNT; study++) {
		if (!(request->studies & 1U << study))
			continue;
		if (study == STUDY_MISS_RATES && for_people)
			count += report_grids(&self->rates, &tables[count]);
		else
			caches_table(self, study, &tables[count++]);
		if (study == STUDY_EVICTIONS)
			table_keep(&tables[count - 1], request->top);
	}
	for (size_t i = 1; i < count; i++)
		tables[i - 1].next = &tables[i];
	done = !count || table_print(tables, request->format, out, err);
	for (size_t i = 0; i < count; i++)
		table_free(&tables[i]);
	return done;
}

static bool check_refusal(const struct caches *self, struct error *err)
{
	return !*self->refusal.message || fail(err, "%s", self->refusal.message);
}

bool caches_report(struct recording *recording, const struct caches_request *request, FILE *out,
		   struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct caches *self = replay ? caches_attach_request(replay, request, err) : NULL;
	bool done =
		self && replay_run(replay, err) && check_refusal(self, err) &&
		print_studies(self, request, out, err) &&
		notes_print(&self->rates.notes, request->format, out, &recording->reporter, err);

	caches_destroy(self);
	replay_destroy(replay);
	return done;
}
