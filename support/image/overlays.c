/*
 * Overlays are sections that are linked for the same addresses. Symbols name their sections, but
 * DWARF has only addresses, so a unit is told from its functions' names.
 */
#include "support/base/range.h"
#include "support/image/internal.h"

struct image *image_overlay(struct image *image, const struct code_section *section)
{
	size_t index = (size_t)(section - image->sections);
	struct image **view;
	struct error ignored;

	if (!section->overlaid ||
	    !image_allocated(image, vector_extend(&image->overlay_views, index + 1)))
		return image;
	view = &image->overlay_views.items[index];
	if (*view)
		return *view;
	*view = image_open_shared(image, &ignored);
	if (!image_allocated(image, *view))
		return image;
	(*view)->overlay = section;
	(*view)->joins_lines = image->joins_lines;
	return *view;
}

bool image_is_overlaid(struct image *image, uint32_t address)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(image, &count);

	for (uint32_t i = 0; i < count; i++)
		if (sections[i].overlaid && address - sections[i].address < sections[i].size)
			return true;
	return false;
}

bool overlay_hides(const struct code_section *overlay, size_t section, struct range addresses)
{
	return overlay && section != overlay->elf_index &&
	       ranges_overlap(addresses, range_at(overlay->address, overlay->size));
}

struct function_tally {
	struct image *view;
	uint32_t own, foreign;
};

static int tally_function(Dwarf_Die *function, void *argument)
{
	struct function_tally *tally = argument;
	const struct code_section *overlay = tally->view->overlay;
	const char *name = libdw.dwarf_diename(function);
	const struct symbol *symbol;
	Dwarf_Addr start, end;

	if (libdw.dwarf_lowpc(function, &start) != 0 || libdw.dwarf_highpc(function, &end) != 0 ||
	    !ranges_overlap((struct range){ start, end },
			    range_at(overlay->address, overlay->size)))
		return DWARF_CB_OK;
	symbol = image_function_at(tally->view, (uint32_t)start);
	/* The symbol of a clone or of a C++ function has more than the name in the source. */
	if (symbol && symbol->address == start && symbol->size == end - start && name &&
	    strstr(symbol->linkage_name, name))
		tally->own++;
	else
		tally->foreign++;
	return DWARF_CB_OK;
}

bool overlay_hides_code(struct image *image, Dwarf_Die *unit, uint32_t start, uint32_t end)
{
	struct function_tally tally = { .view = image };
	const struct code_section *overlay = image->overlay;
	Dwarf_Die entries;

	if (!overlay || !ranges_overlap((struct range){ start, end },
					range_at(overlay->address, overlay->size)))
		return image_is_overlaid(image, start);
	entries = unit_entries(image, unit);
	libdw.dwarf_getfuncs(&entries, tally_function, &tally, 0);
	return tally.foreign || !tally.own;
}
