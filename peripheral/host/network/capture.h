/* Writes the frames that pass through a channel, both ways, to a pcap file. */
#ifndef PERIPHERAL_HOST_NETWORK_CAPTURE_H
#define PERIPHERAL_HOST_NETWORK_CAPTURE_H

#include "support/base/clock.h"
#include "support/host/channel/channel.h"

struct capture_setup {
	const char *path;
	const struct clock *clock; /* stamps the frames */
	uint64_t clock_period_ps;
};

/* Returns a channel that wraps `link`. Takes ownership of `link` even on failure. */
struct channel *capture_channel(struct channel *link, const struct capture_setup *setup,
				const struct channel_context *context, struct error *err);

#endif
