/* Tells the time in the middle of a block, by running the model on a copy of its state. */
#include "cpu/core/internal.h"
#include "cpu/translator/memo/internal.h"

struct foresight {
	struct probe probe;
	struct request_filter filter;
	uint32_t left; /* as filter_answers_data takes it */
	bool is_blind; /* a request was not implied, and has got some response */
};

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct foresight *self = (struct foresight *)probe;
	uint32_t response;

	self->is_blind |= !filter_answers_data(&self->filter, request, self->left, &response);
	return self->is_blind ? 0 : response;
}

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct foresight *self = (struct foresight *)probe;
	uint32_t response;

	self->is_blind |= !filter_answers_at(&self->filter, request, paddr, &response);
	return self->is_blind ? 0 : response;
}

bool memo_foresee(struct memo *memo, uint64_t key, const struct memo_path *path, uint32_t count,
		  uint32_t *cycles)
{
	struct cpu *cpu = memo->cpu;
	struct foresight self = { .probe = { request_data, request_at } };
	uint32_t left = path->guard_counts[SIDE_DATA];
	struct memo_state state;

	memo_read_state(memo, key, &state);
	self.filter = filter_start(cpu, path, key, state.facts);
	*cycles = -memo_backlog(memo, key);
	for (uint32_t i = 0; i < count && !self.is_blind; i++) {
		const struct timed_insn timed = plain_timed_insn(&path->insns[i], path->pc + 4 * i,
								 path->paddr + 4 * i, path->flags);
		struct cost cost;

		self.left = has_data_guard(cpu, path->flags, &path->insns[i]) ? left-- : 0;
		pipeline_step(&cpu->config.timing, &state.pipeline, &timed, &self.probe, &cost);
		*cycles += cost_cycles(&cost);
	}
	return !self.is_blind;
}
