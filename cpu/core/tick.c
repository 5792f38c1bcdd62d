#include "cpu/core/tick.h"

#include "cpu/isa/spr.h"
#include "support/base/bits.h"

static enum tick_mode mode_of(const struct tick *tick)
{
	return tick->paused ? TICK_STOPPED : tick->ttmr >> TTMR_MODE_SHIFT;
}

static uint32_t steps_to_match(const struct tick *tick)
{
	return (tick->ttmr - tick->count) & TTMR_PERIOD;
}

/* As on mor1kx, TTCR equals the period for one cycle, so it restarts every period + 1 cycles. */
static uint32_t count_at(const struct tick *tick, uint64_t cycle)
{
	uint64_t elapsed = max_u64(cycle, tick->counted_at) - tick->counted_at;
	uint32_t to_match = steps_to_match(tick);

	if (mode_of(tick) == TICK_STOPPED)
		return tick->count;
	if (mode_of(tick) == TICK_CONTINUOUS || elapsed <= to_match)
		return tick->count + (uint32_t)elapsed;
	if (mode_of(tick) == TICK_ONE_SHOT)
		return tick->count + to_match;
	return (uint32_t)((elapsed - to_match - 1) % ((tick->ttmr & TTMR_PERIOD) + 1));
}

static bool match_is_due(const struct tick *tick, uint64_t cycle)
{
	return tick->match.scheduled && tick->pending_from <= cycle;
}

static void approach_match(void *self)
{
	struct tick *tick = self;

	if (tick->clock->now >= tick->pending_from)
		tick->ttmr |= TTMR_PENDING;
	else
		clock_schedule(tick->clock, &tick->match, tick->clock->now + 1);
}

/* Brings the state up to a cycle, before a change to how it counts. */
static void catch_up(struct tick *tick, uint64_t cycle)
{
	if (match_is_due(tick, cycle))
		tick->ttmr |= TTMR_PENDING;
	tick->count = count_at(tick, cycle);
	tick->counted_at = cycle;
}

/* Only a match that sets IP needs an event. IP follows the match by a cycle. */
static void schedule_match(struct tick *tick)
{
	bool will_match = !tick->paused && (mode_of(tick) != TICK_STOPPED || !steps_to_match(tick));

	if (!will_match || !(tick->ttmr & TTMR_INTERRUPTS) || tick_is_pending(tick)) {
		clock_cancel(tick->clock, &tick->match);
		return;
	}
	tick->pending_from = tick->counted_at + steps_to_match(tick) + 1;

	uint64_t first_firing = max_u64(tick->pending_from, tick->lookahead) - tick->lookahead;

	clock_schedule(tick->clock, &tick->match, max_u64(first_firing, tick->clock->now + 1));
}

void tick_init(struct tick *tick, struct clock *clock, uint32_t lookahead)
{
	*tick = (struct tick){
		.clock = clock,
		.match = { .fire = approach_match, .self = tick },
		.lookahead = lookahead,
	};
}

uint32_t tick_read(const struct tick *tick, uint32_t number)
{
	if (number == SPR_TTMR)
		return tick->ttmr | (match_is_due(tick, tick->clock->now) ? TTMR_PENDING : 0);
	return number == SPR_TTCR ? count_at(tick, tick->clock->now) : 0;
}

struct tick_line tick_line_from(const struct tick *tick, uint64_t cycle)
{
	struct tick_line line = { count_at(tick, cycle), 1, UINT32_MAX };
	uint32_t to_match = (tick->ttmr - line.count) & TTMR_PERIOD;

	if (cycle < tick->counted_at)
		line.span = 0;
	else if (mode_of(tick) == TICK_STOPPED || (mode_of(tick) == TICK_ONE_SHOT && !to_match))
		line.slope = 0;
	else if (mode_of(tick) != TICK_CONTINUOUS)
		line.span = to_match;
	return line;
}

void tick_write(struct tick *tick, uint32_t number, uint32_t value, uint32_t lag)
{
	catch_up(tick, tick->clock->now + lag);
	if (number == SPR_TTMR)
		tick->ttmr = value & (tick->ttmr | ~TTMR_PENDING);
	else if (number == SPR_TTCR)
		tick->count = value;
	schedule_match(tick);
}

void tick_pause(struct tick *tick, bool paused)
{
	catch_up(tick, tick->clock->now);
	tick->paused = paused;
	schedule_match(tick);
}
