/* Ethernet frames in files: each is a 32-bit length in the host's byte order, then the bytes. */
#ifndef PERIPHERAL_PACKET_FILE_H
#define PERIPHERAL_PACKET_FILE_H

#include "peripheral/device.h"

enum { FRAME_MAX_BYTES = 0xffff };

struct frame {
	const uint8_t *bytes;
	uint32_t size;
};

/* The keys that choose the back end. */
/* clang-format off */
#define PACKET_FILE_KEYS \
	{ WORD_KEY("rtx_type", 0, NAMES("file", "tap")), .traits = KEY_LENIENT }, \
	{ TEXT_KEY("rxfile") }, \
	{ TEXT_KEY("txfile") }, \
	{ TEXT_KEY("tap_dev") }
/* clang-format on */

/* Opens the device's channel. */
bool packet_file_open(struct device *device, const struct section *section, struct error *err);

void packet_file_send(struct device *device, struct frame frame);

/* The next frame, if all of it has come. It stays until it is consumed. */
bool packet_file_peek(struct device *device, struct frame *frame);
void packet_file_consume(struct device *device, struct frame frame);

#endif
