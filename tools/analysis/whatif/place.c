/*
 * The sample is timed four times. As it is; then with all code, and with all objects, as fast as
 * the region, which tells what each would save; and with the best that fit moved as the linker
 * would move them, which gives the prediction.
 */
#include "tools/analysis/whatif/place.h"

#include <stdlib.h>

#include "cpu/timing/model.h"
#include "support/base/nearest.h"
#include "tools/analysis/whatif/knapsack.h"
#include "tools/analysis/whatif/placement.h"
#include "tools/analysis/whatif/retime.h"
#include "tools/analysis/whatif/survey.h"

/* Start-up code may well take this many cycles a byte to copy a piece. */
enum { LEAST_SAVING_FOR_A_BYTE = 4 };

struct placer {
	struct board board;
	struct layout layout;
	struct survey survey;
	struct sample sample;
	struct placement placement;

	int64_t *cycles_of[RETIMINGS_TOGETHER]; /* each piece, by the side that pretends */
	size_t *moved;
	struct retimed before;
	double scale; /* from the sample's cycles to the run's */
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

static const char *find_caveat(const struct survey *survey)
{
	const struct layout *layout = survey->layout;

	if (survey->translated)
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

static bool check_recording(struct recording *recording, const struct board *board,
			    struct error *err)
{
	if (!recording_load_image(recording, err))
		return false;
	if (!timing_is_on(&board->timing))
		return fail(err,
			    "%s was recorded with timing off, where no memory is faster; "
			    "record with --timing=mor1kx or flat",
			    recording->name);
	return recording_has_symbols(recording) ||
	       fail(err, "%s has no symbols to place; record an ELF file that is not stripped",
		    recording->name);
}

/* False without memory. */
static bool allocate_for_pieces(struct placer *self)
{
	size_t count = self->layout.count;
	bool has_room;

	self->placement.candidates = calloc(count, sizeof(*self->placement.candidates));
	self->moved = calloc(count, sizeof(*self->moved));
	has_room = self->placement.candidates && self->moved;
	for (size_t i = 0; i < ARRAY_LENGTH(self->cycles_of); i++) {
		self->cycles_of[i] = calloc(count, sizeof(*self->cycles_of[i]));
		has_room &= self->cycles_of[i] != NULL;
	}
	return has_room;
}

static bool prepare(struct placer *self, struct replay *replay, const char *name, struct error *err)
{
	const struct recorded_region *region;

	if (!find_region(replay->context, name, &region, err) ||
	    !board_read(&self->board, replay->context, err) ||
	    !check_recording(replay->recording, &self->board, err))
		return false;
	if (!layout_read(&self->layout, replay->recording->image, region) ||
	    !allocate_for_pieces(self))
		return fail_no_memory(err);
	self->placement.region = region;
	self->survey = (struct survey){ .layout = &self->layout, .region = region };
	return survey_attach(&self->survey, replay, err) &&
	       sample_attach(&self->sample, replay, &self->board, err);
}

static int by_kind_and_name(const struct piece *a, const struct piece *b)
{
	return a->is_function != b->is_function ? b->is_function - a->is_function
						: strcmp(a->name, b->name);
}

static int by_piece(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = by_kind_and_name(a->piece, b->piece);

	return order ? order : (int)(a->piece - b->piece);
}

static int by_saving(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->saving != b->saving ? (a->saving < b->saving ? 1 : -1) : by_piece(a, b);
}

static void merge_namesakes(struct placement *placement)
{
	struct candidate *candidates = placement->candidates;
	size_t kept = 0;

	qsort(candidates, placement->count, sizeof(*candidates), by_piece);
	for (size_t i = 0; i < placement->count; i++) {
		if (!kept || by_kind_and_name(candidates[kept - 1].piece, candidates[i].piece)) {
			candidates[kept++] = candidates[i];
			continue;
		}
		candidates[kept - 1].size += candidates[i].size;
		candidates[kept - 1].room += candidates[i].room;
		candidates[kept - 1].saving += candidates[i].saving;
		if (candidates[i].obstacle != OBSTACLE_NONE)
			candidates[kept - 1].obstacle = candidates[i].obstacle;
	}
	placement->count = kept;
}

static bool is_worthwhile(const struct candidate *candidate)
{
	return candidate->saving > (int64_t)candidate->size * LEAST_SAVING_FOR_A_BYTE;
}

static void list_candidates(struct placer *self)
{
	struct placement *placement = &self->placement;
	size_t kept = 0;

	for (size_t i = 0; i < self->layout.count; i++) {
		const struct piece *piece = &self->layout.pieces[i];
		double saved =
			(double)(self->cycles_of[SIDE_COUNT][i] - self->cycles_of[SIDE_CODE][i] -
				 self->cycles_of[SIDE_DATA][i]);

		if (piece->obstacle != OBSTACLE_IRRELEVANT)
			placement->candidates[placement->count++] =
				(struct candidate){ piece, piece->obstacle, piece->size,
						    piece->room,
						    .saving = (int64_t)(saved * self->scale) };
	}
	merge_namesakes(placement);
	for (size_t i = 0; i < placement->count; i++)
		if (is_worthwhile(&placement->candidates[i]))
			placement->candidates[kept++] = placement->candidates[i];
	qsort(placement->candidates, kept, sizeof(struct candidate), by_saving);
	placement->count = min_u64(kept, MOST_CANDIDATES);
}

static bool estimate(struct placer *self, struct error *err)
{
	_Static_assert(RETIMINGS_TOGETHER == SIDE_COUNT + 1, "either side pretends, or none");
	struct retiming retimings[RETIMINGS_TOGETHER];
	struct retimed results[RETIMINGS_TOGETHER];

	for (enum side side = 0; side <= SIDE_COUNT; side++)
		retimings[side] =
			(struct retiming){ &self->sample, &self->layout, side,
					   self->placement.region, self->cycles_of[side] };
	if (!retime_together(retimings, results, err))
		return false;
	self->before = results[SIDE_COUNT];
	self->scale = (double)MEMORY_STALLS(self->survey.totals) /
		      (double)max_u64(self->before.memory_stalls, 1);
	list_candidates(self);
	return true;
}

static bool choose(struct placement *placement, uint64_t most, struct error *err)
{
	struct knapsack_item items[MOST_CANDIDATES];

	for (size_t i = 0; i < placement->count; i++) {
		const struct candidate *candidate = &placement->candidates[i];

		items[i] = (struct knapsack_item){ .bytes = candidate->room,
						   .value = candidate->obstacle == OBSTACLE_NONE
								    ? candidate->saving
								    : 0 };
	}
	if (!knapsack_choose(items, placement->count, placement->free_bytes))
		return fail_no_memory(err);
	for (size_t i = 0; i < placement->count && most; i++) {
		placement->candidates[i].chosen = items[i].chosen;
		most -= items[i].chosen;
	}
	return true;
}

/* ld warns if an output section starts without contents and then gets some. */
static void put_in_order(struct placement *placement)
{
	size_t count = 0;

	for (int with_contents = 1; with_contents >= 0; with_contents--) {
		for (size_t i = 0; i < placement->count; i++) {
			const struct candidate *candidate = &placement->candidates[i];

			if (candidate->chosen &&
			    candidate->piece->section->has_contents == with_contents)
				placement->order[count++] = candidate;
		}
	}
	placement->order[count] = NULL;
}

/* Returns the cycles that start-up saves by not clearing them. */
static double move_chosen(struct placer *self, uint32_t address)
{
	size_t count = 0;
	double uncleared = 0;

	put_in_order(&self->placement);
	for (size_t i = 0; self->placement.order[i]; i++) {
		const struct candidate *candidate = self->placement.order[i];

		for (size_t j = 0; j < self->layout.count; j++) {
			const struct piece *piece = &self->layout.pieces[j];

			if (piece->obstacle == OBSTACLE_NONE &&
			    !by_kind_and_name(piece, candidate->piece))
				self->moved[count++] = j;
		}
	}
	layout_move(&self->layout, self->moved, count, address);
	for (size_t i = 0; i < count; i++)
		uncleared +=
			survey_clearing_cycles(&self->survey, &self->layout.pieces[self->moved[i]]);
	return uncleared;
}

/*
 * Shares the saving of the whole move among the chosen, in proportion to their estimates. If it
 * saves nothing, nothing is chosen.
 */
static void share_saving(struct placement *placement, double saving)
{
	double estimated = 0;

	for (size_t i = 0; i < placement->count; i++)
		if (placement->candidates[i].chosen)
			estimated += (double)placement->candidates[i].saving;
	for (size_t i = 0; i < placement->count; i++) {
		struct candidate *candidate = &placement->candidates[i];

		if (candidate->chosen && saving > 0) {
			candidate->saving =
				(int64_t)((double)candidate->saving * saving / estimated);
			placement->saving += (uint64_t)candidate->saving;
		} else if (candidate->chosen) {
			*candidate = (struct candidate){ .piece = candidate->piece };
		}
	}
	put_in_order(placement);
}

static bool decide(struct placer *self, uint64_t top, struct error *err)
{
	struct vacancy vacancy = survey_vacancy(&self->survey);
	struct retiming moved = { &self->sample, &self->layout, SIDE_COUNT, self->placement.region,
				  NULL };
	struct retimed after;
	double uncleared;

	self->placement.caveat = find_caveat(&self->survey);
	self->placement.free_bytes = vacancy.bytes;
	self->placement.cycles = totals_cycles(&self->survey.totals);
	if (!estimate(self, err) || !choose(&self->placement, top ? top : UINT64_MAX, err))
		return false;
	uncleared = move_chosen(self, vacancy.address);
	if (!self->placement.order[0])
		return true;
	if (!retime(&moved, &after, err))
		return false;
	share_saving(&self->placement,
		     ((double)self->before.cycles - (double)after.cycles) * self->scale +
			     uncleared);
	return true;
}

bool place_report(struct recording *recording, const struct place_request *request, FILE *out,
		  struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct placer self = { 0 };
	bool done = replay && prepare(&self, replay, request->region, err) &&
		    replay_run(replay, err) && decide(&self, request->top, err);

	if (done && self.placement.caveat)
		report_warning(&recording->reporter, "%s", self.placement.caveat);
	done = done && placement_print(&self.placement, request->format, out, err);
	free(self.placement.candidates);
	for (size_t i = 0; i < ARRAY_LENGTH(self.cycles_of); i++)
		free(self.cycles_of[i]);
	free(self.moved);
	sample_free(&self.sample);
	survey_free(&self.survey);
	layout_free(&self.layout);
	replay_destroy(replay);
	return done;
}
