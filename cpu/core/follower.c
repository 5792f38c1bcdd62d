#include "cpu/core/follower.h"

#include "cpu/core/internal.h"

void cpu_set_follower(struct cpu *cpu, struct cpu_follower follower)
{
	cpu->follower = follower;
}

const uint32_t *cpu_open_block(const struct cpu *cpu, struct trace_block *block)
{
	const struct open_block *open = &cpu->block;

	*block = (struct trace_block){ .pc = open->pc,
				       .physical_pc = open->physical_pc,
				       .flags = open->flags,
				       .insn_count = open->insn_count,
				       .words = open->words,
				       .accesses = open->accesses };
	return open->addresses;
}
