#include "support/trace/metadata.h"

#include <stdlib.h>

#include "support/base/bits.h"
#include "support/base/field.h"

enum { MAX_ENTRIES = 1 << 16 };

/* The tables below give the members of each structure in the order in which files hold them. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of members */
/* clang-format off */
#define STRING_FIELD(type, member) { #member, .offset = offsetof(type, member), .width = 0 }
#define CONTEXT_FIELD(member) FIELD(struct recording_context, member)
#define DELAY_FIELD(member) BOUNDED_FIELD(struct recording_context, timing.member, MAX_DELAY)
#define GEOMETRY_FIELDS(cache) \
	CONTEXT_FIELD(cache.sets), CONTEXT_FIELD(cache.ways), CONTEXT_FIELD(cache.line_bytes)
#define CACHE_CONFIG_FIELDS(cache) \
	FLAG_FIELD(struct recording_context, timing.cache.enabled), \
	GEOMETRY_FIELDS(timing.cache), CONTEXT_FIELD(timing.cache.ages), \
	DELAY_FIELD(cache.load_hit_delay), DELAY_FIELD(cache.load_miss_delay), \
	DELAY_FIELD(cache.store_hit_delay), DELAY_FIELD(cache.store_miss_delay)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct field head_fields[] = {
	STRING_FIELD(struct recording_context, configuration),
	STRING_FIELD(struct recording_context, timing_model),
	STRING_FIELD(struct recording_context, image_name),
	CONTEXT_FIELD(clock_period_ps),
	GEOMETRY_FIELDS(icache),
	GEOMETRY_FIELDS(dcache),
	{ 0 },
};

static const struct field region_fields[] = {
	STRING_FIELD(struct recorded_region, name),
	FIELD(struct recorded_region, kind),
	FIELD(struct recorded_region, base),
	FIELD(struct recorded_region, size),
	FIELD(struct recorded_region, read_delay),
	FIELD(struct recorded_region, write_delay),
	{ 0 },
};

static const struct field register_fields[] = {
	STRING_FIELD(struct recorded_register, name),
	STRING_FIELD(struct recorded_register, device),
	FIELD(struct recorded_register, address),
	FIELD(struct recorded_register, size),
	FIELD(struct recorded_register, line),
	{ 0 },
};

/* clang-format off */
#define ALLOCATOR_FIELDS \
	FIELD(struct recorded_allocator, address), \
	FIELD(struct recorded_allocator, role), \
	BOUNDED_FIELD(struct recorded_allocator, size_argument, ALLOCATOR_ARGUMENTS), \
	BOUNDED_FIELD(struct recorded_allocator, count_argument, ALLOCATOR_ARGUMENTS), \
	FIELD(struct recorded_allocator, bytes), \
	BOUNDED_FIELD(struct recorded_allocator, pointer_argument, ALLOCATOR_ARGUMENTS)
/* clang-format on */

static const struct field version2_allocator_fields[] = { ALLOCATOR_FIELDS, { 0 } };

static const struct field allocator_fields[] = {
	ALLOCATOR_FIELDS,
	FIELD(struct recorded_allocator, family),
	FIELD(struct recorded_allocator, traits),
	{ 0 },
};

static const struct field timing_fields[] = {
	CONTEXT_FIELD(timing.model),	 CACHE_CONFIG_FIELDS(icache),
	CACHE_CONFIG_FIELDS(dcache),	 CONTEXT_FIELD(timing.store_buffer_entries),
	CONTEXT_FIELD(timing.predictor), DELAY_FIELD(immu.hit),
	DELAY_FIELD(immu.miss),		 DELAY_FIELD(dmmu.hit),
	DELAY_FIELD(dmmu.miss),		 { 0 },
};

/* clang-format off */
#define TIMING_FIELD(member, most) BOUNDED_FIELD(struct recording_context, timing.member, most)
#define SDRAM_DELAY_FIELD(member) TIMING_FIELD(hierarchy.sdram.member, MOST_SDRAM_DELAY)

/* Format 2 has none of these. */
static const struct field system_fields[] = {
	TIMING_FIELD(arbiter, ARBITER_LITEX),
	TIMING_FIELD(ibus, BUS_READ_BURSTING), TIMING_FIELD(dbus, BUS_CLASSIC),
	TIMING_FIELD(multiplier, MULTIPLIER_SIMULATION),
	TIMING_FIELD(divider, DIVIDER_SIMULATION), TIMING_FIELD(shifter, SHIFTER_SERIAL),
	TIMING_FIELD(lacks_bursts, 1),
	CONTEXT_FIELD(timing.hierarchy.base), CONTEXT_FIELD(timing.hierarchy.size),
	TIMING_FIELD(hierarchy.l2.enabled, 1),
	TIMING_FIELD(hierarchy.l2.sets, MOST_L2_SETS), TIMING_FIELD(hierarchy.l2.ways, MOST_L2_WAYS),
	TIMING_FIELD(hierarchy.l2.line_bytes, MOST_L2_LINE_BYTES),
	DELAY_FIELD(hierarchy.l2.miss_delay), DELAY_FIELD(hierarchy.l2.write_back_delay),
	TIMING_FIELD(hierarchy.sdram.enabled, 1),
	TIMING_FIELD(hierarchy.sdram.banks, MOST_SDRAM_BANKS),
	CONTEXT_FIELD(timing.hierarchy.sdram.row_bytes), CONTEXT_FIELD(timing.hierarchy.sdram.width),
	SDRAM_DELAY_FIELD(cl), SDRAM_DELAY_FIELD(trp), SDRAM_DELAY_FIELD(trcd), SDRAM_DELAY_FIELD(twr),
	SDRAM_DELAY_FIELD(twtr), SDRAM_DELAY_FIELD(tras), SDRAM_DELAY_FIELD(trfc),
	CONTEXT_FIELD(timing.hierarchy.sdram.trefi),
	{ 0 },
};
/* clang-format on */

static bool is_size(uint32_t value, uint32_t least)
{
	return is_power_of_two(value) && value >= least;
}

static bool is_usable(const struct hierarchy_config *hierarchy)
{
	const struct l2_config *l2 = &hierarchy->l2;
	const struct sdram_config *sdram = &hierarchy->sdram;

	return (!l2->enabled || (is_size(l2->sets, 1) && l2->ways &&
				 is_size(l2->line_bytes, LEAST_L2_LINE_BYTES))) &&
	       (!sdram->enabled ||
		(is_size(sdram->banks, 1) && is_size(sdram->row_bytes, MOST_L2_LINE_BYTES) &&
		 is_size(sdram->width, 1) && sdram->width <= MOST_L2_LINE_BYTES && sdram->trefi));
}

static void put_string(struct bytes *to, const char *string)
{
	if (!string)
		string = "";
	bytes_append(to, string, strlen(string) + 1);
}

static void put_fields(struct bytes *to, const struct field *field, const void *base)
{
	for (; field->name; field++) {
		const void *member = (const uint8_t *)base + field->offset;

		if (field->width == sizeof(uint64_t))
			bytes_put_number(to, *(const uint64_t *)member);
		else if (field->width == sizeof(uint32_t))
			bytes_put_number(to, *(const uint32_t *)member);
		else if (field->width == sizeof(bool))
			bytes_put_number(to, *(const bool *)member);
		else
			put_string(to, *(const char *const *)member);
	}
}

static void take_fields(struct cursor *from, const struct field *field, void *base)
{
	for (; field->name; field++) {
		void *member = (uint8_t *)base + field->offset;

		if (field->width == sizeof(uint64_t))
			*(uint64_t *)member = cursor_number(from);
		else if (field->width == sizeof(uint32_t))
			*(uint32_t *)member = cursor_at_most(from, field->most);
		else if (field->width == sizeof(bool))
			*(bool *)member = cursor_at_most(from, field->most);
		else
			*(const char **)member = cursor_string(from);
	}
}

static void put_array(struct bytes *to, const struct field *fields, const void *items,
		      size_t item_size, size_t count)
{
	bytes_put_number(to, count);
	for (size_t i = 0; i < count; i++)
		put_fields(to, fields, (const uint8_t *)items + i * item_size);
}

/* NULL without memory. */
static void *take_array(struct cursor *from, const struct field *fields, size_t item_size,
			size_t *count)
{
	uint8_t *items;

	*count = cursor_at_most(from, MAX_ENTRIES);
	items = calloc(*count + 1, item_size);
	for (size_t i = 0; items && i < *count; i++)
		take_fields(from, fields, items + i * item_size);
	return items;
}

void context_encode(struct bytes *to, const struct recording_context *context)
{
	put_fields(to, head_fields, context);
	put_array(to, region_fields, context->regions, sizeof(*context->regions),
		  context->region_count);
	put_array(to, register_fields, context->registers, sizeof(*context->registers),
		  context->register_count);
	put_array(to, allocator_fields, context->allocators, sizeof(*context->allocators),
		  context->allocator_count);
	put_fields(to, timing_fields, context);
	put_string(to, context->sysroot);
	put_fields(to, system_fields, context);
	for (size_t i = 0; i < context->region_count; i++)
		bytes_put_number(to, context->regions[i].lacks_bursts);
}

static void take_system(struct cursor *from, struct recording_context *context)
{
	struct recorded_region *regions = (struct recorded_region *)context->regions;

	take_fields(from, system_fields, context);
	for (size_t i = 0; regions && i < context->region_count; i++)
		regions[i].lacks_bursts = cursor_at_most(from, 1);
	if (!is_usable(&context->timing.hierarchy))
		cursor_fail(from);
}

bool context_decode(struct cursor *from, struct recording_context *context)
{
	take_fields(from, head_fields, context);
	context->regions =
		take_array(from, region_fields, sizeof(*context->regions), &context->region_count);
	context->registers = take_array(from, register_fields, sizeof(*context->registers),
					&context->register_count);
	context->allocators = take_array(
		from, context->version == 2 ? version2_allocator_fields : allocator_fields,
		sizeof(*context->allocators), &context->allocator_count);
	take_fields(from, timing_fields, context);
	context->sysroot = context->version == 2 ? "" : cursor_string(from);
	if (from->left)
		take_system(from, context);
	return context->regions && context->registers && context->allocators;
}

void context_free_decoded(struct recording_context *context)
{
	free((void *)context->regions);
	free((void *)context->registers);
	free((void *)context->allocators);
}

void cost_names_encode(struct bytes *to)
{
	bytes_put_number(to, CAUSE_COUNT);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		put_string(to, cause_name(i));
	bytes_put_number(to, EVENT_COUNTER_COUNT);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		put_string(to, event_counter_name(i));
}

static uint16_t cause_named(const char *name)
{
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		if (strcmp(name, cause_name(i)) == 0)
			return (uint16_t)i;
	return CHARGE_KINDS;
}

static uint16_t counter_named(const char *name)
{
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		if (strcmp(name, event_counter_name(i)) == 0)
			return (uint16_t)(CAUSE_COUNT + i);
	return CHARGE_KINDS;
}

void cost_names_decode(struct cursor *from, struct charge_map *map)
{
	*map = (struct charge_map){ .cause_count = cursor_at_most(from, MAX_NAMED_COSTS) };
	for (uint32_t i = 0; i < map->cause_count; i++) {
		const char *name = cursor_string(from);

		map->kinds[i] = cause_named(name);
		if (map->kinds[i] == CHARGE_KINDS)
			map->unknown_cause = name;
	}
	map->counter_count = cursor_at_most(from, MAX_NAMED_COSTS);
	for (uint32_t i = 0; i < map->counter_count; i++)
		map->kinds[map->cause_count + i] = counter_named(cursor_string(from));
}

static void put_list(struct bytes *to, const uint64_t *numbers, uint32_t count)
{
	bytes_put_number(to, count);
	for (uint32_t i = 0; i < count; i++)
		bytes_put_number(to, numbers[i]);
}

static void take_list(struct cursor *from, const uint16_t *kinds, uint32_t named,
		      struct totals *totals)
{
	uint32_t count = cursor_at_most(from, from->left);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t number = cursor_number(from);
		uint32_t kind = i < named ? kinds[i] : CHARGE_KINDS;

		if (kind < CAUSE_COUNT)
			totals->cycles[kind] = number;
		else if (kind < CHARGE_KINDS)
			totals->event_counts[kind - CAUSE_COUNT] = number;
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

void totals_decode(struct cursor *from, const struct charge_map *map, struct totals *totals)
{
	*totals = (struct totals){ .instructions = cursor_number(from) };
	totals->reads = cursor_number(from);
	totals->writes = cursor_number(from);
	take_list(from, map->kinds, map->cause_count, totals);
	take_list(from, map->kinds + map->cause_count, map->counter_count, totals);
}
