#include "tools/analysis/calls/tracker.h"

#include <stdlib.h>

#include "support/recording/block.h"
#include "tools/analysis/calls/stacks.h"
#include "tools/analysis/guest/guest.h"
#include "tools/analysis/list.h"

enum { TALLY_BITS = 14 };

/* Instructions of a variant that have the same inlined functions around them. */
struct share {
	struct origin origin;
	struct totals cost;
};

/* The instructions of a variant that lie in one function. Nearly always that is all of them. */
struct piece {
	struct code_place place;
	uint64_t cycles;
	uint32_t first_share, share_count;
};

/* What the replay needs to know of a variant, worked out once for each chunk. */
struct plan {
	struct block_exit leaving;
	uint32_t first_piece, piece_count;
};

/*
 * The part of that which every step needs. The stacks stay as they are if a block `enters` the
 * function that the one before `stays_in`.
 */
struct passage {
	uint32_t enters, stays_in; /* numbers of functions, or values that match nothing */
	uint32_t last_piece;
};

#define ENTERS_SEVERAL UINT32_MAX
#define MAY_LEAVE (UINT32_MAX - 1)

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
	struct names *names;
	struct call_tree tree;
	struct call_stacks stacks;
	const struct block_exit *pending; /* the exit whose target has not run yet */
	struct block_exit kept;		  /* for when that is not in a plan */
	struct bytes plans, passages, pieces, shares;
	struct turning_points points;
	uint32_t contexts[STRETCH_STEPS];
	struct tally tallies[1 << TALLY_BITS];
};

static const struct piece *pieces_of(const struct call_tracker *tracker)
{
	return (const void *)tracker->pieces.data;
}

static struct code_place place_of(struct names *names, struct origin origin, uint32_t pc)
{
	const struct function *function = names_function(names, origin);
	bool is_entry = function && function->symbol && function->symbol->address == origin.address;

	return (struct code_place){ function, pc, is_entry,
				    is_entry && strstr(function->name, "setjmp") };
}

static bool same_inlining(struct call_tracker *tracker, struct origin a, struct origin b)
{
	const struct function *first[MAX_INLINE_DEPTH], *second[MAX_INLINE_DEPTH];
	size_t count;

	if (!tracker->tree.inlines)
		return true;
	count = names_inlined(tracker->names, a, first);
	return count == names_inlined(tracker->names, b, second) &&
	       memcmp(first, second, count * sizeof(const struct function *)) == 0;
}

/* Returns the first instruction after the piece. */
static uint32_t plan_piece(struct call_tracker *tracker, const struct trace_block *block,
			   struct origin origin, uint32_t first)
{
	struct piece piece = {
		.place =
			place_of(tracker->names, origin_plus(origin, first), block->pc + 4 * first),
		.first_share = LIST_COUNT(struct share, tracker->shares),
	};
	bool goes_on = true;

	for (uint32_t end = first + 1; goes_on; end++) {
		struct share share = { .origin = origin_plus(origin, first) };
		struct origin next = origin_plus(origin, end);

		goes_on = end < block->insn_count &&
			  names_function(tracker->names, next) == piece.place.function;
		if (goes_on && same_inlining(tracker, share.origin, next))
			continue;
		share.cost = trace_block_totals(block, first, end);
		bytes_append(&tracker->shares, &share, sizeof(share));
		piece.cycles += totals_cycles(&share.cost);
		piece.share_count++;
		first = end;
	}
	bytes_append(&tracker->pieces, &piece, sizeof(piece));
	return first;
}

/* A single instruction may be a delay slot, after which the jump before it takes effect. */
static void plan_passage(struct call_tracker *tracker, const struct trace_block *block,
			 const struct plan *plan)
{
	struct passage passage = { ENTERS_SEVERAL, MAY_LEAVE,
				   plan->first_piece + plan->piece_count - 1 };
	const struct function *function =
		tracker->pieces.failed ? NULL
				       : pieces_of(tracker)[passage.last_piece].place.function;

	if (function && plan->piece_count == 1)
		passage.enters = function->number;
	if (function && plan->leaving.transfer.kind == TRANSFER_JUMP &&
	    !plan->leaving.awaits_slot && block->insn_count > 1)
		passage.stays_in = function->number;
	bytes_append(&tracker->passages, &passage, sizeof(passage));
}

static bool check(const struct call_tracker *tracker, struct error *err)
{
	return !(tracker->plans.failed || tracker->passages.failed || tracker->pieces.failed ||
		 tracker->shares.failed || tracker->tree.failed || tracker->stacks.out_of_memory ||
		 names_failed(tracker->names)) ||
	       fail_no_memory(err);
}

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct call_tracker *tracker = self;

	tracker->plans.size = tracker->passages.size = tracker->pieces.size = tracker->shares.size =
		0;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct origin origin = names_origin(tracker->names, &block);
		struct plan plan = { block_exit_of(&block, origin),
				     LIST_COUNT(struct piece, tracker->pieces), 0 };

		for (uint32_t first = 0; first < block.insn_count; plan.piece_count++)
			first = plan_piece(tracker, &block, origin, first);
		bytes_append(&tracker->plans, &plan, sizeof(plan));
		plan_passage(tracker, &block, &plan);
	}
	return check(tracker, err);
}

static void settle(struct call_tracker *tracker, struct tally *tally)
{
	const struct piece *piece = &pieces_of(tracker)[tally->piece];
	const struct share *shares = (const void *)tracker->shares.data;

	for (uint32_t i = 0; i < piece->share_count; i++) {
		const struct share *share = &shares[piece->first_share + i];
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
	const struct code_place *place = &pieces_of(tracker)[number].place;

	if (UNLIKELY(tracker->guest->thread != stacks->task)) {
		stacks->task = tracker->guest->thread;
		stacks_follow(stacks, transfer, place);
		stacks_see_task(stacks);
	} else {
		stacks_follow(stacks, transfer, place);
	}
}

/* Control falls from one function into the next, or a delay slot is a block of its own. */
static void fall_into(struct call_tracker *tracker, uint32_t piece)
{
	const struct share *shares = (const void *)tracker->shares.data;
	struct transfer transfer = { .site = shares[pieces_of(tracker)[piece].first_share].origin };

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
		tracker->stacks.now += pieces_of(tracker)[piece].cycles;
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
	const struct plan *plans = (const void *)tracker->plans.data;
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
	const struct passage *passages = (const void *)tracker->passages.data;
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
		stacks_interrupt(&tracker->stacks, event->values[1], &unfinished);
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
	return check(tracker, err);
}

static bool finish(void *self, struct error *err)
{
	struct call_tracker *tracker = self;

	stacks_finish(&tracker->stacks);
	for (uint32_t i = 0; i < tree_arc_count(&tracker->tree); i++) {
		const struct arc *arc = tree_arc(&tracker->tree, i);

		tree_context(&tracker->tree, arc->to)->calls += arc->calls;
	}
	return check(tracker, err);
}

static void destroy(void *self)
{
	struct call_tracker *tracker = self;

	tracker->stacks.timeline = NULL;
	stacks_finish(&tracker->stacks);
	tree_close(&tracker->tree);
	bytes_free(&tracker->plans);
	bytes_free(&tracker->passages);
	bytes_free(&tracker->pieces);
	bytes_free(&tracker->shares);
	free(tracker);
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

static void *create(struct replay *replay, struct error *err)
{
	struct names *names = replay_tracker(replay, &names_tracker, err);
	const struct guest_state *guest = names ? find_guest(replay, err) : NULL;
	struct call_tracker *tracker = guest ? calloc(1, sizeof(*tracker)) : NULL;
	struct replay_observer observer = { tracker,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event,
					    .end_chunk = end_chunk,
					    .finish = finish };

	if (!guest)
		return NULL;
	if (!tracker || !tree_open(&tracker->tree, names)) {
		error_set(err, "out of memory");
	} else if (replay_observe(replay, &observer, err)) {
		tracker->guest = guest;
		tracker->names = names;
		tracker->stacks.tree = &tracker->tree;
		keep_pending(tracker, (struct block_exit){ .transfer.kind = TRANSFER_START });
		return tracker;
	}
	if (tracker)
		destroy(tracker);
	return NULL;
}

const struct tracker_type calls_tracker = { create, destroy };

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
