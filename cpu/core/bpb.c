#include "cpu/core/bpb.h"

static bool holds(const struct bpb_entry *entry, uint32_t pc)
{
	return entry->valid && entry->pc == pc;
}

static void predict(struct bpb_entry *entry, uint32_t pc, uint32_t outcome, uint64_t *hits,
		    uint64_t *correct)
{
	if (holds(entry, pc)) {
		++*hits;
		*correct += entry->prediction == outcome;
	}
	*entry = (struct bpb_entry){ .valid = true, .pc = pc, .prediction = outcome };
}

static void predict_target(struct bpb *bpb, uint32_t pc, uint32_t next_pc)
{
	struct bpb_entry *set = bpb->targets[pc / 4 % BTIC_SETS];

	if (!holds(&set[0], pc)) {
		struct bpb_entry older = set[1];

		set[1] = set[0];
		set[0] = older;
	}
	predict(&set[0], pc, next_pc, &bpb->statistics.target_hits,
		&bpb->statistics.target_correct);
}

void bpb_observe(struct bpb *bpb, const struct insn *branch, uint32_t pc, bool taken)
{
	struct bpb_statistics *statistics = &bpb->statistics;
	bool forward = (int32_t)branch->immediate > 0;
	bool forward_taken = branch->opcode == OP_bf ? bpb->config.forward_bf_taken
						     : bpb->config.forward_bnf_taken;

	statistics->branches++;
	statistics->taken += taken;
	statistics->forward += forward;
	statistics->static_correct += taken == (!forward || forward_taken);
	predict(&bpb->directions[pc / 4 % BPB_ENTRIES], pc, taken, &statistics->buffer_hits,
		&statistics->buffer_correct);
	if (bpb->config.target_cache)
		predict_target(bpb, pc, taken ? pc + branch->immediate : pc + 4);
}
