/* What a memory holds before the program is loaded. */
#ifndef MEM_FILL_H
#define MEM_FILL_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/bus.h"
#include "support/base/error.h"

enum fill_kind { FILL_ZERO, FILL_PATTERN, FILL_RANDOM, FILL_EXIT_NOPS };

struct fill {
	enum fill_kind kind;
	uint8_t pattern;
	uint32_t seed;
};

/* Every fill repeats after this many bytes, which lets a large memory share one copy of them. */
enum { FILL_PERIOD = 1 << 20 };

bool fill_is_zero(const struct fill *fill);

/* For a memory of a bus that has just been opened. Pages are committed when they are written. */
bool fill_memory(struct bus *bus, const struct region *memory, const struct fill *fill,
		 struct error *err);

/*
 * A tile is a file in the host's memory that is mapped copy-on-write at many places, so that they
 * share its pages. tile_create returns a descriptor for `copies` times the bytes, or -1.
 */
int tile_create(const void *bytes, size_t size, size_t copies);
bool tile_map(int tile, void *at, size_t size);

#endif
