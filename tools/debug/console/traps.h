/* The user's breakpoints and watchpoints, here called traps. One may need many points. */
#ifndef TOOLS_DEBUG_CONSOLE_TRAPS_H
#define TOOLS_DEBUG_CONSOLE_TRAPS_H

#include "tools/debug/console/places.h"

struct trap {
	struct trap *next;
	struct session *session;
	uint32_t number;
	enum point_kind kind;
	bool is_temporary, is_disabled;
	char *text, *condition; /* the latter may be NULL */
	uint64_t hits, to_ignore;
	struct value watched;
	struct places places;
	int points[MAX_PLACES];
};

/* Adds a copy of the model, whose kind and places are filled in. NULL on failure. */
struct trap *trap_install(struct session *session, const struct trap *model, const char *text,
			  const char *condition);
bool trap_set_condition(struct trap *trap, const char *condition); /* or NULL */
bool trap_arm(const struct trap *trap, bool armed, struct error *err);
const char *trap_title(const struct trap *trap);
void trap_delete(struct session *session, struct trap *trap);

/* NULL if there is none. */
struct trap *trap_of_point(const struct session *session, int point);
/* An enabled breakpoint at the PC whose condition holds. */
struct trap *trap_at_pc(const struct session *session);

/* How the breakpoint was asked for, at the PC. */
struct viewpoint trap_viewpoint(const struct trap *trap);

/* A condition that cannot be evaluated stops the run. This says why, or is true. */
bool trap_test(const struct trap *trap, bool *holds, struct error *err);

/* For runs of the console's own, which nothing should stop. */
void traps_suspend(struct session *session, bool suspended);

#endif
