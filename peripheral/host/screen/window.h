/* A window on the host's desktop, through SDL2, which is loaded when the first one opens. */
#ifndef PERIPHERAL_HOST_SCREEN_WINDOW_H
#define PERIPHERAL_HOST_SCREEN_WINDOW_H

#include "peripheral/host/screen/picture.h"
#include "support/base/error.h"

struct window;

/* NULL, with the reason, if there is no SDL2 or no display. */
struct window *window_open(const char *title, const struct picture *first, struct error *err);
void window_close(struct window *window);

/* The window takes the picture's size. */
void window_show(struct window *window, const struct picture *picture);

struct window_events {
	bool closed;  /* by the user */
	bool exposed; /* it needs its picture again */
};

/* What has happened since the last call. Keys are kept for window_take_keys. */
struct window_events window_poll(struct window *window);

/* Up to `size` bytes of scan code set 1. */
size_t window_take_keys(struct window *window, uint8_t *codes, size_t size);

#endif
