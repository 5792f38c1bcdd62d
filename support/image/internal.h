/*
 * The image, for the files of this folder, and their common use of libdw. An "entry" is one of
 * DWARF's debugging information entries (DIEs), and a "unit" is a compilation unit.
 */
#ifndef SUPPORT_IMAGE_INTERNAL_H
#define SUPPORT_IMAGE_INTERNAL_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "support/base/intern.h"
#include "support/image/debug_info.h"
#include "support/image/loaders.h"

struct image {
	struct contents contents;
	enum image_format format;
	struct image *original; /* whose file this one shares, or NULL */
	Elf *elf; /* NULL unless the file is ELF; only ELF has debugging information */
	bool joins_lines, short_of_memory;

	/* All that follows is read when it is first asked for. */
	bool symbols_read, dwarf_read, units_read, variables_read, frames_read;
	struct symbol_table symbols;
	struct code_section *sections;
	size_t section_count;
	VECTOR(char *) stub_names;
	VECTOR(struct image *) overlay_views; /* by section: NULL, or its image_overlay */
	const struct code_section *overlay;   /* the section of which this is the view, or NULL */

	Dwarf *dwarf;
	VECTOR(struct unit_range) unit_ranges;	 /* by address */
	VECTOR(struct frame_description) frames; /* by address */

	struct intern_table inline_units; /* the offsets of the units that have been walked */
	VECTOR(struct inlined_scope) inlined_scopes; /* numbered from 1 */
	VECTOR(uint32_t *) scope_pages; /* NULL, or each instruction's innermost scope or 0 */

	VECTOR(struct static_variable) variables; /* by address */
	struct intern_table type_entries;	  /* the entries converted so far */
	VECTOR(const struct data_type *) types;	  /* for each of `type_entries`; or NULL */
	VECTOR(void *) type_memory;		  /* allocations that image_close frees */
};

/* Notes a failed allocation, and passes on whether it succeeded. */
static inline bool image_allocated(struct image *image, bool succeeded)
{
	image->short_of_memory |= !succeeded;
	return succeeded;
}

/*
 * Returns `found`, and notes a lack of memory, which libelf and libdw report as an absent table.
 * Clear errno before calling the library.
 */
static inline bool image_found(struct image *image, bool found)
{
	image->short_of_memory |= !found && errno == ENOMEM;
	return found;
}

/* Appends a symbol for each PLT stub. The array may move. */
void plt_add_stubs(struct image *image, struct declared_symbol **symbols, size_t *count);

/* Whether the unit's code at these addresses may be another overlay's than the image's own. */
bool overlay_hides_code(struct image *image, Dwarf_Die *unit, uint32_t start, uint32_t end);

#define FOR_CHILDREN(child, parent)                           \
	for (int last = dwarf_child(parent, &(child)); !last; \
	     last = dwarf_siblingof(&(child), &(child)))

/* NULL without debugging information. */
Dwarf *image_dwarf(struct image *image);

/* Gives the next DWARF compilation unit. `cursor` starts as NULL. */
bool image_next_unit(struct image *image, Dwarf_CU **cursor, Dwarf_Die *unit);

/* The unit that has code at the address. */
bool image_unit_at(struct image *image, uint32_t address, Dwarf_Die *unit);

/* The rows of a unit's line table. */
bool image_unit_rows(struct image *image, Dwarf_Die *unit, Dwarf_Lines **rows, size_t *count);

struct source_line line_in_unit(Dwarf_Die *unit, const char *file, uint32_t number);

/* Every assembler uses the language code that MIPS registered. */
static inline bool unit_is_assembly(Dwarf_Die *unit)
{
	return dwarf_srclang(unit) == DW_LANG_Mips_Assembler;
}

/* The linker leaves the functions that it discards at address 0. */
static inline bool entry_was_discarded(Dwarf_Die *entry)
{
	Dwarf_Addr start;

	return dwarf_lowpc(entry, &start) == 0 && start == 0;
}

/* Where an inlined call begins, or 0 if it has no code. */
uint32_t inlined_entry(Dwarf_Die *call);

/* The type that an entry defines, and the type that it has (DW_AT_type). NULL for void. */
const struct data_type *image_convert_type(struct image *image, Dwarf_Die *type);
const struct data_type *image_type_of(struct image *image, Dwarf_Die *entry);

/* A variable's address if that is fixed, or else 0. */
uint32_t static_address_of(Dwarf_Die *variable);

/* Where a variable is at one moment. `function` gives the frame base, and may be NULL. */
struct storage storage_of(Dwarf_Die *variable, uint32_t size, Dwarf_Die *function,
			  const struct activation *activation);

#endif
