/* The shape of one memory management unit. Pages are always 8 KiB. */
#ifndef MEM_MMU_CONFIG_H
#define MEM_MMU_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

enum { TLB_MAX_SETS = 128, TLB_MAX_WAYS = 4 };

struct mmu_config {
	bool enabled;
	uint32_t sets, ways;
	bool hardware_refill;
};

#endif
