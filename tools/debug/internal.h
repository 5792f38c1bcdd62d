/* For the files that implement debugger.h. */
#ifndef TOOLS_DEBUG_INTERNAL_H
#define TOOLS_DEBUG_INTERNAL_H

#include "tools/debug/debugger.h"
#include "tools/debug/history.h"

struct points {
	struct stoppoint *list;
	size_t count;
	int last_listed, last_unlisted;
};

struct debugger {
	struct machine *machine;
	struct run run;
	struct points points;
	struct history history;
	struct bytes power_on; /* the machine's state */

	struct stop_event last_stop;
	enum ending reached;		    /* how the run ends if the user does no more */
	const struct kept_finding *finding; /* not yet shown as a stop */

	sig_atomic_t interrupts; /* that have been answered */
	bool interrupted;
	bool (*poll)(void *context);
	void *poll_context;
	double polled_at;
};

/* The number of the point behind the processor's stop whose condition holds, or 0. */
int stoppoints_find_hit(const struct debugger *debugger, enum cpu_stop stop);
void stoppoints_count_hit(struct debugger *debugger, int number);
bool stoppoints_any_enabled(const struct debugger *debugger);
void stoppoints_remove_all(struct debugger *debugger);

/* For struct run. True from a request to interrupt until it has been answered. */
bool debugger_is_interrupted(void *self);

/* For struct findings. */
void debugger_note_finding(void *self, const struct kept_finding *kept);

/* Whether the machine is at one of the motion's addresses, and the motion agrees. */
bool debugger_is_at_goal(const struct debugger *debugger, const struct resume_request *request);

/* The motion's addresses have breakpoints. */
struct stop_event run_backwards(struct debugger *debugger, const struct resume_request *request);

#endif
