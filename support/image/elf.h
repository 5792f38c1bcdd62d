/* What libbfd's public interface does not give: ELF's program headers and symbol sizes. */
#ifndef SUPPORT_IMAGE_ELF_H
#define SUPPORT_IMAGE_ELF_H

#include "support/image/contents.h"
#include "support/image/symbols.h"

struct Elf;

/* Refuses anything but a whole OpenRISC executable. The contents must outlive the result. */
struct Elf *elf_file_open(const struct contents *contents, struct error *err);
void elf_file_close(struct Elf *elf);

bool elf_file_has_program_headers(struct Elf *elf);
bool elf_file_load(struct Elf *elf, struct contents *contents, struct error *err);

/* The caller frees the array; the names last as long as `elf`. NULL if there are none. */
struct declared_symbol *elf_file_symbols(struct Elf *elf, size_t *count);

bool elf_file_next_section(struct Elf *elf, size_t *cursor, struct image_section *section);

#endif
