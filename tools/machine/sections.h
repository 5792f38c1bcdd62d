/* The schema of sim's configuration file. Each device type declares its own section. */
#ifndef TOOLS_MACHINE_SECTIONS_H
#define TOOLS_MACHINE_SECTIONS_H

#include "cpu/timing/model.h"
#include "support/config/config.h"
#include "support/trace/timing_config.h"

/* The values of memory.type. */
enum memory_type { MEMORY_UNKNOWN, MEMORY_ZERO, MEMORY_PATTERN, MEMORY_RANDOM, MEMORY_EXITNOPS };

bool define_sections(struct config *config, struct error *err);

#endif
