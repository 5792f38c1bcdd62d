/*
 * Which functions were inlined where. dwarf_getscopes walks a unit for every address, which takes
 * 0.4 ms in Linux. One walk here notes the innermost scope of each of the unit's instructions.
 */
#include "support/image/internal.h"

enum {
	SCOPE_PAGE_BYTES = 1 << 16, /* of code */
	MAX_RANGE_BYTES = 1 << 20,  /* anything longer, or deeper, is damage */
	MAX_NESTING = 200,
};

struct inlined_scope {
	struct inlined_call call;
	uint32_t outer, depth;
};

static void mark(struct image *image, uint32_t address, uint32_t scope)
{
	size_t number = address / SCOPE_PAGE_BYTES;
	uint32_t **page;

	if (!image_allocated(image, vector_extend(&image->scope_pages, number + 1)))
		return;
	page = &image->scope_pages.items[number];
	if (!*page)
		*page = calloc(SCOPE_PAGE_BYTES / 4, sizeof(**page));
	if (image_allocated(image, *page))
		(*page)[address % SCOPE_PAGE_BYTES / 4] = scope;
}

/* The file that an attribute numbers, in the line table of the attribute's own unit. */
static struct source_line place_of(struct image *image, Dwarf_Attribute *file_number,
				   Dwarf_Word line)
{
	Dwarf_Files *files;
	Dwarf_Word file;
	Dwarf_Die unit;

	if (libdw.dwarf_formudata(file_number, &file) != 0 ||
	    !unit_with_lines(file_number->cu, &unit) ||
	    !image_unit_files(image, &unit, &files, NULL))
		return (struct source_line){ 0 };
	return line_in_unit(&unit, libdw.dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line);
}

static struct source_line call_site(struct image *image, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;

	if (libdw.dwarf_formudata(libdw.dwarf_attr(die, DW_AT_call_line, &attribute), &line) != 0)
		return (struct source_line){ 0 };
	return place_of(image, libdw.dwarf_attr(die, DW_AT_call_file, &attribute), line);
}

const char *entry_file(struct image *image, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	const char *path =
		place_of(image, libdw.dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), 0)
			.file;

	return path ? basename(path) : NULL;
}

const char *entry_source_name(struct image *image, Dwarf_Die *entry)
{
	char name[MAX_SOURCE_NAME];
	Dwarf_Attribute attribute;
	const char *mangled;
	uint32_t number;

	if (!libdw.dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute) &&
	    !libdw.dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute))
		return libdw.dwarf_diename(entry);
	mangled = libdw.dwarf_formstring(&attribute);
	if (!mangled || !name_demangle(mangled, name))
		return libdw.dwarf_diename(entry);
	number = intern(&image->entry_names, name, strlen(name) + 1);
	return image_allocated(image, number != INTERN_FAILED)
		       ? intern_data(&image->entry_names, number)
		       : NULL;
}

/* Falls back on the first range with code, as GCC's DW_AT_entry_pc may lie in an empty range. */
uint32_t inlined_entry(Dwarf_Die *call)
{
	Dwarf_Addr base, start = 0, end;

	if (libdw.dwarf_entrypc(call, &start) == 0 && libdw.dwarf_haspc(call, start) == 1)
		return (uint32_t)start;
	for (ptrdiff_t next = 0; (next = libdw.dwarf_ranges(call, next, &base, &start, &end)) > 0;)
		if (start < end)
			return (uint32_t)start;
	return 0;
}

static uint32_t add_scope(struct image *image, Dwarf_Die *die, uint32_t outer)
{
	uint32_t number = (uint32_t)image->inlined_scopes.count + 1;
	struct inlined_scope scope = {
		.call = { entry_source_name(image, die), entry_file(image, die),
			  call_site(image, die), number, inlined_entry(die) },
		.outer = outer,
		.depth = outer ? image->inlined_scopes.items[outer - 1].depth + 1 : 0,
	};
	Dwarf_Addr base, start, end;

	if (!scope.call.function ||
	    !image_allocated(image, vector_push(&image->inlined_scopes, scope)))
		return outer;
	for (ptrdiff_t next = 0; (next = libdw.dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		for (; start < end && end - start <= MAX_RANGE_BYTES; start += 4)
			mark(image, (uint32_t)start, number);
	return number;
}

static void walk(struct image *image, Dwarf_Die *parent, uint32_t scope, uint32_t nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING)
		return;
	FOR_CHILDREN(die, parent)
	{
		int tag = libdw.dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			walk(image, &die, add_scope(image, &die, scope), nesting + 1);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			walk(image, &die, scope, nesting + 1);
		else if (tag == DW_TAG_subprogram && !entry_was_discarded(&die))
			walk(image, &die, 0, nesting + 1);
	}
}

static void read_unit_at(struct image *image, uint32_t address)
{
	uint32_t known = image->inline_units.count, number;
	Dwarf_Off offset;
	Dwarf_Die unit;

	if (!image_unit_at(image, address, &unit))
		return;
	offset = libdw.dwarf_dieoffset(&unit);
	number = intern(&image->inline_units, &offset, sizeof(offset));
	if (!image_allocated(image, number != INTERN_FAILED) || number != known)
		return;
	unit = unit_entries(image, &unit);
	walk(image, &unit, 0, 0);
}

size_t image_inlined_calls(struct image *image, uint32_t address, struct inlined_call *calls,
			   size_t room)
{
	size_t index = address / SCOPE_PAGE_BYTES, count = 0;
	const uint32_t *page;

	read_unit_at(image, address);
	page = index < image->scope_pages.count ? image->scope_pages.items[index] : NULL;
	for (uint32_t number = page ? page[address % SCOPE_PAGE_BYTES / 4] : 0; number;) {
		const struct inlined_scope *scope = &image->inlined_scopes.items[number - 1];

		if (scope->depth < room) {
			calls[scope->depth] = scope->call;
			count++;
		}
		number = scope->outer;
	}
	return count;
}
