/*
 * --check: watches a run and reports the guest's mistakes with memory, caches and devices as
 * findings. See doc/reference/checks.md.
 */
#ifndef TOOLS_CHECK_MEMORY_CHECK_H
#define TOOLS_CHECK_MEMORY_CHECK_H

#include "tools/check/findings.h"
#include "tools/machine/inspect/names.h"

struct checker;
struct machine;

/* The machine must have a recorder and a processor, and must not have run yet. */
struct checker *checker_create(struct machine *machine, struct findings *findings,
			       finding_set wanted, struct error *err);

/* The functions below do nothing for NULL. */
void checker_destroy(struct checker *checker);

/* The checks lag behind the processor: brings them up to date. False if out of memory. */
bool checker_catch_up(struct checker *checker);

/* Has the checks go on with all that has run, but need not wait for them. False if out of memory.
 */
bool checker_hand_over(struct checker *checker);

/* The guest has ended or hangs, or was cut short: reports what was waiting for a verdict. */
void checker_finish(struct checker *checker, bool was_cut_short);

/* The name of the task whose stack r1 is on with this value, or NULL. Catches up first. */
const char *checker_task_at(struct checker *checker, uint32_t sp);

/* Where an instruction ran, for the findings of other checks. */
struct check_site {
	struct backtrace backtrace;
	struct address_name task;
};

/* For the instruction that is about to take effect. False if it is a replay, or memory ran out. */
bool checker_describe_site(struct checker *checker, uint32_t pc, struct check_site *site);

/* Where a data access to this virtual address last went, as of the last catching up. */
uint32_t checker_translate(const struct checker *checker, uint32_t address);

/*
 * Another reader of the raw trace. That cannot be read backwards, so each piece comes with its
 * "tail": where the first block within its last `tail_words` starts. `see` may be called on another
 * thread, so use what it changes only after checker_catch_up_blocks. It fails if out of memory.
 */
struct trace_follower {
	bool (*see)(void *self, const struct raw_trace *trace, const uint32_t *tail);
	void *self;
	size_t tail_words;
};

/* Call this too only after checker_catch_up_blocks, or before the run. */
void checker_set_follower(struct checker *checker, struct trace_follower follower);

/* As checker_catch_up, but for whole blocks only. */
void checker_catch_up_blocks(struct checker *checker);

/* How closely the checks follow the processor. */
enum check_pace {
	PACE_LAGGING,
	PACE_GUARDED,  /* for a debugger that can undo an overshoot: see pause.h */
	PACE_LOCKSTEP, /* every instruction is checked as it ends, which is much slower */
};

void checker_set_pace(struct checker *checker, enum check_pace pace);

/* Call as a finding is made, with its instruction's address. */
void checker_pause(struct checker *checker, uint32_t pc);

struct overshoot {
	uint64_t instructions; /* that the processor must take back */
	uint32_t in_block;     /* those that the current block will then have run */
	bool has_paused;
};

/* Call after each cpu_run at PACE_GUARDED. */
struct overshoot checker_end_pause(struct checker *checker);

/* A debugger has sent the guest back to its reset vector, so its heap and stacks are void. */
void checker_see_restart(struct checker *checker);

#endif
