#include "tools/guest/effect.h"

#include "cpu/isa/decode.h"
#include "support/trace/values.h"

bool block_accesses_stack(const struct trace_block *block, uint32_t index, int32_t *offset)
{
	uint32_t word = block->words[index], low_half = word;

	if (!block->accesses[index] || (word >> 16) % GPR_COUNT != STACK_POINTER)
		return false;
	/* A store has the top of its offset where a load has its register. */
	if (block->accesses[index] & ACCESS_WRITE)
		low_half = (word >> 10 & 0xf800) | (word & 0x7ff);
	else if ((word >> 21) % GPR_COUNT == STACK_POINTER)
		return false;
	*offset = (int16_t)low_half;
	return true;
}

bool block_sets_sp(const struct trace_block *block, uint32_t index)
{
	return !(block->accesses[index] & ACCESS_WRITE) && word_sets_sp(block->words[index]);
}

bool block_derives_sp(const struct trace_block *block, uint32_t index)
{
	uint32_t derived = 1U << STACK_POINTER;

	for (uint32_t i = 0;; i++) {
		struct insn insn = decode(block->words[i]);
		uint32_t written = insn_registers_written(&insn);
		bool derives =
			insn_info(&insn)->opclass <= OPCLASS_LOGIC && insn_reads(&insn) & derived;

		if (i == index)
			return derives;
		if (written & 1U << STACK_POINTER && !derives)
			derived = written;
		else
			derived = derives ? derived | written : derived & ~written;
	}
}

static void find_moves(struct block_effect *effect, const struct trace_block *block)
{
	int32_t highest = 0, offset;

	for (uint32_t i = 0; i < block_completed(block); i++) {
		effect->sets_sp |= block_sets_sp(block, i);
		if (word_moves_sp(block->words[i]))
			effect->move += (int16_t)block->words[i];
		if (!block_accesses_stack(block, i, &offset) || offset > 0)
			offset = 0;
		if (effect->move + offset < effect->lowest)
			effect->lowest = effect->move + offset;
		if (effect->move > highest)
			highest = effect->move;
	}
	effect->reach = highest - effect->lowest;
}

enum transfer transfer_of(const struct insn *insn, uint32_t length)
{
	switch (insn->opcode) {
	case OP_jal:
		/* Position-independent code learns its address by calling the next instruction. */
		return insn->immediate == length ? TRANSFER_NONE : TRANSFER_CALL;
	case OP_jalr:
		return TRANSFER_CALL;
	case OP_jr:
		return insn->b == LINK_REGISTER ? TRANSFER_RETURN : TRANSFER_INDIRECT;
	case OP_rfe:
		return TRANSFER_RESUME;
	default:
		return TRANSFER_NONE;
	}
}

/* A jump whose delay slot faulted has no effect: it runs again after the handler. */
static void find_transfer(struct block_effect *effect, const struct trace_block *block)
{
	bool has_slots = !(block->flags & BLOCK_NO_DELAY_SLOT);
	uint32_t length = has_slots ? 8 : 4;
	uint32_t index = block->insn_count - 1;
	struct insn last = decode(block->words[index]);
	struct insn before = decode(has_slots && index ? block->words[index - 1] : NOP_WORD);
	const struct insn *insn = insn_is_jump(&before) ? &before : &last;

	if (block_completed(block) != block->insn_count)
		return;
	effect->transfer = (uint8_t)transfer_of(insn, length);
	effect->transfer_pc = block->pc + 4 * (index - (insn == &before));
	effect->return_address = effect->transfer_pc + length;
	effect->awaits_slot = effect->transfer && has_slots && insn == &last && insn_is_jump(insn);
	effect->is_indirect = insn->opcode == OP_jalr || insn->opcode == OP_jr;
	effect->skips_word = insn->opcode == OP_jal && insn->immediate == length + 4;
}

static bool sets_sp_in_frame(const struct trace_block *block, uint32_t index)
{
	struct insn insn = decode(block->words[index]);

	return !block->accesses[index] &&
	       (insn_reads(&insn) & 1U << FRAME_POINTER || block_derives_sp(block, index));
}

static void find_frame_sets(struct block_effect *effect, const struct trace_block *block)
{
	int32_t move = 0, lowest = 0, highest = 0, offset;
	uint8_t count = 0;

	for (uint32_t i = 0; i < block_completed(block); i++) {
		if (word_sets_sp(block->words[i])) {
			if (!sets_sp_in_frame(block, i))
				return;
			count++;
			move = 0;
		} else if (word_moves_sp(block->words[i])) {
			move += (int16_t)block->words[i];
		}
		if (!block_accesses_stack(block, i, &offset) || offset > 0)
			offset = 0;
		lowest = move + offset < lowest ? move + offset : lowest;
		highest = move > highest ? move : highest;
	}
	if (lowest < INT16_MIN || highest > INT16_MAX)
		return;
	effect->frame_sets = count;
	effect->below = (uint16_t)-lowest;
	effect->above = (uint16_t)highest;
	effect->last_move = (int16_t)move;
}

struct block_effect block_effect_of(const struct trace_block *block)
{
	struct block_effect effect = { 0 };

	find_moves(&effect, block);
	find_transfer(&effect, block);
	if (effect.sets_sp)
		find_frame_sets(&effect, block);
	if (effect.sets_sp || effect.awaits_slot || effect.skips_word ||
	    effect.transfer == TRANSFER_RESUME)
		effect.reach = REACH_UNKNOWN;
	effect.matters = effect.reach || effect.transfer;
	return effect;
}
