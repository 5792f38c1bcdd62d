/* What an ELF file still tells of how it was compiled and linked, through libelf and libdw. */
#ifndef SUPPORT_IMAGE_LINKAGE_H
#define SUPPORT_IMAGE_LINKAGE_H

#include "support/base/bytes.h"
#include "support/image/image.h"

struct Elf;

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
	bool has_own_section; /* its unit had -ffunction-sections or -fdata-sections, as befits it
			       */
};

/* Zero-initialised is empty. Both lists are in order of address. */
struct linkage {
	struct bytes sections, definitions;
};

/* Both fill an empty linkage, and fail only without memory. */
bool linkage_read(struct Elf *elf, struct linkage *linkage);
bool image_linkage(struct image *image, struct linkage *linkage);
void linkage_free(struct linkage *linkage);

static inline const struct linked_section *linkage_sections(const struct linkage *linkage,
							    size_t *count)
{
	*count = linkage->sections.size / sizeof(struct linked_section);
	return (const void *)linkage->sections.data;
}

static inline const struct definition *linkage_definitions(const struct linkage *linkage,
							   size_t *count)
{
	*count = linkage->definitions.size / sizeof(struct definition);
	return (const void *)linkage->definitions.data;
}

/* NULL for assembly, and for what was compiled without -g. */
const struct definition *linkage_definition_at(const struct linkage *linkage, uint32_t address);

#endif
