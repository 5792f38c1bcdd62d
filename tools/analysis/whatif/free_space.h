/* What a run uses of the addresses outside its program's sections, such as stacks and a heap. */
#ifndef TOOLS_ANALYSIS_WHATIF_FREE_SPACE_H
#define TOOLS_ANALYSIS_WHATIF_FREE_SPACE_H

#include "support/base/range.h"
#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/sample.h"

enum { RECENT_RANGES = 4 };

/* Set `layout`, and leave the rest zero. */
struct free_space {
	const struct link_layout *layout;
	const struct replay *replay;
	VECTOR(struct range) listed;   /* the sections and their images */
	VECTOR(struct range) unlisted; /* by region, the span of all else that was used there */
	struct range known[256];       /* by page, a range of which a use adds nothing */
	struct recent_ranges {
		uint32_t starts[RECENT_RANGES], sizes[RECENT_RANGES], next;
	} recent;     /* some of those, which usually hold all of a batch */
	bool has_mmu; /* in this chunk */
};

bool free_space_attach(struct free_space *space, struct replay *replay, struct error *err);
void free_space_free(struct free_space *space);

/* After replay_run: the region's largest free range, where an added section would probably go. */
struct range free_space_in(const struct free_space *space, const struct recorded_region *region);

/* Tells the layout of each heap that begins where a section ends, and so moves with that. */
void free_space_find_heaps(struct link_layout *layout, const struct run_sample *sample);

#endif
