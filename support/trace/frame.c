#include "support/trace/frame.h"

#include <zstd.h>

/* Level 1 is the fastest that codes literals by their frequency, and the next one down does not. */
enum { CODED_LITERALS = 1, RAW_LITERALS = -1 };

enum {
	SAMPLE_BYTES = 16 << 10,
	SAMPLES = 12,
	LEAST_SAMPLED_BYTES = 8 * SAMPLES * SAMPLE_BYTES,
	LEAST_GAIN = 24, /* coding the literals must save one part in this many */
};

/*
 * An image gets shorter matches than the level's default: its debugging information is full of
 * them, and for a kernel is most of the recording.
 */
static void tune(ZSTD_CCtx *compressor, enum frame_content content, int level)
{
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, 20);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, content == FRAME_TRACE ? 7 : 5);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, content == FRAME_TRACE ? 14 : 16);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_strategy,
			       content == FRAME_CONTROL_FLOW ? ZSTD_dfast : ZSTD_fast);
}

/* The packed size of a sample of the data. `room` holds the bound for all of it. */
static size_t try_level(ZSTD_CCtx *compressor, uint8_t *room, const uint8_t *data, size_t size,
			int level)
{
	size_t total = 0;

	tune(compressor, FRAME_TRACE, level);
	for (size_t i = 0; i < SAMPLES; i++)
		total += ZSTD_compress2(compressor, room, size, data + size / SAMPLES * i,
					SAMPLE_BYTES);
	return total;
}

/* Coding literals takes up to two thirds of the time, and gains nothing on random addresses. */
static int choose_level(ZSTD_CCtx *compressor, uint8_t *room, const void *data, size_t size)
{
	size_t coded = try_level(compressor, room, data, size, CODED_LITERALS);
	size_t raw = try_level(compressor, room, data, size, RAW_LITERALS);

	return raw < coded + coded / LEAST_GAIN ? RAW_LITERALS : CODED_LITERALS;
}

void frame_pack(struct frame_codec *codec, struct bytes *to, const void *data, size_t size,
		enum frame_content content)
{
	size_t bound = ZSTD_compressBound(size);
	uint8_t *room = bytes_reserve(to, bound);
	bool is_long = content == FRAME_TRACE && size >= LEAST_SAMPLED_BYTES;
	size_t packed;

	if (!codec->compressor)
		codec->compressor = ZSTD_createCCtx();
	if (!room || !codec->compressor) {
		to->failed = true;
		return;
	}
	tune(codec->compressor, content,
	     is_long && codec->was_random ? choose_level(codec->compressor, room, data, size)
					  : CODED_LITERALS);
	packed = ZSTD_compress2(codec->compressor, room, bound, data, size);
	if (ZSTD_isError(packed))
		to->failed = true;
	else
		to->size += packed;
	if (is_long)
		codec->was_random = packed > size / 3 * 2;
}

bool frame_unpack(struct frame_codec *codec, struct cursor *from, struct bytes *to, size_t limit)
{
	size_t packed = ZSTD_findFrameCompressedSize(from->at, from->left);
	uint64_t size = ZSTD_getFrameContentSize(from->at, from->left);

	to->size = 0;
	/* The library reports an unknown size as a huge one. */
	if (ZSTD_isError(packed) || size > limit)
		return false;
	if (!codec->decompressor)
		codec->decompressor = ZSTD_createDCtx();
	if (!codec->decompressor || !bytes_reserve(to, size)) {
		to->failed = true;
		return false;
	}
	if (ZSTD_decompressDCtx(codec->decompressor, to->data, size, cursor_take(from, packed),
				packed) != size)
		return false;
	to->size = size;
	return true;
}

void frame_codec_free(struct frame_codec *codec)
{
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	*codec = (struct frame_codec){ 0 };
}
