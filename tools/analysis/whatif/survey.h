/* What --place must know of all of a run, beyond the sample: its cost, and what is taken. */
#ifndef TOOLS_ANALYSIS_WHATIF_SURVEY_H
#define TOOLS_ANALYSIS_WHATIF_SURVEY_H

#include "tools/analysis/replay/replay.h"
#include "tools/analysis/whatif/layout.h"

/* The loop that fills .bss from its first byte to its last. */
struct clearing {
	const struct linked_section *bss; /* or NULL */
	bool watching;
	uint32_t bytes;			       /* so far */
	uint64_t cycles, cycles_at_last_store; /* without waiting for the stores */
};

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

	struct clearing clearing;
};

/* Set `layout` and `region`, and leave the rest zero. */
bool survey_attach(struct survey *survey, struct replay *replay, struct error *err);
void survey_free(struct survey *survey);

/*
 * What start-up saves if the piece leaves .bss. That is nothing if start-up copies sections, as
 * it then copies the piece instead of clearing it.
 */
double survey_clearing_cycles(const struct survey *survey, const struct piece *piece);

struct vacancy {
	uint64_t bytes;
	uint32_t address; /* where an added section would probably go */
};

struct vacancy survey_vacancy(const struct survey *survey);

#endif
