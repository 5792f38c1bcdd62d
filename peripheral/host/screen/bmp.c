#include "peripheral/host/screen/bmp.h"

enum { FILE_HEADER_BYTES = 14, INFO_HEADER_BYTES = 40, PIXELS_A_METRE = 2835 };

static void put_little_endian(FILE *out, uint32_t value, uint32_t bytes)
{
	for (; bytes; bytes--, value >>= 8)
		putc_unlocked((int)(value & 0xff), out);
}

bool bmp_write(const void *content, FILE *out, struct error *err)
{
	const struct picture *picture = content;
	bool indexed = picture->format == PIXEL_INDEXED;
	uint32_t depth = indexed ? 1 : 3;
	uint32_t colours = indexed ? PALETTE_COLOURS : 0;
	uint32_t padding = -(picture->width * depth) % 4;
	uint32_t start = FILE_HEADER_BYTES + INFO_HEADER_BYTES + 4 * colours;
	uint32_t size = (picture->width * depth + padding) * picture->height;
	uint32_t planes_and_bits = 1 | 8 * depth << 16;
	/* clang-format off */
	const uint32_t header[] = {
		start + size, 0, start,
		INFO_HEADER_BYTES, picture->width, picture->height, planes_and_bits, 0, size,
		PIXELS_A_METRE, PIXELS_A_METRE, colours, 0,
	};
	/* clang-format on */

	(void)err;
	fputs("BM", out);
	for (size_t i = 0; i < ARRAY_LENGTH(header); i++)
		put_little_endian(out, header[i], 4);
	for (uint32_t i = 0; i < colours; i++)
		put_little_endian(out, picture->palette[i], 4);
	for (uint32_t y = picture->height; y--;) {
		if (indexed)
			fwrite(picture->pixels + (size_t)y * picture->width, 1, picture->width,
			       out);
		for (uint32_t x = 0; !indexed && x < picture->width; x++)
			put_little_endian(out, picture_colour(picture, x, y), depth);
		put_little_endian(out, 0, padding);
	}
	return true;
}
