/* Supplies what recordings of format 2 lack. */
#ifndef SUPPORT_TRACE_VERSION2_MIGRATION_H
#define SUPPORT_TRACE_VERSION2_MIGRATION_H

#include "support/trace/format.h"

/* The causes and event counters, which that format does not name. */
void version2_charge_map(struct charge_map *map);

#endif
