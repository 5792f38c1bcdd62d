/* The recorded machine's memory system: its caches, timing parameters and devices. */
#ifndef TOOLS_ANALYSIS_WHATIF_MEMSYS_H
#define TOOLS_ANALYSIS_WHATIF_MEMSYS_H

#include "support/base/bits.h"
#include "support/trace/timing_config.h"
#include "tools/analysis/replay/replay.h"

/* The instruction side or the data side of the memory system. */
enum side { SIDE_CODE, SIDE_DATA, SIDE_COUNT };

struct memsys {
	const struct recording_context *context;
	struct timing_config timing;
	uint64_t first_device; /* the lowest address of any device */
};

bool memsys_read(struct memsys *memsys, const struct recording_context *context, struct error *err);

static inline bool memsys_has_cores(const struct memsys *memsys)
{
	return memsys->context->core_count > 1;
}

static inline const struct cache_config *memsys_cache(const struct memsys *memsys, enum side side)
{
	return side == SIDE_CODE ? &memsys->timing.icache : &memsys->timing.dcache;
}

/* The index in the context of the region that holds the address; `region_count` if none does. */
size_t memsys_region_number(const struct memsys *memsys, uint32_t physical);
bool memsys_has_device_at(const struct memsys *memsys, uint32_t physical);

static inline bool memsys_is_device(const struct memsys *memsys, uint32_t physical)
{
	return physical >= memsys->first_device && memsys_has_device_at(memsys, physical);
}

#endif
