#include "peripheral/packet_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum back_end { BACK_END_FILE, BACK_END_TAP };

/* As in or1ksim a missing file is a quiet network, which deserves a word if it was named. */
static const char *find_input(const struct section *section, const struct channel_context *context)
{
	const char *path = section_text(section, "rxfile", "eth_rx");

	if (access(path, F_OK) == 0 || errno != ENOENT)
		return path;
	if (section_names(section, "rxfile"))
		report_warning(&context->reporter, "%s: %s does not exist, so no frame will arrive",
			       context->origin, path);
	return NULL;
}

bool packet_file_open(struct device *device, const struct section *section, struct error *err)
{
	bool tap = section_number(section, "rtx_type") == BACK_END_TAP;
	struct channel_context context =
		device_channel_context(device, section, tap ? "rtx_type" : "rxfile");
	const char *rx_path = NULL;
	const char *tx_path = NULL;

	if (tap) {
		report_warning(&context.reporter,
			       "%s: Orrery has no tap back end yet; Ethernet frames are dropped",
			       context.origin);
	} else {
		rx_path = find_input(section, &context);
		tx_path = section_text(section, "txfile", "eth_tx");
	}
	context.origin = device->section->origin;
	device->channel = channel_open_appending(rx_path, tx_path, &context, err);
	return device->channel != NULL;
}

void packet_file_send(struct device *device, struct frame frame)
{
	channel_write(device->channel, &frame.size, sizeof(frame.size));
	channel_write(device->channel, frame.bytes, frame.size);
}

bool packet_file_peek(struct device *device, struct frame *frame)
{
	const uint8_t *bytes = channel_peek(device->channel, sizeof(frame->size));

	if (bytes) {
		memcpy(&frame->size, bytes, sizeof(frame->size));
		if (frame->size > FRAME_MAX_BYTES) {
			device_complain(device, "rxfile gives a frame over 65535 bytes long, so it "
						"is no packet file; nothing more will arrive");
			return false;
		}
		bytes = channel_peek(device->channel, sizeof(frame->size) + frame->size);
	}
	if (bytes)
		frame->bytes = bytes + sizeof(frame->size);
	else if (channel_has_ended(device->channel) && channel_peek(device->channel, 1))
		device_complain(device, "rxfile ends in the middle of a frame");
	return bytes != NULL;
}

void packet_file_consume(struct device *device, struct frame frame)
{
	channel_consume(device->channel, sizeof(frame.size) + frame.size);
}
