/* Frames to and from a TAP interface of a Linux host. */
#ifndef PERIPHERAL_NETWORK_TAP_H
#define PERIPHERAL_NETWORK_TAP_H

#include "support/channel.h"

/* The interface must exist already. */
struct channel *open_tap_channel(const char *interface, struct error *err);

#endif
