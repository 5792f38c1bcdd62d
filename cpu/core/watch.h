/* The breakpoints and watchpoints of cpu/core/debug.h, as the engines see them. */
#ifndef CPU_CORE_WATCH_H
#define CPU_CORE_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/core/debug.h"

struct watchpoints {
	uint32_t count;
	struct watchpoint list[MAX_WATCHPOINTS];
};

struct watch {
	uint32_t *breakpoints;
	size_t breakpoint_count;
	uint32_t passed_pc;
	uint64_t passed_instruction; /* counted from 1 */

	struct watchpoints watchpoints;
	struct watch_hit hit;
	bool at_breakpoint, at_watchpoint; /* cpu_run is to say so */
};

static inline bool same_watchpoint(const struct watchpoint *a, const struct watchpoint *b)
{
	return a->address == b->address && a->size == b->size && a->access == b->access;
}

bool has_breakpoint(const struct watch *watch, uint32_t pc);

/* Before an instruction: whether the run ends here instead. */
bool stops_at_breakpoint(struct cpu *cpu);

/* An access of this width touches the watchpoint if its address, less `first`, is below `count`. */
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

/* After an access that succeeded. */
void watch_access(struct cpu *cpu, const struct watch_hit *access);

#endif
