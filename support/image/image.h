/* Program images: what to load where, and the names and source lines of addresses. */
#ifndef SUPPORT_IMAGE_IMAGE_H
#define SUPPORT_IMAGE_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

enum image_format {
	IMAGE_DETECT,
	IMAGE_ELF,
	IMAGE_SREC,
	IMAGE_IHEX,
	IMAGE_BINARY,
	IMAGE_COFF,
	IMAGE_UIMAGE,
	IMAGE_HEADERLESS, /* a request only: a raw binary, unless it clearly is something else */
	IMAGE_MAPPED	  /* a request only: ELF, which may also be a shared object or need one */
};

struct segment {
	uint32_t address;		 /* physical */
	uint32_t file_size, memory_size; /* the excess is .bss */
	const uint8_t *data;
	uint32_t linked_address; /* virtual */
};

struct entry_point {
	bool is_known;
	uint32_t address;
};

/* The refusal of a program that needs an operating system. */
#define LINUX_PROGRAM(evidence) \
	"a program for Linux (" evidence "); boot a kernel, with this file in its --initrd"

struct image;

/* A raw binary is loaded at `binary_address`. */
struct image *image_open(const char *path, enum image_format format, uint32_t binary_address,
			 struct error *err);

/* For a machine that gets its program from a debugger: no segments and no symbols. */
struct image *image_open_empty(struct error *err);

/* An ELF or COFF file, or what image_packed gave, as a recording holds it. The bytes are copied. */
struct image *image_open_bytes(const void *bytes, size_t size, const char *name, struct error *err);

/* Opens a copy for another thread, as images are not thread-safe. Close it before the original. */
struct image *image_open_shared(struct image *original, struct error *err);
void image_close(struct image *image);

/* Whether a look-up ran out of memory, in the image or a closed shared copy. Accepts NULL. */
bool image_was_short_of_memory(const struct image *image);

/*
 * Replaces the newlines in symbols' names. Call before the first look-up of a symbol, if names are
 * to be printed within multi-line text, where text_write_plain keeps newlines.
 */
void image_keep_names_on_one_line(struct image *image);

enum image_format image_format(const struct image *image);
const struct segment *image_segments(const struct image *image, size_t *count);
struct entry_point image_entry(const struct image *image);
bool image_is_linux_kernel(const struct image *image);

/*
 * The parts of the segments that the program needs: an ELF file's sections, without the headers
 * and padding that its segments also cover. In other formats, the segments themselves.
 */
const struct segment *image_parts(const struct image *image, size_t *count);

/* The whole file as it was when it was opened. */
const uint8_t *image_bytes(const struct image *image, size_t *size);

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_OBJECT, SYMBOL_LABEL };

/* A PLT has a stub for each function that it calls, and one that leads to the lazy binder. */
enum stub_kind { STUB_NONE, STUB_CALL, STUB_BINDER };

struct symbol {
	const char *name; /* to show: "mix" or "a.c:helper"; no other address has it */
	uint32_t address; /* virtual */
	uint32_t size;	  /* if `is_unsized`, up to the next symbol or the end of the section */
	enum symbol_kind kind; /* a label in code that lies in no function counts as a function */
	bool is_unsized;
	uint8_t stub;	  /* enum stub_kind */
	bool is_clone;	  /* a specialised copy, which may take other arguments: "f.constprop.0" */
	bool is_part;	  /* split off from its function, and so no way into it: "f.part.0" */
	uint16_t section; /* ELF's index */
	const char *linkage_name, *source_name; /* see source_names.h */
	const char *file;			/* of a static symbol, without folders; or NULL */
	const struct symbol_table *table;
};

/* Symbols and lines are read when first asked for. NULL if there is none. */
const struct symbol *image_symbol_at(struct image *image, uint32_t address);
const struct symbol *image_function_at(struct image *image, uint32_t address);

/* Whether an executable section has code outside every symbol, as after a partial strip. */
bool image_has_unnamed_code(struct image *image);
const struct symbol *image_symbols(struct image *image, size_t *count); /* by address */

/*
 * A symbol answers to its name, its linkage name, and [FILE:]NAME with its source name, as
 * source_names.h describes. A loose match counts only if no symbol matches fully. So one name may
 * mean several symbols: overloads, clones, parts and statics.
 */

/* The best: one with that linkage name, else a whole function, and a global before a static. */
const struct symbol *image_symbol_named(struct image *image, const char *name);

/* Gives all of them by address, one at each call. `previous` starts as NULL. */
const struct symbol *image_next_named(struct image *image, const char *name,
				      const struct symbol *previous);

/* Whether the symbol, or an alias of it, answers to the name. */
bool symbol_is_named(const struct symbol *symbol, const char *name);

/* Whether a symbol that answers to the name is code at which a call of it starts. */
bool symbol_is_entered_as(const struct symbol *symbol, const char *name);

/* As symbol_is_named, for what has no symbol, such as an inlined function. `file` may be NULL. */
bool image_name_matches(struct image *image, const char *source_name, const char *file,
			const char *name);

/* A section with at least four bytes in the file. Data sections count, as they may be run too. */
struct code_section {
	uint32_t address, load_address, size;
	const uint8_t *bytes;
	uint32_t elf_index;
	bool executable;
	bool overlaid; /* another section is linked for the same addresses */
};

const struct code_section *image_code_sections(struct image *image, uint32_t *count);

/*
 * The image as it is while this section of its own is in memory: without the symbols and lines of
 * the other overlays there. That is the image itself unless the section is overlaid, and lasts as
 * long. Overlays that share a source file have no lines.
 */
struct image *image_overlay(struct image *image, const struct code_section *section);
bool image_is_overlaid(struct image *image, uint32_t address);

enum type_kind {
	TYPE_UNSIGNED,
	TYPE_SIGNED,
	TYPE_BOOLEAN,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION,
};

struct enumerator {
	const char *name;
	uint64_t value;
};

/* An array has an element, a struct or union has members, and a scalar has neither. */
struct data_type {
	uint32_t size;
	const struct data_type *element; /* never of size 0 */
	const struct data_member *members;
	size_t member_count;
	enum type_kind kind;
	const char *name; /* without "struct" and the like; or NULL */
	const struct enumerator *enumerators;
	size_t enumerator_count;
	/* For image_pointer_target: the target itself, or the pointer's DWARF entry. */
	const struct data_type *target;
	void *entry;
};

struct data_member {
	const char *name; /* NULL for an anonymous struct or union, or a base class */
	uint32_t offset, size;
	const struct data_type *type;
	uint32_t first_bit, bits; /* of a bit field, counted from the top of the first byte */
};

/* The type of the variable that starts at this address. NULL without debugging information. */
const struct data_type *image_type_at(struct image *image, uint32_t address);

struct image_section {
	const char *name;
	uint32_t address, size; /* virtual */
};

/* Gives the sections that take memory, one at each call. `cursor` starts at 0. */
bool image_next_section(const struct image *image, size_t *cursor, struct image_section *section);

struct source_line {
	const char *file;
	uint32_t line;
	const char *folder; /* where the compiler ran, if `file` is relative to that; or NULL */
	uint64_t unit;	    /* the offset of its compilation unit's entry, or 0 */
};

bool source_lines_equal(const struct source_line *a, const struct source_line *b);
bool image_line_at(struct image *image, uint32_t address, struct source_line *line);

enum { MAX_INLINED_CALLS = 64 };

struct inlined_call {
	const char *function; /* its source name */
	const char *file;     /* that defines it, without folders; or NULL */
	struct source_line called_at;
	uint32_t identity; /* differs between any two calls, and is never 0 */
	uint32_t entry;	   /* where it begins */
};

/* Gives the calls inlined at the address, outermost first, as far as there is room. */
size_t image_inlined_calls(struct image *image, uint32_t address, struct inlined_call *calls,
			   size_t room);

#endif
