#include "tools/analysis/html/breakdown.h"

#include "support/base/bits.h"

enum {
	MOST_INTERVALS = 256,
	FIRST_GROUP_BITS = 4,
	TIMELESS = 63, /* as interval_bits */

	/* Intervals will yet merge and cheap keys be cut, so a cube may be larger than it ends. */
	SLACK = 2,
	LEAST_BITS = 4, /* until then, a cube keeps up to 2^4 intervals in any case */
};

#define MISSES "imisses", "dmisses", "coherencemisses", "tlbmisses", "l2misses", "rowmisses"
#define HEAT "fetches", "reads", "writes", "imisses", "dmisses"

const struct metric inclusive_metric = { .name = "inclusive" };

static const struct cube_shape {
	uint32_t most_rows; /* in the page, where a row takes 25 to 50 bytes */
	bool has_addresses;
	bool has_causes; /* after the named metrics */
	const char *metrics[16];
} shapes[CUBE_COUNT] = {
	[CUBE_FUNCTIONS] = { 60000,
			     false,
			     true,
			     { "cycles", "fetches", "reads", "writes", MISSES } },
	[CUBE_LINES] = { 60000, false, false, { "cycles", "fetches", "reads", "writes", MISSES } },
	[CUBE_CONTEXTS] = { 60000, false, false, { "cycles", "fetches", "imisses", "dmisses" } },
	[CUBE_OBJECTS] = { 40000,
			   false,
			   true,
			   { "accesses", "reads", "writes", "bytes", "cycles", MISSES } },
	[CUBE_PLACES] = { 10000,
			  false,
			  true,
			  { "accesses", "cycles", "fetches", "reads", "writes", "imisses",
			    "dmisses", "coherencemisses", "itlbmisses", "dtlbmisses", "l2misses",
			    "l2writebacks", "rowmisses" } },
	[CUBE_HEAT] = { 80000, true, false, { HEAT } },
	[CUBE_ACTOR_HEAT] = { 80000, true, false, { HEAT } },
	[CUBE_LOCATIONS] = { 30000, true, false, { HEAT } },
};

void breakdown_init(struct breakdown *breakdown)
{
	for (enum cube_id id = 0; id < CUBE_COUNT; id++) {
		struct cube *cube = &breakdown->cubes[id];

		for (const char *const *name = shapes[id].metrics; *name; name++)
			cube_add_metric(cube, metric_named(*name));
		for (enum cause cause = 0; shapes[id].has_causes && cause < CAUSE_COUNT; cause++)
			if (cause != CAUSE_ISSUE)
				cube_add_metric(cube, metric_named(cause_name(cause)));
		if (shapes[id].has_addresses)
			cube->group_bits = FIRST_GROUP_BITS;
		breakdown->row_limits[id] =
			(id == CUBE_LINES ? 2 * SLACK : SLACK) * shapes[id].most_rows;
	}
	cube_add_metric(&breakdown->cubes[CUBE_FUNCTIONS], &inclusive_metric);
	breakdown->cubes[CUBE_LOCATIONS].interval_bits = TIMELESS;
	breakdown->code_rows.width = CODE_WIDTH;
	breakdown->address_rows.width = ADDRESS_WIDTH;
}

void breakdown_free(struct breakdown *breakdown)
{
	for (enum cube_id id = 0; id < CUBE_COUNT; id++)
		cube_free(&breakdown->cubes[id]);
	slices_free(&breakdown->slices);
	intern_clear(&breakdown->actors);
	intern_clear(&breakdown->slots);
	intern_clear(&breakdown->lines);
	rows_free(&breakdown->code_rows);
	rows_free(&breakdown->address_rows);
	key_env_close(&breakdown->env);
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		dictionary_free(&breakdown->dictionaries[key]);
}

void breakdown_reach(struct breakdown *breakdown, uint64_t cycle)
{
	while (cycle >> breakdown->interval_bits >= MOST_INTERVALS)
		breakdown->interval_bits++;
}

uint32_t breakdown_slot(struct breakdown *breakdown, uint32_t actor, uint64_t cycle, uint64_t *end)
{
	struct slot_time slot = { .actor = actor };

	breakdown_reach(breakdown, cycle);
	slot.start = cycle & UINT64_MAX << breakdown->interval_bits;
	*end = slot.start + min_u64(UINT64_C(1) << breakdown->interval_bits, ~slot.start);
	return must_intern(&breakdown->slots, &slot, sizeof(slot));
}

struct cube_position breakdown_position(const struct breakdown *breakdown, int64_t slot,
					uint64_t key)
{
	const struct slot_time *time = intern_data(&breakdown->slots, (uint32_t)slot);

	return (struct cube_position){ time->start, key, time->actor };
}

/* False if the cube is as coarse as it can be, with 2^least_bits intervals for the longest run. */
static bool coarsen(struct breakdown *breakdown, enum cube_id id, uint32_t least_bits)
{
	struct cube *cube = &breakdown->cubes[id];

	if (shapes[id].has_addresses && cube->group_bits < MAX_GROUP_BITS)
		cube_widen(cube, 0, cube->group_bits + 1);
	else if (cube->interval_bits + least_bits <
		 min_u64(breakdown->interval_bits + log2_u64(MOST_INTERVALS), TIMELESS))
		cube_widen(cube, cube->interval_bits + 1, 0);
	else
		return false;
	return true;
}

void breakdown_fit(struct breakdown *breakdown, enum cube_id id)
{
	/* Every object has a row of CUBE_LOCATIONS, however coarse that is. */
	uint32_t objects =
		id == CUBE_LOCATIONS ? guest_count(breakdown->env.guest, ENTITY_OBJECT) : 0;

	while (cube_rows(&breakdown->cubes[id]) > shapes[id].most_rows + objects &&
	       coarsen(breakdown, id, 0))
		;
}

static void bound_cube(struct breakdown *breakdown, enum cube_id id)
{
	struct cube *cube = &breakdown->cubes[id];
	uint32_t *limit = &breakdown->row_limits[id];

	cube_widen(cube, breakdown->interval_bits,
		   shapes[id].has_addresses ? breakdown->cubes[CUBE_HEAT].group_bits : 0);
	while (cube_rows(cube) > *limit && (id == CUBE_HEAT || id == CUBE_ACTOR_HEAT) &&
	       coarsen(breakdown, id, LEAST_BITS))
		;
	if (cube_rows(cube) <= *limit)
		return;

	/* One step at a time: if it gains little, the keys themselves are many, and must stay. */
	coarsen(breakdown, id, LEAST_BITS);
	*limit = (uint32_t)max_u64(*limit, cube_rows(cube) + cube_rows(cube) / 8);
}

/* The cubes outgrow the host's caches, so an addition waits for a few more after its prefetch. */
enum { QUEUED_ADDITIONS = 32 };

struct addition_queue {
	size_t count;
	struct addition {
		struct cube *cube;
		struct cube_position position;
		const uint64_t *counters;
	} items[QUEUED_ADDITIONS];
};

static void empty_queue(struct addition_queue *queue)
{
	for (const struct addition *at = queue->items; at < queue->items + queue->count; at++)
		cube_add(at->cube, at->position, at->counters);
	queue->count = 0;
}

static void enqueue(struct addition_queue *queue, struct cube *cube, struct cube_position position,
		    const uint64_t *counters)
{
	if (queue->count == QUEUED_ADDITIONS)
		empty_queue(queue);
	cube_prefetch(cube, position);
	queue->items[queue->count++] = (struct addition){ cube, position, counters };
}

static void drain_code_row(struct breakdown *breakdown, struct addition_queue *queue,
			   const int64_t *tuple, const uint64_t *counters)
{
	const struct function_line line = { tuple[CODE_FUNCTION], tuple[CODE_LINE] };
	struct cube_position position =
		breakdown_position(breakdown, tuple[CODE_SLOT], (uint64_t)line.function);

	enqueue(queue, &breakdown->cubes[CUBE_FUNCTIONS], position, counters);
	position.key = must_intern(&breakdown->lines, &line, sizeof(line));
	enqueue(queue, &breakdown->cubes[CUBE_LINES], position, counters);
}

static void drain_address_row(struct breakdown *breakdown, struct addition_queue *queue,
			      const int64_t *tuple, const uint64_t *counters)
{
	struct cube *cubes = breakdown->cubes;
	uint64_t address = (uint32_t)tuple[ADDRESS_GROUP], object = (uint64_t)tuple[ADDRESS_OBJECT];
	struct cube_position position = breakdown_position(breakdown, tuple[ADDRESS_SLOT], address);

	enqueue(queue, &cubes[CUBE_HEAT], (struct cube_position){ position.cycle, .key = address },
		counters);
	enqueue(queue, &cubes[CUBE_ACTOR_HEAT], position, counters);
	enqueue(queue, &cubes[CUBE_LOCATIONS],
		(struct cube_position){ .key = object << 32 | address }, counters);
	position.key = (uint64_t)tuple[ADDRESS_PLACE];
	enqueue(queue, &cubes[CUBE_PLACES], position, counters);
	position.key = object;
	if (counters[COUNTER_READS] || counters[COUNTER_WRITES])
		enqueue(queue, &cubes[CUBE_OBJECTS], position, counters);
}

void breakdown_drain(struct breakdown *breakdown)
{
	struct row_table *code = &breakdown->code_rows, *addresses = &breakdown->address_rows;
	struct addition_queue queue = { 0 };

	for (enum cube_id id = 0; id < CUBE_COUNT; id++)
		bound_cube(breakdown, id);
	for (uint32_t row = 0; row < code->count; row++)
		drain_code_row(breakdown, &queue, rows_tuple(code, row), rows_counters(code, row));
	for (uint32_t row = 0; row < addresses->count; row++)
		drain_address_row(breakdown, &queue, rows_tuple(addresses, row),
				  rows_counters(addresses, row));
	empty_queue(&queue);
	rows_clear(code);
	rows_clear(addresses);
}

void breakdown_count_classic(struct breakdown *breakdown, const struct classic_access *accesses,
			     size_t count)
{
	struct row_table *rows = &breakdown->address_rows;
	uint64_t end;
	int64_t tuple[ADDRESS_WIDTH] = { breakdown_slot(breakdown, 0, 0, &end) };

	for (size_t i = 0; i < count; i++) {
		if (breakdown_is_full(breakdown))
			breakdown_drain(breakdown);
		tuple[ADDRESS_GROUP] =
			accesses[i].address & UINT32_MAX << breakdown->cubes[CUBE_HEAT].group_bits;
		count_accesses(rows_counters(rows, rows_find(rows, tuple)), accesses[i].bits, 1);
	}
}
