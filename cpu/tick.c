#include "cpu/tick.h"

#include "cpu/spr.h"

enum { TTMR_PERIOD = (1 << 28) - 1, TTMR_INTERRUPTS = 1 << 29, TTMR_MODE_SHIFT = 30 };
enum tick_mode { TICK_STOPPED, TICK_RESTART, TICK_ONE_SHOT, TICK_CONTINUOUS };

static enum tick_mode mode_of(const struct tick *tick)
{
	return tick->paused ? TICK_STOPPED : tick->ttmr >> TTMR_MODE_SHIFT;
}

static uint32_t steps_to_match(const struct tick *tick)
{
	return (tick->ttmr - tick->count) & TTMR_PERIOD;
}

/* As on mor1kx, the count shows the period for one cycle, so it restarts every period + 1. */
static uint32_t current_count(const struct tick *tick)
{
	uint64_t elapsed = tick->clock->now - tick->counted_at;
	uint32_t to_match = steps_to_match(tick);

	if (mode_of(tick) == TICK_STOPPED)
		return tick->count;
	if (mode_of(tick) == TICK_CONTINUOUS || elapsed <= to_match)
		return tick->count + (uint32_t)elapsed;
	if (mode_of(tick) == TICK_ONE_SHOT)
		return tick->count + to_match;
	return (uint32_t)((elapsed - to_match - 1) % ((tick->ttmr & TTMR_PERIOD) + 1));
}

static void raise_interrupt(void *self)
{
	struct tick *tick = self;

	tick->ttmr |= TTMR_PENDING;
	tick->pending_since = tick->match.when;
}

static bool match_is_due(const struct tick *tick)
{
	return tick->match.scheduled && tick->match.when <= tick->clock->now;
}

/* Brings the state up to the present, before a change to how it counts. */
static void catch_up(struct tick *tick)
{
	if (match_is_due(tick))
		raise_interrupt(tick);
	tick->count = current_count(tick);
	tick->counted_at = tick->clock->now;
}

/* Only a match that sets IP needs an event. IP follows the match by a cycle. */
static void schedule_match(struct tick *tick)
{
	bool will_match = !tick->paused && (mode_of(tick) != TICK_STOPPED || !steps_to_match(tick));

	if (will_match && tick->ttmr & TTMR_INTERRUPTS && !tick_is_pending(tick))
		clock_schedule(tick->clock, &tick->match,
			       tick->counted_at + steps_to_match(tick) + 1);
	else
		clock_cancel(tick->clock, &tick->match);
}

void tick_init(struct tick *tick, struct clock *clock)
{
	*tick = (struct tick){ .clock = clock, .match = { .fire = raise_interrupt, .self = tick } };
}

uint32_t tick_read(const struct tick *tick, uint32_t number)
{
	if (number == SPR_TTMR)
		return tick->ttmr | (match_is_due(tick) ? TTMR_PENDING : 0);
	return number == SPR_TTCR ? current_count(tick) : 0;
}

void tick_write(struct tick *tick, uint32_t number, uint32_t value)
{
	catch_up(tick);
	if (number == SPR_TTMR)
		tick->ttmr = value & (tick->ttmr | ~TTMR_PENDING);
	else if (number == SPR_TTCR)
		tick->count = value;
	schedule_match(tick);
}

void tick_pause(struct tick *tick, bool paused)
{
	catch_up(tick);
	tick->paused = paused;
	schedule_match(tick);
}
