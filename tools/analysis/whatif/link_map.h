/* Reads the input sections from the map that GNU ld writes with -Map=FILE. */
#ifndef TOOLS_ANALYSIS_WHATIF_LINK_MAP_H
#define TOOLS_ANALYSIS_WHATIF_LINK_MAP_H

#include <stdint.h>

#include "support/base/error.h"
#include "support/base/vector.h"

enum map_entry_kind {
	MAP_OUTPUT, /* an output section, to which the entries up to the next one belong */
	MAP_INPUT,
	MAP_ALIGN,  /* the script's ". = ALIGN(size)", which ended at `address` */
	MAP_SYMBOL, /* a global symbol of the input section before it */
};

struct map_entry {
	enum map_entry_kind kind;
	uint32_t address, size;
	const char *name;
	const char *file; /* of an input section: "main.o", or "libc.a(memcpy.o)" */
};

/* Zero-initialised is empty. */
struct link_map {
	char *text;
	VECTOR(struct map_entry) entries; /* in the order of the file */
};

bool link_map_read(struct link_map *map, const char *path, struct error *err);
void link_map_free(struct link_map *map);

#endif
