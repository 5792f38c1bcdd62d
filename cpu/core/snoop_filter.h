/*
 * Snooping between cores: a store ends other cores' reservations of its word, and invalidates its
 * line in their D-caches. Only cpu_step does that. So that translated stores go there, a core that
 * is not running "publishes" its cache: the words of its lines get MARK_SNOOPED.
 */
#ifndef CPU_CORE_SNOOP_FILTER_H
#define CPU_CORE_SNOOP_FILTER_H

#include <stddef.h>
#include <stdint.h>

struct cpu;

/* Either may be called twice. A published cache may change only through the functions below. */
void snoop_filter_publish(struct cpu *cpu);
void snoop_filter_withdraw(struct cpu *cpu);

/* The running core is storing to this physical address. */
void snoop_store(struct cpu *cpu, uint32_t address);

/* A device is writing by DMA, which every core's cache snoops. */
void snoop_dma(struct cpu *cpu, uint32_t address, size_t size);

#endif
