/*
 * Tries to prove, by watching a few thousand instructions, that the guest is in an endless loop.
 *
 * The prover picks an instruction as the loop's head. An iteration runs from one visit of the head
 * to a later one, and so may span several rounds of an inner loop. First the prover learns which
 * bits vary from one iteration to the next. Then it tracks those through an iteration (flow.h). If
 * they decide no branch and no address, and all other bits come back to what they were, every later
 * iteration will do the same, as long as the devices stay as they are.
 *
 * Handlers are part of the loop, and so is an interrupt that never stops being requested. If the
 * timer interrupts the loop, the proof is made again "under the tick", with iterations from tick to
 * tick; see races.h.
 */
#ifndef TOOLS_CHECK_HANGS_PROVER_H
#define TOOLS_CHECK_HANGS_PROVER_H

#include "cpu/core/observer.h"
#include "tools/check/findings.h"
#include "tools/check/hangs/flow.h"

enum proof_stage {
	PROOF_FAILED,
	PROOF_WARMING,	 /* finds the words that the loop writes */
	PROOF_MEASURING, /* finds the visits in an iteration, and what varies */
	PROOF_PROVING,
	PROOF_LOCATING,	   /* waits for the instruction that describes the loop best */
	PROOF_TASK_PROVED, /* endless unless the tick ends it; see prover_widen */
	PROOF_PROVED,
};

/* What is known of a loop that never ends. */
struct endless_loop {
	bool under_tick, dozes;
	bool counts; /* the loop changes something that it never tests */
	bool branches, takes_exceptions;
	bool timer_runs;	   /* at some point in the loop, a tick is due */
	uint32_t sr;		   /* the bits of SR that are set anywhere in the loop */
	bool waits;		   /* the loop tests a device register, an SPR or a variable */
	struct loop_input awaited; /* if `waits` */
	const struct device *ended_console; /* whose input could have ended the wait; or NULL */
	struct backtrace backtrace;
	uint32_t stack_pointer;
};

struct loop_prover {
	struct machine *machine;
	enum proof_stage stage;
	uint64_t step_limit, steps; /* instructions that a stage may take, and has taken */
	uint64_t started_at;	    /* a cycle */
	uint64_t deadline;	    /* under the tick: the cycle by which the next visit is due */
	uint32_t head;	    /* the loop's head: an iteration begins after this instruction */
	bool tick_preempts; /* what is proved holds only for the running task */
	bool ticked;	    /* since the last visit to the head */
	uint32_t visits, visits_per_iteration;
	uint32_t fewest_changes;    /* the fewest cells (flow.h) changed at any visit so far */
	uint32_t proofs, revisions; /* iterations in which the assumptions held, and did not */
	uint64_t devices_digest;    /* when the proof began */
	bool locates_any_task;	    /* the caller sets this if a fault is being handled */
	struct endless_loop loop;
	struct flow flow;
};

/* Starts a proof with the next instruction; the one that has just run is not tracked. */
void prover_start(struct loop_prover *prover, struct machine *machine, uint64_t step_limit);
/* Starts again, with iterations from tick to tick that begin after the instruction at `head`. */
void prover_start_under_tick(struct loop_prover *prover, uint32_t head, bool dozes);
/* After PROOF_TASK_PROVED: tries to prove the same of the whole machine. */
void prover_widen(struct loop_prover *prover);
void prover_step(struct loop_prover *prover, const struct step_report *step);
void prover_exception(struct loop_prover *prover, const struct exception_entry *entry);

static inline bool prover_is_running(const struct loop_prover *prover)
{
	return prover->stage != PROOF_FAILED && prover->stage != PROOF_PROVED;
}

#endif
