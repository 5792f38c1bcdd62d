/* Checksummed zstd frames, of which every record of a recording consists. */
#ifndef SUPPORT_TRACE_FRAME_H
#define SUPPORT_TRACE_FRAME_H

#include <stdbool.h>
#include <stddef.h>

#include "support/base/bytes.h"

/* The library's working memory, kept between frames. Zero-initialised is ready. */
struct frame_codec {
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *decompressor;
	bool was_random; /* the last long frame kept most of its size */
};

enum frame_content {
	FRAME_TRACE,
	FRAME_CONTROL_FLOW, /* of a recording without addresses, which leaves time to pack harder */
	FRAME_IMAGE,
};

/* Appends one frame. Only memory can run out, which shows as `to->failed`. */
void frame_pack(struct frame_codec *codec, struct bytes *to, const void *data, size_t size,
		enum frame_content content);

/*
 * Replaces `to` with the content of the cursor's next frame. False if that is damaged or larger
 * than `limit`, or, with `to->failed`, if memory ran out.
 */
bool frame_unpack(struct frame_codec *codec, struct cursor *from, struct bytes *to, size_t limit);

void frame_codec_free(struct frame_codec *codec);

#endif
