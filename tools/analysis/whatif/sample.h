/*
 * Keeps a run in memory, so that it can be timed again: all of a short one, and of a long one an
 * excerpt from each of many equal stretches. An excerpt is two windows (path_builder.h). Where the
 * excerpt before it is missing, the first window only warms the caches up.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SAMPLE_H
#define TOOLS_ANALYSIS_WHATIF_SAMPLE_H

#include "tools/analysis/whatif/path_builder.h"

enum { MOST_EXCERPTS = 256, EXCERPT_WINDOWS = 2 };

/* A data access of an excerpt to something of a known type. struct_uses.h gives these a meaning. */
struct typed_access {
	uint32_t position; /* of its address in the path */
	uint32_t type, offset;
};

struct excerpt {
	struct path path;
	size_t second_window; /* where it starts in the path; 0 if the run ended before it */
	VECTOR(struct typed_access) typed;
};

/* Zero-initialised is empty. */
struct run_sample {
	struct path_builder builder;
	struct excerpt excerpts[MOST_EXCERPTS];
	uint32_t count;
	uint32_t doublings; /* a stretch is 2 to this power of excerpts long */
	uint64_t windows_passed;
};

bool sample_attach(struct run_sample *sample, struct replay *replay, const struct memsys *memsys,
		   struct error *err);
void sample_free(struct run_sample *sample);

static inline const struct path_codes *sample_codes(const struct run_sample *sample)
{
	return &sample->builder.codes;
}

/* With every excerpt whose number is a multiple of the result, there are at most `most`. */
static inline uint32_t sample_stride(const struct run_sample *sample, uint32_t most)
{
	return sample->count > most ? (sample->count + most - 1) / most : 1;
}

#endif
