/* For the files that implement debugger.h. */
#ifndef TOOLS_DEBUG_INTERNAL_H
#define TOOLS_DEBUG_INTERNAL_H

#include "support/base/vector.h"
#include "tools/debug/debugger.h"
#include "tools/debug/history.h"

struct debugger {
	struct machine *machine;
	struct run run;
	VECTOR(struct stoppoint) stoppoints;
	int last_stoppoint_number;
	struct history history;
	struct bytes power_on; /* the machine's state at power-on */

	struct cpu *followed;	  /* the core of the resume request */
	const struct cpu *heeded; /* see debugger_heed_only */
	struct stop_event last_stop;
	enum ending reached;		    /* the run's ending if the user does no more */
	const struct kept_finding *finding; /* not yet shown as a stop */

	sig_atomic_t interrupts; /* how many of requests->interrupts have been acknowledged */
	bool interrupted;
	bool (*poll)(void *context);
	void *poll_context;
	double polled_at;
};

/* The number of a stoppoint that explains the processor's stop and whose condition holds, or 0. */
int stoppoints_find_hit(const struct debugger *debugger, enum cpu_stop stop);
bool stoppoints_any_enabled(const struct debugger *debugger);
void stoppoints_remove_all(struct debugger *debugger);

/* The callback `wake` of struct run: true while a request to interrupt is not acknowledged. */
bool debugger_is_interrupted(void *self);

/* The callback `observe` of struct findings: stops the run at a failed check. */
void debugger_note_finding(void *self, const struct kept_finding *kept);

/* Resumes in reverse. The caller must have put breakpoints at the request's addresses. */
struct stop_event run_backwards(struct debugger *debugger, const struct resume_request *request);

#endif
