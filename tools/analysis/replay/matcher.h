/* Finds the source of code that no mapping accounts for, from its instruction words. */
#ifndef TOOLS_ANALYSIS_REPLAY_MATCHER_H
#define TOOLS_ANALYSIS_REPLAY_MATCHER_H

#include "support/trace/trace.h"
#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/replay/code_source.h"
#include "tools/guest/files.h"

enum { MAX_COPIES = 64 };

/* Code of a section that runs `shift` bytes above where it was linked. */
struct code_mapping {
	const struct program *program;
	uint32_t section, shift;
};

/* Set `files`, and zero the rest. The programs of a sysroot are not searched. */
struct matcher {
	const struct guest_files *files;
	struct code_mapping copies[MAX_COPIES]; /* a ring of the copied code found by searching */
	uint64_t copies_found;
	KEYED_VECTOR(struct page_owner) page_owners;
	VECTOR(struct index_entry) index; /* of all instructions, once a search needs it */
	uint64_t chunks;		  /* seen so far */
};

void matcher_free(struct matcher *matcher);

/* For each chunk: begin it, show all its blocks, and then ask for their sources in order. */
void matcher_begin_chunk(struct matcher *matcher);
void matcher_look_ahead(struct matcher *matcher, const struct trace_block *block);
struct code_source matcher_source(struct matcher *matcher, const struct trace_block *block);

/* Whether the section has just the words that the block fetched. */
bool matcher_fits(const struct trace_block *block, struct code_mapping mapping);

static inline uint32_t fetched_words(const struct trace_block *block)
{
	return block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT);
}

#endif
