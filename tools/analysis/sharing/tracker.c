/* Follows every line and page from holder to holder. */
#include "support/trace/block.h"
#include "tools/analysis/sharing/internal.h"

/* For a machine without a D-cache. */
enum { USUAL_LINE_BITS = 5 };

enum { MASK_BITS_LOG2 = 6 };

static bool is_device(const struct recording_context *context, uint32_t physical)
{
	for (size_t i = 0; i < context->region_count; i++)
		if (range_contains(range_at(context->regions[i].base, context->regions[i].size),
				   physical))
			return context->regions[i].kind == RECORDED_DEVICE;
	return true;
}

/*
 * Moves the item of a list for which `test` holds to its front, and sets `at` to it. If there is
 * none, adds the item that follows the arguments.
 */
#define BRING_TO_FRONT(vector, head, at, test, ...)                        \
	do {                                                               \
		uint32_t *link = &(head), index;                           \
                                                                           \
		while (*link && ((at) = &(vector)->items[*link], !(test))) \
			link = &(at)->next;                                \
		index = *link;                                             \
		if (index) {                                               \
			*link = (at)->next;                                \
		} else {                                                   \
			index = (uint32_t)(vector)->count;                 \
			must_push(vector, __VA_ARGS__);                    \
			(at) = vector_last(vector);                        \
		}                                                          \
		(at)->next = (head);                                       \
		(head) = index;                                            \
	} while (0)

static struct shared_page *use_page(struct sharing *sharing, user_id user, uint32_t physical,
				    uint32_t address, uint32_t flags)
{
	struct shared_page **place = &sharing->pages[physical >> PAGE_BITS], *page = *place;
	const bool is_of_user = !(flags & BLOCK_SUPERVISOR);
	struct page_use *use = NULL;

	if (!page) {
		page = *place = must_calloc(1, sizeof(*page));
		page->is_device = is_device(sharing->replay->context, physical);
	}
	if (is_of_user || !page->is_of_user) {
		page->address = address - address % PAGE_BYTES;
		page->is_of_user = is_of_user;
	}
	BRING_TO_FRONT(&sharing->page_uses, page->uses, use, use->user == user,
		       (struct page_use){ .user = user });
	return page;
}

/* The other holders learn of writes only when one of them needs the line. */
static struct line_holder *change_holder(struct sharing *sharing, struct shared_line *line,
					 uint32_t number)
{
	struct line_holder *holders = sharing->holders.items, *holder = NULL;

	for (uint32_t at = holders[line->holders].next; line->untold && at; at = holders[at].next) {
		holders[at].news |= line->untold;
		holders[at].is_stale = true;
	}
	line->untold = 0;
	BRING_TO_FRONT(&sharing->holders, line->holders, holder, holder->holder == number,
		       (struct line_holder){ .holder = number,
					     .is_stale = line->written,
					     .news = line->written });
	return holder;
}

/* The access is that of the line's first use. */
static void follow_holder(struct sharing *sharing, struct shared_line *line, byte_mask bytes)
{
	struct line_use *uses = sharing->uses.items;
	const uint32_t number = holder_of(sharing, uses[line->uses].user);
	struct line_holder *holder = &sharing->holders.items[line->holders];

	if (!line->holders || holder->holder != number)
		holder = change_holder(sharing, line, number);
	if (holder->is_stale) {
		holder->is_stale = false;
		holder->open_use = line->uses;
		uses[line->uses].counts.handovers++;
		uses[line->uses].counts.false_handovers++;
	}
	if (holder->news & bytes && holder->open_use) {
		uses[holder->open_use].counts.false_handovers--;
		holder->open_use = 0;
	}
	holder->news &= ~bytes;
}

static uint32_t field_at(struct sharing *sharing, struct data_lookup *lookup, uint32_t address,
			 uint32_t flags)
{
	if (!data_lookup_is_valid(lookup, address)) {
		*lookup = guest_field_at(sharing->guest, address, flags);
		if (lookup->number && !*must_at(&sharing->field_objects, lookup->number))
			sharing->field_objects.items[lookup->number] =
				guest_object_at(sharing->guest, address, flags).number;
	}
	return lookup->number;
}

static byte_mask bytes_of(const struct sharing *sharing, uint32_t address, uint32_t bits)
{
	const uint32_t offset = address % (1U << sharing->line_bits);
	const uint32_t count = ((bits / ACCESS_8 - 1) >> sharing->mask_shift) + 1;

	return ((UINT64_C(1) << count) - 1) << (offset >> sharing->mask_shift);
}

static void see_access(struct sharing *sharing, user_id user, const struct sharing_site *site,
		       uint32_t address, uint32_t flags)
{
	const bool writes = site->bits & ACCESS_WRITE;
	struct shared_page *page;
	struct shared_line *line;
	struct line_use *use = NULL;
	uint32_t physical, field;
	byte_mask bytes;

	if (!site->bits || !replay_physical(sharing->replay, flags, address, &physical))
		return;
	field = field_at(sharing, site->field, address, flags);
	if (!(flags & BLOCK_DMMU))
		address = model_linked(guest_model(sharing->guest), address, 0);
	page = use_page(sharing, user, physical, address, flags);
	if (page->is_device)
		return;
	++*(writes ? &page->writes : &page->reads);
	sharing->page_uses.items[page->uses].has_written |= writes;
	if (!page->lines)
		page->lines = must_calloc(PAGE_BYTES >> sharing->line_bits, sizeof(*page->lines));
	line = &page->lines[physical % PAGE_BYTES >> sharing->line_bits];
	bytes = bytes_of(sharing, address, site->bits);
	BRING_TO_FRONT(&sharing->uses, line->uses, use, use->user == user && use->field == field,
		       (struct line_use){ .user = user, .field = field });
	use->address = address >> sharing->line_bits << sharing->line_bits;
	*(writes ? &use->written : &use->read) |= bytes;
	++*(writes ? &use->counts.writes : &use->counts.reads);
	use->counts.misses += site->misses;
	use->counts.cycles += site->cycles;
	follow_holder(sharing, line, bytes);
	line->written |= writes ? bytes : 0;
	line->untold |= writes ? bytes : 0;
}

/* A handler that keeps its frames on a task's stack shares nothing with that task. */
static user_id stack_user(const struct sharing *sharing, user_id handler, uint32_t address,
			  uint32_t flags)
{
	const struct guest_model *model = guest_model(sharing->guest);
	struct range same = ALL_ADDRESSES;
	const struct model_stack *stack =
		model_stack_at(model, model_space(model, flags), address, &same);
	const struct model_task *task = stack ? model_stack_task(stack) : NULL;

	return task ? task->number * MAX_CORES + user_core(handler) : handler;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct sharing *sharing = self;
	const struct guest_state *state = guest_state(sharing->guest);
	const user_id user = state->task * MAX_CORES + sharing->replay->core;

	for (uint32_t step = range.first; step < range.end; step++) {
		const uint32_t variant = batch->variants[step];
		const struct trace_block *block =
			&sharing->replay->chunk->variants[variant].code->block;
		const struct sharing_site *site =
			&sharing->sites.items[sharing->first_sites.items[variant]];
		const uint32_t fetches = fetched_words(block);

		if (fetches)
			use_page(sharing, user, block->physical_pc,
				 model_linked(guest_model(sharing->guest), block->pc, block->flags),
				 block->flags)
				->fetches += fetches;
		for (const struct batch_access *at = batch_accesses(batch, step);
		     at < batch_accesses(batch, step + 1); at++, site++)
			see_access(sharing,
				   state->handler && site->is_on_stack
					   ? stack_user(sharing, user, at->address, block->flags)
					   : user,
				   site, at->address, block->flags);
	}
	return range.end;
}

static void add_sites(struct sharing *sharing, const struct trace_block *block,
		      struct data_lookup *lookup)
{
	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct sharing_site site;
		struct totals cost;
		int32_t offset;

		if (!block->accesses[i])
			continue;
		cost = trace_block_totals(block, i, i + 1);
		site = (struct sharing_site){
			.field = lookup++,
			.misses = (uint32_t)cost.event_counts[EVENT_COUNTER_COHERENCE_MISS],
			.bits = i < block_completed(block) ? block->accesses[i] : 0,
			.is_on_stack = block_accesses_stack(block, i, &offset),
		};
		if (site.misses)
			site.cycles =
				(uint32_t)(cost.cycles[CAUSE_DMISS] + cost.cycles[CAUSE_DBUS]);
		must_push(&sharing->sites, site);
	}
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct sharing *sharing = self;
	uint32_t lookups = 0;

	sharing->first_lookups.count = sharing->lookups.count = 0;
	sharing->first_sites.count = sharing->sites.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		must_push(&sharing->first_lookups, lookups);
		lookups += trace_block_access_count(&chunk->codes[i].block);
	}
	must_extend(&sharing->lookups, (size_t)lookups + 1);
	must_reserve(&sharing->sites, 1);
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct trace_block block = chunk_block(chunk, i);
		const size_t code = (size_t)(chunk->variants[i].code - chunk->codes);

		must_push(&sharing->first_sites, (uint32_t)sharing->sites.count);
		add_sites(sharing, &block,
			  &sharing->lookups.items[sharing->first_lookups.items[code]]);
	}
}

int sharing_counts_compare(const struct sharing_counts *a, const struct sharing_counts *b)
{
	const uint64_t first[] = { a->cycles, a->handovers, a->reads + a->writes };
	const uint64_t second[] = { b->cycles, b->handovers, b->reads + b->writes };

	for (size_t i = 0; i < ARRAY_LENGTH(first); i++)
		if (first[i] != second[i])
			return first[i] < second[i] ? 1 : -1;
	return 0;
}

static int by_cost(const void *left, const void *right)
{
	const struct line_summary *a = left, *b = right;
	const int order = sharing_counts_compare(&a->counts, &b->counts);

	return order ? order : (a->physical > b->physical) - (a->physical < b->physical);
}

/* A line has the virtual address that its busiest use gave it. */
static void summarize(struct sharing *sharing, const struct shared_line *line, uint32_t physical)
{
	struct line_summary summary = { .physical = physical, .line = line };
	const struct line_use *busiest = use_at(sharing, line->uses);
	bool is_shared = false;

	if (!busiest)
		return;
	for (const struct line_use *use = use_at(sharing, line->uses); use;
	     use = use_at(sharing, use->next)) {
		is_shared |= use->user != busiest->user;
		if (sharing_counts_compare(&use->counts, &busiest->counts) < 0)
			busiest = use;
		sharing_counts_add(&summary.counts, &use->counts);
	}
	summary.address = busiest->address;
	if (is_shared)
		must_push(&sharing->lines, summary);
}

static void finish(void *self)
{
	struct sharing *sharing = self;

	for (uint32_t number = 0; number < PAGE_COUNT; number++) {
		const struct shared_page *page = sharing->pages[number];

		for (uint32_t at = 0; page && page->lines && at < PAGE_BYTES;
		     at += 1U << sharing->line_bits)
			summarize(sharing, &page->lines[at >> sharing->line_bits],
				  (number << PAGE_BITS) + at);
	}
	vector_sort(&sharing->lines, by_cost);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct sharing *sharing = self;
	const uint32_t line_bytes = replay->context->dcache.line_bytes;

	sharing->replay = replay;
	sharing->line_bits = is_power_of_two(line_bytes) && line_bytes <= PAGE_BYTES
				     ? log2_u64(max_u64(line_bytes, sizeof(uint32_t)))
				     : USUAL_LINE_BITS;
	sharing->mask_shift =
		(uint32_t)max_u64(sharing->line_bits, MASK_BITS_LOG2) - MASK_BITS_LOG2;
	must_extend(&sharing->uses, 1);
	must_extend(&sharing->holders, 1);
	must_extend(&sharing->page_uses, 1);
	must_extend(&sharing->field_objects, 1);
	sharing->guest = guest_of(replay, GUEST_OBJECTS, err);
	if (!sharing->guest)
		return false;
	guest_want_heap_fields(sharing->guest);
	sharing->schedule = schedule_of(replay, err);
	return sharing->schedule != NULL;
}

static void close_tracker(void *self)
{
	struct sharing *sharing = self;

	for (uint32_t number = 0; number < PAGE_COUNT; number++) {
		if (sharing->pages[number])
			free(sharing->pages[number]->lines);
		free(sharing->pages[number]);
	}
	vector_free(&sharing->uses);
	vector_free(&sharing->holders);
	vector_free(&sharing->page_uses);
	vector_free(&sharing->field_objects);
	vector_free(&sharing->lines);
	vector_free(&sharing->first_sites);
	vector_free(&sharing->sites);
	vector_free(&sharing->first_lookups);
	vector_free(&sharing->lookups);
}

struct sharing *sharing_of(struct replay *replay, struct error *err)
{
	static const struct tracker_type tracker = {
		sizeof(struct sharing),
		open_tracker,
		close_tracker,
		{ .needs_addresses = true,
		  .begin_chunk = begin_chunk,
		  .steps = see_steps,
		  .finish = finish },
	};

	return replay_tracker(replay, &tracker, err);
}
