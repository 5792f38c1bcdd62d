#include <byteswap.h>

#include "peripheral/virtio/virtio.h"

/* The index of each register, whose bytes are little-endian. */
enum {
	MAGIC_VALUE,
	VERSION,
	DEVICE_ID,
	VENDOR_ID,
	DEVICE_FEATURES,
	DEVICE_FEATURES_SEL,
	DRIVER_FEATURES = 0x20 / 4,
	DRIVER_FEATURES_SEL,
	QUEUE_SEL = 0x30 / 4,
	QUEUE_NUM_MAX,
	QUEUE_NUM,
	QUEUE_READY = 0x44 / 4,
	QUEUE_NOTIFY = 0x50 / 4,
	INTERRUPT_STATUS = 0x60 / 4,
	INTERRUPT_ACK,
	STATUS = 0x70 / 4,
	QUEUE_DESC_LOW = 0x80 / 4,
	QUEUE_DESC_HIGH,
	QUEUE_DRIVER_LOW = 0x90 / 4,
	QUEUE_DRIVER_HIGH,
	QUEUE_DEVICE_LOW = 0xa0 / 4,
	QUEUE_DEVICE_HIGH,
	SHM_LEN_LOW = 0xb0 / 4,
	SHM_LEN_HIGH,
	CONFIG_GENERATION = 0xfc / 4,
	CONFIG
};

enum { MAGIC = 0x74726976 /* "virt" */, TRANSPORT_VERSION = 2, VENDOR = 0x554d4551 /* "QEMU" */ };
enum { STATUS_DRIVER_OK = 4, STATUS_FEATURES_OK = 8, STATUS_NEEDS_RESET = 0x40 };
enum { INTERRUPT_USED = 1, INTERRUPT_CONFIG = 2 };

#define FEATURE_INDIRECT (1ULL << 28)
#define FEATURE_VERSION_1 (1ULL << 32)

/* No hardware fixes these. They keep the host's work in proportion to simulated time. */
enum { REQUEST_CYCLES = 100, BYTES_IN_A_CYCLE = 4 };

/* clang-format off */
#define ROW(name) { #name, 4 * (name), 0, 0, NULL }
const struct device_register virtio_registers[] = {
	ROW(MAGIC_VALUE), ROW(VERSION), ROW(DEVICE_ID), ROW(VENDOR_ID),
	ROW(DEVICE_FEATURES), ROW(DEVICE_FEATURES_SEL),
	ROW(DRIVER_FEATURES), ROW(DRIVER_FEATURES_SEL),
	ROW(QUEUE_SEL), ROW(QUEUE_NUM_MAX), ROW(QUEUE_NUM), ROW(QUEUE_READY), ROW(QUEUE_NOTIFY),
	ROW(INTERRUPT_STATUS), ROW(INTERRUPT_ACK), ROW(STATUS),
	ROW(QUEUE_DESC_LOW), ROW(QUEUE_DESC_HIGH), ROW(QUEUE_DRIVER_LOW), ROW(QUEUE_DRIVER_HIGH),
	ROW(QUEUE_DEVICE_LOW), ROW(QUEUE_DEVICE_HIGH), ROW(SHM_LEN_LOW), ROW(SHM_LEN_HIGH),
	ROW(CONFIG_GENERATION), ROW(CONFIG),
	{ .name = NULL },
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` names a member */
#define QUEUE_FIELDS(at) \
	FIELD(struct virtio, at.rings.size), \
	FIELD(struct virtio, at.rings.descriptors), \
	FIELD(struct virtio, at.rings.available), \
	FIELD(struct virtio, at.rings.used), \
	FIELD(struct virtio, at.rings.served), \
	FLAG_FIELD(struct virtio, at.is_ready), \
	FLAG_FIELD(struct virtio, at.may_have_requests), \
	EVENT_FIELD(struct virtio, at.due)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

const struct field virtio_saved[] = {
	FIELD(struct virtio, status),
	FIELD(struct virtio, interrupts),
	FIELD(struct virtio, device_features_half),
	FIELD(struct virtio, driver_features_half),
	FIELD(struct virtio, selected),
	FIELD(struct virtio, driver_features),
	QUEUE_FIELDS(queues[0]),
	QUEUE_FIELDS(queues[1]),
	{ .name = NULL },
};

static void set_interrupts(struct virtio *virtio, uint32_t interrupts)
{
	virtio->interrupts = interrupts;
	device_set_irq(&virtio->dev, interrupts != 0);
}

bool virtio_has_requests(const struct virtio *virtio, uint32_t queue)
{
	return virtio->model && queue < virtio->model->queue_count &&
	       (virtio->status & (STATUS_DRIVER_OK | STATUS_NEEDS_RESET)) == STATUS_DRIVER_OK &&
	       virtio->queues[queue].is_ready && virtio->queues[queue].may_have_requests;
}

static bool has_work(struct virtio *virtio, uint32_t queue)
{
	return virtio_has_requests(virtio, queue) &&
	       (!virtio->model->wants_request || virtio->model->wants_request(virtio, queue));
}

void virtio_update(void *self)
{
	struct virtio *virtio = self;

	for (uint32_t i = 0; i < VIRTIO_MAX_QUEUES; i++)
		if (!virtio->queues[i].due.scheduled && has_work(virtio, i))
			device_wake_after(&virtio->dev, &virtio->queues[i].due, REQUEST_CYCLES);
}

static void stop_for_reset(struct virtio *virtio, const char *problem)
{
	struct error message;

	error_set(&message, "%s, so the device stops until it is reset", problem);
	device_blame_guest(&virtio->dev, message.message);
	virtio->status |= STATUS_NEEDS_RESET;
	set_interrupts(virtio, virtio->interrupts | INTERRUPT_CONFIG);
}

static void serve_next(void *self)
{
	struct served_queue *queue = self;
	struct virtio *virtio = queue->virtio;
	const uint32_t number = (uint32_t)(queue - virtio->queues);
	struct virtio_request request;

	if (!has_work(virtio, number))
		return;
	queue->may_have_requests = virtqueue_peek(&virtio->dev, &queue->rings, &request);
	if (queue->may_have_requests)
		virtio->model->serve(virtio, number, &request);
	if (request.problem) {
		stop_for_reset(virtio, request.problem);
	} else if (queue->may_have_requests) {
		if (virtqueue_return(&virtio->dev, &queue->rings, &request))
			set_interrupts(virtio, virtio->interrupts | INTERRUPT_USED);
		device_wake_after(&virtio->dev, &queue->due,
				  REQUEST_CYCLES +
					  (request.readable.moved + request.writable.moved) /
						  BYTES_IN_A_CYCLE);
		virtio_update(virtio);
	}
}

/* The count is bounded, since a request may write the ring that offers the next. */
void virtio_drain(struct virtio *virtio, uint32_t queue)
{
	for (uint32_t i = 0; i < VIRTQUEUE_MAX_SIZE && has_work(virtio, queue); i++)
		serve_next(&virtio->queues[queue]);
}

void virtio_open(struct virtio *virtio, const struct virtio_model *model)
{
	virtio->model = model;
	for (struct served_queue *at = virtio->queues; at < virtio->queues + VIRTIO_MAX_QUEUES;
	     at++)
		*at = (struct served_queue){ virtio, .due = { .fire = serve_next, .self = at } };
}

static uint64_t offered_features(const struct virtio *virtio)
{
	return virtio->features | FEATURE_INDIRECT | FEATURE_VERSION_1;
}

static uint32_t register_value(const struct virtio *virtio, uint32_t index)
{
	const bool has_queue = virtio->selected < virtio->model->queue_count;

	switch (index) {
	case DEVICE_ID:
		return virtio->model->device_id;
	case DEVICE_FEATURES:
		return virtio->device_features_half > 1
			       ? 0
			       : (uint32_t)(offered_features(virtio) >>
					    32 * virtio->device_features_half);
	case QUEUE_NUM_MAX:
		return has_queue ? VIRTQUEUE_MAX_SIZE : 0;
	case QUEUE_READY:
		return has_queue && virtio->queues[virtio->selected].is_ready;
	case INTERRUPT_STATUS:
		return virtio->interrupts;
	case STATUS:
		return virtio->status;
	case SHM_LEN_LOW:
	case SHM_LEN_HIGH:
		return UINT32_MAX; /* there is no shared memory */
	default:
		return 0;
	}
}

uint32_t virtio_read(void *self, uint32_t offset, enum width width)
{
	static const uint32_t constants[] = {
		[MAGIC_VALUE] = MAGIC, [VERSION] = TRANSPORT_VERSION, [VENDOR_ID] = VENDOR
	};
	const struct virtio *virtio = self;
	const uint32_t index = offset / WIDTH_32;
	uint32_t word = index < ARRAY_LENGTH(constants) ? constants[index] : 0;

	if (index >= CONFIG)
		word = load_le32(virtio->config + (size_t)(index - CONFIG) * WIDTH_32);
	else if (virtio->model)
		word |= register_value(virtio, index);
	return bswap_32(word) >> 8 * (WIDTH_32 - width - offset % WIDTH_32) & width_mask(width);
}

/* A queue's event stays, so that a driver cannot speed the device up by resetting it. */
static void reset(struct virtio *virtio)
{
	for (struct served_queue *at = virtio->queues; at < virtio->queues + VIRTIO_MAX_QUEUES;
	     at++) {
		at->rings = (struct virtqueue){ 0 };
		at->is_ready = at->may_have_requests = false;
	}
	virtio->status = virtio->selected = 0;
	virtio->device_features_half = virtio->driver_features_half = 0;
	virtio->driver_features = 0;
	set_interrupts(virtio, 0);
	if (virtio->model->reset)
		virtio->model->reset(virtio);
}

static void write_status(struct virtio *virtio, uint32_t status)
{
	if (!status) {
		reset(virtio);
		return;
	}
	if (virtio->driver_features & ~offered_features(virtio))
		status &= ~STATUS_FEATURES_OK;
	virtio->status = (status & UINT8_MAX) | (virtio->status & STATUS_NEEDS_RESET);
}

static void set_half(uint64_t *number, uint32_t half, uint32_t value)
{
	if (half <= 1)
		*number = (*number & ~((uint64_t)UINT32_MAX << 32 * half)) | (uint64_t)value
										     << 32 * half;
}

static void write_queue(struct served_queue *queue, uint32_t index, uint32_t value)
{
	if (index == QUEUE_NUM)
		queue->rings.size = value;
	else if (index == QUEUE_READY)
		queue->is_ready = queue->may_have_requests = value & 1;
	set_half(&queue->rings.descriptors, index - QUEUE_DESC_LOW, value);
	set_half(&queue->rings.available, index - QUEUE_DRIVER_LOW, value);
	set_half(&queue->rings.used, index - QUEUE_DEVICE_LOW, value);
}

void virtio_write(void *self, uint32_t offset, enum width width, uint32_t swapped)
{
	struct virtio *virtio = self;
	const uint32_t index = offset / WIDTH_32, value = bswap_32(swapped);

	if (!virtio->model || index >= CONFIG)
		return;
	if (width != WIDTH_32)
		device_blame_guest(&virtio->dev,
				   "the guest wrote part of a register, which is ignored");
	else if (index == DEVICE_FEATURES_SEL)
		virtio->device_features_half = value;
	else if (index == DRIVER_FEATURES_SEL)
		virtio->driver_features_half = value;
	else if (index == DRIVER_FEATURES)
		set_half(&virtio->driver_features, virtio->driver_features_half, value);
	else if (index == QUEUE_SEL)
		virtio->selected = value;
	else if (index == QUEUE_NOTIFY && value < virtio->model->queue_count)
		virtio->queues[value].may_have_requests = true;
	else if (index == INTERRUPT_ACK)
		set_interrupts(virtio, virtio->interrupts & ~value);
	else if (index == STATUS)
		write_status(virtio, value);
	else if (virtio->selected < virtio->model->queue_count)
		write_queue(&virtio->queues[virtio->selected], index, value);
	virtio_update(virtio);
}
