#include "peripheral/virtio/queue.h"

/* A descriptor is an address, a size, flags and the number of the next one. */
enum { DESCRIPTOR_BYTES = 16, SIZE_AT = 8, FLAGS_AT = 12, NEXT_AT = 14 };
enum { HAS_NEXT = 1, IS_WRITABLE = 2, IS_INDIRECT = 4 };

/* Either ring is flags, an index and entries. */
enum { INDEX_AT = 2, ENTRIES_AT = 4, AVAILABLE_ENTRY_BYTES = 2, USED_ENTRY_BYTES = 8 };
enum { WANTS_NO_INTERRUPT = 1 };

/* Bounds the time that the host spends on one request. */
enum { MAX_REQUEST_BYTES = 256 << 20 };

static uint16_t load_le16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static bool is_memory(const struct device *device, uint64_t address, uint64_t size)
{
	return address <= UINT32_MAX && bus_can_copy(device->wiring->bus, (uint32_t)address, size);
}

static uint16_t read_half(const struct device *device, uint64_t address)
{
	uint8_t bytes[2] = { 0 };

	device_dma_read(device, (uint32_t)address, bytes, sizeof(bytes));
	return load_le16(bytes);
}

static const char *check_rings(const struct device *device, const struct virtqueue *queue)
{
	if (!queue->size || queue->size > VIRTQUEUE_MAX_SIZE || queue->size & (queue->size - 1))
		return "a queue's size is not a power of two up to 1024";
	if (!is_memory(device, queue->available,
		       ENTRIES_AT + queue->size * AVAILABLE_ENTRY_BYTES) ||
	    !is_memory(device, queue->used, ENTRIES_AT + queue->size * USED_ENTRY_BYTES))
		return "a ring lies outside memory";
	return NULL;
}

static const char *add_buffer(struct virtio_request *request, const uint8_t *descriptor)
{
	const bool is_writable = load_le16(descriptor + FLAGS_AT) & IS_WRITABLE;
	struct buffer_list *list = is_writable ? &request->writable : &request->readable;
	const uint64_t address = load_le64(descriptor);
	const uint32_t size = load_le32(descriptor + SIZE_AT);

	if (request->readable.count + request->writable.count == VIRTQUEUE_MAX_SIZE)
		return "a chain of descriptors loops or is too long";
	if (!is_writable && request->writable.count)
		return "a buffer to read follows one to write";
	if (size > MAX_REQUEST_BYTES - list->left)
		return "a request is over 256 MiB long";
	if (!is_memory(list->device, address, size))
		return "a buffer lies outside memory";
	list->buffers[list->count++] = (struct guest_buffer){ (uint32_t)address, size };
	list->left += size;
	return NULL;
}

static const char *follow_chain(const struct device *device, const struct virtqueue *queue,
				struct virtio_request *request)
{
	uint64_t table = queue->descriptors;
	uint32_t count = queue->size, index = request->head;
	bool is_indirect = false;

	for (;;) {
		const uint64_t address = table + (uint64_t)index * DESCRIPTOR_BYTES;
		uint8_t descriptor[DESCRIPTOR_BYTES];
		const char *problem;

		if (index >= count)
			return "a descriptor's number is beyond its table";
		if (table > UINT32_MAX || address > UINT32_MAX ||
		    !device_dma_read(device, (uint32_t)address, descriptor, sizeof(descriptor)))
			return "a descriptor lies outside memory";
		if (load_le16(descriptor + FLAGS_AT) & IS_INDIRECT) {
			if (is_indirect)
				return "an indirect table names another";
			is_indirect = true;
			table = load_le64(descriptor);
			count = load_le32(descriptor + SIZE_AT) / DESCRIPTOR_BYTES;
			index = 0;
			continue;
		}
		problem = add_buffer(request, descriptor);
		if (problem || !(load_le16(descriptor + FLAGS_AT) & HAS_NEXT))
			return problem;
		index = load_le16(descriptor + NEXT_AT);
	}
}

static void start_list(struct buffer_list *list, const struct device *device)
{
	list->device = device;
	list->left = list->moved = list->count = list->next = 0;
}

bool virtqueue_peek(const struct device *device, const struct virtqueue *queue,
		    struct virtio_request *request)
{
	uint16_t waiting;

	request->problem = check_rings(device, queue);
	if (request->problem)
		return false;
	waiting = (uint16_t)(read_half(device, queue->available + INDEX_AT) - queue->served);
	if (waiting > queue->size)
		request->problem = "the available ring's index has run past the queue's size";
	if (!waiting || request->problem)
		return false;
	request->head =
		read_half(device, queue->available + ENTRIES_AT +
					  queue->served % queue->size * AVAILABLE_ENTRY_BYTES);
	start_list(&request->readable, device);
	start_list(&request->writable, device);
	request->problem = follow_chain(device, queue, request);
	return !request->problem;
}

bool virtqueue_return(const struct device *device, struct virtqueue *queue,
		      const struct virtio_request *request)
{
	const uint32_t ring = (uint32_t)queue->used;
	uint8_t entry[USED_ENTRY_BYTES];
	uint16_t index;

	store_le32(entry, request->head);
	store_le32(entry + 4, request->writable.moved);
	device_dma_write(device, ring + ENTRIES_AT + queue->served % queue->size * USED_ENTRY_BYTES,
			 entry, sizeof(entry));
	index = htole16(++queue->served);
	device_dma_write(device, ring + INDEX_AT, &index, sizeof(index));
	return !(read_half(device, queue->available) & WANTS_NO_INTERRUPT);
}

/* Takes up to `most` contiguous bytes, and at least one, from a list that has some left. */
static struct guest_buffer take_part(struct buffer_list *list, size_t most)
{
	struct guest_buffer part;

	while (!list->buffers[list->next].size)
		list->next++;
	part = list->buffers[list->next];
	part.size = (uint32_t)min_u64(part.size, most);
	list->buffers[list->next].address += part.size;
	list->buffers[list->next].size -= part.size;
	list->left -= part.size;
	list->moved += part.size;
	return part;
}

bool buffers_read(struct buffer_list *list, void *to, size_t size)
{
	if (size > list->left)
		return false;
	for (size_t done = 0; done < size;) {
		const struct guest_buffer part = take_part(list, size - done);

		device_dma_read(list->device, part.address, (uint8_t *)to + done, part.size);
		done += part.size;
	}
	return true;
}

bool buffers_write(struct buffer_list *list, const void *from, size_t size)
{
	if (size > list->left)
		return false;
	for (size_t done = 0; done < size;) {
		const struct guest_buffer part = take_part(list, size - done);

		if (from)
			device_dma_write(list->device, part.address, (const uint8_t *)from + done,
					 part.size);
		done += part.size;
	}
	return true;
}
