#include "cpu/core/order.h"

#include "cpu/core/access.h"
#include "cpu/core/turn.h"

static bool is_cached_by_spinner(const struct cpu *cpu, uint32_t address)
{
	FOR_OTHER_CORES (other, cpu)
		if (spins_in_cache(other) && cache_holds(&other->timed_memory.dcache, address))
			return true;
	return false;
}

static bool access_must_be_in_order(struct cpu *cpu, const struct insn *insn)
{
	const struct region *region;
	uint32_t address;

	if (!access_look_ahead(cpu, insn, &address))
		return false;
	region = bus_find(cpu->bus, address);
	if (!region_is_plain(region))
		return region != NULL;
	return insn_access(insn) & ACCESS_WRITE &&
	       (region->write || is_cached_by_spinner(cpu, address));
}

static bool must_be_in_order(struct cpu *cpu, const struct insn *insn)
{
	if (insn->opcode == OP_nop)
		return insn->immediate != 0;
	if (insn->opcode == OP_mfspr)
		return ((cpu->gpr[insn->a] | insn->immediate) & SPR_NUMBER_MASK) == SPR_TTCR;
	return insn_access(insn) && access_must_be_in_order(cpu, insn);
}

/* A fetch that has refilled the TLB cannot be taken back, as the walk's cycles would be lost. */
bool order_defers(struct cpu *cpu, const struct attempt *attempt)
{
	struct cluster *cluster = cpu->cluster;

	advance_machine(cluster);
	if (cpu->clock->now <= cluster->horizon || attempt->itlb_miss ||
	    !must_be_in_order(cpu, &attempt->timed.insn))
		return false;
	disturb_idle(cpu);
	cluster->is_deferred = cluster->must_yield = true;
	return true;
}

bool order_will_defer(struct cpu *cpu)
{
	const struct insn *insn = NULL;
	uint32_t mapping;

	if (cpu->clock->now > cpu->cluster->horizon && fetch_is_direct(cpu, cpu->pc, &mapping))
		insn = code_at(cpu, &cpu->code, mapped_address(mapping, cpu->pc));
	return insn && must_be_in_order(cpu, insn);
}

/* Blocks have virtual addresses, of which only the offset in the page is sure to be comparable. */
static bool conflicts(const struct open_block *block, uint32_t address, bool is_write)
{
	const uint32_t *other = block->addresses;

	for (uint32_t i = 0; i < block->insn_count; i++)
		if (block->accesses[i] && (*other++ ^ address) % PAGE_BYTES < MOST_LINE_BYTES &&
		    (is_write || block->accesses[i] & ACCESS_WRITE))
			return true;
	return false;
}

void order_recording(struct cpu *cpu, uint32_t address, bool is_write)
{
	FOR_OTHER_CORES (other, cpu)
		if (conflicts(&other->block, address, is_write))
			cut_block(other);
}

void order_recording_of_wake(struct cpu *cpu)
{
	FOR_OTHER_CORES (other, cpu)
		cut_block(other);
}
