/*
 * The OpenCores VGA/LCD core, version 2, without its hardware cursors.
 *
 * A frame takes refresh_rate cycles whatever the timing registers say, and is read at its end.
 */
#include "peripheral/display.h"

enum { CTRL, STAT, HTIM, VTIM, HVLEN, VBARA, VBARB, REGISTER_COUNT };
/* The RTL has the cursor registers even when it is built without cursors. */
enum { C0XY = 0x30 / 4, C0BAR, C1XY = 0x70 / 4, C1BAR, CURSOR_REGISTERS = 4 };
enum { PALETTE_BASE = 0x800, PALETTES = 2, LONGEST_SIDE = 2048 };

enum vga_control {
	VIDEO_ON = 1 << 0,
	SWITCH_FRAME = 1 << 5,
	SWITCH_PALETTE = 1 << 6,
	DEPTH_SHIFT = 9,
	PSEUDO_COLOUR = 1 << 11,
};

enum vga_status {
	BUS_ERROR = 1 << 0,
	FRAME_ENDED = 1 << 4,
	LINE_ENDED = 1 << 5,
	FRAME_SWITCHED = 1 << 6,
	PALETTE_SWITCHED = 1 << 7,
	MASKABLE = 0xf0,
	ENABLE_SHIFT = 3, /* from each maskable flag down to its enable bit in CTRL */
	SECOND_FRAME = 1 << 16,
	SECOND_PALETTE = 1 << 17,
};

struct vga {
	struct display display;
	uint32_t registers[REGISTER_COUNT];
	uint32_t cursors[CURSOR_REGISTERS];
	uint32_t palettes[PALETTES * PALETTE_COLOURS];
	struct event frame_end, line_end;
};

static const struct bit_field control_fields[] = {
	{ "VEN", 0, 1 },   { "VIE", 1, 1 },   { "HIE", 2, 1 },	 { "VBSIE", 3, 1 },
	{ "CBSIE", 4, 1 }, { "VBSWE", 5, 1 }, { "CBSWE", 6, 1 }, { "VBL", 7, 2 },
	{ "CD", 9, 2 },	   { "PC", 11, 1 },   { "HSL", 12, 1 },	 { "VSL", 13, 1 },
	{ "CSL", 14, 1 },  { "BL", 15, 1 },   { .name = NULL },
};

static const struct bit_field status_fields[] = {
	{ "SINT", 0, 1 },  { "LUINT", 1, 1 },  { "VINT", 4, 1 },
	{ "HINT", 5, 1 },  { "VBSINT", 6, 1 }, { "CBSINT", 7, 1 },
	{ "AVMP", 16, 1 }, { "ACMP", 17, 1 },  { .name = NULL },
};

static const struct bit_field timing_fields[] = {
	{ "GATE", 0, 16 }, { "DELAY", 16, 8 }, { "SYNC", 24, 8 }, { .name = NULL }
};

static const struct device_register vga_registers[] = {
	WORD_REGISTER(CTRL, 0, UINT32_MAX, control_fields),
	WORD_REGISTER(STAT, 0, 0, status_fields),
	WORD_REGISTER(HTIM, 0, UINT32_MAX, timing_fields),
	WORD_REGISTER(VTIM, 0, UINT32_MAX, timing_fields),
	WORD_REGISTER(HVLEN, 0, UINT32_MAX, BIT_FIELDS({ "VLEN", 0, 16 }, { "HLEN", 16, 16 })),
	WORD_REGISTER(VBARA, 0, 0xfffffffc, NULL),
	WORD_REGISTER(VBARB, 0, 0xfffffffc, NULL),
	WORD_REGISTER(C0XY, 0, UINT32_MAX, NULL),
	WORD_REGISTER(C0BAR, 0, 0xfffff800, NULL),
	WORD_REGISTER(C1XY, 0, UINT32_MAX, NULL),
	WORD_REGISTER(C1BAR, 0, 0xfffff800, NULL),
	{ .name = NULL },
};

/* Programs for or1ksim do not set HTIM and VTIM, and give the size less 2 in HVLEN. */
static uint32_t visible_length(const struct vga *vga, uint32_t timing)
{
	if (vga->registers[HTIM] || vga->registers[VTIM])
		return (vga->registers[timing] & 0xffff) + 1;
	return (vga->registers[HVLEN] >> (timing == HTIM ? 16 : 0) & 0xffff) + 2;
}

/* False if the frame is not in memory. */
static bool scan_out(struct vga *vga)
{
	struct device *device = &vga->display.dev;
	uint32_t control = vga->registers[CTRL];
	uint32_t status = vga->registers[STAT];
	uint32_t address = vga->registers[status & SECOND_FRAME ? VBARB : VBARA];
	const uint32_t *palette = vga->palettes + (status & SECOND_PALETTE ? PALETTE_COLOURS : 0);
	uint32_t width = visible_length(vga, HTIM);
	uint32_t height = visible_length(vga, VTIM);
	struct picture *picture;

	if (width > LONGEST_SIDE || height > LONGEST_SIDE) {
		device_blame_guest(device, "the guest set a picture over 2048 pixels wide or high, "
					   "which is not shown");
		return true;
	}
	picture = display_begin(&vga->display, width, height, (control >> DEPTH_SHIFT & 3) + 1);
	if (!picture)
		return true;
	for (uint32_t i = 0; picture->format == PIXEL_INDEXED && i < PALETTE_COLOURS; i++)
		picture->palette[i] = control & PSEUDO_COLOUR ? palette[i] : i * 0x010101;
	if (!device_dma_read(device, address, picture->pixels, picture_pixel_bytes(picture)))
		return false;
	display_show(&vga->display);
	return true;
}

/* The end of a line is an event only while it would tell the guest something new. */
static void schedule_line_end(struct vga *vga)
{
	struct device *device = &vga->display.dev;
	uint64_t lines = max_u64((vga->registers[HVLEN] & 0xffff) + 1, visible_length(vga, VTIM));
	uint64_t cycles = max_u64(vga->display.frame_cycles / lines, 1);
	uint64_t to_frame_end = vga->frame_end.when - device->wiring->clock->now;

	if (!vga->line_end.scheduled && !(vga->registers[STAT] & LINE_ENDED))
		device_wake_after(device, &vga->line_end, (to_frame_end - 1) % cycles + 1);
}

/* Call after every change of state: updates the events and the interrupt line. */
static void update(struct vga *vga)
{
	struct device *device = &vga->display.dev;
	uint32_t control = vga->registers[CTRL];

	if (control & VIDEO_ON) {
		if (!vga->frame_end.scheduled)
			device_wake_after(device, &vga->frame_end, vga->display.frame_cycles);
		schedule_line_end(vga);
	} else {
		clock_cancel(device->wiring->clock, &vga->frame_end);
		clock_cancel(device->wiring->clock, &vga->line_end);
	}
	device_set_irq(device,
		       vga->registers[STAT] & (BUS_ERROR | (control << ENABLE_SHIFT & MASKABLE)));
}

static void switch_bank(struct vga *vga, uint32_t request, uint32_t bank)
{
	if (vga->registers[CTRL] & request)
		vga->registers[STAT] ^= bank;
	vga->registers[CTRL] &= ~request;
}

static void end_frame(void *self)
{
	struct vga *vga = self;

	if (!scan_out(vga)) {
		vga->registers[STAT] |= BUS_ERROR;
		device_blame_guest(self, "the guest's frame does not lie in memory");
	}
	/* The RTL signals both bank switches after each frame, even if none was asked for. */
	vga->registers[STAT] |= FRAME_ENDED | FRAME_SWITCHED | PALETTE_SWITCHED;
	switch_bank(vga, SWITCH_FRAME, SECOND_FRAME);
	switch_bank(vga, SWITCH_PALETTE, SECOND_PALETTE);
	clock_schedule(vga->display.dev.wiring->clock, &vga->frame_end,
		       vga->frame_end.when + vga->display.frame_cycles);
	/* Until the guest writes again, later frames change no register: they only draw. */
	vga->frame_end.only_shows = true;
	update(vga);
}

static void end_line(void *self)
{
	struct vga *vga = self;

	vga->registers[STAT] |= LINE_ENDED;
	update(vga);
}

/* NULL for an offset that has no register. */
static uint32_t *find_word(struct vga *vga, uint32_t offset)
{
	const struct device_register *entry = device_find_register(&vga->display.dev, offset);
	ptrdiff_t row = entry ? entry - vga_registers : 0;

	if (!entry)
		return NULL;
	return row < REGISTER_COUNT ? &vga->registers[row] : &vga->cursors[row - REGISTER_COUNT];
}

static uint32_t vga_read(void *self, uint32_t offset, enum width width)
{
	struct vga *vga = self;
	const uint32_t *word = find_word(vga, offset);

	(void)width;
	if (offset >= PALETTE_BASE)
		return vga->palettes[(offset - PALETTE_BASE) / 4];
	return word ? *word : 0;
}

/* The core's RTL clears the flags that are written as 1. On or1ksim a 0 clears them all. */
static void vga_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct vga *vga = self;
	uint32_t *word = find_word(vga, offset);
	uint32_t cleared = !value && device_follows_or1ksim(&vga->display.dev) ? UINT32_MAX : value;

	(void)width;
	vga->frame_end.only_shows = false;
	if (offset >= PALETTE_BASE)
		vga->palettes[(offset - PALETTE_BASE) / 4] = value & 0xffffff;
	else if (offset / 4 == STAT)
		vga->registers[STAT] &= ~(cleared & (MASKABLE | BUS_ERROR));
	else if (word)
		register_store(word, device_find_register(&vga->display.dev, offset), value);
	if (!(vga->registers[CTRL] & VIDEO_ON))
		vga->registers[STAT] &= ~(uint32_t)(SECOND_FRAME | SECOND_PALETTE);
	update(vga);
}

static void vga_restored(void *self)
{
	((struct vga *)self)->frame_end.only_shows = false;
}

static void vga_drain(void *self)
{
	struct vga *vga = self;

	if (vga->registers[CTRL] & VIDEO_ON)
		scan_out(vga);
}

static bool vga_open(void *self, const struct section *section, struct error *err)
{
	struct vga *vga = self;

	(void)section;
	vga->frame_end = (struct event){ .fire = end_frame, .self = vga };
	vga->line_end = (struct event){ .fire = end_line, .self = vga };
	return display_open(&vga->display, "vga_out", err);
}

static const struct field vga_saved[] = {
	ARRAY_FIELD(struct vga, registers), ARRAY_FIELD(struct vga, cursors),
	ARRAY_FIELD(struct vga, palettes),  EVENT_FIELD(struct vga, frame_end),
	EVENT_FIELD(struct vga, line_end),  { .name = NULL },
};

const struct device_type vga_type = {
	.section = { .name = "vga", .repetition = SECTION_ADDS, .keys = KEYS(DISPLAY_KEYS) },
	.size = sizeof(struct vga),
	.span = PALETTE_BASE + 4 * PALETTES * PALETTE_COLOURS,
	.widths = WIDTH_32,
	.registers = vga_registers,
	.node = { .name = "display", .compatible = NAMES("opencores,ocfb") },
	.open = vga_open,
	.close = display_close,
	.read = vga_read,
	.write = vga_write,
	.saved = vga_saved,
	.restored = vga_restored,
	.drain = vga_drain,
	.take_input = display_take_input,
	.interrupts_on_input = display_interrupts_on_input,
};
