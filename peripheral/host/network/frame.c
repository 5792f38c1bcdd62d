#include "peripheral/host/network/frame.h"

#include <zlib.h>

#include "support/base/bits.h"

enum { MAX_QUEUED_BYTES = 1 << 20 };

uint32_t frame_fcs(struct net_frame frame)
{
	return (uint32_t)crc32(0, frame.bytes, frame.size);
}

struct net_frame frame_pad(struct net_frame frame, uint8_t *room, uint32_t size)
{
	if (frame.size >= size)
		return frame;
	memmove(room, frame.bytes, frame.size);
	memset(room + frame.size, 0, size - frame.size);
	return (struct net_frame){ room, size };
}

void frame_queue_add(struct frame_queue *queue, struct net_frame frame)
{
	if (frame.size > FRAME_MAX_BYTES || queue->bytes.size > MAX_QUEUED_BYTES ||
	    !bytes_reserve(&queue->bytes, FRAME_HEADER_BYTES + frame.size))
		return;
	bytes_append(&queue->bytes, &frame.size, FRAME_HEADER_BYTES);
	bytes_append(&queue->bytes, frame.bytes, frame.size);
}

ssize_t frame_queue_read(struct frame_queue *queue, uint8_t *bytes, size_t size)
{
	struct bytes *queued = &queue->bytes;

	size = min_u64(size, queued->size - queue->taken);
	if (!size)
		return 0;
	memcpy(bytes, queued->data + queue->taken, size);
	queue->taken += size;
	if (queue->taken >= queued->size - queue->taken) {
		queued->size -= queue->taken;
		memmove(queued->data, queued->data + queue->taken, queued->size);
		queue->taken = 0;
	}
	return (ssize_t)size;
}
