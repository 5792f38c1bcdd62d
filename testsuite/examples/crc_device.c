/*
 * A device for `section plugin`: an engine that computes the CRC-32 of a buffer by DMA. Writing
 * LENGTH starts it. It takes a cycle a byte, then interrupts until RESULT is read.
 */
#include <orrery_device.h>

enum { SOURCE = 0, LENGTH = 4, STATUS = 8, RESULT = 12, SPAN = 16 };
enum { BUSY = 1, DONE = 2, MAX_LENGTH = 4096 };

struct engine {
	uint32_t source, length, status, result;
};

static uint32_t peek(const struct orrery_device *device, uint32_t offset, uint32_t size)
{
	const struct engine *engine = device->state;
	const uint32_t words[] = { engine->source, engine->length, engine->status, engine->result };

	return words[offset / size];
}

static void after_read(struct orrery_device *device, uint32_t offset, uint32_t size)
{
	struct engine *engine = device->state;

	(void)size;
	if (offset == RESULT) {
		engine->status &= ~(uint32_t)DONE;
		device->set_interrupt(device, false);
	}
}

static void write_register(struct orrery_device *device, uint32_t offset, uint32_t size,
			   uint32_t value)
{
	struct engine *engine = device->state;

	(void)size;
	if (engine->status & BUSY) {
		device->blame_guest(device, "the guest wrote to the engine while it was busy");
	} else if (offset == SOURCE) {
		engine->source = value;
	} else if (offset == LENGTH) {
		engine->length = value;
		engine->status = BUSY;
		device->wake_after(device, value);
	}
}

static void wake(struct orrery_device *device)
{
	struct engine *engine = device->state;
	uint8_t bytes[MAX_LENGTH];
	uint32_t crc = UINT32_MAX;

	if (engine->length <= MAX_LENGTH &&
	    device->read_memory(device, engine->source, bytes, engine->length)) {
		for (uint32_t bit = 0; bit < 8 * engine->length; bit++)
			crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
	} else {
		device->blame_guest(device, "the buffer is too long, or is not in memory");
	}
	engine->result = ~crc;
	engine->status = DONE;
	device->set_interrupt(device, true);
}

static const struct orrery_register registers[] = {
	{ "SOURCE", SOURCE }, { "LENGTH", LENGTH }, { "STATUS", STATUS },
	{ "RESULT", RESULT }, { NULL, 0 },
};

const struct orrery_device_model orrery_device_model = {
	.version = ORRERY_DEVICE_VERSION,
	.name = "crc",
	.span = SPAN,
	.sizes = 4,
	.state_size = sizeof(struct engine),
	.peek = peek,
	.write = write_register,
	.registers = registers,
	.compatible = "example,crc",
	.after_read = after_read,
	.wake = wake,
};
