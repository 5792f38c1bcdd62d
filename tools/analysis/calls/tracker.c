#include "tools/analysis/calls/tracker.h"

#include "support/trace/block.h"
#include "tools/analysis/calls/plans.h"
#include "tools/analysis/guest/guest.h"

enum { TALLY_BITS = 14 };

/* The steps that may change the stacks. */
struct turning_points {
	uint32_t count, steps[STRETCH_STEPS + 1];
	uint32_t contexts[STRETCH_STEPS]; /* in which each of them ends */
	uint32_t latest[STRETCH_STEPS];	  /* for every step, the number of the last so far */
};

/* Executions that are not in the tree yet: adding up all their costs each time would be slow. */
struct tally {
	uint32_t context, piece;
	uint32_t runs;
};

struct call_tracker {
	const struct guest_state *guest;
	struct call_tree tree;
	struct call_stacks stacks;
	const struct block_exit *pending; /* the exit whose target has not run yet */
	struct block_exit kept;		  /* for when that is not in a plan */
	struct call_plans plans;
	struct turning_points points;
	uint32_t contexts[STRETCH_STEPS];
	struct tally tallies[1 << TALLY_BITS];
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

	return call_plans_make(&tracker->plans, chunk, &tracker->tree) ? check_memory(tracker, err)
								       : fail_no_memory(err);
}

static void settle(struct call_tracker *tracker, struct tally *tally)
{
	const struct piece *piece = call_plans_piece(&tracker->plans, tally->piece);
	const struct share *shares = call_plans_shares(&tracker->plans, piece);

	for (uint32_t i = 0; i < piece->share_count; i++) {
		const struct share *share = &shares[i];
		uint32_t context = tree_descend(&tracker->tree, tally->context, share->origin);

		totals_add(&tree_context(&tracker->tree, context)->self, &share->cost, tally->runs);
	}
	tally->runs = 0;
}

static ALWAYS_INLINE void count_piece(struct call_tracker *tracker, uint32_t context,
				      uint32_t piece, uint32_t runs)
{
	struct tally *tally =
		&tracker->tallies[((context * 0x9e3779b1U >> (32 - TALLY_BITS)) + piece) %
				  (1 << TALLY_BITS)];

	if (UNLIKELY(tally->context != context || tally->piece != piece)) {
		if (tally->runs)
			settle(tracker, tally);
		*tally = (struct tally){ context, piece, 0 };
	}
	tally->runs += runs;
}

static ALWAYS_INLINE void enter_piece(struct call_tracker *tracker, const struct transfer *transfer,
				      uint32_t number)
{
	struct call_stacks *stacks = &tracker->stacks;
	const struct code_place *place = &call_plans_piece(&tracker->plans, number)->place;

	if (UNLIKELY(tracker->guest->thread != stacks->task)) {
		stacks->task = tracker->guest->thread;
		call_stacks_follow(stacks, transfer, place);
		call_stacks_see_task(stacks);
	} else {
		call_stacks_follow(stacks, transfer, place);
	}
}

/* Control falls from one function into the next, or a delay slot is a block of its own. */
static void fall_into(struct call_tracker *tracker, uint32_t piece)
{
	const struct share *shares =
		call_plans_shares(&tracker->plans, call_plans_piece(&tracker->plans, piece));
	struct transfer transfer = { .site = shares->origin };

	transfer.site.address -= 4;
	enter_piece(tracker, &transfer, piece);
}

static void keep_pending(struct call_tracker *tracker, struct block_exit leaving)
{
	tracker->kept = leaving;
	tracker->pending = &tracker->kept;
}

/* Leaves the block's last piece to be counted. */
static ALWAYS_INLINE void enter_block(struct call_tracker *tracker, const struct plan *plan)
{
	uint32_t piece = plan->first_piece;

	if (UNLIKELY(tracker->pending->awaits_slot)) {
		fall_into(tracker, piece);
		keep_pending(tracker, *tracker->pending);
		tracker->kept.awaits_slot = false;
	} else {
		enter_piece(tracker, &tracker->pending->transfer, piece);
		tracker->pending = &plan->leaving;
	}
	for (; UNLIKELY(piece + 1 < plan->first_piece + plan->piece_count); piece++) {
		count_piece(tracker, tracker->stacks.context, piece, 1);
		tracker->stacks.now += call_plans_piece(&tracker->plans, piece)->cycles;
		fall_into(tracker, piece + 1);
	}
}

/* The first step is always one, since an event or another task may have come before it. */
static void find_turning_points(struct turning_points *points, const struct passage *passages,
				const uint32_t *variants, struct step_range range)
{
	uint32_t function = MAY_LEAVE;
	size_t count = 0;

	for (size_t i = range.first; i < range.end; i++) {
		const struct passage *passage = &passages[variants[i]];

		points->steps[count] = (uint32_t)i;
		count += passage->enters != function;
		points->latest[i] = (uint32_t)count - 1;
		function = passage->stays_in;
	}
	points->steps[count] = range.end;
	points->count = (uint32_t)count;
}

static void follow_turning_points(struct call_tracker *tracker, const struct stretch *stretch,
				  struct turning_points *points)
{
	const struct plan *plans = LIST_ITEMS(struct plan, tracker->plans.plans);
	const uint32_t *variants = stretch->variants;

	for (uint32_t i = 0; i < points->count; i++) {
		uint32_t step = points->steps[i], last = points->steps[i + 1] - 1;

		tracker->stacks.now = stretch->cycles[step];
		enter_block(tracker, &plans[variants[step]]);
		points->contexts[i] = tracker->stacks.context;
		if (LIKELY(tracker->pending != &tracker->kept) || last != step)
			tracker->pending = &plans[variants[last]].leaving;
	}
	tracker->stacks.now = stretch->cycles[points->steps[points->count]];
}

static uint32_t see_steps(void *self, const struct stretch *stretch, struct step_range range)
{
	struct call_tracker *tracker = self;
	const struct passage *passages = LIST_ITEMS(struct passage, tracker->plans.passages);
	const uint32_t *variants = stretch->variants;
	struct turning_points *points = &tracker->points;

	find_turning_points(points, passages, variants, range);
	follow_turning_points(tracker, stretch, points);
	if (points->count == 1 && stretch_is_whole(stretch, range)) {
		column_fill(tracker->contexts, stretch->count, tracker->stacks.context, 0);
		for (uint32_t i = 0; i < stretch->distinct_count; i++)
			count_piece(tracker, tracker->stacks.context,
				    passages[stretch->distinct[i].variant].last_piece,
				    stretch->distinct[i].runs);
		return range.end;
	}
	for (size_t i = range.first; i < range.end; i++) {
		tracker->contexts[i] = points->contexts[points->latest[i]];
		count_piece(tracker, tracker->contexts[i], passages[variants[i]].last_piece, 1);
	}
	return range.end;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct call_tracker *tracker = self;

	if (event->kind == TRACE_EXCEPTION) {
		struct transfer unfinished = tracker->pending->transfer;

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
	for (size_t i = 0; i < ARRAY_LENGTH(tracker->tallies); i++)
		if (tracker->tallies[i].runs)
			settle(tracker, &tracker->tallies[i]);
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
	call_plans_free(&tracker->plans);
}

/* Tasks are found by their stacks, which takes data addresses. NULL on failure. */
static const struct guest_state *find_guest(struct replay *replay, struct error *err)
{
	static const struct guest_state one_task;
	struct guest *guest;

	if (!reader_has_addresses(replay->source->reader))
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
