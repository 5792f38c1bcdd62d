/* From the sections of a configuration to the processor's own description. */
#ifndef TOOLS_MACHINE_PROCESSOR_H
#define TOOLS_MACHINE_PROCESSOR_H

#include "cpu/core/cpu.h"
#include "support/config/config.h"

/* Fills in everything but the engine. */
bool configure_processor(const struct config *config, struct cpu_config *cpu, struct error *err);

#endif
