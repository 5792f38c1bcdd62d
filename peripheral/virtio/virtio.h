/*
 * What all virtio devices share: version 2 of the MMIO transport (VIRTIO 1.2, section 4.2), which
 * hands each request of a queue to the model. A slot is a transport with no model behind it.
 */
#ifndef PERIPHERAL_VIRTIO_VIRTIO_H
#define PERIPHERAL_VIRTIO_VIRTIO_H

#include "peripheral/virtio/queue.h"

enum { VIRTIO_MAX_QUEUES = 2, VIRTIO_CONFIG_BYTES = 0x100, VIRTIO_SPAN = 0x200 };

struct virtio_model {
	uint32_t device_id, queue_count;
	/* Whether the device has a use for a request now. NULL if it always has. */
	bool (*wants_request)(void *self, uint32_t queue);
	/* Carries a request out. It sets the request's `problem` if the driver is at fault. */
	void (*serve)(void *self, uint32_t queue, struct virtio_request *request);
	void (*reset)(void *self); /* the driver has reset the device; may be NULL */
};

struct served_queue {
	struct virtio *virtio;
	struct virtqueue rings;
	bool is_ready, may_have_requests;
	struct event due;
};

/* The start of each model's structure. Its `open` fills in `features` and `config`. */
struct virtio {
	struct device dev;
	const struct virtio_model *model; /* NULL for an empty slot */
	uint32_t features;		  /* those of the device's kind */
	uint8_t config[VIRTIO_CONFIG_BYTES];

	uint32_t status, interrupts;
	uint32_t device_features_half, driver_features_half, selected;
	uint64_t driver_features;
	struct served_queue queues[VIRTIO_MAX_QUEUES];
};

void virtio_open(struct virtio *virtio, const struct virtio_model *model);

/* Schedules the queues that have work. Call when `wants_request` may have become true. */
void virtio_update(void *self);

/* Whether the driver may have offered a request that the device would take. */
bool virtio_has_requests(const struct virtio *virtio, uint32_t queue);

/* Serves all waiting requests at once. */
void virtio_drain(struct virtio *virtio, uint32_t queue);

uint32_t virtio_read(void *self, uint32_t offset, enum width width);
void virtio_write(void *self, uint32_t offset, enum width width, uint32_t swapped);

extern const struct device_register virtio_registers[];
extern const struct field virtio_saved[];

/* clang-format off */
/* The members of a device_type that all models share. */
#define VIRTIO_DEVICE \
	.span = VIRTIO_SPAN, .widths = WIDTH_8 | WIDTH_16 | WIDTH_32, .needs_baseaddr = true, \
	.is_coherent = true, .registers = virtio_registers, \
	.node = { .name = "virtio_mmio", .compatible = NAMES("virtio,mmio"), \
		  .flags = NAMES("dma-coherent") }, \
	.read = virtio_read, .write = virtio_write, .saved = virtio_saved
/* clang-format on */

#endif
