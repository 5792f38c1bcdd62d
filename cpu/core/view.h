/* Parts of a processor that a debugger shows. */
#ifndef CPU_CORE_VIEW_H
#define CPU_CORE_VIEW_H

#include "cpu/core/cpu.h"
#include "mem/cache.h"

/* NULL if there is none, or the timing model has no use for it. */
const struct cache *cpu_cache(const struct cpu *cpu, bool for_code);

#endif
