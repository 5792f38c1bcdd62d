#include "support/trace/metadata.h"

enum { MAX_ENTRIES = 1 << 16 };

static void put_string(struct bytes *to, const char *string)
{
	if (!string)
		string = "";
	bytes_append(to, string, strlen(string) + 1);
}

static const char *take_string(struct cursor *from)
{
	size_t length = from->left ? strnlen((const char *)from->at, from->left) : 0;
	const uint8_t *string = cursor_take(from, length + 1);

	return string ? (const char *)string : "";
}

static void put_cache(struct bytes *to, const struct recorded_cache *cache)
{
	bytes_put_number(to, cache->sets);
	bytes_put_number(to, cache->ways);
	bytes_put_number(to, cache->line_bytes);
}

static void take_cache(struct cursor *from, struct recorded_cache *cache)
{
	cache->sets = cursor_u32(from);
	cache->ways = cursor_u32(from);
	cache->line_bytes = cursor_u32(from);
}

static void put_registers(struct bytes *to, const struct recording_context *context)
{
	bytes_put_number(to, context->register_count);
	for (size_t i = 0; i < context->register_count; i++) {
		const struct recorded_register *entry = &context->registers[i];

		put_string(to, entry->name);
		put_string(to, entry->device);
		bytes_put_number(to, entry->address);
		bytes_put_number(to, entry->size);
		bytes_put_number(to, entry->line);
	}
}

static void take_registers(struct cursor *from, struct bytes *storage)
{
	for (uint32_t count = cursor_at_most(from, MAX_ENTRIES); count && !from->failed; count--) {
		struct recorded_register entry = { .name = take_string(from) };

		entry.device = take_string(from);
		entry.address = cursor_u32(from);
		entry.size = cursor_u32(from);
		entry.line = cursor_u32(from);
		bytes_append(storage, &entry, sizeof(entry));
	}
}

static void put_allocators(struct bytes *to, const struct recording_context *context)
{
	bytes_put_number(to, context->allocator_count);
	for (size_t i = 0; i < context->allocator_count; i++) {
		const struct recorded_allocator *entry = &context->allocators[i];

		bytes_put_number(to, entry->address);
		bytes_put_number(to, entry->role);
		bytes_put_number(to, entry->size_argument);
		bytes_put_number(to, entry->count_argument);
		bytes_put_number(to, entry->bytes);
		bytes_put_number(to, entry->pointer_argument);
	}
}

static void take_allocators(struct cursor *from, struct bytes *storage)
{
	for (uint32_t count = cursor_at_most(from, MAX_ENTRIES); count && !from->failed; count--) {
		struct recorded_allocator entry = { .address = cursor_u32(from) };

		entry.role = cursor_u32(from);
		entry.size_argument = cursor_at_most(from, ALLOCATOR_ARGUMENTS);
		entry.count_argument = cursor_at_most(from, ALLOCATOR_ARGUMENTS);
		entry.bytes = cursor_u32(from);
		entry.pointer_argument = cursor_at_most(from, ALLOCATOR_ARGUMENTS);
		bytes_append(storage, &entry, sizeof(entry));
	}
}

static void put_cache_config(struct bytes *to, const struct cache_config *cache)
{
	bytes_put_number(to, cache->enabled);
	bytes_put_number(to, cache->sets);
	bytes_put_number(to, cache->ways);
	bytes_put_number(to, cache->line_bytes);
	bytes_put_number(to, cache->ages);
	bytes_put_number(to, cache->load_hit_delay);
	bytes_put_number(to, cache->load_miss_delay);
	bytes_put_number(to, cache->store_hit_delay);
	bytes_put_number(to, cache->store_miss_delay);
}

static void take_cache_config(struct cursor *from, struct cache_config *cache)
{
	cache->enabled = cursor_at_most(from, 1);
	cache->sets = cursor_u32(from);
	cache->ways = cursor_u32(from);
	cache->line_bytes = cursor_u32(from);
	cache->ages = cursor_u32(from);
	cache->load_hit_delay = cursor_at_most(from, MAX_DELAY);
	cache->load_miss_delay = cursor_at_most(from, MAX_DELAY);
	cache->store_hit_delay = cursor_at_most(from, MAX_DELAY);
	cache->store_miss_delay = cursor_at_most(from, MAX_DELAY);
}

static void put_timing(struct bytes *to, const struct timing_config *timing)
{
	bytes_put_number(to, timing->model);
	put_cache_config(to, &timing->icache);
	put_cache_config(to, &timing->dcache);
	bytes_put_number(to, timing->store_buffer_entries);
	bytes_put_number(to, timing->predictor);
	bytes_put_number(to, timing->immu.hit);
	bytes_put_number(to, timing->immu.miss);
	bytes_put_number(to, timing->dmmu.hit);
	bytes_put_number(to, timing->dmmu.miss);
}

static void take_timing(struct cursor *from, struct timing_config *timing)
{
	timing->model = cursor_u32(from);
	take_cache_config(from, &timing->icache);
	take_cache_config(from, &timing->dcache);
	timing->store_buffer_entries = cursor_u32(from);
	timing->predictor = cursor_u32(from);
	timing->immu.hit = cursor_at_most(from, MAX_DELAY);
	timing->immu.miss = cursor_at_most(from, MAX_DELAY);
	timing->dmmu.hit = cursor_at_most(from, MAX_DELAY);
	timing->dmmu.miss = cursor_at_most(from, MAX_DELAY);
}

void context_encode(struct bytes *to, const struct recording_context *context)
{
	put_string(to, context->configuration);
	put_string(to, context->timing_model);
	put_string(to, context->image_name);
	bytes_put_number(to, context->clock_period_ps);
	put_cache(to, &context->icache);
	put_cache(to, &context->dcache);
	bytes_put_number(to, context->region_count);
	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		put_string(to, region->name);
		bytes_put_number(to, region->kind);
		bytes_put_number(to, region->base);
		bytes_put_number(to, region->size);
		bytes_put_number(to, region->read_delay);
		bytes_put_number(to, region->write_delay);
	}
	put_registers(to, context);
	put_allocators(to, context);
	put_timing(to, &context->timing);
}

bool context_decode(struct cursor *from, struct recording_context *context,
		    struct context_storage *storage)
{
	context->configuration = take_string(from);
	context->timing_model = take_string(from);
	context->image_name = take_string(from);
	context->clock_period_ps = cursor_number(from);
	take_cache(from, &context->icache);
	take_cache(from, &context->dcache);
	for (uint32_t count = cursor_at_most(from, MAX_ENTRIES); count && !from->failed; count--) {
		struct recorded_region region = { .name = take_string(from) };

		region.kind = cursor_u32(from);
		region.base = cursor_u32(from);
		region.size = cursor_number(from);
		region.read_delay = cursor_u32(from);
		region.write_delay = cursor_u32(from);
		bytes_append(&storage->regions, &region, sizeof(region));
	}
	take_registers(from, &storage->registers);
	take_allocators(from, &storage->allocators);
	take_timing(from, &context->timing);
	context->regions = (const void *)storage->regions.data;
	context->region_count = storage->regions.size / sizeof(*context->regions);
	context->registers = (const void *)storage->registers.data;
	context->register_count = storage->registers.size / sizeof(*context->registers);
	context->allocators = (const void *)storage->allocators.data;
	context->allocator_count = storage->allocators.size / sizeof(*context->allocators);
	return !storage->regions.failed && !storage->registers.failed &&
	       !storage->allocators.failed;
}

void context_storage_free(struct context_storage *storage)
{
	bytes_free(&storage->regions);
	bytes_free(&storage->registers);
	bytes_free(&storage->allocators);
}

static void put_list(struct bytes *to, const uint64_t *numbers, uint32_t count)
{
	bytes_put_number(to, count);
	for (uint32_t i = 0; i < count; i++)
		bytes_put_number(to, numbers[i]);
}

/* A later writer's list may be longer. */
static void take_list(struct cursor *from, uint64_t *numbers, uint32_t known)
{
	uint32_t count = cursor_at_most(from, from->left);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t number = cursor_number(from);

		if (i < known)
			numbers[i] = number;
	}
}

void totals_encode(struct bytes *to, const struct totals *totals)
{
	bytes_put_number(to, totals->instructions);
	bytes_put_number(to, totals->reads);
	bytes_put_number(to, totals->writes);
	put_list(to, totals->cycles, CAUSE_COUNT);
	put_list(to, totals->event_counts, EVENT_COUNTER_COUNT);
}

void totals_decode(struct cursor *from, struct totals *totals)
{
	*totals = (struct totals){ .instructions = cursor_number(from) };
	totals->reads = cursor_number(from);
	totals->writes = cursor_number(from);
	take_list(from, totals->cycles, CAUSE_COUNT);
	take_list(from, totals->event_counts, EVENT_COUNTER_COUNT);
}
