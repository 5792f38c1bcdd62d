#include "mem/tracking.h"

#include <string.h>
#include <unistd.h>

#include "mem/fill.h"

enum { PAGE_MARKS = TRACKED_PAGE_BYTES / 4 };

/*
 * Marking every word of a large memory would commit a quarter of its size. So where there are no
 * marks yet, one tile (mem/fill.h) of marked words is mapped again and again, copy-on-write.
 */
enum { TILE_MARKS = 1 << 19, TILE_SPAN = 4 * TILE_MARKS };

void tracking_renew(struct bus *bus, uint32_t page)
{
	uint8_t *marks = bus->marks + page / 4;

	if (marks[0] & MARK_UNWRITTEN)
		return;
	for (size_t i = 0; i < PAGE_MARKS; i++)
		marks[i] |= MARK_UNWRITTEN;
}

static void unmark_page(struct bus *bus, uint32_t page)
{
	uint8_t *marks = bus->marks + page / 4;

	for (size_t i = 0; i < PAGE_MARKS; i++)
		marks[i] &= ~MARK_UNWRITTEN;
}

static bool lay_tile(struct bus *bus, int tile, uint64_t address)
{
	uint8_t *marks = bus->marks + address / 4;

	return tile >= 0 && address % TILE_SPAN == 0 && address + TILE_SPAN <= bus->span &&
	       all_zero(marks, TILE_MARKS) && tile_map(tile, marks, TILE_MARKS);
}

void tracking_start(struct bus *bus, struct bus_tracker tracker)
{
	uint8_t marks[1 << 14];
	int tile;

	memset(marks, MARK_UNWRITTEN, sizeof(marks));
	tile = tile_create(marks, sizeof(marks), TILE_MARKS / sizeof(marks));
	bus->tracker = tracker;
	for (uint64_t page = NO_PAGE; next_memory_page(bus, &page);) {
		if (lay_tile(bus, tile, page))
			page += TILE_SPAN - TRACKED_PAGE_BYTES;
		else
			tracking_renew(bus, (uint32_t)page);
	}
	if (tile >= 0)
		close(tile);
}

/* The marks stay, and each page loses them at its next write. */
void tracking_stop(struct bus *bus)
{
	bus->tracker = (struct bus_tracker){ 0 };
}

void tracking_note_write(struct bus *bus, uint32_t address, size_t size)
{
	for (uint64_t page = address - address % TRACKED_PAGE_BYTES;
	     page < (uint64_t)address + size; page += TRACKED_PAGE_BYTES) {
		if (!(bus->marks[page / 4] & MARK_UNWRITTEN))
			continue;
		unmark_page(bus, (uint32_t)page);
		if (bus->tracker.before_write)
			bus->tracker.before_write(bus->tracker.self, (uint32_t)page);
	}
}

static bool holds_code(const uint8_t *marks)
{
	uint8_t all = 0;

	for (size_t i = 0; i < PAGE_MARKS; i++)
		all |= marks[i];
	return all & MARK_CODE;
}

void restore_page(struct bus *bus, uint32_t page, const uint8_t *bytes)
{
	const uint8_t *marks = bus->marks + page / 4;
	uint8_t *memory = bus->memory + page;

	if (memcmp(memory, bytes, TRACKED_PAGE_BYTES) == 0)
		return;
	if (!holds_code(marks)) {
		memcpy(memory, bytes, TRACKED_PAGE_BYTES);
		return;
	}
	for (uint32_t at = 0; at < TRACKED_PAGE_BYTES; at += 4) {
		if (memcmp(memory + at, bytes + at, 4) == 0)
			continue;
		memcpy(memory + at, bytes + at, 4);
		if (marks[at / 4] & MARK_CODE)
			bus->observer.code_written(bus->observer.self, page + at);
	}
}

bool next_memory_page(const struct bus *bus, uint64_t *page)
{
	uint64_t from = *page == NO_PAGE ? 0 : *page + TRACKED_PAGE_BYTES;

	*page = NO_PAGE;
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		if (at->kind != REGION_DEVICE && from < at->base + at->size)
			*page = min_u64(*page,
					max_u64(from, at->base - at->base % TRACKED_PAGE_BYTES));
	return *page != NO_PAGE;
}

/* A page that is zero already is only read, and so stays uncommitted. */
void erase_ram(struct bus *bus)
{
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++) {
		for (uint64_t done = 0; at->kind == REGION_RAM && done < at->size;
		     done += TRACKED_PAGE_BYTES) {
			uint8_t *bytes = bus->memory + at->base + done;
			size_t size = min_u64(at->size - done, TRACKED_PAGE_BYTES);

			if (!all_zero(bytes, size))
				memset(bytes, 0, size);
		}
	}
}
