#include "support/base/clock.h"

#include <stddef.h>

void clock_init(struct clock *clock)
{
	*clock = (struct clock){ .deadline = NEVER };
}

void clock_cancel(struct clock *clock, struct event *event)
{
	struct event **link = &clock->first;

	if (!event->scheduled)
		return;
	while (*link != event)
		link = &(*link)->next;
	*link = event->next;
	event->scheduled = false;
	clock->deadline = clock->first ? clock->first->when : NEVER;
}

/* A sorted list: a machine has a handful of events, and most are scheduled near the front. */
void clock_schedule(struct clock *clock, struct event *event, uint64_t when)
{
	struct event **link = &clock->first;

	clock_cancel(clock, event);
	while (*link && (*link)->when <= when)
		link = &(*link)->next;
	event->when = when;
	event->next = *link;
	event->scheduled = true;
	*link = event;
	clock->deadline = clock->first->when;
}

void clock_fire_due(struct clock *clock)
{
	while (clock->first && clock->first->when <= clock->now) {
		struct event *event = clock->first;

		clock_cancel(clock, event);
		event->fire(event->self);
	}
}
