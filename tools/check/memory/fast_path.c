/*
 * The checker's inner loop, which decides the speed of --check. It applies summaries (summary.h) to
 * shadow memory (shadow.h). A pass_ function fails or stops where the slow path is needed.
 */
#include <assert.h>

#include "tools/check/memory/checker.h"

/* The loop is compiled twice: for the usual case, and to serve the MMU and allocators too. */
enum loop_variant { PLAIN, GENERAL };

enum { EVERY_BYTE = 0x01010101 };

/* Sets bit 0 of each of four shadow bytes that is freed or in a heap block's margin. */
static ALWAYS_INLINE uint32_t bytes_off_heap(uint32_t states)
{
	static_assert(GUARD_FREED == 0xc0, "the guards of the heap have both top bits");
	return states >> 7 & states >> 6 & EVERY_BYTE;
}

/* Sets bit 0 of each of four shadow bytes that is new in a frame or heap block, or copied so. */
static ALWAYS_INLINE uint32_t bytes_that_are_new(uint32_t states)
{
	static_assert(UNDEFINED_NEW_FRAME == 0x10, "the reasons from this one on have its bit");
	return states >> 4 & states / SHADOW_WRITABLE & EVERY_BYTE;
}

/*
 * A store defines its bytes. An allocator may touch all of its heap, and may copy undefined bytes.
 * The shadow is written in aligned words, so that the host can forward them to later loads.
 */
static ALWAYS_INLINE bool pass_access(uint8_t *shadow, uint32_t address, uint32_t needs,
				      bool in_allocator)
{
	uint8_t *word = shadow + (address & ~3U);
	uint32_t states = load_le32(word);
	uint32_t off_heap = in_allocator ? bytes_off_heap(states) : 0;
	uint32_t granted = in_allocator ? off_heap * SHADOW_OPEN | bytes_that_are_new(states) : 0;
	uint32_t written;

	needs <<= address * 8 & 31;
	written = needs / SHADOW_WRITABLE & EVERY_BYTE;
	if (UNLIKELY(needs & ~(states | granted | written)))
		return false;
	if (written)
		store_le32(word, states | (written & ~off_heap) |
					 (written & off_heap) * UNDEFINED_RESERVED);
	return true;
}

/* After a failure part way, the slow path can repeat the earlier accesses without harm. */
static ALWAYS_INLINE bool pass_each_access(struct checker *checker, uint8_t *shadow,
					   const struct block_summary *summary, const uint32_t *raw,
					   enum loop_variant variant)
{
	bool in_allocator = variant == GENERAL && checker->slow_flags & SLOW_ALLOCATOR;
	size_t count = tag_length(*raw) - 1;

	for (size_t i = 0; i < count; i++) {
		uint32_t address = raw[1 + i];
		uint32_t needs = summary->needs[i];

		if (variant == GENERAL && summary->slow_mask & SLOW_PAGING)
			address += checker->page_offsets[address >> PAGE_BITS];
		if (variant == GENERAL && checker->heap.logs_stores && needs & SHADOW_WRITABLE)
			heap_see_store(&checker->heap, address);
		if (!pass_access(shadow, address, needs, in_allocator))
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
	if (variant == PLAIN && !summary->backoff) {
		if (LIKELY(finds_all_it_needs(shadow, summary, raw)))
			return true;
		summary->backoff = UINT8_MAX;
	} else if (variant == PLAIN) {
		summary->backoff--;
	}
	return pass_each_access(checker, shadow, summary, raw, variant);
}

static ALWAYS_INLINE bool stays_in_known_stack(const struct stack_checker *stacks,
					       const struct block_summary *summary)
{
	const struct checked_stack *stack = stacks->current;

	return stacks->sp + (uint32_t)summary->lowest >= stack->low && stack->top != stack->last;
}

static ALWAYS_INLINE void apply_to_stack(struct stack_checker *stacks, uint8_t *shadow,
					 const struct block_summary *summary)
{
	struct checked_stack *stack = stacks->current;

	stack_touch(stack, stacks->sp + (uint32_t)summary->lowest);
	stacks->sp += (uint32_t)summary->move;
	if (summary->jump.kind == JUMP_CALL)
		stack_push_call(stack, summary->jump.pc, stacks->sp);
	else if (summary->jump.kind == JUMP_RETURN)
		stack_return(stack, shadow, stacks->sp);
}

/* Returns the first block that needs the slow path, or an event, or `end`. */
static ALWAYS_INLINE const uint32_t *pass_blocks(struct checker *checker, const uint32_t *raw,
						 const uint32_t *end, enum loop_variant variant)
{
	struct block_summary *const *by_tag = checker->summaries.by_tag.items;
	const struct block_summary *last = NULL;
	uint8_t *shadow = checker->shadow.bytes;
	uint64_t served = variant == GENERAL ? SLOW_ALLOCATOR | SLOW_PAGING : 0;
	uint64_t slow_flags = checker->slow_flags & ~served;

	for (; raw < end; raw += tag_length(*raw)) {
		struct block_summary *summary = by_tag[tag_index(*raw)];

		if (UNLIKELY(slow_flags & summary->slow_mask) ||
		    (summary->uses_stack && !stays_in_known_stack(&checker->stacks, summary)) ||
		    !pass_accesses(checker, shadow, summary, raw, variant))
			break;
		if (summary->uses_stack)
			apply_to_stack(&checker->stacks, shadow, summary);
		slow_flags &= summary->kept_flags;
		last = summary;
	}
	checker->slow_flags &= slow_flags | served;
	if (last) {
		checker->last_pc = last->last_pc;
		checker->flags = last->slow_mask & SLOW_PAGING ? BLOCK_DMMU : 0;
	}
	return raw;
}

static __attribute__((noinline)) const uint32_t *
pass_plain_blocks(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	return pass_blocks(checker, raw, end, PLAIN);
}

static __attribute__((noinline)) const uint32_t *
pass_any_blocks(struct checker *checker, const uint32_t *raw, const uint32_t *end)
{
	return pass_blocks(checker, raw, end, GENERAL);
}

static void apply_event(struct checker *checker, const uint32_t *raw)
{
	struct trace_event event = raw_event(raw);

	if (event.kind == TRACE_MAP)
		checker->page_offsets[event.values[0] >> PAGE_BITS] =
			event.values[1] - event.values[0];
}

static void check_block(struct checker *checker, const struct raw_trace *trace, const uint32_t *raw)
{
	uint32_t index = tag_index(*raw);
	const struct trace_block *block = &trace->definitions[index];
	const struct block_summary *summary = checker->summaries.by_tag.items[index];
	uint32_t first = checker->checked_in_block;

	if (summary == checker->summaries.unknown) {
		summary = summaries_bind(&checker->summaries, index, block);
		if (!summary) {
			checker->out_of_memory = true;
			return;
		}
		code_check_block(checker, block, first);
	}
	checker->checked_in_block = 0;
	check_instructions(checker, block, summary->insns, raw + 1, first);
}

void check_trace(struct checker *checker, const struct raw_trace *trace)
{
	const uint32_t *raw = trace->start;

	if (!summaries_reserve(&checker->summaries, trace->definition_count))
		checker->out_of_memory = true;
	while (raw < trace->end && !checker->out_of_memory) {
		if (checker->checked_in_block)
			; /* The next block is partly done. */
		else if (checker->slow_flags & SLOW_ALLOCATOR || checker->flags & BLOCK_DMMU)
			raw = pass_any_blocks(checker, raw, trace->end);
		else
			raw = pass_plain_blocks(checker, raw, trace->end);
		if (raw == trace->end)
			return;
		if (raw_is_event(raw))
			apply_event(checker, raw);
		else
			check_block(checker, trace, raw);
		raw += tag_length(*raw);
	}
}
