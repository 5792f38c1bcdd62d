#include "tools/analysis/html/survey.h"

#include "support/base/bits.h"
#include "tools/analysis/calls/tracker.h"
#include "tools/analysis/html/code.h"
#include "tools/analysis/html/heat.h"
#include "tools/analysis/html/overview.h"
#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/guest_views.h"
#include "tools/analysis/whatif/caches.h"

enum {
	MOST_ROWS = 2000,
	HEAT_GROUP_BITS = 4,
	HEAT_INTERVALS = 400,
	HEAT_ROWS = 120000,
	HEAT_OBJECT_ROWS = 30000,
};

#define COSTS "cycles,fetches,reads,writes,imisses,dmisses,tlbmisses"
#define STALLS "hazard,branch,muldiv,imiss,dmiss,store_buffer,device,idle"
#define HEAT "fetches,reads,writes,imisses,dmisses"
#define TRAFFIC "accesses,reads,writes,bytes,dmisses,dmiss,store_buffer,device"

static const struct question {
	enum finding finding;
	bool needs_addresses;
	struct query_request request;
} questions[] = {
	{ FINDING_FUNCTIONS,
	  false,
	  { .by = "function",
	    .sort = "cycles",
	    .metrics = COSTS ",issue," STALLS,
	    .top = MOST_ROWS } },
	{ FINDING_LINES,
	  false,
	  { .by = "line,function", .sort = "cycles", .metrics = COSTS, .top = MOST_ROWS } },
	{ FINDING_TASKS,
	  false,
	  { .by = "task", .sort = "cycles", .metrics = COSTS ",idle", .top = MOST_ROWS } },
	{ FINDING_OBJECTS,
	  true,
	  { .by = "object",
	    .where = "kind != \"fetch\"",
	    .sort = "accesses",
	    .metrics = TRAFFIC,
	    .top = MOST_ROWS } },
	{ FINDING_PLACES,
	  true,
	  { .by = "region,section",
	    .sort = "accesses",
	    .metrics = "accesses," COSTS,
	    .top = MOST_ROWS } },
	{ FINDING_HEAT,
	  true,
	  { .by = "interval,address",
	    .metrics = HEAT,
	    .group_bits = HEAT_GROUP_BITS,
	    .max_intervals = HEAT_INTERVALS,
	    .max_rows = HEAT_ROWS } },
	{ FINDING_HEAT_OBJECTS,
	  true,
	  { .by = "address,object",
	    .metrics = HEAT,
	    .group_bits = HEAT_GROUP_BITS,
	    .max_rows = HEAT_OBJECT_ROWS } },
};

/* Following the blocks once for this costs less than doing so for each table that it gives. */
static const struct query_request finest_request = { .by = "task,object,region,section,kind" };

static const struct query_request classic_request = {
	.by = "address",
	.metrics = "fetches,reads,writes",
	.group_bits = HEAT_GROUP_BITS,
	.max_rows = HEAT_ROWS,
};

/* What is attached to the replay. A member stays NULL if the recording cannot feed it. */
struct surveyors {
	struct replay *replay;
	struct query *queries[ARRAY_LENGTH(questions)];
	struct query *finest;
	struct guest *guest;
	struct call_tracker *calls;
	struct instructions *instructions;
	struct caches *caches;
	bool has_addresses;
	bool translated; /* an MMU was on at some time */
};

static bool look_for_mmu(void *self, const struct chunk *chunk, struct error *err)
{
	bool *translated = self;

	(void)err;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		*translated |= (chunk->codes[i].block.flags & (BLOCK_DMMU | BLOCK_IMMU)) != 0;
	return true;
}

static bool is_folded(const struct surveyors *self, enum finding finding)
{
	return self->finest && (finding == FINDING_TASKS || finding == FINDING_OBJECTS ||
				finding == FINDING_PLACES);
}

static bool attach_queries(struct surveyors *self, struct error *err)
{
	if (self->has_addresses) {
		self->finest = query_create(&finest_request, err);
		if (!self->finest || !query_attach(self->finest, self->replay, err))
			return false;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
		enum finding finding = questions[i].finding;
		struct replay *replay = self->replay;

		if (questions[i].needs_addresses && !self->has_addresses)
			continue;
		if (finding == FINDING_HEAT && !(replay = replay_add_parallel(replay, err)))
			return false;
		self->queries[i] = query_create(&questions[i].request, err);
		if (!self->queries[i] ||
		    !(is_folded(self, finding) || query_attach(self->queries[i], replay, err)))
			return false;
	}
	return true;
}

static bool attach(struct surveyors *self, struct error *err)
{
	struct replay *replay = self->replay;
	struct replay_observer lookout = { .self = &self->translated, .begin_chunk = look_for_mmu };
	uint32_t trackers = GUEST_INTERRUPTS | (self->has_addresses ? GUEST_OBJECTS : 0);

	self->guest = guest_of(replay, trackers, err);
	if (!self->guest)
		return false;
	self->calls = replay_tracker(replay, &calls_tracker, err);
	if (!self->calls)
		return false;
	self->instructions = replay_tracker(replay, &instructions_tracker, err);
	if (!self->instructions || !attach_queries(self, err) ||
	    !replay_observe(replay, &lookout, err))
		return false;
	if (!self->has_addresses)
		return true;
	self->caches = caches_attach(replay, (1U << STUDY_COUNT) - 1, err);
	return self->caches != NULL;
}

/* The heat map's rows are too many for the page, so they go to `heat` instead. */
static bool collect_queries(const struct surveyors *self, struct findings *findings,
			    struct heat_rows *heat, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
		struct query *query = self->queries[i];
		struct table *table = &findings->tables[questions[i].finding];

		if (!query)
			continue;
		if (is_folded(self, questions[i].finding) && !query_fold(query, self->finest, err))
			return false;
		if (questions[i].finding == FINDING_HEAT) {
			table = &heat->by_time;
			heat->interval = query_interval(query);
		} else if (questions[i].finding == FINDING_HEAT_OBJECTS) {
			table = &heat->by_object;
		}
		heat->group_bits = (uint32_t)max_u64(heat->group_bits, query_group_bits(query));
		if (!query_table(query, table, err))
			return false;
	}
	overview_add_totals(findings, &findings->tables[FINDING_FUNCTIONS]);
	return true;
}

static void collect_guest(const struct surveyors *self, struct table *tables)
{
	guest_report_interrupts(self->guest, &tables[FINDING_INTERRUPTS]);
	guest_report_latencies(self->guest, &tables[FINDING_LATENCIES]);
	if (!self->has_addresses)
		return;
	guest_report_stacks(self->guest, &tables[FINDING_STACKS]);
	guest_report_heap(self->guest, &tables[FINDING_HEAP]);
	table_keep(&tables[FINDING_STACKS], MOST_ROWS);
	table_keep(&tables[FINDING_HEAP], MOST_ROWS);
}

static void collect_caches(const struct caches *caches, struct findings *findings)
{
	struct table *tables = findings->tables;
	struct error reason;

	caches_table(caches, STUDY_MISS_RATES, &tables[FINDING_MISS_RATES]);
	caches_table(caches, STUDY_WORKING_SET, &tables[FINDING_WORKING_SET]);
	caches_table(caches, STUDY_EVICTIONS, &tables[FINDING_EVICTIONS]);
	table_keep(&tables[FINDING_EVICTIONS], MOST_ROWS);
	if (caches_path_may_differ(caches, &reason))
		findings_note(findings, "caches", "Note that %s.", reason.message);
}

static bool collect(const struct surveyors *self, struct findings *findings, struct heat_rows *heat,
		    struct error *err)
{
	table_add_fact(&findings->tables[FINDING_RUN], "translated", 0,
		       cell_flag(self->translated));
	collect_guest(self, findings->tables);
	if (!code_add_contexts(findings, calls_tree(self->calls)) ||
	    !code_add_listings(findings, self->instructions,
			       self->replay->recording->source_folder))
		return fail_no_memory(err);
	if (self->caches)
		collect_caches(self->caches, findings);
	return collect_queries(self, findings, heat, err);
}

static bool survey_compact(struct recording *recording, struct findings *findings,
			   struct heat_rows *heat, struct error *err)
{
	struct surveyors self = { .replay = replay_create(recording, err),
				  .has_addresses = reader_has_addresses(recording->reader) };
	bool done = self.replay && recording_load_image(recording, err) && attach(&self, err) &&
		    replay_run(self.replay, err) && collect(&self, findings, heat, err);

	caches_destroy(self.caches);
	query_destroy(self.finest);
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++)
		query_destroy(self.queries[i]);
	replay_destroy(self.replay);
	return done;
}

static bool survey_classic(struct recording *recording, struct findings *findings,
			   struct heat_rows *heat, struct error *err)
{
	struct query *query = query_create(&classic_request, err);
	bool done = query && query_read(query, recording, err) &&
		    query_table(query, &heat->by_time, err);

	if (done) {
		heat->group_bits = query_group_bits(query);
		overview_add_totals(findings, &heat->by_time);
	}
	query_destroy(query);
	return done;
}

bool survey(struct recording *recording, struct findings *findings, struct error *err)
{
	struct heat_rows heat = { 0 };
	bool done = (recording->reader ? survey_compact : survey_classic)(recording, findings,
									  &heat, err);

	if (done && !(heat_pack(findings, &heat) && overview_describe(findings, recording)))
		done = fail_no_memory(err);
	table_free(&heat.by_time);
	table_free(&heat.by_object);
	return done;
}
