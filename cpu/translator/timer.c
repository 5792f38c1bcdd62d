/*
 * Reads of TTCR, which delay loops poll. Within a run the time follows from what is left of the
 * budget, and the count from the time by a straight line, until it wraps or stops. Translated code
 * evaluates that line, and comes here when it has none that holds.
 */
#include "cpu/translator/internal.h"

void forget_timer(struct translator *translator)
{
	translator->cpu->translator_tables.timer.least_left = INT32_MAX;
}

/* What is left of the budget once the instruction with this index has completed. */
static bool find_left(struct translator *translator, struct translation *translation,
		      uint32_t index, uint32_t *left)
{
	const struct host_frame *frame = &translator->frame;
	struct timer_read *read = &translation->timer_read;

	if (!translator->memo) {
		*left = (uint32_t)(frame->budget >> 2 * FIELD_BITS) + translation->count - 1 -
			index;
		return true;
	}
	read->key =
		foresee_timing(translator, translation, index + 1, &read->cost) ? frame->key : 0;
	*left = (uint32_t)frame->budget - read->cost;
	return read->key;
}

void call_for_timer(struct translator *translator, uint32_t argument)
{
	struct translation *translation = &translator->translations[argument >> REASON_BITS];
	uint32_t index = argument % (1 << REASON_BITS);
	struct cpu *cpu = translator->cpu;
	struct timer_line *timer = &cpu->translator_tables.timer;
	struct tick_line line;
	uint32_t left;

	timer->is_unknown =
		translator->withheld || !find_left(translator, translation, index, &left);
	if (timer->is_unknown)
		return;
	line = tick_line_from(&cpu->tick, cpu->clock->now + (uint32_t)translator->granted - left);
	*timer = (struct timer_line){ .count = line.count + line.slope * left,
				      .slope_mask = -line.slope,
				      .least_left = (int32_t)(left - min_u64(left, line.span)) };
	cpu->gpr[translation->insns[index].d] = line.count;
	disturb_idle(cpu);
}
