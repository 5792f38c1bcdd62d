/* Reads DWARF's compilation units, and finds the source lines of addresses. */
#include "support/image/internal.h"

/* A range of code that one DWARF compilation unit describes. */
struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

bool image_next_unit(struct image *image, Dwarf_CU **cursor, Dwarf_Die *unit)
{
	Dwarf *dwarf = image_dwarf(image);
	int status;

	errno = 0;
	status = dwarf ? libdw.dwarf_get_units(dwarf, *cursor, cursor, NULL, NULL, unit, NULL) : 1;
	if (status < 0 && image_dwarf_section(image, ".debug_info"))
		image_note_libdw_problem(image);
	return dwarf && image_found(image, status == 0);
}

static int by_start(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/*
 * Indexes each unit's own ranges, since not every compiler writes .debug_aranges. A range at
 * address 0 counts only in assembly: the linker leaves the functions that it discards there.
 */
static void index_units(struct image *image)
{
	struct unit_range range;
	Dwarf_Addr base;

	image->units_read = true;
	for (Dwarf_CU *cursor = NULL; image_next_unit(image, &cursor, &range.unit);)
		for (ptrdiff_t next = 0; (next = libdw.dwarf_ranges(&range.unit, next, &base,
								    &range.start, &range.end)) > 0;)
			if (range.start < range.end &&
			    (range.start || unit_is_assembly(&range.unit)) &&
			    !overlay_hides_code(image, &range.unit, (uint32_t)range.start,
						(uint32_t)range.end))
				image_allocated(image, vector_push(&image->unit_ranges, range));
	vector_sort(&image->unit_ranges, by_start);
}

static int locate(const void *key, const void *element)
{
	const uint32_t *address = key;
	const struct unit_range *range = element;

	return (*address >= range->end) - (*address < range->start);
}

bool image_unit_at(struct image *image, uint32_t address, Dwarf_Die *unit)
{
	const struct unit_range *range;

	if (!image->units_read)
		index_units(image);
	range = vector_search(&image->unit_ranges, &address, locate);
	if (range)
		*unit = range->unit;
	return range != NULL;
}

struct source_line line_in_unit(Dwarf_Die *unit, const char *file, uint32_t number)
{
	struct source_line line = { file, number, NULL, libdw.dwarf_dieoffset(unit) };
	Dwarf_Attribute folder;

	/* For a folder that a prefix map has emptied, libdw gives "/main.c". */
	if (file && (file[0] != '/' || !strchr(file + 1, '/')))
		line.folder =
			libdw.dwarf_formstring(libdw.dwarf_attr(unit, DW_AT_comp_dir, &folder));
	if (line.folder && *line.folder && file[0] == '/')
		line.folder = NULL;
	return line;
}

bool image_line_at(struct image *image, uint32_t address, struct source_line *line)
{
	const char *file;
	Dwarf_Line *row;
	Dwarf_Die unit;
	int number;

	if (!image_unit_at(image, address, &unit))
		return false;
	row = image_unit_row_at(image, &unit, address);
	file = row ? libdw.dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!image_found(image, file) || libdw.dwarf_lineno(row, &number) != 0 || number <= 0)
		return false;
	*line = line_in_unit(&unit, file, (uint32_t)number);
	return true;
}

bool source_lines_equal(const struct source_line *a, const struct source_line *b)
{
	return a->line == b->line && a->file && b->file && strcmp(a->file, b->file) == 0;
}
