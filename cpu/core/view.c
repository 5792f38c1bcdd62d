#include "cpu/core/view.h"

#include "cpu/core/internal.h"

const struct cache *cpu_cache(const struct cpu *cpu, bool for_code)
{
	const struct cache *cache =
		for_code ? &cpu->timed_memory.icache : &cpu->timed_memory.dcache;
	const struct timing_config *timing = &cpu->config.timing;

	return is_timed(cpu) && (for_code ? timing->icache : timing->dcache).enabled ? cache : NULL;
}
