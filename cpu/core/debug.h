/*
 * Stops that a debugger asks for. The guest cannot see them: they change no state, no cycle
 * count and no recording. All addresses are virtual.
 */
#ifndef CPU_CORE_DEBUG_H
#define CPU_CORE_DEBUG_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/cpu.h"

enum { MAX_WATCHPOINTS = 64 };

struct watchpoint {
	uint32_t address, size;
	uint8_t access; /* ACCESS_READ, ACCESS_WRITE or both */
};

/*
 * cpu_run returns CPU_AT_BREAKPOINT before an instruction at the address, unless it last stopped
 * there or cpu_pass_breakpoint was called. Each addition needs its own removal. False without
 * memory.
 */
bool cpu_add_breakpoint(struct cpu *cpu, uint32_t address);
void cpu_remove_breakpoint(struct cpu *cpu, uint32_t address);

/* The instruction at the present PC will run although it has a breakpoint. */
void cpu_pass_breakpoint(struct cpu *cpu);

/*
 * cpu_run returns CPU_AT_WATCHPOINT after an instruction whose access succeeded and overlaps the
 * range. False if there are too many.
 */
bool cpu_add_watchpoint(struct cpu *cpu, struct watchpoint watchpoint);
void cpu_remove_watchpoint(struct cpu *cpu, struct watchpoint watchpoint);

/*
 * With several cores, cpu_run also returns CPU_AT_LIMIT once this core's own instruction count is
 * reached, or the turn of this number has begun. NEVER removes either limit.
 */
void cpu_limit_core(struct cpu *cpu, uint64_t instructions);
void cpu_limit_turns(struct cpu *cpu, uint64_t turns);
uint64_t cpu_turns(const struct cpu *cpu); /* 0 with one core */

/* What cpu_instructions was just after this core's last instruction. */
uint64_t cpu_position_of_core(const struct cpu *cpu);

struct watch_hit {
	uint32_t pc, address;
	uint8_t access;		/* enum access_bits */
	uint32_t before, after; /* the old and new value; for a device, both are the value moved */
};

/* The access behind the last CPU_AT_WATCHPOINT. */
struct watch_hit cpu_watch_hit(const struct cpu *cpu);

#endif
