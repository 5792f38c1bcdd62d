#include "tools/analysis/calls/tracker.h"

#include "support/trace/block.h"
#include "tools/analysis/calls/variants.h"
#include "tools/analysis/guest/guest.h"

enum { PENDING_BITS = 14 };

/* The steps of a batch (replay/block_batch.h) that may change the shadow stacks. */
struct stack_changes {
	uint32_t count, steps[BATCH_STEPS + 1];
	uint32_t contexts[BATCH_STEPS]; /* in which each of those steps ends */
	uint32_t latest[BATCH_STEPS];	/* for every step, the index of the latest change so far */
};

/* Runs of a part (variants.h) not yet added to the tree, since adding each at once is slow. */
struct pending_count {
	uint32_t context, part;
	uint32_t runs;
};

struct call_tracker {
	const uint32_t *depths; /* of the batch's steps */
	const struct chunk *chunk;
	bool counts_costs;
	struct call_tree tree;
	struct call_stacks stacks;
	const struct block_exit *pending; /* the exit whose target has not run yet */
	struct block_exit kept;		  /* a copy, for when `pending` cannot point into `table` */
	struct block_exit paused[MAX_CORES]; /* `pending` of the other cores */
	struct call_variant_table table;
	struct stack_changes changes;
	uint32_t contexts[BATCH_STEPS];
	struct pending_count pending_counts[1 << PENDING_BITS];
};

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct call_tracker *tracker = self;

	tracker->chunk = chunk;
	call_variants_make(&tracker->table, chunk, &tracker->tree);
}

static void flush_count(struct call_tracker *tracker, struct pending_count *count)
{
	const struct function_part *part = &tracker->table.parts.items[count->part];

	for (uint32_t i = 0; i < part->inline_part_count; i++) {
		const struct inline_part *inline_part =
			&tracker->table.inline_parts.items[part->first_inline_part + i];
		uint32_t context =
			tree_descend(&tracker->tree, count->context, inline_part->origin);

		totals_add(&tree_context(&tracker->tree, context)->self, &inline_part->cost,
			   count->runs);
	}
	count->runs = 0;
}

static ALWAYS_INLINE void count_part(struct call_tracker *tracker, uint32_t context, uint32_t part,
				     uint32_t runs)
{
	struct pending_count *count =
		&tracker->pending_counts[((context * 0x9e3779b1U >> (32 - PENDING_BITS)) + part) %
					 (1 << PENDING_BITS)];

	if (UNLIKELY(count->context != context || count->part != part)) {
		if (count->runs)
			flush_count(tracker, count);
		*count = (struct pending_count){ context, part, 0 };
	}
	count->runs += runs;
}

static ALWAYS_INLINE void enter_part(struct call_tracker *tracker,
				     const struct control_transfer *transfer, uint32_t number,
				     uint32_t depth)
{
	const struct call_target *target = &tracker->table.parts.items[number].target;

	if (!call_stacks_follow_quickly(&tracker->stacks, transfer, target, depth))
		call_stacks_follow(&tracker->stacks, transfer, target, depth);
}

/* Enters a part without a jump: from the function before it, or as a separate delay slot. */
static void fall_into(struct call_tracker *tracker, uint32_t part, uint32_t depth)
{
	uint32_t first = tracker->table.parts.items[part].first_inline_part;
	struct control_transfer transfer = {
		.site = tracker->table.inline_parts.items[first].origin
	};

	transfer.site.address -= 4;
	enter_part(tracker, &transfer, part, depth);
}

static void keep_pending(struct call_tracker *tracker, struct block_exit leaving)
{
	tracker->kept = leaving;
	tracker->pending = &tracker->kept;
}

/* Follows control into a block and counts all its parts but the last. */
static ALWAYS_INLINE void enter_block(struct call_tracker *tracker,
				      const struct call_variant *variant, uint32_t depth)
{
	uint32_t part = variant->first_part;

	if (UNLIKELY(tracker->pending->awaits_slot)) {
		fall_into(tracker, part, depth);
		keep_pending(tracker, *tracker->pending);
		tracker->kept.awaits_slot = false;
	} else {
		enter_part(tracker, &tracker->pending->transfer, part, depth);
		tracker->pending = &variant->leaving;
	}
	for (; UNLIKELY(part + 1 < variant->first_part + variant->part_count); part++) {
		if (tracker->counts_costs)
			count_part(tracker, tracker->stacks.context, part, 1);
		tracker->stacks.now += tracker->table.parts.items[part].cycles;
		fall_into(tracker, part + 1, depth);
	}
}

/* The first step always counts as a change, since an event or another task may precede it. */
static void find_stack_changes(struct stack_changes *changes,
			       const struct variant_summary *summaries, const uint32_t *variants,
			       struct step_range range)
{
	uint32_t function = MAY_LEAVE;
	size_t count = 0;

	for (size_t i = range.first; i < range.end; i++) {
		const struct variant_summary *summary = &summaries[variants[i]];

		changes->steps[count] = (uint32_t)i;
		count += summary->enters != function;
		changes->latest[i] = (uint32_t)count - 1;
		function = summary->stays_in;
	}
	changes->steps[count] = range.end;
	changes->count = (uint32_t)count;
}

static void follow_stack_changes(struct call_tracker *tracker, const struct block_batch *batch,
				 struct stack_changes *changes)
{
	const struct call_variant *known = tracker->table.variants.items;
	const uint32_t *variants = batch->variants;

	for (uint32_t i = 0; i < changes->count; i++) {
		uint32_t step = changes->steps[i], last = changes->steps[i + 1] - 1;

		tracker->stacks.now = batch->cycles[step];
		enter_block(tracker, &known[variants[step]], tracker->depths[step]);
		changes->contexts[i] = tracker->stacks.context;
		if (LIKELY(tracker->pending != &tracker->kept) || last != step)
			tracker->pending = &known[variants[last]].leaving;
	}
	tracker->stacks.now = batch->cycles[changes->steps[changes->count]];
}

/* The model changes flows and levels only before the first step of a range. */
static void follow_switch(struct call_tracker *tracker, const struct block_batch *batch,
			  uint32_t step)
{
	struct call_stacks *stacks = &tracker->stacks;
	const struct model_flow *flow = stacks->model->flow;
	struct block_exit leaving;

	if (stacks->running && flow == stacks->flow && flow_level(flow) == stacks->level)
		return;
	leaving = *tracker->pending;
	stacks->now = batch->cycles[step];
	leaving.transfer =
		*call_stacks_switch(stacks, &leaving.transfer,
				    tracker->chunk->variants[batch->variants[step]].code->block.pc);
	keep_pending(tracker, leaving);
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct call_tracker *tracker = self;
	const struct variant_summary *summaries = tracker->table.summaries.items;
	const uint32_t *variants = batch->variants;
	struct stack_changes *changes = &tracker->changes;

	follow_switch(tracker, batch, range.first);
	find_stack_changes(changes, summaries, variants, range);
	follow_stack_changes(tracker, batch, changes);
	if (changes->count == 1 && batch_is_whole(batch, range)) {
		column_fill(tracker->contexts, batch->count, tracker->stacks.context, 0);
		for (uint32_t i = 0; tracker->counts_costs && i < batch->distinct_count; i++)
			count_part(tracker, tracker->stacks.context,
				   summaries[batch->distinct[i].variant].last_part,
				   batch->distinct[i].runs);
		return range.end;
	}
	for (size_t i = range.first; i < range.end; i++)
		tracker->contexts[i] = changes->contexts[changes->latest[i]];
	for (size_t i = range.first; tracker->counts_costs && i < range.end; i++)
		count_part(tracker, tracker->contexts[i], summaries[variants[i]].last_part, 1);
	return range.end;
}

static void see_earlier_jump(struct call_tracker *tracker, const uint32_t *values)
{
	struct names *names = tracker->tree.names;
	struct call_target target =
		call_target_of(names, names_origin_in(names, values[2], values[1]));

	call_stacks_restate(&tracker->stacks, names_origin_in(names, values[2], values[0]),
			    values[3] ? NULL : &target);
}

static void see_event(void *self, const struct trace_event *event)
{
	struct call_tracker *tracker = self;

	if (event->kind == TRACE_EXCEPTION) {
		struct control_transfer unfinished = tracker->pending->transfer;

		if (block_exit_repeats(tracker->pending, event->values[1]))
			unfinished.kind = TRANSFER_NONE;
		call_stacks_interrupt(&tracker->stacks, &unfinished, event->values[1]);
		keep_pending(tracker, (struct block_exit){ 0 });
	} else if (event->kind == TRACE_CORE) {
		tracker->paused[tracker->stacks.core] = *tracker->pending;
		call_stacks_select_core(&tracker->stacks, event->values[0]);
		keep_pending(tracker, tracker->paused[event->values[0]]);
	} else if (event->kind == TRACE_TASK_INFO) {
		call_stacks_see_copies(&tracker->stacks);
	} else if (event->kind == TRACE_EARLIER_JUMP) {
		see_earlier_jump(tracker, event->values);
	} else if (event->kind == TRACE_IDLE) {
		uint32_t context = tree_descend(&tracker->tree, tracker->stacks.context,
						tracker->pending->transfer.site);

		tree_context(&tracker->tree, context)->self.cycles[CAUSE_IDLE] +=
			trace_idle_cycles(event);
		tracker->stacks.now += trace_idle_cycles(event);
	}
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct call_tracker *tracker = self;

	(void)chunk;
	call_stacks_flush(&tracker->stacks);
	for (size_t i = 0; i < ARRAY_LENGTH(tracker->pending_counts); i++)
		if (tracker->pending_counts[i].runs)
			flush_count(tracker, &tracker->pending_counts[i]);
	keep_pending(tracker, *tracker->pending);
}

static void finish(void *self)
{
	struct call_tracker *tracker = self;

	call_stacks_finish(&tracker->stacks);
	for (uint32_t i = 0; i < tree_arc_count(&tracker->tree); i++) {
		const struct arc *arc = tree_arc(&tracker->tree, i);

		tree_context(&tracker->tree, arc->to)->calls += arc->calls;
	}
}

static void close_tracker(void *self)
{
	struct call_tracker *tracker = self;

	call_stacks_free(&tracker->stacks);
	tree_close(&tracker->tree);
	call_variants_free(&tracker->table);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct call_tracker *tracker = self;
	struct names *names = replay_tracker(replay, &names_tracker, err);
	struct guest *guest = names ? guest_of(replay, GUEST_DEPTHS, err) : NULL;

	tree_open(&tracker->tree, names);
	if (!guest)
		return false;
	tracker->depths = guest_state(guest)->depths;
	tracker->stacks.model = guest_model(guest);
	tracker->stacks.tree = &tracker->tree;
	keep_pending(tracker, (struct block_exit){ 0 });
	return true;
}

const struct tracker_type calls_tracker = {
	sizeof(struct call_tracker),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk,
	  .steps = see_steps,
	  .event = see_event,
	  .end_chunk = end_chunk,
	  .finish = finish },
};

void calls_configure(struct call_tracker *tracker, struct call_options options)
{
	tracker->counts_costs = true;
	tracker->tree.inlines = options.inlines;
	tracker->tree.sites = options.sites;
	tracker->stacks.times_calls = options.times_calls || options.timeline;
	tracker->stacks.timeline = options.timeline;
}

void calls_listen(struct call_tracker *tracker, struct call_listener listener)
{
	tracker->stacks.listener = listener;
}

struct call_tree *calls_clear_costs(struct call_tracker *tracker)
{
	tree_clear_costs(&tracker->tree);
	return &tracker->tree;
}

const uint32_t *calls_contexts(const struct call_tracker *tracker)
{
	return tracker->contexts;
}

const struct call_tree *calls_tree(const struct call_tracker *tracker)
{
	return &tracker->tree;
}
