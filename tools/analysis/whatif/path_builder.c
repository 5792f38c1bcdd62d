#include "tools/analysis/whatif/path_builder.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/pipeline.h"
#include "support/trace/block.h"
#include "support/trace/column.h"
#include "support/trace/values.h"
#include "tools/analysis/calls/masks.h"
#include "tools/analysis/common/alloc.h"

/* No instruction lies at an odd address. */
enum { NO_TARGET = 1, COPIED_PADDRS = 8 };

enum branch_place { BRANCH_NONE, BRANCH_WITH_SLOT, BRANCH_WITHOUT_SLOT };

/* What the builder works out once for each code of a chunk, when it first keeps it. */
struct chunk_step_facts {
	uint32_t step, pc, target;
	uint8_t insn_count, access_count;
	uint8_t branch; /* enum branch_place */
	bool is_known;
	bool sets_mask; /* its last instruction may turn interrupts on */
	bool is_quick;	/* keep_quick_steps can take it */
	bool is_plain;	/* its addresses are physical */
};

/* A serial shifter's operand is not recorded, but the stalls of each variant tell it. */
static bool tells_variants_apart(const struct path_builder *builder)
{
	return builder->memsys->timing.shifter == SHIFTER_SERIAL;
}

static void add_shifts(const struct path_builder *builder, struct path_code *code,
		       const struct trace_block *block)
{
	for (uint32_t i = 0; i < block->charge_count; i++) {
		const struct charge *charge = &block->charges[i];
		struct insn insn = decode(block->words[charge->insn]);

		if (charge->what == CAUSE_MULDIV &&
		    timing_needs_operand(&builder->memsys->timing, &insn))
			code->insns[charge->insn].shift = (uint16_t)min_u64(charge->amount - 1, 31);
	}
}

static bool block_may_read_clock(const struct trace_block *block)
{
	struct known values[GPR_COUNT] = { known(0) };

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		if (insn_may_read_clock(&insn, values[insn.a]))
			return true;
		if (insn.d && insn_info(&insn)->format & OPERAND_D)
			values[insn.d] =
				insn_fold(&insn, block->pc + 4 * i, values[insn.a], values[insn.b]);
	}
	return false;
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct path_builder *builder = self;

	builder->facts.count = 0;
	must_extend(&builder->facts,
		    tells_variants_apart(builder) ? chunk->variant_count : chunk->code_count);
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;
		bool faults = block->flags & BLOCK_FETCH_FAULT;

		builder->may_be_steered |= block_may_read_clock(block);
		builder->translated |= block->pc != block->physical_pc && !faults;
		path_codes_set_words(&builder->codes, block->physical_pc, block->words,
				     block->insn_count - faults);
	}
}

static void find_branch(struct chunk_step_facts *facts, const struct trace_block *block)
{
	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		if (insn_info(&insn)->opclass != OPCLASS_BRANCH)
			continue;
		facts->target = block->pc + 4 * i + insn.immediate;
		facts->branch = i + 1 < block->insn_count || block->flags & BLOCK_NO_DELAY_SLOT
					? BRANCH_WITH_SLOT
					: BRANCH_WITHOUT_SLOT;
	}
}

static void describe(struct path_builder *builder, struct chunk_step_facts *facts, uint32_t variant)
{
	const struct chunk_code *code = builder->replay->chunk->variants[variant].code;
	const struct trace_block with_stalls = chunk_block(builder->replay->chunk, variant);
	const struct trace_block *block = &with_stalls;
	union path_code_buffer kept = { .code = { CODE_BLOCK, block->pc, block->physical_pc,
						  block->flags, .insn_count = block->insn_count,
						  .operand_count = code->access_count } };

	for (uint32_t i = 0; i < block->insn_count; i++)
		kept.code.insns[i] =
			(struct path_insn){ decode(block->words[i]), block->accesses[i], 0 };
	if (tells_variants_apart(builder))
		add_shifts(builder, &kept.code, block);
	facts->step = path_codes_add(&builder->codes, &kept.code) << STEP_SHIFT;
	facts->pc = block->pc;
	facts->insn_count = (uint8_t)block->insn_count;
	facts->access_count = (uint8_t)code->access_count;
	facts->is_plain = !(block->flags & BLOCK_DMMU);
	facts->sets_mask = word_sets_mask(block->words[block->insn_count - 1]);
	facts->is_known = true;
	facts->target = NO_TARGET;
	find_branch(facts, block);
	facts->is_quick =
		facts->is_plain && !facts->sets_mask && facts->branch != BRANCH_WITHOUT_SLOT;
}

static uint32_t mapped_paddr(const struct path_builder *builder, uint32_t address)
{
	uint32_t physical;
	bool cached = replay_physical(builder->replay, BLOCK_DMMU, address, &physical) &&
		      replay_may_cache(builder->replay, BLOCK_DMMU, address);

	return (physical & ~3U) | (cached ? 0 : PADDR_UNCACHED);
}

/* Control goes on at `pc`. */
static ALWAYS_INLINE void resolve_branch(struct path_builder *builder, uint32_t pc)
{
	struct open_branch *branch = &builder->branch;

	if (UNLIKELY(branch->awaits_slot)) {
		branch->awaits_slot = false;
	} else if (branch->step && builder->open) {
		builder->open->items[branch->step - 1] |= pc == branch->target ? STEP_TAKEN : 0;
		branch->step = 0;
	}
}

/* Format 2 has no masks, so there any write may have turned interrupts on. */
static void see_mask(struct path_builder *builder, const struct block_batch *batch, uint32_t step)
{
	const struct chunk_code *code =
		builder->replay->chunk->variants[batch->variants[step]].code;
	const uint32_t mask = batch_values(batch, step)[code->value_count - 1];
	const bool enables = mask != 0;

	if (mask & SR_TEE)
		pacing_see_ticks_enabled(&builder->pacing);
	builder->may_be_steered |= enables;
	if (enables || !replay_has_masks(builder->replay))
		builder->handler_bit = 0;
}

static ALWAYS_INLINE void keep_block(struct path_builder *builder,
				     const struct chunk_step_facts *facts,
				     const struct batch_access *accesses)
{
	struct path *path = builder->open;
	uint32_t *to;

	must_reserve(path, path->count + 1 + BLOCK_MAX_INSNS);
	to = path->items + path->count;
	*to++ = facts->step | builder->handler_bit | builder->core_bits;
	for (uint32_t i = 0; i < facts->access_count; i++) {
		to[i] = facts->is_plain ? plain_paddr(accesses[i].address)
					: mapped_paddr(builder, accesses[i].address);
		builder->highest_paddr =
			to[i] > builder->highest_paddr ? to[i] : builder->highest_paddr;
	}
	builder->last_block = path->count + 1;
	path->count += 1U + facts->access_count;
	if (facts->branch)
		builder->branch = (struct open_branch){ builder->last_block, facts->target,
							facts->branch == BRANCH_WITHOUT_SLOT };
}

/* Returns the highest. */
VECTORISED static uint32_t make_plain_paddrs(uint32_t *restrict paddrs,
					     const struct batch_access *accesses, size_t count)
{
	uint32_t highest = 0;

	for (size_t i = 0; i < count; i++) {
		paddrs[i] = plain_paddr(accesses[i].address);
		highest = paddrs[i] > highest ? paddrs[i] : highest;
	}
	return highest;
}

static ALWAYS_INLINE struct chunk_step_facts *facts_of(const struct path_builder *builder,
						       uint32_t variant, bool by_variant)
{
	return &builder->facts
			.items[by_variant ? variant : builder->replay->variants[variant].code];
}

/*
 * What see_steps does, for the ordinary blocks of one core, with no branch that follows the
 * guest's. `paddrs` are those of the batch, with room to be read beyond. Returns the first step
 * that is left.
 */
static uint32_t keep_quick_steps(struct path_builder *builder, const struct block_batch *batch,
				 struct step_range range, const uint32_t *paddrs)
{
	struct path *path = builder->open;
	const bool by_variant = tells_variants_apart(builder);
	const uint32_t bits = builder->handler_bit;
	uint32_t target = builder->branch.step ? builder->branch.target : NO_TARGET, i, *to, *last;
	int64_t left = builder->instructions_left;

	must_reserve(path,
		     path->count + BATCH_STEPS + BATCH_ACCESSES + 2 * (size_t)BLOCK_MAX_INSNS);
	to = path->items + path->count;
	*to = 0;
	last = builder->branch.step ? &path->items[builder->branch.step - 1] : to;
	for (i = range.first; i < range.end && left > 0; i++) {
		const struct chunk_step_facts facts =
			*facts_of(builder, batch->variants[i], by_variant);
		const uint32_t *from = paddrs + batch->first_access[i];

		if (UNLIKELY(!facts.is_quick))
			break;
		*last |= facts.pc == target ? STEP_TAKEN : 0;
		last = to;
		*to++ = facts.step | bits;
		memcpy(to, from, COPIED_PADDRS * sizeof(*to));
		if (UNLIKELY(facts.access_count > COPIED_PADDRS))
			for (uint32_t at = COPIED_PADDRS; at < facts.access_count;
			     at += COPIED_PADDRS)
				memcpy(to + at, from + at, COPIED_PADDRS * sizeof(*to));
		to += facts.access_count;
		target = facts.target;
		left -= facts.insn_count;
	}
	if (i == range.first)
		return i;
	path->count = (size_t)(to - path->items);
	builder->instructions_left = left;
	builder->last_block = (size_t)(last - path->items) + 1;
	builder->branch = (struct open_branch){ target == NO_TARGET ? 0 : builder->last_block,
						target, false };
	return i;
}

static void close_window(struct path_builder *builder)
{
	struct path *path = builder->open;

	builder->may_be_steered |= builder->highest_paddr >= builder->memsys->first_device;
	if (path && builder->may_be_steered && !builder->handoffs &&
	    path->count > builder->window_start)
		pacing_see_window(
			&builder->pacing,
			(struct path_window){ path->items + builder->window_start,
					      (uint32_t)(path->count - builder->window_start) });
	else if (builder->has_window)
		pacing_skip(&builder->pacing,
			    (uint64_t)(WINDOW_INSTRUCTIONS - builder->instructions_left));
}

/* The places of other cores' last steps hold only while the same path grows. */
static void leave_path(struct path_builder *builder)
{
	builder->has_gaps |= !builder->open;
	for (struct paused_path *at = builder->paused; at < builder->paused + MAX_CORES; at++) {
		at->last_block = at->branch.step = 0;
		if (!builder->open)
			*at = (struct paused_path){ 0 };
	}
}

static void next_window(struct path_builder *builder, uint64_t cycle)
{
	const struct path *last = builder->open;

	close_window(builder);
	builder->first_cycle = builder->has_window ? builder->first_cycle : cycle;
	builder->has_window = true;
	builder->instructions_left = WINDOW_INSTRUCTIONS;
	builder->last_block = builder->skipped.count = 0;
	builder->handler_bit = builder->open ? builder->handler_bit : 0;
	builder->window_cycle = cycle;
	builder->open = builder->open_window(builder->self);
	if (builder->handoffs && (builder->open != last || !last || !last->count))
		leave_path(builder);
	else if (!builder->open && builder->may_be_steered)
		builder->open = &builder->skipped;
	builder->window_start = builder->open ? builder->open->count : 0;
}

/* Skips a batch between windows. False, having done nothing, if the next window may start in it. */
static bool skip_batch(struct path_builder *builder, const struct block_batch *batch)
{
	const struct chunk_variant *variants = builder->replay->chunk->variants;
	int64_t left = builder->instructions_left;

	for (uint32_t i = 0; i < batch->distinct_count; i++)
		left -= (int64_t)batch->distinct[i].runs *
			variants[batch->distinct[i].variant].code->block.insn_count;
	if (left >= 0)
		builder->instructions_left = left;
	return left >= 0;
}

static bool is_watched(const struct path_builder *builder)
{
	return builder->see_block && builder->open != &builder->skipped;
}

static ALWAYS_INLINE void see_step(struct path_builder *builder, const struct block_batch *batch,
				   uint32_t i, bool by_variant)
{
	struct chunk_step_facts *facts = facts_of(builder, batch->variants[i], by_variant);

	if (UNLIKELY(!facts->is_known))
		describe(builder, facts, batch->variants[i]);
	resolve_branch(builder, facts->pc);
	if (UNLIKELY(builder->instructions_left <= 0) && !builder->branch.step)
		next_window(builder, batch->cycles[i]);
	builder->instructions_left -= facts->insn_count;
	if (!builder->open)
		return;
	keep_block(builder, facts, batch_accesses(batch, i));
	if (UNLIKELY(builder->handoffs))
		handoffs_see_block(builder->handoffs, builder->open, builder->last_block - 1,
				   (struct range){ batch->cycles[i], batch->cycles[i + 1] });
	if (UNLIKELY(facts->sets_mask))
		see_mask(builder, batch, i);
	if (is_watched(builder)) {
		struct replay_step step = batch_step(batch, builder->replay->chunk, i);

		builder->see_block(builder->watcher, &step);
	}
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct path_builder *builder = self;
	const bool by_variant = tells_variants_apart(builder);
	const uint32_t first = batch->first_access[range.first];
	uint32_t paddrs[BATCH_ACCESSES + BLOCK_MAX_INSNS + COPIED_PADDRS];
	bool is_quick;

	if (!builder->open && batch_is_whole(batch, range) && skip_batch(builder, batch))
		return range.end;
	is_quick = builder->open && !builder->handoffs &&
		   facts_of(builder, batch->variants[range.first], by_variant)->is_quick;
	if (is_quick)
		builder->highest_paddr = (uint32_t)max_u64(
			builder->highest_paddr,
			make_plain_paddrs(paddrs + first, batch->accesses + first,
					  batch->first_access[range.end] - first));
	for (; range.first < range.end; range.first++) {
		if (is_quick && builder->open && !builder->branch.awaits_slot &&
		    !is_watched(builder))
			range.first = keep_quick_steps(builder, batch, range, paddrs);
		if (range.first < range.end)
			see_step(builder, batch, range.first, by_variant);
	}
	return range.end;
}

static const struct path_code *last_block(const struct path_builder *builder)
{
	return builder->last_block
		       ? step_code(&builder->codes, builder->open->items[builder->last_block - 1])
		       : builder->last_code;
}

/* Gives the last block a code that tells how it ended. An `spr` needs an operand to be added. */
static void end_last_block(struct path_builder *builder, uint32_t exception, uint32_t spr)
{
	uint32_t *step = &builder->open->items[builder->last_block - 1];
	union path_code_buffer ended;

	memcpy(&ended, last_block(builder), path_code_size(last_block(builder)));
	ended.code.exception = exception;
	ended.code.spr = spr;
	ended.code.operand_count += spr != 0;
	*step = path_codes_add(&builder->codes, &ended.code) << STEP_SHIFT |
		*step % (1 << STEP_SHIFT);
}

static void add_step(struct path_builder *builder, const struct path_code *code)
{
	must_push(builder->open, path_codes_add(&builder->codes, code) << STEP_SHIFT |
					 builder->handler_bit | builder->core_bits);
}

static void add_pause(struct path_builder *builder, enum code_kind kind, uint32_t first,
		      uint32_t second)
{
	add_step(builder, &(struct path_code){ kind, .operand_count = 2 });
	must_push(builder->open, first);
	must_push(builder->open, second);
}

/* The flushed instruction is the one at EPCR, or the delay slot of a jump there. */
static void add_interrupt(struct path_builder *builder, uint32_t vector, uint32_t epcr)
{
	const struct path_code *last = last_block(builder);
	uint32_t end = last->pc + 4 * last->insn_count;
	const struct insn *final = &last->insns[last->insn_count - 1].decoded;
	uint32_t pc = epcr == end - 4 && insn_is_jump(final) ? end : epcr;
	union path_code_buffer flushed = {
		.code = { CODE_INTERRUPT, pc, pc - last->pc + last->physical_pc,
			  last->flags & ~(uint32_t)(BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT), vector,
			  .insn_count = 1 }
	};

	flushed.code.insns[0].decoded =
		decode(path_codes_word(&builder->codes, flushed.code.physical_pc));
	add_step(builder, &flushed.code);
}

static void see_exception(struct path_builder *builder, uint32_t vector, uint32_t epcr)
{
	resolve_branch(builder, epcr);
	builder->branch = (struct open_branch){ 0 };
	if (vector_is_interrupt(vector))
		builder->handler_bit = vector == VECTOR_TICK ? STEP_IN_TICK : STEP_IN_INTERRUPT;
	if (vector_is_interrupt(vector) && builder->handoffs)
		handoffs_see_interrupt(builder->handoffs, builder->open, builder->replay->core,
				       vector, builder->replay->cycle);
	if (vector_is_interrupt(vector))
		add_interrupt(builder, vector, epcr);
	else if (builder->last_block && !last_block(builder)->spr)
		end_last_block(builder, vector, 0);
}

static void see_cache_control(struct path_builder *builder, uint32_t control, uint32_t address)
{
	static const uint32_t registers[] = { [0] = SPR_ICBIR,
					      [CONTROL_DATA] = SPR_DCBIR,
					      [CONTROL_PREFETCH] = SPR_ICBPR,
					      [CONTROL_DATA | CONTROL_PREFETCH] = SPR_DCBPR };
	const struct path_code *last = last_block(builder);

	/* Only in a damaged recording does anything come between the block and this event. */
	if (!builder->last_block || last->spr ||
	    builder->last_block + last->operand_count != builder->open->count)
		return;
	end_last_block(builder, 0, registers[control % ARRAY_LENGTH(registers)]);
	must_push(builder->open, address);
}

static void see_sleep(struct path_builder *builder, const struct trace_event *event)
{
	const uint64_t woke = builder->replay->cycle;

	if (builder->handoffs)
		handoffs_see_sleep(builder->handoffs, builder->open, builder->replay->core,
				   (struct range){ woke - trace_idle_cycles(event), woke });
	add_pause(builder, CODE_SLEEP, event->values[0], event->values[1]);
}

static void change_core(struct path_builder *builder)
{
	const struct replay *replay = builder->replay;
	const struct paused_path *next = &builder->paused[replay->core];

	builder->paused[replay->last_core] =
		(struct paused_path){ builder->handler_bit, builder->last_block, builder->branch,
				      builder->open ? last_block(builder) : NULL };
	builder->handler_bit = next->handler_bit;
	builder->last_block = next->last_block;
	builder->branch = next->branch;
	builder->last_code = next->last_code;
	builder->core_bits = replay->core << STEP_CORE_SHIFT;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct path_builder *builder = self;
	const uint32_t *values = event->values;

	if (event->kind == TRACE_IDLE)
		builder->idle_cycles += trace_idle_cycles(event);
	if (event->kind == TRACE_EXCEPTION && vector_is_interrupt(values[0])) {
		builder->interrupts++;
		builder->ticks += values[0] == VECTOR_TICK;
		builder->may_be_steered = true;
	}
	if (event->kind == TRACE_CORE)
		change_core(builder);
	if (!builder->open || !last_block(builder))
		return;
	if (event->kind == TRACE_EXCEPTION)
		see_exception(builder, values[0], values[1]);
	else if (event->kind == TRACE_CACHE)
		see_cache_control(builder, values[0], values[1]);
	else if (event->kind == TRACE_IDLE)
		see_sleep(builder, event);
	else if (event->kind == TRACE_DMA)
		add_pause(builder, CODE_DMA, values[0], values[1] / 4 + (values[1] % 4 != 0));
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct path_builder *builder = self;

	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct totals once = trace_block_totals(&block, 0, block.insn_count);

		totals_add(&builder->totals, &once, builder->replay->variants[i].runs);
	}
}

static void finish_cores(struct path_builder *builder)
{
	struct run_end end = handoffs_finish(builder->handoffs,
					     builder->open ? builder->open : &builder->skipped);

	if (builder->has_gaps)
		end.cycle = replay_elapsed(builder->replay);
	end.cycle -= min_u64(end.cycle, builder->first_cycle);
	end.paced_until -= min_u64(end.paced_until, builder->first_cycle);
	builder->end = end;
}

static void finish(void *self)
{
	struct path_builder *builder = self;

	close_window(builder);
	pacing_finish(&builder->pacing);
	if (builder->handoffs)
		finish_cores(builder);
}

static void add_program(struct path_codes *codes, struct image *image)
{
	uint32_t count = 0;
	const struct code_section *sections = image ? image_code_sections(image, &count) : NULL;

	for (uint32_t i = 0; i < count; i++) {
		const struct code_section *section = &sections[i];
		uint32_t word_count = section->executable ? section->size / 4 : 0;
		uint32_t *words = must_calloc(word_count, sizeof(*words));

		for (uint32_t j = 0; j < word_count; j++)
			words[j] = load_be32(section->bytes + (size_t)4 * j);
		path_codes_set_words(codes, section->load_address, words, word_count);
		free(words);
	}
}

bool path_builder_attach(struct path_builder *builder, struct replay *replay, struct error *err)
{
	struct replay_observer observer = { .self = builder,
					    .needs_addresses = true,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event,
					    .end_chunk = end_chunk,
					    .finish = finish };

	if (!recording_load_image(replay->recording, err))
		return false;
	builder->replay = replay;
	if (replay_has_cores(replay))
		builder->handoffs = handoffs_create(&builder->codes, builder->memsys);
	pacing_init(&builder->pacing, &builder->codes, builder->memsys);
	add_program(&builder->codes, replay->recording->image);
	return replay_observe(replay, &observer, err);
}

void path_builder_free(struct path_builder *builder)
{
	path_codes_free(&builder->codes);
	vector_free(&builder->facts);
	path_free(&builder->skipped);
	pacing_free(&builder->pacing);
	handoffs_destroy(builder->handoffs);
}
