/*
 * A split virtqueue (VIRTIO 1.2, section 2.7). The driver offers requests in the "available" ring,
 * and the device returns them in the "used" ring. A request is a chain of buffers in the guest's
 * memory: first those that the device reads, then those that it writes.
 */
#ifndef PERIPHERAL_VIRTIO_QUEUE_H
#define PERIPHERAL_VIRTIO_QUEUE_H

#include "peripheral/device.h"

enum { VIRTQUEUE_MAX_SIZE = 1024 };

struct virtqueue {
	uint32_t size;
	uint64_t descriptors, available, used; /* addresses */
	uint16_t served;		       /* the index in both rings */
};

/* The buffers of one direction, as a stream of bytes. All of them lie in memory. */
struct buffer_list {
	const struct device *device;
	uint32_t left, moved; /* bytes */
	uint32_t count, next;
	struct guest_buffer {
		uint32_t address, size;
	} buffers[VIRTQUEUE_MAX_SIZE];
};

struct virtio_request {
	uint16_t head;
	const char *problem; /* NULL, or what the driver did wrong */
	struct buffer_list readable, writable;
};

/* Reads the next request, if there is one and it has no `problem`. It stays until it is returned.
 */
bool virtqueue_peek(const struct device *device, const struct virtqueue *queue,
		    struct virtio_request *request);

/* Returns the request to the driver. True if that wants an interrupt. */
bool virtqueue_return(const struct device *device, struct virtqueue *queue,
		      const struct virtio_request *request);

/* These move nothing, and return false, if fewer bytes are left. A NULL `from` skips the bytes. */
bool buffers_read(struct buffer_list *list, void *to, size_t size);
bool buffers_write(struct buffer_list *list, const void *from, size_t size);

#endif
