#include "support/image/linkage.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#include "support/image/open_dwarf.h"

enum { DEEPEST_SCOPE = 32 };

struct unit_options {
	bool function_sections, data_sections;
};

/* For both lists, whose elements start with the address. */
static int by_first_word(const void *left, const void *right)
{
	const uint32_t *a = left, *b = right;

	return *a == *b ? 0 : *a < *b ? -1 : 1;
}

static void sort_list(struct bytes *list, size_t element_size)
{
	if (list->size)
		qsort(list->data, list->size / element_size, element_size, by_first_word);
}

static void read_sections(Elf *elf, struct bytes *sections)
{
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (!gelf_getshdr(scn, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    !header.sh_size || header.sh_addr + header.sh_size > UINT32_MAX)
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name);
		struct linked_section section = {
			.address = (uint32_t)header.sh_addr,
			.size = (uint32_t)header.sh_size,
			.alignment = header.sh_addralign ? (uint32_t)header.sh_addralign : 1,
			.writable = header.sh_flags & SHF_WRITE,
			.has_contents = header.sh_type != SHT_NOBITS,
			.name = name ? name : "",
		};

		bytes_append(sections, &section, sizeof(section));
	}
}

/* 0 if it has none, which is also where the linker leaves what it discards. */
static uint32_t fixed_address(Dwarf_Die *die)
{
	Dwarf_Attribute location;
	Dwarf_Addr address;
	Dwarf_Op *steps;
	size_t count;

	if (dwarf_tag(die) == DW_TAG_subprogram)
		return dwarf_lowpc(die, &address) == 0 ? (uint32_t)address : 0;
	if (dwarf_tag(die) == DW_TAG_variable && dwarf_attr(die, DW_AT_location, &location) &&
	    dwarf_getlocation(&location, &steps, &count) == 0 && count == 1 &&
	    steps->atom == DW_OP_addr)
		return (uint32_t)steps->number;
	return 0;
}

static void read_scope(Dwarf_Die *scope, struct unit_options options, uint32_t depth,
		       struct bytes *definitions)
{
	Dwarf_Die die;

	if (depth == DEEPEST_SCOPE || dwarf_child(scope, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		bool is_function = tag == DW_TAG_subprogram;
		struct definition definition = { fixed_address(&die), is_function,
						 is_function ? options.function_sections
							     : options.data_sections };

		if (definition.address)
			bytes_append(definitions, &definition, sizeof(definition));
		if (is_function || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			read_scope(&die, options, depth + 1, definitions);
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* GCC lists its options in the name of the producer. */
static void read_unit(Dwarf_Die *unit, struct bytes *definitions)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));

	if (producer && dwarf_srclang(unit) != DW_LANG_Mips_Assembler)
		read_scope(unit,
			   (struct unit_options){ strstr(producer, " -ffunction-sections"),
						  strstr(producer, " -fdata-sections") },
			   0, definitions);
}

bool linkage_read(struct Elf *elf, struct linkage *linkage)
{
	Dwarf *dwarf = open_dwarf(elf);
	bool failed = !dwarf && errno == ENOMEM;
	Dwarf_Die unit;

	read_sections(elf, &linkage->sections);
	for (Dwarf_CU *at = NULL; dwarf && next_unit(dwarf, &at, &unit, &failed);)
		read_unit(&unit, &linkage->definitions);
	dwarf_end(dwarf);
	sort_list(&linkage->sections, sizeof(struct linked_section));
	sort_list(&linkage->definitions, sizeof(struct definition));
	return !failed && !linkage->sections.failed && !linkage->definitions.failed;
}

void linkage_free(struct linkage *linkage)
{
	bytes_free(&linkage->sections);
	bytes_free(&linkage->definitions);
}

const struct definition *linkage_definition_at(const struct linkage *linkage, uint32_t address)
{
	size_t count;
	const struct definition *definitions = linkage_definitions(linkage, &count);

	return count ? bsearch(&address, definitions, count, sizeof(*definitions), by_first_word)
		     : NULL;
}
