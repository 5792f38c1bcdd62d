#include "tools/analysis/whatif/rates.h"

#include <inttypes.h>
#include <math.h>

#include "cpu/timing/model.h"
#include "support/base/real.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/jobs.h"

/*
 * A run of up to KEPT_WINDOWS is kept until its length is known, and gets as many geometries as
 * come to a budget of windows together. A longer one gets a few, which time it as it is read.
 */
enum { KEPT_WINDOWS = 512, BRIEF_KEPT_WINDOWS = 256, STREAMED_WINDOWS = 128 };
enum { BUDGET_WINDOWS = 16000, BRIEF_BUDGET_WINDOWS = 3000 };

/* Misses are given only if they are likely to be right to within 1 in this. */
enum { ACCURATE_PART = 50 };

struct rate_trial {
	const struct rates *rates;
	struct geometry geometry; /* without sets for the recorded machine */
	struct retimer *retimer;
	struct retimed result;
	bool is_last_path, is_stopped;
	double tick_share, misses_of_a_tick; /* see time_twin */
};

static struct retimer *retimer_of(const struct rate_trial *trial)
{
	struct retimer_setup setup = trial->rates->recorded;

	if (trial->geometry.sets)
		geometry_apply(&trial->geometry, &setup);
	return retimer_create(&setup, &trial->rates->builder.codes);
}

/*
 * With other caches a run takes another number of timer interrupts, in other places. Its twin, a
 * copy that lacks their handlers, tells how much that matters. Empty without ticks.
 */
static void make_twin(struct rates *self)
{
	const struct path_codes *codes = &self->builder.codes;

	FOR_STEPS(step, &self->path, codes)
	{
		self->twin_ticks += step_code(codes, *step)->exception == VECTOR_TICK;
		for (uint32_t i = 0;
		     !(*step & STEP_IN_TICK) && i <= step_code(codes, *step)->operand_count; i++)
			must_push(&self->twin, step[i]);
	}
	if (!self->twin_ticks)
		self->twin.count = 0;
}

/* Finds the share of the first path's misses that the ticks cause or prevent. */
static void time_twin(struct rate_trial *trial)
{
	const struct path *twin = &trial->rates->twin;
	struct retimer *retimer = retimer_of(trial);
	double without = (double)retimer_run(retimer, twin->items, twin->count)
				 .misses[trial->geometry.level];
	double misses = (double)trial->result.misses[trial->geometry.level];

	trial->tick_share = fabs(misses - without) / max_real(misses, 1);
	trial->misses_of_a_tick = fabs(misses - without) / (double)trial->rates->twin_ticks;
	retimer_destroy(retimer);
}

static void run_trial(void *item)
{
	struct rate_trial *trial = item;
	const struct rates *rates = trial->rates;

	if (trial->is_stopped)
		return;
	if (!trial->retimer)
		trial->retimer = retimer_of(trial);
	trial->result = retimer_run(trial->retimer, rates->path.items, rates->path.count);
	if (trial->is_last_path) {
		retimer_destroy(trial->retimer);
		trial->retimer = NULL;
	}
	if (rates->twin.count && trial->geometry.sets)
		time_twin(trial);
}

static void run_trials(struct rates *self, bool is_last_path)
{
	for (size_t i = 0; i < self->trials.count; i++)
		self->trials.items[i].is_last_path = is_last_path;
	if (!self->is_streaming && self->builder.interrupts)
		make_twin(self);
	jobs_run(run_trial, self->trials.items, sizeof(*self->trials.items), self->trials.count);
	self->path.count = self->windows = 0;
	vector_free(&self->twin);
}

static void limit_geometries(struct rates *self, size_t most)
{
	if (self->request.geometries || self->trials.count <= most + 1)
		return;
	self->dropped = self->trials.count - (most + 1);
	self->trials.count = most + 1;
}

/* Each cache at twice its size, and unless the report is brief, the first two with more ways. */
static size_t streamed_geometries(const struct rates *self)
{
	return SIDE_COUNT + hierarchy_exists(&self->recorded.timing.hierarchy) +
	       (self->request.is_brief ? 0 : SIDE_COUNT);
}

/* The recorded machine is timed only to cancel what the recording lacks, if it lacks anything. */
static void start_streaming(struct rates *self)
{
	const struct path_builder *builder = &self->builder;
	struct rate_trial *own = self->trials.items;

	limit_geometries(self, streamed_geometries(self));
	run_trials(self, false);
	vector_free(&self->path);
	self->is_streaming = true;
	own->is_stopped = timing_is_on(&self->memsys->timing) && !builder->translated &&
			  own->result.cycles + builder->idle_cycles == builder->window_cycle;
}

static struct path *open_window(void *context)
{
	struct rates *self = context;

	if (!self->is_streaming &&
	    self->windows == (self->request.is_brief ? BRIEF_KEPT_WINDOWS : KEPT_WINDOWS))
		start_streaming(self);
	else if (self->is_streaming && self->windows == STREAMED_WINDOWS)
		run_trials(self, false);
	self->windows++;
	return &self->path;
}

/* A recording without timing is timed as mor1kx would. */
static struct timing_config timing_to_use(const struct timing_config *recorded)
{
	struct timing_config timing = *recorded;

	if (!timing_is_on(recorded)) {
		timing.model = MODEL_MOR1KX;
		if (!timing.store_buffer_entries)
			timing.store_buffer_entries = timing_model(&timing)->store_buffer_entries;
	}
	return timing;
}

bool rates_attach(struct rates *rates, struct replay *replay, const struct memsys *memsys,
		  struct rates_request request, struct error *err)
{
	struct geometries list = { 0 };
	bool listed;

	rates->memsys = rates->steering.memsys = memsys;
	rates->recorded = (struct retimer_setup){ .timing = timing_to_use(&memsys->timing),
						  .context = memsys->context };
	rates->builder = (struct path_builder){ memsys, rates, .open_window = open_window };
	rates->request = request;
	listed = geometries_parse(request.geometries ? request.geometries : "all",
				  &rates->recorded.timing, &list, err);
	must_push(&rates->trials, (struct rate_trial){ .rates = rates });
	for (size_t i = 0; i < list.count; i++)
		must_push(&rates->trials, (struct rate_trial){ rates, .geometry = list.items[i] });
	vector_free(&list);
	return listed && path_builder_attach(&rates->builder, replay, err) &&
	       steering_attach(&rates->steering, replay, err);
}

/* What the simulator counted, or for a recording without timing, what it would have. */
static struct retimed recorded_result(const struct rates *self)
{
	return timing_is_on(&self->memsys->timing) ? retimed_from_totals(&self->builder.totals)
						   : self->trials.items[0].result;
}

/* A recording of a part of a run begins with full caches, so each line may be one miss off. */
static bool check_reproduced(const struct rates *self, enum cache_level level, struct error *err)
{
	struct geometry own = geometry_of(&self->recorded.timing, level);
	uint64_t counted = recorded_result(self).misses[level];
	uint64_t retimed = self->trials.items[0].result.misses[level];

	return max_u64(counted, retimed) - min_u64(counted, retimed) <=
		       counted / ACCURATE_PART + (uint64_t)own.sets * own.ways ||
	       fail(err,
		    "no other %s is predicted, because the recording accounts for %" PRIu64
		    " misses where the simulator counted %" PRIu64,
		    level_title(level), retimed, counted);
}

static void add_row(struct rates *self, const struct geometry *geometry, uint64_t misses,
		    bool has_misses, int64_t change)
{
	const struct totals *totals = &self->builder.totals;
	struct geometry own = geometry_of(&self->recorded.timing, geometry->level);
	uint64_t cycles = recorded_result(self).cycles + self->builder.idle_cycles;
	uint64_t accesses[LEVEL_COUNT] = { totals->instructions, totals->reads + totals->writes };

	must_push(&self->rows, (struct rate){ *geometry, geometries_are_equal(geometry, &own),
					      accesses[geometry->level], misses, has_misses,
					      cycles + (uint64_t)change, change });
}

/*
 * The ticks change in number as the cycles do. Those that remain come in other places, which
 * scatters their misses; three standard deviations of a count of independent events are allowed for
 * that. With more than two ways, any replacement may depend on timing, so all of them scatter, in
 * bursts like those of a tick. A preemption that comes elsewhere also leads the tasks through other
 * code and data, which the recording lacks, so each may cost as much as filling the cache again.
 */
static bool has_steady_misses(const struct rates *self, const struct rate_trial *trial,
			      int64_t change)
{
	const struct geometry *geometry = &trial->geometry;
	double misses = (double)trial->result.misses[geometry->level];
	double of_ticks = trial->tick_share * misses, variance = of_ticks;
	double more_ticks =
		fabs((double)change) / max_real((double)recorded_result(self).cycles, 1);
	double lines = (double)geometry->sets * geometry->ways;
	double preemptions = (double)self->steering.preemptions,
	       refill = lines < misses ? lines : misses;

	if (of_ticks && geometry->ways > CACHE_SIMPLE_WAYS)
		variance =
			max_real(variance, misses - lines) * max_real(trial->misses_of_a_tick, 1);
	variance += preemptions * refill * refill;
	return ((of_ticks + preemptions * refill) * more_ticks + 3 * sqrt(variance)) *
		       ACCURATE_PART <=
	       misses;
}

static int64_t change_of(const struct rates *self, const struct rate_trial *trial)
{
	const struct rate_trial *own = self->trials.items;
	uint64_t after = own->is_stopped ? trial->result.cycles : working_cycles(&trial->result);

	return round_real(path_builder_whole_change(
		&self->builder, (double)(int64_t)(after - working_cycles(&own->result)),
		(double)trial->result.in_ticks));
}

static bool add_trial(struct rates *self, const struct rate_trial *trial, struct error *err)
{
	const struct geometry *geometry = &trial->geometry;
	int64_t change = change_of(self, trial);
	bool has_misses = has_steady_misses(self, trial, change);

	if (!steering_allows(&self->steering, geometry, err) ||
	    !check_reproduced(self, geometry->level, err))
		return false;
	if (!has_misses)
		notes_add(&self->notes,
			  "misses that depend by over 2%% on when the timer interrupts "
			  "come are left out");
	add_row(self, geometry, trial->result.misses[geometry->level], has_misses,
		change + steering_clearing_change(&self->steering, geometry));
	return true;
}

static int by_geometry(const void *left, const void *right)
{
	const struct geometry *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (geometry_bytes(a) != geometry_bytes(b))
		return geometry_bytes(a) < geometry_bytes(b) ? -1 : 1;
	if (a->line_bytes != b->line_bytes)
		return a->line_bytes < b->line_bytes ? -1 : 1;
	return (int)a->ways - (int)b->ways;
}

static void note_limits(struct rates *self)
{
	uint64_t counted = recorded_result(self).cycles;
	uint64_t retimed = self->trials.items[0].result.cycles;
	struct error reason;

	if (self->dropped)
		notes_add(&self->notes,
			  "%zu further geometries are left out, as each takes about as long as the "
			  "run did; name some with --geometry, or ask for all",
			  self->dropped);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const char *title = level_title(side == SIDE_CODE ? LEVEL_ICACHE : LEVEL_DCACHE);

		if (!memsys_cache(self->memsys, side)->enabled)
			notes_add(&self->notes,
				  "the machine had no %s, so those predicted are always on", title);
		else if (!self->steering.caches[side].was_on)
			notes_add(&self->notes, "the guest never turned its %s on", title);
	}
	if (!timing_is_on(&self->memsys->timing))
		notes_add(&self->notes,
			  "the recording has no timing, so the figures are those of mor1kx");
	if (steering_by_time(&self->steering, &reason))
		notes_add(&self->notes, "%s", reason.message);
	else if (counted != retimed)
		notes_add(&self->notes,
			  "the recording accounts for %" PRIu64 " of the run's %" PRIu64
			  " cycles, so the changes are not exact",
			  retimed, counted);
}

bool rates_finish(struct rates *rates, struct error *err)
{
	if (!rates->is_streaming)
		limit_geometries(rates,
				 (rates->request.is_brief ? BRIEF_BUDGET_WINDOWS : BUDGET_WINDOWS) /
					 max_u64(rates->windows, 1));
	run_trials(rates, true);
	if (rates->trials.items[0].is_stopped)
		rates->trials.items[0].result = recorded_result(rates);
	vector_free(&rates->path);
	for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
		struct geometry own = geometry_of(&rates->recorded.timing, level);

		if (own.sets)
			add_row(rates, &own, recorded_result(rates).misses[level], true, 0);
	}
	for (size_t i = 1; i < rates->trials.count; i++) {
		if (add_trial(rates, &rates->trials.items[i], err))
			continue;
		if (rates->request.geometries && strcmp(rates->request.geometries, "all") != 0)
			return false;
		notes_add(&rates->notes, "%s", err->message);
	}
	vector_sort(&rates->rows, by_geometry);
	note_limits(rates);
	return true;
}

void rates_free(struct rates *rates)
{
	for (size_t i = 0; i < rates->trials.count; i++)
		retimer_destroy(rates->trials.items[i].retimer);
	vector_free(&rates->trials);
	notes_free(&rates->notes);
	vector_free(&rates->rows);
	vector_free(&rates->path);
	path_builder_free(&rates->builder);
}
