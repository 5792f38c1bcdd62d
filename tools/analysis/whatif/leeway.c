#include "tools/analysis/whatif/leeway.h"

#include "support/base/real.h"

/* A run counts as paced if over 1/PACED_PART of its work is. */
enum { PACED_PART = 10 };

/*
 * A rebuild changes constants in instructions, on which a few stalls depend, and any change moves
 * the places where interrupts come. So a saving must be over 1 cycle in LEAST_SAVED_PART, or with
 * interrupts, over 1 cycle of work in LEAST_INTERRUPTED_PART.
 */
enum { LEAST_SAVED_PART = 1000, LEAST_INTERRUPTED_PART = 100 };

uint64_t path_builder_cycles(const struct path_builder *builder)
{
	return builder->handoffs ? builder->end.cycle : totals_cycles(&builder->totals);
}

static double share_of_work(const struct pacing *pacing, uint64_t instructions)
{
	return (double)instructions / (double)max_u64(pacing->work, 1);
}

static double timed_share(const struct path_builder *builder)
{
	return max_real(share_of_work(&builder->pacing, builder->pacing.until_deadlines),
			builder->preemptions->slept_share);
}

double path_builder_paced_share(const struct path_builder *builder)
{
	double before_waits =
		builder->handoffs
			? (double)builder->end.paced_until / (double)max_u64(builder->end.cycle, 1)
			: share_of_work(&builder->pacing, builder->pacing.before_waits);

	return max_real(before_waits, timed_share(builder));
}

/* A guest that mostly waits for the clock, or sleeps, has no work left to fill more time with. */
double path_builder_elastic_share(const struct path_builder *builder)
{
	const struct pacing *pacing = &builder->pacing;
	bool has_slack = 2 * pacing->before_waits > pacing->work &&
			 (pacing->waiting > pacing->work ||
			  builder->idle_cycles * PACED_PART > totals_cycles(&builder->totals));

	return has_slack ? 0 : timed_share(builder);
}

bool path_builder_is_paced(const struct path_builder *builder)
{
	return path_builder_paced_share(builder) * PACED_PART > 1;
}

bool path_builder_may_migrate(const struct path_builder *builder)
{
	return builder->handoffs && builder->preemptions->count;
}

bool path_builder_is_notable(const struct path_builder *builder, double saving)
{
	const struct pacing *pacing = &builder->pacing;
	double working = (double)pacing->work / (double)max_u64(pacing->work + pacing->waiting, 1);

	return saving * (builder->interrupts ? LEAST_INTERRUPTED_PART : LEAST_SAVED_PART) >
	       working * (double)path_builder_cycles(builder);
}

void path_builder_note_limits(const struct path_builder *builder, struct notes *notes)
{
	if (path_builder_may_migrate(builder))
		notes_add(notes,
			  "a change is for the tasks on the cores that they had, and the "
			  "kernel may put them on others, so the run's length is not predicted");
	if (path_builder_is_paced(builder))
		notes_add(notes,
			  "time sets the pace of this run, so cycles that its work saves become "
			  "waiting or more work, and the run may get no shorter");
	else if (builder->interrupts && !path_builder_may_migrate(builder))
		notes_add(notes,
			  "this run took interrupts, which any change moves, so its length may "
			  "turn out up to 1%% off");
}

/* The tick handlers take the same share of every added cycle, their own included. */
double path_builder_whole_change(const struct path_builder *builder, double change,
				 double tick_cycles)
{
	double cycles = (double)totals_cycles(&builder->totals);

	if (2 * tick_cycles >= cycles)
		return change;
	return change / (1 - (1 - path_builder_paced_share(builder)) * tick_cycles / cycles);
}
