/* A virtio entropy source (VIRTIO 1.2, section 5.4). Its bytes follow from a seed. */
#include "peripheral/virtio/virtio.h"

enum { ENTROPY_DEVICE = 4, MOST_BYTES = 4096 };

struct virtio_entropy {
	struct virtio virtio;
	uint64_t state;
};

/* SplitMix64, by Steele, Lea and Flood. */
static uint64_t next_word(uint64_t *state)
{
	uint64_t word = *state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

static void entropy_serve(void *self, uint32_t queue, struct virtio_request *request)
{
	struct virtio_entropy *entropy = self;
	const size_t size = min_u64(request->writable.left, MOST_BYTES);
	uint8_t bytes[MOST_BYTES];

	(void)queue;
	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		store_le64(bytes + at, next_word(&entropy->state));
	buffers_write(&request->writable, bytes, size);
}

static bool entropy_open(void *self, const struct section *section, struct error *err)
{
	static const struct virtio_model model = { ENTROPY_DEVICE, 1, .serve = entropy_serve };
	struct virtio_entropy *entropy = self;

	(void)err;
	virtio_open(&entropy->virtio, &model);
	entropy->state = section_u32(section, "seed");
	return true;
}

const struct device_type virtio_entropy_type = {
	VIRTIO_DEVICE,
	.section = { .name = "virtio_rng",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, { NUMBER_KEY("seed", 1, 0, UINT32_MAX) }) },
	.size = sizeof(struct virtio_entropy),
	.open = entropy_open,
	.retained = (const struct field[]){ FIELD(struct virtio_entropy, state), { .name = NULL } },
};
