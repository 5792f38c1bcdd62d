/* A file's bytes, and the segments that a reader finds in them. */
#ifndef SUPPORT_IMAGE_CONTENTS_H
#define SUPPORT_IMAGE_CONTENTS_H

#include "support/base/bytes.h"
#include "support/image/image.h"

struct contents {
	char *name; /* for messages */
	uint8_t *bytes;
	size_t size;
	bool borrowed;	  /* the bytes are another's to free */
	uint8_t *decoded; /* what unpacked segments, or COFF's short names, point into */
	struct segment *segments;
	size_t segment_count, segment_capacity;
	struct bytes parts; /* of struct segment, if they differ from the segments */
	struct entry_point entry;
};

/* Both copy the file, so that rebuilding it during a run changes nothing. */
bool contents_read(struct contents *contents, const char *path, struct error *err);
bool contents_copy(struct contents *contents, const void *bytes, size_t size, const char *name,
		   struct error *err);
void contents_free(struct contents *contents);

/* Ignores an empty segment and refuses one that leaves the address space. */
bool contents_add_segment(struct contents *contents, uint64_t address, const uint8_t *data,
			  uint64_t file_size, uint64_t memory_size, struct error *err);

#endif
