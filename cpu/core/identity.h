/* The read-only registers that tell a guest what processor it runs on. */
#ifndef CPU_CORE_IDENTITY_H
#define CPU_CORE_IDENTITY_H

#include <stdint.h>

struct cpu;

/* 0 for any other register. */
uint32_t identity_register(const struct cpu *cpu, uint32_t number);

#endif
