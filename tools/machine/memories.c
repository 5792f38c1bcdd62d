#include "tools/machine/memories.h"

#include <inttypes.h>
#include <string.h>

#include "mem/fill.h"
#include "support/base/range.h"
#include "tools/machine/sections.h"

enum { NO_SEED = -1, DEFAULT_SEED = 1 };

static struct region describe(const struct section *section)
{
	int64_t write_delay = section_number(section, "delayw");
	bool writable = write_delay > 0;
	int64_t chip_select = section_number(section, "ce");

	return (struct region){
		.name = section_text(section, "name", writable ? "RAM" : "ROM"),
		.origin = section->origin,
		.kind = writable ? REGION_RAM : REGION_ROM,
		.base = section_u32(section, "baseaddr"),
		.size = ((uint64_t)section_number(section, "size") + 3) / 4 * 4,
		.read_delay = (uint32_t)max_u64(section_u32(section, "delayr"), 1),
		.write_delay = writable ? (uint32_t)write_delay : 1,
		.lacks_bursts = !section_flag(section, "bursts"),
		.chip_select = { .wired = chip_select >= 0 && chip_select <= UINT8_MAX,
				 .controller = (uint8_t)section_number(section, "mc"),
				 .number = (uint8_t)chip_select },
	};
}

bool attach_memories(struct bus *bus, const struct config *config, struct error *err)
{
	bool any = false;

	for (const struct section *section = config_section(config, "memory"); section;
	     section = section_next_of_type(section)) {
		struct region memory = describe(section);

		if (memory.size == 0)
			continue;
		if (memory.base % 4)
			return fail(err, "%s: memory.baseaddr must be a multiple of 4",
				    section_setting(section, "baseaddr")->origin);
		if (section_number(section, "delayr") == 0)
			report_warning(&config->reporter,
				       "%s: a read takes at least a cycle, so memory.delayr is 1",
				       section_setting(section, "delayr")->origin);
		if (!bus_attach(bus, &memory, err))
			return false;
		any = true;
	}
	return any || fail(err, "the configuration has no memory; add a memory section, or -m 8M");
}

static uint32_t seed_or(const struct section *section, uint32_t otherwise)
{
	int64_t seed = section_number(section, "random_seed");

	return seed == NO_SEED ? otherwise : (uint32_t)seed;
}

uint32_t configured_seed(const struct config *config)
{
	uint32_t seed = DEFAULT_SEED;

	for (const struct section *section = config_section(config, "memory"); section;
	     section = section_next_of_type(section))
		seed = seed_or(section, seed);
	return seed;
}

static struct fill read_fill(const struct section *section)
{
	static const enum fill_kind kinds[] = {
		[MEMORY_UNKNOWN] = FILL_ZERO,	    [MEMORY_ZERO] = FILL_ZERO,
		[MEMORY_PATTERN] = FILL_PATTERN,    [MEMORY_RANDOM] = FILL_RANDOM,
		[MEMORY_EXITNOPS] = FILL_EXIT_NOPS,
	};

	return (struct fill){
		.kind = kinds[section_number(section, "type")],
		.pattern = (uint8_t)section_number(section, "pattern"),
		.seed = seed_or(section, DEFAULT_SEED + section_u32(section, "baseaddr")),
	};
}

/*
 * A .bss lies where it is linked, whatever load address the linker gave it. Only one that is linked
 * for where the board has no memory, as a kernel's is, is taken to be mapped to its load address.
 */
static uint64_t bss_address(const struct bus *bus, const struct segment *part)
{
	bool runs_in_place = bus_memory_extent(bus, part->linked_address, 1);

	return (uint64_t)(runs_in_place ? part->linked_address : part->address) + part->file_size;
}

static void clear_bss(struct bus *bus, const struct region *memory, const struct image *image)
{
	size_t count;
	const struct segment *parts = image_parts(image, &count);

	for (const struct segment *part = parts; part < parts + count; part++) {
		struct range bss = range_intersection(
			range_at(bss_address(bus, part), part->memory_size - part->file_size),
			range_at(memory->base, memory->size));

		if (range_size(bss))
			memset(bus->memory + bss.start, 0, range_size(bss));
	}
}

/* Memory that is already zero is left alone, so that a large .bss stays uncommitted. */
static bool fill_memories(struct bus *bus, const struct config *config, const struct image *image,
			  struct error *err)
{
	for (const struct section *section = config_section(config, "memory"); section;
	     section = section_next_of_type(section)) {
		struct region memory = describe(section);
		struct fill fill = read_fill(section);

		if (memory.size == 0 || fill_is_zero(&fill))
			continue;
		if (!fill_memory(bus, &memory, &fill, err))
			return false;
		if (memory.kind == REGION_RAM)
			clear_bss(bus, &memory, image);
	}
	return true;
}

static bool refuse_outside(const char *path, uint64_t address, uint64_t size, uint64_t inside,
			   const char *where, struct error *err)
{
	return fail(err,
		    "%s: the section at 0x%08" PRIx64 "-0x%08" PRIx64 " lies outside memory from "
		    "0x%08" PRIx64 " on%s; add or enlarge a memory with -m or a memory section",
		    path, address, address + size - 1, address + inside, where);
}

/* Fails if the part lies outside memory. A .bss may cover a device, but must not outgrow RAM. */
static bool check_part(const struct bus *bus, const struct segment *part, const char *path,
		       struct error *err)
{
	uint64_t inside = bus_memory_extent(bus, part->address, part->file_size);
	uint64_t bss = bss_address(bus, part), bss_size = part->memory_size - part->file_size;
	const struct region *memory = bus_find(bus, (uint32_t)bss);

	if (inside < part->file_size)
		return refuse_outside(path, part->address, part->file_size, inside, "", err);
	inside = bus_memory_extent(bus, (uint32_t)bss, bss_size);
	return inside == bss_size || !memory || memory->kind != REGION_RAM ||
	       refuse_outside(path, bss, bss_size, inside, ", in its .bss", err);
}

static void copy_segments(struct bus *bus, const struct segment *segments, size_t count,
			  bool into_rom)
{
	for (size_t i = 0; i < count; i++)
		bus_copy_in(bus, segments[i].address, segments[i].data, segments[i].file_size,
			    into_rom);
}

/* A program may read its own ELF headers, so segments go in first, then sections. */
static void copy_program(struct bus *bus, const struct image *image, bool into_rom)
{
	size_t part_count, segment_count;
	const struct segment *parts = image_parts(image, &part_count);
	const struct segment *segments = image_segments(image, &segment_count);

	if (segments != parts)
		copy_segments(bus, segments, segment_count, into_rom);
	copy_segments(bus, parts, part_count, into_rom);
}

bool load_memories(struct bus *bus, const struct config *config, const struct image *image,
		   const char *image_path, struct error *err)
{
	size_t part_count;
	const struct segment *parts = image_parts(image, &part_count);

	for (size_t i = 0; i < part_count; i++)
		if (!check_part(bus, &parts[i], image_path, err))
			return false;
	if (!fill_memories(bus, config, image, err))
		return false;
	copy_program(bus, image, true);
	return true;
}

/* Pages that are zero already are only read, and so stay uncommitted. */
static void clear_written(struct bus *bus, struct range range)
{
	static const uint8_t zeros[TRACKED_PAGE_BYTES];
	uint8_t page[sizeof(zeros)];

	for (uint64_t at = range.start; at < min_u64(range.end, bus->span); at += sizeof(page)) {
		const size_t size = min_u64(range.end - at, sizeof(page));

		if (bus_copy_out(bus, (uint32_t)at, page, size) && !all_zero(page, size))
			bus_copy_in(bus, (uint32_t)at, zeros, size, false);
	}
}

void load_ram_again(struct bus *bus, const struct image *image)
{
	size_t count;
	const struct segment *parts = image_parts(image, &count);

	for (const struct segment *part = parts; part < parts + count; part++)
		clear_written(
			bus, range_at(bss_address(bus, part), part->memory_size - part->file_size));
	copy_program(bus, image, false);
}
