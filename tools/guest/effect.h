/* What a block does to r1 and to the call stack, as far as its instruction words tell. */
#ifndef TOOLS_GUEST_EFFECT_H
#define TOOLS_GUEST_EFFECT_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/decode.h"
#include "support/trace/trace.h"

/* Branches and l.j are TRANSFER_NONE, as they leave the call stack alone. */
enum transfer {
	TRANSFER_NONE,
	TRANSFER_CALL,	   /* l.jal or l.jalr */
	TRANSFER_RETURN,   /* l.jr r9 */
	TRANSFER_INDIRECT, /* any other l.jr */
	TRANSFER_RESUME,   /* l.rfe */
};

/* The `reach` of a block that model_step must refuse. */
#define REACH_UNKNOWN (INT64_MAX / 2)

struct block_effect {
	/* Relative to r1 at the block's start. Accesses based on r1 count towards `lowest`. */
	int64_t reach; /* from `lowest` to the highest r1, or REACH_UNKNOWN */
	int32_t lowest, move;

	uint32_t transfer_pc, return_address;
	uint8_t transfer; /* enum transfer */
	bool matters;	  /* otherwise the model need not see the block */
	bool awaits_slot; /* the transfer's delay slot is the next block */
	bool is_indirect; /* the transfer goes through a register */
	bool skips_word;  /* it is an l.jal to the word after its return address */
	bool sets_sp;	  /* other than by l.addi r1,r1,k */

	/* If r1 is set only from r1 or the frame pointer, as by alloca and after it; otherwise 0:
	 */
	uint8_t frame_sets;
	uint16_t below,
		above; /* how far the block reaches from any value that r1 starts with or gets */
	int16_t last_move; /* after the last of those */
};

struct block_effect block_effect_of(const struct trace_block *block);

/* `length` is the instruction's with its delay slot, in bytes. */
enum transfer transfer_of(const struct insn *insn, uint32_t length);

/* word_sets_sp of an instruction, but quick for a store. */
bool block_sets_sp(const struct trace_block *block, uint32_t index);

/* Whether the value that the block's instruction `index` gives r1 was computed from r1. */
bool block_derives_sp(const struct trace_block *block, uint32_t index);

/*
 * Whether the instruction is an access based on r1, and with which offset. A load into r1 does not
 * count, since start-up code and handlers follow other pointers with r1.
 */
bool block_accesses_stack(const struct trace_block *block, uint32_t index, int32_t *offset);

/* The instructions that took effect: all but one that faulted. */
static inline uint32_t block_completed(const struct trace_block *block)
{
	return block->insn_count - !!(block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT));
}

#endif
