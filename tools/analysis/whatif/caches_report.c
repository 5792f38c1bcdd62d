/* The tables of --caches. */
#include <inttypes.h>

#include "cpu/timing/model.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/whatif/caches_internal.h"

enum { LARGEST_LINE = SWEEP_LEAST_LINE << (SWEEP_LINE_SIZES - 1) };

static const char *const cache_names[SIDE_COUNT] = { "icache", "dcache" };

static bool is_recorded(const struct caches *self, enum side side, const struct cache_shape *shape)
{
	const struct cache_config *config = memsys_cache(&self->memsys, side);

	return config->enabled && config->sets == shape->sets && config->ways == shape->ways &&
	       config->line_bytes == shape->line_bytes;
}

/* False if the sweep has no such cache. */
static bool find_shape(const struct sweep *sweep, uint32_t size, uint32_t ways, uint32_t line,
		       struct cache_shape *shape)
{
	*shape = (struct cache_shape){ size / ways / line, ways, line, sweep->ages };
	return shape->sets >= sweep->least_sets && shape->sets <= CACHE_MAX_SETS &&
	       ways <= sweep->most_ways;
}

static const struct access_stream *stream_of(const struct caches *self, enum side side)
{
	return side == SIDE_CODE ? &self->code.stream : &self->data;
}

static uint64_t accesses_of(const struct caches *self, enum side side)
{
	return stream_of(self, side)->accesses;
}

/* The recorded caches' misses need no prediction if the simulator counted them. */
static uint64_t misses_of(const struct caches *self, enum side side,
			  const struct cache_shape *shape)
{
	if (timing_is_on(&self->memsys.timing) && is_recorded(self, side, shape))
		return stream_of(self, side)->recorded_misses;
	return sweep_misses(&self->sides[side].sweep, shape);
}

bool caches_path_may_differ(const struct caches *caches, struct error *reason)
{
	const struct access_stream *code = &caches->code.stream;
	char interrupts[64];

	snprintf(interrupts, sizeof(interrupts), "took %" PRIu64 " interrupt%s", code->interrupts,
		 code->interrupts == 1 ? "" : "s");
	error_set(reason,
		  "this run %s, so with other caches it may take another path; "
		  "the rates are for the path that it took",
		  code->interrupts    ? interrupts
		  : code->reads_clock ? "read a timer"
				      : "read devices");
	return code->interrupts || code->reads_clock || caches->data.reads_devices;
}

static uint32_t least_size(const struct sweep *sweep)
{
	return sweep->least_sets * SWEEP_LEAST_LINE;
}

static uint32_t largest_size(const struct sweep *sweep)
{
	return CACHE_MAX_SETS * sweep->most_ways * LARGEST_LINE;
}

static void add_rate(const struct caches *self, enum side which, const struct cache_shape *shape,
		     struct table *table)
{
	uint64_t misses = misses_of(self, which, shape);

	table_add(table, cell_text(cache_names[which]));
	table_add(table, cell_count(shape->sets * shape->ways * shape->line_bytes));
	table_add(table, cell_count(shape->ways));
	table_add(table, cell_count(shape->line_bytes));
	table_add(table, cell_count(shape->sets));
	table_add(table, cell_count(accesses_of(self, which)));
	table_add(table, cell_count(misses));
	table_add(table, accesses_of(self, which)
				 ? cell_real((double)misses / (double)accesses_of(self, which))
				 : cell_none());
	table_add(table, cell_flag(is_recorded(self, which, shape)));
}

static void list_rates(const struct caches *self, enum side side, struct table *table)
{
	const struct sweep *sweep = &self->sides[side].sweep;
	struct cache_shape shape;

	for (uint32_t size = least_size(sweep); size <= largest_size(sweep); size *= 2)
		for (uint32_t line = SWEEP_LEAST_LINE; line <= LARGEST_LINE; line *= 2)
			for (uint32_t ways = 1; ways <= sweep->most_ways; ways *= 2)
				if (find_shape(sweep, size, ways, line, &shape))
					add_rate(self, side, &shape, table);
}

static void report_rates(const struct caches *self, struct table *table)
{
	table->name = "miss_rates";
	table_add_fact(table, "path_depends_on_timing", 0,
		       cell_flag(caches_path_may_differ(self, &(struct error){ 0 })));
	TABLE_ADD_COLUMNS(table, 0, "cache", "size", "ways", "line", "sets", "accesses", "misses",
			  "miss_rate", "recorded");
	list_rates(self, SIDE_CODE, table);
	list_rates(self, SIDE_DATA, table);
}

static void add_grid_row(const struct caches *self, enum side which, uint32_t size,
			 struct table *table)
{
	const struct cache_side *side = &self->sides[which];
	struct cache_shape shape;

	table_add_format(table, size < 1024 ? "%3" PRIu32 " B" : "%3" PRIu32 " KiB",
			 size < 1024 ? size : size / 1024);
	for (uint32_t line = SWEEP_LEAST_LINE; line <= LARGEST_LINE; line *= 2) {
		for (uint32_t ways = 1; ways <= side->sweep.most_ways; ways *= 2) {
			if (find_shape(&side->sweep, size, ways, line, &shape) &&
			    accesses_of(self, which))
				table_add_format(table, "%7.3f%s",
						 100 * (double)misses_of(self, which, &shape) /
							 (double)accesses_of(self, which),
						 is_recorded(self, which, &shape) ? "*" : "");
			else
				table_add(table, cell_text(""));
		}
	}
}

/* For people: a row for each size, and a column for each line size and number of ways. */
static void report_grid(const struct caches *self, enum side side, struct table *table)
{
	static const char *const titles[SIDE_COUNT] = {
		"I-cache: misses in % of fetches, by ways x line bytes (* as recorded)",
		"D-cache: misses in % of reads and writes, by ways x line bytes (* as recorded)",
	};
	const struct sweep *sweep = &self->sides[side].sweep;
	char name[32];

	table->title = titles[side];
	table_add_column(table, "size", 0);
	for (uint32_t line = SWEEP_LEAST_LINE; line <= LARGEST_LINE; line *= 2) {
		for (uint32_t ways = 1; ways <= sweep->most_ways; ways *= 2) {
			snprintf(name, sizeof(name), "%4" PRIu32 "x%" PRIu32, ways, line);
			table_add_column(table, name, 0);
		}
	}
	for (uint32_t size = least_size(sweep); size <= largest_size(sweep); size *= 2)
		add_grid_row(self, side, size, table);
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
		table_add(table, cell_text(cache_names[named.items[i].side]));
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

static void warn_of_limits(const struct caches *self, enum side which, uint32_t studies)
{
	const struct reporter *reporter = &self->code.stream.replay->recording->reporter;
	const struct access_stream *stream = stream_of(self, which);
	const char *name = which == SIDE_CODE ? "I-cache" : "D-cache";

	if (!(studies & ~(1U << STUDY_WORKING_SET)))
		return;
	if (!memsys_cache(&self->memsys, which)->enabled)
		report_warning(reporter,
			       "the machine had no %s: the rates are for one that is always on, "
			       "and there are no evictions",
			       name);
	else if (!stream->was_enabled)
		report_warning(reporter, "the guest never turned its %s on", name);
}

static bool print_studies(struct caches *self, const struct caches_request *request, FILE *out,
			  struct error *err)
{
	struct table tables[STUDY_COUNT + 1] = { { 0 } };
	bool for_people = request->format == FORMAT_TABLE, done;
	size_t count = 0;

	for (uint32_t study = 0; study < STUDY_COUNT; study++) {
		if (!(request->studies & 1U << study))
			continue;
		if (study == STUDY_MISS_RATES && for_people) {
			report_grid(self, SIDE_CODE, &tables[count++]);
			report_grid(self, SIDE_DATA, &tables[count++]);
		} else {
			caches_table(self, study, &tables[count++]);
		}
		if (study == STUDY_EVICTIONS)
			table_keep(&tables[count - 1], request->top);
	}
	for (size_t i = 1; i < count; i++)
		tables[i - 1].next = &tables[i];
	done = table_print(tables, request->format, out, err);
	for (size_t i = 0; i < count; i++)
		table_free(&tables[i]);
	return done;
}

/* Warns that other caches might change the run's path. JSON has a field for this; CSV has not. */
static bool note_path(const struct caches *self, const struct caches_request *request, FILE *out,
		      struct error *err)
{
	struct error reason;

	if (!(request->studies & 1U << STUDY_MISS_RATES) || !caches_path_may_differ(self, &reason))
		return true;
	if (request->format == FORMAT_TABLE)
		fprintf(out, "\nNote that %s.\n", reason.message);
	else if (request->format == FORMAT_CSV)
		report_warning(&self->code.stream.replay->recording->reporter, "%s",
			       reason.message);
	return text_flush(out, err);
}

bool caches_report(struct recording *recording, const struct caches_request *request, FILE *out,
		   struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct caches *self = replay ? caches_attach(replay, request->studies, err) : NULL;
	bool done = self && replay_run(replay, err);

	if (done) {
		warn_of_limits(self, SIDE_CODE, request->studies);
		warn_of_limits(self, SIDE_DATA, request->studies);
		done = print_studies(self, request, out, err) && note_path(self, request, out, err);
	}
	caches_destroy(self);
	replay_destroy(replay);
	return done;
}
