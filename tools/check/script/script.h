/*
 * A script is a conversation with the guest's UARTs, as with expect(1). Only the guest's output and
 * simulated time drive it, so it takes the same cycles on every run.
 */
#ifndef TOOLS_CHECK_SCRIPT_SCRIPT_H
#define TOOLS_CHECK_SCRIPT_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

struct findings;
struct machine;
struct script;

/* A command and its argument, or the path of a file of commands if `command` is NULL. */
struct script_part {
	const char *command, *argument;
};

/* The parts must outlive the script. */
struct script *script_create(struct machine *machine, struct findings *findings,
			     const struct script_part *parts, size_t count, struct error *err);

/* The functions below accept NULL, which stands for a run without a script. */
void script_destroy(struct script *script);

enum script_state {
	SCRIPT_ABSENT,
	SCRIPT_EXPECTING,
	SCRIPT_WAITING,	 /* for simulated time to pass */
	SCRIPT_FINISHED, /* no steps are left, and the guest runs on */
	SCRIPT_OVER,	 /* the script failed or said "exit", which ends the run */
};

enum script_state script_state(const struct script *script);

/* The cycle by which script_advance must be called, or NEVER. */
uint64_t script_deadline(const struct script *script);

/* Runs the steps that are due. Call this before and between calls of cpu_run. */
void script_advance(struct script *script);

/* The run has ended and its output is complete. Reports an expectation that was not met. */
void script_finish(struct script *script);

#endif
