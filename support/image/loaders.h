/* The readers of the file formats, each of which finds the segments in a file's contents. */
#ifndef SUPPORT_IMAGE_LOADERS_H
#define SUPPORT_IMAGE_LOADERS_H

#include <gelf.h>

#include "support/base/range.h"
#include "support/image/contents.h"
#include "support/image/symbols.h"

/*
 * Replaces IMAGE_DETECT by what the file is, or checks that it is what was asked for.
 * Also refuses an empty file, and a text format that lacks its last record.
 */
bool format_identify(const struct contents *contents, enum image_format *format, struct error *err);

/* ELF, through libelf: libbfd's public interface gives neither program headers nor symbol sizes. */

/* Refuses anything but a whole OpenRISC executable. The contents must outlive the result. */
Elf *elf_file_open(const struct contents *contents, struct error *err);
bool elf_file_load(Elf *elf, struct contents *contents, struct error *err);

/* Fills in the header and returns the name: "" if that is damaged, and NULL if the header is. */
const char *elf_file_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *elf_file_section_named(Elf *elf, const char *name); /* or NULL */
bool elf_file_next_section(Elf *elf, size_t *cursor, struct image_section *section);

/* The caller frees these arrays, which point into `elf`. NULL if there are no items. */
struct declared_symbol *elf_file_symbols(Elf *elf, const struct code_section *overlay,
					 size_t *count);
struct code_section *elf_file_code_sections(Elf *elf, size_t *count);

/* Whether this is of another ELF section, and lies at the overlay's addresses. Accepts NULL. */
bool overlay_hides(const struct code_section *overlay, size_t section, struct range addresses);

/* S-records and Intel HEX */

/* Rewrites an S-record or HEX file that an editor has changed into the form libbfd expects. */
bool records_tidy(struct contents *contents, struct error *err);

/* IMAGE_SREC, IMAGE_IHEX or, for anything else, IMAGE_DETECT. */
enum image_format records_recognise(const struct contents *contents);

/* Checks the end record: libbfd accepts a file cut between lines, and ignores what follows. */
bool records_check_end(const struct contents *contents, enum image_format format,
		       struct error *err);

/* Adds a segment for each section that takes memory, through libbfd. Also serves for ELF. */
bool sections_load(struct contents *contents, enum image_format format, struct error *err);

/* U-Boot's legacy format, as mkimage writes it: a 64-byte header and one payload. */

bool uimage_recognise(const struct contents *contents);
bool uimage_load(struct contents *contents, struct error *err);
bool uimage_holds_linux(const struct contents *contents);

#endif
