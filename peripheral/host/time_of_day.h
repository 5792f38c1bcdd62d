/* The host's time of day, for a real-time clock. It comes through a channel, so that runs replay.
 */
#ifndef PERIPHERAL_HOST_TIME_OF_DAY_H
#define PERIPHERAL_HOST_TIME_OF_DAY_H

#include "support/host/channel/channel.h"

struct channel *time_of_day_open(struct error *err);

/* Nanoseconds since 1970. False if a replay has no answer. */
bool time_of_day_ask(struct channel *channel, uint64_t *nanoseconds);

#endif
