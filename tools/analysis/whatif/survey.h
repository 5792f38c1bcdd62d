/* What --place must know of all of a run, beyond the sample: its cost, and what is taken. */
#ifndef TOOLS_ANALYSIS_WHATIF_SURVEY_H
#define TOOLS_ANALYSIS_WHATIF_SURVEY_H

#include "tools/analysis/replay.h"
#include "tools/analysis/whatif/layout.h"

struct survey {
	const struct replay *replay;
	struct layout *layout;
	const struct recorded_region *region;
	struct totals totals; /* without idle cycles */
	bool translated;      /* some code ran at another address than its physical one */

	/* The span of what was used in the region outside all sections, such as a stack. */
	uint64_t unlisted_start, unlisted_end;

	/*
	 * Start-up lasts until the first store to a section that is loaded elsewhere. What it uses
	 * cannot move, since it would be needed before it has been copied.
	 */
	bool starting;
	bool *used_early; /* for each piece */
};

/* Set `layout` and `region`, and leave the rest zero. */
bool survey_attach(struct survey *survey, struct replay *replay, struct error *err);
void survey_free(struct survey *survey);

struct vacancy {
	uint64_t bytes;
	uint32_t address; /* where an added section would probably go */
};

struct vacancy survey_vacancy(const struct survey *survey);

#endif
