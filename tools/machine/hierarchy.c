#include "tools/machine/hierarchy.h"

#include <inttypes.h>
#include <strings.h>

#include "cpu/timing/model.h"

#define SYSTEM .traits = KEY_SYSTEM
#define TIME_KEY(key, picoseconds) \
	.name = (key), .type = KEY_DURATION, .initial = (picoseconds), .min = 1, .max = 1000000000

const struct config_key bus_keys[] = {
	{ WORD_KEY("arbiter", ARBITER_NONE, NAMES("none", "wb_intercon", "litex")), SYSTEM },
	{ TEXT_KEY("memory") },
	{ .name = NULL },
};

/* The defaults are those of LiteX's simulated SoC. */
const struct config_key l2_keys[] = {
	{ FLAG_KEY("enabled", 0), SYSTEM },
	{ POWER_OF_TWO_KEY("nsets", 512, 1, MOST_L2_SETS) },
	{ NUMBER_KEY("nways", 1, 1, MOST_L2_WAYS) },
	{ POWER_OF_TWO_KEY("blocksize", 16, LEAST_L2_LINE_BYTES, MOST_L2_LINE_BYTES) },
	{ NUMBER_KEY("missdelay", 16, 0, MOST_HIERARCHY_DELAY / 4) },
	{ NUMBER_KEY("writebackdelay", 22, 0, MOST_HIERARCHY_DELAY / 4) },
	{ .name = NULL },
};

/* The defaults are those of two MT48LC16M16 side by side. */
const struct config_key sdram_keys[] = {
	{ FLAG_KEY("enabled", 0), SYSTEM },
	{ POWER_OF_TWO_KEY("banks", 4, 1, MOST_SDRAM_BANKS) },
	{ POWER_OF_TWO_KEY("columns", 512, MOST_L2_LINE_BYTES, 1 << 14) },
	{ POWER_OF_TWO_KEY("width", 4, 1, MOST_L2_LINE_BYTES) },
	{ NUMBER_KEY("cl", 2, 1, 32) },
	{ NUMBER_KEY("twtr", 2, 0, 32) },
	{ TIME_KEY("trp", 20000) },
	{ TIME_KEY("trcd", 20000) },
	{ TIME_KEY("twr", 15000) },
	{ TIME_KEY("tras", 44000) },
	{ TIME_KEY("trfc", 66000) },
	{ TIME_KEY("trefi", 7812500) },
	{ .name = NULL },
};

static bool read_sdram(const struct section *section, uint64_t period, struct sdram_config *sdram,
		       struct error *err)
{
	const struct {
		const char *key;
		uint32_t *cycles;
	} times[] = {
		{ "trp", &sdram->trp },	  { "trcd", &sdram->trcd }, { "twr", &sdram->twr },
		{ "tras", &sdram->tras }, { "trfc", &sdram->trfc }, { "trefi", &sdram->trefi }
	};

	*sdram = (struct sdram_config){ .enabled = true,
					.banks = section_u32(section, "banks"),
					.row_bytes = section_u32(section, "columns") *
						     section_u32(section, "width"),
					.width = section_u32(section, "width"),
					.cl = section_u32(section, "cl"),
					.twtr = section_u32(section, "twtr") };
	for (size_t i = 0; i < ARRAY_LENGTH(times); i++) {
		*times[i].cycles =
			(uint32_t)(((uint64_t)section_number(section, times[i].key) + period - 1) /
				   period);
		if (*times[i].cycles > MOST_SDRAM_DELAY && times[i].cycles != &sdram->trefi)
			return fail(err,
				    "%s: sdram.%s is %" PRIu32
				    " cycles of sim.clkcycle, and cannot be over %d",
				    section->origin, times[i].key, *times[i].cycles,
				    MOST_SDRAM_DELAY);
	}
	return sdram->trefi > 2 * (sdram->trp + sdram->trfc + sdram->tras) ||
	       fail(err,
		    "%s: with this sdram.trefi and sim.clkcycle, the memory would do little but "
		    "refresh",
		    section->origin);
}

static const struct region *find_memory(const struct bus *bus, const char *name)
{
	for (const struct region *at = bus->regions; name && at < bus->regions + bus->region_count;
	     at++)
		if (at->kind != REGION_DEVICE && strcasecmp(at->name, name) == 0)
			return at;
	return name ? NULL : bus->main;
}

bool configure_hierarchy(const struct config *config, const struct bus *bus,
			 struct timing_config *timing, struct error *err)
{
	const struct section *l2 = config_section(config, "l2");
	const struct section *sdram = config_section(config, "sdram");
	const struct setting *name = section_setting(config_section(config, "bus"), "memory");
	const struct region *memory = find_memory(bus, name->text);

	if (name->text && !memory)
		return fail(err, "%s: no memory is named \"%.80s\"", name->origin, name->text);
	if (!(timing_model(timing)->keys & KEY_SYSTEM))
		return true;
	timing->arbiter = section_u32(config_section(config, "bus"), "arbiter");
	for (uint32_t i = 0; i < bus->region_count; i++)
		timing->lacks_bursts |= bus->regions[i].lacks_bursts;
	if (!memory || !(section_is_enabled(l2) || section_is_enabled(sdram)))
		return true;
	if (memory->base % (section_is_enabled(sdram)
				    ? section_u32(sdram, "columns") * section_u32(sdram, "width")
				    : section_u32(l2, "blocksize")))
		return fail(err, "the memory %s must start at a multiple of the size of %s",
			    memory->name,
			    section_is_enabled(sdram) ? "the SDRAM's rows" : "the L2's lines");
	timing->hierarchy = (struct hierarchy_config){
		.base = memory->base,
		.size = memory->size,
		.l2 = { section_is_enabled(l2), section_u32(l2, "nsets"), section_u32(l2, "nways"),
			section_u32(l2, "blocksize"), section_u32(l2, "missdelay"),
			section_u32(l2, "writebackdelay") },
	};
	return !section_is_enabled(sdram) ||
	       read_sdram(sdram,
			  (uint64_t)section_number(config_section(config, "sim"), "clkcycle"),
			  &timing->hierarchy.sdram, err);
}
