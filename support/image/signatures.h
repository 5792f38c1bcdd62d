/* Functions' parameter and result types from DWARF, in just enough detail to spot allocators. */
#ifndef SUPPORT_IMAGE_SIGNATURES_H
#define SUPPORT_IMAGE_SIGNATURES_H

#include "support/base/vector.h"
#include "support/image/image.h"

enum value_class {
	CLASS_NOTHING,
	CLASS_VOID_POINTER,
	CLASS_OTHER_POINTER,
	CLASS_SIZE, /* a size_t, or an integer that is named like a size */
	CLASS_OTHER,
};

enum { SIGNATURE_PARAMETERS = 3 };

struct signature {
	uint32_t address;
	enum value_class result;
	uint32_t parameter_count;
	enum value_class parameters[SIGNATURE_PARAMETERS];
};

struct signatures {
	VECTOR_MEMBERS(struct signature);
};

/* Adds each function that has few parameters and is nowhere inlined. False without memory. */
bool image_signatures(struct image *image, struct signatures *signatures);

#endif
