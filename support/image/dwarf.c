/*
 * Opens an image's DWARF. Where libdw cannot take the file as it is, as with zstd or split units,
 * it gets a private copy of the debugging sections.
 */
#include "support/image/internal.h"

bool image_load_libdw(struct image *image)
{
	struct error err;

	errno = 0;
	if (image_found(image, libdw_load(&err)))
		return true;
	image_note_problem(image, "%s", err.message);
	return false;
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
	} else if (!sections.count || !image_load_libdw(image) ||
		   !image_allocated(image, split_units_prepare(&sections))) {
		elf = NULL;
	} else if (!sections.is_as_in_file) {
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
	Dwarf *dwarf = libdw.dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		libdw.dwarf_new_oom_handler(dwarf, abort);
	return dwarf;
}

void image_note_libdw_problem(struct image *image)
{
	image_note_problem(image, "libdw %s cannot read the debugging information: %s",
			   libdw.dwfl_version(NULL), libdw.dwarf_errmsg(-1));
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
	if (!image_found(image, image->dwarf))
		image_note_libdw_problem(image);
	else if (elf == image->dwarf_copy_elf)
		split_units_link(image);
	return image->dwarf;
}

void image_close_dwarf(struct image *image)
{
	if (image->dwarf)
		libdw.dwarf_end(image->dwarf);
	elf_end(image->dwarf_copy_elf);
	bytes_free(&image->dwarf_copy);
	bytes_free(&image->line_section);
	intern_clear(&image->line_tables);
}

Elf_Data *image_dwarf_section(struct image *image, const char *name)
{
	Elf *elf = image_dwarf(image) ? libdw.dwarf_getelf(image->dwarf) : NULL;
	Elf_Data *data = elf ? elf_getdata(elf_file_section_named(elf, name), NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

struct cursor image_dwarf_bytes(struct image *image, const char *section)
{
	const Elf_Data *data = image_dwarf_section(image, section);

	return data ? (struct cursor){ .at = data->d_buf, .left = data->d_size }
		    : (struct cursor){ 0 };
}
