#include "tools/analysis/budgets/run.h"

#include "tools/analysis/common/budget.h"
#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/reports/guest_tables.h"

/* l.nop 1 and l.nop 12 */
enum { WORD_EXIT = 0x15000001, WORD_SILENT_EXIT = 0x1500000c };

/* How the run ended. Early recordings of format 2 lack the event TRACE_END. */
struct end_evidence {
	uint32_t ending; /* enum recorded_ending, or 0 without the event */
	bool ran_exit;	 /* the latest chunk that has code holds an exit l.nop */
};

static void look_for_exit(void *self, const struct chunk *chunk)
{
	struct end_evidence *evidence = self;

	evidence->ran_exit &= !chunk->code_count;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;
		uint32_t last = block->words[block->insn_count - 1];

		evidence->ran_exit |= last == WORD_EXIT || last == WORD_SILENT_EXIT;
	}
}

static void look_for_end(void *self, const struct trace_event *event)
{
	struct end_evidence *evidence = self;

	if (event->kind == TRACE_END)
		evidence->ending = event->values[0];
}

static const char *why_partial(const struct end_evidence *evidence)
{
	switch (evidence->ending) {
	case 0:
		return evidence->ran_exit ? NULL : "does not show that the guest exited";
	case RECORDED_EXIT:
	case RECORDED_SCRIPT_END:
	case RECORDED_PART:
		return NULL;
	case RECORDED_STUCK:
		return "is of a run that got stuck";
	default:
		return "is of a run that was stopped before its end";
	}
}

bool measured_run_read(struct measured_run *run, struct recording *recording, uint32_t measures,
		       struct error *err)
{
	const uint32_t needs = NEEDS_INLINES | NEEDS_INLINED_ROWS | NEEDS_LONGEST_CALLS;
	bool needs_profile = measures & ~(1U << BUDGET_STACK | 1U << BUDGET_LATENCY |
					  1U << BUDGET_MASKED | 1U << BUDGET_WAIT);
	uint32_t trackers = (measures & 1U << BUDGET_STACK ? GUEST_OBJECTS : 0) |
			    (measures & 1U << BUDGET_LATENCY ? GUEST_INTERRUPTS : 0);
	struct end_evidence evidence = { 0 };
	const struct replay_observer observer = { .self = &evidence,
						  .begin_chunk = look_for_exit,
						  .event = look_for_end };
	struct guest *guest = NULL;
	struct masks *masks = NULL;

	if (!recording->reader)
		return fail(err, "%s is in the classic format, and budgets need the compact one",
			    recording->name);
	if (needs_profile && !profile_prepare(&run->profile, recording, needs, err))
		return false;
	run->replay = needs_profile ? run->profile.replay : replay_create(recording, err);
	if (run->replay && trackers)
		guest = guest_for_tables(run->replay, trackers, err);
	if (run->replay && measures & 1U << BUDGET_WAIT &&
	    !(run->schedule = schedule_of(run->replay, err)))
		return false;
	if (run->replay && measures & 1U << BUDGET_MASKED && !(masks = masks_of(run->replay, err)))
		return false;
	if (!run->replay || (trackers && !guest) || !replay_observe(run->replay, &observer, err) ||
	    !(needs_profile ? profile_run(&run->profile, err) : replay_run(run->replay, err)))
		return false;
	if (trackers & GUEST_OBJECTS && reader_missed_alloca(recording->reader))
		return fail(err,
			    "%s is of an older format, which lacks the size of an alloca or "
			    "variable-length array; record the run again for a stack budget",
			    recording->name);
	if (trackers & GUEST_OBJECTS)
		guest_report_stacks(guest, &run->stacks);
	if (trackers & GUEST_INTERRUPTS)
		guest_report_interrupts(guest, &run->interrupts);
	if (masks) {
		run->stretch_count = masks_longest(masks, run->stretches);
		run->enabled_kinds = masks_enabled(masks);
	}
	run->why_partial =
		reader_totals(recording->reader) ? why_partial(&evidence) : "was cut short";
	return true;
}

void measured_run_free(struct measured_run *run)
{
	if (run->replay != run->profile.replay)
		replay_destroy(run->replay);
	profile_free(&run->profile);
	table_free(&run->stacks);
	table_free(&run->interrupts);
}
