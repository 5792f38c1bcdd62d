/* Finds the image, and the place in it, that an executed block came from. */
#ifndef TOOLS_ANALYSIS_CALLS_MATCHER_H
#define TOOLS_ANALYSIS_CALLS_MATCHER_H

#include "support/base/intern.h"
#include "tools/analysis/calls/names.h"
#include "tools/analysis/common/keyed_list.h"

enum { MAX_PROGRAMS = 256, MAX_COPIES = 64 };

/* Code of a section that runs `shift` bytes above where it was linked. */
struct code_mapping {
	const struct program *program;
	uint32_t section, shift;
};

/* Zero-initialised is empty. */
struct matcher {
	struct program programs[MAX_PROGRAMS];
	uint32_t program_count;
	struct code_mapping copies[MAX_COPIES]; /* the latest that were found by their words */
	uint64_t copies_found;
	struct keyed_list page_owners;
	struct keyed_list decisions; /* for the codes of the chunk */
	struct bytes index;	     /* of all instructions, once a search needs it */
	uint64_t chunks;
	bool failed; /* for lack of memory */
};

void matcher_free(struct matcher *matcher);
void matcher_see_chunk(struct matcher *matcher, const struct chunk *chunk);
struct code_origin matcher_origin(struct matcher *matcher, const struct trace_block *block);

#endif
