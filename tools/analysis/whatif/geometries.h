/* The cache geometries that --caches predicts, and the machine that each stands for. */
#ifndef TOOLS_ANALYSIS_WHATIF_GEOMETRIES_H
#define TOOLS_ANALYSIS_WHATIF_GEOMETRIES_H

#include "support/base/error.h"
#include "tools/analysis/whatif/retime.h"

/* One cache is given this shape, and the others stay as they were recorded. */
struct geometry {
	enum cache_level level;
	uint32_t sets, ways, line_bytes;
};

struct geometries {
	VECTOR_MEMBERS(struct geometry);
};

static inline uint32_t geometry_bytes(const struct geometry *geometry)
{
	return geometry->sets * geometry->ways * geometry->line_bytes;
}

static inline bool geometries_are_equal(const struct geometry *a, const struct geometry *b)
{
	return a->level == b->level && a->sets == b->sets && a->ways == b->ways &&
	       a->line_bytes == b->line_bytes;
}

/* "icache", as in tables and --geometry; and "I-cache", as in sentences. */
const char *level_name(enum cache_level level);
const char *level_title(enum cache_level level);

/* The machine's own cache. Its `sets` is 0 if there is none. */
struct geometry geometry_of(const struct timing_config *timing, enum cache_level level);

/* Gives the machine this cache. One that it lacked is always on. */
void geometry_apply(const struct geometry *geometry, struct retimer_setup *setup);

/* Lists the usual geometries other than the machine's own, the nearest to those first. */
void geometries_list(const struct timing_config *timing, struct geometries *list);

/* Reads the value of --geometry. The machine's own geometries are left out. */
bool geometries_parse(const char *text, const struct timing_config *timing, struct geometries *list,
		      struct error *err);

/* The geometry as --geometry takes it. The caller frees it. */
char *geometry_text(const struct geometry *geometry);

#endif
