/*
 * Opens an image's DWARF. Where libdw cannot take the file as it is, it gets a private copy of the
 * debugging sections: for zstd, for split units (split_units.c), and for discarded functions'
 * lines.
 */
#include <elfutils/libdwfl.h>

#include "support/base/bits.h"
#include "support/image/internal.h"

/* DW_LNE_set_address 0. No other series of line-number opcodes contains these bytes. */
static const uint8_t at_address_0[] = { 0, 5, DW_LNE_set_address, 0, 0, 0, 0 };

/* The offsets are those of the 32-bit format. Version 5 has two more bytes before the length. */
enum { LINE_VERSION_AT = 4, LINE_HEADER_LENGTH_AT = 6, MIN_LINE_TABLE_BYTES = 12 };

static const uint8_t *find_address_0(struct cursor lines)
{
	return lines.left ? memmem(lines.at, lines.left, at_address_0, sizeof(at_address_0)) : NULL;
}

/* The opcodes of the unit's line table, without its header. */
static struct cursor line_program(struct cursor section, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	size_t length_at;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
	    !cursor_take(&section, offset) || section.left < MIN_LINE_TABLE_BYTES)
		return (struct cursor){ 0 };
	length_at = LINE_HEADER_LENGTH_AT + (load_be16(section.at + LINE_VERSION_AT) >= 5 ? 2 : 0);
	section.left = min_u64(section.left, 4ULL + load_be32(section.at));
	cursor_take(&section, length_at + 4ULL + load_be32(section.at + length_at));
	return section;
}

/*
 * The linker leaves the rows of the functions that it discards at address 0, and libdw would sort
 * them in among those of real code. This moves them to the end of the address space.
 */
static void move_discarded_lines(struct image *image)
{
	const struct cursor section = image_dwarf_bytes(image, ".debug_line");
	Dwarf_Die unit;

	for (Dwarf_CU *cursor = NULL; image_next_unit(image, &cursor, &unit);) {
		struct cursor program = line_program(section, &unit);
		const uint8_t *found;

		while (!unit_is_assembly(&unit) && (found = find_address_0(program))) {
			cursor_take(&program, (size_t)(found - program.at) + sizeof(at_address_0));
			memset((uint8_t *)program.at - 4, 0xff, 4);
		}
	}
}

/* The file for libdw: `elf` itself, a private copy, or NULL. */
static Elf *prepare(struct image *image, Elf *elf)
{
	struct debug_sections sections = { 0 };
	struct error err;

	if (!debug_sections_read(&sections, elf, &err)) {
		image_note_problem(image, "%s", err.message);
		image_found(image, false);
		elf = NULL;
	} else if (!sections.count || !image_allocated(image, split_units_prepare(&sections))) {
		elf = NULL;
	} else if (!sections.is_as_in_file ||
		   find_address_0(debug_section(&sections, ".debug_line"))) {
		debug_sections_write(&sections, &image->dwarf_copy);
		if (!image->dwarf_copy.failed)
			image->dwarf_copy_elf =
				elf_memory((char *)image->dwarf_copy.data, image->dwarf_copy.size);
		elf = image->dwarf_copy_elf;
		image_allocated(image, elf);
	}
	debug_sections_free(&sections);
	return elf;
}

/*
 * When libdw runs out of memory it exits with status 1, which could be mistaken for the guest's. So
 * it is made to abort, which tools/last_resort.c reports.
 */
Dwarf *libdw_open(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		dwarf_new_oom_handler(dwarf, abort);
	return dwarf;
}

void image_note_libdw_problem(struct image *image)
{
	image_note_problem(image, "libdw %s cannot read the debugging information: %s",
			   dwfl_version(NULL), dwarf_errmsg(-1));
}

Dwarf *image_dwarf(struct image *image)
{
	Elf *elf;

	if (!image->elf || image->dwarf_read)
		return image->dwarf;
	image->dwarf_read = true;
	elf = prepare(image, image_debug_elf(image));
	if (!elf)
		return NULL;
	errno = 0;
	image->dwarf = libdw_open(elf);
	if (!image_found(image, image->dwarf)) {
		image_note_libdw_problem(image);
	} else if (elf == image->dwarf_copy_elf) {
		split_units_link(image);
		move_discarded_lines(image);
	}
	return image->dwarf;
}

void image_close_dwarf(struct image *image)
{
	dwarf_end(image->dwarf);
	elf_end(image->dwarf_copy_elf);
	bytes_free(&image->dwarf_copy);
}

Elf_Data *image_dwarf_section(struct image *image, const char *name)
{
	Elf *elf = image_dwarf(image) ? dwarf_getelf(image->dwarf) : NULL;
	Elf_Data *data = elf ? elf_getdata(elf_file_section_named(elf, name), NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

struct cursor image_dwarf_bytes(struct image *image, const char *section)
{
	const Elf_Data *data = image_dwarf_section(image, section);

	return data ? (struct cursor){ .at = data->d_buf, .left = data->d_size }
		    : (struct cursor){ 0 };
}
