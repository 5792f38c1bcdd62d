/*
 * The user's numbered breakpoints. As in GDB, the word covers watchpoints too. One breakpoint has a
 * stoppoint (debugger.h) for each of its addresses.
 */
#ifndef TOOLS_DEBUG_CONSOLE_BREAKPOINTS_H
#define TOOLS_DEBUG_CONSOLE_BREAKPOINTS_H

#include "tools/debug/console/locations.h"

struct breakpoint {
	struct breakpoint *next;
	struct session *session;
	uint32_t number;
	enum stoppoint_kind kind;
	bool is_temporary, is_disabled;
	char *text, *condition; /* `condition` may be NULL */
	uint64_t hits, to_ignore;
	struct value watched;
	struct code_locations locations;
	int points[MAX_LOCATIONS];
	struct intern_table searched; /* the mapped files in which it has been sought */
};

/* Adds a copy of `model`, whose kind and locations are filled in. NULL on failure. */
struct breakpoint *breakpoint_install(struct session *session, const struct breakpoint *model,
				      const char *text, const char *condition);
bool breakpoint_set_condition(struct breakpoint *bp, const char *condition); /* NULL for none */
bool breakpoint_enable(const struct breakpoint *bp, bool armed, struct error *err);
const char *breakpoint_title(const struct breakpoint *bp);
void breakpoint_delete(struct session *session, struct breakpoint *bp);

/* The session's breakpoint that owns a stoppoint, or NULL. */
struct breakpoint *breakpoint_of_stoppoint(const struct session *session, int point);
/* An enabled breakpoint at the PC whose condition holds. */
struct breakpoint *breakpoint_at_pc(const struct session *session);

/* The source position that the user named for the breakpoint's address at the PC. */
struct source_position breakpoint_position(const struct breakpoint *bp);

/* Evaluates the condition into `holds`. False, with `err` set, on failure, which stops the run. */
bool breakpoint_test(const struct breakpoint *bp, bool *holds, struct error *err);

/* Whether processes may yet map files of a sysroot, so that a breakpoint can wait for its place. */
bool breakpoints_can_wait(struct session *session);

/* For a stop at the session's `mapping_point`: adds the places that new files give to breakpoints.
 */
bool breakpoints_extend(struct session *session);

/* Whether the first places of the two are the same. */
bool breakpoint_is_at(const struct breakpoint *bp, const struct code_locations *locations);

/* Turns all breakpoints off and on again, around runs that nothing should stop. */
void breakpoints_suspend(struct session *session, bool suspended);

#endif
