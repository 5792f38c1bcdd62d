/* The sections `bus`, `l2` and `sdram`: what lies below the first-level caches. */
#ifndef TOOLS_MACHINE_HIERARCHY_H
#define TOOLS_MACHINE_HIERARCHY_H

#include "mem/bus.h"
#include "support/config/config.h"
#include "support/trace/timing_config.h"

extern const struct config_key bus_keys[], l2_keys[], sdram_keys[];

/* Completes `timing`, if its model reads these sections. The bus must be open. */
bool configure_hierarchy(const struct config *config, const struct bus *bus,
			 struct timing_config *timing, struct error *err);

#endif
