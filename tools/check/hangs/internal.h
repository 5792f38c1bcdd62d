/* What diagnosis.c, which watches, shares with verdict.c, which judges, and task_samples.c. */
#ifndef TOOLS_CHECK_HANGS_INTERNAL_H
#define TOOLS_CHECK_HANGS_INTERNAL_H

#include "tools/check/hangs/cores.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/diagnosis.h"
#include "tools/check/hangs/explanation.h"
#include "tools/check/hangs/recent_accesses.h"

/*
 * These are in cycles. An attempt is one run of the prover. The intervals between attempts grow,
 * until attempts cost a thousandth of the time. A guest that has left the devices alone for
 * SETTLING_CYCLES is taken to have finished with them.
 */
enum { FIRST_ATTEMPT = 1 << 19, LONGEST_INTERVAL = 1 << 28, SETTLING_CYCLES = 1 << 20 };

/* Step limits of the prover: for any guest, an idle one, and one that looks stuck. */
enum { USUAL_STEP_LIMIT = 1 << 10, IDLE_STEP_LIMIT = 1 << 11, LONG_STEP_LIMIT = 1 << 13 };
enum { LONGEST_STEP_LIMIT = 1 << 17 };

enum { MOST_SUSPICIONS = 16 };

/* A suspicion looks like a hang but is not proved. It is printed once, and never ends the run. */
struct suspicions {
	uint32_t count, keys[MOST_SUSPICIONS];
	bool pending;	    /* the last is still to be printed */
	uint64_t raised_at; /* the cycle of the last */
	uint64_t next_look_at_locks;
	struct explanation explanation;
};

struct deadlock_search {
	bool is_checked; /* under --check, where a deadlock is an error even if other tasks go on */
	uint64_t next;	 /* the earliest cycle for the next look */
	uint32_t sighted; /* stands for the deadlocks that the last look saw; 0 for none */
	bool is_at_rest;  /* at that look, nothing but the idle task could run */
};

struct diagnosis {
	struct machine *machine;
	struct cpu_observer observer;
	struct findings *findings;
	struct checker *checker;       /* or NULL */
	const struct script *script;   /* or NULL */
	struct device_log *device_log; /* or NULL */
	uint64_t last_cycle;
	struct exceptions *exceptions; /* of each core */
	struct core_survey survey;     /* for the attempt that is under way, if `has_surveyed` */
	bool has_surveyed;
	struct recent_accesses accesses;
	uint64_t step_limit;	     /* of the attempt that is due */
	uint64_t next_extra_attempt; /* the earliest cycle for an unscheduled attempt */
	uint32_t extra_attempts;     /* unscheduled ones, since the guest last looked healthy */
	uint32_t samples_left;	     /* in this round of task_samples.c */
	bool proving, retried, tried_idle_proof, idle_proof_failed;
	bool loop_tolerated; /* the loop that was proved endless may run on */
	bool warned_of_starvation;
	bool has_ticked;	/* with the MMUs off, since the last round of samples */
	uint64_t panic_seen_at; /* a cycle, or NEVER */
	struct remedy
		remedy; /* of the last explanation that was printed; ends the run's last message */
	struct deadlock_search deadlocks;
	struct suspicions suspicions;
	struct loop_prover prover;
};

static inline struct exceptions *exceptions_of(const struct diagnosis *diagnosis)
{
	return &diagnosis->exceptions[cpu_core_number(diagnosis->machine->cpu)];
}

/* Both functions abandon the proof that is under way. */
void schedule_proof(struct diagnosis *diagnosis, uint64_t cycle, uint64_t step_limit);
void schedule_next_proof(struct diagnosis *diagnosis);

/* Forgets everything if a debugger or a snapshot has taken the machine back. */
void notice_rewind(struct diagnosis *diagnosis);

/* Raises a suspicion if one exception has kept the guest from running this many times. */
void suspect_storm(struct diagnosis *diagnosis, uint64_t times);

/* Reports each deadlock: as an error under --check, and otherwise once as a note. */
void report_deadlocks(struct diagnosis *diagnosis);

/* The last access, if it is a read that has just been made before. Otherwise NULL. */
const struct device_access *repeated_read(const struct diagnosis *diagnosis);

/*
 * Returns the explanation for the caller to fill in. NULL if `key`, any address that tells this
 * suspicion from others, has been suspected before, or if another is pending.
 */
struct explanation *raise_suspicion(struct diagnosis *diagnosis, uint32_t key);

/* In task_samples.c. Call the first after PROOF_TASK_PROVED, the second on entry to a tick. */
void sample_looping_task(struct diagnosis *diagnosis);
void sample_interrupted_task(struct diagnosis *diagnosis, const struct taken_exception *tick);

/* The cycles until the next attempt, given the usual interval. */
uint64_t cycles_to_next_sample(struct diagnosis *diagnosis, uint64_t interval);

#endif
