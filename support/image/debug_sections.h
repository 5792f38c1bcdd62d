/* The DWARF sections of an ELF file, uncompressed, and a new file made of such sections. */
#ifndef SUPPORT_IMAGE_DEBUG_SECTIONS_H
#define SUPPORT_IMAGE_DEBUG_SECTIONS_H

#include <gelf.h>

#include "support/base/bytes.h"
#include "support/base/error.h"
#include "support/base/vector.h"

struct debug_section {
	char name[32];	    /* ".debug_line", also for a ".zdebug_line" */
	struct cursor data; /* in the file, in libelf's memory, or in `own` */
	struct bytes own;
};

/* Zero-initialised is empty. */
struct debug_sections {
	VECTOR_MEMBERS(struct debug_section);
	bool is_as_in_file; /* libdw finds the same bytes in the file that these came from */
};

/* Joins sections of one name, as a .dwo has for its type units. `elf` must outlive the result. */
bool debug_sections_read(struct debug_sections *sections, Elf *elf, struct error *err);
void debug_sections_free(struct debug_sections *sections);

/* Empty if there is no such section. */
struct cursor debug_section(const struct debug_sections *sections, const char *name);

/* Adds to the end of a section, which may be new. False without memory. */
bool debug_section_append(struct debug_sections *sections, const char *name, const void *data,
			  size_t size);

/* Writes an ELF file that has just these sections. Only memory can run out, as `file` shows. */
void debug_sections_write(const struct debug_sections *sections, struct bytes *file);

#endif
