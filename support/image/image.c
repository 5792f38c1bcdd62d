#include "support/image/image.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/base/intern.h"
#include "support/image/call_frames.h"
#include "support/image/code.h"
#include "support/image/coff.h"
#include "support/image/contents.h"
#include "support/image/elf.h"
#include "support/image/format.h"
#include "support/image/inlines.h"
#include "support/image/lines.h"
#include "support/image/linkage.h"
#include "support/image/open_dwarf.h"
#include "support/image/records.h"
#include "support/image/sections.h"
#include "support/image/signatures.h"
#include "support/image/symbols.h"
#include "support/image/tables.h"
#include "support/image/uimage.h"

struct image {
	struct contents contents;
	enum image_format format;
	struct image *original; /* of a twin */
	struct Elf *elf;	/* NULL for the other formats, which have no lines */
	bool symbols_read, lines_read, joins_lines;
	struct symbol_table symbols;
	bool types_read, short_of_memory;
	struct type_table *types;
	struct line_table *lines;
	struct inline_table *inlines;
	struct call_frames *call_frames;
	struct code_section *sections;
	size_t section_count;
	struct intern_table overlay_places; /* that were looked up, which is slow */
	struct bytes overlay_functions;
};

static bool find_segments(struct image *image, uint32_t binary_address, struct error *err)
{
	struct contents *contents = &image->contents;

	if (image->format == IMAGE_BINARY)
		return contents_add_segment(contents, binary_address, contents->bytes,
					    contents->size, contents->size, err);
	if (image->format == IMAGE_COFF)
		return coff_load(contents, err);
	if (image->format == IMAGE_UIMAGE)
		return uimage_load(contents, err);
	if (image->format == IMAGE_ELF) {
		image->elf = elf_file_open(contents, err);
		if (!image->elf)
			return false;
		if (elf_file_has_program_headers(image->elf))
			return elf_file_load(image->elf, contents, err);
	}
	return sections_load(contents, image->format, err);
}

static bool parse(struct image *image, uint32_t binary_address, struct error *err)
{
	if (!format_identify(&image->contents, &image->format, err) ||
	    !find_segments(image, binary_address, err))
		return false;
	if (image->contents.segment_count == 0)
		return fail(err, "%s: it holds nothing to load", image->contents.name);
	return true;
}

static struct image *create(enum image_format format, struct error *err)
{
	struct image *image = calloc(1, sizeof(*image));

	if (image)
		image->format = format;
	else
		error_set(err, "out of memory");
	return image;
}

struct image *image_open(const char *path, enum image_format format, uint32_t binary_address,
			 struct error *err)
{
	struct image *image = create(format, err);

	if (image && contents_read(&image->contents, path, err) &&
	    (format == IMAGE_BINARY || !image->contents.size ||
	     records_tidy(&image->contents, err)) &&
	    parse(image, binary_address, err))
		return image;
	image_close(image);
	return NULL;
}

struct image *image_open_empty(struct error *err)
{
	return create(IMAGE_BINARY, err);
}

struct image *image_open_bytes(const void *bytes, size_t size, const char *name, struct error *err)
{
	struct image *image = create(IMAGE_ELF, err);

	if (image && contents_copy(&image->contents, bytes, size, name, err)) {
		if (coff_recognise(&image->contents))
			image->format = IMAGE_COFF;
		if (parse(image, 0, err))
			return image;
	}
	image_close(image);
	return NULL;
}

struct image *image_open_twin(struct image *original, struct error *err)
{
	struct image *image = create(original->format, err);

	if (!image)
		return NULL;
	image->original = original;
	image->contents = (struct contents){ .name = strdup(original->contents.name),
					     .bytes = original->contents.bytes,
					     .size = original->contents.size,
					     .borrowed = true };
	if (image->contents.name ? parse(image, 0, err) : fail_no_memory(err))
		return image;
	image_close(image);
	return NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	if (image->original)
		image->original->short_of_memory |= image_was_short_of_memory(image);
	intern_clear(&image->overlay_places);
	bytes_free(&image->overlay_functions);
	free(image->sections);
	call_frames_close(image->call_frames);
	inline_table_close(image->inlines);
	line_table_close(image->lines);
	type_table_close(image->types);
	symbol_table_free(&image->symbols);
	elf_file_close(image->elf);
	contents_free(&image->contents);
	free(image);
}

enum image_format image_format(const struct image *image)
{
	return image->format;
}

const struct segment *image_segments(const struct image *image, size_t *count)
{
	*count = image->contents.segment_count;
	return image->contents.segments;
}

const struct segment *image_parts(const struct image *image, size_t *count)
{
	const struct bytes *parts = &image->contents.parts;

	if (!parts->size)
		return image_segments(image, count);
	*count = parts->size / sizeof(struct segment);
	return (const void *)parts->data;
}

struct entry_point image_entry(const struct image *image)
{
	return image->contents.entry;
}

bool image_is_linux_kernel(const struct image *image)
{
	struct image_section section;
	uint32_t signs = 0;

	if (image->format == IMAGE_UIMAGE)
		return uimage_holds_linux(&image->contents);
	for (size_t cursor = 0; image_next_section(image, &cursor, &section);)
		signs += strcmp(section.name, "__param") == 0 ||
			 strcmp(section.name, ".init.text") == 0;
	return signs == 2;
}

const uint8_t *image_bytes(const struct image *image, size_t *size)
{
	*size = image->contents.size;
	return image->contents.bytes;
}

/* The libraries report a failed allocation as a table that is absent. Clear errno beforehand. */
static bool note_search(struct image *image, bool found)
{
	image->short_of_memory |= !found && errno == ENOMEM;
	return found;
}

bool image_was_short_of_memory(const struct image *image)
{
	return image && (image->short_of_memory || type_table_failed(image->types) ||
			 inline_table_failed(image->inlines));
}

static const struct symbol_table *symbols_of(struct image *image)
{
	if ((image->elf || image->format == IMAGE_COFF) && !image->symbols_read) {
		size_t count;
		struct declared_symbol *declared;

		errno = 0;
		declared = image->elf ? elf_file_symbols(image->elf, &count)
				      : coff_symbols(&image->contents, &count);
		symbol_table_build(&image->symbols, declared, count);
		if (image->joins_lines && !symbol_table_join_lines(&image->symbols))
			image->short_of_memory = true;
		note_search(image, image->symbols.count);
		free(declared);
		image->symbols_read = true;
	}
	return &image->symbols;
}

void image_keep_names_on_one_line(struct image *image)
{
	image->joins_lines = true;
}

const struct symbol *image_symbol_at(struct image *image, uint32_t address)
{
	return symbol_table_at(symbols_of(image), address, false);
}

const struct symbol *image_function_at(struct image *image, uint32_t address)
{
	return symbol_table_at(symbols_of(image), address, true);
}

const struct symbol *image_symbol_named(struct image *image, const char *name)
{
	return symbol_table_named(symbols_of(image), name);
}

const struct symbol *image_symbols(struct image *image, size_t *count)
{
	const struct symbol_table *table = symbols_of(image);

	*count = table->count;
	return table->symbols;
}

const struct code_section *image_code_sections(struct image *image, uint32_t *count)
{
	if (image->elf && !image->sections) {
		errno = 0;
		image->sections = code_sections_read(image->elf, &image->section_count);
		note_search(image, image->sections);
	} else if (image->format == IMAGE_COFF && !image->sections) {
		image->sections = coff_code_sections(&image->contents, &image->section_count);
	}
	*count = (uint32_t)image->section_count;
	return image->sections;
}

static const struct symbol *overlay_function(struct image *image,
					     const struct code_section *section, uint32_t address)
{
	const struct symbol_table *table = symbols_of(image);
	const char *name = code_section_function(image->elf, section, address);

	for (size_t i = 0; name && i < table->count; i++)
		if (table->symbols[i].address - section->address <= address - section->address &&
		    strcmp(table->symbols[i].name, name) == 0)
			return &table->symbols[i];
	return NULL;
}

const struct symbol *image_function_in(struct image *image, const struct code_section *section,
				       uint32_t address)
{
	uint32_t key[] = { section->elf_index, address };
	uint32_t known = image->overlay_places.count, number;
	const struct symbol *symbol;

	if (!section->overlaid)
		return image_function_at(image, address);
	number = intern(&image->overlay_places, key, sizeof(key));
	if (number < known && !image->overlay_functions.failed)
		return ((const struct symbol **)(void *)image->overlay_functions.data)[number];
	symbol = overlay_function(image, section, address);
	if (number == known)
		bytes_append(&image->overlay_functions, &symbol, sizeof(const struct symbol *));
	return symbol;
}

struct line_table *image_line_table(struct image *image)
{
	if (image->elf && !image->lines_read) {
		errno = 0;
		image->lines = line_table_open(image->elf);
		note_search(image, image->lines);
		image->lines_read = true;
	}
	return image->lines;
}

bool image_unit_at(struct image *image, uint32_t address, Dwarf_Die *unit)
{
	uint64_t offset;

	return image_line_table(image) && line_table_unit(image->lines, address, &offset) &&
	       dwarf_offdie(line_table_dwarf(image->lines), offset, unit);
}

bool image_next_unit(struct image *image, Dwarf_CU **cursor, Dwarf_Die *unit)
{
	return image_line_table(image) &&
	       next_unit(line_table_dwarf(image->lines), cursor, unit, &image->short_of_memory);
}

bool image_unit_rows(struct image *image, Dwarf_Die *unit, Dwarf_Lines **rows, size_t *count)
{
	errno = 0;
	return note_search(image, dwarf_getsrclines(unit, rows, count) == 0);
}

bool source_lines_equal(const struct source_line *a, const struct source_line *b)
{
	return a->line == b->line && a->file && b->file && strcmp(a->file, b->file) == 0;
}

struct type_table *image_type_table(struct image *image)
{
	if (image->elf && !image->types_read) {
		errno = 0;
		image->types = type_table_open(image->elf);
		note_search(image, image->types);
		image->types_read = true;
	}
	return image->types;
}

const struct data_type *image_type_at(struct image *image, uint32_t address)
{
	return image_type_table(image) ? type_table_at(image->types, address) : NULL;
}

bool image_next_section(const struct image *image, size_t *cursor, struct image_section *section)
{
	if (image->format == IMAGE_COFF)
		return coff_next_section(&image->contents, cursor, section);
	return image->elf && elf_file_next_section(image->elf, cursor, section);
}

bool image_line_at(struct image *image, uint32_t address, struct source_line *line)
{
	errno = 0;
	return image_line_table(image) &&
	       note_search(image, line_table_at(image->lines, address, line));
}

size_t image_inlined_calls(struct image *image, uint32_t address, struct inlined_call *calls,
			   size_t room)
{
	if (!image->inlines && image_line_table(image)) {
		image->inlines = inline_table_open(image->lines);
		image->short_of_memory |= !image->inlines;
	}
	return image->inlines ? inline_table_at(image->inlines, address, calls, room) : 0;
}

size_t image_inlined_at(struct image *image, uint32_t address, const char **names, size_t room)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(image, address, calls, min_u64(room, MAX_INLINED_CALLS));

	for (size_t i = 0; i < count; i++)
		names[i] = calls[i].function;
	return count;
}

bool image_frame_rules(struct image *image, uint32_t address, struct frame_rules *rules)
{
	if (image->elf && !image->call_frames)
		image->call_frames = call_frames_open(image->elf);
	return image->call_frames && call_frames_rules(image->call_frames, address, rules);
}

bool image_linkage(struct image *image, struct linkage *linkage)
{
	return !image->elf || linkage_read(image->elf, linkage);
}

void image_signatures(struct image *image, struct bytes *signatures)
{
	if (image->elf)
		signatures_read(image->elf, signatures);
}
