/* What the processor makes of other masters on the bus, and of changes to the memory map. */
#ifndef CPU_SNOOP_H
#define CPU_SNOOP_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/stale_read.h"
#include "mem/bus.h"

struct snoop {
	struct stale_observer observer;
	bool met_stale_code; /* translations may have ended early because of it */
};

struct attempt;

/* Becomes the bus's observer. The timed memory must exist. */
void snoop_start(struct cpu *cpu);
void snoop_stop(struct cpu *cpu);

/* What the attempt's fetch or load gets, where memory holds `value`. */
uint32_t snoop_fetch(struct cpu *cpu, const struct attempt *attempt, uint32_t value);
uint32_t snoop_load(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		    enum width width, uint32_t value);
void snoop_store(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		 enum width width);

/* Such an instruction is neither kept in decoded form nor translated. */
bool snoop_code_is_stale(struct cpu *cpu, uint32_t physical_address);

/* Before translated code runs: lets it go at full speed again once no line is stale. */
void snoop_sweep(struct cpu *cpu);

/* What a fetch from this location in memory would give. Nobody is told of it. */
uint32_t snoop_foresee_fetch(struct cpu *cpu, uint32_t location);

#endif
