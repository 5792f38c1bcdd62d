/* Turns the sections of a configuration (cpu, caches, MMUs, PIC) into a struct cpu_config. */
#ifndef TOOLS_MACHINE_PROCESSOR_H
#define TOOLS_MACHINE_PROCESSOR_H

#include "cpu/core/cpu.h"
#include "support/config/config.h"

bool configure_processor(const struct config *config, struct cpu_config *cpu, struct error *err);

#endif
