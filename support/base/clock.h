/* Simulated time and the queue of things that are due. Nothing ticks every cycle. */
#ifndef SUPPORT_BASE_CLOCK_H
#define SUPPORT_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define NEVER UINT64_MAX

/* Embedded in its owner, so scheduling cannot fail. Set `fire` and `self`, zero the rest. */
struct event {
	void (*fire)(void *self);
	void *self;
	uint64_t when;
	struct event *next;
	bool scheduled;
	bool only_shows; /* only refreshes a display, unseen by the guest; `self` is the device */
};

struct clock {
	uint64_t now;	   /* cycles since reset */
	uint64_t deadline; /* when the first event is due, or NEVER */
	struct event *first;
};

void clock_init(struct clock *clock);

/* Moves the event if it is already scheduled. Events of one cycle fire in scheduling order. */
void clock_schedule(struct clock *clock, struct event *event, uint64_t when);
void clock_cancel(struct clock *clock, struct event *event);

/*
 * Events fire between instructions, so `now` may be past `when`. A periodic event stays
 * regular by scheduling itself from its own `when`.
 */
void clock_fire_due(struct clock *clock);

#endif
