#include "support/image/image.h"

#include "support/image/coff.h"
#include "support/image/internal.h"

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
	if (image->format != IMAGE_ELF)
		return sections_load(contents, image->format, err);
	image->elf = elf_file_open(contents, err);
	return image->elf && elf_file_load(image->elf, contents, err);
}

static bool parse(struct image *image, uint32_t binary_address, struct error *err)
{
	if (!format_identify(&image->contents, &image->format, err) ||
	    !find_segments(image, binary_address, err))
		return false;
	if (image->contents.segments.count == 0)
		return fail(err, "%s: it holds nothing to load", image->contents.name);
	return true;
}

static struct image *create(enum image_format format, struct error *err)
{
	struct image *image = calloc_or_fail(sizeof(*image), err);

	if (image) {
		image->format = format == IMAGE_MAPPED ? IMAGE_ELF : format;
		image->contents.may_be_dynamic = format == IMAGE_MAPPED;
	}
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

	if (image && image_unpack(image, (struct cursor){ .at = bytes, .left = size }, name, err)) {
		if (coff_recognise(&image->contents))
			image->format = IMAGE_COFF;
		if (parse(image, 0, err))
			return image;
	}
	image_close(image);
	return NULL;
}

struct image *image_open_shared(struct image *original, struct error *err)
{
	struct image *image = create(original->format, err);

	if (!image)
		return NULL;
	image->original = original;
	image->contents = (struct contents){ .name = strdup(original->contents.name),
					     .bytes = original->contents.bytes,
					     .size = original->contents.size,
					     .may_be_dynamic = original->contents.may_be_dynamic,
					     .borrowed = true };
	if (image->contents.name && image_share_debug_files(image, original) ? parse(image, 0, err)
									     : fail_no_memory(err))
		return image;
	image_close(image);
	return NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	for (size_t i = 0; i < image->overlay_views.count; i++)
		image_close(image->overlay_views.items[i]);
	vector_free(&image->overlay_views);
	if (image->original) {
		image->original->short_of_memory |= image->short_of_memory;
		image_note_problem(image->original, "%s", image->debug.problem.message);
	}
	for (size_t i = 0; i < image->type_memory.count; i++)
		free(image->type_memory.items[i]);
	vector_free(&image->type_memory);
	vector_free(&image->types);
	intern_clear(&image->type_entries);
	vector_free(&image->variables);
	for (size_t i = 0; i < image->scope_pages.count; i++)
		free(image->scope_pages.items[i]);
	vector_free(&image->scope_pages);
	vector_free(&image->inlined_scopes);
	vector_free(&image->inlined_copies);
	intern_clear(&image->inline_units);
	vector_free(&image->frames);
	vector_free(&image->unit_ranges);
	intern_clear(&image->entry_names);
	image_close_dwarf(image);
	debug_files_free(&image->debug);
	for (size_t i = 0; i < image->stub_names.count; i++)
		free(image->stub_names.items[i]);
	vector_free(&image->stub_names);
	free(image->sections);
	symbol_table_free(&image->symbols);
	elf_end(image->elf);
	contents_free(&image->contents);
	free(image);
}

enum image_format image_format(const struct image *image)
{
	return image->format;
}

const struct segment *image_segments(const struct image *image, size_t *count)
{
	*count = image->contents.segments.count;
	return image->contents.segments.items;
}

const struct segment *image_parts(const struct image *image, size_t *count)
{
	*count = image->contents.parts.count;
	return *count ? image->contents.parts.items : image_segments(image, count);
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

bool image_was_short_of_memory(const struct image *image)
{
	return image && image->short_of_memory;
}

static const char *find_file(void *image, const struct symbol *symbol)
{
	return image_file_defining(image, symbol);
}

static const struct symbol_table *symbols_of(struct image *image)
{
	if ((image->elf || image->format == IMAGE_COFF) && !image->symbols_read) {
		size_t count;
		struct declared_symbol *declared;

		image->symbols_read = true;
		errno = 0;
		declared = image->elf ? elf_file_symbols(image_debug_elf(image), image->overlay,
							 &count)
				      : coff_symbols(&image->contents, &count);
		if (image->elf && count)
			plt_add_stubs(image, &declared, &count);
		symbol_table_build(&image->symbols, declared, count);
		image_found(image, image->symbols.count);
		free(declared);
		image_allocated(image, symbol_table_name(&image->symbols, find_file, image));
		if (image->joins_lines)
			image_allocated(image, symbol_table_join_lines(&image->symbols));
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

const struct symbol *image_next_named(struct image *image, const char *name,
				      const struct symbol *previous)
{
	return symbol_table_next_named(symbols_of(image), name, previous);
}

bool image_name_matches(struct image *image, const char *source_name, const char *file,
			const char *name)
{
	const struct wanted_name wanted = name_wanted(name);

	return symbol_table_accepts(symbols_of(image), name_match(source_name, file, &wanted),
				    &wanted);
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
		image->sections = elf_file_code_sections(image->elf, &image->section_count);
		image_found(image, image->sections);
	} else if (image->format == IMAGE_COFF && !image->sections) {
		image->sections = coff_code_sections(&image->contents, &image->section_count);
	}
	*count = (uint32_t)image->section_count;
	return image->sections;
}

bool image_next_section(const struct image *image, size_t *cursor, struct image_section *section)
{
	if (image->format == IMAGE_COFF)
		return coff_next_section(&image->contents, cursor, section);
	while (image->elf && elf_file_next_section(image->elf, cursor, section))
		if (!overlay_hides(image->overlay, *cursor,
				   range_at(section->address, section->size)))
			return true;
	return false;
}
