#include "tools/analysis/whatif/memsys.h"

#include "cpu/timing/model.h"
#include "mem/cache.h"

static bool is_power_within(uint32_t value, uint32_t least, uint32_t most)
{
	return is_power_of_two(value) && value >= least && value <= most;
}

static bool is_known_cache(const struct cache_config *cache)
{
	return is_power_within(cache->sets, 1, CACHE_MAX_SETS) &&
	       is_power_within(cache->ways, 1, CACHE_MAX_WAYS) &&
	       is_power_within(cache->line_bytes, LEAST_LINE_BYTES, MOST_LINE_BYTES) &&
	       cache->ages >= LEAST_AGES && cache->ages <= MOST_AGES;
}

static bool is_known_timing(const struct timing_config *timing)
{
	return timing->model < MODEL_COUNT && timing->predictor <= PREDICTOR_GSHARE &&
	       timing->store_buffer_entries <= MOST_STORE_BUFFER_ENTRIES &&
	       is_known_cache(&timing->icache) && is_known_cache(&timing->dcache);
}

bool memsys_read(struct memsys *memsys, const struct recording_context *context, struct error *err)
{
	*memsys = (struct memsys){ context, context->timing, .first_device = UINT64_MAX };
	if (!is_known_timing(&memsys->timing))
		return fail(err, "the recording does not describe caches and timing that this "
				 "version knows; record it again");
	for (size_t i = 0; i < context->region_count; i++)
		if (context->regions[i].kind == RECORDED_DEVICE)
			memsys->first_device =
				min_u64(memsys->first_device, context->regions[i].base);
	return true;
}

size_t memsys_region_number(const struct memsys *memsys, uint32_t physical)
{
	const struct recorded_region *regions = memsys->context->regions;
	size_t i = 0;

	while (i < memsys->context->region_count &&
	       (physical < regions[i].base || physical - regions[i].base >= regions[i].size))
		i++;
	return i;
}

bool memsys_has_device_at(const struct memsys *memsys, uint32_t physical)
{
	size_t number = memsys_region_number(memsys, physical);

	return number < memsys->context->region_count &&
	       memsys->context->regions[number].kind == RECORDED_DEVICE;
}
