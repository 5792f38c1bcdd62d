/*
 * Keeps a guest's frames from the services on the host's loopback interface. libslirp's own
 * disable_host_loopback knows no exception for the answers to a forwarded UDP port.
 */
#ifndef PERIPHERAL_HOST_NETWORK_LOOPBACK_FILTER_H
#define PERIPHERAL_HOST_NETWORK_LOOPBACK_FILTER_H

#include "peripheral/host/network/frame.h"

struct loopback_filter {
	bool passes_dns; /* the host's name server is not on its loopback interface */
	/* A bit for each UDP port of the host that has sent to the guest. */
	uint8_t udp_clients[(UINT16_MAX + 1) / 8];
};

void loopback_filter_init(struct loopback_filter *filter);

/* Call with every frame on its way to the guest, so that the filter lets the answer through. */
void loopback_filter_note(struct loopback_filter *filter, struct net_frame to_guest);

bool loopback_filter_passes(const struct loopback_filter *filter, struct net_frame from_guest);

#endif
