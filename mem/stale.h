/*
 * The lines of a cache whose memory has been overwritten: by DMA, or in the I-cache also by a
 * store. Caches hold no data, as it would equal memory's; these lines are the exception.
 *
 * Marks on the bus send the accesses that matter to the slow path. A stale line of the D-cache has
 * MARK_STALE_DATA, for loads. A line of the I-cache is *watched*: it has MARK_WATCHED_CODE from its
 * refill until the first write, which saves its bytes here. Later stores need no attention, so
 * data that shares a line with code costs nothing.
 */
#ifndef MEM_STALE_H
#define MEM_STALE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mem/bus.h"
#include "mem/cache.h"
#include "support/trace/timing_config.h"

#define MASTER_PROCESSOR UINT32_MAX

struct stale_line {
	bool used;
	uint32_t address;
	uint32_t master; /* the base address of the device that first overwrote it, if one did */
	uint64_t cycle;	 /* of that write */
	uint8_t bytes[MOST_LINE_BYTES];
};

/* Set the first three members and zero the rest. */
struct stale_lines {
	struct bus *bus;
	const struct cache *cache;
	enum mark_bits mark;	  /* what a stale line's words are marked with, or 0 */
	struct stale_line *lines; /* one per line of the cache; allocated at first need */
	uint32_t count;		  /* of the used lines; some may have left the cache since */
	uint32_t cursor;	  /* where stale_sweep goes on */
};

void stale_clear(struct stale_lines *stale);

/* The cache must hold the line, and no stale one may have its address. False if out of memory. */
bool stale_add(struct stale_lines *stale, const struct stale_line *line);

/* Returns a copy of the line at this address, as memory holds it now. */
struct stale_line stale_copy(const struct stale_lines *stale, uint32_t address, uint32_t master,
			     uint64_t cycle);

/* Call before the write: saves each cached line that it changes. False if out of memory. */
bool stale_keep(struct stale_lines *stale, const struct bus_write *write, uint64_t cycle);

/* The line with this address, if it is stale and still in the cache. */
struct stale_line *stale_find(struct stale_lines *stale, uint32_t address);

static inline uint8_t *stale_bytes(struct stale_line *line, uint32_t address)
{
	return line->bytes + (address - line->address);
}

/* Applies a write that reaches the cache too. */
void stale_update(struct stale_lines *stale, uint32_t address, const uint8_t *bytes, size_t size);

/* Call when the cache has filled the line anew. */
void stale_forget(struct stale_lines *stale, uint32_t address);

/* Start and stop watching an I-cache line, which must not be stale. Non-memory is ignored. */
void stale_watch(struct stale_lines *stale, uint32_t address);
void stale_unwatch(struct stale_lines *stale, uint32_t address);

static inline bool stale_is_watched(const struct stale_lines *stale, uint32_t address)
{
	return address < stale->bus->span && stale->bus->marks[address / 4] & MARK_WATCHED_CODE;
}

/* Drops lines that have left the cache, until it finds one that has not. */
void stale_sweep(struct stale_lines *stale);

#endif
