#include "tools/machine/inspect/tlb.h"

enum { FIRST_MATCH_REGISTER = 0x200, MATCH_VALID = 1, MATCH_HUGE = 2 };

const struct mmu_config *inspect_mmu(const struct machine *machine, enum spr_group group)
{
	return group == GROUP_DMMU ? &machine->processor.dmmu : &machine->processor.immu;
}

bool inspect_mmu_is_on(const struct machine *machine, enum spr_group group)
{
	return inspect_mmu(machine, group)->enabled &&
	       cpu_spr(machine->cpu, SPR_SR) & (group == GROUP_DMMU ? SR_DME : SR_IME);
}

struct tlb_entry inspect_tlb_entry(const struct machine *machine, enum spr_group group,
				   uint32_t set, uint32_t way)
{
	uint32_t number =
		(group << SPR_GROUP_SHIFT) + FIRST_MATCH_REGISTER + 2 * TLB_MAX_SETS * way + set;
	uint32_t match = cpu_spr(machine->cpu, number);
	uint32_t translate = cpu_spr(machine->cpu, number + TLB_MAX_SETS);
	uint32_t size = match & MATCH_HUGE ? 1U << HUGE_PAGE_SHIFT : PAGE_BYTES;

	return (struct tlb_entry){ match & MATCH_VALID, match & -size, translate & -size, size,
				   translate };
}

static bool search_size(const struct machine *machine, enum spr_group group, uint32_t address,
			uint32_t size, uint32_t *physical)
{
	const struct mmu_config *mmu = inspect_mmu(machine, group);

	for (uint32_t way = 0; mmu->enabled && way < mmu->ways; way++) {
		struct tlb_entry entry =
			inspect_tlb_entry(machine, group, address / size % mmu->sets, way);

		if (entry.valid && entry.size == size && address - entry.address < size) {
			*physical = entry.physical + address % size;
			return true;
		}
	}
	return false;
}

bool inspect_tlb_search(const struct machine *machine, enum spr_group group, uint32_t address,
			uint32_t *physical)
{
	return search_size(machine, group, address, PAGE_BYTES, physical) ||
	       search_size(machine, group, address, 1U << HUGE_PAGE_SHIFT, physical);
}
