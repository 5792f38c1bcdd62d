/* The packets of or1ksim's verification API (VAPI), on the wire and in a device's channel. */
#ifndef SUPPORT_HOST_VAPI_PACKET_H
#define SUPPORT_HOST_VAPI_PACKET_H

#include "support/host/channel/channel.h"

enum { VAPI_PACKET_BYTES = 8, VAPI_GREETING_BYTES = 4 };

/* In a channel, `id` counts from the device's first id. */
struct vapi_packet {
	uint32_t id, data;
};

/* Gives a device the next packet, which stays in the channel until vapi_consume. */
bool vapi_peek(struct channel *channel, struct vapi_packet *packet);
void vapi_consume(struct channel *channel);
void vapi_send(struct channel *channel, struct vapi_packet packet);

void vapi_encode(uint8_t bytes[VAPI_PACKET_BYTES], struct vapi_packet packet);
struct vapi_packet vapi_decode(const uint8_t bytes[VAPI_PACKET_BYTES]);

/* Parses one client's stream, a byte at a time. Zero-initialised is ready. */
struct vapi_parser {
	bool greeted;
	uint32_t used;
	uint8_t bytes[VAPI_PACKET_BYTES];
};

enum vapi_item { VAPI_NOTHING_YET, VAPI_GREETING, VAPI_PACKET };

/* A greeting, which comes first and once, has only an id. */
enum vapi_item vapi_parse(struct vapi_parser *parser, uint8_t byte, struct vapi_packet *packet);

#endif
