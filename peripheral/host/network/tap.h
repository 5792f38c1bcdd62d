/* Frames to and from a TAP interface of a Linux host. */
#ifndef PERIPHERAL_HOST_NETWORK_TAP_H
#define PERIPHERAL_HOST_NETWORK_TAP_H

#include "support/host/channel/channel.h"

/* The interface must exist already. */
struct channel *open_tap_channel(const char *interface, struct error *err);

#endif
