/* What a program's start-up code uses, and what it takes to copy a section and to clear .bss. */
#ifndef TOOLS_ANALYSIS_WHATIF_STARTUP_H
#define TOOLS_ANALYSIS_WHATIF_STARTUP_H

#include "tools/analysis/replay/replay.h"
#include "tools/analysis/whatif/layout.h"

/* A loop that stores to a section from its first byte to its last. */
struct fill_loop {
	const struct linked_section *section; /* or NULL */
	bool watching;
	uint32_t core;		     /* that runs it */
	uint32_t bytes, first_bytes; /* so far, and by the first block */
	uint64_t cycles,
		cycles_at_last_store; /* since that block, without waiting for the stores */
};

/* Set `layout`, and leave the rest zero. */
struct startup {
	const struct link_layout *layout;
	const struct replay *replay;

	/*
	 * Start-up lasts until the first store to a section that is loaded elsewhere. What it uses
	 * cannot move, since it would be needed before it has been copied. Nor can what other cores
	 * use until the copy is complete.
	 */
	bool starting;
	bool *uses; /* by unit */
	bool has_begun;
	uint32_t first_pc;

	struct fill_loop copying, clearing;
};

bool startup_attach(struct startup *startup, struct replay *replay, struct error *err);
void startup_free(struct startup *startup);

/* The remaining functions are for after replay_run. */
bool startup_needs(const struct startup *startup, uint32_t unit);

/*
 * The cycles that start-up takes longer, or less long, if the unit moves to a section of its own.
 * That is copied if any section is now, and else left to the loader.
 */
double startup_cost(const struct startup *startup, uint32_t unit);

#endif
