#include "mem/bus.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "mem/tracking.h"
#include "support/base/bits.h"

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
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (bus->regions[i].base < region_end(region) &&
		    region->base < region_end(&bus->regions[i]))
			return &bus->regions[i];
	return NULL;
}

/* How many of the sorted regions start at or below the address. */
static uint32_t count_up_to(const struct bus *bus, uint32_t address)
{
	uint32_t low = 0;
	uint32_t high = bus->sorted_count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (bus->regions[bus->sorted[middle]].base <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void bus_add_region(struct bus *bus, const struct region *region)
{
	const bool lies_behind = !region->size || find_overlap(bus, region);
	const uint32_t at = lies_behind ? bus->region_count : count_up_to(bus, region->base);

	memmove(&bus->sorted[at + 1], &bus->sorted[at],
		(bus->region_count - at) * sizeof(*bus->sorted));
	bus->sorted[at] = (uint16_t)bus->region_count;
	bus->sorted_count += !lies_behind;
	bus->regions[bus->region_count] = *region;
	bus->regions[bus->region_count++].lies_behind = lies_behind;
}

bool bus_attach(struct bus *bus, const struct region *region, struct error *err)
{
	const struct region *other = region->is_backdrop ? NULL : find_overlap(bus, region);

	if (region->name && strchr(region->name, '\n'))
		return fail(err, "%s: a name must fit on one line", region->origin);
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
	bus_add_region(bus, region);
	return true;
}

static void measure_memories(struct bus *bus)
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

	measure_memories(bus);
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

struct range bus_plain_main(const struct bus *bus, uint32_t limit)
{
	const struct region *main = bus->main;

	if (!main || main->write_protected || main->base >= limit)
		return (struct range){ 0 };
	return range_at(main->base, min_u64(region_reach(main), limit - main->base));
}

/* Through an alias, a memory repeats at intervals of its size rounded up to a power of two. */
static uint32_t offset_in_target(const struct region *target, uint32_t address)
{
	return (address - target->base) & (uint32_t)((2ULL << log2_u64(target->size - 1)) - 1);
}

static bool answers(const struct region *region, uint32_t address)
{
	return address >= region->base && address - region->base < region_reach(region);
}

const struct region *bus_find(const struct bus *bus, uint32_t address)
{
	const uint32_t below = count_up_to(bus, address);

	if (below && answers(&bus->regions[bus->sorted[below - 1]], address))
		return &bus->regions[bus->sorted[below - 1]];
	for (uint32_t i = bus->sorted_count; i < bus->region_count; i++)
		if (answers(&bus->regions[bus->sorted[i]], address))
			return &bus->regions[bus->sorted[i]];
	for (const struct alias *alias = bus->aliases; alias; alias = alias->next)
		if (alias->enabled && (address & alias->mask) == alias->select &&
		    offset_in_target(alias->region.target, address) < alias->region.target->size)
			return &alias->region;
	return NULL;
}

static const struct region *follow_alias(const struct region *region, uint32_t *address)
{
	if (!region || !region->target)
		return region;
	*address = region->target->base + offset_in_target(region->target, *address);
	return region->target;
}

const struct region *bus_resolve(const struct bus *bus, uint32_t *address)
{
	return follow_alias(bus_find(bus, *address), address);
}

const struct region *bus_find_contents(const struct bus *bus, uint32_t address)
{
	const struct region *region =
		find_overlap(bus, &(struct region){ .base = address, .size = 1 });

	return region && region->kind != REGION_DEVICE ? region : NULL;
}

static void forget_granules(struct bus *bus, const struct region *region)
{
	uint64_t end = (region_end(region) + GRANULE_BYTES - 1) >> GRANULE_BITS;

	/* Skipping the parts that are already zero keeps their host pages uncommitted. */
	for (uint64_t at = region->base >> GRANULE_BITS, part; at < end; at += part) {
		static const uint8_t nothing[4096];

		part = min_u64(end - at, sizeof(nothing));
		if (memcmp(bus->granules + at, nothing, part) != 0)
			memset(bus->granules + at, 0, part);
	}
}

void bus_remap(struct bus *bus, const struct region *region)
{
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		if (region ? at == region : at->kind != REGION_DEVICE)
			forget_granules(bus, at);
	if (bus->observer.remapped)
		bus->observer.remapped(bus->observer.self, region);
}

uint8_t bus_range_bits(const struct bus *bus, uint32_t address, uint32_t size)
{
	const struct region *region = bus_find(bus, address);
	uint8_t bits = GRANULE_READ;

	if (!region_is_plain(region) ||
	    (uint64_t)address + size > region->base + region_reach(region))
		return 0;
	if (region->kind == REGION_RAM && !region->write_protected)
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

static bool takes_low_half(const struct region *region, uint32_t address, enum width width)
{
	return region->low_halves_from && address - region->base >= region->low_halves_from &&
	       width == WIDTH_16 && address % 4 == 2;
}

bool bus_accepts(const struct region *region, uint32_t address, enum width width)
{
	return region && (uint64_t)address + width <= region_end(region) &&
	       (region->kind != REGION_DEVICE || (region->widths & width) ||
		takes_low_half(region, address, width));
}

bool bus_read(struct bus *bus, uint32_t address, enum width width, uint32_t *value)
{
	const struct region *region = bus_find(bus, address);

	if (!bus_accepts(region, address, width))
		return false;
	region = follow_alias(region, &address);
	if (!region_is_plain(region)) {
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
	region = follow_alias(region, &address);
	if (region->write_protected)
		return true;
	if (region->write) {
		region->write(region->self, address - region->base, width, value);
		return true;
	}
	learn_granule(bus, address);
	if (region->kind == REGION_ROM)
		return true;
	if (bus->marks[address / 4] & MARK_UNWRITTEN)
		tracking_note_write(bus, address, width);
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

		if (!region_is_plain(region))
			break;
		end = region->base + region_reach(region);
	}
	return min_u64(end - address, size);
}

/* Consecutive bytes of one memory. `address` is where they are stored, after any alias. */
struct memory_run {
	const struct region *region;
	uint32_t address;
	size_t size; /* 0 if there is no memory */
};

static struct memory_run run_at(const struct bus *bus, uint64_t address, size_t most)
{
	const struct region *found = bus_find(bus, (uint32_t)address);
	struct memory_run run = { .address = (uint32_t)address };

	run.region = follow_alias(found, &run.address);
	if (address >= ADDRESS_SPACE || !region_is_plain(run.region))
		return run;
	run.size = min_u64(most, region_end(run.region) - run.address);
	run.size = min_u64(run.size, found->target ? GRANULE_BYTES - address % GRANULE_BYTES
						   : found->base + region_reach(found) - address);
	return run;
}

bool bus_can_copy(const struct bus *bus, uint32_t address, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = run_at(bus, (uint64_t)address + done, size - done).size;
		if (!part)
			return false;
	}
	return true;
}

bool bus_copy_out(const struct bus *bus, uint32_t address, void *to, size_t size)
{
	if (!bus_can_copy(bus, address, size))
		return false;
	for (size_t done = 0; done < size;) {
		struct memory_run run = run_at(bus, address + done, size - done);

		memcpy((uint8_t *)to + done, bus->memory + run.address, run.size);
		done += run.size;
	}
	return true;
}

void bus_overwrite(struct bus *bus, const struct bus_write *write)
{
	const struct bus_observer *observer = &bus->observer;

	if (observer->overwriting)
		observer->overwriting(observer->self, write);
	if (bus->tracker.before_write)
		tracking_note_write(bus, write->address, write->size);
	memcpy(bus->memory + write->address, write->bytes, write->size);
	notice_code_writes(bus, write->address, write->size);
	if (observer->snooped)
		observer->snooped(observer->self, write->address, write->size);
}

bool bus_copy(struct bus *bus, struct bus_write write)
{
	if (!bus_can_copy(bus, write.address, write.size))
		return false;
	for (size_t done = 0; done < write.size;) {
		struct memory_run run = run_at(bus, write.address + done, write.size - done);
		struct bus_write part = write;

		assert(run.region);
		part.address = run.address;
		part.bytes += done;
		part.size = run.size;
		if (write.into_rom ||
		    (run.region->kind == REGION_RAM && !run.region->write_protected))
			bus_overwrite(bus, &part);
		done += run.size;
	}
	return true;
}

bool bus_copy_in(struct bus *bus, uint32_t address, const void *from, size_t size, bool into_rom)
{
	return bus_copy(bus, (struct bus_write){ address, from, size, .into_rom = into_rom });
}

void bus_note_transfer(const struct bus *bus, const struct bus_transfer *transfer)
{
	if (bus->observer.transferred && transfer->size)
		bus->observer.transferred(bus->observer.self, transfer);
}
