/* One frame, as a display device hands it to its screen. */
#ifndef PERIPHERAL_HOST_SCREEN_PICTURE_H
#define PERIPHERAL_HOST_SCREEN_PICTURE_H

#include <stddef.h>
#include <stdint.h>

#include "support/base/bits.h"

/* Each value is also the size of a pixel, whose bytes are in the guest's order. */
enum pixel_format { PIXEL_INDEXED = 1, PIXEL_RGB565, PIXEL_RGB, PIXEL_XRGB };

enum { PALETTE_COLOURS = 256 };

/* A colour is 0xRRGGBB. */
struct picture {
	uint32_t width, height;
	enum pixel_format format;
	uint32_t palette[PALETTE_COLOURS]; /* zeros, unless it is indexed */
	uint8_t pixels[];		   /* row by row from the top, with no padding */
};

static inline size_t picture_pixel_bytes(const struct picture *picture)
{
	return (size_t)picture->width * picture->height * picture->format;
}

static inline uint32_t colour_from_rgb565(uint32_t pixel)
{
	uint32_t red = pixel >> 11 & 0x1f, green = pixel >> 5 & 0x3f, blue = pixel & 0x1f;

	return (red << 3 | red >> 2) << 16 | (green << 2 | green >> 4) << 8 | blue << 3 | blue >> 2;
}

static inline uint32_t picture_colour(const struct picture *picture, uint32_t x, uint32_t y)
{
	const uint8_t *pixel = picture->pixels + ((size_t)y * picture->width + x) * picture->format;

	if (picture->format == PIXEL_INDEXED)
		return picture->palette[*pixel];
	if (picture->format == PIXEL_RGB565)
		return colour_from_rgb565(load_be16(pixel));
	pixel += picture->format - PIXEL_RGB;
	return (uint32_t)pixel[0] << 16 | load_be16(pixel + 1);
}

#endif
