/*
 * What --place must know of the whole run, beyond the sample (sample.h): its cost, the parts of the
 * target region that are in use, and what start-up code does.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RUN_SUMMARY_H
#define TOOLS_ANALYSIS_WHATIF_RUN_SUMMARY_H

#include "support/base/range.h"
#include "tools/analysis/replay/replay.h"
#include "tools/analysis/whatif/layout.h"

/* The loop that fills .bss from its first byte to its last. */
struct bss_clearing {
	const struct linked_section *bss; /* or NULL */
	bool watching;
	uint32_t bytes;			       /* so far */
	uint64_t cycles, cycles_at_last_store; /* less store buffer and D-cache stalls */
};

struct run_summary {
	const struct replay *replay;
	struct link_layout *layout;
	const struct recorded_region *region;
	struct totals totals; /* without idle cycles */
	bool translated;      /* some code ran at another address than its physical one */

	/* The span of what was used in the region outside all sections, such as a stack. */
	struct range unlisted;

	/*
	 * Start-up lasts until the first store to a section that is loaded elsewhere. What it uses
	 * cannot move, since it would be needed before it has been copied.
	 */
	bool starting;

	struct bss_clearing clearing;
};

/* Set `layout` and `region`, and leave the rest zero. */
bool run_summary_attach(struct run_summary *summary, struct replay *replay, struct error *err);

/*
 * The cycles that start-up saves if the symbol leaves .bss. That is 0 if start-up copies sections,
 * as it then copies the symbol instead of clearing it.
 */
double run_summary_clearing_cycles(const struct run_summary *summary,
				   const struct layout_entry *entry);

/* The largest free range of the region, where an added section would probably go. */
struct range run_summary_free_range(const struct run_summary *summary);

#endif
