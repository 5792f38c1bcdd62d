/* Access to the special-purpose registers. */
#ifndef CPU_CORE_SPR_H
#define CPU_CORE_SPR_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/spr.h"

struct cpu;

/* Whether the current mode may use the register. If not, a read gives 0 and a write is lost. */
bool spr_may_read(const struct cpu *cpu, uint32_t number);
bool spr_may_write(const struct cpu *cpu, uint32_t number);

/* VR, UPR, CPUCFGR and their like; 0 for any other register. */
uint32_t config_register_read(const struct cpu *cpu, uint32_t number);

/* cpu_spr reads. */
void spr_write(struct cpu *cpu, uint32_t number, uint32_t value);

uint32_t sr_read(const struct cpu *cpu);
void sr_write(struct cpu *cpu, uint32_t value);

#endif
