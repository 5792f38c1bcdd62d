/* Runs one instruction with everything that can happen to it. This is the specification. */
#ifndef CPU_STEP_H
#define CPU_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/cpu.h"
#include "cpu/exception.h"
#include "cpu/spr.h"
#include "cpu/timing/model.h"

/* All that is learnt while running one instruction. */
struct attempt {
	struct timed_insn timed;
	uint32_t fault_address;
	uint8_t access; /* enum access_bits of its data access, even a faulting one, or 0 */
	uint32_t address, data_location, stored;
	bool itlb_miss, dtlb_miss;
	bool jumps;
	uint32_t target;
};

static inline bool raise_exception(struct attempt *attempt, enum vector vector, uint32_t address)
{
	attempt->timed.exception = vector;
	attempt->fault_address = address;
	return false;
}

/* The attempt of a translated instruction: it did not fail, and an SPR named by a register is SR.
 */
static inline struct attempt plain_attempt(const struct insn *insn, uint32_t pc, uint32_t location,
					   uint32_t flags)
{
	uint8_t access = insn_access(insn);
	bool moves_spr = insn->opcode == OP_mfspr || insn->opcode == OP_mtspr;
	uint32_t spr = insn->a ? SPR_SR : insn->immediate;

	return (struct attempt){
		.timed = { .insn = *insn,
			   .pc = pc,
			   .location = location,
			   .flags = flags,
			   .spr = moves_spr ? spr : 0,
			   .accessed = access },
		.access = access,
	};
}

void cpu_step(struct cpu *cpu);

/* Advances the clock and the totals by an attempt, and adds it to the open block. */
void account_for(struct cpu *cpu, const struct attempt *attempt);

#endif
