#include "tools/analysis/whatif/sample.h"

#include "tools/analysis/common/alloc.h"

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct run_sample *sample = self;

	sample->code_numbers.count = 0;
	must_extend(&sample->code_numbers, chunk->code_count);
}

static struct timed_insn describe(const struct trace_block *block, uint32_t index)
{
	struct insn insn = decode(block->words[index]);
	uint32_t faults = BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT;
	struct timed_insn timed =
		plain_timed_insn(&insn, block->pc + 4 * index, block->physical_pc + 4 * index,
				 block->flags & ~faults);

	timed.accessed = block->accesses[index] &&
			 !(index + 1 == block->insn_count && block->flags & BLOCK_DATA_FAULT);
	timed.taken = insn_info(&insn)->opclass == OPCLASS_BRANCH;
	if (insn.opcode == OP_sys)
		timed.exception = VECTOR_SYSCALL;
	return timed;
}

static uint32_t intern_code(struct run_sample *sample, const struct chunk_code *code)
{
	const struct trace_block *block = &code->block;
	union {
		struct sampled_code code;
		uint8_t room[sizeof(struct sampled_code) +
			     BLOCK_MAX_INSNS * sizeof(struct sampled_insn)];
	} kept = { .code = { block->pc, block->physical_pc, block->flags, block->insn_count,
			     code->access_count } };

	for (uint32_t i = 0; i < block->insn_count; i++)
		kept.code.insns[i] =
			(struct sampled_insn){ describe(block, i), block->accesses[i] };
	return must_intern(&sample->codes, &kept,
			   sizeof(kept.code) + block->insn_count * sizeof(struct sampled_insn));
}

static void keep_block(struct run_sample *sample, const struct replay_step *step)
{
	const struct chunk_code *code = step->code;
	uint32_t *number = &sample->code_numbers.items[code - sample->replay->chunk->codes];
	uint32_t physical;

	if (!*number)
		*number = intern_code(sample, code) + 1;
	must_push(sample->open, *number - 1);
	for (uint32_t i = 0; i < code->access_count; i++) {
		bool cached = replay_physical(sample->replay, code->block.flags,
					      step->accesses[i].address, &physical) &&
			      memsys_caches_data(sample->memsys, code->block.flags, physical) &&
			      replay_may_cache(sample->replay, code->block.flags,
					       step->accesses[i].address);

		must_push(sample->open, (physical & ~3U) | (cached ? 0 : PADDR_UNCACHED));
	}
}

static void drop_every_other_window(struct run_sample *sample)
{
	for (uint32_t i = 1; i < SAMPLE_MAX_WINDOWS; i++) {
		if (i % 2)
			vector_free(&sample->windows[i]);
		else
			sample->windows[i / 2] = sample->windows[i];
		sample->windows[i] = (struct sample_window){ 0 };
	}
	sample->window_count = SAMPLE_MAX_WINDOWS / 2;
	sample->doublings++;
}

static void next_window(struct run_sample *sample)
{
	sample->instructions_left = SAMPLE_WINDOW_INSTRUCTIONS;
	sample->open = NULL;
	if (sample->windows_passed++ % (UINT64_C(1) << sample->doublings))
		return;
	if (sample->window_count == SAMPLE_MAX_WINDOWS)
		drop_every_other_window(sample);
	sample->open = &sample->windows[sample->window_count++];
}

/* Skips a batch between windows. False, having done nothing, if the next window may start in it. */
static bool skip_batch(struct run_sample *sample, const struct block_batch *batch)
{
	const struct chunk_variant *variants = sample->replay->chunk->variants;
	int64_t left = sample->instructions_left;

	for (uint32_t i = 0; i < batch->distinct_count; i++)
		left -= (int64_t)batch->distinct[i].runs *
			variants[batch->distinct[i].variant].code->block.insn_count;
	if (left >= 0)
		sample->instructions_left = left;
	return left >= 0;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct run_sample *sample = self;

	if (!sample->open && batch_is_whole(batch, range) && skip_batch(sample, batch))
		return range.end;
	for (uint32_t i = range.first; i < range.end; i++) {
		struct replay_step step = batch_step(batch, sample->replay->chunk, i);

		if (UNLIKELY(sample->instructions_left <= 0))
			next_window(sample);
		sample->instructions_left -= step.code->block.insn_count;
		if (sample->open)
			keep_block(sample, &step);
	}
	return range.end;
}

static void see_event(void *self, const struct trace_event *event)
{
	static const uint32_t registers[] = { [0] = SPR_ICBIR,
					      [CONTROL_DATA] = SPR_DCBIR,
					      [CONTROL_PREFETCH] = SPR_ICBPR,
					      [CONTROL_DATA | CONTROL_PREFETCH] = SPR_DCBPR };
	const struct run_sample *sample = self;

	if (event->kind != TRACE_CACHE || !sample->open)
		return;
	must_push(sample->open, SAMPLE_CACHE_CONTROL);
	must_push(sample->open, registers[event->values[0] % ARRAY_LENGTH(registers)]);
	must_push(sample->open, event->values[1]);
}

bool sample_attach(struct run_sample *sample, struct replay *replay, const struct memsys *memsys,
		   struct error *err)
{
	struct replay_observer observer = { .self = sample,
					    .needs_addresses = true,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event };

	sample->replay = replay;
	sample->memsys = memsys;
	return replay_observe(replay, &observer, err);
}

void sample_free(struct run_sample *sample)
{
	intern_clear(&sample->codes);
	for (uint32_t i = 0; i < sample->window_count; i++)
		vector_free(&sample->windows[i]);
	vector_free(&sample->code_numbers);
}
