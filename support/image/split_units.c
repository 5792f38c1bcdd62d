/*
 * Split DWARF. The program has a "skeleton" unit with addresses and lines, and a .dwo file has the
 * "split" unit with everything else. libdw joins the two only by opening the path in the skeleton,
 * but the .dwo may have moved, lie in a recording, or be compressed in a way that libdw cannot
 * read. So each skeleton's path is pointed at a spare string, which names an in-memory file in
 * turn.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/image/internal.h"

#define NO_FILE "/"
enum { SPARE_STRING_BYTES = 32 };

bool split_units_prepare(struct debug_sections *sections)
{
	static const char spare[SPARE_STRING_BYTES];

	return !debug_section(sections, ".debug_addr").left ||
	       debug_section_append(sections, ".debug_str", spare, sizeof(spare));
}

static bool has_split_unit(const struct bytes *file, uint64_t id)
{
	Elf *elf = elf_memory((char *)file->data, file->size);
	Dwarf *dwarf = elf ? libdw_open(elf) : NULL;
	bool found = false;
	uint64_t own;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;
	     dwarf && !found &&
	     !libdw.dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);)
		found = type == DW_UT_split_compile &&
			!libdw.dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &own, NULL, NULL) &&
			own == id;
	libdw.dwarf_end(dwarf);
	elf_end(elf);
	return found;
}

/*
 * libdw adds the skeleton's base to a DW_AT_ranges only in DWARF 4's form, and would give a unit of
 * DWARF 2 or 3 another's ranges. The two forms have the same bytes. False without memory.
 */
static bool modernise_ranges(struct debug_sections *sections)
{
	struct cursor table;

	if (!debug_section_append(sections, ".debug_abbrev.dwo", NULL, 0))
		return false;
	for (table = debug_section(sections, ".debug_abbrev.dwo"); table.left;) {
		if (!cursor_number(&table))
			continue;
		cursor_number(&table);	/* the tag */
		cursor_take(&table, 1); /* whether it has children */
		for (uint64_t name = 1; name;) {
			uint64_t form;

			name = cursor_number(&table);
			form = cursor_number(&table);
			if (form == DW_FORM_implicit_const)
				cursor_number(&table);
			else if (name == DW_AT_ranges && form == DW_FORM_data4)
				((uint8_t *)table.at)[-1] = DW_FORM_sec_offset;
		}
	}
	return true;
}

struct dwo_search {
	struct image *image;
	uint64_t id;
	struct error why_not; /* of a file that has the right name; or empty */
};

static bool try_file(struct dwo_search *search, const char *folder, const char *name)
{
	struct split_file split = { .id = search->id };
	struct debug_sections sections = { 0 };
	struct separate_file file = { 0 };
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", folder, name) >= PATH_MAX ||
	    !separate_file_open(&file, path))
		return false;
	if (debug_sections_read(&sections, file.elf, &search->why_not) &&
	    image_allocated(search->image, modernise_ranges(&sections))) {
		debug_sections_write(&sections, &split.own);
		error_set(&search->why_not, "it is of another build");
	}
	debug_sections_free(&sections);
	separate_file_close(&file);
	if (image_allocated(search->image, !split.own.failed) && split.own.size &&
	    has_split_unit(&split.own, search->id))
		return image_allocated(search->image,
				       debug_files_add_split(&search->image->debug, split));
	bytes_free(&split.own);
	return false;
}

/* Tries the compiled path, and then its tails beside the program and in the current folder. */
static bool find_file(struct dwo_search *search, const char *compiled)
{
	char folder[PATH_MAX];

	if (*compiled == '/' && try_file(search, "", compiled + 1))
		return true;
	image_folder(search->image, folder);
	for (const char *tail = compiled; tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		if (try_file(search, folder, tail) || try_file(search, ".", tail))
			return true;
	}
	return false;
}

/* A report knows the program only by its recording, so any package beside that may be the one. */
static void explain_absence(const struct image *image, struct error *why)
{
	char path[PATH_MAX];
	const struct dirent *entry = NULL;
	DIR *folder;

	image_folder(image, path);
	folder = opendir(path);
	while (folder && (entry = readdir(folder)) && fnmatch("*.dwp", entry->d_name, 0) != 0)
		continue;
	if (entry)
		error_set(why,
			  "it was not found, and %.200s cannot stand in for it, as .dwp packages "
			  "are not "
			  "read; keep the .dwo files, or compile without -gsplit-dwarf",
			  entry->d_name);
	else
		error_set(why, "it was not found, and a .dwp package cannot be read");
	if (folder)
		closedir(folder);
}

/* Empty if the file cannot be had. */
static struct cursor split_file_of(struct image *image, Dwarf_Die *skeleton, uint64_t id,
				   const char *name)
{
	struct dwo_search search = { .image = image, .id = id };
	char compiled[PATH_MAX];
	Dwarf_Attribute attribute;
	const char *folder =
		libdw.dwarf_formstring(libdw.dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));

	for (size_t i = 0; i < image->debug.split_files.count; i++)
		if (image->debug.split_files.items[i].id == id)
			return image->debug.split_files.items[i].data;
	if (*name == '/' || !folder || !*folder)
		snprintf(compiled, sizeof(compiled), "%s", name);
	else
		snprintf(compiled, sizeof(compiled), "%s/%s", folder, name);
	if (find_file(&search, compiled))
		return vector_last(&image->debug.split_files)->data;
	if (!search.why_not.message[0])
		explain_absence(image, &search.why_not);
	image_note_problem(image,
			   "variables and inlined functions are missing without %.400s: %.400s",
			   compiled, search.why_not.message);
	return (struct cursor){ 0 };
}

/* libdw looks for a skeleton's file once, when it is first asked for the split unit. */
static void link_unit(struct image *image, Dwarf_CU *skeleton, struct cursor file, char *path)
{
	int fd = file.left ? memfd_create("dwo", MFD_CLOEXEC) : -1;
	Dwarf_Die split = { 0 };

	if (fd >= 0 && write(fd, file.at, file.left) == (ssize_t)file.left)
		snprintf(path, SPARE_STRING_BYTES, "/proc/self/fd/%d", fd);
	else
		snprintf(path, SPARE_STRING_BYTES, NO_FILE);
	libdw.dwarf_cu_info(skeleton, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (split.addr)
		libdw.dwarf_new_oom_handler(libdw.dwarf_cu_getdwarf(split.cu), abort);
	else if (file.left)
		image_note_problem(image, "libdw cannot open a .dwo file through /proc/self/fd");
	if (fd >= 0)
		close(fd);
}

void split_units_link(struct image *image)
{
	const Elf_Data *strings = image_dwarf_section(image, ".debug_str");
	Dwarf_Attribute name;
	Dwarf_Die skeleton;
	uint64_t id;
	uint8_t type;

	if (!strings || !image_dwarf_section(image, ".debug_addr"))
		return;
	for (Dwarf_CU *unit = NULL; image_next_unit(image, &unit, &skeleton);) {
		uint32_t spare = (uint32_t)strings->d_size - SPARE_STRING_BYTES;
		struct cursor file;

		if (libdw.dwarf_cu_info(unit, NULL, &type, NULL, NULL, &id, NULL, NULL) != 0 ||
		    type != DW_UT_skeleton ||
		    !(libdw.dwarf_attr(&skeleton, DW_AT_dwo_name, &name) ||
		      libdw.dwarf_attr(&skeleton, DW_AT_GNU_dwo_name, &name)) ||
		    !libdw.dwarf_formstring(&name))
			continue;
		if (name.form != DW_FORM_strp) {
			image_note_problem(image, "only GCC's form of split DWARF can be read");
			continue;
		}
		file = split_file_of(image, &skeleton, id, libdw.dwarf_formstring(&name));
		store_be32(name.valp, spare);
		link_unit(image, unit, file, (char *)strings->d_buf + spare);
		image->has_split_units = true;
	}
}

Dwarf_Die unit_entries(const struct image *image, Dwarf_Die *unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (image->has_split_units)
		libdw.dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	return type == DW_UT_skeleton && split.addr ? split : *unit;
}

bool image_next_entries(struct image *image, Dwarf_CU **cursor, Dwarf_Die *entries)
{
	if (!image_next_unit(image, cursor, entries))
		return false;
	*entries = unit_entries(image, entries);
	return true;
}

/* libdw gives a split unit the attributes of its skeleton. */
bool unit_with_lines(Dwarf_CU *of, Dwarf_Die *unit)
{
	Dwarf_Attribute lines;

	return libdw.dwarf_cu_info(of, NULL, NULL, unit, NULL, NULL, NULL, NULL) == 0 &&
	       libdw.dwarf_attr_integrate(unit, DW_AT_stmt_list, &lines) &&
	       libdw.dwarf_cu_info(lines.cu, NULL, NULL, unit, NULL, NULL, NULL, NULL) == 0;
}
