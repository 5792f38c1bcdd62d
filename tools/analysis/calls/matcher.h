/* Finds the image, and the place in it, that an executed block came from. */
#ifndef TOOLS_ANALYSIS_CALLS_MATCHER_H
#define TOOLS_ANALYSIS_CALLS_MATCHER_H

#include "tools/analysis/calls/names.h"
#include "tools/analysis/common/keyed_vector.h"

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
	struct code_mapping copies[MAX_COPIES]; /* a ring of the copied code found by searching */
	uint64_t copies_found;
	KEYED_VECTOR(struct page_owner) page_owners;
	KEYED_VECTOR(struct match_decision) decisions; /* for the current chunk's blocks */
	VECTOR(struct index_entry) index; /* of all instructions, once a search needs it */
	uint64_t chunks;		  /* seen so far */
};

void matcher_free(struct matcher *matcher);
void matcher_see_chunk(struct matcher *matcher, const struct chunk *chunk);
struct code_origin matcher_origin(struct matcher *matcher, const struct trace_block *block);

#endif
