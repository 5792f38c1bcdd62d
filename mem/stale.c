#include "mem/stale.h"

#include <stdlib.h>
#include <string.h>

static uint32_t line_size(const struct stale_lines *stale)
{
	return 1U << stale->cache->line_bits;
}

static uint32_t capacity(const struct stale_lines *stale)
{
	return stale->cache->sets * stale->cache->ways;
}

static struct stale_line *set_of(const struct stale_lines *stale, uint32_t address)
{
	const struct cache *cache = stale->cache;

	return stale->lines + (size_t)((address >> cache->line_bits) % cache->sets) * cache->ways;
}

/* How many bytes of the line lie below the bus's span: a memory's last line may reach past it. */
static uint32_t bytes_in_span(const struct stale_lines *stale, uint32_t address)
{
	uint64_t span = stale->bus->span;

	return address < span ? (uint32_t)min_u64(line_size(stale), span - address) : 0;
}

static void mark_line(struct stale_lines *stale, uint32_t address, enum mark_bits mark, bool on)
{
	address &= -line_size(stale);
	for (uint32_t at = 0; at < bytes_in_span(stale, address); at += 4)
		(on ? bus_mark : bus_unmark)(stale->bus, address + at, mark);
}

void stale_watch(struct stale_lines *stale, uint32_t address)
{
	mark_line(stale, address, MARK_WATCHED_CODE, true);
}

void stale_unwatch(struct stale_lines *stale, uint32_t address)
{
	mark_line(stale, address, MARK_WATCHED_CODE, false);
}

static void drop(struct stale_lines *stale, struct stale_line *line)
{
	mark_line(stale, line->address, stale->mark, false);
	line->used = false;
	stale->count--;
}

static bool still_cached(struct stale_lines *stale, struct stale_line *line)
{
	if (line->used && !cache_holds(stale->cache, line->address))
		drop(stale, line);
	return line->used;
}

void stale_clear(struct stale_lines *stale)
{
	for (struct stale_line *line = stale->lines; stale->count; line++)
		if (line->used)
			drop(stale, line);
	free(stale->lines);
	stale->lines = NULL;
}

bool stale_add(struct stale_lines *stale, const struct stale_line *line)
{
	struct stale_line *slot;

	if (!stale->lines)
		stale->lines = calloc(capacity(stale), sizeof(*stale->lines));
	if (!stale->lines)
		return false;
	/* A free slot exists: the cache's set holds this line, so not all its ways hold others. */
	for (slot = set_of(stale, line->address); still_cached(stale, slot); slot++)
		continue;
	*slot = *line;
	slot->used = true;
	stale->count++;
	mark_line(stale, line->address, stale->mark, true);
	return true;
}

struct stale_line *stale_find(struct stale_lines *stale, uint32_t address)
{
	for (uint32_t way = 0; stale->count && way < stale->cache->ways; way++) {
		struct stale_line *line = set_of(stale, address) + way;

		if (line->used && address - line->address < line_size(stale))
			return still_cached(stale, line) ? line : NULL;
	}
	return NULL;
}

/* How many of these bytes lie in the line of the first. */
static size_t part_in_line(const struct stale_lines *stale, uint32_t address, size_t size)
{
	return min_u64(size, line_size(stale) - (address & (line_size(stale) - 1)));
}

struct stale_line stale_copy(const struct stale_lines *stale, uint32_t address, uint32_t master,
			     uint64_t cycle)
{
	struct stale_line line = { .used = true,
				   .address = address & -line_size(stale),
				   .master = master,
				   .cycle = cycle };

	memcpy(line.bytes, stale->bus->memory + line.address, bytes_in_span(stale, line.address));
	return line;
}

bool stale_keep(struct stale_lines *stale, const struct bus_write *write, uint64_t cycle)
{
	const uint8_t *memory = stale->bus->memory;

	for (size_t done = 0, part; done < write->size; done += part) {
		uint32_t at = (uint32_t)(write->address + done);
		struct stale_line line;

		part = part_in_line(stale, at, write->size - done);
		if (!cache_holds(stale->cache, at) || stale_find(stale, at) ||
		    memcmp(memory + at, write->bytes + done, part) == 0)
			continue;
		line = stale_copy(stale, at, write->by_dma ? write->master : MASTER_PROCESSOR,
				  cycle);
		if (!stale_add(stale, &line))
			return false;
	}
	return true;
}

void stale_update(struct stale_lines *stale, uint32_t address, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; stale->count && done < size; done += part) {
		uint32_t at = (uint32_t)(address + done);
		struct stale_line *line = stale_find(stale, at);

		part = part_in_line(stale, at, size - done);
		if (line)
			memcpy(stale_bytes(line, at), bytes + done, part);
	}
}

void stale_forget(struct stale_lines *stale, uint32_t address)
{
	struct stale_line *line = stale_find(stale, address);

	if (line)
		drop(stale, line);
}

void stale_sweep(struct stale_lines *stale)
{
	while (stale->count && !still_cached(stale, &stale->lines[stale->cursor]))
		stale->cursor = (stale->cursor + 1) % capacity(stale);
}
