#include "support/image/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "support/image/open_dwarf.h"

/* Code that one compilation unit describes. */
struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

/* Indexed from the units themselves, since not every compiler writes .debug_aranges. */
struct line_table {
	Dwarf *dwarf;
	struct unit_range *ranges; /* by address */
	size_t count, capacity;
};

static bool add_range(struct line_table *table, const struct unit_range *range)
{
	if (table->count == table->capacity) {
		size_t capacity = 2 * table->capacity + 16;
		struct unit_range *larger = reallocarray(table->ranges, capacity, sizeof(*larger));

		if (!larger)
			return false;
		table->ranges = larger;
		table->capacity = capacity;
	}
	table->ranges[table->count++] = *range;
	return true;
}

/*
 * The linker leaves the functions that it discards at address 0, on top of the exception
 * vectors. What really starts there is written in assembly.
 */
static bool was_discarded(struct unit_range *range)
{
	return range->start == 0 && dwarf_srclang(&range->unit) != DW_LANG_Mips_Assembler;
}

static bool add_unit(struct line_table *table, const Dwarf_Die *unit)
{
	struct unit_range range = { .unit = *unit };
	Dwarf_Addr base;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0)
		if (range.start < range.end && !was_discarded(&range) && !add_range(table, &range))
			return false;
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool index_units(struct line_table *table)
{
	Dwarf_CU *cursor = NULL;
	Dwarf_Die unit;
	bool failed = false;

	while (next_unit(table->dwarf, &cursor, &unit, &failed))
		if (!add_unit(table, &unit))
			return false;
	if (failed || !table->count)
		return false;
	qsort(table->ranges, table->count, sizeof(*table->ranges), by_start);
	return true;
}

struct line_table *line_table_open(struct Elf *elf)
{
	struct line_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->dwarf = open_dwarf(elf);
	if (!table->dwarf || !index_units(table)) {
		line_table_close(table);
		return NULL;
	}
	return table;
}

void line_table_close(struct line_table *table)
{
	if (!table)
		return;
	dwarf_end(table->dwarf);
	free(table->ranges);
	free(table);
}

static int locate(const void *key, const void *element)
{
	const Dwarf_Addr *address = key;
	const struct unit_range *range = element;

	return (*address >= range->end) - (*address < range->start);
}

static struct unit_range *range_at(const struct line_table *table, Dwarf_Addr address)
{
	return bsearch(&address, table->ranges, table->count, sizeof(*table->ranges), locate);
}

bool line_table_unit(struct line_table *table, uint32_t address, uint64_t *offset)
{
	struct unit_range *range = range_at(table, address);

	if (range)
		*offset = dwarf_dieoffset(&range->unit);
	return range != NULL;
}

Dwarf *line_table_dwarf(const struct line_table *table)
{
	return table->dwarf;
}

struct source_line line_in_unit(Dwarf_Die *unit, const char *file, uint32_t number)
{
	struct source_line line = { file, number, NULL, dwarf_dieoffset(unit) };
	Dwarf_Attribute folder;

	if (file && file[0] != '/')
		line.folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder));
	return line;
}

bool line_table_at(struct line_table *table, uint32_t address, struct source_line *line)
{
	struct unit_range *range = range_at(table, address);
	Dwarf_Line *row = range ? dwarf_getsrc_die(&range->unit, address) : NULL;
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int number;

	if (!file || dwarf_lineno(row, &number) != 0 || number <= 0)
		return false;
	*line = line_in_unit(&range->unit, file, (uint32_t)number);
	return true;
}
