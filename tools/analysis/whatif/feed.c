#include "tools/analysis/whatif/feed.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"

/* How far mor1kx has usually fetched when an exception flushes it. It depends on the stalls. */
enum { WORDS_PAST_INTERRUPT = 3, WORDS_PAST_FAULT = 1 };

enum { PERFORMANCE_COUNTERS = 8 };

static uint32_t enabling_flag(const struct feed *feed)
{
	return feed->kind->side == SIDE_CODE ? BLOCK_ICACHE : BLOCK_DCACHE;
}

static void plan_data(const struct feed *feed, const struct trace_block *block,
		      struct code_plan *plan)
{
	bool stores_allocate = timing_model(&feed->board.timing)->caches.write_allocate;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint8_t access = block->accesses[i];

		if (!access || (i + 1 == block->insn_count && block->flags & BLOCK_DATA_FAULT))
			continue;
		if (plan->cache_is_on && (access & ACCESS_READ || stores_allocate))
			plan->cached |= UINT64_C(1) << plan->count;
		plan->reads |= (uint64_t)(access & ACCESS_READ) << plan->count++;
	}
}

/* Only in a damaged recording does a block run past the end of memory. */
static void plan_fetches(const struct trace_block *block, struct code_plan *plan)
{
	uint64_t first = block->physical_pc;

	plan->count = (uint8_t)(block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT));
	plan->span.first = block->physical_pc;
	plan->span.last = (uint32_t)min_u64(first + UINT64_C(4) * plan->count - 4, UINT32_MAX);
}

/* On a machine without the cache, the question is what one would do if it were always on. */
static struct code_plan plan_code(const struct feed *feed, const struct trace_block *block)
{
	enum side side = feed->kind->side;
	struct code_plan plan = {
		.flags = block->flags,
		.cache_is_on = block->flags & enabling_flag(feed) ||
			       !board_cache(&feed->board, side)->enabled,
		.invalidates = !feed->board.context->tells_cache_control &&
			       board_invalidated_by(&feed->board, block) == side,
		.owner = UNKNOWN_OWNER,
	};

	if (side == SIDE_CODE)
		plan_fetches(block, &plan);
	else
		plan_data(feed, block, &plan);
	return plan;
}

/* A register's number is known if the block itself makes it from a constant. */
static bool reads_clock(const struct trace_block *block)
{
	bool holds_clock[GPR_COUNT] = { false };

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);
		bool names_clock = insn.immediate == SPR_TTCR ||
				   insn.immediate - SPR_PCCR0 < PERFORMANCE_COUNTERS;

		if (insn.opcode == OP_mfspr && (insn.a ? holds_clock[insn.a] : names_clock))
			return true;
		if (insn.opcode == OP_ori || insn.opcode == OP_addi)
			holds_clock[insn.d] = !insn.a && names_clock;
	}
	return false;
}

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct feed *feed = self;

	if (!bytes_reserve(&feed->plans, chunk->code_count * sizeof(struct code_plan)))
		return fail_no_memory(err);
	feed->guesses_invalidations = feed->has_mmu_or_faults = false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct chunk_code *code = &chunk->codes[i];
		struct code_plan plan = plan_code(feed, &code->block);

		feed_plans(feed)[i] = plan;
		feed->guesses_invalidations |= plan.invalidates;
		feed->has_mmu_or_faults |= plan.flags & (BLOCK_DMMU | BLOCK_DATA_FAULT);
		if (feed->kind->side == SIDE_CODE && !feed->reads_clock)
			feed->reads_clock = reads_clock(&code->block);
		feed->was_enabled |= plan.cache_is_on;
		feed->accesses += (uint64_t)code->runs * (feed->kind->side == SIDE_CODE
								  ? code->block.insn_count
								  : code->access_count);
	}
	return true;
}

static void catch_up(struct feed *feed)
{
	if (feed->kind->catch_up)
		feed->kind->catch_up(feed);
}

static void invalidate(struct feed *feed, enum invalidation what, uint32_t address)
{
	catch_up(feed);
	if (feed->sweep)
		sweep_invalidate(feed->sweep, what, address);
	if (feed->evictions)
		evictions_invalidate(feed->evictions, what, address);
}

static bool invalidates(const struct feed *feed, uint32_t variant)
{
	return feed_plans(feed)[feed->replay->variants[variant].code].invalidates;
}

/* The first steps, up to the end of the working set's interval or through an invalidation. */
static struct step_range first_piece(const struct feed *feed, const struct block_batch *batch,
				     struct step_range range)
{
	while (feed->working_set && range.end > range.first + 1 &&
	       batch->cycles[range.end - 1] >= feed->working_set->interval_end)
		range.end--;
	for (uint32_t i = range.first; feed->guesses_invalidations && i < range.end; i++)
		if (invalidates(feed, batch->variants[i]))
			range.end = i + 1;
	return range;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct feed *feed = self;

	for (struct step_range piece; range.first < range.end; range.first = piece.end) {
		uint64_t cycle = batch->cycles[range.first];

		if (feed->working_set && cycle >= feed->working_set->interval_end) {
			catch_up(feed);
			working_set_advance(feed->working_set, cycle);
		}
		piece = first_piece(feed, batch, range);
		feed->kind->take(feed, batch, piece);
		if (invalidates(feed, batch->variants[piece.end - 1]) &&
		    board_invalidate(&feed->board, feed->kind->side))
			invalidate(feed, INVALIDATE_ALL, 0);
	}
	feed->latest = batch_step(batch, feed->replay->chunk, range.end - 1).code->block;
	return range.end;
}

/* mor1kx drops the whole set and has no prefetch. The flat model's ways depend on SR. */
static void control_cache(struct feed *feed, uint32_t control, uint32_t address)
{
	bool acts_on_lines = timing_model(&feed->board.timing)->caches.line_operations &&
			     feed->latest.flags & enabling_flag(feed);

	if (!(control & CONTROL_DATA) != (feed->kind->side == SIDE_CODE))
		return;
	if (!(control & CONTROL_PREFETCH)) {
		invalidate(feed, acts_on_lines ? INVALIDATE_LINE : INVALIDATE_SET, address);
	} else if (acts_on_lines) {
		catch_up(feed);
		feed->kind->prefetch(feed, address);
	}
}

/* These words belong to no block that ran, so only the sweep is told. */
static void fetch_past_exception(struct feed *feed, bool is_interrupt, uint32_t epcr)
{
	const struct trace_block *block = &feed->latest;
	uint32_t next = is_interrupt ? epcr : block->pc + 4 * block->insn_count;
	uint32_t words = is_interrupt ? WORDS_PAST_INTERRUPT : WORDS_PAST_FAULT;

	if (!timing_model(&feed->board.timing)->caches.wrong_path_fetches ||
	    !(block->flags & BLOCK_ICACHE) || block->flags & BLOCK_FETCH_FAULT)
		return;
	catch_up(feed);
	for (uint32_t i = 0; i < words; i++, next += 4)
		if (!(block->flags & BLOCK_IMMU) || !((next ^ block->pc) >> PAGE_BITS))
			sweep_use(feed->sweep, &(uint32_t){ next - block->pc + block->physical_pc },
				  1);
}

static void see_event(void *self, const struct trace_event *event)
{
	struct feed *feed = self;
	bool is_interrupt = event->values[0] == VECTOR_TICK || event->values[0] == VECTOR_INTERRUPT;

	if (event->kind == TRACE_CACHE)
		control_cache(feed, event->values[0], event->values[1]);
	if (event->kind != TRACE_EXCEPTION || feed->kind->side != SIDE_CODE)
		return;
	feed->interrupts += is_interrupt;
	fetch_past_exception(feed, is_interrupt, event->values[1]);
}

static void count_recorded_misses(struct feed *feed, const struct chunk *chunk)
{
	uint32_t what = CAUSE_COUNT +
			(feed->kind->side == SIDE_CODE ? EVENT_COUNTER_IMISS : EVENT_COUNTER_DMISS);

	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct chunk_variant *variant = &chunk->variants[i];

		for (uint32_t j = 0; j < variant->charge_count; j++)
			if (variant->charges[j].what == what)
				feed->recorded_misses += (uint64_t)variant->charges[j].amount *
							 feed->replay->variants[i].runs;
	}
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct feed *feed = self;

	catch_up(feed);
	count_recorded_misses(feed, chunk);
	if ((feed->working_set && feed->working_set->out_of_memory) ||
	    (feed->evictions && feed->evictions->out_of_memory))
		return fail_no_memory(err);
	return true;
}

static bool finish(void *self, struct error *err)
{
	struct feed *feed = self;

	(void)err;
	if (feed->sweep)
		sweep_drain(feed->sweep);
	return true;
}

bool feed_attach(struct feed *feed, struct error *err)
{
	struct replay_observer observer = { .self = feed,
					    .needs_addresses = feed->kind->side == SIDE_DATA,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event,
					    .end_chunk = end_chunk,
					    .finish = finish };

	return replay_observe(feed->replay, &observer, err);
}

void feed_free(struct feed *feed)
{
	bytes_free(&feed->plans);
}
