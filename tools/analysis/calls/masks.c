#include "tools/analysis/calls/masks.h"

#include "support/trace/block.h"
#include "support/trace/values.h"
#include "tools/analysis/calls/tracker.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/guest.h"

struct mask_change {
	uint64_t cycle, slept;
	uint32_t pc, context, task, core;
};

struct mask_history {
	bool is_masked; /* and has been enabled before */
	struct mask_change since;
};

struct core_masks {
	uint32_t enabled;  /* the mask, as in support/trace/values.h */
	uint32_t entering; /* the bits that an exception has cleared, until its handler runs */
	uint64_t slept;
	struct mask_history kinds[MASK_KINDS];
};

struct masks {
	struct replay *replay;
	struct guest *guest;
	const struct call_tracker *calls;
	VECTOR(bool) sets_mask; /* by variant */
	uint32_t used_kinds;
	struct masked_stretch longest[MASK_KINDS];
	struct core_masks *core, cores[MAX_CORES];
};

static const uint32_t enable_bits[MASK_KINDS] = { [MASK_TICK] = SR_TEE, [MASK_EXTERNAL] = SR_IEE };

static struct source_line line_in_function(struct linked_address code)
{
	struct inlined_call outermost;
	struct source_line line;

	if (!linked_line(code, &line))
		return (struct source_line){ 0 };
	return image_inlined_calls(code.image, code.address, &outermost, 1) ? outermost.called_at
									    : line;
}

static struct mask_site site_of(struct masks *masks, const struct mask_change *change)
{
	const struct call_tree *tree = calls_tree(masks->calls);
	const struct context *context = tree_context(tree, change->context);
	const struct context *caller = tree_context(tree, context->parent);

	if (change->context == CONTEXT_ROOT)
		return (struct mask_site){ 0 };
	while (caller->function && caller->function->inlined)
		caller = tree_context(tree, caller->parent);
	return (struct mask_site){ context->function, caller->function,
				   line_in_function(
					   model_link(guest_model(masks->guest), change->pc)) };
}

static uint64_t cycles_between(const struct mask_change *begin, const struct mask_change *end)
{
	return end->cycle - begin->cycle - (end->slept - begin->slept);
}

static struct masked_stretch stretch_until(struct masks *masks, enum mask_kind kind,
					   const struct mask_change *begin,
					   const struct mask_change *end)
{
	return (struct masked_stretch){ .kinds = 1U << kind,
					.start = begin->cycle,
					.cycles = cycles_between(begin, end),
					.task = begin->task,
					.core = begin->core,
					.begin = site_of(masks, begin),
					.end = site_of(masks, end) };
}

static void change_mask(struct masks *masks, uint32_t enabled, struct mask_change change)
{
	change.slept = masks->core->slept;
	change.core = masks->replay->core;
	change.task = guest_state(masks->guest)->task;
	for (enum mask_kind kind = 0; kind < MASK_KINDS; kind++) {
		struct mask_history *history = &masks->core->kinds[kind];

		if (!((enabled ^ masks->core->enabled) & enable_bits[kind]))
			continue;
		if (history->is_masked &&
		    cycles_between(&history->since, &change) > masks->longest[kind].cycles)
			masks->longest[kind] = stretch_until(masks, kind, &history->since, &change);
		history->is_masked = !(enabled & enable_bits[kind]);
		history->since = change;
		masks->used_kinds |= 1U << kind;
	}
	masks->core->enabled = enabled;
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct masks *masks = self;

	must_reserve(&masks->sets_mask, chunk->variant_count);
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct chunk_code *code = chunk->variants[i].code;

		masks->sets_mask.items[i] =
			code->value_count &&
			word_sets_mask(code->block.words[code->block.insn_count - 1]);
	}
}

/* A stretch that an exception begins is located at the handler's first instruction. */
static void enter_handler(struct masks *masks, uint32_t pc, uint32_t context)
{
	for (enum mask_kind kind = 0; kind < MASK_KINDS; kind++)
		if (masks->core->entering & enable_bits[kind]) {
			masks->core->kinds[kind].since.pc = pc;
			masks->core->kinds[kind].since.context = context;
		}
	masks->core->entering = 0;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct masks *masks = self;
	const struct chunk_variant *variants = masks->replay->chunk->variants;
	const uint32_t *contexts = calls_contexts(masks->calls);

	if (masks->core->entering)
		enter_handler(masks, variants[batch->variants[range.first]].code->block.pc,
			      contexts[range.first]);
	for (uint32_t i = range.first; i < range.end; i++) {
		const struct chunk_code *code;

		if (LIKELY(!masks->sets_mask.items[batch->variants[i]]))
			continue;
		code = variants[batch->variants[i]].code;
		change_mask(masks, batch_values(batch, i)[code->value_count - 1],
			    (struct mask_change){ .cycle = batch->cycles[i + 1],
						  .pc = code->block.pc +
							4 * (code->block.insn_count - 1),
						  .context = contexts[i] });
	}
	return range.end;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct masks *masks = self;
	const struct mask_change now = { .cycle = masks->replay->cycle };

	if (event->kind == TRACE_EXCEPTION) {
		masks->core->entering |= masks->core->enabled;
		change_mask(masks, 0, now);
	} else if (event->kind == TRACE_MASK) {
		change_mask(masks, event->values[0], now);
	} else if (event->kind == TRACE_CORE) {
		masks->core = &masks->cores[event->values[0]];
	} else if (event->kind == TRACE_IDLE) {
		masks->core->slept += trace_idle_cycles(event);
	} else if (event->kind == TRACE_RESTORED) {
		for (enum mask_kind kind = 0; kind < MASK_KINDS; kind++)
			masks->core->kinds[kind].is_masked = false;
	}
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct masks *masks = self;

	masks->replay = replay;
	masks->core = masks->cores;
	masks->calls = replay_tracker(replay, &calls_tracker, err);
	masks->guest = masks->calls ? guest_of(replay, GUEST_TASKS, err) : NULL;
	return masks->guest != NULL;
}

static void close_tracker(void *self)
{
	struct masks *masks = self;

	vector_free(&masks->sets_mask);
}

static const struct tracker_type masks_tracker = {
	sizeof(struct masks),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk, .steps = see_steps, .event = see_event },
};

struct masks *masks_of(struct replay *replay, struct error *err)
{
	if (replay_has_masks(replay))
		return replay_tracker(replay, &masks_tracker, err);
	error_set(err,
		  "%s is of format 2, which does not tell when interrupts were masked; "
		  "record the run again",
		  replay->recording->name);
	return NULL;
}

/* Keeps the list in order, and joins the stretch to one of another kind that it coincides with. */
static size_t add_stretch(struct masked_stretch *list, size_t count, struct masked_stretch stretch)
{
	size_t at = count;

	for (size_t i = 0; i < count; i++)
		if (list[i].start == stretch.start && list[i].cycles == stretch.cycles &&
		    list[i].core == stretch.core && list[i].is_open == stretch.is_open) {
			list[i].kinds |= stretch.kinds;
			return count;
		}
	for (; at && list[at - 1].cycles < stretch.cycles; at--)
		list[at] = list[at - 1];
	list[at] = stretch;
	return count + 1;
}

/* Has no `kinds` unless it is longer than those that have ended. */
static struct masked_stretch longest_open(struct masks *masks, enum mask_kind kind)
{
	struct masked_stretch open = { .cycles = masks->longest[kind].cycles };

	for (uint32_t core = 0; core < MAX_CORES; core++) {
		const struct mask_history *history = &masks->cores[core].kinds[kind];
		const struct mask_change end = { replay_cycle_of(masks->replay, core),
						 .slept = masks->cores[core].slept };

		if (history->is_masked && cycles_between(&history->since, &end) > open.cycles)
			open = stretch_until(masks, kind, &history->since, &end);
	}
	open.is_open = true;
	return open;
}

size_t masks_longest(struct masks *masks, struct masked_stretch stretches[MAX_STRETCHES])
{
	size_t count = 0;

	for (enum mask_kind kind = 0; kind < MASK_KINDS; kind++) {
		const struct masked_stretch open = longest_open(masks, kind);

		if (masks->longest[kind].kinds)
			count = add_stretch(stretches, count, masks->longest[kind]);
		if (open.kinds)
			count = add_stretch(stretches, count, open);
	}
	return count;
}

uint32_t masks_enabled(const struct masks *masks)
{
	return masks->used_kinds;
}

const char *mask_kinds_name(uint32_t kinds)
{
	return kinds == 1U << MASK_TICK	      ? "tick"
	       : kinds == 1U << MASK_EXTERNAL ? "external"
					      : "both";
}
