/* The host's time of day, for a real-time clock. It comes through a channel, so that runs replay.
 */
#ifndef PERIPHERAL_HOST_WALL_CLOCK_H
#define PERIPHERAL_HOST_WALL_CLOCK_H

#include "support/host/channel/channel.h"

struct channel *wall_clock_open(struct error *err);

/* Nanoseconds since 1970. False if a replay has no answer. */
bool wall_clock_ask(struct channel *channel, uint64_t *nanoseconds);

#endif
