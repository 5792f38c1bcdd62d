/*
 * The debug unit of chapter 11 of the manual, which the guest or a debug probe programs through
 * SPR group 6. doc/reference/processor.md describes the choices that the manual leaves open.
 */
#ifndef CPU_CORE_DEBUG_UNIT_H
#define CPU_CORE_DEBUG_UNIT_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/trace.h"

enum { DEBUG_PAIRS = 8, DEBUG_COUNTERS = 2 };

/* DSR and DRR have a bit for each exception. */
static inline uint32_t vector_bit(enum vector vector)
{
	return 1U << (vector / VECTOR_RESET - 1);
}

struct debug_unit {
	uint32_t dvr[DEBUG_PAIRS], dcr[DEBUG_PAIRS], dwcr[DEBUG_COUNTERS];
	uint32_t dmr1, dmr2, dsr, drr;

	/* The exception that DSR last turned into a stall, and its PC, until the guest goes on. */
	uint32_t held_vector, held_pc;
	bool guest_traces;	/* the guest wrote DMR1 last, not a debugger */
	bool trace_due;		/* a single step ends once the delay slot has run */
	uint32_t handler_depth; /* not 0 while the handler of one of the unit's traps runs */

	/* The remaining members are not saved in snapshots. */
	bool present;
	bool active; /* every instruction must be stepped through debug_unit_run */
	bool stalled;
};

struct attempt;
struct cpu;

/* Gives the processor a debug unit even if its configuration has none. UPR does not change. */
void debug_unit_attach(struct cpu *cpu);

/* After CPU_STALLED: the exception that was held back, or 0 after a traced instruction. */
uint32_t debug_unit_held_vector(const struct cpu *cpu);

/* The remaining functions are private to cpu/core. */

uint32_t debug_unit_read(const struct debug_unit *unit, uint32_t number);
void debug_unit_write(struct debug_unit *unit, uint32_t number, uint32_t value);

/* Works out `active`, as after a snapshot was restored. */
void debug_unit_update(struct debug_unit *unit);

/* Runs a fetched instruction through `run`, unless a watchpoint turns it into a trap. */
void debug_unit_run(struct cpu *cpu, struct attempt *attempt,
		    void (*run)(struct cpu *cpu, struct attempt *attempt));

/* Call after the instruction has completed or its exception was entered. */
void debug_unit_finish(struct cpu *cpu, const struct attempt *attempt);

/* Whether the next instruction's own exception is held back. Debug probes expect it in PPC. */
bool debug_unit_holds_instruction(const struct cpu *cpu);

/* True if DSR holds the exception back and stalls the processor. */
bool debug_unit_holds(struct cpu *cpu, enum vector vector);

#endif
