/*
 * The checker's inner loop, which decides the speed of --check. It applies summaries (summary.h) to
 * shadow memory (shadow.h). A pass_ function fails or stops where the slow path is needed.
 */
#include "tools/check/memory/checker.h"

/* The loop is compiled for the usual case, for blocks with the DMMU on, and for allocators. */
enum loop_variant { PLAIN, PAGED, IN_ALLOCATOR };

static ALWAYS_INLINE uint32_t translate(const struct checker *checker, uint32_t flags,
					uint32_t address)
{
	return flags & BLOCK_DMMU ? address + checker->page_offsets[address >> PAGE_BITS] : address;
}

/* After a failure part way, the slow path can repeat the earlier accesses without harm. */
static ALWAYS_INLINE bool pass_each_access(const struct checker *checker, uint8_t *shadow,
					   const struct block_summary *summary, const uint32_t *raw,
					   enum loop_variant variant)
{
	size_t count = tag_length(*raw) - 1;

	for (size_t i = 0; i < count; i++)
		if (!shadow_pass_access(shadow,
					variant == PAGED
						? translate(checker, summary->flags, raw[1 + i])
						: raw[1 + i],
					summary->needs[i], false))
			return false;
	return true;
}

static ALWAYS_INLINE bool pass_allocator_store(struct checker *checker, uint8_t *shadow,
					       uint32_t address, uint32_t needs)
{
	if (checker->heap.log.is_on)
		heap_see_store(&checker->heap, address);
	return shadow_pass_access(shadow, address, needs, true);
}

/*
 * An allocator may read all of its heap and copy what is undefined, so its loads are checked only
 * when a block is new. Its frames are left to stacks_define_allocator_frames.
 */
static ALWAYS_INLINE bool pass_allocator_stores(struct checker *checker, uint8_t *shadow,
						const struct block_summary *summary,
						const uint32_t *raw)
{
	for (uint64_t left = summary->stores; left; left &= left - 1) {
		size_t i = (size_t)__builtin_ctzll(left);

		if (!pass_allocator_store(checker, shadow,
					  translate(checker, summary->flags, raw[1 + i]),
					  summary->needs[i]))
			return false;
	}
	return true;
}

static ALWAYS_INLINE uint32_t missing_from_pair(const uint8_t *shadow, const uint32_t *needs,
						const uint32_t *addresses)
{
	return (needs[0] & ~load_le32(shadow + addresses[0])) |
	       (needs[1] & ~load_le32(shadow + addresses[1]));
}

/*
 * The host would mispredict the number of accesses as often as the guest's branches. So accesses
 * are taken in pairs, at least one pair, and the padding after the last needs no shadow bits.
 */
static ALWAYS_INLINE bool
finds_all_it_needs(const uint8_t *shadow, const struct block_summary *summary, const uint32_t *raw)
{
	uint32_t missing = missing_from_pair(shadow, summary->needs, raw + 1);

	for (size_t i = 2; i + 1 < tag_length(*raw); i += 2)
		missing |= missing_from_pair(shadow, summary->needs + i, raw + 1 + i);
	return !missing;
}

static ALWAYS_INLINE bool pass_accesses(struct checker *checker, uint8_t *shadow,
					struct block_summary *summary, const uint32_t *raw,
					enum loop_variant variant)
{
	if (variant == IN_ALLOCATOR)
		return pass_allocator_stores(checker, shadow, summary, raw);
	if (variant == PLAIN && !summary->backoff) {
		if (LIKELY(finds_all_it_needs(shadow, summary, raw)))
			return true;
		summary->backoff = UINT8_MAX;
	} else if (variant == PLAIN) {
		summary->backoff--;
	}
	return pass_each_access(checker, shadow, summary, raw, variant);
}

/* The next block's address, or UNKNOWN_PC. An allocator's events do not concern the model. */
static ALWAYS_INLINE uint32_t next_pc_at(struct block_summary *const *by_tag, const uint32_t *raw,
					 const uint32_t *end)
{
	while (UNLIKELY(raw < end && raw_is_event(raw) && event_is_of_allocator(raw[1])))
		raw += tag_length(*raw);
	return raw < end ? by_tag[tag_index(*raw)]->pc : UNKNOWN_PC;
}

static ALWAYS_INLINE void step_stack(struct checker *checker, uint8_t *shadow,
				     const struct block_effect *effect, uint32_t next_pc,
				     enum loop_variant variant)
{
	struct checked_stack *stack = checker->stacks.current;

	stack_touch(stack, checker->model.sp + (uint32_t)effect->lowest);
	model_step(&checker->model, effect, next_pc);
	if (variant != IN_ALLOCATOR && effect->transfer == TRANSFER_RETURN)
		stack_clear_below(stack, shadow, checker->model.sp);
}

static ALWAYS_INLINE bool pass_block(struct checker *checker, uint8_t *shadow,
				     struct block_summary *summary, const uint32_t *raw,
				     const uint32_t *end, enum loop_variant variant)
{
	const struct block_effect *effect = &summary->effect;
	uint32_t next_pc = UNKNOWN_PC;

	if (!effect->matters)
		return pass_accesses(checker, shadow, summary, raw, variant);
	if (effect->transfer > TRANSFER_CALL)
		next_pc = next_pc_at(checker->summaries.current.by_tag.items,
				     raw + tag_length(*raw), end);
	if (!model_can_step(&checker->model, effect, next_pc) ||
	    !pass_accesses(checker, shadow, summary, raw, variant))
		return false;
	step_stack(checker, shadow, effect, next_pc, variant);
	return true;
}

static __attribute__((noinline)) bool
pass_each_path_store(struct checker *checker, const struct path *path, const uint32_t *raw)
{
	const uint32_t logged = checker->heap.log.count;

	for (uint32_t i = 0; i < path->store_count; i++) {
		uint32_t address = translate(checker, path->flags, raw[path->store_offsets[i]]);

		if (!pass_allocator_store(checker, checker->shadow.bytes, address,
					  path->store_needs[i])) {
			checker->heap.log.count = logged;
			return false;
		}
	}
	return true;
}

static ALWAYS_INLINE bool pass_path_stores(struct checker *checker, const struct path *path,
					   const uint32_t *raw)
{
	const uint8_t *at = path->store_offsets, *end = at + path->store_count;
	uint8_t *shadow = checker->shadow.bytes;

	static_assert(PATH_STORES % WORDS_AT_ONCE == 0, "the last group is padded");
	if (UNLIKELY(!path->stores_plain_words || checker->heap.log.is_on))
		return pass_each_path_store(checker, path, raw);
	for (; at < end; at += WORDS_AT_ONCE)
		if (!shadow_pass_allocator_words(
			    shadow, (uint32_t[]){ raw[at[0]], raw[at[1]], raw[at[2]], raw[at[3]] }))
			return false;
	return true;
}

static ALWAYS_INLINE bool pass_path_events(const struct checker *checker, const struct path *path,
					   const uint32_t *raw)
{
	for (uint32_t i = 0; i < path->event_count; i++) {
		const uint32_t *event = raw + path->events[i].offset;

		if (!heap_ignores_event(&checker->heap.tracker, checker->heap.call, event[1],
					event + 2, path->events[i].pc))
			return false;
	}
	return true;
}

/* Passes whole paths of the running allocator. Returns where none starts, or holds. */
static __attribute__((noinline)) const uint32_t *
pass_paths(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	struct block_summary *const *by_tag = checker->summaries.current.by_tag.items;

	while (LIKELY(end - raw >= PATH_WORDS)) {
		struct block_summary *summary = by_tag[tag_index(*raw)];
		const struct path *path;
		uint32_t next_pc = UNKNOWN_PC;

		if (summary->slow_mask & SLOW_ALWAYS)
			break;
		path = path_tree_match(&summary->paths, by_tag, raw, checker->cores.count <= 1);
		if (UNLIKELY(!path || checker->slow_flags & path->slow_mask ||
			     !pass_path_events(checker, path, raw)))
			break;
		if (path->effect.transfer)
			next_pc = next_pc_at(by_tag, raw + path->words, end);
		if (UNLIKELY(!model_can_step(&checker->model, &path->effect, next_pc) ||
			     !pass_path_stores(checker, path, raw)))
			break;
		step_stack(checker, checker->shadow.bytes, &path->effect, next_pc, IN_ALLOCATOR);
		checker->slow_flags &= path->kept_flags;
		checker->last_pc = path->last_pc;
		checker->flags = path->flags;
		raw += path->words;
		if (raw_is_event(raw))
			break;
	}
	return raw;
}

/*
 * Returns the first block that needs the slow path, or an event, or `end`. In an allocator it
 * passes one block at most, since a path may start at the next.
 */
static ALWAYS_INLINE const uint32_t *pass_blocks(struct checker *checker, const uint32_t *raw,
						 const uint32_t *end, enum loop_variant variant)
{
	struct block_summary *const *by_tag = checker->summaries.current.by_tag.items;
	const struct block_summary *last = NULL;
	uint8_t *shadow = checker->shadow.bytes;
	uint64_t served = variant == IN_ALLOCATOR ? SERVED_IN_ALLOCATOR
			  : variant == PAGED	  ? SLOW_PAGING
						  : 0;
	uint64_t slow_flags = checker->slow_flags & ~served;

	while (raw < end) {
		struct block_summary *summary = by_tag[tag_index(*raw)];
		const struct block_effect *effect = &summary->effect;
		size_t length = tag_length(*raw);

		if (UNLIKELY(slow_flags & summary->slow_mask))
			break;

		/*
		 * The commonest blocks have their own branches, so that the host can start on the
		 * next tag before it has loaded this one's length.
		 */
		if (variant == PLAIN && !effect->matters && length == 1) {
			raw += 1;
		} else if (variant == PLAIN && !effect->matters && length == 2 &&
			   LIKELY(!(summary->needs[0] & ~load_le32(shadow + raw[1])))) {
			raw += 2;
		} else if (pass_block(checker, shadow, summary, raw, end, variant)) {
			raw += length;
		} else {
			break;
		}
		slow_flags &= summary->kept_flags;
		last = summary;
		if (variant == IN_ALLOCATOR)
			break;
	}
	checker->slow_flags &= slow_flags | served;
	if (last) {
		checker->last_pc = last->last_pc;
		checker->flags = last->flags;
	}
	return raw;
}

static __attribute__((noinline)) const uint32_t *
pass_plain_blocks(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	return pass_blocks(checker, raw, end, PLAIN);
}

static __attribute__((noinline)) const uint32_t *
pass_paged_blocks(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	return pass_blocks(checker, raw, end, PAGED);
}

static __attribute__((noinline)) const uint32_t *
pass_allocator_block(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	return pass_blocks(checker, raw, end, IN_ALLOCATOR);
}

static ALWAYS_INLINE const uint32_t *pass_allocator_blocks(struct checker *checker,
							   const uint32_t *raw, const uint32_t *end)
{
	for (;;) {
		const uint32_t *stop = pass_paths(checker, raw, end);

		if (LIKELY(stop >= end || raw_is_event(stop)))
			return stop;
		raw = pass_allocator_block(checker, stop, end);
		if (raw == stop)
			return raw;
	}
}

/* The summary of the ordinary block after an allocator's call or return at `raw`; or else NULL. */
static ALWAYS_INLINE const struct block_summary *
block_after_event(const struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	const struct block_summary *summary;

	if (end - raw <= RAW_EVENT_WORDS || !is_call_or_return(raw))
		return NULL;
	summary = checker->summaries.current.by_tag.items[tag_index(raw[RAW_EVENT_WORDS])];
	return summary->slow_mask & (SLOW_ALWAYS | SLOW_PAGING) ? NULL : summary;
}

/*
 * Does what check_until would for as long as the inner loop stops only for allocators' calls and
 * returns, since a guest may have one every few blocks.
 */
static __attribute__((noinline)) const uint32_t *
pass_allocator_calls(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	struct heap *heap = &checker->heap.tracker;
	const struct block_summary *summary;

	if (checker->is_pending || checker->checked_in_block || checker->pause.state ||
	    checker->cores.count > 1 || heap->news.seen)
		return raw;
	while ((summary = block_after_event(checker, raw, end))) {
		const struct heap_call *call;

		checker->flags = summary->flags;
		checker->pc = summary->pc;
		call = raw[1] == TRACE_CALL ? heap_see_call(heap, summary->pc, raw + 2)
					    : heap_see_return(heap, summary->pc, raw[2]);
		raw += RAW_EVENT_WORDS;
		set_allocator_call(checker, call);
		if (UNLIKELY(heap->out_of_memory || checker->out_of_memory || checker->pause.state))
			break;
		raw = call ? pass_allocator_blocks(checker, raw, end)
			   : pass_blocks(checker, raw, end, PLAIN);
	}
	checker->out_of_memory |= heap->out_of_memory;
	return raw;
}

static void apply_event(struct checker *checker, const uint32_t *raw)
{
	struct trace_event event = raw_event(raw);

	if (event.kind == TRACE_CORE) {
		checker->cores.traced = event.values[0];
		cores_select(checker, event.values[0]);
		return;
	}
	heap_see_event(&checker->heap.tracker, &event);
	core_races_see_event(checker->core_races, checker->cores.current, &event);
	checker->is_pending = true;
	if (event.kind == TRACE_MAP)
		checker->page_offsets[event.values[0] >> PAGE_BITS] =
			event.values[1] - event.values[0];
	if (event.kind == TRACE_EXCEPTION)
		stacks_see_exception(checker, &event);
	else
		model_see_event(&checker->model, &event);
}

/* Applies the event at `raw`, and perhaps more. Returns what is next. */
static const uint32_t *check_event(struct checker *checker, const uint32_t *raw,
				   const uint32_t *end)
{
	const uint32_t *next = pass_allocator_calls(checker, raw, end);

	if (next != raw)
		return next;
	if (event_is_of_allocator(raw[1]))
		heap_see_allocator_event(&checker->heap.tracker, raw[1], raw + 2);
	else
		apply_event(checker, raw);
	return raw + tag_length(*raw);
}

static void advance_to(struct checker *checker, uint64_t position)
{
	checker->position = position;
	if (UNLIKELY(checker->nulls.count) && position >= checker->nulls.deadline)
		nulls_judge(checker, false);
}

static void check_block(struct checker *checker, const struct raw_trace *trace, const uint32_t *raw)
{
	uint32_t index = tag_index(*raw);
	const struct trace_block *block = &trace->definitions[index];
	const struct block_summary *summary = checker->summaries.current.by_tag.items[index];
	uint32_t first = checker->checked_in_block, done;

	advance_to(checker, checker->piece_position + (uint64_t)(raw - trace->start));

	/* The code at 0 may be the program's own, so how it is reached matters each time. */
	if (summary == checker->summaries.unknown || !block->pc) {
		summary = summaries_bind(&checker->summaries, index, block);
		if (!summary) {
			checker->out_of_memory = true;
			return;
		}
		code_check_block(checker, block, first);
	}
	checker->checked_in_block = 0;
	checker->is_pending = true;
	checker->flags = block->flags;
	done = check_instructions(checker, block, summary->insns, raw + 1,
				  raw + 1 + summary->access_count, first);
	if (LIKELY(done == block->insn_count)) {
		stacks_end_block(checker, block, &summary->effect);
	} else {
		checker->checked_in_block = done;
		checker->pause.overshoot = block->insn_count - done;
	}
}

/* Checks the block at `raw`, and as many of those that start before `end` as the inner loop passes.
 */
static const uint32_t *check_blocks(struct checker *checker, const struct raw_trace *trace,
				    const uint32_t *raw, const uint32_t *end)
{
	if (checker->checked_in_block ||
	    check_arrival(checker, &trace->definitions[tag_index(*raw)]) || checker->pause.state)
		; /* The block is partly done, holds a delay slot, or ends at a finding. */
	else if (checker->slow_flags & SLOW_ALLOCATOR)
		raw = pass_allocator_blocks(checker, raw, end);
	else if (checker->flags & BLOCK_DMMU)
		raw = pass_paged_blocks(checker, raw, end);
	else
		raw = pass_plain_blocks(checker, raw, end);
	if (raw >= end || raw_is_event(raw))
		return raw;
	check_block(checker, trace, raw);
	return raw + tag_length(*raw);
}

/* As check_blocks, for one of several cores, whose checks never pause. */
static const uint32_t *check_turn(struct checker *checker, const struct raw_trace *trace,
				  const uint32_t *raw, const uint32_t *end)
{
	const uint32_t *stop;

	if (!checker->core_races)
		return check_blocks(checker, trace, raw, end);
	stop = core_races_follow(checker, trace, raw, end);
	while (raw < stop && !checker->out_of_memory)
		raw = check_blocks(checker, trace, raw, stop);
	if (raw >= end || raw_is_event(raw) || checker->out_of_memory)
		return raw;
	if (!checker->checked_in_block)
		check_arrival(checker, &trace->definitions[tag_index(*raw)]);
	core_races_report(checker);
	return check_blocks(checker, trace, raw, raw + tag_length(*raw));
}

/* Returns the first block or event that starts at `end` or after it, or after a pause. */
static const uint32_t *check_until(struct checker *checker, const struct raw_trace *trace,
				   const uint32_t *raw, const uint32_t *end)
{
	while (raw < end && !checker->out_of_memory) {
		if (UNLIKELY(checker->pause.state == PAUSE_REACHED) &&
		    (checker->pause.overshoot || !raw_is_event(raw)))
			break;
		if (raw_is_event(raw)) {
			raw = check_event(checker, raw, end);
		} else if (UNLIKELY(checker->cores.count > 1)) {
			raw = check_turn(checker, trace, raw, end);
		} else {
			raw = check_blocks(checker, trace, raw, end);
		}
	}
	return raw;
}

static void count_overshoot(struct pause *pause, const struct raw_trace *trace, const uint32_t *raw)
{
	for (; raw < trace->end; raw += tag_length(*raw))
		if (!raw_is_event(raw))
			pause->overshoot += trace->definitions[tag_index(*raw)].insn_count;
}

bool check_trace(void *self, const struct raw_trace *trace, uint64_t cycle)
{
	struct checker *checker = self;
	const struct trace_follower *follower = &checker->follower;
	size_t tail_words = min_u64(follower->tail_words, (size_t)(trace->end - trace->start));
	struct raw_trace checked = *trace;
	const uint32_t *tail;

	checker->cycle = cycle;
	cores_select(checker, checker->cores.traced);
	if (!summaries_reserve(&checker->summaries, trace->definition_count))
		checker->out_of_memory = true;
	tail = check_until(checker, trace, trace->start, trace->end - tail_words);
	checked.end = check_until(checker, trace, tail, trace->end);
	if (checked.end != trace->end) {
		count_overshoot(&checker->pause, trace, checked.end);
		tail = trace->start;
	}
	checker->piece_position += (uint64_t)(checked.end - trace->start);
	advance_to(checker, checker->piece_position);
	if (follower->see && !checker->out_of_memory &&
	    !follower->see(follower->self, &checked, tail))
		checker->out_of_memory = true;
	return !checker->out_of_memory;
}
