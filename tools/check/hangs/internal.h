/* What diagnosis.c, which watches, shares with verdict.c, which judges. */
#ifndef TOOLS_CHECK_HANGS_INTERNAL_H
#define TOOLS_CHECK_HANGS_INTERNAL_H

#include "tools/check/hangs/diagnosis.h"
#include "tools/check/hangs/last_moments.h"
#include "tools/check/hangs/recent_accesses.h"
#include "tools/check/hangs/suspicion.h"
#include "tools/check/hangs/task_samples.h"

/* In cycles. The intervals grow, until surveys cost a busy guest a thousandth of its time. */
enum { FIRST_SURVEY = 1 << 19, LONGEST_INTERVAL = 1 << 28, A_WHILE = 1 << 20 };

/* In instructions: for any guest, one that is known to be idle, and one that looks stuck. */
enum { USUAL_PATIENCE = 1 << 10, IDLE_PATIENCE = 1 << 11, GREAT_PATIENCE = 1 << 13 };
enum { UTMOST_PATIENCE = 1 << 17 };

struct diagnosis {
	struct machine *machine;
	struct cpu_observer observer;
	struct findings *findings;
	const struct script *script;   /* or NULL */
	struct device_log *device_log; /* or NULL */
	uint64_t last_cycle;
	struct exceptions exceptions;
	struct recent_accesses accesses;
	uint64_t patience;	    /* of the survey that is due */
	uint64_t next_extra_survey; /* the cycle before which none is made */
	uint32_t extra_surveys;	    /* since the guest last looked well */
	uint32_t samples_left;	    /* in this round */
	bool surveying, retried, surveyed_idle, idle_defies_survey;
	bool pardoned; /* the loop that was proved endless may run on */
	bool warned_of_starvation;
	bool has_ticked;	/* without an MMU, since the tasks were last sampled */
	uint64_t panic_seen_at; /* a cycle, or NEVER */
	struct suspicions suspicions;
	struct survey survey;
};

/* Both drop the survey under way, and its proof. */
void plan_survey(struct diagnosis *diagnosis, uint64_t cycle, uint64_t patience);
void plan_next_survey(struct diagnosis *diagnosis);

/* Forgets everything if a debugger or a snapshot has taken the machine back. */
void follow_clock(struct diagnosis *diagnosis);

/* If one exception has kept the guest from running this many times, and still does. */
void suspect_storm(struct diagnosis *diagnosis, uint64_t times);

/* The last access, if it is a read that has just been made before. Otherwise NULL. */
const struct device_access *repeated_read(const struct diagnosis *diagnosis);

#endif
