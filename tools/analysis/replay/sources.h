/* Gives each code of a chunk its source (code_source.h), before any observer sees the chunk. */
#ifndef TOOLS_ANALYSIS_REPLAY_SOURCES_H
#define TOOLS_ANALYSIS_REPLAY_SOURCES_H

#include "support/trace/chunk.h"
#include "tools/analysis/replay/matcher.h"
#include "tools/guest/images.h"

/* Zero-initialised is empty, and knows no source. */
struct sources {
	struct guest_files *files;
	struct intern_table table; /* of the chunk's struct code_source */
	struct matcher matcher;
};

void sources_open(struct sources *sources, struct guest_files *files);
void sources_free(struct sources *sources);

/* Writes the sources into the flags of the chunk's codes. */
bool sources_find(struct sources *sources, struct chunk *chunk, struct error *err);

/* The source of a block of the latest chunk. */
static inline struct code_source source_of(const struct sources *sources, uint32_t flags)
{
	uint32_t number = flags >> SOURCE_SHIFT;

	return number < sources->table.count
		       ? *(const struct code_source *)intern_data(&sources->table, number)
		       : (struct code_source){ 0 };
}

#endif
