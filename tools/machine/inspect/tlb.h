/* The entries of a TLB, read through its SPRs, which leaves their LRU order alone. */
#ifndef TOOLS_MACHINE_INSPECT_TLB_H
#define TOOLS_MACHINE_INSPECT_TLB_H

#include "cpu/isa/spr.h"
#include "tools/machine/machine.h"

enum { HUGE_PAGE_SHIFT = 24 };

struct tlb_entry {
	bool valid;
	uint32_t address, physical, size;
	uint32_t translate; /* the register, with the permissions */
};

/* The group is GROUP_DMMU or GROUP_IMMU. */
const struct mmu_config *inspect_mmu(const struct machine *machine, enum spr_group group);
bool inspect_mmu_is_on(const struct machine *machine, enum spr_group group);
struct tlb_entry inspect_tlb_entry(const struct machine *machine, enum spr_group group,
				   uint32_t set, uint32_t way);
bool inspect_tlb_search(const struct machine *machine, enum spr_group group, uint32_t address,
			uint32_t *physical);

#endif
