/* One MMU: the guest's TLB and registers, and a soft TLB that caches them by virtual page. */
#ifndef MEM_MMU_H
#define MEM_MMU_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/bus.h"
#include "mem/mmu_config.h"
#include "support/trace/trace.h"

/*
 * A mapping is an entry of the soft TLB: the virtual page XOR the physical page, with these bits
 * below. The permission bits are in the same places as in the TLB's translate registers.
 */
enum mapping_bits {
	MAPPING_VALID = 1 << 0,
	MAPPING_UNCACHED = 1 << 1,
	MAPPING_DIRECT_SHIFT = 4, /* permission >> this: allowed, and the page is plain memory */
	MAPPING_USER_READ = 1 << 6,
	MAPPING_USER_WRITE = 1 << 7,
	MAPPING_SUPERVISOR_READ = 1 << 8,
	MAPPING_SUPERVISOR_WRITE = 1 << 9,
	MAPPING_SUPERVISOR_EXECUTE = 1 << 6,
	MAPPING_USER_EXECUTE = 1 << 7,
	MAPPING_LIKE_MAIN = 1 << 10, /* cacheable, with the delays of the largest RAM */

	/* In place of the direct bits of that kind, in a page that has a debugger's watchpoint. */
	MAPPING_WATCHED_READ = 1 << 11,
	MAPPING_WATCHED_WRITE = 1 << 12,
};

enum mmu_register { MMU_CONTROL = 0, MMU_INVALIDATE = 2, MMU_FIRST_TLB_REGISTER = 0x200 };

struct mmu {
	struct mmu_config config;
	bool for_instructions;
	bool mirrors_huge_page;
	uint32_t control;
	uint32_t match[TLB_MAX_SETS][TLB_MAX_WAYS];
	uint32_t translate[TLB_MAX_SETS][TLB_MAX_WAYS];
	uint32_t mirrored[TLB_MAX_SETS]; /* the one page of each set that `soft` may hold */
	/*
	 * The mapping of each virtual page, or 0. Only the most recently used way of a set is
	 * here, so a hit needs no tag and leaves the guest's LRU bits as they are.
	 */
	uint32_t soft[PAGE_COUNT];
};

/* The structure must be zeroed. */
void mmu_init(struct mmu *mmu, const struct mmu_config *config, bool for_instructions);

/* The value of DMMUCFGR or IMMUCFGR. */
uint32_t mmu_describe(const struct mmu *mmu);

/* Registers are named by their index within the unit's SPR group. */
uint32_t mmu_read_register(const struct mmu *mmu, uint32_t index);
void mmu_write_register(struct mmu *mmu, uint32_t index, uint32_t value);

/* Searches the TLB after a miss in `soft`. Returns the mapping, now in `soft`, or 0 for a miss. */
uint32_t mmu_search(struct mmu *mmu, const struct bus *bus, uint32_t address);

/* Empties `soft` when the bus changes, since mappings note what kind of memory they lead to. */
void mmu_forget_memory_map(struct mmu *mmu);

bool mmu_refills_itself(const struct mmu *mmu);

/* Walks the page table into the TLB, adding to `cycles`. False if the page is not present. */
bool mmu_refill(struct mmu *mmu, const struct bus *bus, uint32_t address, uint32_t *cycles);

static inline uint32_t mapped_address(uint32_t mapping, uint32_t address)
{
	return address ^ (mapping & PAGE_MASK);
}

static inline uint32_t data_permission(bool supervisor, bool write)
{
	return MAPPING_USER_READ << (2 * supervisor + write);
}

static inline uint32_t watched_bit(bool write)
{
	return write ? MAPPING_WATCHED_WRITE : MAPPING_WATCHED_READ;
}

/* Whether an access that hits no watchpoint may go straight to memory. */
static inline bool is_direct_unless_watched(uint32_t mapping, bool supervisor, bool write)
{
	uint32_t permission = data_permission(supervisor, write);

	return mapping & permission >> MAPPING_DIRECT_SHIFT ||
	       (mapping & watched_bit(write) && mapping & permission);
}

static inline uint32_t fetch_permission(bool supervisor)
{
	return supervisor ? MAPPING_SUPERVISOR_EXECUTE : MAPPING_USER_EXECUTE;
}

#endif
