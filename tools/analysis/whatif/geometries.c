#include "tools/analysis/whatif/geometries.h"

#include <inttypes.h>

#include "cpu/timing/model.h"
#include "support/base/number.h"
#include "tools/analysis/common/alloc.h"

enum { USUAL_LEAST_SETS = 16, USUAL_MOST_WAYS = 8 };
enum { USUAL_LEAST_L2_BYTES = 2 << 10, USUAL_MOST_L2_BYTES = 256 << 10, USUAL_MOST_L2_WAYS = 4 };

/* Where the neighbours of a cache that the machine lacks are sought. */
enum { TYPICAL_SETS = 256, TYPICAL_L2_SETS = 512 };

const char *level_name(enum cache_level level)
{
	static const char *const names[LEVEL_COUNT] = { "icache", "dcache", "l2" };

	return names[level];
}

const char *level_title(enum cache_level level)
{
	static const char *const titles[LEVEL_COUNT] = { "I-cache", "D-cache", "L2" };

	return titles[level];
}

struct geometry geometry_of(const struct timing_config *timing, enum cache_level level)
{
	const struct cache_config *l1 = level == LEVEL_ICACHE ? &timing->icache : &timing->dcache;
	const struct l2_config *l2 = &timing->hierarchy.l2;

	if (level == LEVEL_L2 && l2->enabled)
		return (struct geometry){ level, l2->sets, l2->ways, l2->line_bytes };
	if (level != LEVEL_L2 && l1->enabled)
		return (struct geometry){ level, l1->sets, l1->ways, l1->line_bytes };
	return (struct geometry){ .level = level };
}

void geometry_apply(const struct geometry *geometry, struct retimer_setup *setup)
{
	bool is_code = geometry->level == LEVEL_ICACHE;
	struct cache_config *l1 = is_code ? &setup->timing.icache : &setup->timing.dcache;
	struct l2_config *l2 = &setup->timing.hierarchy.l2;

	if (geometry->level == LEVEL_L2) {
		l2->enabled = true;
		l2->sets = geometry->sets;
		l2->ways = geometry->ways;
		l2->line_bytes = geometry->line_bytes;
		return;
	}
	if (!l1->enabled)
		setup->forced_flags |= is_code ? BLOCK_ICACHE : BLOCK_DCACHE;
	l1->enabled = true;
	l1->sets = geometry->sets;
	l1->ways = geometry->ways;
	l1->line_bytes = geometry->line_bytes;
}

/* An L2 needs a memory to stand before, and a model that knows of it. */
static bool may_have_l2(const struct timing_config *timing)
{
	return hierarchy_exists(&timing->hierarchy) && timing_model(timing)->keys & KEY_SYSTEM;
}

static void add_other(const struct timing_config *timing, struct geometry geometry,
		      struct geometries *list)
{
	struct geometry own = geometry_of(timing, geometry.level);

	for (size_t i = 0; i < list->count; i++)
		if (geometries_are_equal(&list->items[i], &geometry))
			return;
	if (!geometries_are_equal(&geometry, &own))
		must_push(list, geometry);
}

static void list_first_level(const struct timing_config *timing, enum cache_level level,
			     struct geometries *list)
{
	struct geometry own = geometry_of(timing, level);
	uint32_t least_sets = own.sets && own.sets < USUAL_LEAST_SETS ? own.sets : USUAL_LEAST_SETS;

	for (uint32_t sets = least_sets; sets <= CACHE_MAX_SETS; sets *= 2)
		for (uint32_t ways = 1; ways <= max_u64(USUAL_MOST_WAYS, own.ways); ways *= 2)
			for (uint32_t line = LEAST_LINE_BYTES; line <= MOST_LINE_BYTES; line *= 2)
				add_other(timing, (struct geometry){ level, sets, ways, line },
					  list);
}

static void list_l2(const struct timing_config *timing, struct geometries *list)
{
	struct geometry own = geometry_of(timing, LEVEL_L2);
	uint32_t line = own.sets ? own.line_bytes : LEAST_L2_LINE_BYTES;
	uint64_t most_bytes = max_u64(USUAL_MOST_L2_BYTES, UINT64_C(2) * geometry_bytes(&own));

	for (uint32_t bytes = USUAL_LEAST_L2_BYTES; bytes <= most_bytes; bytes *= 2)
		for (uint32_t ways = 1; ways <= max_u64(USUAL_MOST_L2_WAYS, own.ways); ways *= 2)
			if (bytes / ways / line <= MOST_L2_SETS)
				add_other(timing,
					  (struct geometry){ LEVEL_L2, bytes / ways / line, ways,
							     line },
					  list);
}

/* The doublings from one number to another, each counted `up` times, or halvings, `down` times. */
static uint32_t steps_between(uint32_t from, uint32_t to, uint32_t up, uint32_t down)
{
	return to > from ? up * log2_u64(to / from) : down * log2_u64(from / to);
}

/* Twice the size is nearest, then twice the ways at the same size, then half the size. */
static uint32_t distance(const struct timing_config *timing, const struct geometry *geometry)
{
	struct geometry own = geometry_of(timing, geometry->level);

	if (!own.sets)
		own = (struct geometry){ own.level,
					 own.level == LEVEL_L2 ? TYPICAL_L2_SETS : TYPICAL_SETS, 1,
					 LEAST_LINE_BYTES };
	return steps_between(geometry_bytes(&own), geometry_bytes(geometry), 10, 14) +
	       steps_between(own.ways, geometry->ways, 12, 16) +
	       steps_between(own.line_bytes, geometry->line_bytes, 18, 18);
}

void geometries_list(const struct timing_config *timing, struct geometries *list)
{
	struct geometries all = { 0 };

	list_first_level(timing, LEVEL_ICACHE, &all);
	list_first_level(timing, LEVEL_DCACHE, &all);
	if (may_have_l2(timing))
		list_l2(timing, &all);
	for (size_t i = 0; i < all.count; i++) {
		size_t at = list->count;

		while (at &&
		       distance(timing, &list->items[at - 1]) > distance(timing, &all.items[i]))
			at--;
		must_insert(list, at, all.items[i]);
	}
	vector_free(&all);
}

static bool check_limits(const struct geometry *geometry, const struct timing_config *timing,
			 const char *text, struct error *err)
{
	bool is_l2 = geometry->level == LEVEL_L2;
	uint32_t most_sets = is_l2 ? MOST_L2_SETS : CACHE_MAX_SETS;
	uint32_t most_ways = is_l2 ? MOST_L2_WAYS : CACHE_MAX_WAYS;
	uint32_t most_line = is_l2 ? MOST_L2_LINE_BYTES : MOST_LINE_BYTES;

	if (!geometry->sets || geometry->sets > most_sets || geometry->ways > most_ways ||
	    geometry->line_bytes < LEAST_LINE_BYTES || geometry->line_bytes > most_line)
		return fail(err,
			    "--geometry %s: the %s has 1 to %" PRIu32 " sets of up to %" PRIu32
			    " lines of %d to %" PRIu32 " bytes",
			    text, level_title(geometry->level), most_sets, most_ways,
			    LEAST_LINE_BYTES, most_line);
	return !is_l2 || may_have_l2(timing) ||
	       fail(err,
		    "--geometry %s: the recorded machine has no L2 or SDRAM, or its timing model "
		    "ignores them",
		    text);
}

static bool parse_one(char *text, const struct timing_config *timing, struct geometry *geometry,
		      struct error *err)
{
	enum { SIZE, WAYS, LINE, NUMBERS };
	char *copy = must_strdup(text), *rest = copy;
	const char *name = strsep(&rest, ":");
	int64_t numbers[NUMBERS];
	enum cache_level level = 0;
	bool is_valid = true;

	while (level < LEVEL_COUNT && strcasecmp(name, level_name(level)) != 0)
		level++;
	for (uint32_t i = 0; is_valid && i < NUMBERS; i++)
		is_valid = rest &&
			   number_parse_integer(strsep(&rest, ":"), NUMBER_SIZE, 1, INT32_MAX,
						&numbers[i]) &&
			   is_power_of_two((uint64_t)numbers[i]);
	is_valid &= level < LEVEL_COUNT && !rest;
	free(copy);
	if (!is_valid)
		return fail(
			err,
			"--geometry takes all, or CACHE:SIZE:WAYS:LINE with icache, dcache or l2 "
			"and powers of two, as in dcache:16K:4:32; not '%s'",
			text);
	*geometry =
		(struct geometry){ level, (uint32_t)(numbers[SIZE] / numbers[WAYS] / numbers[LINE]),
				   (uint32_t)numbers[WAYS], (uint32_t)numbers[LINE] };
	return check_limits(geometry, timing, text, err);
}

bool geometries_parse(const char *text, const struct timing_config *timing, struct geometries *list,
		      struct error *err)
{
	char *copy, *rest;
	struct geometry geometry;
	bool parsed = true;

	if (strcmp(text, "all") == 0) {
		geometries_list(timing, list);
		return true;
	}
	for (rest = copy = must_strdup(text); parsed && rest;) {
		parsed = parse_one(strsep(&rest, ","), timing, &geometry, err);
		if (parsed)
			add_other(timing, geometry, list);
	}
	free(copy);
	return parsed;
}

char *geometry_text(const struct geometry *geometry)
{
	uint32_t bytes = geometry_bytes(geometry);

	return must_asprintf("%s:%" PRIu32 "%s:%" PRIu32 ":%" PRIu32, level_name(geometry->level),
			     bytes < 1024 ? bytes : bytes / 1024, bytes < 1024 ? "" : "K",
			     geometry->ways, geometry->line_bytes);
}
