/* Finds the sources (code_source.h) of code that runs in mapped files, by who ran it and when. */
#ifndef TOOLS_ANALYSIS_REPLAY_MAPPED_CODE_H
#define TOOLS_ANALYSIS_REPLAY_MAPPED_CODE_H

#include "tools/analysis/replay/code_source.h"
#include "tools/analysis/replay/flow_walk.h"
#include "tools/guest/images.h"

/* Set `images.files`, and zero the rest. */
struct mapped_code {
	struct guest_images images; /* a chunk ahead of the replay's own */
	struct flow_walk walk;
	VECTOR(struct variant_mapping) variants;
};

void mapped_code_free(struct mapped_code *mapped);

/*
 * Call for every chunk. Checks the host's files against its code, and lists in order the changes
 * of source. A variant starts with none, and has none wherever no mapping holds it.
 */
void mapped_code_find(struct mapped_code *mapped, const struct chunk *chunk,
		      struct source_changes *changes);

#endif
