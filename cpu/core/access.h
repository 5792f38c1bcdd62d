/* Fetches, loads and stores, through the MMUs to the bus, with every fault that they can raise. */
#ifndef CPU_CORE_ACCESS_H
#define CPU_CORE_ACCESS_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/internal.h"
#include "cpu/core/step.h"

/* Fetches the next instruction into `attempt` (step.h). False if that raises an exception. */
bool access_fetch(struct cpu *cpu, struct attempt *attempt);

/* fetch_is_direct for the next instruction, after the TLB search that its fetch would make. */
bool look_up_fetch(struct cpu *cpu, uint32_t *mapping);

/* After a TLB miss's handler: fills the soft TLB, so that the retry need not be stepped. */
void access_resume_after_miss(struct cpu *cpu, enum vector vector);

/* Runs a READ, WRITE or ATOMIC instruction. */
void access_data(struct cpu *cpu, struct attempt *attempt);

/* Where that would go, after the TLB search that it would make. False if it is not known yet. */
bool access_look_ahead(struct cpu *cpu, const struct insn *insn, uint32_t *physical);

/* The reservation of l.lwa, by physical address. */
void set_reservation(struct cpu *cpu, uint32_t address);
void drop_reservation(struct cpu *cpu);

/* The word's physical address, plus PADDR_UNCACHED. `mapping` (mem/mmu.h) is 0 with no MMU on. */
static inline uint32_t paddr_of(uint32_t mapping, uint32_t address, bool is_data)
{
	bool uncached = mapping ? mapping & MAPPING_UNCACHED : is_data && address >= FIRST_UNCACHED;

	return (mapped_address(mapping, address) & ~3U) | (uncached ? PADDR_UNCACHED : 0);
}

/* paddr_of for a data access that has just gone straight to memory. */
static inline uint32_t direct_data_paddr(const struct cpu *cpu, uint32_t address)
{
	return paddr_of(cpu->flags & BLOCK_DMMU ? cpu->dmmu.soft[address >> PAGE_BITS] : 0, address,
			true);
}

/*
 * Whether an engine's fast path may fetch from `pc` without access_fetch. If so, `mapping` gets the
 * page's mapping, for paddr_of.
 */
static inline bool fetch_is_direct(const struct cpu *cpu, uint32_t pc, uint32_t *mapping)
{
	*mapping = cpu->flags & BLOCK_IMMU ? cpu->immu.soft[pc >> PAGE_BITS] : 0;
	return pc % 4 == 0 && (!(cpu->flags & BLOCK_IMMU) ||
			       *mapping & fetch_permission(cpu->flags & BLOCK_SUPERVISOR));
}

#endif
