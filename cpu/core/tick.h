/* The tick timer. The count is computed from the clock when read. IP is TTMR's pending bit. */
#ifndef CPU_CORE_TICK_H
#define CPU_CORE_TICK_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/clock.h"

enum { TTMR_PENDING = 1 << 28 };
enum { TTMR_PERIOD = (1 << 28) - 1, TTMR_INTERRUPTS = 1 << 29, TTMR_MODE_SHIFT = 30 };
enum tick_mode { TICK_STOPPED, TICK_RESTART, TICK_ONE_SHOT, TICK_CONTINUOUS };

struct tick {
	struct clock *clock;
	struct event match;
	uint32_t ttmr;
	uint32_t count; /* TTCR in cycle `counted_at` */
	uint64_t counted_at;
	uint64_t pending_from; /* when IP was set or, while `match` is scheduled, will be */
	uint32_t lookahead;    /* this many cycles before IP, `match` starts to fire each cycle */
	bool paused;
};

void tick_init(struct tick *tick, struct clock *clock, uint32_t lookahead);
uint32_t tick_read(const struct tick *tick, uint32_t number);

/* TTCR from some cycle on: `count` then, and `slope` more in each of the next `span` cycles. */
struct tick_line {
	uint32_t count, slope, span;
};

struct tick_line tick_line_from(const struct tick *tick, uint64_t cycle);

/* Takes effect `lag` cycles from now, which must be no later than the next access. */
void tick_write(struct tick *tick, uint32_t number, uint32_t value, uint32_t lag);

/* Sleep mode stops the timer's clock. */
void tick_pause(struct tick *tick, bool paused);

static inline bool tick_is_pending(const struct tick *tick)
{
	return tick->ttmr & TTMR_PENDING;
}

/* Whether IP is about to be set, perhaps before the next instruction completes. */
static inline bool tick_is_imminent(const struct tick *tick)
{
	return tick->match.scheduled && tick->pending_from <= tick->clock->now + tick->lookahead;
}

#endif
