/*
 * The image, for the files of this folder, and their common use of libdw. An "entry" is one of
 * DWARF's debugging information entries (DIEs), and a "unit" is a compilation unit.
 */
#ifndef SUPPORT_IMAGE_INTERNAL_H
#define SUPPORT_IMAGE_INTERNAL_H

#include <errno.h>
#include <limits.h>

#include "support/base/intern.h"
#include "support/image/debug_info.h"
#include "support/image/debug_sections.h"
#include "support/image/libdw.h"
#include "support/image/loaders.h"

struct separate_file {
	struct contents contents;
	Elf *elf;
};

/* The debugging sections of a .dwo file, as an ELF file that libdw can read. */
struct split_file {
	uint64_t id;
	struct cursor data; /* in `own`, or in another image's */
	struct bytes own;
};

/* See debug_files.h. */
struct debug_files {
	char *sysroot, *path_in_sysroot; /* or NULL */
	bool was_sought, was_adopted, problem_was_taken;
	struct separate_file file;
	VECTOR(struct split_file) split_files;
	struct bytes packed;
	struct error problem; /* the first; or empty */
};

struct inlined_copy {
	const char *name;
	Dwarf_Die entry;
};

enum { RECENT_FUNCTIONS = 256 };

struct image {
	struct contents contents;
	enum image_format format;
	struct image *original; /* whose file this one shares, or NULL */
	Elf *elf; /* NULL unless the file is ELF; only ELF has debugging information */
	bool joins_lines, short_of_memory;

	/* All that follows is read when it is first asked for. */
	bool symbols_read, dwarf_read, units_read, variables_read, frames_read, copies_read;
	struct symbol_table symbols;
	struct code_section *sections;
	size_t section_count;
	VECTOR(char *) stub_names;
	VECTOR(struct image *) overlay_views; /* by section: NULL, or its image_overlay */
	const struct code_section *overlay;   /* the section of which this is the view, or NULL */

	struct debug_files debug;
	Dwarf *dwarf;
	struct bytes dwarf_copy; /* the file that libdw reads, if it cannot read the image's own */
	Elf *dwarf_copy_elf;
	bool has_split_units;
	struct intern_table line_tables;	 /* the units whose tables have been asked for */
	struct bytes line_section;		 /* a corrected copy; or empty */
	VECTOR(struct unit_range) unit_ranges;	 /* by address */
	VECTOR(struct frame_description) frames; /* by address */

	Dwarf_Die recent_functions[RECENT_FUNCTIONS]; /* by a hash of the address; see scopes.c */
	struct intern_table inline_units; /* the offsets of the units that have been walked */
	VECTOR(struct inlined_scope) inlined_scopes; /* numbered from 1 */
	VECTOR(uint32_t *) scope_pages;	 /* NULL, or each instruction's innermost scope or 0 */
	struct intern_table entry_names; /* demangled */
	VECTOR(struct inlined_copy) inlined_copies; /* of all units */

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

#define FOR_CHILDREN(child, parent)                                 \
	for (int last = libdw.dwarf_child(parent, &(child)); !last; \
	     last = libdw.dwarf_siblingof(&(child), &(child)))

/* debug_files.c */

/* The separate debugging file, or else the image's own; NULL unless that is ELF. */
Elf *image_debug_elf(struct image *image);
bool image_unpack(struct image *image, struct cursor bytes, const char *name, struct error *err);
bool image_share_debug_files(struct image *image, struct image *original);
void image_note_problem(struct image *image, const char *format, ...) PRINTF_LIKE(2);

/* The folder of the image's file, or of the recording that holds it. */
void image_folder(const struct image *image, char folder[PATH_MAX]);

/* Fails, and leaves the file closed, for anything but a regular ELF file. */
bool separate_file_open(struct separate_file *file, const char *path);
void separate_file_close(struct separate_file *file);

/* Takes over `split.own`, also when it fails for lack of memory. */
bool debug_files_add_split(struct debug_files *debug, struct split_file split);
void debug_files_free(struct debug_files *debug);

/* dwarf.c */

/* Notes the problem if libdw cannot be loaded. */
bool image_load_libdw(struct image *image);

/* NULL without debugging information. */
Dwarf *image_dwarf(struct image *image);
void image_close_dwarf(struct image *image);
Dwarf *libdw_open(Elf *elf);
void image_note_libdw_problem(struct image *image);

/* A section as libdw has it, uncompressed. NULL or empty if there is none. */
Elf_Data *image_dwarf_section(struct image *image, const char *name);
struct cursor image_dwarf_bytes(struct image *image, const char *section);

/* split_units.c */

/* Call the first on the sections that libdw will get a copy of, and the second once it has that. */
bool split_units_prepare(struct debug_sections *sections);
void split_units_link(struct image *image);

/* The entry that has a unit's functions, variables and types: itself, or its split unit. */
Dwarf_Die unit_entries(const struct image *image, Dwarf_Die *unit);

/* As image_next_unit, but gives unit_entries. */
bool image_next_entries(struct image *image, Dwarf_CU **cursor, Dwarf_Die *entries);

/* The reverse of unit_entries. */
bool unit_with_lines(Dwarf_CU *of, Dwarf_Die *unit);

/* Units and entries */

/* Gives the next DWARF compilation unit. `cursor` starts as NULL. */
bool image_next_unit(struct image *image, Dwarf_CU **cursor, Dwarf_Die *unit);

/* The unit that has code at the address. */
bool image_unit_at(struct image *image, uint32_t address, Dwarf_Die *unit);

/* A unit's line table. Only these may ask libdw for it; line_tables.c says why. */
bool image_unit_files(struct image *image, Dwarf_Die *unit, Dwarf_Files **files, size_t *count);
Dwarf_Line *image_unit_row_at(struct image *image, Dwarf_Die *unit, uint32_t address);
bool image_unit_rows(struct image *image, Dwarf_Die *unit, Dwarf_Lines **rows, size_t *count);

struct source_line line_in_unit(Dwarf_Die *unit, const char *file, uint32_t number);

/* Every assembler uses the language code that MIPS registered. */
static inline bool unit_is_assembly(Dwarf_Die *unit)
{
	return libdw.dwarf_srclang(unit) == DW_LANG_Mips_Assembler;
}

/* The linker leaves the functions that it discards at address 0. */
static inline bool entry_was_discarded(Dwarf_Die *entry)
{
	Dwarf_Addr start;

	return libdw.dwarf_lowpc(entry, &start) == 0 && start == 0;
}

/* What a copy of a function or variable was made from (DW_AT_abstract_origin); or itself. */
Dwarf_Die entry_origin(Dwarf_Die *entry);

/* As in struct inlined_call. Either may be NULL. */
const char *entry_source_name(struct image *image, Dwarf_Die *entry);
const char *entry_file(struct image *image, Dwarf_Die *entry);

/* The main source file of the symbol's unit, without folders; or NULL. */
const char *image_file_defining(struct image *image, const struct symbol *symbol);

/* The variable that starts at this address. */
bool image_variable_at(struct image *image, uint32_t address, Dwarf_Die *entry);

/* The copy of a static variable that has its address, or else the entry itself. */
Dwarf_Die image_placed_variable(struct image *image, Dwarf_Die *abstract);

/* False unless the operation, of this attribute's expression, gives a fixed address. */
bool address_operand(Dwarf_Attribute *attribute, const Dwarf_Op *op, uint32_t *address);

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
