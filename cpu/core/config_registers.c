/* The read-only registers that tell a guest what processor it runs on. */
#include "cpu/core/internal.h"

enum upr_bits {
	UPR_PRESENT = 1 << 0,
	UPR_DCACHE = 1 << 1,
	UPR_ICACHE = 1 << 2,
	UPR_DMMU = 1 << 3,
	UPR_IMMU = 1 << 4,
	UPR_MAC = 1 << 5,
	UPR_DEBUG = 1 << 6,
	UPR_COUNTERS = 1 << 7,
	UPR_PIC = 1 << 8,
	UPR_POWER = 1 << 9,
	UPR_TICK = 1 << 10,
	UPR_ARCHITECTED = 0x7ff,
};

enum { CCFGR_LONG_LINES = 1 << 7, CCFGR_INVALIDATE = 1 << 10, CCFGR_FLUSH = 1 << 13 };
enum { DCFGR_COUNTERS = 1 << 3 };
enum { ARCHITECTURE_1_4 = 0x01040000 };

static uint32_t bit_if(bool condition, uint32_t bit)
{
	return condition ? bit : 0;
}

static uint32_t units_present(const struct cpu_config *config)
{
	return (config->upr & ~UPR_ARCHITECTED) | UPR_PRESENT | UPR_TICK |
	       bit_if(!config->without_mac, UPR_MAC) |
	       bit_if(config->timing.dcache.enabled, UPR_DCACHE) |
	       bit_if(config->timing.icache.enabled, UPR_ICACHE) |
	       bit_if(config->dmmu.enabled, UPR_DMMU) | bit_if(config->immu.enabled, UPR_IMMU) |
	       bit_if(config->debug_unit, UPR_DEBUG) |
	       bit_if(config->performance_counters, UPR_COUNTERS) |
	       bit_if(config->pic.enabled, UPR_PIC) | bit_if(config->power_management, UPR_POWER);
}

static uint32_t describe_core(const struct cpu_config *config)
{
	return (config->cpucfgr & (CPUCFGR_ND | CPUCFGR_AECSRP)) | config->shadow_files |
	       CPUCFGR_OB32S | CPUCFGR_AVRP | bit_if(config->single_precision, CPUCFGR_OF32S) |
	       bit_if(config->double_precision, CPUCFGR_OF64A32S) |
	       bit_if(config->has_evbar, CPUCFGR_EVBARP);
}

static uint32_t describe_cache(const struct cache_config *cache, uint32_t block_registers)
{
	if (!cache->enabled)
		return 0;
	return log2_u64(cache->ways) | log2_u64(cache->sets) << 3 |
	       bit_if(cache->line_bytes == 32, CCFGR_LONG_LINES) | block_registers;
}

uint32_t config_register_read(const struct cpu *cpu, uint32_t number)
{
	const struct cpu_config *config = &cpu->config;

	switch (number) {
	case SPR_VR:
		return config->vr;
	case SPR_UPR:
		return units_present(config);
	case SPR_CPUCFGR:
		return describe_core(config);
	case SPR_DMMUCFGR:
		return mmu_describe(&cpu->dmmu);
	case SPR_IMMUCFGR:
		return mmu_describe(&cpu->immu);
	case SPR_DCCFGR:
		return describe_cache(&config->timing.dcache, CCFGR_INVALIDATE | CCFGR_FLUSH);
	case SPR_ICCFGR:
		return describe_cache(&config->timing.icache, CCFGR_INVALIDATE);
	case SPR_DCFGR:
		return bit_if(cpu->debug_unit.present, DCFGR_COUNTERS | (DEBUG_PAIRS - 1));
	case SPR_PCCFGR:
		return bit_if(config->performance_counters, COUNTER_COUNT - 1);
	case SPR_AVR:
		return ARCHITECTURE_1_4;
	case SPR_COREID:
		return cpu->number;
	case SPR_NUMCORES:
		return cpu_core_count(cpu);
	default:
		return 0;
	}
}
