/* An ELF file's sections with their bytes, for comparing with the code that ran. */
#include "support/image/loaders.h"

static uint32_t load_address_of(Elf *elf, const GElf_Shdr *section)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD &&
		    section->sh_offset - segment.p_offset < segment.p_filesz)
			return (uint32_t)(segment.p_paddr + section->sh_offset - segment.p_offset);
	return (uint32_t)section->sh_addr;
}

static void find_overlays(struct code_section *sections, size_t count)
{
	for (struct code_section *a = sections; a < sections + count; a++)
		for (struct code_section *b = sections; b < a; b++)
			if (a->address - b->address < b->size || b->address - a->address < a->size)
				a->overlaid = b->overlaid = true;
}

struct code_section *elf_file_code_sections(Elf *elf, size_t *count)
{
	struct code_section *sections;
	size_t room = 0;

	*count = 0;
	if (elf_getshdrnum(elf, &room) != 0 || !room)
		return NULL;
	sections = calloc(room, sizeof(*sections));
	for (Elf_Scn *section = NULL; sections && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header)) {
			free(sections);
			*count = 0;
			return NULL;
		}
		if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC))
			continue;
		data = elf_getdata(section, NULL);
		if (!data || !data->d_buf || data->d_size < 4)
			continue;
		sections[(*count)++] = (struct code_section){
			.address = (uint32_t)header.sh_addr,
			.load_address = load_address_of(elf, &header),
			.size = (uint32_t)data->d_size,
			.bytes = data->d_buf,
			.elf_index = (uint32_t)elf_ndxscn(section),
			.executable = header.sh_flags & SHF_EXECINSTR,
		};
	}
	find_overlays(sections, *count);
	return sections;
}
