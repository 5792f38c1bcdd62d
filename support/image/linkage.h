/* What an ELF file still tells of how it was compiled and linked, through libelf and libdw. */
#ifndef SUPPORT_IMAGE_LINKAGE_H
#define SUPPORT_IMAGE_LINKAGE_H

#include "support/base/vector.h"
#include "support/image/image.h"

/* An output section that takes memory. */
struct linked_section {
	uint32_t address, size, alignment;
	bool writable, has_contents;
	const char *name; /* lasts as long as the image */
};

/* A function or variable that a compiler described. */
struct definition {
	uint32_t address;
	bool is_function;
	bool has_own_section; /* was compiled with -ffunction-sections or -fdata-sections */
	uint32_t alignment;   /* that the source asked for, or 0 */
	const char *name;     /* its linkage name, without a suffix; or NULL */
};

/* Zero-initialised is empty. Both lists are in order of address. */
struct linkage {
	VECTOR(struct linked_section) sections;
	VECTOR(struct definition) definitions;
};

/* Fills an empty linkage, and fails only without memory. */
bool image_linkage(struct image *image, struct linkage *linkage);

/* The same without the definitions, which take a walk of all the debugging information. */
bool image_linked_sections(struct image *image, struct linkage *linkage);
void linkage_free(struct linkage *linkage);

/* NULL for assembly, and for what was compiled without -g. */
const struct definition *linkage_definition_at(const struct linkage *linkage, uint32_t address);

#endif
