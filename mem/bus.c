#include "mem/bus.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "support/bits.h"

#define ADDRESS_SPACE (1ULL << 32)

enum { GRANULE_BYTES = 1 << GRANULE_BITS, GRANULE_COUNT = ADDRESS_SPACE >> GRANULE_BITS };

/* A multiple of every host's page size, so that parts of `memory` can be mapped anew. */
enum { MAPPING_ALIGNMENT = 1 << 16 };

static uint64_t region_end(const struct region *region)
{
	return region->base + region->size;
}

static const struct region *find_overlap(const struct bus *bus, const struct region *region)
{
	for (uint32_t i = 0; i < bus->region_count; i++) {
		const struct region *other = &bus->regions[i];

		if (other->base < region_end(region) && region->base < region_end(other))
			return other;
	}
	return NULL;
}

bool bus_attach(struct bus *bus, const struct region *region, struct error *err)
{
	const struct region *other = find_overlap(bus, region);

	if (region_end(region) > ADDRESS_SPACE)
		return fail(err, "%s: %s runs past address 0xffffffff; change its baseaddr or size",
			    region->origin, region->name);
	if (other)
		return fail(err,
			    "%s: %s (0x%08" PRIx32 "-0x%08" PRIx64 ") overlaps %s (0x%08" PRIx32
			    "-0x%08" PRIx64 ", %s); change its baseaddr or size",
			    region->origin, region->name, region->base, region_end(region) - 1,
			    other->name, other->base, region_end(other) - 1, other->origin);
	if (bus->region_count == BUS_MAX_REGIONS)
		return fail(err, "%s: more than %d memories and devices", region->origin,
			    BUS_MAX_REGIONS);
	bus->regions[bus->region_count++] = *region;
	return true;
}

static void survey_memories(struct bus *bus)
{
	for (uint32_t i = 0; i < bus->region_count; i++) {
		const struct region *region = &bus->regions[i];

		if (region->kind != REGION_DEVICE)
			bus->span = max_u64(bus->span, region_end(region));
		if (region->kind == REGION_RAM && (!bus->main || region->size > bus->main->size))
			bus->main = region;
	}
}

static size_t whole_pages(uint64_t bytes)
{
	return (bytes + MAPPING_ALIGNMENT - 1) / MAPPING_ALIGNMENT * MAPPING_ALIGNMENT;
}

bool bus_open(struct bus *bus, struct error *err)
{
	size_t tables;
	size_t bytes;
	uint8_t *mapping;

	survey_memories(bus);
	tables = GRANULE_COUNT + whole_pages(bus->span / 4);
	bytes = tables + whole_pages(bus->span);
	mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (mapping == MAP_FAILED)
		return fail(err,
			    "cannot reserve %zu MiB of address space for the guest's memory: %s",
			    bytes >> 20, strerror(errno));
	bus->mapped_bytes = bytes;
	bus->granules = mapping;
	bus->marks = mapping + GRANULE_COUNT;
	bus->memory = mapping + tables;
	return true;
}

void bus_close(struct bus *bus)
{
	if (bus->mapped_bytes)
		munmap(bus->granules, bus->mapped_bytes);
	bus->mapped_bytes = 0;
}

const struct region *bus_find(const struct bus *bus, uint32_t address)
{
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (address - bus->regions[i].base < bus->regions[i].size &&
		    address >= bus->regions[i].base)
			return &bus->regions[i];
	return NULL;
}

uint8_t bus_range_bits(const struct bus *bus, uint32_t address, uint32_t size)
{
	const struct region *region = bus_find(bus, address);
	uint8_t bits = GRANULE_READ;

	if (!region || region->kind == REGION_DEVICE ||
	    (uint64_t)address + size > region_end(region))
		return 0;
	if (region->kind == REGION_RAM)
		bits |= GRANULE_WRITE;
	if (bus->main && region->read_delay == bus->main->read_delay &&
	    region->write_delay == bus->main->write_delay)
		bits |= GRANULE_LIKE_MAIN;
	return bits;
}

/* Lets later accesses to the granule skip the search for its region. */
static void learn_granule(struct bus *bus, uint32_t address)
{
	uint32_t granule = address >> GRANULE_BITS;

	if (!bus->granules[granule])
		bus->granules[granule] =
			bus_range_bits(bus, granule << GRANULE_BITS, GRANULE_BYTES);
}

bool bus_accepts(const struct region *region, uint32_t address, enum width width)
{
	return region && (uint64_t)address + width <= region_end(region) &&
	       (region->kind != REGION_DEVICE || (region->widths & width));
}

bool bus_read(struct bus *bus, uint32_t address, enum width width, uint32_t *value)
{
	const struct region *region = bus_find(bus, address);

	if (!bus_accepts(region, address, width))
		return false;
	if (region->kind == REGION_DEVICE) {
		*value = region->read(region->self, address - region->base, width);
		return true;
	}
	learn_granule(bus, address);
	*value = bus_peek(bus, address, width);
	return true;
}

static void notice_code_writes(struct bus *bus, uint32_t address, uint64_t size)
{
	for (uint64_t word = address / 4; word * 4 < address + size; word++)
		if (bus->marks[word] & MARK_CODE)
			bus->observer.code_written(bus->observer.self, (uint32_t)word * 4);
}

bool bus_write(struct bus *bus, uint32_t address, enum width width, uint32_t value)
{
	const struct region *region = bus_find(bus, address);
	uint32_t before;

	if (!bus_accepts(region, address, width))
		return false;
	if (region->kind == REGION_DEVICE) {
		region->write(region->self, address - region->base, width, value);
		return true;
	}
	learn_granule(bus, address);
	if (region->kind == REGION_ROM)
		return true;
	before = bus_peek(bus, address, width);
	bus_poke(bus, address, width, value);
	if (bus_peek(bus, address, width) != before)
		notice_code_writes(bus, address, width);
	return true;
}

uint64_t bus_memory_extent(const struct bus *bus, uint32_t address, uint64_t size)
{
	uint64_t end = address;

	while (end < address + size && end < ADDRESS_SPACE) {
		const struct region *region = bus_find(bus, (uint32_t)end);

		if (!region || region->kind == REGION_DEVICE)
			break;
		end = region_end(region);
	}
	return min_u64(end - address, size);
}

bool bus_copy_out(const struct bus *bus, uint32_t address, void *to, size_t size)
{
	if (bus_memory_extent(bus, address, size) < size)
		return false;
	if (size)
		memcpy(to, bus->memory + address, size);
	return true;
}

bool bus_copy_in(struct bus *bus, uint32_t address, const void *from, size_t size, bool into_rom)
{
	if (bus_memory_extent(bus, address, size) < size)
		return false;
	for (size_t done = 0; done < size;) {
		uint32_t at = (uint32_t)(address + done);
		const struct region *region = bus_find(bus, at);
		size_t part = min_u64(size - done, region_end(region) - at);

		if (into_rom || region->kind == REGION_RAM) {
			memcpy(bus->memory + at, (const uint8_t *)from + done, part);
			notice_code_writes(bus, at, part);
		}
		done += part;
	}
	if (bus->observer.snooped)
		bus->observer.snooped(bus->observer.self, address, size);
	return true;
}
