/*
 * Gives each code of a chunk its source (code_source.h), before any observer sees the chunk. The
 * same words at the same address may come from two programs or overlays. Such a code and its
 * variants are then duplicated, so that to observers every code has one source.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_SOURCES_H
#define TOOLS_ANALYSIS_REPLAY_SOURCES_H

#include "tools/analysis/replay/mapped_code.h"
#include "tools/analysis/replay/matcher.h"
#include "tools/analysis/replay/overlays.h"

/* Zero-initialised is empty, and knows no source. */
struct sources {
	struct guest_files *files;
	struct intern_table table;	/* of the chunk's struct code_source */
	struct variant_aliases aliases; /* for the decoder, which then must read the chunk */

	struct matcher matcher;
	struct mapped_code mapped;
	struct overlay_tracker overlays;
	struct source_changes changes, overlay_changes;
	VECTOR(struct code_source) matched; /* by code */
	VECTOR(uint32_t) code_sources;	    /* by code, the number of its own */
	VECTOR(uint32_t) shown_as;	    /* by variant */
	struct intern_table variant_copies;
	VECTOR(struct chunk_code) codes; /* replace the chunk's own, if there are duplicates */
	VECTOR(struct chunk_variant) variants;
};

void sources_open(struct sources *sources, struct guest_files *files);
void sources_free(struct sources *sources);

/* Writes the sources into the codes' flags. Without `in_mappings`, only their words tell. */
bool sources_find(struct sources *sources, struct chunk *chunk, bool in_mappings,
		  struct error *err);

/* The source of a block of the latest chunk. */
static inline struct code_source source_of(const struct sources *sources, uint32_t flags)
{
	uint32_t number = flags >> SOURCE_SHIFT;

	return number < sources->table.count
		       ? *(const struct code_source *)intern_data(&sources->table, number)
		       : (struct code_source){ 0 };
}

#endif
