#include "tools/sim/machine/memories.h"

#include <inttypes.h>
#include <string.h>

#include "mem/fill.h"
#include "tools/sim/sections.h"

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
		.chip_select = { .wired = chip_select >= 0 && chip_select <= UINT8_MAX,
				 .controller = (uint8_t)section_number(section, "mc"),
				 .number = (uint8_t)chip_select },
	};
}

bool attach_memories(struct bus *bus, const struct config *config, struct error *err)
{
	bool any = false;

	for (const struct section *section = config_section(config, "memory"); section;
	     section = section_next_alike(section)) {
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
	     section = section_next_alike(section))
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

static void clear_bss(struct bus *bus, const struct region *memory, const struct image *image)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);

	for (const struct segment *segment = segments; segment < segments + count; segment++) {
		uint64_t address = segment->address;
		uint64_t start = max_u64(address + segment->file_size, memory->base);
		uint64_t end = min_u64(address + segment->memory_size, memory->base + memory->size);

		if (start < end)
			memset(bus->memory + start, 0, end - start);
	}
}

/* Memory that is already zero is left alone, so that a large .bss stays uncommitted. */
static bool fill_memories(struct bus *bus, const struct config *config, const struct image *image,
			  struct error *err)
{
	for (const struct section *section = config_section(config, "memory"); section;
	     section = section_next_alike(section)) {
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

static bool check_segment(const struct bus *bus, const struct segment *segment, const char *path,
			  struct error *err)
{
	uint64_t size = max_u64(segment->file_size, segment->memory_size);
	uint64_t inside = bus_memory_extent(bus, segment->address, size);

	if (inside == size)
		return true;
	return fail(err,
		    "%s: the segment at 0x%08" PRIx32 "-0x%08" PRIx64 " lies outside memory from "
		    "0x%08" PRIx64 " on%s; add or enlarge a memory with -m or a memory section",
		    path, segment->address, segment->address + size - 1, segment->address + inside,
		    inside >= segment->file_size ? ", in its .bss" : "");
}

bool load_memories(struct bus *bus, const struct config *config, const struct image *image,
		   const char *image_path, struct error *err)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++)
		if (!check_segment(bus, &segments[i], image_path, err))
			return false;
	if (!fill_memories(bus, config, image, err))
		return false;
	for (size_t i = 0; i < count; i++)
		bus_copy_in(bus, segments[i].address, segments[i].data, segments[i].file_size,
			    true);
	return true;
}
