/*
 * The sample of the run (sample.h) is timed four times: as it is; with all code, and with all
 * objects, idealised to the region's speed, which tells what each symbol would save; and with the
 * best symbols that fit moved as the linker would move them, which gives the prediction.
 */
#include "tools/analysis/whatif/place.h"

#include "cpu/timing/model.h"
#include "support/base/nearest.h"
#include "support/base/worker_pool.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/knapsack.h"
#include "tools/analysis/whatif/placement.h"
#include "tools/analysis/whatif/retime.h"
#include "tools/analysis/whatif/run_summary.h"

/* A move must save more cycles a byte than this, which start-up may take to copy the symbol. */
enum { LEAST_SAVING_FOR_A_BYTE = 4 };

struct placer {
	struct memsys memsys;
	struct link_layout layout;
	struct run_summary summary;
	struct run_sample sample;
	struct placement placement;

	uint64_t cycles_before; /* of the sample */
	double scale;		/* from the sample's cycles to the run's */
};

static bool find_region(const struct recording_context *context, const char *name,
			const struct recorded_region **found, struct error *err)
{
	struct nearest nearest = { .wanted = name };

	*found = NULL;
	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		if (strcasecmp(region->name, name) == 0 && *found)
			return fail(err, "several regions are called '%s'; name them apart", name);
		if (strcasecmp(region->name, name) == 0)
			*found = region;
		else if (region->kind != RECORDED_DEVICE)
			nearest_consider(&nearest, region->name);
	}
	if (!*found)
		return nearest_fail(&nearest, "region", err);
	return (*found)->kind != RECORDED_DEVICE || fail(err, "%s is a device, not a memory", name);
}

static const char *find_caveat(const struct run_summary *summary)
{
	const struct link_layout *layout = summary->layout;

	if (summary->translated)
		return "the guest uses virtual addresses, and only what is linked at its physical "
		       "address can be placed";
	if (!layout->described)
		return "without debugging information it cannot be told what has a section of its "
		       "own; this works only for what was compiled with -ffunction-sections "
		       "-fdata-sections";
	if (!layout->function_sections && !layout->data_sections)
		return "the image lacks per-function sections, so this moves nothing until it is "
		       "rebuilt with -ffunction-sections -fdata-sections";
	if (!layout->function_sections)
		return "functions cannot move unless they are compiled with -ffunction-sections";
	return layout->data_sections
		       ? NULL
		       : "objects cannot move unless they are compiled with -fdata-sections";
}

static bool check_recording(struct recording *recording, const struct memsys *memsys,
			    struct error *err)
{
	if (!recording_load_image(recording, err))
		return false;
	if (!timing_is_on(&memsys->timing))
		return fail(err,
			    "%s was recorded with timing off, where no memory is faster; "
			    "record with another --timing",
			    recording->name);
	return recording_has_symbols(recording) ||
	       fail(err, "%s has no symbols to place; record an ELF file that is not stripped",
		    recording->name);
}

static bool prepare(struct placer *self, struct replay *replay, const char *name, struct error *err)
{
	const struct recorded_region *region;

	if (!find_region(replay->context, name, &region, err) ||
	    !memsys_read(&self->memsys, replay->context, err) ||
	    !check_recording(replay->recording, &self->memsys, err))
		return false;
	layout_read(&self->layout, replay->recording->image, region);
	self->placement.region = region;
	self->summary = (struct run_summary){ .layout = &self->layout, .region = region };
	return run_summary_attach(&self->summary, replay, err) &&
	       sample_attach(&self->sample, replay, &self->memsys, err);
}

static int by_kind_and_name(const struct layout_entry *a, const struct layout_entry *b)
{
	return a->is_function != b->is_function ? b->is_function - a->is_function
						: strcmp(a->name, b->name);
}

static int by_entry(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = by_kind_and_name(a->entry, b->entry);

	return order ? order : (int)(a->entry - b->entry);
}

static int by_saving(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->saving != b->saving ? (a->saving < b->saving ? 1 : -1) : by_entry(a, b);
}

static void merge_same_names(struct placement *placement)
{
	struct candidate *candidates = placement->candidates.items;
	size_t kept = 0;

	vector_sort(&placement->candidates, by_entry);
	for (size_t i = 0; i < placement->candidates.count; i++) {
		if (!kept || by_kind_and_name(candidates[kept - 1].entry, candidates[i].entry)) {
			candidates[kept++] = candidates[i];
			continue;
		}
		candidates[kept - 1].size += candidates[i].size;
		candidates[kept - 1].room += candidates[i].room;
		candidates[kept - 1].saving += candidates[i].saving;
		if (candidates[i].obstacle != OBSTACLE_NONE)
			candidates[kept - 1].obstacle = candidates[i].obstacle;
	}
	placement->candidates.count = kept;
}

static bool is_worthwhile(const struct candidate *candidate)
{
	return candidate->saving > (int64_t)candidate->size * LEAST_SAVING_FOR_A_BYTE;
}

/* `retimings` is indexed by the side that was idealised. */
static void list_candidates(struct placer *self, const struct retiming *retimings)
{
	struct placement *placement = &self->placement;
	size_t kept = 0;

	for (size_t i = 0; i < self->layout.entries.count; i++) {
		const struct layout_entry *entry = &self->layout.entries.items[i];
		double saved = (double)(retimings[SIDE_COUNT].cycles_of[i] -
					retimings[SIDE_CODE].cycles_of[i] -
					retimings[SIDE_DATA].cycles_of[i]);

		if (entry->obstacle != OBSTACLE_IRRELEVANT)
			must_push(&placement->candidates,
				  (struct candidate){ entry, entry->obstacle, entry->size,
						      entry->room,
						      .saving = (int64_t)(saved * self->scale) });
	}
	merge_same_names(placement);
	for (size_t i = 0; i < placement->candidates.count; i++)
		if (is_worthwhile(&placement->candidates.items[i]))
			placement->candidates.items[kept++] = placement->candidates.items[i];
	placement->candidates.count = kept;
	vector_sort(&placement->candidates, by_saving);
	placement->candidates.count = min_u64(kept, MOST_CANDIDATES);
}

static void estimate(struct placer *self)
{
	struct retiming retimings[SIDE_COUNT + 1];

	for (enum side side = 0; side <= SIDE_COUNT; side++)
		retimings[side] = (struct retiming){
			&self->sample, &self->layout, side, self->placement.region,
			.cycles_of = must_calloc(self->layout.entries.count, sizeof(int64_t))
		};
	worker_pool_run(retime, retimings, sizeof(*retimings), ARRAY_LENGTH(retimings));
	self->cycles_before = retimings[SIDE_COUNT].cycles;
	self->scale = (double)MEMORY_STALLS(self->summary.totals) /
		      (double)max_u64(retimings[SIDE_COUNT].memory_stalls, 1);
	list_candidates(self, retimings);
	for (enum side side = 0; side <= SIDE_COUNT; side++)
		free(retimings[side].cycles_of);
}

static void choose(struct placement *placement, uint64_t most)
{
	struct knapsack_item items[MOST_CANDIDATES];

	for (size_t i = 0; i < placement->candidates.count; i++) {
		const struct candidate *candidate = &placement->candidates.items[i];

		items[i] = (struct knapsack_item){ .bytes = candidate->room,
						   .value = candidate->obstacle == OBSTACLE_NONE
								    ? candidate->saving
								    : 0 };
	}
	knapsack_choose(items, placement->candidates.count, placement->free_bytes);
	for (size_t i = 0; i < placement->candidates.count && most; i++) {
		placement->candidates.items[i].chosen = items[i].chosen;
		most -= items[i].chosen;
	}
}

/* Puts symbols with contents first: ld warns if an output section gets contents only later. */
static void put_in_order(struct placement *placement)
{
	size_t count = 0;

	for (int with_contents = 1; with_contents >= 0; with_contents--) {
		for (size_t i = 0; i < placement->candidates.count; i++) {
			const struct candidate *candidate = &placement->candidates.items[i];

			if (candidate->chosen &&
			    candidate->entry->section->has_contents == with_contents)
				placement->order[count++] = candidate;
		}
	}
	placement->order[count] = NULL;
}

/* Moves the chosen symbols. Returns the cycles that start-up saves by not clearing them. */
static double move_chosen(struct placer *self, uint32_t address)
{
	VECTOR(size_t) moved = { 0 };
	double uncleared = 0;

	put_in_order(&self->placement);
	for (size_t i = 0; self->placement.order[i]; i++) {
		const struct candidate *candidate = self->placement.order[i];

		for (size_t j = 0; j < self->layout.entries.count; j++) {
			const struct layout_entry *entry = &self->layout.entries.items[j];

			if (entry->obstacle == OBSTACLE_NONE &&
			    !by_kind_and_name(entry, candidate->entry)) {
				must_push(&moved, j);
				uncleared += run_summary_clearing_cycles(&self->summary, entry);
			}
		}
	}
	layout_move(&self->layout, moved.items, moved.count, address);
	vector_free(&moved);
	return uncleared;
}

/*
 * Shares the saving of the whole move among the chosen candidates, in proportion to their
 * estimates. If the move saves nothing, nothing is chosen.
 */
static void share_saving(struct placement *placement, double saving)
{
	double estimated = 0;

	for (size_t i = 0; i < placement->candidates.count; i++)
		if (placement->candidates.items[i].chosen)
			estimated += (double)placement->candidates.items[i].saving;
	for (size_t i = 0; i < placement->candidates.count; i++) {
		struct candidate *candidate = &placement->candidates.items[i];

		if (candidate->chosen && saving > 0) {
			candidate->saving =
				(int64_t)((double)candidate->saving * saving / estimated);
			placement->saving += (uint64_t)candidate->saving;
		} else if (candidate->chosen) {
			*candidate = (struct candidate){ .entry = candidate->entry };
		}
	}
	put_in_order(placement);
}

static void decide(struct placer *self, uint64_t top)
{
	struct range free_range = run_summary_free_range(&self->summary);
	struct retiming after = { &self->sample, &self->layout, SIDE_COUNT,
				  .region = self->placement.region };
	double uncleared;

	self->placement.caveat = find_caveat(&self->summary);
	self->placement.free_bytes = range_size(free_range);
	self->placement.cycles = totals_cycles(&self->summary.totals);
	estimate(self);
	choose(&self->placement, top ? top : UINT64_MAX);
	uncleared = move_chosen(self, (uint32_t)free_range.start);
	if (!self->placement.order[0])
		return;
	retime(&after);
	share_saving(&self->placement,
		     ((double)self->cycles_before - (double)after.cycles) * self->scale +
			     uncleared);
}

bool place_report(struct recording *recording, const struct place_request *request, FILE *out,
		  struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct placer self = { 0 };
	bool done =
		replay && prepare(&self, replay, request->region, err) && replay_run(replay, err);

	if (done)
		decide(&self, request->top);
	if (self.placement.caveat)
		report_warning(&recording->reporter, "%s", self.placement.caveat);
	done = done && placement_print(&self.placement, request->format, out, err);
	vector_free(&self.placement.candidates);
	sample_free(&self.sample);
	layout_free(&self.layout);
	replay_destroy(replay);
	return done;
}
