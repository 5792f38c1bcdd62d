/* Dirty-page tracking: finds the pages of memory that are written, and restores old contents. */
#ifndef MEM_TRACKING_H
#define MEM_TRACKING_H

#include "mem/bus.h"

/*
 * From now on the tracker is told before each page is first written, by whatever master. A page
 * starts at a multiple of TRACKED_PAGE_BYTES, and can be read whole from bus->memory.
 */
void tracking_start(struct bus *bus, struct bus_tracker tracker);
void tracking_stop(struct bus *bus);

/* Marks the page clean again, so that the tracker is told of its next write. */
void tracking_renew(struct bus *bus, uint32_t page);

/* The bus calls this just before the range is written. */
void tracking_note_write(struct bus *bus, uint32_t address, size_t size);

/* Replaces a page, without telling the tracker. Code that stays the same stays translated. */
void restore_page(struct bus *bus, uint32_t page, const uint8_t *bytes);

/* Steps through the pages that hold memory, in ascending order. Start with `*page` = NO_PAGE. */
#define NO_PAGE UINT64_MAX
bool next_memory_page(const struct bus *bus, uint64_t *page);

/* Zeroes all RAM. Neither the processor nor the tracker is told. */
void erase_ram(struct bus *bus);

#endif
