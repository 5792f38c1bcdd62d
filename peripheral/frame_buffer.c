/* or1ksim's simple frame buffer: 640 by 480 palette indexes, with a camera overlay. */
#include <string.h>

#include "peripheral/display.h"

enum { CTRL, BUFADDR, CAMBUFADDR, CAMPOS, REGISTER_COUNT };
enum { ENABLED = 1, OVERLAY = 2, FRAME_COUNT_SHIFT = 24, FRAME_COUNT_MASK = 0x7f };
enum { WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT, WRAP_BYTES = 512 << 10 };
enum { CAMERA_WIDTH = 352, CAMERA_HEIGHT = 288, PALETTE_BASE = 0x400 };

enum { REFRESHES_WATCHED = 3 };

#define NOT_REFRESHED_YET (1U << 31)

struct frame_buffer {
	struct display display;
	uint32_t registers[REGISTER_COUNT];
	uint32_t palette[PALETTE_COLOURS];
	uint8_t watched; /* refreshes left during which the guest counts as polling CTRL */
	struct event refresh;
};

static const struct device_register frame_buffer_registers[] = {
	WORD_REGISTER(CTRL, NOT_REFRESHED_YET, ENABLED | OVERLAY,
		      BIT_FIELDS({ "ENABLE", 0, 1 }, { "CAMERA", 1, 1 }, { "FRAME", 24, 7 },
				 { "FIRST", 31, 1 })),
	WORD_REGISTER(BUFADDR, 0, UINT32_MAX, NULL),
	WORD_REGISTER(CAMBUFADDR, 0, UINT32_MAX, NULL),
	WORD_REGISTER(CAMPOS, 0, UINT32_MAX, NULL),
	{ .name = NULL },
};

static bool fetch_indexes(struct frame_buffer *fb, uint8_t *to)
{
	uint32_t address = fb->registers[BUFADDR];
	size_t first = min_u64(PIXELS, WRAP_BYTES - address % WRAP_BYTES);

	return device_dma_read(&fb->display.dev, address, to, first) &&
	       device_dma_read(&fb->display.dev, address - address % WRAP_BYTES, to + first,
			       PIXELS - first);
}

static bool overlay_camera(struct frame_buffer *fb, uint8_t *pixels)
{
	uint32_t left = fb->registers[CAMPOS] % WIDTH;
	uint32_t top = fb->registers[CAMPOS] / WIDTH;
	uint8_t row[PIXEL_RGB565 * CAMERA_WIDTH];

	for (uint32_t y = 0; y < CAMERA_HEIGHT && top + y < HEIGHT; y++) {
		uint8_t *to = pixels + PIXEL_RGB565 * ((size_t)(top + y) * WIDTH + left);

		if (!device_dma_read(&fb->display.dev, fb->registers[CAMBUFADDR] + y * sizeof(row),
				     row, sizeof(row)))
			return false;
		/* The two pixels of each word are swapped. */
		for (size_t x = 0; x < CAMERA_WIDTH && left + x < WIDTH; x++)
			memcpy(to + PIXEL_RGB565 * x, row + PIXEL_RGB565 * (x ^ 1), PIXEL_RGB565);
	}
	return true;
}

static bool compose(struct frame_buffer *fb, struct picture *picture)
{
	if (!fetch_indexes(fb, picture->pixels))
		return false;
	if (picture->format == PIXEL_INDEXED) {
		for (uint32_t i = 0; i < PALETTE_COLOURS; i++)
			picture->palette[i] = colour_from_rgb565(fb->palette[i]);
		return true;
	}
	/* Goes backwards, so that no palette index is overwritten before it is used. */
	for (size_t i = PIXELS; i--;)
		store_be16(picture->pixels + PIXEL_RGB565 * i, fb->palette[picture->pixels[i]]);
	return overlay_camera(fb, picture->pixels);
}

static void scan_out(void *self)
{
	struct frame_buffer *fb = self;
	enum pixel_format format = fb->registers[CTRL] & OVERLAY ? PIXEL_RGB565 : PIXEL_INDEXED;
	struct picture *picture = fb->registers[CTRL] & ENABLED
					  ? display_begin(&fb->display, WIDTH, HEIGHT, format)
					  : NULL;

	if (picture && compose(fb, picture))
		display_show(&fb->display);
	else if (picture)
		device_blame_guest(self, "the guest's frame does not lie in memory");
}

/*
 * Refreshes fall on multiples of the period since reset, so they need no events while the display
 * is off and the guest does not poll the frame count.
 */
static void schedule_refresh(void *self)
{
	struct frame_buffer *fb = self;
	struct device *device = &fb->display.dev;
	uint64_t period = fb->display.frame_cycles;

	fb->refresh.only_shows = !fb->watched;
	if (!(fb->registers[CTRL] & ENABLED) && !fb->watched)
		clock_cancel(device->wiring->clock, &fb->refresh);
	else if (!fb->refresh.scheduled)
		device_wake_after(device, &fb->refresh,
				  period - device->wiring->clock->now % period);
}

static void refresh(void *self)
{
	struct frame_buffer *fb = self;

	scan_out(fb);
	fb->watched -= fb->watched != 0;
	schedule_refresh(fb);
}

static uint32_t frame_buffer_peek(const void *self, uint32_t offset, enum width width)
{
	const struct frame_buffer *fb = self;
	uint64_t frames = fb->display.dev.wiring->clock->now / fb->display.frame_cycles;

	(void)width;
	if (offset >= PALETTE_BASE)
		return fb->palette[(offset - PALETTE_BASE) / 4];
	if (offset / 4 == CTRL)
		return fb->registers[CTRL] | (frames ? 0 : NOT_REFRESHED_YET) |
		       (uint32_t)(frames & FRAME_COUNT_MASK) << FRAME_COUNT_SHIFT;
	return offset / 4 < REGISTER_COUNT ? fb->registers[offset / 4] : 0;
}

static uint32_t frame_buffer_read(void *self, uint32_t offset, enum width width)
{
	struct frame_buffer *fb = self;

	if (offset / 4 == CTRL)
		fb->watched = REFRESHES_WATCHED;
	schedule_refresh(fb);
	return frame_buffer_peek(fb, offset, width);
}

static void frame_buffer_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct frame_buffer *fb = self;

	(void)width;
	if (offset >= PALETTE_BASE)
		fb->palette[(offset - PALETTE_BASE) / 4] = value;
	else if (offset / 4 < REGISTER_COUNT)
		register_store(&fb->registers[offset / 4], &frame_buffer_registers[offset / 4],
			       value);
	schedule_refresh(fb);
}

static bool frame_buffer_open(void *self, const struct section *section, struct error *err)
{
	struct frame_buffer *fb = self;

	(void)section;
	for (uint32_t i = 0; i < PALETTE_COLOURS; i++)
		fb->palette[i] = i * 0x010101;
	fb->refresh = (struct event){ .fire = refresh, .self = fb };
	return display_open(&fb->display, "fb_out", err);
}

static const struct field frame_buffer_saved[] = {
	ARRAY_FIELD(struct frame_buffer, registers),
	ARRAY_FIELD(struct frame_buffer, palette),
	FIELD(struct frame_buffer, watched),
	EVENT_FIELD(struct frame_buffer, refresh),
	{ .name = NULL },
};

const struct device_type frame_buffer_type = {
	.section = { .name = "fb", .repetition = SECTION_ADDS, .keys = KEYS(DISPLAY_KEYS) },
	.size = sizeof(struct frame_buffer),
	.span = PALETTE_BASE + 4 * PALETTE_COLOURS,
	.widths = WIDTH_32,
	.registers = frame_buffer_registers,
	.open = frame_buffer_open,
	.close = display_close,
	.read = frame_buffer_read,
	.write = frame_buffer_write,
	.peek = frame_buffer_peek,
	.saved = frame_buffer_saved,
	.restored = schedule_refresh,
	.drain = scan_out,
	.take_input = display_take_input,
	.interrupts_on_input = display_interrupts_on_input,
};
