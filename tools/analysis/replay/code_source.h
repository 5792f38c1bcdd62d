/*
 * The source of a code (support/trace/chunk.h) is the place in a file that it came from. A replay
 * numbers the sources of each chunk, and keeps a code's number in the upper bits of its flags, so
 * that whatever is cached by flags is cached by source.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_CODE_SOURCE_H
#define TOOLS_ANALYSIS_REPLAY_CODE_SOURCE_H

#include <stdint.h>

#include "support/base/vector.h"

enum { SOURCE_SHIFT = 8, MAX_SOURCES = 1 << 16 };

/* Programs and files are named by number, as each thread has its own. All zeros is no source. */
struct code_source {
	uint32_t program; /* 1 more than its number (tools/guest/files.h), or 0 */
	uint32_t section; /* among the program's */
	uint32_t bias;	  /* how far above its link-time address the code ran */
	uint32_t file; /* 1 more than the mapped file's number, or 0 if no mapping had the code */
};

/* From a step of the chunk on, the executions of a variant come from this source. */
struct source_change {
	uint32_t step, variant;
	struct code_source source;
};

struct source_changes {
	VECTOR_MEMBERS(struct source_change);
};

/* From a step of the chunk on, a variant is shown to observers as this one. */
struct variant_alias {
	uint32_t step, variant, shown_as;
};

struct variant_aliases {
	VECTOR_MEMBERS(struct variant_alias); /* by step */
};

#endif
