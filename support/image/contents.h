/* The bytes of a program file, and the segments that the reader of its format finds in them. */
#ifndef SUPPORT_IMAGE_CONTENTS_H
#define SUPPORT_IMAGE_CONTENTS_H

#include "support/base/vector.h"
#include "support/image/image.h"

struct contents {
	char *name; /* for messages */
	uint8_t *bytes;
	size_t size;
	bool may_be_dynamic; /* it is read for its names, and will not be loaded */
	bool borrowed;	     /* the bytes belong to another image */
	uint8_t *decoded;    /* what unpacked segments, or COFF's short names, point into */
	VECTOR(struct segment) segments;
	VECTOR(struct segment) parts; /* see image_parts; empty if they are the segments */
	struct entry_point entry;
};

/* The file is copied, so that rebuilding it during a run changes nothing. */
bool contents_read(struct contents *contents, const char *path, struct error *err);
bool contents_copy(struct contents *contents, const void *bytes, size_t size, const char *name,
		   struct error *err);
void contents_free(struct contents *contents);

/* Fails unless the file has `size` bytes at `offset`. `what` names those bytes in the message. */
bool contents_check_extent(const struct contents *contents, const char *what, uint64_t offset,
			   uint64_t size, struct error *err);

/* Ignores an empty segment and refuses one that leaves the address space. */
bool contents_add_segment(struct contents *contents, uint64_t address, const uint8_t *data,
			  uint64_t file_size, uint64_t memory_size, struct error *err);

#endif
