/*
 * Timing the sample with all code, and with all data, as fast as the region tells what each unit
 * would save alone. Units that move may then conflict in a cache, so sets of them are timed where
 * the linker would put them, and the best set is chosen.
 */
#include "tools/analysis/whatif/place.h"

#include "support/base/real.h"
#include "tools/analysis/whatif/knapsack.h"

enum { MOST_CANDIDATES = 1024, ESTIMATE_EXCERPTS = 48 };

/* The reach of l.j and l.jal in bytes, in either direction. The linker adds no long-jump stubs. */
enum { JUMP_REACH = 1 << 27 };

/* A set that saves less than this share of its estimates has conflicts, and is backed off from. */
enum { EXPECTED_PERCENT = 85, MOST_BACKING_ROUNDS = 3, SETS_IN_A_ROUND = 6, TRIED_ALONE = 3 };

struct placer {
	const struct rebuild *rebuild;
	struct placement *placement;
};

/* Some of the candidates. */
struct choice {
	bool has[MOST_CANDIDATES];
	struct estimate saving;
};

struct choices {
	VECTOR_MEMBERS(struct choice);
};

static const struct unit *unit_of(const struct placer *self, size_t candidate)
{
	return &self->rebuild->layout.units
			.items[self->placement->candidates.items[candidate].unit];
}

static enum obstacle find_obstacle(const struct placer *self, uint32_t number)
{
	const struct unit *unit = &self->rebuild->layout.units.items[number];
	const struct recorded_region *region = self->placement->region;
	uint64_t lowest = min_u64(region->base, unit->section->address);
	uint64_t highest = max_u64(region->base, unit->section->address + unit->section->size);

	if (unit->address - region->base < region->size ||
	    (region->kind == RECORDED_ROM && unit->section->writable && !unit->is_code))
		return OBSTACLE_IRRELEVANT;
	if (unit->is_code && highest - lowest >= JUMP_REACH)
		return OBSTACLE_OUT_OF_REACH;
	if (!unit->pattern)
		return OBSTACLE_NO_SECTION;
	return startup_needs(&self->rebuild->startup, number) ? OBSTACLE_STARTUP : OBSTACLE_NONE;
}

/* A made-up memory with the region's speed and room for everything, where no other region is. */
static struct recorded_region boundless_copy(const struct placer *self)
{
	const struct recording_context *context = self->rebuild->memsys.context;
	struct recorded_region copy = *self->placement->region;
	const uint32_t half = copy.base & FIRST_UNCACHED;

	copy.size = JUMP_REACH;
	for (uint32_t offset = JUMP_REACH; offset < FIRST_UNCACHED; offset += JUMP_REACH) {
		bool is_free = true;

		copy.base = half + offset;
		for (size_t i = 0; i < context->region_count; i++)
			is_free &= !ranges_overlap(
				range_at(copy.base, copy.size),
				range_at(context->regions[i].base, context->regions[i].size));
		if (is_free)
			break;
	}
	return copy;
}

/* The low bits of addresses stay, and so do the conflicts between them. */
static uint32_t *move_side(const struct placer *self, enum side side,
			   const struct recorded_region *to)
{
	const struct link_layout *layout = &self->rebuild->layout;
	uint32_t *shifts = must_calloc(layout->pieces.count, sizeof(*shifts));

	for (size_t i = 0; i < layout->pieces.count; i++) {
		const struct piece *piece = &layout->pieces.items[i];

		if (piece->unit != NO_UNIT &&
		    layout->units.items[piece->unit].is_code == (side == SIDE_CODE) &&
		    find_obstacle(self, piece->unit) != OBSTACLE_IRRELEVANT)
			shifts[i] = to->base + piece->address % JUMP_REACH - piece->address;
	}
	return shifts;
}

static int by_saving(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->saving != b->saving)
		return a->saving < b->saving ? 1 : -1;
	return a->unit < b->unit ? -1 : 1;
}

/* `trials` has one for each side that was moved, and then the program as it is. */
static void list_candidates(struct placer *self, const struct trial *trials)
{
	const struct link_layout *layout = &self->rebuild->layout;
	const struct trial *before = &trials[SIDE_COUNT];
	struct placement *placement = self->placement;
	double scale = trial_scale(before);

	for (uint32_t i = 0; i < layout->units.count; i++) {
		const struct unit *unit = &layout->units.items[i];
		enum side side = unit->is_code ? SIDE_CODE : SIDE_DATA;
		double saved = scale * (double)(before->cycles_of[side][i] -
						trials[side].cycles_of[side][i]);
		double cost = startup_cost(&self->rebuild->startup, i);
		enum obstacle obstacle = find_obstacle(self, i);

		/* Under a cycle a byte is no more than the first miss of each line. */
		if (obstacle != OBSTACLE_IRRELEVANT && saved > unit->size && saved > cost)
			must_push(&placement->candidates,
				  (struct candidate){ i, obstacle,
						      .saving = (int64_t)(saved - cost) });
	}
	vector_sort(&placement->candidates, by_saving);
	placement->candidates.count = min_u64(placement->candidates.count, MOST_CANDIDATES);
}

static void estimate(struct placer *self)
{
	const struct rebuild *rebuild = self->rebuild;
	const struct recorded_region boundless = boundless_copy(self);
	struct trial trials[SIDE_COUNT + 1];

	for (enum side moved = 0; moved <= SIDE_COUNT; moved++) {
		struct trial *trial = &trials[moved];

		*trial = rebuild_trial(rebuild, &rebuild->whole);
		trial->stride = sample_stride(&rebuild->sample, ESTIMATE_EXCERPTS);
		trial->extra_region = &boundless;
		trial->shifts = moved < SIDE_COUNT ? move_side(self, moved, &boundless) : NULL;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			if (moved == side || moved == SIDE_COUNT)
				trial->cycles_of[side] = must_calloc(
					rebuild->layout.units.count + 1, sizeof(int64_t));
	}
	trials_run(trials, ARRAY_LENGTH(trials));
	list_candidates(self, trials);
	for (size_t i = 0; i < ARRAY_LENGTH(trials); i++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			free(trials[i].cycles_of[side]);
}

/* Of the allowed candidates that fit together best, the `most` that save most. */
static struct choice pack(const struct placer *self, const struct choice *allowed, uint64_t most)
{
	const struct placement *placement = self->placement;
	struct knapsack_item items[MOST_CANDIDATES];
	struct choice packed = { 0 };

	for (size_t i = 0; i < placement->candidates.count; i++)
		items[i] = (struct knapsack_item){
			.bytes = unit_of(self, i)->room,
			.value = allowed->has[i] ? (uint64_t)placement->candidates.items[i].saving
						 : 0
		};
	knapsack_choose(items, placement->candidates.count, range_size(placement->free_range));
	for (size_t i = 0; i < placement->candidates.count && most; i++) {
		packed.has[i] = items[i].chosen;
		most -= items[i].chosen;
	}
	return packed;
}

/* Puts units with contents first: ld warns if an output section gets contents only later. */
static void put_in_order(const struct placer *self, const struct choice *choice,
			 struct unit_list *order)
{
	order->count = 0;
	for (int with_contents = 1; with_contents >= 0; with_contents--)
		for (size_t i = 0; i < self->placement->candidates.count; i++)
			if (choice->has[i] &&
			    unit_of(self, i)->section->has_contents == with_contents)
				must_push(order, self->placement->candidates.items[i].unit);
}

static double estimated_saving(const struct placer *self, const struct choice *choice)
{
	double sum = 0;

	for (size_t i = 0; i < self->placement->candidates.count; i++)
		sum += choice->has[i] ? (double)self->placement->candidates.items[i].saving : 0;
	return sum;
}

static void add_choice(const struct placer *self, struct choices *choices, struct choice choice)
{
	for (size_t i = 0; i < choices->count; i++)
		if (memcmp(choices->items[i].has, choice.has, sizeof(choice.has)) == 0)
			return;
	if (estimated_saving(self, &choice) > 0)
		must_push(choices, choice);
}

static uint32_t *shifts_of(const struct placer *self, const struct choice *choice)
{
	struct unit_list order = { 0 };
	uint32_t *shifts;

	put_in_order(self, choice, &order);
	shifts = layout_move_to(&self->rebuild->layout, &order,
				(uint32_t)self->placement->free_range.start);
	vector_free(&order);
	return shifts;
}

static double startup_cost_of(const struct placer *self, const struct choice *choice)
{
	double cost = 0;

	for (size_t i = 0; i < self->placement->candidates.count; i++)
		if (choice->has[i])
			cost += startup_cost(&self->rebuild->startup,
					     self->placement->candidates.items[i].unit);
	return cost;
}

/* Times the choices from `first` on, as `before` was. */
static void time_choices(struct placer *self, struct choices *choices, size_t first,
			 const struct trial *before)
{
	struct trial *trials = must_calloc(choices->count, sizeof(*trials));

	for (size_t i = first; i < choices->count; i++) {
		trials[i] = rebuild_trial(self->rebuild, before);
		trials[i].shifts = shifts_of(self, &choices->items[i]);
	}
	trials_run(trials + first, choices->count - first);
	for (size_t i = first; i < choices->count; i++) {
		struct choice *choice = &choices->items[i];

		choice->saving = trial_gain(before, &trials[i]).cycles;
		choice->saving.value -= startup_cost_of(self, choice);
		for (size_t j = 0; j < self->placement->candidates.count; j++)
			self->placement->candidates.items[j].had_room |= choice->has[j];
	}
	free(trials);
}

static void recheck_choice(const struct placer *self, struct choice *choice)
{
	const double cost = startup_cost_of(self, choice);
	struct gain gain = { .cycles = choice->saving };

	gain.cycles.value += cost;
	rebuild_recheck(self->rebuild, shifts_of(self, choice), &gain);
	choice->saving = gain.cycles;
	choice->saving.value -= cost;
}

static struct choice best_of(const struct choices *choices)
{
	struct choice best = { 0 };

	for (size_t i = 0; i < choices->count; i++)
		if (choices->items[i].saving.value > best.saving.value)
			best = choices->items[i];
	return best;
}

/* Adds the set without its data, without its code, and cut down by halves. */
static void add_smaller_sets(const struct placer *self, struct choices *choices,
			     const struct choice *whole)
{
	size_t count = self->placement->candidates.count, members = 0;

	for (int is_code = 0; is_code < 2; is_code++) {
		struct choice part = { 0 };

		for (size_t i = 0; i < count; i++)
			part.has[i] = whole->has[i] && unit_of(self, i)->is_code == is_code;
		add_choice(self, choices, part);
	}
	for (size_t i = 0; i < count; i++)
		members += whole->has[i];
	for (uint32_t i = 0; i < SETS_IN_A_ROUND - 2 && (members /= 2); i++)
		add_choice(self, choices, pack(self, whole, members));
}

/* Adds sets that differ from `best` in one of the most promising candidates. */
static void add_neighbours(const struct placer *self, struct choices *choices,
			   const struct choice *movable, const struct choice *best, uint64_t most)
{
	size_t limit = choices->count + SETS_IN_A_ROUND;

	for (size_t i = 0; i < self->placement->candidates.count && choices->count < limit; i++) {
		struct choice allowed = *best;

		allowed.has[i] = movable->has[i] && !best->has[i];
		if (movable->has[i])
			add_choice(self, choices, pack(self, &allowed, most));
	}
}

static struct choice best_single(struct placer *self, const struct choice *movable)
{
	struct choices singles = { 0 };
	struct choice best;

	for (size_t i = 0; i < self->placement->candidates.count && singles.count < TRIED_ALONE;
	     i++) {
		struct choice single = { 0 };

		single.has[i] = movable->has[i];
		add_choice(self, &singles, single);
	}
	time_choices(self, &singles, 0, &self->rebuild->searched);
	best = best_of(&singles);
	vector_free(&singles);
	return best;
}

static struct choice best_set(struct placer *self, const struct choice *movable,
			      const struct choice *single, uint64_t most)
{
	struct choice whole = pack(self, movable, most), best = { 0 };
	double expected = estimated_saving(self, &whole) * EXPECTED_PERCENT / 100;
	struct choices choices = { 0 };
	size_t timed;

	add_choice(self, &choices, *single);
	timed = choices.count;
	add_choice(self, &choices, whole);
	for (uint32_t round = 0;; round++) {
		double last = best.saving.value;

		time_choices(self, &choices, timed, &self->rebuild->searched);
		timed = choices.count;
		best = best_of(&choices);
		if (best.saving.value >= expected || round == MOST_BACKING_ROUNDS ||
		    (round > 1 && best.saving.value == last))
			break;
		if (round)
			add_neighbours(self, &choices, movable, &best, most);
		else
			add_smaller_sets(self, &choices, &whole);
	}
	vector_free(&choices);
	return best;
}

/* Shares the saving of the whole move among the chosen candidates, by their estimates. */
static void adopt(struct placer *self, const struct choice *choice)
{
	struct placement *placement = self->placement;
	double share = choice->saving.value / estimated_saving(self, choice);

	put_in_order(self, choice, &placement->order);
	for (size_t i = 0; i < placement->candidates.count; i++) {
		struct candidate *candidate = &placement->candidates.items[i];

		candidate->chosen = choice->has[i];
		if (!candidate->chosen)
			continue;
		candidate->saving = round_real((double)candidate->saving * share);
		placement->saving += (uint64_t)candidate->saving;
	}
}

static void choose(struct placer *self, uint64_t most)
{
	const struct rebuild *rebuild = self->rebuild;
	struct placement *placement = self->placement;
	struct choice movable = { 0 }, single, best;
	struct choices finalists = { 0 };

	for (size_t i = 0; i < placement->candidates.count; i++)
		movable.has[i] = placement->candidates.items[i].obstacle == OBSTACLE_NONE &&
				 unit_of(self, i)->room <= range_size(placement->free_range);
	single = best_single(self, &movable);
	best = most > 1 ? best_set(self, &movable, &single, most) : single;
	add_choice(self, &finalists, best);
	if (2 * single.saving.value > best.saving.value)
		add_choice(self, &finalists, single);
	if (rebuild->searched.stride > 1)
		time_choices(self, &finalists, 0, &rebuild->whole);
	best = best_of(&finalists);
	recheck_choice(self, &best);
	if (rebuild_accepts(rebuild, best.saving, &placement->notes))
		adopt(self, &best);
	vector_free(&finalists);
}

void place_choose(const struct rebuild *rebuild, const struct recorded_region *region, uint64_t top,
		  struct placement *placement)
{
	struct placer self = { rebuild, placement };

	placement->region = region;
	placement->free_range = free_space_in(&rebuild->free_space, region);
	estimate(&self);
	choose(&self, top ? top : UINT64_MAX);
}

void placement_free(struct placement *placement)
{
	vector_free(&placement->candidates);
	vector_free(&placement->order);
	notes_free(&placement->notes);
}
