/* register-clobbered: compares the registers at an l.rfe with those at its exception. */
#ifndef TOOLS_CHECK_HANDLERS_REGISTERS_H
#define TOOLS_CHECK_HANDLERS_REGISTERS_H

#include "cpu/core/observer.h"
#include "tools/check/findings.h"

/* What a handler must give back to the code that it has interrupted. */
struct register_state {
	uint32_t pc, sr;
	uint32_t gpr[GPR_COUNT];
	uint64_t mac;
};

struct clobber {
	enum vector vector;
	uint32_t rfe; /* the address of the l.rfe */
	struct register_state before, after;
	uint64_t changed; /* set by registers_compare */
};

/*
 * Few kernels save the MAC, which is right as long as only one task at a time has a value there.
 * So a MAC that has changed is reported only once the interrupted code goes on to use it.
 */
struct lost_mac {
	bool is_lost;
	uint32_t steps_left;
	struct clobber clobber;
};

enum { VECTOR_COUNT = VECTOR_TRAP / VECTOR_RESET + 1 };

struct register_check {
	struct findings *findings;
	uint64_t reported[VECTOR_COUNT]; /* by vector: the registers that need no second report */
	struct lost_mac running[MAX_CORES];
	struct cpu_observer observer; /* of the steps of code whose MAC is lost */
	uint64_t steps;
};

/* A window counts each core's own instructions, so with several cores it is open at once. */
static inline struct step_window steps_from_next(const struct cpu *cpu)
{
	return (struct step_window){ .first_insn = cpu_core_count(cpu) > 1
							   ? 0
							   : cpu_instructions(cpu) + 1 };
}

/* The check must stay where it is until it is stopped. */
void registers_start(struct register_check *check, struct findings *findings);
void registers_stop(struct register_check *check);

/* At an exception and at its l.rfe: `mac` goes with the code that is interrupted. */
void registers_suspend(struct register_check *check, struct lost_mac *mac);
void registers_resume(struct register_check *check, const struct lost_mac *mac);

/* A set with bit n for each rn that differs. */
uint32_t registers_changed(const struct register_state *before, const struct register_state *after);

/* Call this after registers_resume. */
void registers_compare(struct register_check *check, struct clobber *clobber);

#endif
