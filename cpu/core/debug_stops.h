/* The breakpoints and watchpoints of cpu/core/debug.h, as the engines see them. */
#ifndef CPU_CORE_DEBUG_STOPS_H
#define CPU_CORE_DEBUG_STOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/core/debug.h"
#include "cpu/core/observer.h"
#include "support/base/vector.h"

struct watchpoints {
	uint32_t count;
	struct watchpoint list[MAX_WATCHPOINTS];
};

struct debug_stops {
	VECTOR(uint32_t) breakpoints;
	/* The one execution of a breakpoint that is not to stop: see cpu_pass_breakpoint. */
	uint32_t passed_pc;
	uint64_t passed_instruction; /* counted from 1 */

	struct watchpoints watchpoints;
	struct watch_hit hit;
	bool at_breakpoint, at_watchpoint; /* why cpu_run must return */

	cpu_guard_fn *guard; /* or NULL */
	void *guard_self;
	bool runs_ahead;
	uint64_t stepped_instructions;
};

static inline bool same_watchpoint(const struct watchpoint *a, const struct watchpoint *b)
{
	return a->address == b->address && a->size == b->size && a->access == b->access;
}

bool has_breakpoint(const struct debug_stops *stops, uint32_t pc);

/* Whether a breakpoint ends the run before the next instruction. */
bool stops_at_breakpoint(struct cpu *cpu);

/* An access of a given width hits the watchpoint if its address minus `first` is below `count`. */
struct watched_addresses {
	uint32_t first;
	uint64_t count;
};

static inline struct watched_addresses watched_addresses(const struct watchpoint *watchpoint,
							 enum width width)
{
	return (struct watched_addresses){ watchpoint->address - (width - 1),
					   (uint64_t)watchpoint->size + (width - 1) };
}

/* `access` is enum access_bits. */
bool is_watched(const struct watchpoints *watchpoints, uint32_t address, uint8_t access);

/*
 * Set or clear MAPPING_WATCHED_READ and _WRITE (mem/mmu.h) in the soft DTLB, so that translated
 * code tests watchpoints only in their own pages. The first takes a page's number.
 */
void mark_watched_page(struct cpu *cpu, uint32_t page);
void mark_watched_pages(struct cpu *cpu);

/* Checks the watchpoints after an access that succeeded. */
void watch_access(struct cpu *cpu, const struct watch_hit *access);

#endif
