#include "tools/analysis/whatif/layout.h"

#include "support/base/bits.h"
#include "support/image/source_names.h"
#include "tools/analysis/common/alloc.h"

enum { WORD = 4, VECTOR_SPACING = 0x100, VECTORS_BYTES = 0x2000 };

/* The reach of l.j and l.jal in bytes, in either direction. The linker adds no long-jump stubs. */
enum { JUMP_REACH = 1 << 27 };

static uint32_t round_up(uint32_t value, uint32_t alignment)
{
	return (value + alignment - 1) & -alignment;
}

/*
 * Notes whether the image describes any definition, and whether any function, or any object, has
 * its own input section, as with -ffunction-sections and -fdata-sections.
 */
static void note_own_sections(struct link_layout *layout)
{
	const struct definition *definitions = layout->linkage.definitions.items;

	layout->described = layout->linkage.definitions.count;
	for (size_t i = 0; i < layout->linkage.definitions.count; i++)
		*(definitions[i].is_function ? &layout->function_sections
					     : &layout->data_sections) |=
			definitions[i].has_own_section;
}

/* Whether a linker script can name the symbol: other characters are special there. */
static bool is_plain(const char *name)
{
	return !name[strspn(name,
			    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$")];
}

/*
 * Whether a linker script can select the symbol alone. If no symbol has its own section, all count
 * as selectable, since the report then advises a rebuild that gives each one.
 */
static bool has_section(const struct link_layout *layout, const struct symbol *symbol)
{
	const struct definition *definition =
		linkage_definition_at(&layout->linkage, symbol->address);

	if (!is_plain(symbol->linkage_name))
		return false;
	if (!layout->described)
		return symbol->address >= VECTORS_BYTES || symbol->address % VECTOR_SPACING;
	return definition && (definition->has_own_section ||
			      (!layout->function_sections && !layout->data_sections));
}

static enum obstacle find_obstacle(const struct link_layout *layout, const struct symbol *symbol,
				   const struct linked_section *section,
				   const struct recorded_region *region)
{
	uint64_t lowest = min_u64(region->base, section->address);
	uint64_t highest = max_u64(region->base, section->address + section->size);
	bool is_function = symbol->kind == SYMBOL_FUNCTION;

	if (symbol->address - region->base < region->size ||
	    (region->kind == RECORDED_ROM && section->writable && !is_function))
		return OBSTACLE_IRRELEVANT;
	if (is_function && highest - lowest >= JUMP_REACH)
		return OBSTACLE_OUT_OF_REACH;
	return has_section(layout, symbol) ? OBSTACLE_NONE : OBSTACLE_NO_SECTION;
}

/* An input section's alignment is lost in linking; its address and its output section bound it. */
static struct layout_entry make_entry(const struct symbol *symbol,
				      const struct linked_section *section)
{
	uint32_t bits = symbol->address | section->alignment;
	bool is_function = symbol->kind == SYMBOL_FUNCTION;
	uint32_t bound = (uint32_t)max_u64(bits & -bits, WORD);

	return (struct layout_entry){
		.address = symbol->address,
		.size = symbol->size,
		.name = symbol->linkage_name,
		.shown_name = name_wanted(symbol->name).name,
		.is_function = is_function,
		.section = section,
		.alignment = bound == section->alignment && bound > 2 * WORD ? bound : WORD,
		.room = round_up(symbol->size, WORD) + bound - WORD,
	};
}

/* Of several names for the same bytes, the first is taken. */
static void add_symbols(struct link_layout *layout, struct image *image,
			const struct linked_section *section, const struct recorded_region *region)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);
	uint32_t free_from = section->address, end = section->address + section->size;

	for (size_t i = 0; i < count && symbols[i].address < end; i++) {
		const struct symbol *symbol = &symbols[i];

		if (symbol->kind == SYMBOL_LABEL || symbol->address < free_from || !symbol->size ||
		    symbol->size > end - symbol->address)
			continue;

		struct layout_entry entry = make_entry(symbol, section);

		entry.obstacle = find_obstacle(layout, symbol, section, region);
		must_push(&layout->entries, entry);
		free_from = symbol->address + symbol->size;
	}
}

static struct layout_entry section_end(uint32_t address)
{
	return (struct layout_entry){ address, .obstacle = OBSTACLE_IRRELEVANT,
				      .ends_section = true };
}

void layout_read(struct link_layout *layout, struct image *image,
		 const struct recorded_region *region)
{
	uint32_t end = 0;

	check_allocation(image_linkage(image, &layout->linkage));
	note_own_sections(layout);
	must_push(&layout->entries, section_end(0));
	for (size_t i = 0; i < layout->linkage.sections.count; i++) {
		const struct linked_section *section = &layout->linkage.sections.items[i];

		if (section->address < end)
			continue; /* an overlay */
		must_push(&layout->entries,
			  (struct layout_entry){ .address = section->address,
						 .obstacle = OBSTACLE_IRRELEVANT,
						 .alignment = round_up(section->alignment, WORD),
						 .section_gap = section->address - end });
		add_symbols(layout, image, section, region);
		end = section->address + section->size;
		must_push(&layout->entries, section_end(end));
	}
}

void layout_free(struct link_layout *layout)
{
	linkage_free(&layout->linkage);
	vector_free(&layout->entries);
}

size_t layout_find(const struct link_layout *layout, uint32_t address)
{
	size_t first = 0;

	for (size_t left = layout->entries.count; left > 1; left -= left / 2)
		if (layout->entries.items[first + left / 2].address <= address)
			first += left / 2;
	return first;
}

static uint32_t realign(uint32_t address, uint32_t shift, uint32_t alignment)
{
	return alignment > WORD ? round_up(address + shift, alignment) - address : shift;
}

/* A section that began right after another is taken to follow it. All others stay put. */
static uint32_t shift_of_section(const struct layout_entry *start, uint32_t shift)
{
	if (start->section_gap >= start->alignment)
		return 0;
	return round_up(start->address - start->section_gap + shift, start->alignment) -
	       start->address;
}

void layout_move(struct link_layout *layout, const size_t *moved, size_t count, uint32_t address)
{
	uint32_t shift = 0;

	for (size_t i = 0; i < layout->entries.count; i++)
		layout->entries.items[i].shift = 0;
	for (size_t i = 0; i < count; i++) {
		struct layout_entry *entry = &layout->entries.items[moved[i]];

		address = round_up(address, entry->alignment);
		entry->shift = address - entry->address;
		address += entry->size;
	}
	for (struct layout_entry *entry = layout->entries.items;
	     entry < vector_end(&layout->entries); entry++) {
		if (entry->shift)
			shift -= round_up(entry->size, WORD);
		else if (entry->name)
			entry->shift = shift = realign(entry->address, shift, entry->alignment);
		else if (!entry->ends_section)
			shift = shift_of_section(entry, shift);
		entry->shift_after = entry->ends_section ? 0 : shift;
	}
}
