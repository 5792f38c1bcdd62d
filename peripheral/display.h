/* What the VGA core and the frame buffer share: frames out to a screen, and its keys in. */
#ifndef PERIPHERAL_DISPLAY_H
#define PERIPHERAL_DISPLAY_H

#include "peripheral/device.h"
#include "peripheral/host/screen/screen.h"

/* clang-format off */
#define DISPLAY_KEYS \
	DEVICE_KEYS, \
	{ NUMBER_KEY("refresh_rate", 0, 0, UINT32_MAX) }, \
	{ TEXT_KEY("txfile"), .alias = "filename" }, \
	{ WORD_KEY("display", SCREEN_AUTO, display_choices) }
/* clang-format on */

extern const char *const display_choices[];

/* A display model's structure begins with this. */
struct display {
	struct device dev;
	uint64_t frame_cycles;
	struct device *keyboard; /* or NULL */
	struct picture *picture; /* the one being drawn; not saved */
	size_t room;		 /* the bytes allocated for it */
};

bool display_open(struct display *display, const char *default_prefix, struct error *err);

/* Starts a picture with a zeroed palette, for the caller to fill in. NULL if out of memory. */
struct picture *display_begin(struct display *display, uint32_t width, uint32_t height,
			      enum pixel_format format);
void display_show(struct display *display);

/* Callbacks that a display device puts in its struct device_type. */
void display_close(void *self);
void display_take_input(void *self);
bool display_interrupts_on_input(const void *self);

#endif
