/*
 * The physical address space. A region is a memory or a device; it "answers" at the addresses that
 * are decoded to it. The engines reach plain RAM and ROM directly, guided by two tables. One says,
 * for each granule (256 bytes), whether direct reads and writes are allowed. The other has marks
 * for each word, which send writes to it, such as those to executed code, through bus_write.
 */
#ifndef MEM_BUS_H
#define MEM_BUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/bits.h"
#include "support/base/error.h"
#include "support/base/range.h"

enum region_kind { REGION_RAM, REGION_ROM, REGION_DEVICE };

/* The width of an access. Each value is the number of bytes. */
enum width { WIDTH_8 = 1, WIDTH_16 = 2, WIDTH_32 = 4 };

static inline uint32_t width_mask(enum width width)
{
	return UINT32_MAX >> (32 - 8 * width);
}

/* How a memory is wired to a memory controller. */
struct chip_select {
	bool wired;
	uint8_t controller, number;
};

struct region {
	const char *name;
	const char *origin; /* "sim.cfg:12", for messages */
	enum region_kind kind;
	uint32_t base;
	uint64_t size;			  /* for a memory, base and size are multiples of 4 */
	uint32_t read_delay, write_delay; /* cycles */
	bool lacks_bursts;		  /* each word of a refill is an access of its own */

	/* Memories only. Their contents stay at `base`, wherever a controller makes them answer. */
	struct chip_select chip_select;
	uint64_t hidden_bytes; /* so many bytes at the end do not answer at present */
	bool write_protected;
	bool protection_faults; /* a protected write is a bus error, and not just dropped */
	bool diverted; /* for now `read` answers, not the contents: a flash's status, say */

	const struct region *target; /* of an alias; else NULL */

	/* For a device, any other width is a bus error. A ROM may have `write` too. */
	uint32_t widths;
	bool is_backdrop;	  /* answers only where no region that was attached earlier does */
	bool lies_behind;	  /* there is such a region; the bus sets this */
	uint32_t low_halves_from; /* if not 0, low halfwords are accepted from this offset on */
	uint32_t (*read)(void *self, uint32_t offset, enum width width);
	void (*write)(void *self, uint32_t offset, enum width width, uint32_t value);
	void *self;
};

/*
 * Makes a memory answer at other addresses than its own, wherever nothing else does. To the
 * processor an alias is a device, so that no fast path needs to know of aliases.
 */
struct alias {
	struct region region; /* covers all addresses */
	uint32_t mask, select;
	bool enabled;
	struct alias *next;
};

/* A write to one memory by another master than the processor. */
struct bus_write {
	uint32_t address;
	const uint8_t *bytes;
	size_t size;
	bool into_rom, by_dma;
	bool by_store;	 /* a flash is carrying out the processor's stores */
	uint32_t master; /* with by_dma: the base address of the device */
};

/* What a device has moved by DMA. */
struct bus_transfer {
	uint32_t master, address, size;
	bool is_write;
	bool is_local; /* the memory is the device's own, so the bus is not used */
};

/* The callbacks of the processor, which has caches and decoded code to keep up to date. */
struct bus_observer {
	/* A word with MARK_CODE has changed. */
	void (*code_written)(void *self, uint32_t address);
	/* Before and after a write by another master than the processor. */
	void (*overwriting)(void *self, const struct bus_write *write);
	void (*snooped)(void *self, uint32_t address, size_t size);
	void (*transferred)(void *self, const struct bus_transfer *transfer);
	/* See bus_remap. */
	void (*remapped)(void *self, const struct region *region);
	void *self;
};

/* See mem/tracking.h. */
struct bus_tracker {
	void (*before_write)(void *self, uint32_t page);
	void *self;
};

enum { BUS_MAX_REGIONS = 1024, TRACKED_PAGE_BYTES = 4096 };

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
	struct bus_tracker tracker;
	struct alias *aliases; /* the first that matches answers */
	uint32_t region_count, sorted_count;
	uint16_t sorted[BUS_MAX_REGIONS]; /* indexes by base address; then those that lie behind */
	struct region regions[BUS_MAX_REGIONS];
};

/*
 * A write to a word with any mark must not go straight to `memory`. MARK_CODE is on decoded
 * instructions, and MARK_RESERVED on the word that l.lwa reserved.
 */
enum mark_bits {
	MARK_CODE = 1,
	MARK_RESERVED = 2,
	MARK_OBSERVED = 4,	   /* set by an observer: see CPU_EVENT_OBSERVED_STORE */
	MARK_SNOOPED = 8,	   /* in the D-cache of a core that is not running */
	MARK_SNOOPED_TWICE = 0x10, /* of more than one */
	MARK_UNWRITTEN = 0x20,	   /* on all words of a page, or on none: see mem/tracking.h */
	MARK_STALE_DATA = 0x40,
	MARK_WATCHED_CODE = 0x80 /* for this mark and the one before, see mem/stale.h */
};

enum { GRANULE_BITS = 8 };

/* Which accesses may go straight to `memory`. Set at a granule's first use; 0 is the slow path. */
enum granule_bits {
	GRANULE_READ = 1,
	GRANULE_WRITE = 2,
	GRANULE_LIKE_MAIN = 4, /* has the delays of the main region */
};

/* Start from a zeroed bus, attach every region, then open it. Regions' strings must outlive it. */
bool bus_attach(struct bus *bus, const struct region *region, struct error *err);

/* As bus_attach, with no check. There must be room. Where regions overlap, the first answers. */
void bus_add_region(struct bus *bus, const struct region *region);
bool bus_open(struct bus *bus, struct error *err);
void bus_close(struct bus *bus);

const struct region *bus_find(const struct bus *bus, uint32_t address);

static inline struct range region_range(const struct region *region)
{
	return range_at(region->base, region->size);
}

/* How many bytes answer from the region's base on. */
static inline uint64_t region_reach(const struct region *region)
{
	return region->size - region->hidden_bytes;
}

/* The part of the main RAM below `limit` that answers and takes writes. Zeros if there is none. */
struct range bus_plain_main(const struct bus *bus, uint32_t limit);

/* Whether the region's contents can be read straight from `memory`. */
static inline bool region_is_plain(const struct region *region)
{
	return region && region->kind != REGION_DEVICE && !region->diverted;
}

/* As bus_find, but follows an alias to its target, and changes the address to match. */
const struct region *bus_resolve(const struct bus *bus, uint32_t *address);

/* The memory whose contents lie at the address, whether or not it answers there. Or NULL. */
const struct region *bus_find_contents(const struct bus *bus, uint32_t address);

/*
 * Drops what was cached about the memory map. Pass NULL after changing an alias, or a memory's
 * delays, hidden bytes or protection; pass the region after changing its `diverted`.
 */
void bus_remap(struct bus *bus, const struct region *region);

/* Whether an access to this result of bus_find would succeed. */
bool bus_accepts(const struct region *region, uint32_t address, enum width width);

static inline bool region_faults_on_write(const struct region *region)
{
	const struct region *memory = region->target ? region->target : region;

	return memory->write_protected && memory->protection_faults;
}

/* The enum granule_bits that hold for all of the range. */
uint8_t bus_range_bits(const struct bus *bus, uint32_t address, uint32_t size);

/* Aligned accesses by the processor. False is a bus error; writes to ROM are dropped. */
bool bus_read(struct bus *bus, uint32_t address, enum width width, uint32_t *value);
bool bus_write(struct bus *bus, uint32_t address, enum width width, uint32_t value);

/* How many of these bytes, from the first on, lie in RAM or ROM. */
uint64_t bus_memory_extent(const struct bus *bus, uint32_t address, uint64_t size);

/* For loaders and debuggers. False, with nothing copied, unless all of it is memory. */
bool bus_can_copy(const struct bus *bus, uint32_t address, size_t size);
bool bus_copy_out(const struct bus *bus, uint32_t address, void *to, size_t size);
bool bus_copy_in(struct bus *bus, uint32_t address, const void *from, size_t size, bool into_rom);

/* As bus_copy_in. After a write `by_dma`, a cache that holds the old bytes keeps them. */
bool bus_copy(struct bus *bus, struct bus_write write);

/* Changes the contents of one memory at its own address, whether or not it answers there. */
void bus_overwrite(struct bus *bus, const struct bus_write *write);

/* Puts the transfer in the recording. */
void bus_note_transfer(const struct bus *bus, const struct bus_transfer *transfer);

/* The word must be in memory. */
static inline void bus_mark(struct bus *bus, uint32_t address, enum mark_bits mark)
{
	bus->marks[address / 4] |= mark;
}

static inline void bus_unmark(struct bus *bus, uint32_t address, enum mark_bits mark)
{
	bus->marks[address / 4] &= ~mark;
}

/* bus_peek and bus_poke are unchecked: the address must be memory and, for a poke, not code. */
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
