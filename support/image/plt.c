/* Names the stubs of a procedure linkage table (PLT), for which linkers write no symbols. */
#include <stdio.h>

#include "support/image/internal.h"

#define STUB_SUFFIX "@plt"
#define UNNAMED_STUB "(stub)" STUB_SUFFIX

enum { USUAL_STUB_BYTES = 16 };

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
		return UNNAMED_STUB;
	if (image_allocated(image, vector_push(&image->stub_names, name)))
		return name;
	free(name);
	return UNNAMED_STUB;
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
	Elf_Scn *relocations = elf_file_section_named(image->elf, ".rela.plt");
	const Elf_Data *entries = elf_getdata(relocations, NULL);
	size_t slots = entries && entries->d_buf ? entries->d_size / sizeof(Elf32_Rela) : 0, size;
	struct declared_symbol *all;
	GElf_Shdr table;
	bool is_regular;

	if (!gelf_getshdr(elf_file_section_named(image->elf, ".plt"), &table) ||
	    table.sh_size <= USUAL_STUB_BYTES)
		return;
	is_regular = slots && table.sh_size % (4 * (slots + 1)) == 0;
	size = is_regular ? table.sh_size / (slots + 1) : USUAL_STUB_BYTES;
	all = reallocarray(*symbols, *count + slots + 2, sizeof(*all));
	if (!image_allocated(image, all))
		return;
	*symbols = all;
	all[(*count)++] = stub("(binder)" STUB_SUFFIX, table.sh_addr, size, STUB_BINDER);
	if (!is_regular)
		all[(*count)++] =
			stub(UNNAMED_STUB, table.sh_addr + size, table.sh_size - size, STUB_CALL);
	for (size_t i = 0; is_regular && i < slots; i++)
		all[(*count)++] = stub(stub_name(image, target_of(image->elf, relocations, i)),
				       table.sh_addr + size * (i + 1), size, STUB_CALL);
}
