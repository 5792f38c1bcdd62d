#include "support/image/linkage.h"

#include "support/image/internal.h"

enum { DEEPEST_SCOPE = 32 };

struct unit_options {
	bool function_sections, data_sections;
};

/* Orders elements whose first member is an address. */
static int by_first_word(const void *left, const void *right)
{
	const uint32_t *a = left, *b = right;

	return *a == *b ? 0 : *a < *b ? -1 : 1;
}

static void read_sections(Elf *elf, struct linkage *linkage)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		const char *name = elf_file_section(elf, scn, &header);

		if (!name || !(header.sh_flags & SHF_ALLOC) || !header.sh_size ||
		    header.sh_addr + header.sh_size > UINT32_MAX)
			continue;

		struct linked_section section = {
			.address = (uint32_t)header.sh_addr,
			.size = (uint32_t)header.sh_size,
			.alignment = header.sh_addralign ? (uint32_t)header.sh_addralign : 1,
			.writable = header.sh_flags & SHF_WRITE,
			.has_contents = header.sh_type != SHT_NOBITS,
			.name = name,
		};

		(void)vector_push(&linkage->sections, section);
	}
}

/* A DWARF entry's address. 0 if it has none, or if the linker discarded it. */
static uint32_t fixed_address(Dwarf_Die *die)
{
	Dwarf_Addr address;

	if (libdw.dwarf_tag(die) != DW_TAG_subprogram)
		return static_address_of(die);
	return libdw.dwarf_lowpc(die, &address) == 0 ? (uint32_t)address : 0;
}

static void add_definition(Dwarf_Die *die, struct definition definition, struct linkage *linkage)
{
	Dwarf_Attribute attribute;
	Dwarf_Word alignment;

	definition.name = libdw.dwarf_formstring(
		libdw.dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	if (!definition.name)
		definition.name = libdw.dwarf_diename(die);
	if (libdw.dwarf_formudata(libdw.dwarf_attr_integrate(die, DW_AT_alignment, &attribute),
				  &alignment) == 0)
		definition.alignment = (uint32_t)alignment;
	(void)vector_push(&linkage->definitions, definition);
}

static void read_scope(Dwarf_Die *scope, struct unit_options options, uint32_t depth,
		       struct linkage *linkage)
{
	Dwarf_Die die;

	if (depth == DEEPEST_SCOPE)
		return;
	FOR_CHILDREN(die, scope)
	{
		int tag = libdw.dwarf_tag(&die);
		bool is_function = tag == DW_TAG_subprogram;
		struct definition definition = { fixed_address(&die), is_function,
						 .has_own_section =
							 is_function ? options.function_sections
								     : options.data_sections };

		if (definition.address)
			add_definition(&die, definition, linkage);
		if (is_function || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			read_scope(&die, options, depth + 1, linkage);
	}
}

/* GCC lists its options in the name of the producer. */
static void read_unit(Dwarf_Die *unit, struct linkage *linkage)
{
	Dwarf_Attribute attribute;
	const char *producer =
		libdw.dwarf_formstring(libdw.dwarf_attr(unit, DW_AT_producer, &attribute));

	if (producer && !unit_is_assembly(unit))
		read_scope(unit,
			   (struct unit_options){ strstr(producer, " -ffunction-sections"),
						  strstr(producer, " -fdata-sections") },
			   0, linkage);
}

bool image_linked_sections(struct image *image, struct linkage *linkage)
{
	if (image->elf)
		read_sections(image->elf, linkage);
	vector_sort(&linkage->sections, by_first_word);
	return !image->short_of_memory && !vector_failed(&linkage->sections);
}

bool image_linkage(struct image *image, struct linkage *linkage)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);)
		read_unit(&unit, linkage);
	vector_sort(&linkage->definitions, by_first_word);
	return image_linked_sections(image, linkage) && !vector_failed(&linkage->definitions);
}

void linkage_free(struct linkage *linkage)
{
	vector_free(&linkage->sections);
	vector_free(&linkage->definitions);
}

const struct definition *linkage_definition_at(const struct linkage *linkage, uint32_t address)
{
	return vector_search(&linkage->definitions, &address, by_first_word);
}
