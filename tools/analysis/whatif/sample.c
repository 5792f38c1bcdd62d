#include "tools/analysis/whatif/sample.h"

#include "tools/analysis/common/list.h"

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct sample *sample = self;
	size_t size = chunk->code_count * sizeof(uint32_t);

	if (!bytes_reserve(&sample->code_numbers, size))
		return fail_no_memory(err);
	memset(sample->code_numbers.data, 0, size);
	return true;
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

static uint32_t intern_code(struct sample *sample, const struct chunk_code *code)
{
	const struct trace_block *block = &code->block;
	union {
		struct sampled_code code;
		uint8_t room[sizeof(struct sampled_code) +
			     BLOCK_MAX_INSNS * sizeof(struct sampled_insn)];
	} kept = { .code = { block->pc, block->physical_pc, block->flags, block->insn_count,
			     code->access_count, board_invalidated_by(sample->board, block) } };

	for (uint32_t i = 0; i < block->insn_count; i++)
		kept.code.insns[i] =
			(struct sampled_insn){ describe(block, i), block->accesses[i] };
	return intern(&sample->codes, &kept,
		      sizeof(kept.code) + block->insn_count * sizeof(struct sampled_insn));
}

static void keep_block(struct sample *sample, const struct replay_step *step)
{
	const struct chunk_code *code = step->code;
	uint32_t *number =
		&LIST_ITEMS(uint32_t, sample->code_numbers)[code - sample->replay->chunk->codes];
	uint32_t words[1 + BLOCK_MAX_INSNS], physical;

	if (!*number)
		*number = intern_code(sample, code) + 1;
	words[0] = *number - 1;
	for (uint32_t i = 0; i < code->access_count; i++) {
		bool cached = replay_physical(sample->replay, code->block.flags,
					      step->accesses[i].address, &physical) &&
			      board_caches_data(sample->board, code->block.flags, physical) &&
			      replay_may_cache(sample->replay, code->block.flags,
					       step->accesses[i].address);

		words[1 + i] = (physical & ~3U) | (cached ? 0 : PADDR_UNCACHED);
	}
	bytes_append(sample->open, words, (1 + code->access_count) * sizeof(*words));
	sample->out_of_memory |= words[0] == INTERN_FAILED || sample->open->failed;
}

static void drop_every_other_window(struct sample *sample)
{
	for (uint32_t i = 1; i < SAMPLE_MAX_WINDOWS; i++) {
		if (i % 2)
			bytes_free(&sample->windows[i]);
		else
			sample->windows[i / 2] = sample->windows[i];
		sample->windows[i] = (struct bytes){ 0 };
	}
	sample->window_count = SAMPLE_MAX_WINDOWS / 2;
	sample->doublings++;
}

static void next_window(struct sample *sample)
{
	sample->instructions_left = SAMPLE_WINDOW_INSTRUCTIONS;
	sample->open = NULL;
	if (sample->windows_passed++ % (UINT64_C(1) << sample->doublings))
		return;
	if (sample->window_count == SAMPLE_MAX_WINDOWS)
		drop_every_other_window(sample);
	sample->open = &sample->windows[sample->window_count++];
}

/* False, having done nothing, if the next window may start in the stretch. */
static bool pass_over(struct sample *sample, const struct block_batch *batch)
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
	struct sample *sample = self;

	if (!sample->open && batch_is_whole(batch, range) && pass_over(sample, batch))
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

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	(void)chunk;
	return !((const struct sample *)self)->out_of_memory || fail_no_memory(err);
}

bool sample_attach(struct sample *sample, struct replay *replay, const struct board *board,
		   struct error *err)
{
	struct replay_observer observer = { .self = sample,
					    .needs_addresses = true,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .end_chunk = end_chunk };

	sample->replay = replay;
	sample->board = board;
	return replay_observe(replay, &observer, err);
}

void sample_free(struct sample *sample)
{
	intern_clear(&sample->codes);
	for (uint32_t i = 0; i < sample->window_count; i++)
		bytes_free(&sample->windows[i]);
	bytes_free(&sample->code_numbers);
}
