/*
 * Ethernet frames in a channel, as in or1ksim's packet files: each is a 32-bit length in the
 * host's byte order, then the bytes. One channel_write holds one frame.
 */
#ifndef PERIPHERAL_HOST_NETWORK_FRAME_H
#define PERIPHERAL_HOST_NETWORK_FRAME_H

#include "support/base/bytes.h"
#include "support/host/channel/channel.h"

enum { FRAME_MAX_BYTES = 0xffff, FRAME_HEADER_BYTES = sizeof(uint32_t) };

/* Ethernet's shortest frame, and the frame check sequence (a CRC) that follows it on a wire. */
enum { FRAME_MIN_BYTES = 60, FRAME_FCS_BYTES = 4 };

struct net_frame {
	const uint8_t *bytes;
	uint32_t size;
};

/* The frame within what a channel's `write` was given. */
static inline struct net_frame frame_unwrap(const uint8_t *bytes, size_t size)
{
	return (struct net_frame){ bytes + FRAME_HEADER_BYTES,
				   (uint32_t)(size - FRAME_HEADER_BYTES) };
}

/* The frame check sequence, whose lowest byte is sent first. */
uint32_t frame_fcs(struct net_frame frame);

/* Returns the frame, or if it is shorter than `size` a copy in `room` with zeros after it. */
struct net_frame frame_pad(struct net_frame frame, uint8_t *room, uint32_t size);

/* Frames on their way to a channel's `read`. Start with zeros, and free `bytes`. */
struct frame_queue {
	struct bytes bytes;
	size_t taken;
};

/* Drops the frame if too many are waiting, as a switch would. */
void frame_queue_add(struct frame_queue *queue, struct net_frame frame);
ssize_t frame_queue_read(struct frame_queue *queue, uint8_t *bytes, size_t size);

#endif
