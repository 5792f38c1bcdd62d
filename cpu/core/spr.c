/* Access to the special-purpose registers. */
#include "cpu/core/compute.h"
#include "cpu/core/internal.h"

uint32_t sr_read(const struct cpu *cpu)
{
	return cpu->sr | SR_FO | cpu->flag * SR_F | cpu->carry * SR_CY | cpu->overflow * SR_OV;
}

static uint32_t block_flags(const struct cpu_config *config, uint32_t sr)
{
	return (sr & SR_SM ? BLOCK_SUPERVISOR : 0) |
	       (sr & SR_DME && config->dmmu.enabled ? BLOCK_DMMU : 0) |
	       (sr & SR_IME && config->immu.enabled ? BLOCK_IMMU : 0) |
	       (sr & SR_DCE && config->timing.dcache.enabled ? BLOCK_DCACHE : 0) |
	       (sr & SR_ICE && config->timing.icache.enabled ? BLOCK_ICACHE : 0) |
	       (config->cpucfgr & CPUCFGR_ND ? BLOCK_NO_DELAY_SLOT : 0);
}

void sr_write(struct cpu *cpu, uint32_t value)
{
	if (UNLIKELY(cpu->counters.counting) && (cpu->sr ^ value) & SR_SM)
		counters_leave_mode(cpu);
	cpu->sr = value & SR_STORED;
	cpu->flag = value & SR_F;
	cpu->carry = value & SR_CY;
	cpu->overflow = value & SR_OV;
	cpu->flags = block_flags(&cpu->config, value);
}

static bool is_for_users(uint32_t number)
{
	return number == SPR_FPCSR || number == SPR_MACLO || number == SPR_MACHI;
}

bool spr_may_read(const struct cpu *cpu, uint32_t number)
{
	if (cpu->sr & SR_SM || is_for_users(number))
		return true;
	return cpu->sr & SR_SUMRA && (number == SPR_TTCR || number - SPR_PCCR0 < COUNTER_COUNT);
}

bool spr_may_write(const struct cpu *cpu, uint32_t number)
{
	return cpu->sr & SR_SM || is_for_users(number) || number == SPR_DCBPR ||
	       number == SPR_DCBFR || number == SPR_DCBWR || number == SPR_DCBLR ||
	       number == SPR_ICBPR || number == SPR_ICBLR;
}

static bool is_shadow_register(const struct cpu *cpu, uint32_t number)
{
	return number - (SPR_GPR0 + GPR_COUNT) < cpu->config.shadow_files * GPR_COUNT;
}

const uint32_t *spr_storage(const struct cpu *cpu, uint32_t number)
{
	if (is_shadow_register(cpu, number))
		return &cpu->shadow_gpr[number - SPR_GPR0 - GPR_COUNT];
	if (number == SPR_EPCR)
		return &cpu->epcr;
	if (number == SPR_EEAR)
		return &cpu->eear;
	return number == SPR_ESR ? &cpu->esr : NULL;
}

static uint32_t read_system_register(const struct cpu *cpu, uint32_t number)
{
	const uint32_t *stored = spr_storage(cpu, number);

	if (stored)
		return *stored;
	if (number - SPR_GPR0 < GPR_COUNT)
		return cpu->gpr[number - SPR_GPR0];
	switch (number) {
	case SPR_EVBAR:
		return cpu->evbar;
	case SPR_AECR:
		return cpu->aecr;
	case SPR_AESR:
		return cpu->aesr;
	case SPR_NPC:
		return cpu->pc;
	case SPR_SR:
		return sr_read(cpu);
	case SPR_PPC:
		return debug_unit_holds_instruction(cpu) ? cpu->pc : cpu->previous_pc;
	case SPR_FPCSR:
		return fpcsr_read(cpu);
	default:
		return config_register_read(cpu, number);
	}
}

uint32_t cpu_spr(const struct cpu *cpu, uint32_t number)
{
	switch (number >> SPR_GROUP_SHIFT) {
	case GROUP_SYSTEM:
		return read_system_register(cpu, number);
	case GROUP_DMMU:
		return mmu_read_register(&cpu->dmmu, number & SPR_INDEX_MASK);
	case GROUP_IMMU:
		return mmu_read_register(&cpu->immu, number & SPR_INDEX_MASK);
	case GROUP_MAC:
		return number == SPR_MACLO   ? (uint32_t)cpu->mac
		       : number == SPR_MACHI ? (uint32_t)(cpu->mac >> 32)
					     : 0;
	case GROUP_DEBUG:
		return debug_unit_read(&cpu->debug_unit, number);
	case GROUP_COUNTERS:
		return counters_read(cpu, number);
	case GROUP_POWER:
		return number == SPR_PMR ? cpu->power.pmr : 0;
	case GROUP_PIC:
		return pic_read(&cpu->pic, number);
	case GROUP_TICK:
		return tick_read(&cpu->tick, number);
	default:
		return 0;
	}
}

static void write_system_register(struct cpu *cpu, uint32_t number, uint32_t value)
{
	bool has_aecr = cpu->config.cpucfgr & CPUCFGR_AECSRP;

	if (number == SPR_SR) {
		sr_write(cpu, value);
	} else if (number == SPR_EPCR) {
		cpu->epcr = value;
	} else if (number == SPR_EEAR) {
		cpu->eear = value;
	} else if (number == SPR_ESR) {
		cpu->esr = (value & SR_WRITABLE) | SR_FO;
	} else if (number == SPR_FPCSR && cpu->config.single_precision) {
		fpcsr_write(cpu, value);
	} else if (number == SPR_NPC) {
		redirect(cpu, value);
	} else if (number == SPR_EVBAR && cpu->config.has_evbar) {
		cpu->evbar = value & (core_traits(cpu->config.core)->evbar_has_bit_12
					      ? ~(VECTORS_BYTES - 1U)
					      : PAGE_MASK);
	} else if (number == SPR_AECR && has_aecr) {
		cpu->aecr = value & RANGE_ALL;
	} else if (number == SPR_AESR && has_aecr) {
		cpu->aesr = value & RANGE_ALL;
	} else if (number - SPR_GPR0 < GPR_COUNT) {
		write_gpr(cpu, number - SPR_GPR0, value);
	} else if (is_shadow_register(cpu, number)) {
		cpu->shadow_gpr[number - SPR_GPR0 - GPR_COUNT] = value;
	}
}

static void write_mmu_register(struct cpu *cpu, struct mmu *mmu, uint32_t index, uint32_t value)
{
	uint32_t root = mmu->control;

	mmu_write_register(mmu, index, value);
	if (mmu->control != root)
		RECORD(cpu, TRACE_SPACE, mmu->control);
}

/* Cache registers need no work here: the timing model owns the caches and sees each l.mtspr. */
void spr_write(struct cpu *cpu, uint32_t number, uint32_t value)
{
	switch (number >> SPR_GROUP_SHIFT) {
	case GROUP_SYSTEM:
		write_system_register(cpu, number, value);
		break;
	case GROUP_DMMU:
		write_mmu_register(cpu, &cpu->dmmu, number & SPR_INDEX_MASK, value);
		break;
	case GROUP_IMMU:
		write_mmu_register(cpu, &cpu->immu, number & SPR_INDEX_MASK, value);
		break;
	case GROUP_DCACHE:
	case GROUP_ICACHE:
		NOTIFY(cpu, CPU_EVENT_CACHE_CONTROL, .cache_control = { number, value });
		break;
	case GROUP_MAC:
		if (cpu->config.without_mac)
			break;
		if (number == SPR_MACLO)
			cpu->mac = cpu->mac >> 32 << 32 | value;
		else if (number == SPR_MACHI)
			cpu->mac = (uint64_t)value << 32 | (uint32_t)cpu->mac;
		break;
	case GROUP_DEBUG:
		debug_unit_write(&cpu->debug_unit, number, value);
		break;
	case GROUP_COUNTERS:
		counters_write(cpu, number, value);
		break;
	case GROUP_POWER:
		if (number == SPR_PMR && cpu->config.power_management)
			power_write(cpu, value);
		break;
	case GROUP_PIC:
		pic_write(&cpu->pic, number, value, cpu->clock->now);
		break;
	case GROUP_TICK:
		tick_write(&cpu->tick, number, value, tick_write_lag(cpu, number));
		break;
	default:
		break;
	}
}
