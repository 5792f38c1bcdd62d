/* Tells when the processor got from a cache what has since been replaced in memory. */
#ifndef CPU_CORE_STALE_READ_H
#define CPU_CORE_STALE_READ_H

#include <stdbool.h>
#include <stdint.h>

struct stale_read {
	bool is_fetch; /* otherwise a load */
	uint32_t pc, address, physical_address;
	uint32_t size;		   /* in bytes */
	uint32_t value, in_memory; /* they differ */
	bool by_store;		   /* the processor first overwrote the line; otherwise: */
	uint32_t master;	   /* the base address of the device that overwrote the line */
	uint64_t cycle;		   /* when it did */
};

struct stale_observer {
	/* In the middle of the instruction, which has changed no register yet. May be NULL. */
	void (*read)(void *self, const struct stale_read *read);
	void *self;
};

struct cpu;

void cpu_observe_stale_reads(struct cpu *cpu, struct stale_observer observer);

#endif
