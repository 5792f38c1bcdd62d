/* Turns the sections of a configuration (cpu, caches, MMUs, PIC) into a struct cpu_config. */
#ifndef TOOLS_MACHINE_PROCESSOR_H
#define TOOLS_MACHINE_PROCESSOR_H

#include "cpu/core/cpu.h"
#include "support/config/config.h"

bool configure_processor(const struct config *config, struct cpu_config *cpu, struct error *err);

/* Gives a board of several cores an ompic, unless it has a section for one. */
bool add_ompic(struct config *config, const struct cpu_config *cpu, struct error *err);

/* Refuses what cannot be simulated with this many cores. */
bool check_cores(const struct config *config, const struct cpu_config *cpu, struct error *err);

#endif
