/* A virtio network card (VIRTIO 1.2, section 5.1), without offloads or filters. */
#include "peripheral/host/network/link.h"
#include "peripheral/virtio/virtio.h"

enum { NETWORK_DEVICE = 1, FEATURE_MAC = 1 << 5, MAC_BYTES = 6 };
enum { RECEIVE_QUEUE, TRANSMIT_QUEUE, QUEUE_COUNT };

/* Each frame follows a header, of which only the number of buffers has a use here. */
enum { HEADER_BYTES = 12, BUFFER_COUNT_AT = 10 };

struct virtio_network {
	struct virtio virtio;
	struct outgoing_frame outgoing;
};

/* Frames from the host wait for a buffer, so none is lost to a slow guest. */
static bool network_wants_request(void *self, uint32_t queue)
{
	struct net_frame frame;

	return queue == TRANSMIT_QUEUE || link_peek(self, &frame);
}

/* A frame that does not fit is dropped, and its buffer comes back empty. */
static void receive(struct device *device, struct buffer_list *to)
{
	static const uint8_t header[HEADER_BYTES] = { [BUFFER_COUNT_AT] = 1 };
	struct net_frame frame;

	if (!link_peek(device, &frame))
		return;
	if (sizeof(header) + frame.size <= to->left) {
		buffers_write(to, header, sizeof(header));
		buffers_write(to, frame.bytes, frame.size);
	}
	link_consume(device, frame);
}

static void transmit(struct virtio_network *network, struct virtio_request *request)
{
	struct outgoing_frame *frame = &network->outgoing;
	uint8_t header[HEADER_BYTES];

	if (!buffers_read(&request->readable, header, sizeof(header))) {
		request->problem = "a frame lacks its header";
	} else if (request->readable.left && request->readable.left <= FRAME_MAX_BYTES) {
		frame->size = request->readable.left;
		buffers_read(&request->readable, frame->bytes, frame->size);
		link_send(&network->virtio.dev, frame);
	}
}

static void network_serve(void *self, uint32_t queue, struct virtio_request *request)
{
	if (queue == RECEIVE_QUEUE)
		receive(self, &request->writable);
	else
		transmit(self, request);
}

static void network_drain(void *self)
{
	virtio_drain(self, TRANSMIT_QUEUE);
}

static bool network_interrupts_on_input(const void *self)
{
	const struct virtio *virtio = self;

	return virtio_has_requests(virtio, RECEIVE_QUEUE) && !virtio->dev.irq.raised;
}

static bool network_open(void *self, const struct section *section, struct error *err)
{
	static const struct virtio_model model = { NETWORK_DEVICE, QUEUE_COUNT,
						   .wants_request = network_wants_request,
						   .serve = network_serve };
	struct virtio *virtio = self;

	virtio_open(virtio, &model);
	virtio->features = FEATURE_MAC;
	for (int i = 0; i < MAC_BYTES; i++)
		virtio->config[i] =
			(uint8_t)(section_number(section, "mac") >> 8 * (MAC_BYTES - 1 - i));
	return link_open(&virtio->dev, section, err);
}

const struct device_type virtio_network_type = {
	VIRTIO_DEVICE,
	.section = { .name = "virtio_net",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, LINK_KEYS,
				  { NUMBER_KEY("mac", 0x525400123456, 0, 0xffffffffffff) }) },
	.roles = DEVICE_NETWORK,
	.size = sizeof(struct virtio_network),
	.open = network_open,
	.drain = network_drain,
	.take_input = virtio_update,
	.interrupts_on_input = network_interrupts_on_input,
};
