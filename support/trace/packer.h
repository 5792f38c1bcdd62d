/* Compresses records and writes them, chunks on a thread of their own. */
#ifndef SUPPORT_TRACE_PACKER_H
#define SUPPORT_TRACE_PACKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "support/trace/format.h"
#include "support/trace/frame.h"
#include "support/trace/writer.h"

/* Set `sink`, and zero the rest. */
struct packer {
	struct byte_sink sink;
	atomic_bool failed; /* for lack of memory */
	bool busy;
	pthread_t thread; /* owns the rest while `busy` */
	struct frame_codec codec;
	struct bytes parts[PART_COUNT], record;
};

/* These write at once, after any chunk before them. The first empties its part. */
void packer_write_part(struct packer *packer, enum record_kind kind, struct bytes *part);
void packer_write_image(struct packer *packer, const void *image, size_t size);

/* Takes the parts, and leaves empty ones. */
void packer_start_chunk(struct packer *packer, struct bytes parts[PART_COUNT]);

void packer_wait(struct packer *packer);
void packer_free(struct packer *packer);

#endif
