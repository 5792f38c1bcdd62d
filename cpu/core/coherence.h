/*
 * The caches are not coherent: after DMA, or a store to cached code, a fetch or load may get the
 * old bytes. mem/stale.h keeps those, and defines stale and watched lines. This module applies
 * them to the processor's accesses, and keeps decoded and translated code from hiding them.
 */
#ifndef CPU_CORE_COHERENCE_H
#define CPU_CORE_COHERENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/stale.h"

struct coherence {
	bool met_stale_code;	    /* some struct code_page has its met_stale_code set */
	uint32_t stale_word;	    /* the address of the stale instruction that was met last */
	struct stale_line own_line; /* see coherence_store_to_code */
};

struct attempt;
struct cpu;

/* What a fetch or load gets where memory holds `value`. `attempt` is the instruction (step.h). */
uint32_t coherence_fetch(struct cpu *cpu, const struct attempt *attempt, uint32_t value);
uint32_t coherence_load(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
			enum width width, uint32_t value);
/* As coherence_fetch for a word in memory, but raises no event. */
uint32_t coherence_peek_code(struct cpu *cpu, uint32_t paddr);

/* A store updates a stale line of the D-cache as well as memory. */
void coherence_store(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		     enum width width);

/*
 * Call before every store that cpu_step makes, if the I-cache is modelled. An instruction's fetch
 * is timed only after it has run, so a store to the instruction's own line, if not yet cached,
 * saves the old bytes in `own_line`. Call coherence_keep_own_line once the fetch is timed.
 */
void coherence_store_to_code(struct cpu *cpu, const struct attempt *attempt,
			     uint32_t physical_address);
void coherence_keep_own_line(struct cpu *cpu);

/* For struct bus_observer: another master is about to write. */
void coherence_before_write(void *self, const struct bus_write *write);

/*
 * Translated code takes a watched line for one that is not stale. Another core's refill can break
 * that, and this restores it.
 */
void coherence_unwatch_stale_code(struct cpu *cpu);

/* Watches a line for a translation, which a store to the line then drops. False if it cannot. */
bool coherence_watch_code(struct cpu *cpu, uint32_t physical_address);

/* Whether the I-cache and memory differ in the word. Such a word is not cached or translated. */
bool coherence_code_is_stale(struct cpu *cpu, uint32_t physical_address);

/* Drops the translations that were cut short by code that is no longer stale. */
void coherence_sweep(struct cpu *cpu);

/* Call after a snapshot has replaced the caches. */
void coherence_restored(struct cpu *cpu);

#endif
