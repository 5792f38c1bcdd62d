#include "tools/machine/processor.h"

#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"

static bool is_enabled(const struct config *config, const char *name)
{
	return section_is_enabled(config_section(config, name));
}

static uint32_t named_or(const struct section *section, const char *key, uint32_t otherwise)
{
	return section_sets(section, key) ? section_u32(section, key) : otherwise;
}

static struct cache_config read_cache(const struct section *section, const char *hit_key,
				      const char *miss_key)
{
	return (struct cache_config){
		.enabled = section_is_enabled(section),
		.sets = section_u32(section, "nsets"),
		.ways = section_u32(section, "nways"),
		.line_bytes = section_u32(section, "blocksize"),
		.ages = section_u32(section, "ustates"),
		.load_hit_delay = section_u32(section, hit_key),
		.load_miss_delay = section_u32(section, miss_key),
	};
}

static struct translation_delays read_translation_delays(const struct section *section)
{
	return (struct translation_delays){ .hit = section_u32(section, "hitdelay"),
					    .miss = section_u32(section, "missdelay") };
}

static struct timing_config read_timing(const struct config *config)
{
	const struct section *cpu = config_section(config, "cpu");
	const struct section *dc = config_section(config, "dc");
	struct timing_config timing = {
		.model = section_u32(cpu, "timing"),
		.icache = read_cache(config_section(config, "ic"), "hitdelay", "missdelay"),
		.dcache = read_cache(dc, "load_hitdelay", "load_missdelay"),
		.predictor = section_u32(cpu, "predictor"),
		.immu = read_translation_delays(config_section(config, "immu")),
		.dmmu = read_translation_delays(config_section(config, "dmmu")),
	};

	if (timing_model(&timing)->keys & KEY_MOR1KX) {
		timing.ibus = section_u32(cpu, "ibus");
		timing.dbus = section_u32(cpu, "dbus");
		timing.multiplier = section_u32(cpu, "multiplier");
		timing.divider = section_u32(cpu, "divider");
		timing.shifter = section_u32(cpu, "shifter");
	}
	timing.dcache.store_hit_delay = section_u32(dc, "store_hitdelay");
	timing.dcache.store_miss_delay = section_u32(dc, "store_missdelay");
	timing.store_buffer_entries =
		named_or(cpu, "sbuf_len", timing_model(&timing)->store_buffer_entries);
	return timing;
}

static struct mmu_config read_mmu(const struct section *section)
{
	return (struct mmu_config){ .enabled = section_is_enabled(section),
				    .sets = section_u32(section, "nsets"),
				    .ways = section_u32(section, "nways"),
				    .hardware_refill = section_flag(section, "hardware_refill") };
}

static struct pic_config read_pic(const struct section *section, const struct core_traits *core)
{
	enum pic_kind chosen =
		section_flag(section, "edge_trigger") ? core->edge_pic : core->level_pic;

	return (struct pic_config){ .enabled = section_is_enabled(section),
				    .kind = section_sets(section, "edge_trigger") ? chosen
										  : core->pic,
				    .unmaskable_lines = section_flag(section, "use_nmi") };
}

bool configure_processor(const struct config *config, struct cpu_config *cpu, struct error *err)
{
	const struct section *section = config_section(config, "cpu");
	enum core_kind core = section_u32(section, "core");
	uint32_t cpucfgr = section_u32(section, "cfgr");
	bool hardfloat = section_flag(section, "hardfloat");

	*cpu = (struct cpu_config){
		.core = core,
		.core_count = section_u32(section, "cores"),
		.schedule_seed = (uint64_t)section_number(section, "schedule_seed"),
		.vr = section_u32(section, "ver") << 24 | section_u32(section, "cfg") << 16 |
		      section_u32(section, "rev"),
		.upr = section_u32(section, "upr"),
		.cpucfgr = cpucfgr,
		.sr = section_u32(section, "sr"),
		.shadow_files = named_or(section, "shadow_files", cpucfgr & CPUCFGR_NSGF),
		.single_precision = hardfloat,
		.double_precision = hardfloat && section_flag(section, "doublefloat"),
		.without_mac = !section_flag(section, "mac"),
		.has_evbar = section_sets(section, "evbar") || cpucfgr & CPUCFGR_EVBARP,
		.evbar = section_u32(section, "evbar"),
		.has_reset_address = section_sets(section, "reset_address"),
		.reset_address = section_u32(section, "reset_address"),
		.power_management = is_enabled(config, "pm"),
		.performance_counters = is_enabled(config, "pcu"),
		.debug_unit = is_enabled(config, "debug"),
		.pic = read_pic(config_section(config, "pic"), core_traits(core)),
		.immu = read_mmu(config_section(config, "immu")),
		.dmmu = read_mmu(config_section(config, "dmmu")),
		.timing = read_timing(config),
	};
	if (cpu->evbar % PAGE_BYTES)
		return fail(err, "%s: cpu.evbar must be a multiple of 0x%x",
			    section_setting(section, "evbar")->origin, PAGE_BYTES);
	if (cpu->reset_address % 4)
		return fail(err, "%s: cpu.reset_address must be a multiple of 4",
			    section_setting(section, "reset_address")->origin);
	return true;
}

bool add_ompic(struct config *config, const struct cpu_config *cpu, struct error *err)
{
	const char *origin = section_setting(config_section(config, "cpu"), "cores")->origin;

	return cpu->core_count == 1 || config_count(config, "ompic") ||
	       (config_override(config, "ompic[0].baseaddr=0x98000000", origin, err) &&
		config_override(config, "ompic[0].irq=1", origin, err));
}

bool check_cores(const struct config *config, const struct cpu_config *cpu, struct error *err)
{
	const struct section *section = config_section(config, "cpu");
	const char *origin = section_setting(section, "cores")->origin;
	const bool can_share = timing_model(&cpu->timing)->delay_stores;
	const bool has_hierarchy = hierarchy_exists(&cpu->timing.hierarchy);

	if (cpu->core_count == 1)
		return !cpu->schedule_seed ||
		       fail(err, "%s: one core has no schedule to vary; add --cores=N",
			    section_setting(section, "schedule_seed")->origin);
	if (cpu->timing.arbiter != ARBITER_NONE && !can_share)
		return fail(err,
			    "%s: the %s timing model cannot share a bus with other cores; add "
			    "--timing=mor1kx, or give each core ports of its own with "
			    "--set bus.arbiter=none%s",
			    origin, timing_model_names[cpu->timing.model],
			    has_hierarchy ? " --set l2.enabled=0 --set sdram.enabled=0" : "");
	return cpu->timing.arbiter != ARBITER_NONE || !has_hierarchy ||
	       fail(err,
		    "%s: several cores need a bus.arbiter to share an L2 or SDRAM; add "
		    "--set bus.arbiter=litex%s",
		    origin, can_share ? "" : " --timing=mor1kx");
}
