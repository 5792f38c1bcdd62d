#include "support/host/vapi/packet.h"

#include <string.h>

#include "support/base/bits.h"

void vapi_encode(uint8_t bytes[VAPI_PACKET_BYTES], struct vapi_packet packet)
{
	store_be32(bytes, packet.id);
	store_be32(bytes + sizeof(packet.id), packet.data);
}

struct vapi_packet vapi_decode(const uint8_t bytes[VAPI_PACKET_BYTES])
{
	return (struct vapi_packet){ load_be32(bytes), load_be32(bytes + sizeof(uint32_t)) };
}

bool vapi_peek(struct channel *channel, struct vapi_packet *packet)
{
	const uint8_t *bytes = channel_peek(channel, VAPI_PACKET_BYTES);

	if (bytes)
		*packet = vapi_decode(bytes);
	return bytes != NULL;
}

void vapi_consume(struct channel *channel)
{
	channel_consume(channel, VAPI_PACKET_BYTES);
}

void vapi_send(struct channel *channel, struct vapi_packet packet)
{
	uint8_t bytes[VAPI_PACKET_BYTES];

	vapi_encode(bytes, packet);
	channel_write(channel, bytes, sizeof(bytes));
}

/* Unlike the packets, the greeting is in the host's byte order. */
enum vapi_item vapi_parse(struct vapi_parser *parser, uint8_t byte, struct vapi_packet *packet)
{
	parser->bytes[parser->used++] = byte;
	if (parser->used < (parser->greeted ? VAPI_PACKET_BYTES : VAPI_GREETING_BYTES))
		return VAPI_NOTHING_YET;
	parser->used = 0;
	if (parser->greeted) {
		*packet = vapi_decode(parser->bytes);
		return VAPI_PACKET;
	}
	parser->greeted = true;
	*packet = (struct vapi_packet){ 0 };
	memcpy(&packet->id, parser->bytes, sizeof(packet->id));
	return VAPI_GREETING;
}
