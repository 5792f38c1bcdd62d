/* The single pass over a recording that feeds all the trackers and queries of the HTML page. */
#include <pthread.h>

#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/html/page_data.h"
#include "tools/analysis/reports/guest_tables.h"
#include "tools/analysis/sharing/sharing.h"
#include "tools/analysis/whatif/savings.h"
#include "tools/guest/os/description.h"

enum { MOST_ROWS = 2000, MOST_SHARED_LINES = 500 };

/* What is attached to the replay. A member stays NULL if the recording cannot feed it. */
struct data_pass {
	const struct report_request *request;
	struct replay *replay;
	struct guest *guest;
	struct schedule *schedule;
	struct masks *masks;
	struct stack_writes *stack_writes;
	struct instructions *instructions;
	struct breakdown *breakdown;
	struct caches *caches;
	struct savings *savings;
	struct sharing *sharing;
	struct comparison *comparison;
	bool has_addresses;
	bool translated; /* an MMU was on at some time */
};

/* Passes warnings on, and keeps them for the page. They may come from a parallel pass. */
struct warnings {
	struct reporter next;
	pthread_mutex_t lock;
	struct intern_table texts;
};

static void keep_warning(void *self, const char *message)
{
	struct warnings *warnings = self;
	uint32_t known;

	pthread_mutex_lock(&warnings->lock);
	known = warnings->texts.count;
	if (must_intern(&warnings->texts, message, strlen(message) + 1) == known)
		report_warning(&warnings->next, "%s", message);
	pthread_mutex_unlock(&warnings->lock);
}

static void look_for_mmu(void *self, const struct chunk *chunk)
{
	bool *translated = self;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		*translated |= (chunk->codes[i].block.flags & (BLOCK_DMMU | BLOCK_IMMU)) != 0;
}

/* Following who shares takes long for each access, so it is done only where an answer is likely. */
static bool wants_sharing(const struct replay *replay)
{
	struct image *image = replay->recording->image;

	return replay_has_cores(replay) || (image && os_has_built_in_kernel(image));
}

static bool attach_for_addresses(struct data_pass *self, struct error *err)
{
	self->stack_writes = replay_tracker(self->replay, &stack_writes_tracker, err);
	if (!self->stack_writes ||
	    (wants_sharing(self->replay) && !(self->sharing = sharing_of(self->replay, err))))
		return false;
	self->caches = caches_attach(self->replay, (1U << STUDY_COUNT) - 1, err);
	self->savings = self->caches ? savings_attach(self->replay, self->caches, err) : NULL;
	return self->savings != NULL;
}

static bool attach(struct data_pass *self, struct error *err)
{
	struct replay *replay = self->replay;
	struct replay_observer mmu_observer = { .self = &self->translated,
						.begin_chunk = look_for_mmu };
	uint32_t trackers = GUEST_INTERRUPTS | (self->has_addresses ? GUEST_OBJECTS : 0);

	self->guest = guest_of(replay, trackers, err);
	self->schedule = self->guest ? schedule_of(replay, err) : NULL;
	if (!self->schedule || (replay_has_masks(replay) && !(self->masks = masks_of(replay, err))))
		return false;
	self->breakdown = replay_tracker(replay, &breakdown_tracker, err);
	self->instructions =
		self->breakdown ? replay_tracker(replay, &instructions_tracker, err) : NULL;
	return self->instructions && replay_observe(replay, &mmu_observer, err) &&
	       (!self->has_addresses || attach_for_addresses(self, err));
}

static void collect_guest(const struct data_pass *self, struct page_data *page)
{
	guest_report_tasks(self->schedule, page_table(page, "tasks"));
	guest_report_locks(self->schedule, page_table(page, "locks"));
	page_keep_leaders(page_table(page, "tasks"), MOST_ROWS);
	page_keep_leaders(page_table(page, "locks"), MOST_ROWS);
	guest_report_interrupts(self->guest, page_table(page, "interrupts"));
	guest_report_latencies(self->guest, page_table(page, "latencies"));
	if (self->masks)
		guest_report_masks(self->guest, self->masks, page_table(page, "masked"));
	else
		page_note(page, "interrupts",
			  "A recording of format 2 does not tell when interrupts were masked.");
	if (!self->has_addresses)
		return;
	guest_report_written_stacks(self->guest, self->stack_writes, page_table(page, "stacks"));
	guest_report_heap(self->guest, page_table(page, "heap"));
	page_keep_leaders(page_table(page, "stacks"), MOST_ROWS);
	page_keep_leaders(page_table(page, "heap"), MOST_ROWS);
}

static void collect_predictions(const struct data_pass *self, struct page_data *page)
{
	caches_table(self->caches, STUDY_MISS_RATES, page_table(page, "miss_rates"));
	savings_table(self->savings, page_table(page, "savings"));
	caches_table(self->caches, STUDY_WORKING_SET, page_table(page, "working_set"));
	caches_table(self->caches, STUDY_EVICTIONS, page_table(page, "evictions"));
	page_keep_leaders(page_table(page, "evictions"), MOST_ROWS);
}

static void collect_sharing(struct sharing *sharing, struct page_data *page)
{
	static const char *const names[SHARING_PARTS] = {
		[SHARING_LINES] = "sharing_lines",     [SHARING_FIELDS] = "sharing_fields",
		[SHARING_OBJECTS] = "sharing_objects", [SHARING_PAGES] = "sharing_pages",
		[SHARING_TASKS] = "sharing_tasks",
	};

	for (enum sharing_part part = 0; part < SHARING_PARTS; part++) {
		bool is_by_line = part == SHARING_LINES || part == SHARING_FIELDS;
		struct sharing_request request = { ALL_ADDRESSES,
						   .top = is_by_line ? MOST_SHARED_LINES : 0 };
		struct table *table = page_table(page, names[part]);

		sharing_table(sharing, part, &request, table);
		if (!is_by_line)
			page_keep_leaders(table, MOST_ROWS);
	}
}

static bool collect(const struct data_pass *self, struct page_data *page, struct error *err)
{
	table_add_fact(page_table(page, "run"), "translated", 0, cell_flag(self->translated));
	collect_guest(self, page);
	page_add_breakdown(page, self->breakdown);
	page_add_listings(page, self->instructions, &self->breakdown->cubes[CUBE_FUNCTIONS],
			  self->request);
	if (self->sharing)
		collect_sharing(self->sharing, page);
	if (self->caches)
		collect_predictions(self, page);
	return !self->comparison || page_add_comparison(page, self->comparison, err);
}

static bool gather_compact(const struct report_request *request, struct recording *recording,
			   struct page_data *page, struct error *err)
{
	struct data_pass self = { request, .replay = replay_create(recording, err) };
	bool done = self.replay && recording_load_image(recording, err);

	self.has_addresses = done && reader_has_addresses(recording->reader);
	done = done && attach(&self, err) &&
	       (!request->compared.count ||
		(self.comparison = comparison_attach(request, self.replay, page, err))) &&
	       replay_run(self.replay, err) && collect(&self, page, err);
	comparison_destroy(self.comparison);
	savings_destroy(self.savings);
	caches_destroy(self.caches);
	replay_destroy(self.replay);
	return done;
}

static bool count_classic(void *self, const struct classic_access *accesses, size_t count,
			  struct error *err)
{
	(void)err;
	breakdown_count_classic(self, accesses, count);
	return true;
}

static bool gather_classic(struct recording *recording, struct page_data *page, struct error *err)
{
	struct breakdown breakdown = { 0 };
	bool done;

	breakdown_init(&breakdown);
	done = recording_visit_classic(recording, count_classic, &breakdown, err);
	if (done)
		page_add_classic_heat(page, &breakdown);
	breakdown_free(&breakdown);
	return done;
}

bool page_gather(const struct report_request *request, struct recording *recording,
		 struct page_data *page, struct error *err)
{
	struct warnings warnings = { recording->reporter, PTHREAD_MUTEX_INITIALIZER, { 0 } };
	bool done;

	recording->reporter = (struct reporter){ .warn = keep_warning, .context = &warnings };
	recording->files.reporter = recording->reporter;
	done = recording->reader || request->compared.count
		       ? gather_compact(request, recording, page, err)
		       : gather_classic(recording, page, err);
	recording->reporter = recording->files.reporter = warnings.next;
	if (done)
		page_add_overview(page, request, recording);
	for (uint32_t i = 0; i < warnings.texts.count; i++)
		page_note(page, NULL, "%s", (const char *)intern_data(&warnings.texts, i));
	intern_clear(&warnings.texts);
	return done;
}
