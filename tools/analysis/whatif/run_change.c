#include "tools/analysis/whatif/run_change.h"

#include <math.h>

#include "cpu/timing/model.h"
#include "support/base/real.h"
#include "tools/analysis/whatif/leeway.h"

/* Measured against new runs, the misses of spins and of snooping scatter by about this part. */
enum { SPIN_PART = 4, SNOOP_PART = 50, MORE_SNOOPS_PART = 4 };

/* And so does the time from a release until a spin ends, with ports of its own or a shared bus. */
enum { RELEASE_CYCLES = 6, SHARED_RELEASE_CYCLES = 24 };

/* And the cost of each snoop that a change adds or saves, on a shared bus. */
enum { SHARED_SNOOP_CYCLES = 3 };

/* Margins add up, and the largest one names the doubt. */
static void add_doubt(struct estimate *change, double margin, const char *doubt)
{
	if (margin > change->margin)
		change->doubt = doubt;
	change->margin += margin;
}

static double change_if(enum assumption assumption, const struct retimed *before,
			const struct retimed *after)
{
	return (double)(after->lateness[assumption] - before->lateness[assumption]);
}

/* Three standard deviations of the ticks that come while another core spins. */
static double margin_for_ticks(const struct path_builder *builder, const struct retimed *after)
{
	const double ticks = (double)max_u64(builder->ticks, 1);
	const double share = (double)min_u64(builder->end.spinning, builder->end.cycle) /
			     (double)max_u64(builder->end.cycle, 1);

	return 3 * sqrt(ticks * share) * (double)after->in_ticks / ticks;
}

/*
 * The most cycles by which a core's work gets ahead of the run's, or behind. Where cores share out
 * their work as they go, that core would do so much more or less. A kernel that may move its tasks
 * has a note of its own.
 */
static double imbalance(const struct path_builder *builder, const struct retimed *before,
			const struct retimed *after)
{
	const double growth = 1 + change_if(ASSUME_SAME_ORDER, before, after) /
					  (double)max_u64(builder->end.cycle, 1);
	double most = 0;

	for (uint32_t i = 0; i < MAX_CORES && !path_builder_may_migrate(builder); i++)
		most = max_real(
			most, fabs((double)after->worked[i] - growth * (double)before->worked[i]));
	return most;
}

static struct estimate change_of_cores(const struct path_builder *builder,
				       const struct retimed *before, const struct retimed *after)
{
	const struct timing_config *timing = &builder->memsys->timing;
	const double lateness = (double)before->lateness[ASSUME_SAME_ORDER];
	struct estimate change = { .value = change_if(ASSUME_SAME_ORDER, before, after) };

	if (before->cycles == after->cycles && !change.value)
		return change;
	add_doubt(&change,
		  fabs(change_if(ASSUME_ANY_ORDER, before, after) - change.value) +
			  fabs((double)before->lateness[ASSUME_ANY_ORDER] - lateness) / 2,
		  "the cores may take their locks, or poll, in another order");
	add_doubt(&change,
		  (double)builder->end.releases * (timing->arbiter == ARBITER_NONE
							   ? RELEASE_CYCLES
							   : SHARED_RELEASE_CYCLES),
		  "the cores wait for each other too often");
	if (timing_is_on(timing))
		add_doubt(&change, fabs(lateness),
			  "the cores' timing is too unstable for even the recorded run to be "
			  "repeated");
	add_doubt(&change, fabs((double)after->drift),
		  "the cores may or may not lock into step on the bus");
	if (timing->arbiter != ARBITER_NONE)
		add_doubt(&change,
			  SHARED_SNOOP_CYCLES *
				  fabs((double)after->snoops - (double)before->snoops),
			  "the cores take lines from each other more or less often");
	if (builder->end.is_steered || (builder->end.cuts_off && timing->arbiter != ARBITER_NONE))
		add_doubt(&change, imbalance(builder, before, after),
			  "some cores gain more than others, and may then do more of the work");
	add_doubt(&change, margin_for_ticks(builder, after),
		  "a tick may come where other cores wait for the one that takes it");
	return change;
}

struct estimate run_change(const struct path_builder *builder, const struct retimed *before,
			   const struct retimed *after)
{
	const double in_work = (double)working_cycles(after) - (double)working_cycles(before);
	struct estimate change = { in_work, .margin = 0 };

	if (memsys_has_cores(builder->memsys))
		change = change_of_cores(builder, before, after);
	change.value = path_builder_whole_change(builder, change.value, (double)after->in_ticks);
	return change;
}

/* Spins are left out of a retiming, and their misses are those of the D-cache. */
struct estimate misses_of_cores(const struct path_builder *builder, const struct retimed *before,
				const struct retimed *after, enum cache_level level,
				uint64_t counted, uint32_t lines_held)
{
	const double lacking = (double)counted - (double)before->misses[level];
	const double misses = (double)after->misses[level];
	const double more_snoops = (double)after->snoops - (double)before->snoops;
	struct estimate estimate = { misses, .margin = misses * fabs(lacking) /
						       max_real((double)counted, 1) };

	if (level == LEVEL_DCACHE) {
		estimate.value = max_real(misses + lacking, 0);
		estimate.margin =
			(fabs(lacking) + (double)builder->end.releases) / SPIN_PART +
			(double)after->snoops /
				(builder->end.is_steered ? MORE_SNOOPS_PART : SNOOP_PART) +
			fabs(more_snoops) / MORE_SNOOPS_PART;
	}
	if (builder->end.is_steered || builder->end.cuts_off)
		estimate.margin += max_real(misses - lines_held, 0) *
				   imbalance(builder, before, after) /
				   (double)max_u64(builder->end.cycle, 1);
	return estimate;
}
