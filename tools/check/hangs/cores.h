/*
 * Hangs of several cores. A core is "inert" if it sleeps or spins (cpu/core/spin.h) with no tick or
 * interrupt to come. The prover follows one core, the "focus", and its proof holds for the machine
 * only while all the others stay inert.
 */
#ifndef TOOLS_CHECK_HANGS_CORES_H
#define TOOLS_CHECK_HANGS_CORES_H

#include "cpu/core/spin.h"
#include "tools/check/hangs/explanation.h"

/*
 * The most instructions in a lap of a spin. A long lap has room for a delay, as in a lock that
 * backs off, but costs too much to look for after every slice of the run.
 */
enum lap_limit { SHORT_LAP = 1 << 8, LONG_LAP = 1 << 14 };

struct core_survey {
	struct cpu *focus; /* the one core that is not inert, or the most telling; else NULL */
	struct surveyed_core {
		bool sleeps, spins, is_inert;
		uint64_t digest; /* changes if the core does anything new */
		struct spin spin;
	} cores[MAX_CORES];
};

/* `exceptions` has an element for each core. With one core, that is the focus. */
void survey_cores(struct core_survey *survey, const struct machine *machine,
		  const struct exceptions *exceptions, enum lap_limit limit);

/* Whether the cores other than the focus are inert, and as they were. */
bool survey_still_holds(const struct core_survey *survey, const struct machine *machine);

/* Whether this instruction of the focus may end another core's spin, or see it. */
bool step_meets_spin(const struct core_survey *survey, const struct machine *machine,
		     const struct step_report *step);

/*
 * Explains the current core's wait for a lock that was taken at least so many cycles ago. Returns
 * the lock's address, or 0 if there is no such wait.
 */
uint32_t explain_held_lock(struct explanation *out, struct machine *machine, uint64_t cycles,
			   enum lap_limit limit);

/* A line for each core, which starts with `indent`. Nothing with one core. */
void print_cores(FILE *out, const char *indent, struct machine *machine);
void note_cores(struct explanation *out, struct machine *machine);

#endif
