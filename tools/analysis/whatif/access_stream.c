#include "tools/analysis/whatif/access_stream.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"

/* How many words mor1kx has usually fetched ahead when an exception flushes its pipeline. */
enum { WORDS_PAST_INTERRUPT = 3, WORDS_PAST_FAULT = 1 };

enum { PERFORMANCE_COUNTERS = 8 };

static uint32_t enabling_flag(const struct access_stream *stream)
{
	return stream->kind->side == SIDE_CODE ? BLOCK_ICACHE : BLOCK_DCACHE;
}

static void describe_data(const struct access_stream *stream, const struct trace_block *block,
			  struct code_info *info)
{
	bool stores_allocate = timing_model(&stream->memsys->timing)->caches.write_allocate;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint8_t access = block->accesses[i];

		if (!access || (i + 1 == block->insn_count && block->flags & BLOCK_DATA_FAULT))
			continue;
		if (info->cache_is_on && (access & ACCESS_READ || stores_allocate))
			info->cached |= UINT64_C(1) << info->count;
		info->reads |= (uint64_t)(access & ACCESS_READ) << info->count++;
	}
}

/* The span is cut at the end of memory, which only a block of a damaged recording runs past. */
static void describe_fetches(const struct trace_block *block, struct code_info *info)
{
	uint64_t first = block->physical_pc;

	info->count = (uint8_t)(block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT));
	info->span.first = block->physical_pc;
	info->span.last = (uint32_t)min_u64(first + UINT64_C(4) * info->count - 4, UINT32_MAX);
}

/* If the recorded machine has no such cache, the simulated ones count as always enabled. */
static struct code_info describe_code(const struct access_stream *stream,
				      const struct trace_block *block)
{
	enum side side = stream->kind->side;
	struct code_info info = {
		.flags = block->flags,
		.cache_is_on = block->flags & enabling_flag(stream) ||
			       !memsys_cache(stream->memsys, side)->enabled,
		.owner = UNKNOWN_OWNER,
	};

	if (side == SIDE_CODE)
		describe_fetches(block, &info);
	else
		describe_data(stream, block, &info);
	return info;
}

/* Whether the block reads TTCR or a performance counter, through a constant SPR number. */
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

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct access_stream *stream = self;

	must_reserve(&stream->codes, chunk->code_count);
	stream->has_mmu_or_faults = false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct chunk_code *code = &chunk->codes[i];
		struct code_info info = describe_code(stream, &code->block);

		stream->codes.items[i] = info;
		stream->has_mmu_or_faults |= info.flags & (BLOCK_DMMU | BLOCK_DATA_FAULT);
		if (stream->kind->side == SIDE_CODE && !stream->reads_clock)
			stream->reads_clock = reads_clock(&code->block);
		stream->was_enabled |= info.cache_is_on;
		stream->accesses += (uint64_t)code->runs * (stream->kind->side == SIDE_CODE
								    ? code->block.insn_count
								    : code->access_count);
	}
}

static void flush(struct access_stream *stream)
{
	if (stream->kind->flush)
		stream->kind->flush(stream);
}

static void invalidate(struct access_stream *stream, enum invalidation what, uint32_t address)
{
	flush(stream);
	if (stream->sweep)
		sweep_invalidate(stream->sweep, what, address);
	if (stream->evictions)
		evictions_invalidate(stream->evictions, what, address);
}

/* Splits the steps where an interval of the working set ends. */
static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct access_stream *stream = self;
	struct working_set *set = stream->working_set;

	for (struct step_range part = range; part.first < range.end; part.first = part.end) {
		if (set && batch->cycles[part.first] >= set->interval_end) {
			flush(stream);
			working_set_advance(set, batch->cycles[part.first]);
		}
		part.end = range.end;
		while (set && part.end > part.first + 1 &&
		       batch->cycles[part.end - 1] >= set->interval_end)
			part.end--;
		stream->kind->consume(stream, batch, part);
	}
	stream->latest = batch_step(batch, stream->replay->chunk, range.end - 1).code->block;
	return range.end;
}

/*
 * Applies a TRACE_CACHE event. Without line operations, or with the cache off, a whole set is
 * dropped and nothing is prefetched.
 */
static void control_cache(struct access_stream *stream, uint32_t control, uint32_t address)
{
	bool acts_on_lines = timing_model(&stream->memsys->timing)->caches.line_operations &&
			     stream->latest.flags & enabling_flag(stream);

	if (!(control & CONTROL_DATA) != (stream->kind->side == SIDE_CODE))
		return;
	if (!(control & CONTROL_PREFETCH)) {
		invalidate(stream, acts_on_lines ? INVALIDATE_LINE : INVALIDATE_SET, address);
	} else if (acts_on_lines) {
		flush(stream);
		stream->kind->prefetch(stream, address);
	}
}

/* Wrong-path fetches before an exception. They belong to no block, so only the sweep sees them. */
static void fetch_past_exception(struct access_stream *stream, bool is_interrupt, uint32_t epcr)
{
	const struct trace_block *block = &stream->latest;
	uint32_t next = is_interrupt ? epcr : block->pc + 4 * block->insn_count;
	uint32_t words = is_interrupt ? WORDS_PAST_INTERRUPT : WORDS_PAST_FAULT;

	if (!timing_model(&stream->memsys->timing)->caches.wrong_path_fetches ||
	    !(block->flags & BLOCK_ICACHE) || block->flags & BLOCK_FETCH_FAULT)
		return;
	flush(stream);
	for (uint32_t i = 0; i < words; i++, next += 4)
		if (!(block->flags & BLOCK_IMMU) || !((next ^ block->pc) >> PAGE_BITS))
			sweep_use(stream->sweep,
				  &(uint32_t){ next - block->pc + block->physical_pc }, 1);
}

static void see_event(void *self, const struct trace_event *event)
{
	struct access_stream *stream = self;
	bool is_interrupt = event->values[0] == VECTOR_TICK || event->values[0] == VECTOR_INTERRUPT;

	if (event->kind == TRACE_CACHE)
		control_cache(stream, event->values[0], event->values[1]);
	if (event->kind != TRACE_EXCEPTION || stream->kind->side != SIDE_CODE)
		return;
	stream->interrupts += is_interrupt;
	fetch_past_exception(stream, is_interrupt, event->values[1]);
}

static void count_recorded_misses(struct access_stream *stream, const struct chunk *chunk)
{
	uint32_t what = CAUSE_COUNT + (stream->kind->side == SIDE_CODE ? EVENT_COUNTER_IMISS
								       : EVENT_COUNTER_DMISS);

	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct chunk_variant *variant = &chunk->variants[i];

		for (uint32_t j = 0; j < variant->charge_count; j++)
			if (variant->charges[j].what == what)
				stream->recorded_misses += (uint64_t)variant->charges[j].amount *
							   stream->replay->variants[i].runs;
	}
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct access_stream *stream = self;

	flush(stream);
	count_recorded_misses(stream, chunk);
}

static void finish(void *self)
{
	struct access_stream *stream = self;

	if (stream->sweep)
		sweep_drain(stream->sweep);
}

bool stream_attach(struct access_stream *stream, struct error *err)
{
	struct replay_observer observer = { .self = stream,
					    .needs_addresses = stream->kind->side == SIDE_DATA,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event,
					    .end_chunk = end_chunk,
					    .finish = finish };

	return replay_observe(stream->replay, &observer, err);
}
