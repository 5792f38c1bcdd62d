/* An ELF file's sections with their bytes, for comparing with the code that ran. */
#ifndef SUPPORT_IMAGE_CODE_H
#define SUPPORT_IMAGE_CODE_H

#include "support/image/image.h"

struct Elf;

/* The caller frees the array; the bytes last as long as `elf`. NULL if there are none. */
struct code_section *code_sections_read(struct Elf *elf, size_t *count);

/* The name of the section's own function at this address, or NULL. Slow. */
const char *code_section_function(struct Elf *elf, const struct code_section *section,
				  uint32_t address);

#endif
