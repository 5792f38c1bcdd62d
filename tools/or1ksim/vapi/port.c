#include "tools/or1ksim/vapi/port.h"

#include <inttypes.h>

#include "support/host/channel/stream.h"

void vapi_log_write(struct vapi_log *log, enum vapi_log_entry entry, struct vapi_packet packet)
{
	if (!log->enabled)
		return;
	if (!log->hides_ids && packet.id <= UINT16_MAX)
		output_print(&log->output, "%04" PRIx32, packet.id);
	output_print(&log->output, "%d%08" PRIx32 "\n", (int)entry, packet.data);
}

static bool admit(struct vapi_port *port, struct vapi_packet packet)
{
	vapi_log_write(port->log, VAPI_LOG_RECEIVED, packet);
	if (vapi_port_has(port, packet.id))
		return true;
	if (!port->has_complained)
		report_warning(port->reporter,
			       "%s: the VAPI client of id 0x%" PRIx32
			       " sent a packet for 0x%" PRIx32
			       ", which is not this device's; such packets are dropped",
			       port->origin, port->first, packet.id);
	port->has_complained = true;
	return false;
}

/* Reads a multiple of the packet size, so that the packets that it completes fit in `bytes`. */
static ssize_t port_read(void *self, uint8_t *bytes, size_t size)
{
	struct vapi_port *port = self;
	uint8_t wire[512 * VAPI_PACKET_BYTES];
	size_t room = size < sizeof(wire) ? size - size % VAPI_PACKET_BYTES : sizeof(wire);
	ssize_t got = port->client.fd < 0 ? 0 : descriptor_read(port->client.fd, wire, room);
	ssize_t given = 0;
	struct vapi_packet packet;

	for (ssize_t i = 0; i < got; i++) {
		if (vapi_parse(&port->parser, wire[i], &packet) != VAPI_PACKET ||
		    !admit(port, packet))
			continue;
		packet.id -= port->first;
		vapi_encode(bytes + given, packet);
		given += VAPI_PACKET_BYTES;
	}
	return got < 0 ? CHANNEL_ENDED : given;
}

static void port_write(void *self, const uint8_t *bytes, size_t size)
{
	struct vapi_port *port = self;
	uint8_t wire[VAPI_PACKET_BYTES];

	for (size_t at = 0; at + VAPI_PACKET_BYTES <= size; at += VAPI_PACKET_BYTES) {
		struct vapi_packet packet = vapi_decode(bytes + at);

		packet.id += port->first;
		vapi_log_write(port->log, VAPI_LOG_SENT, packet);
		vapi_encode(wire, packet);
		peer_write(&port->client, wire, sizeof(wire));
	}
}

static int port_input_fd(const void *self)
{
	const struct vapi_port *port = self;

	return port->client.fd;
}

static bool port_flush(void *self, struct error *err)
{
	struct vapi_port *port = self;

	return peer_flush(&port->client, err) &&
	       (!port->log->enabled || output_flush(&port->log->output, err));
}

struct channel *vapi_port_channel(struct vapi_port *port, struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = port_read,
		.write = port_write,
		.input_fd = port_input_fd,
		.flush = port_flush,
	};

	return channel_from_callbacks(&callbacks, port, err);
}
