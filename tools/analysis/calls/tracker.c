#include "tools/analysis/calls/tracker.h"

#include "support/trace/block.h"
#include "tools/analysis/calls/variants.h"
#include "tools/analysis/guest/guest.h"

enum { PENDING_BITS = 14 };

/* The steps that may change the stacks. */
struct stack_changes {
	uint32_t count, steps[BATCH_STEPS + 1];
	uint32_t contexts[BATCH_STEPS]; /* in which each of them ends */
	uint32_t latest[BATCH_STEPS];	/* for every step, the number of the last so far */
};

/* Executions that are not in the tree yet: adding up all their costs each time would be slow. */
struct pending_count {
	uint32_t context, part;
	uint32_t runs;
};

struct call_tracker {
	const struct guest_state *guest;
	struct call_tree tree;
	struct call_stacks stacks;
	const struct block_exit *pending; /* the exit whose target has not run yet */
	struct block_exit kept;		  /* for when that is not in a plan */
	struct call_variants plans;
	struct stack_changes changes;
	uint32_t contexts[BATCH_STEPS];
	struct pending_count pending_counts[1 << PENDING_BITS];
};

static bool check_memory(const struct call_tracker *tracker, struct error *err)
{
	return !(tracker->tree.failed || tracker->stacks.out_of_memory ||
		 names_failed(tracker->tree.names)) ||
	       fail_no_memory(err);
}

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct call_tracker *tracker = self;

	return call_variants_make(&tracker->plans, chunk, &tracker->tree)
		       ? check_memory(tracker, err)
		       : fail_no_memory(err);
}

static void flush_count(struct call_tracker *tracker, struct pending_count *count)
{
	const struct function_part *part = call_variants_part(&tracker->plans, count->part);
	const struct inline_part *inline_parts = call_variants_inline_parts(&tracker->plans, part);

	for (uint32_t i = 0; i < part->inline_part_count; i++) {
		const struct inline_part *inline_part = &inline_parts[i];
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
				     const struct control_transfer *transfer, uint32_t number)
{
	struct call_stacks *stacks = &tracker->stacks;
	const struct call_target *target = &call_variants_part(&tracker->plans, number)->target;

	if (UNLIKELY(tracker->guest->thread != stacks->task)) {
		stacks->task = tracker->guest->thread;
		call_stacks_follow(stacks, transfer, target);
		call_stacks_see_task(stacks);
	} else {
		call_stacks_follow(stacks, transfer, target);
	}
}

/* Control falls from one function into the next, or a delay slot is a block of its own. */
static void fall_into(struct call_tracker *tracker, uint32_t part)
{
	const struct inline_part *inline_parts = call_variants_inline_parts(
		&tracker->plans, call_variants_part(&tracker->plans, part));
	struct control_transfer transfer = { .site = inline_parts->origin };

	transfer.site.address -= 4;
	enter_part(tracker, &transfer, part);
}

static void keep_pending(struct call_tracker *tracker, struct block_exit leaving)
{
	tracker->kept = leaving;
	tracker->pending = &tracker->kept;
}

/* Leaves the block's last piece to be counted. */
static ALWAYS_INLINE void enter_block(struct call_tracker *tracker,
				      const struct call_variant *variant)
{
	uint32_t part = variant->first_part;

	if (UNLIKELY(tracker->pending->awaits_slot)) {
		fall_into(tracker, part);
		keep_pending(tracker, *tracker->pending);
		tracker->kept.awaits_slot = false;
	} else {
		enter_part(tracker, &tracker->pending->transfer, part);
		tracker->pending = &variant->leaving;
	}
	for (; UNLIKELY(part + 1 < variant->first_part + variant->part_count); part++) {
		count_part(tracker, tracker->stacks.context, part, 1);
		tracker->stacks.now += call_variants_part(&tracker->plans, part)->cycles;
		fall_into(tracker, part + 1);
	}
}

/* The first step is always one, since an event or another task may have come before it. */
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
	const struct call_variant *plans = LIST_ITEMS(struct call_variant, tracker->plans.plans);
	const uint32_t *variants = batch->variants;

	for (uint32_t i = 0; i < changes->count; i++) {
		uint32_t step = changes->steps[i], last = changes->steps[i + 1] - 1;

		tracker->stacks.now = batch->cycles[step];
		enter_block(tracker, &plans[variants[step]]);
		changes->contexts[i] = tracker->stacks.context;
		if (LIKELY(tracker->pending != &tracker->kept) || last != step)
			tracker->pending = &plans[variants[last]].leaving;
	}
	tracker->stacks.now = batch->cycles[changes->steps[changes->count]];
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct call_tracker *tracker = self;
	const struct variant_summary *summaries =
		LIST_ITEMS(struct variant_summary, tracker->plans.summaries);
	const uint32_t *variants = batch->variants;
	struct stack_changes *changes = &tracker->changes;

	find_stack_changes(changes, summaries, variants, range);
	follow_stack_changes(tracker, batch, changes);
	if (changes->count == 1 && batch_is_whole(batch, range)) {
		column_fill(tracker->contexts, batch->count, tracker->stacks.context, 0);
		for (uint32_t i = 0; i < batch->distinct_count; i++)
			count_part(tracker, tracker->stacks.context,
				   summaries[batch->distinct[i].variant].last_part,
				   batch->distinct[i].runs);
		return range.end;
	}
	for (size_t i = range.first; i < range.end; i++) {
		tracker->contexts[i] = changes->contexts[changes->latest[i]];
		count_part(tracker, tracker->contexts[i], summaries[variants[i]].last_part, 1);
	}
	return range.end;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct call_tracker *tracker = self;

	if (event->kind == TRACE_EXCEPTION) {
		struct control_transfer unfinished = tracker->pending->transfer;

		if (block_exit_repeats(tracker->pending, event->values[1]))
			unfinished.kind = TRANSFER_JUMP;
		call_stacks_interrupt(&tracker->stacks, event->values[1], &unfinished);
		keep_pending(tracker, (struct block_exit){ .transfer.kind = TRANSFER_START });
	} else if (event->kind == TRACE_IDLE) {
		uint32_t context = tree_descend(&tracker->tree, tracker->stacks.context,
						tracker->pending->transfer.site);

		tree_context(&tracker->tree, context)->self.cycles[CAUSE_IDLE] +=
			trace_idle_cycles(event);
		tracker->stacks.now += trace_idle_cycles(event);
	}
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct call_tracker *tracker = self;

	(void)chunk;
	for (size_t i = 0; i < ARRAY_LENGTH(tracker->pending_counts); i++)
		if (tracker->pending_counts[i].runs)
			flush_count(tracker, &tracker->pending_counts[i]);
	keep_pending(tracker, *tracker->pending);
	return check_memory(tracker, err);
}

static bool finish(void *self, struct error *err)
{
	struct call_tracker *tracker = self;

	call_stacks_finish(&tracker->stacks);
	for (uint32_t i = 0; i < tree_arc_count(&tracker->tree); i++) {
		const struct arc *arc = tree_arc(&tracker->tree, i);

		tree_context(&tracker->tree, arc->to)->calls += arc->calls;
	}
	return check_memory(tracker, err);
}

static void close_tracker(void *self)
{
	struct call_tracker *tracker = self;

	tracker->stacks.timeline = NULL;
	call_stacks_finish(&tracker->stacks);
	tree_close(&tracker->tree);
	call_variants_free(&tracker->plans);
}

/* Tasks are found by their stacks, which takes data addresses. NULL on failure. */
static const struct guest_state *find_guest(struct replay *replay, struct error *err)
{
	static const struct guest_state one_task;
	struct guest *guest;

	if (!reader_has_addresses(replay->recording->reader))
		return &one_task;
	guest = guest_of(replay, GUEST_TASKS, err);
	return guest ? guest_state(guest) : NULL;
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct call_tracker *tracker = self;
	struct names *names = replay_tracker(replay, &names_tracker, err);

	tracker->guest = names ? find_guest(replay, err) : NULL;
	tracker->stacks.tree = &tracker->tree;
	keep_pending(tracker, (struct block_exit){ .transfer.kind = TRANSFER_START });
	return tracker->guest && (tree_open(&tracker->tree, names) || fail_no_memory(err));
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

void calls_separate_inlines(struct call_tracker *tracker)
{
	tracker->tree.inlines = true;
}

void calls_separate_sites(struct call_tracker *tracker)
{
	tracker->tree.sites = true;
}

void calls_time_each(struct call_tracker *tracker)
{
	tracker->stacks.times_calls = true;
}

void calls_set_timeline(struct call_tracker *tracker, struct timeline *timeline)
{
	calls_time_each(tracker);
	tracker->stacks.timeline = timeline;
}

const uint32_t *calls_contexts(const struct call_tracker *tracker)
{
	return tracker->contexts;
}

const struct call_tree *calls_tree(const struct call_tracker *tracker)
{
	return &tracker->tree;
}
