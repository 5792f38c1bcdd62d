#include "mem/fill.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/base/random.h"

enum { EXIT_NOP = 0x15000001, LEAST_PERIOD = 1 << 16, FEW_TILES = 128 };

bool fill_is_zero(const struct fill *fill)
{
	return fill->kind == FILL_ZERO || (fill->kind == FILL_PATTERN && fill->pattern == 0);
}

/* Draws a random number for each byte, from the least significant on, as or1ksim does. */
static uint32_t random_word(struct random_sequence *sequence)
{
	uint32_t word = 0;

	for (uint32_t shift = 0; shift < 32; shift += 8)
		word |= (random_next(sequence) & 0xff) << shift;
	return word;
}

static void generate(uint8_t *bytes, size_t size, const struct fill *fill)
{
	uint32_t word = fill->kind == FILL_EXIT_NOPS ? EXIT_NOP : fill->pattern * 0x01010101U;
	struct random_sequence sequence;

	random_seed(&sequence, fill->seed);
	for (size_t at = 0; at < size; at += 4)
		store_be32(bytes + at, fill->kind == FILL_RANDOM ? random_word(&sequence) : word);
}

/* Makes each byte from `start` to `end` equal to its counterpart in the first period. */
static void repeat(uint8_t *bytes, uint64_t period, uint64_t start, uint64_t end)
{
	while (start < end) {
		uint64_t phase = start % period;
		uint64_t part = min_u64(end - start, period - phase);

		memcpy(bytes + start, bytes + phase, part);
		start += part;
	}
}

/* Any period suits one repeated word. A long one takes time to write, and a short one to map. */
static uint64_t period_of(const struct fill *fill, uint64_t size)
{
	uint64_t period = fill->kind == FILL_RANDOM ? FILL_PERIOD : LEAST_PERIOD;

	while (period < FILL_PERIOD && size / period > FEW_TILES)
		period *= 2;
	return period;
}

int tile_create(const void *bytes, size_t size, size_t copies)
{
	int tile = memfd_create("orrery-tile", MFD_CLOEXEC);

	while (tile >= 0 && copies--)
		if (write(tile, bytes, size) != (ssize_t)size) {
			close(tile);
			return -1;
		}
	return tile;
}

bool tile_map(int tile, void *at, size_t size)
{
	return mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, tile,
		    0) != MAP_FAILED;
}

/* Repeats the period before `*at` as tiles, as far as whole ones fit. */
static bool lay_tiles(uint8_t *bytes, uint64_t period, uint64_t *at, uint64_t size,
		      struct error *err)
{
	int tile = tile_create(bytes + *at - period, period, 1);
	bool good = true;

	if (tile < 0)
		return true; /* The caller copies instead. */
	for (; good && *at + period <= size; *at += period)
		if (!tile_map(tile, bytes + *at, period))
			good = fail(err, "cannot fill the guest's memory: %s", strerror(errno));
	close(tile);
	return good;
}

bool fill_memory(struct bus *bus, const struct region *memory, const struct fill *fill,
		 struct error *err)
{
	uint8_t *bytes = bus->memory + memory->base;
	uint64_t period = period_of(fill, memory->size);
	uint64_t to_page = -(uintptr_t)bytes % (uintptr_t)sysconf(_SC_PAGESIZE);
	uint64_t done = min_u64(memory->size, period + to_page);

	if (fill_is_zero(fill))
		return true;
	generate(bytes, min_u64(memory->size, period), fill);
	repeat(bytes, period, period, done);
	if (done + period <= memory->size && !lay_tiles(bytes, period, &done, memory->size, err))
		return false;
	repeat(bytes, period, done, memory->size);
	return true;
}
