/*
 * Makes a layout (layout.h). A linked file no longer shows its input sections. A link map does.
 * Without one, each function or variable that was compiled with -ffunction-sections or
 * -fdata-sections is taken to be in the section that GCC names after it.
 */
#include "cpu/isa/memory.h"
#include "support/base/bits.h"
#include "support/image/source_names.h"
#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/link_map.h"

enum { WORD = 4 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

struct layout_reader {
	struct link_layout *layout;
	struct image *image;
	const struct linked_section *section; /* that is being read */
	uint32_t end;			      /* of the last piece */
	struct link_map map;
};

static const char *keep_text(struct link_layout *layout, char *text)
{
	const char *kept = must_intern_text(&layout->texts, text);

	free(text);
	return kept;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Whether a linker script can hold the name as it is. */
static bool is_plain(const char *name, const char *characters)
{
	return *name && !name[strspn(name, characters)];
}

/* The length of the prefix if it is one that GCC gives to ordinary code and data, or else 0. */
static size_t usual_prefix(const char *section)
{
	static const char *const prefixes[] = { ".text", ".rodata", ".data", ".bss" };

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		size_t length = strlen(prefixes[i]);

		if (starts_with(section, prefixes[i]) &&
		    (!section[length] || section[length] == '.'))
			return length;
	}
	return 0;
}

/* An input section's alignment is lost in linking, but its address and size bound it. */
static uint32_t alignment_of(const struct layout_reader *reader, uint32_t address, uint32_t size)
{
	const struct definition *definition =
		linkage_definition_at(&reader->layout->linkage, address);
	uint32_t bits = address | reader->section->alignment, bound = bits & -bits;

	if (definition && is_power_of_two(definition->alignment))
		return (uint32_t)min_u64(definition->alignment, bound);
	if ((!definition || definition->is_function) && bound == reader->section->alignment &&
	    bound > 2 * WORD)
		return bound;
	return (uint32_t)min_u64(bound, size == 1 || size == 2 ? size : WORD);
}

/* What lies between the last piece and `address` is a piece too, unless it may be padding. */
static void fill_up_to(struct layout_reader *reader, uint32_t address, uint32_t alignment)
{
	uint32_t size = address - reader->end, bits = reader->end | WORD;

	if (size >= alignment)
		must_push(&reader->layout->pieces,
			  (struct piece){ PIECE_CONTENTS, reader->end, size, bits & -bits,
					  .unit = NO_UNIT });
	reader->end = address;
}

static bool fits_in_section(const struct layout_reader *reader, uint32_t address, uint32_t size)
{
	uint32_t end = reader->section->address + reader->section->size;

	return address >= reader->end && address <= end && size <= end - address;
}

/* `found` has the unit's name, pattern, address, size and kind. */
static void add_piece(struct layout_reader *reader, struct unit found)
{
	struct link_layout *layout = reader->layout;
	uint32_t alignment = alignment_of(reader, found.address, found.size);
	struct unit *unit =
		found.pattern ? keyed_at(&layout->units, found.pattern, strlen(found.pattern))
			      : keyed_at(&layout->units, &found.address, sizeof(found.address));

	if (!unit->name)
		*unit = (struct unit){ found.name, found.pattern, reader->section, found.address,
				       .is_code = found.is_code };
	fill_up_to(reader, found.address, alignment);
	must_push(&unit->pieces, (uint32_t)layout->pieces.count);
	must_push(&layout->pieces, (struct piece){ PIECE_CONTENTS, found.address, found.size,
						   alignment, .unit = layout->units.latest });
	unit->size += found.size;
	unit->room += (found.size + WORD - 1) / WORD * WORD + (alignment - 1) / WORD * WORD;
	reader->end += found.size;
}

/* From symbols */

/* Of the names for these bytes, the one that the compiler described. Clones have a suffix. */
static const char *defined_name(const struct symbol *symbol, const struct symbol *end,
				const char *described)
{
	for (uint32_t address = symbol->address; symbol < end && symbol->address == address;
	     symbol++) {
		const char *name = symbol->linkage_name;

		if (starts_with(name, described) &&
		    (!name[strlen(described)] || name[strlen(described)] == '.'))
			return is_plain(name, NAME_CHARACTERS) ? name : NULL;
	}
	return NULL;
}

/* GCC puts main in .text.startup.main, and a writable output section may have any kind of input. */
static const char *pattern_of_symbol(struct layout_reader *reader, const struct symbol *symbol,
				     const struct symbol *end)
{
	const struct definition *definition =
		linkage_definition_at(&reader->layout->linkage, symbol->address);
	const char *name = definition && definition->has_own_section && definition->name
				   ? defined_name(symbol, end, definition->name)
				   : NULL;

	if (!name)
		return NULL;
	if (definition->is_function)
		return keep_text(reader->layout,
				 must_asprintf("*(.text.%s .text.*.%s)", name, name));
	if (!reader->section->has_contents)
		return keep_text(reader->layout, must_asprintf("*(.bss.%s)", name));
	if (!reader->section->writable)
		return keep_text(reader->layout, must_asprintf("*(.rodata.%s)", name));
	return keep_text(reader->layout, must_asprintf("*(.data.%s .rodata.%s)", name, name));
}

/*
 * Whether the output section gathers ordinary input sections: it has a usual name, or no other
 * that is as writable has. What lies in another was given a section by an attribute.
 */
static bool is_ordinary(const struct linkage *linkage, const struct linked_section *section)
{
	if (usual_prefix(section->name))
		return true;
	for (size_t i = 0; i < linkage->sections.count; i++) {
		const struct linked_section *other = &linkage->sections.items[i];

		if (usual_prefix(other->name) && other->writable == section->writable)
			return false;
	}
	return true;
}

static void add_symbols(struct layout_reader *reader)
{
	size_t count;
	const struct symbol *symbols = image_symbols(reader->image, &count);
	bool has_patterns = is_ordinary(&reader->layout->linkage, reader->section);

	for (size_t i = 0, first_alias = 0; i < count; i++) {
		const struct symbol *symbol = &symbols[i];

		if (symbol->address != symbols[first_alias].address)
			first_alias = i;
		if (symbol->kind == SYMBOL_LABEL || !symbol->size ||
		    !fits_in_section(reader, symbol->address, symbol->size))
			continue;
		add_piece(reader,
			  (struct unit){ name_wanted(symbol->name).name,
					 has_patterns
						 ? pattern_of_symbol(reader, &symbols[first_alias],
								     symbols + count)
						 : NULL,
					 .address = symbol->address, .size = symbol->size,
					 .is_code = symbol->kind == SYMBOL_FUNCTION });
	}
}

/* From a link map */

/* The driver's temporary objects, such as ccX1y2Z3.o, have new names at every link. */
static bool is_temporary(const char *file)
{
	return starts_with(file, "cc") && strcspn(file, ".") == strlen("ccXXXXXX");
}

/* Names an input section by its file too, as in main.o(.text) or libc.a:memcpy.o(.text). */
static const char *pattern_with_file(struct link_layout *layout, const struct map_entry *input)
{
	const char *slash = strrchr(input->file, '/');
	char *file = must_strdup(slash ? slash + 1 : input->file), *member = strchr(file, '(');
	const char *pattern = NULL;

	if (member && file[strlen(file) - 1] == ')') {
		*member = ':';
		file[strlen(file) - 1] = '\0';
	}
	if (is_plain(file, NAME_CHARACTERS "-+:") && !is_temporary(file))
		pattern = keep_text(
			layout, must_asprintf("%s%s(%s)", slash ? "*/" : "", file, input->name));
	free(file);
	return pattern;
}

/* Strings and constants that the linker merges would be merged in another way if some moved. */
static const char *pattern_of_input(struct layout_reader *reader, const struct map_entry *input)
{
	size_t prefix = usual_prefix(input->name);

	if (!prefix || !is_plain(input->name, NAME_CHARACTERS) || strstr(input->name, ".str1.") ||
	    starts_with(input->name, ".rodata.cst"))
		return NULL;
	if (!input->name[prefix])
		return pattern_with_file(reader->layout, input);
	return keep_text(reader->layout, must_asprintf("*(%s)", input->name));
}

static void add_input(struct layout_reader *reader, const struct map_entry *input)
{
	const struct symbol *symbol = image_symbol_at(reader->image, input->address);
	bool is_named = symbol && symbol->address == input->address && symbol->kind != SYMBOL_LABEL;

	add_piece(reader,
		  (struct unit){ is_named ? name_wanted(symbol->name).name
					  : must_intern_text(&reader->layout->texts, input->name),
				 pattern_of_input(reader, input), .address = input->address,
				 .size = input->size,
				 .is_code = starts_with(input->name, ".text") });
}

static const struct map_entry *find_output(const struct link_map *map,
					   const struct linked_section *section)
{
	for (const struct map_entry *at = map->entries.items; at < vector_end(&map->entries); at++)
		if (at->kind == MAP_OUTPUT && at->address == section->address &&
		    at->size == section->size && strcmp(at->name, section->name) == 0)
			return at;
	return NULL;
}

static bool has_symbol(struct image *image, const struct map_entry *entry)
{
	const struct symbol *symbol = image_symbol_named(image, entry->name);

	return !symbol || symbol->file || strcmp(symbol->linkage_name, entry->name) != 0 ||
	       symbol->address == entry->address;
}

static bool add_inputs(struct layout_reader *reader, const char *path, struct error *err)
{
	const struct map_entry *at = find_output(&reader->map, reader->section);
	const char *differing = at ? NULL : reader->section->name;

	while (at && !differing && ++at < vector_end(&reader->map.entries) &&
	       at->kind != MAP_OUTPUT) {
		if (at->kind == MAP_INPUT && at->size &&
		    fits_in_section(reader, at->address, at->size))
			add_input(reader, at);
		if (at->kind == MAP_SYMBOL && !has_symbol(reader->image, at))
			differing = at->name;
		if (at->kind != MAP_ALIGN || !is_power_of_two(at->size) || at->address % at->size ||
		    !fits_in_section(reader, at->address, 0))
			continue;
		fill_up_to(reader, at->address, at->size);
		must_push(&reader->layout->pieces, (struct piece){ PIECE_CONTENTS, at->address, 0,
								   at->size, .unit = NO_UNIT });
	}
	return !differing ||
	       fail(err, "%s is not the map of the recorded program: they differ in %s", path,
		    differing);
}

/* A section that began right after another is taken to follow it. All others stay put. */
static bool add_section(struct layout_reader *reader, const char *map_path, struct error *err)
{
	const struct linked_section *section = reader->section;
	struct link_layout *layout = reader->layout;
	uint32_t alignment = is_power_of_two(section->alignment) ? section->alignment : WORD;
	bool follows = layout->pieces.count > 1 &&
		       section->address - reader->end < max_u64(alignment, 2 * WORD) &&
		       section->address % PAGE_BYTES;

	/* A gap shows that the script aligned the section further. */
	while (follows && alignment <= section->address - reader->end)
		alignment *= 2;
	must_push(&layout->pieces,
		  (struct piece){ PIECE_SECTION_START, section->address, 0,
				  section->address % alignment ? 1 : alignment, NO_UNIT, follows });
	reader->end = section->address;
	if (!map_path)
		add_symbols(reader);
	else if (!add_inputs(reader, map_path, err))
		return false;
	fill_up_to(reader, section->address + section->size, 1);
	must_push(&layout->pieces, (struct piece){ PIECE_FIXED, reader->end, .unit = NO_UNIT });
	return true;
}

bool layout_read(struct link_layout *layout, struct image *image, const char *map_path,
		 struct error *err)
{
	struct layout_reader reader = { .layout = layout, .image = image };
	bool read = !map_path || link_map_read(&reader.map, map_path, err);

	check_allocation(image_linkage(image, &layout->linkage));
	layout->is_from_map = map_path;
	must_push(&layout->pieces, (struct piece){ PIECE_FIXED, .unit = NO_UNIT });
	for (size_t i = 0; read && i < layout->linkage.sections.count; i++) {
		reader.section = &layout->linkage.sections.items[i];
		if (reader.section->address >= reader.end) /* else it is an overlay */
			read = add_section(&reader, map_path, err);
	}
	link_map_free(&reader.map);
	return read;
}

const char *layout_caveat(const struct link_layout *layout, bool for_data_too)
{
	const struct definition *definitions = layout->linkage.definitions.items;
	bool functions = false, data = !for_data_too, has_data = false;

	for (size_t i = 0; i < layout->linkage.definitions.count; i++) {
		*(definitions[i].is_function ? &functions : &data) |=
			definitions[i].has_own_section;
		has_data |= !definitions[i].is_function;
	}
	if (layout->is_from_map)
		return NULL;
	if (!layout->linkage.definitions.count)
		return "without debugging information no input section is known; compile with -g, "
		       "or give --link-map";
	if (!functions)
		return "the image lacks per-function sections; compile with -ffunction-sections "
		       "-fdata-sections, or give --link-map to move whole files";
	return data || !has_data ? NULL
				 : "variables cannot move unless they are compiled with "
				   "-fdata-sections, or --link-map is given";
}
