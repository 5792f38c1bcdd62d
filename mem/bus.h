/*
 * The physical address space: memories, devices, and the slow path that every write to
 * executed code takes, whoever makes it.
 */
#ifndef MEM_BUS_H
#define MEM_BUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/bits.h"
#include "support/error.h"

enum region_kind { REGION_RAM, REGION_ROM, REGION_DEVICE };

/* Each is also the width in bytes. */
enum width { WIDTH_8 = 1, WIDTH_16 = 2, WIDTH_32 = 4 };

struct region {
	const char *name;
	const char *origin; /* "sim.cfg:12", for messages */
	enum region_kind kind;
	uint32_t base;
	uint64_t size;			  /* for a memory, base and size are multiples of 4 */
	uint32_t read_delay, write_delay; /* cycles */

	/* Devices only. Any other width is a bus error. */
	uint32_t widths;
	uint32_t (*read)(void *self, uint32_t offset, enum width width);
	void (*write)(void *self, uint32_t offset, enum width width, uint32_t value);
	void *self;
};

/* Told of writes that matter to the processor, after they were made. */
struct bus_observer {
	/* A word with MARK_CODE has changed. */
	void (*code_written)(void *self, uint32_t address);
	/* Another master than the processor wrote this range. */
	void (*snooped)(void *self, uint32_t address, size_t size);
	void *self;
};

enum { BUS_MAX_REGIONS = 256 };

/*
 * All memories lie in one host mapping, at their physical addresses and in guest byte order,
 * and are committed page by page as they are touched. Two tables precede them in the mapping,
 * so that translated code reaches all three from one register.
 */
struct bus {
	uint8_t *memory;
	uint64_t span;	   /* the end of the highest memory */
	uint8_t *marks;	   /* a byte for each word below `span`: enum mark_bits */
	uint8_t *granules; /* a byte for each granule of the address space: enum granule_bits */
	size_t mapped_bytes;
	const struct region *main; /* the largest RAM, or NULL */
	struct bus_observer observer;
	uint32_t region_count;
	struct region regions[BUS_MAX_REGIONS];
};

/* A write to a word with any mark must not go straight to `memory`. */
enum mark_bits { MARK_CODE = 1, MARK_RESERVED = 2 };

enum { GRANULE_BITS = 8 };

/* What may go straight to `memory`. Filled in as granules are first used; 0 means "ask". */
enum granule_bits {
	GRANULE_READ = 1,
	GRANULE_WRITE = 2,
	GRANULE_LIKE_MAIN = 4, /* has the delays of the main region */
};

/* Start from a zeroed bus, attach every region, then open it. The strings must outlive it. */
bool bus_attach(struct bus *bus, const struct region *region, struct error *err);
bool bus_open(struct bus *bus, struct error *err);
void bus_close(struct bus *bus);

const struct region *bus_find(const struct bus *bus, uint32_t address);

/* Whether an access to this result of bus_find would succeed. */
bool bus_accepts(const struct region *region, uint32_t address, enum width width);

/* The enum granule_bits that hold for all of the range. */
uint8_t bus_range_bits(const struct bus *bus, uint32_t address, uint32_t size);

/* Aligned accesses by the processor. False is a bus error; writes to ROM are dropped. */
bool bus_read(struct bus *bus, uint32_t address, enum width width, uint32_t *value);
bool bus_write(struct bus *bus, uint32_t address, enum width width, uint32_t value);

/* How many of these bytes, from the first on, lie in RAM or ROM. */
uint64_t bus_memory_extent(const struct bus *bus, uint32_t address, uint64_t size);

/* For loaders, debuggers and DMA. False, with nothing copied, unless all of it is memory. */
bool bus_copy_out(const struct bus *bus, uint32_t address, void *to, size_t size);
bool bus_copy_in(struct bus *bus, uint32_t address, const void *from, size_t size, bool into_rom);

/* The word must be in memory. */
static inline void bus_mark(struct bus *bus, uint32_t address, enum mark_bits mark)
{
	bus->marks[address / 4] |= mark;
}

static inline void bus_unmark(struct bus *bus, uint32_t address, enum mark_bits mark)
{
	bus->marks[address / 4] &= ~mark;
}

/* Unchecked: the caller knows that the address is in memory and, for a write, holds no code. */
static inline uint32_t bus_peek(const struct bus *bus, uint32_t address, enum width width)
{
	const uint8_t *bytes = bus->memory + address;

	return width == WIDTH_32 ? load_be32(bytes) : width == WIDTH_16 ? load_be16(bytes) : *bytes;
}

static inline void bus_poke(struct bus *bus, uint32_t address, enum width width, uint32_t value)
{
	uint8_t *bytes = bus->memory + address;

	if (width == WIDTH_32)
		store_be32(bytes, value);
	else if (width == WIDTH_16)
		store_be16(bytes, value);
	else
		*bytes = (uint8_t)value;
}

#endif
