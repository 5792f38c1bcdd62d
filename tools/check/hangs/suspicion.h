/*
 * What looks like a hang but is not proved to be one. It is said once, as a note, and never ends
 * the run.
 */
#ifndef TOOLS_CHECK_HANGS_SUSPICION_H
#define TOOLS_CHECK_HANGS_SUSPICION_H

#include "tools/check/hangs/explanation.h"

enum { MOST_SUSPICIONS = 16 };

struct suspicions {
	uint32_t count, places[MOST_SUSPICIONS];
	bool pending;	    /* the last is still to be printed */
	uint64_t raised_at; /* its cycle */
	struct explanation explanation;
};

/*
 * Returns the explanation for the caller to fill in. NULL if `place`, any address that tells this
 * suspicion from others, has been suspected before, or if another is pending.
 */
struct explanation *suspicion_raise(struct suspicions *suspicions, const struct machine *machine,
				    uint32_t place);

/* Prints the pending suspicion, if there is one. */
void suspicion_print(struct suspicions *suspicions, const struct findings *findings);

#endif
