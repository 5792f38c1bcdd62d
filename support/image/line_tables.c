/*
 * A unit's line table. The linker leaves the rows of the functions that it discards at address 0,
 * and libdw would sort them in among those of real code. So before libdw reads a table, they are
 * moved to the end of the address space, in a copy of the section.
 */
#include "support/base/bits.h"
#include "support/image/internal.h"

/* DW_LNE_set_address 0. No other series of line-number opcodes contains these bytes. */
static const uint8_t at_address_0[] = { 0, 5, DW_LNE_set_address, 0, 0, 0, 0 };

/* The offsets are those of the 32-bit format. Version 5 has two more bytes before the length. */
enum { VERSION_AT = 4, HEADER_LENGTH_AT = 6, MIN_TABLE_BYTES = 12 };

/* The opcodes of the table at this offset, without its header. */
static struct cursor line_program(struct cursor section, Dwarf_Word offset)
{
	size_t length_at;

	if (!cursor_take(&section, offset) || section.left < MIN_TABLE_BYTES)
		return (struct cursor){ 0 };
	length_at = HEADER_LENGTH_AT + (load_be16(section.at + VERSION_AT) >= 5 ? 2 : 0);
	section.left = min_u64(section.left, 4ULL + load_be32(section.at));
	cursor_take(&section, length_at + 4ULL + load_be32(section.at + length_at));
	return section;
}

/* libdw reads through libelf's descriptor of the data: from 0.189 on, through the raw one. */
static bool copy_section(struct image *image)
{
	Elf_Scn *section = elf_file_section_named(libdw.dwarf_getelf(image->dwarf), ".debug_line");
	Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);

	bytes_append(&image->line_section, data->d_buf, data->d_size);
	if (!image_allocated(image, !image->line_section.failed) || !raw)
		return false;
	data->d_buf = raw->d_buf = image->line_section.data;
	return true;
}

static void move_discarded_rows(struct image *image, Dwarf_Die *unit)
{
	uint32_t known = image->line_tables.count;
	struct cursor section, program;
	Dwarf_Attribute attribute;
	const uint8_t *found;
	Dwarf_Word offset;

	if (intern(&image->line_tables, &unit->addr, sizeof(unit->addr)) != known ||
	    unit_is_assembly(unit) ||
	    libdw.dwarf_formudata(libdw.dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) !=
		    0)
		return;
	section = image_dwarf_bytes(image, ".debug_line");
	program = line_program(section, offset);
	while (program.left &&
	       (found = memmem(program.at, program.left, at_address_0, sizeof(at_address_0))) &&
	       (image->line_section.size || copy_section(image))) {
		cursor_take(&program, (size_t)(found - program.at) + sizeof(at_address_0));
		memset(image->line_section.data + (program.at - section.at) - 4, 0xff, 4);
	}
}

bool image_unit_rows(struct image *image, Dwarf_Die *unit, Dwarf_Lines **rows, size_t *count)
{
	move_discarded_rows(image, unit);
	errno = 0;
	return image_found(image, libdw.dwarf_getsrclines(unit, rows, count) == 0);
}

bool image_unit_files(struct image *image, Dwarf_Die *unit, Dwarf_Files **files, size_t *count)
{
	move_discarded_rows(image, unit);
	errno = 0;
	return image_found(image, libdw.dwarf_getsrcfiles(unit, files, count) == 0);
}

Dwarf_Line *image_unit_row_at(struct image *image, Dwarf_Die *unit, uint32_t address)
{
	move_discarded_rows(image, unit);
	errno = 0;
	return libdw.dwarf_getsrc_die(unit, address);
}
