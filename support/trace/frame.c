#include "support/trace/frame.h"

#include <zstd.h>

/*
 * Level 1 is the fastest that codes literals by their frequency. An image gets shorter matches than
 * that level's default: its debugging information is full of them, and for a kernel is most of the
 * recording.
 */
static void tune(ZSTD_CCtx *compressor, enum frame_content content)
{
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, content == FRAME_IMAGE ? 5 : 7);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, content == FRAME_IMAGE ? 16 : 13);
}

void frame_pack(struct frame_codec *codec, struct bytes *to, const void *data, size_t size,
		enum frame_content content)
{
	size_t bound = ZSTD_compressBound(size);
	uint8_t *room = bytes_reserve(to, bound);
	size_t packed;

	if (!codec->compressor)
		codec->compressor = ZSTD_createCCtx();
	if (!room || !codec->compressor) {
		to->failed = true;
		return;
	}
	tune(codec->compressor, content);
	packed = ZSTD_compress2(codec->compressor, room, bound, data, size);
	if (ZSTD_isError(packed))
		to->failed = true;
	else
		to->size += packed;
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
