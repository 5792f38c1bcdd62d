/* Names the stubs of a procedure linkage table (PLT), for which linkers write no symbols. */
#include <stdio.h>

#include "support/image/internal.h"

#define STUB_SUFFIX "@plt"

enum { USUAL_STUB_BYTES = 16 };

static Elf_Scn *section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	const char *name;

	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		if ((name = elf_file_section(elf, at, header)) && strcmp(name, wanted) == 0)
			return at;
	return NULL;
}

/* The function that a slot's relocation asks for, or NULL. */
static const char *target_of(Elf *elf, Elf_Scn *relocations, size_t slot)
{
	GElf_Shdr header, symbols_header;
	Elf_Scn *symbols;
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!gelf_getshdr(relocations, &header) ||
	    !gelf_getrela(elf_getdata(relocations, NULL), (int)slot, &entry))
		return NULL;
	symbols = elf_getscn(elf, header.sh_link);
	if (!gelf_getshdr(symbols, &symbols_header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
		return NULL;
	return elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
}

static const char *stub_name(struct image *image, const char *target)
{
	char *name;

	if (!target || !image_allocated(image, asprintf(&name, "%s" STUB_SUFFIX, target) >= 0))
		return STUB_SUFFIX;
	if (image_allocated(image, vector_push(&image->stub_names, name)))
		return name;
	free(name);
	return STUB_SUFFIX;
}

static struct declared_symbol stub(const char *name, uint64_t address, uint64_t size,
				   enum stub_kind kind)
{
	return (struct declared_symbol){ .symbol = { .name = name,
						     .address = (uint32_t)address,
						     .size = (uint32_t)size,
						     .kind = SYMBOL_FUNCTION,
						     .stub = kind },
					 .room = (uint32_t)size,
					 .in_code = true };
}

/*
 * The table is a header and then a stub for each entry of .rela.plt, in order. All are of one size,
 * except in a table of thousands, whose stubs then share one name.
 */
void plt_add_stubs(struct image *image, struct declared_symbol **symbols, size_t *count)
{
	GElf_Shdr table, header;
	Elf_Scn *relocations = section_named(image->elf, ".rela.plt", &header);
	struct declared_symbol *all;
	size_t slots, size;
	bool is_regular;

	if (!relocations || !section_named(image->elf, ".plt", &table) ||
	    table.sh_size <= USUAL_STUB_BYTES || !elf_getdata(relocations, NULL) ||
	    header.sh_type != SHT_RELA)
		return;
	slots = header.sh_size / sizeof(Elf32_Rela);
	is_regular = table.sh_size % (4 * (slots + 1)) == 0;
	size = is_regular ? table.sh_size / (slots + 1) : USUAL_STUB_BYTES;
	all = reallocarray(*symbols, *count + slots + 2, sizeof(*all));
	if (!image_allocated(image, all))
		return;
	*symbols = all;
	all[(*count)++] = stub("(binder)" STUB_SUFFIX, table.sh_addr, size, STUB_BINDER);
	if (!is_regular)
		all[(*count)++] =
			stub(STUB_SUFFIX, table.sh_addr + size, table.sh_size - size, STUB_CALL);
	for (size_t i = 0; is_regular && i < slots; i++)
		all[(*count)++] = stub(stub_name(image, target_of(image->elf, relocations, i)),
				       table.sh_addr + size * (i + 1), size, STUB_CALL);
}
