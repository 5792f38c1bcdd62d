#include "tools/analysis/whatif/rates.h"

#include <inttypes.h>
#include <math.h>

#include "cpu/timing/model.h"
#include "support/base/real.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/jobs.h"
#include "tools/analysis/whatif/leeway.h"

/*
 * A run of up to KEPT_WINDOWS is kept until its length is known, and gets as many geometries as
 * come to a budget of windows together. A longer one gets a few, which time it as it is read.
 */
enum { KEPT_WINDOWS = 512, BRIEF_KEPT_WINDOWS = 256, STREAMED_WINDOWS = 96 };
enum { BUDGET_WINDOWS = 16000, BRIEF_BUDGET_WINDOWS = 3000 };

/*
 * Misses are given only if they are likely to be right to within 1 in ACCURATE_PART, or where tasks
 * are preempted, in PREEMPTED_PART. Cycles are given if pacing can cost at most 1 in CYCLES_PART.
 */
enum { ACCURATE_PART = 50, PREEMPTED_PART = 20, CYCLES_PART = 200 };

/* The correction for the number of ticks is trusted to within 1 in this. */
enum { CORRECTION_PART = 8 };

/* Allowed for what only another order of tasks would reach, such as a contended lock's slow path.
 */
enum { UNSEEN_CODE_BYTES = 4096, UNSEEN_DATA_BYTES = 128 };

struct rate_trial {
	const struct rates *rates;
	struct geometry geometry; /* without sets for the recorded machine */
	uint32_t turns_on; /* enum block_flags: the recorded caches that the guest left off */
	struct retimer *retimer;
	struct retimed result;
	uint32_t lines_held;
	bool is_stopped; /* it times only the paths that have waits, for what those take */
	struct interrupt_effect interrupts;
};

static struct retimer *retimer_of(const struct rate_trial *trial)
{
	struct retimer_setup setup = trial->rates->recorded;

	setup.forced_flags = trial->turns_on;
	if (trial->geometry.sets)
		geometry_apply(&trial->geometry, &setup);
	return retimer_create(&setup, &trial->rates->work.codes);
}

static void run_trial(void *item)
{
	struct rate_trial *trial = item;
	const struct rates_work *work = &trial->rates->work;
	const bool has_cores = memsys_has_cores(trial->rates->memsys);

	if (trial->is_stopped && !work->has_waits)
		return;
	if (!trial->retimer)
		trial->retimer = retimer_of(trial);
	if (work->twin.ends.count && trial->geometry.sets) {
		struct retimer *first = has_cores ? retimer_of(trial) : trial->retimer;
		struct retimer *second = retimer_of(trial);

		trial->interrupts = twin_compare(&work->twin, &work->path, first, second,
						 trial->geometry.level);
		trial->result = retimer_run(first, work->path.items, 0);
		retimer_destroy(has_cores ? first : NULL);
		retimer_destroy(second);
	}
	if (!work->twin.ends.count || !trial->geometry.sets || has_cores)
		trial->result = retimer_run_path(trial->retimer, &work->path, work->path.items);
	if (work->is_last) {
		trial->lines_held = retimer_lines_held(trial->retimer, trial->geometry.level);
		retimer_destroy(trial->retimer);
		trial->retimer = NULL;
	}
}

static void run_all_trials(void *context)
{
	struct rates *self = context;

	jobs_run(run_trial, self->trials.items, sizeof(*self->trials.items), self->trials.count);
	twin_free(&self->work.twin);
}

/* Hands the path over. Wait for `background` before reading the trials. */
static void start_trials(struct rates *self, bool is_last_path)
{
	struct rates_work *work = &self->work;
	struct path spare;

	worker_wait(&self->background);
	spare = work->path;
	work->path = self->path;
	self->path = spare;
	path_clear(&self->path);
	self->windows = 0;
	path_codes_mirror(&work->codes, &self->builder.codes);
	if (!self->had_twin && self->builder.interrupts)
		twin_make(&work->twin, &work->path, &work->codes);
	self->had_twin |= work->twin.ends.count != 0;
	work->has_waits = self->waiting_timed != self->builder.pacing.waiting;
	self->waiting_timed = self->builder.pacing.waiting;
	work->is_last = is_last_path;
	if (worker_start(&self->background, run_all_trials, self) != 0)
		run_all_trials(self);
}

/* For a path that is too large to keep its memory. */
static void run_trials(struct rates *self, bool is_last_path)
{
	start_trials(self, is_last_path);
	worker_wait(&self->background);
	path_free(&self->work.path);
	path_free(&self->path);
}

/* Keeps at most so many geometries, and adds a trial of the caches that are still off. */
static void choose_trials(struct rates *self, size_t most)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (memsys_cache(self->memsys, side)->enabled &&
		    !self->steering.caches[side].was_on)
			self->left_off |= side == SIDE_CODE ? BLOCK_ICACHE : BLOCK_DCACHE;
	if (!self->request.geometries && self->trials.count > most + 1) {
		self->dropped = self->trials.count - (most + 1);
		self->trials.count = most + 1;
	}
	if (self->left_off)
		must_push(&self->trials, (struct rate_trial){ self, .turns_on = self->left_off });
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
	struct rate_trial *own;

	choose_trials(self, streamed_geometries(self));
	run_trials(self, false);
	self->is_streaming = true;
	own = self->trials.items;
	own->is_stopped = timing_is_on(&self->memsys->timing) && !builder->translated &&
			  !memsys_has_cores(self->memsys) &&
			  own->result.cycles + builder->idle_cycles == builder->window_cycle;
}

static struct path *open_window(void *context)
{
	struct rates *self = context;

	if (!self->is_streaming &&
	    self->windows == (self->request.is_brief ? BRIEF_KEPT_WINDOWS : KEPT_WINDOWS))
		start_streaming(self);
	else if (self->is_streaming && self->windows == STREAMED_WINDOWS)
		start_trials(self, false);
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
	rates->builder = (struct path_builder){ memsys, rates, .open_window = open_window,
						.preemptions = request.preemptions };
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

static uint64_t recorded_cycles(const struct rates *self)
{
	if (!memsys_has_cores(self->memsys))
		return recorded_result(self).cycles + self->builder.idle_cycles;
	return self->builder.end.cycle +
	       (timing_is_on(&self->memsys->timing)
			? 0
			: (uint64_t)self->trials.items[0].result.lateness[ASSUME_SAME_ORDER]);
}

/* A recording of a part of a run begins with full caches, so each line may be one miss off. */
static bool check_reproduced(const struct rates *self, enum cache_level level, struct error *err)
{
	struct geometry own = geometry_of(&self->recorded.timing, level);
	uint64_t counted = recorded_result(self).misses[level];
	uint64_t retimed = self->trials.items[0].result.misses[level];

	return memsys_has_cores(self->memsys) ||
	       max_u64(counted, retimed) - min_u64(counted, retimed) <=
		       counted / ACCURATE_PART + (uint64_t)own.sets * own.ways ||
	       fail(err,
		    "no other %s is predicted, because the recording accounts for %" PRIu64
		    " misses where the simulator counted %" PRIu64,
		    level_title(level), retimed, counted);
}

static void add_row(struct rates *self, const struct geometry *geometry, uint64_t misses,
		    bool has_misses, struct estimate estimate)
{
	const int64_t change = round_real(estimate.value);
	const struct totals *totals = &self->builder.totals;
	struct geometry own = geometry_of(&self->recorded.timing, geometry->level);
	uint64_t cycles = recorded_cycles(self);
	uint64_t accesses[LEVEL_COUNT] = { totals->instructions, totals->reads + totals->writes };
	double absorbed = fabs((double)change) * path_builder_paced_share(&self->builder);
	bool is_accurate = estimate.margin * ACCURATE_PART <= (double)cycles + (double)change;
	bool has_change = is_accurate || saving_is_certain(fabs(estimate.value), estimate.margin);
	bool has_cycles = is_accurate && absorbed * CYCLES_PART <= (double)cycles + (double)change;
	bool is_recorded = geometries_are_equal(geometry, &own);

	if (!is_accurate)
		notes_add(&self->notes, "some cycles are left out, as %s", estimate.doubt);
	if (path_builder_may_migrate(&self->builder))
		has_cycles = is_recorded;
	must_push(&self->rows, (struct rate){ *geometry, is_recorded, accesses[geometry->level],
					      misses, has_misses, has_cycles, has_change,
					      estimate.margin, cycles + (uint64_t)change, change });
}

/* Waits, and work that fills time, go round another number of times. */
static double margin_for_pacing(const struct rates *self, const struct rate_trial *trial,
				double misses, int64_t change)
{
	const struct retimed *own = &self->trials.items[0].result, *result = &trial->result;
	const double paced = fabs((double)change) * path_builder_paced_share(&self->builder);
	const double waiting = max_real((double)result->waiting, 1);
	double rounds = (fabs(waiting - (double)own->waiting) + paced) / waiting;
	double speed = fabs((double)change) / max_real((double)working_cycles(result), 1);

	return (double)result->waiting_misses[trial->geometry.level] * rounds +
	       misses * speed * path_builder_elastic_share(&self->builder);
}

/*
 * A preemption that comes elsewhere leads the tasks through other code and data. Measured against
 * new runs, that scatters a time slice's evictions by about a tenth, and by at most the whole
 * cache. The causes of scatter are independent, so their squares add up.
 */
static double margin_for_preemptions(const struct rates *self, const struct rate_trial *trial,
				     double misses)
{
	const struct geometry *geometry = &trial->geometry;
	const double count = (double)self->builder.preemptions->count;
	const double lines = (double)geometry->sets * geometry->ways;
	double scatter = max_real(misses - trial->lines_held, 0) / count / 10;
	uint32_t unseen = geometry->level == LEVEL_DCACHE ? UNSEEN_DATA_BYTES : UNSEEN_CODE_BYTES;

	return hypot(3 * sqrt(count) * (scatter < lines ? scatter : lines),
		     (double)unseen / geometry->line_bytes);
}

static struct estimate misses_on_path(const struct rates *self, const struct rate_trial *trial)
{
	const enum cache_level level = trial->geometry.level;

	if (!memsys_has_cores(self->memsys))
		return (struct estimate){ .value = (double)trial->result.misses[level] };
	return misses_of_cores(&self->builder, &self->trials.items[0].result, &trial->result, level,
			       recorded_result(self).misses[level], trial->lines_held);
}

static bool is_left_off(const struct rates *self, enum cache_level level)
{
	return level != LEVEL_L2 &&
	       self->left_off & (level == LEVEL_ICACHE ? BLOCK_ICACHE : BLOCK_DCACHE);
}

/*
 * Ticks change in number as the run's length does, and their misses with them. Other interrupts may
 * or may not. Three standard deviations are allowed for the places where they come.
 */
static bool predict_misses(const struct rates *self, const struct rate_trial *trial, int64_t change,
			   uint64_t *predicted)
{
	const struct path_builder *builder = &self->builder;
	const struct estimate on_path = misses_on_path(self, trial);
	const double misses = on_path.value;
	const double growth =
		(double)change * (1 - path_builder_paced_share(builder)) /
		max_real((double)(memsys_has_cores(self->memsys) ? recorded_cycles(self)
								 : recorded_result(self).cycles),
			 1);
	const double of_ticks = (double)builder->ticks / (double)max_u64(builder->interrupts, 1);
	const double added = trial->interrupts.share * misses * growth;
	const double pacing = margin_for_pacing(self, trial, misses, change);
	const double bias =
		fabs(added) * (1 - of_ticks + 1.0 / CORRECTION_PART) + pacing + on_path.margin;
	double scatter = 3 * sqrt(trial->interrupts.variance * misses);

	*predicted = (uint64_t)round_real(max_real(misses + added * of_ticks, 0));
	if (is_left_off(self, trial->geometry.level))
		return true;
	if (!builder->preemptions->count)
		return (bias + scatter) * ACCURATE_PART <= misses;
	scatter = hypot(scatter, margin_for_preemptions(self, trial, misses));
	return pacing * ACCURATE_PART <= misses && (bias + scatter) * PREEMPTED_PART <= misses;
}

static struct estimate change_of(const struct rates *self, const struct rate_trial *trial)
{
	return run_change(&self->builder, &self->trials.items[0].result, &trial->result);
}

static bool add_trial(struct rates *self, const struct rate_trial *trial, struct error *err)
{
	const struct geometry *geometry = &trial->geometry;
	struct estimate change = change_of(self, trial);
	uint64_t misses;
	bool has_misses = predict_misses(self, trial, round_real(change.value), &misses);

	if (!steering_allows(&self->steering, geometry, err) ||
	    !check_reproduced(self, geometry->level, err))
		return false;
	if (!has_misses)
		notes_add(&self->notes,
			  "misses that depend too much on when things happen are left out");
	change.value += (double)steering_clearing_change(&self->steering, geometry);
	add_row(self, geometry, misses, has_misses, change);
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

const char *rates_left_off(const struct rates *rates)
{
	if (rates->left_off == (BLOCK_ICACHE | BLOCK_DCACHE))
		return "both caches";
	return rates->left_off == BLOCK_ICACHE ? "the I-cache" : "the D-cache";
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
	if (self->turning_on < 0)
		notes_add(&self->notes, "turning on %s at the start would save %" PRId64 " cycles",
			  rates_left_off(self), -self->turning_on);
	if (!timing_is_on(&self->memsys->timing))
		notes_add(&self->notes,
			  "the recording has no timing, so the figures are those of mor1kx");
	if (path_builder_is_paced(&self->builder) || path_builder_may_migrate(&self->builder))
		path_builder_note_limits(&self->builder, &self->notes);
	if (steering_by_time(&self->steering, &reason))
		notes_add(&self->notes, "%s", reason.message);
	else if (counted != retimed && !memsys_has_cores(self->memsys))
		notes_add(&self->notes,
			  "the recording accounts for %" PRIu64 " of the run's %" PRIu64
			  " cycles, so the changes are not exact",
			  retimed, counted);
}

/* Against that of one core. Cores that share a bus go by single instructions. */
static uint32_t cost_of_window(const struct rates *self)
{
	if (!memsys_has_cores(self->memsys))
		return 1;
	return self->recorded.timing.arbiter == ARBITER_NONE ? 4 : 16;
}

bool rates_finish(struct rates *rates, struct error *err)
{
	if (!rates->is_streaming)
		choose_trials(rates,
			      (rates->request.is_brief ? BRIEF_BUDGET_WINDOWS : BUDGET_WINDOWS) /
				      (max_u64(rates->windows, 1) * cost_of_window(rates)));
	run_trials(rates, true);
	if (rates->trials.items[0].is_stopped) {
		struct retimed *own = &rates->trials.items[0].result;
		uint64_t waiting = own->waiting;

		*own = recorded_result(rates);
		own->waiting = waiting;
	}
	rates->steering.reads_devices = rates->builder.pacing.reads_devices;
	for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
		struct geometry own = geometry_of(&rates->recorded.timing, level);

		if (own.sets)
			add_row(rates, &own, recorded_result(rates).misses[level], true,
				(struct estimate){ 0 });
	}
	if (rates->left_off) {
		const struct estimate change = change_of(rates, vector_last(&rates->trials));

		rates->turning_on = saving_is_certain(-change.value, change.margin)
					    ? round_real(change.value)
					    : 0;
	}
	for (size_t i = 1; i < rates->trials.count - (rates->left_off != 0); i++) {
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
	worker_wait(&rates->background);
	path_free(&rates->work.path);
	path_codes_free(&rates->work.codes);
	for (size_t i = 0; i < rates->trials.count; i++)
		retimer_destroy(rates->trials.items[i].retimer);
	vector_free(&rates->trials);
	notes_free(&rates->notes);
	vector_free(&rates->rows);
	path_free(&rates->path);
	path_builder_free(&rates->builder);
}
