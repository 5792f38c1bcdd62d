/* An Ethernet device's connection to the host, whichever back end its keys choose. */
#ifndef PERIPHERAL_HOST_NETWORK_LINK_H
#define PERIPHERAL_HOST_NETWORK_LINK_H

#include "peripheral/device.h"
#include "peripheral/host/network/frame.h"

/* clang-format off */
#define LINK_KEYS \
	{ WORD_KEY("rtx_type", 0, NAMES("file", "tap", "slirp", "user", "none")), \
	  .obsolete = "0" }, \
	{ TEXT_KEY("rxfile") }, \
	{ TEXT_KEY("txfile") }, \
	{ TEXT_KEY("tap_dev") }, \
	{ TEXT_KEY("forward"), .alias = "hostfwd" }, \
	{ FLAG_KEY("isolated", 0) }, \
	{ TEXT_KEY("pcap"), .alias = "pcap_file" }, \
	{ NUMBER_KEY("vapi_id", 0, 0, UINT32_MAX), .alias = "base_vapi_id" }
/* clang-format on */

/* Opens the device's channel. */
bool link_open(struct device *device, const struct section *section, struct error *err);

/* Where the device assembles a frame to send. */
struct outgoing_frame {
	uint32_t size;
	uint8_t bytes[FRAME_MAX_BYTES];
};

/* Schedules `end` for when a frame of this size has crossed the wire. */
void link_start_frame(struct device *device, struct event *end, uint64_t size);

void link_send(struct device *device, const struct outgoing_frame *frame);

/* The next frame, if all of it has come. It stays until it is consumed. */
bool link_peek(struct device *device, struct net_frame *frame);
void link_consume(struct device *device, struct net_frame frame);

#endif
