/* Executables of the or32-coff tools, which came before OpenRISC had ELF. */
#ifndef SUPPORT_IMAGE_COFF_H
#define SUPPORT_IMAGE_COFF_H

#include "support/image/contents.h"
#include "support/image/symbols.h"

bool coff_recognise(const struct contents *contents);
bool coff_load(struct contents *contents, struct error *err);

/* The symbols of a loaded file. Free the result; the names last as long as the contents. */
struct declared_symbol *coff_symbols(struct contents *contents, size_t *count);

/* The COFF parts of image_code_sections and image_next_section. The caller frees the array. */
struct code_section *coff_code_sections(const struct contents *contents, size_t *count);
bool coff_next_section(const struct contents *contents, size_t *cursor,
		       struct image_section *found);

#endif
