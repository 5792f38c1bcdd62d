/* The writer's last stage: compresses records and writes them, chunks in the background. */
#ifndef SUPPORT_TRACE_PACKER_H
#define SUPPORT_TRACE_PACKER_H

#include <stdatomic.h>

#include "support/base/worker_pool.h"
#include "support/trace/format.h"
#include "support/trace/frame.h"
#include "support/trace/writer.h"

/* Set `sink` and `content`, and zero the rest. */
struct packer {
	struct byte_sink sink;
	enum frame_content content; /* of all records but the image */
	atomic_bool failed;	    /* for lack of memory */
	struct worker worker;	    /* owns the rest while it is busy */
	struct frame_codec codec;
	struct bytes parts[PART_COUNT], record;
};

/* Waits for any chunk under way, and returns the empty parts, to be filled for the next record. */
struct bytes *packer_parts(struct packer *packer);

/* These two write a record at once: the first of the parts, or an image. */
void packer_write_part(struct packer *packer, enum record_kind kind);
void packer_write_image(struct packer *packer, const void *image, size_t size);

/* Starts writing the parts as a chunk, in the background. */
void packer_start_chunk(struct packer *packer);

void packer_free(struct packer *packer);

#endif
