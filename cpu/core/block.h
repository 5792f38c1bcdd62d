/*
 * The block that cpu_step is running, gathered for the recorder.
 *
 * A block ends after a jump's delay slot (or the jump, if there are no slots), after l.mtspr
 * and l.rfe, at an exception or interrupt, at the end of a page, and after BLOCK_MAX_INSNS
 * instructions. Both engines cut by this rule, which is why their recordings are the same.
 */
#ifndef CPU_CORE_BLOCK_H
#define CPU_CORE_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/cost.h"
#include "support/trace/recorder/recorder.h"

struct open_block {
	uint32_t pc, physical_pc, flags;
	uint32_t insn_count, address_count, value_count, charge_count;
	uint32_t words[BLOCK_MAX_INSNS];
	uint8_t accesses[BLOCK_MAX_INSNS];
	uint32_t addresses[BLOCK_MAX_INSNS];
	uint32_t values[BLOCK_MAX_INSNS]; /* support/trace/values.h; only when recording */
	uint32_t old_sp,
		new_sp; /* r1 before the first instruction that set it, and after the last */
	struct charge charges[BLOCK_MAX_CHARGES];
};

static inline void block_start(struct open_block *block, uint32_t pc, uint32_t physical_pc,
			       uint32_t flags)
{
	block->pc = pc;
	block->physical_pc = physical_pc;
	block->flags = flags;
	block->insn_count = block->address_count = block->value_count = block->charge_count = 0;
}

/* `access` is enum access_bits; `address` is ignored if that is 0. */
static inline void block_add(struct open_block *block, uint32_t word, uint8_t access,
			     uint32_t address)
{
	block->words[block->insn_count] = word;
	block->accesses[block->insn_count++] = access;
	if (access)
		block->addresses[block->address_count++] = address;
}

/* Adds the stalls and events of `cost` to the instruction added last. */
void block_charge(struct open_block *block, const struct cost *cost);

/* The result points into the block. */
struct trace_block block_view(const struct open_block *block);

/* Returns the block's tag: the word that stands for it in the recorder's raw trace. */
uint32_t block_define(const struct open_block *block, struct recorder *recorder);

void block_record(const struct open_block *block, struct recorder *recorder);

/*
 * Whether these instructions may move r1 to another stack. Allocating on the stack does not, and
 * neither does returning to the frame pointer that the block started with.
 */
bool may_switch_stack(const uint32_t *words, uint32_t count);

#endif
