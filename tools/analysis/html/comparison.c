/* The tables of --html with --compare. Each is that of `mprofiler --compare OLD --by KEY`. */
#include <stdlib.h>

#include "tools/analysis/html/page_data.h"

enum { MOST_ROWS = 2000 };

#define COSTS "cycles,fetches,reads,writes,imisses,dmisses"
#define CAUSE(id, name) "," name
#define COUNTER(id, name)

static const char all_costs[] = COSTS ",coherencemisses,tlbmisses,l2misses,rowmisses"
#include "support/trace/costs.def"
	;

static const struct compared_table {
	const char *name;
	bool needs_addresses;
	struct query_request request;
} compared_tables[] = {
	{ "compared_tasks", false, { .by = "task", .metrics = all_costs } },
	{ "compared_functions", false, { .by = "function", .metrics = COSTS } },
	{ "compared_lines", false, { .by = "line", .metrics = COSTS } },
	{ "compared_objects",
	  true,
	  { .by = "object",
	    .where = "kind != \"fetch\"",
	    .metrics = "cycles,reads,writes,dmisses" } },
};

struct comparison {
	struct query
		*queries[ARRAY_LENGTH(compared_tables)]; /* NULL if a recording cannot feed it */
};

void comparison_destroy(struct comparison *comparison)
{
	for (size_t i = 0; comparison && i < ARRAY_LENGTH(compared_tables); i++)
		query_destroy(comparison->queries[i]);
	free(comparison);
}

static bool attach_queries(struct comparison *self, struct replay *replay, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(compared_tables); i++)
		if (self->queries[i] && !query_attach(self->queries[i], replay, err))
			return false;
	return true;
}

static bool create_queries(struct comparison *self, bool with_addresses, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(compared_tables); i++) {
		if (compared_tables[i].needs_addresses && !with_addresses)
			continue;
		self->queries[i] = query_create(&compared_tables[i].request, err);
		if (!self->queries[i])
			return false;
	}
	return true;
}

static bool read_baseline(struct comparison *self, struct recording *baseline, bool with_addresses,
			  struct page_data *page, struct error *err)
{
	struct replay *replay = replay_create(baseline, err);
	bool done = replay &&
		    create_queries(self, with_addresses && reader_has_addresses(baseline->reader),
				   err) &&
		    attach_queries(self, replay, err) && replay_run(replay, err) &&
		    recording_check_names(baseline, err);

	for (size_t i = 0; done && i < ARRAY_LENGTH(compared_tables); i++)
		if (self->queries[i])
			query_keep_as_baseline(self->queries[i], baseline->name);
	if (done)
		page_describe_machine(page_table(page, "baseline"), baseline);
	replay_destroy(replay);
	return done;
}

struct comparison *comparison_attach(const struct report_request *request, struct replay *replay,
				     struct page_data *page, struct error *err)
{
	struct comparison *self = must_calloc(1, sizeof(*self));
	struct recording baseline;
	bool done = report_open(request, request->compared.paths[0], &baseline, err);

	baseline.reporter = replay->recording->reporter;
	done = done && read_baseline(self, &baseline,
				     reader_has_addresses(replay->recording->reader), page, err);
	recording_close(&baseline);
	table_add_fact(page_table(page, "baseline"), "recording", 0,
		       cell_text(request->compared.paths[0]));
	if (done && attach_queries(self, replay, err))
		return self;
	comparison_destroy(self);
	return NULL;
}

bool page_add_comparison(struct page_data *page, struct comparison *comparison, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(compared_tables); i++) {
		struct table *table;

		if (!comparison->queries[i])
			continue;
		table = page_table(page, compared_tables[i].name);
		if (!query_table(comparison->queries[i], table, err))
			return false;
		page_keep_leaders(table, MOST_ROWS);
	}
	return true;
}
