/* Compress a text at four levels and get it back, with zlib or (USE_ZSTD) Zstandard. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

EMBED(text, "text");

/* pack and unpack return the size of the result, for which there are `room` bytes. */
#ifdef USE_ZSTD
#include "zstd.h"
#define pack ZSTD_compress
#define unpack ZSTD_decompress
#else
#include "zlib.h"

static size_t pack(void *to, uLong room, const void *from, size_t size, int level)
{
	CHECK(compress2(to, &room, from, size, level) == Z_OK);
	return room;
}

static size_t unpack(void *to, uLong room, const void *from, size_t size)
{
	CHECK(uncompress(to, &room, from, size) == Z_OK);
	return room;
}
#endif

int main(void)
{
	static const int levels[] = { 1, 3, 6, 9 };
	size_t size = text_end - text;
	unsigned char *packed = malloc(size), *copy = malloc(size);

	CHECK(packed && copy);
	for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
		size_t packed_size = pack(packed, size, text, size, levels[i]);

		CHECK(packed_size < size);
		CHECK(unpack(copy, size, packed, packed_size) == size && !memcmp(copy, text, size));
		digest(packed, packed_size);
		printf("level %d: %zu -> %zu bytes\n", levels[i], size, packed_size);
	}
	return 0;
}
