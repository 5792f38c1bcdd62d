/* The single pass over a recording that feeds all the queries and trackers of the HTML page. */
#include "support/base/bits.h"
#include "tools/analysis/calls/tracker.h"
#include "tools/analysis/html/page_data.h"
#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/guest_tables.h"
#include "tools/analysis/whatif/caches.h"

enum {
	MOST_ROWS = 2000,
	HEAT_GROUP_BITS = 4,
	HEAT_INTERVALS = 400,
	HEAT_ROWS = 120000,
	HEAT_OBJECT_ROWS = 30000,
};

#define COSTS "cycles,fetches,reads,writes,imisses,dmisses,tlbmisses,l2misses,rowmisses"
#define STALLS "hazard,branch,muldiv,imiss,dmiss,store_buffer,device,idle,ibus,dbus"
#define HEAT "fetches,reads,writes,imisses,dmisses"
#define TRAFFIC \
	"accesses,reads,writes,bytes,l2misses,rowmisses,dmisses,dmiss,store_buffer,device,dbus"

static const struct page_query {
	enum page_table which;
	bool needs_addresses;
	struct query_request request;
} page_queries[] = {
	{ TABLE_FUNCTIONS,
	  false,
	  { .by = "function",
	    .sort = "cycles",
	    .metrics = COSTS ",issue," STALLS,
	    .top = MOST_ROWS } },
	{ TABLE_LINES,
	  false,
	  { .by = "line,function", .sort = "cycles", .metrics = COSTS, .top = MOST_ROWS } },
	{ TABLE_TASKS,
	  false,
	  { .by = "task", .sort = "cycles", .metrics = COSTS ",idle", .top = MOST_ROWS } },
	{ TABLE_OBJECTS,
	  true,
	  { .by = "object",
	    .where = "kind != \"fetch\"",
	    .sort = "accesses",
	    .metrics = TRAFFIC,
	    .top = MOST_ROWS } },
	{ TABLE_PLACES,
	  true,
	  { .by = "region,section",
	    .sort = "accesses",
	    .metrics = "accesses," COSTS,
	    .top = MOST_ROWS } },
	{ TABLE_HEAT,
	  true,
	  { .by = "interval,address",
	    .metrics = HEAT,
	    .group_bits = HEAT_GROUP_BITS,
	    .max_intervals = HEAT_INTERVALS,
	    .max_rows = HEAT_ROWS } },
	{ TABLE_HEAT_OBJECTS,
	  true,
	  { .by = "address,object",
	    .metrics = HEAT,
	    .group_bits = HEAT_GROUP_BITS,
	    .max_rows = HEAT_OBJECT_ROWS } },
};

/* Three tables are summed from this query's rows, which is cheaper than a query for each. */
static const struct query_request finest_request = { .by = "task,object,region,section,kind" };

static const struct query_request classic_request = {
	.by = "address",
	.metrics = "fetches,reads,writes",
	.group_bits = HEAT_GROUP_BITS,
	.max_rows = HEAT_ROWS,
};

/* What is attached to the replay. A member stays NULL if the recording cannot feed it. */
struct data_pass {
	struct replay *replay;
	struct query *queries[ARRAY_LENGTH(page_queries)];
	struct query *finest;
	struct guest *guest;
	struct call_tracker *calls;
	struct instructions *instructions;
	struct caches *caches;
	struct masks *masks;
	bool has_addresses;
	bool translated; /* an MMU was on at some time */
};

static void look_for_mmu(void *self, const struct chunk *chunk)
{
	bool *translated = self;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		*translated |= (chunk->codes[i].block.flags & (BLOCK_DMMU | BLOCK_IMMU)) != 0;
}

static bool is_folded(const struct data_pass *self, enum page_table which)
{
	return self->finest &&
	       (which == TABLE_TASKS || which == TABLE_OBJECTS || which == TABLE_PLACES);
}

static bool attach_queries(struct data_pass *self, struct error *err)
{
	if (self->has_addresses) {
		self->finest = query_create(&finest_request, err);
		if (!self->finest || !query_attach(self->finest, self->replay, err))
			return false;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(page_queries); i++) {
		enum page_table which = page_queries[i].which;
		struct replay *replay = self->replay;

		if (page_queries[i].needs_addresses && !self->has_addresses)
			continue;
		if (which == TABLE_HEAT && !(replay = replay_add_parallel(replay, err)))
			return false;
		self->queries[i] = query_create(&page_queries[i].request, err);
		if (!self->queries[i] ||
		    !(is_folded(self, which) || query_attach(self->queries[i], replay, err)))
			return false;
	}
	return true;
}

static bool attach(struct data_pass *self, struct error *err)
{
	struct replay *replay = self->replay;
	struct replay_observer mmu_observer = { .self = &self->translated,
						.begin_chunk = look_for_mmu };
	uint32_t trackers = GUEST_INTERRUPTS | (self->has_addresses ? GUEST_OBJECTS : 0);

	self->guest = guest_of(replay, trackers, err);
	if (!self->guest)
		return false;
	self->calls = replay_tracker(replay, &calls_tracker, err);
	if (!self->calls || (replay_has_masks(replay) && !(self->masks = masks_of(replay, err))))
		return false;
	self->instructions = replay_tracker(replay, &instructions_tracker, err);
	if (!self->instructions || !attach_queries(self, err) ||
	    !replay_observe(replay, &mmu_observer, err))
		return false;
	if (!self->has_addresses)
		return true;
	self->caches = caches_attach(replay, (1U << STUDY_COUNT) - 1, err);
	return self->caches != NULL;
}

/* The heat map's rows are too many for the page, so they go to `heat` instead. */
static bool collect_queries(const struct data_pass *self, struct page_data *page,
			    struct heat_rows *heat, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(page_queries); i++) {
		struct query *query = self->queries[i];
		struct table *table = &page->tables[page_queries[i].which];

		if (!query)
			continue;
		if (is_folded(self, page_queries[i].which))
			query_fold(query, self->finest);
		if (page_queries[i].which == TABLE_HEAT) {
			table = &heat->by_time;
			heat->interval = query_interval(query);
		} else if (page_queries[i].which == TABLE_HEAT_OBJECTS) {
			table = &heat->by_object;
		}
		heat->group_bits = (uint32_t)max_u64(heat->group_bits, query_group_bits(query));
		if (!query_table(query, table, err))
			return false;
	}
	page_add_totals(page, &page->tables[TABLE_FUNCTIONS]);
	return true;
}

static void collect_guest(const struct data_pass *self, struct table *tables)
{
	guest_report_interrupts(self->guest, &tables[TABLE_INTERRUPTS]);
	guest_report_latencies(self->guest, &tables[TABLE_LATENCIES]);
	if (self->masks)
		guest_report_masks(self->guest, self->masks, &tables[TABLE_MASKED]);
	if (!self->has_addresses)
		return;
	guest_report_stacks(self->guest, &tables[TABLE_STACKS]);
	guest_report_heap(self->guest, &tables[TABLE_HEAP]);
	table_keep(&tables[TABLE_STACKS], MOST_ROWS);
	table_keep(&tables[TABLE_HEAP], MOST_ROWS);
}

static void collect_caches(const struct caches *caches, struct page_data *page)
{
	struct table *tables = page->tables;
	struct error reason;

	caches_table(caches, STUDY_MISS_RATES, &tables[TABLE_MISS_RATES]);
	caches_table(caches, STUDY_WORKING_SET, &tables[TABLE_WORKING_SET]);
	caches_table(caches, STUDY_EVICTIONS, &tables[TABLE_EVICTIONS]);
	table_keep(&tables[TABLE_EVICTIONS], MOST_ROWS);
	if (caches_path_may_differ(caches, &reason))
		page_note(page, "caches", "Note that %s.", reason.message);
}

static bool collect(const struct data_pass *self, struct page_data *page, struct heat_rows *heat,
		    struct error *err)
{
	table_add_fact(&page->tables[TABLE_RUN], "translated", 0, cell_flag(self->translated));
	collect_guest(self, page->tables);
	page_add_contexts(page, calls_tree(self->calls));
	page_add_listings(page, self->instructions, self->replay->recording);
	if (self->caches)
		collect_caches(self->caches, page);
	return collect_queries(self, page, heat, err);
}

static bool gather_compact(struct recording *recording, struct page_data *page,
			   struct heat_rows *heat, struct error *err)
{
	struct data_pass self = { .replay = replay_create(recording, err),
				  .has_addresses = reader_has_addresses(recording->reader) };
	bool done = self.replay && recording_load_image(recording, err) && attach(&self, err) &&
		    replay_run(self.replay, err) && collect(&self, page, heat, err);

	caches_destroy(self.caches);
	query_destroy(self.finest);
	for (size_t i = 0; i < ARRAY_LENGTH(page_queries); i++)
		query_destroy(self.queries[i]);
	replay_destroy(self.replay);
	return done;
}

static bool gather_classic(struct recording *recording, struct page_data *page,
			   struct heat_rows *heat, struct error *err)
{
	struct query *query = query_create(&classic_request, err);
	bool done = query && query_read(query, recording, err) &&
		    query_table(query, &heat->by_time, err);

	if (done) {
		heat->group_bits = query_group_bits(query);
		page_add_totals(page, &heat->by_time);
	}
	query_destroy(query);
	return done;
}

bool page_gather(struct recording *recording, struct page_data *page, struct error *err)
{
	struct heat_rows heat = { 0 };
	bool done =
		(recording->reader ? gather_compact : gather_classic)(recording, page, &heat, err);

	if (done) {
		page_add_heat(page, &heat);
		page_add_overview(page, recording);
	}
	table_free(&heat.by_time);
	table_free(&heat.by_object);
	return done;
}
