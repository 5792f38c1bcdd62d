/* Which SPRs the architecture has (table 4-2 of the manual), and which of them this core has. */
#include "cpu/core/internal.h"

enum { FIRST_CUSTOM_GROUP = 24, SPR_ISR0 = 21, ISR_COUNT = 8, CONTEXT_COUNT = 16 };

static enum spr_presence present_if(bool condition)
{
	return condition ? SPR_PRESENT : SPR_NOT_CONFIGURED;
}

/* The registers that describe the core count as present, since guests read them to find out. */
static enum spr_presence system_register(const struct cpu_config *config, uint32_t number)
{
	if (number <= SPR_AVR || number - SPR_ISR0 < ISR_COUNT || number == SPR_COREID ||
	    number == SPR_NUMCORES || number == SPR_NPC || number == SPR_SR || number == SPR_PPC)
		return SPR_PRESENT;
	if (number == SPR_EVBAR)
		return present_if(config->has_evbar);
	if (number == SPR_AECR || number == SPR_AESR)
		return present_if(config->cpucfgr & CPUCFGR_AECSRP);
	if (number == SPR_FPCSR)
		return present_if(config->single_precision);
	if (number >= SPR_EPCR && number < SPR_ESR + CONTEXT_COUNT)
		return present_if(number % CONTEXT_COUNT == 0);
	if (number - SPR_GPR0 < CONTEXT_COUNT * GPR_COUNT)
		return present_if((number - SPR_GPR0) / GPR_COUNT <= config->shadow_files);
	return SPR_UNDEFINED;
}

static enum spr_presence mmu_register(const struct mmu_config *config, uint32_t index)
{
	enum { PROTECTION = 1, FIRST_AREA = 4, AREA_REGISTERS = 8, PER_WAY = 2 * TLB_MAX_SETS };
	uint32_t entry = index - MMU_FIRST_TLB_REGISTER;

	if (entry < TLB_MAX_WAYS * PER_WAY)
		return present_if(config->enabled && entry / PER_WAY < config->ways &&
				  entry % TLB_MAX_SETS < config->sets);
	if (index == MMU_INVALIDATE)
		return present_if(config->enabled);
	if (index == MMU_CONTROL)
		return present_if(config->enabled && config->hardware_refill);
	return index == PROTECTION || index - FIRST_AREA < AREA_REGISTERS ? SPR_NOT_CONFIGURED
									  : SPR_UNDEFINED;
}

static enum spr_presence in_unit(bool is_defined, bool has_unit)
{
	return is_defined ? present_if(has_unit) : SPR_UNDEFINED;
}

enum spr_presence spr_presence(const struct cpu_config *config, uint32_t number)
{
	enum { SPR_VMACHI = SPR_MACLO + 5 };
	uint32_t group = number >> SPR_GROUP_SHIFT;

	switch (group) {
	case GROUP_SYSTEM:
		return system_register(config, number);
	case GROUP_DMMU:
		return mmu_register(&config->dmmu, number & SPR_INDEX_MASK);
	case GROUP_IMMU:
		return mmu_register(&config->immu, number & SPR_INDEX_MASK);
	case GROUP_DCACHE:
		return in_unit(number <= SPR_DCBLR, config->timing.dcache.enabled);
	case GROUP_ICACHE:
		return in_unit(number <= SPR_ICBLR, config->timing.icache.enabled);
	case GROUP_MAC:
		return in_unit(number >= SPR_MACLO && number <= SPR_VMACHI,
			       !config->without_mac && number <= SPR_MACHI);
	case GROUP_DEBUG:
		return in_unit(number <= SPR_DRR, config->debug_unit);
	case GROUP_COUNTERS:
		return in_unit(number < SPR_PCMR0 + COUNTER_COUNT, config->performance_counters);
	case GROUP_POWER:
		return in_unit(number == SPR_PMR, config->power_management);
	case GROUP_PIC:
		return in_unit(number == SPR_PICMR || number == SPR_PICSR, config->pic.enabled);
	case GROUP_TICK:
		return in_unit(number <= SPR_TTCR, true);
	default:
		/* UPR has a bit for each custom group. */
		return group >= FIRST_CUSTOM_GROUP && config->upr >> group & 1 ? SPR_PRESENT
									       : SPR_UNDEFINED;
	}
}
