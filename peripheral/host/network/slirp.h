/* A network that needs no privileges: libslirp turns the guest's frames into socket calls. */
#ifndef PERIPHERAL_HOST_NETWORK_SLIRP_H
#define PERIPHERAL_HOST_NETWORK_SLIRP_H

#include "peripheral/host/network/forward.h"
#include "support/host/channel/channel.h"

/* What the guest may open connections to. Forwarded ports reach the guest in any case. */
enum slirp_reach { REACH_NOTHING, REACH_ALL_BUT_LOOPBACK, REACH_ALL };

struct slirp_setup {
	struct forwards forwards;
	enum slirp_reach reach;
};

/* On failure, `missing` tells whether the cause is that libslirp is not available. */
struct channel *open_slirp_channel(const struct slirp_setup *setup,
				   const struct channel_context *context, bool *missing,
				   struct error *err);

#endif
