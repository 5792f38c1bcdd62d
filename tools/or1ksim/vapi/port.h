/* A port of the VAPI server (server.h): one device's range of ids, and its client. */
#ifndef TOOLS_OR1KSIM_VAPI_PORT_H
#define TOOLS_OR1KSIM_VAPI_PORT_H

#include "support/host/channel/peer.h"
#include "support/host/vapi/packet.h"

struct vapi_log {
	bool enabled, hides_ids;
	struct output output;
};

enum vapi_log_entry { VAPI_LOG_RECEIVED, VAPI_LOG_SENT, VAPI_LOG_END };

void vapi_log_write(struct vapi_log *log, enum vapi_log_entry entry, struct vapi_packet packet);

struct vapi_port {
	uint32_t first, count;
	const char *origin;
	struct peer client;
	struct vapi_parser parser;
	struct vapi_log *log;
	const struct reporter *reporter;
	bool has_complained;
	struct vapi_port *next;
};

static inline bool vapi_port_has(const struct vapi_port *port, uint32_t id)
{
	return id - port->first < port->count;
}

/* The device's channel of packets. Closing the channel does not free the port. */
struct channel *vapi_port_channel(struct vapi_port *port, struct error *err);

#endif
