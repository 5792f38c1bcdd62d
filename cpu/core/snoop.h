/* What the processor makes of writes behind its caches, and of changes to the memory map. */
#ifndef CPU_CORE_SNOOP_H
#define CPU_CORE_SNOOP_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/stale.h"

struct snoop {
	bool met_stale_code;	    /* some page has that flag */
	uint32_t stale_word;	    /* the last that was met */
	struct stale_line own_line; /* see snoop_store_to_code */
};

struct attempt;
struct cpu;

/* Becomes the bus's observer. The timed memory must exist. */
void snoop_start(struct cpu *cpu);
void snoop_stop(struct cpu *cpu);

/* What the attempt's fetch or load gets, where memory holds `value`. */
uint32_t snoop_fetch(struct cpu *cpu, const struct attempt *attempt, uint32_t value);
uint32_t snoop_load(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		    enum width width, uint32_t value);
void snoop_store(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		 enum width width);

/*
 * Before every store that cpu_step makes, if the I-cache is modelled. The instruction's own fetch
 * is timed after it has run, so if `own_line` is then used, snoop_keep_own_line must follow the
 * timing.
 */
void snoop_store_to_code(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address);
void snoop_keep_own_line(struct cpu *cpu);

/* Watches a line for a translation, which is dropped when that ends. False if it must do without.
 */
bool snoop_watch_code(struct cpu *cpu, uint32_t physical_address);

/* After a snapshot has replaced the caches. */
void snoop_restored(struct cpu *cpu);

/* Such an instruction is neither kept in decoded form nor translated. */
bool snoop_code_is_stale(struct cpu *cpu, uint32_t physical_address);

/* Before translated code runs: lets it go at full speed again once nothing in its way is stale. */
void snoop_sweep(struct cpu *cpu);

/* What a fetch from this paddr in memory would give. Nobody is told of it. */
uint32_t snoop_foresee_fetch(struct cpu *cpu, uint32_t paddr);

#endif
