#include "support/image/debug_sections.h"

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#include "support/image/loaders.h"

/* ELFCOMPRESS_ZSTD, which libelf knows only from 0.189 on, and then only as an option. */
enum { COMPRESSED_BY_ZSTD = 2, MAX_SECTION_BYTES = 1 << 30 };

static struct debug_section *find(const struct debug_sections *sections, const char *name)
{
	for (size_t i = 0; i < sections->count; i++)
		if (strcmp(sections->items[i].name, name) == 0)
			return &sections->items[i];
	return NULL;
}

struct cursor debug_section(const struct debug_sections *sections, const char *name)
{
	const struct debug_section *section = find(sections, name);

	return section ? section->data : (struct cursor){ 0 };
}

static struct debug_section *add(struct debug_sections *sections, const char *name)
{
	struct debug_section section = { 0 };

	snprintf(section.name, sizeof(section.name), "%s", name);
	return vector_push(sections, section) ? vector_last(sections) : NULL;
}

bool debug_section_append(struct debug_sections *sections, const char *name, const void *data,
			  size_t size)
{
	struct debug_section *section = find(sections, name);

	if (!section && !(section = add(sections, name)))
		return false;
	if (!section->own.size)
		bytes_append(&section->own, section->data.at, section->data.left);
	bytes_append(&section->own, data, size);
	section->data = cursor_over(&section->own);
	sections->is_as_in_file = false;
	return !section->own.failed;
}

static bool fail_to_read(const char *name, const char *cause, struct error *err)
{
	return errno == ENOMEM ? fail_no_memory(err)
			       : fail(err, "the section %.40s cannot be read: %s", name, cause);
}

static bool add_zstd(struct debug_sections *sections, const char *name, Elf_Scn *section,
		     size_t size, struct error *err)
{
	const Elf_Data *packed = elf_rawdata(section, NULL);
	void *data = packed && size <= MAX_SECTION_BYTES ? malloc(size + 1) : NULL;
	bool added = data && ZSTD_decompress(data, size, (char *)packed->d_buf + sizeof(Elf32_Chdr),
					     packed->d_size - sizeof(Elf32_Chdr)) == size;

	added = added && debug_section_append(sections, name, data, size);
	free(data);
	return added || fail_to_read(name, "its zstd data is damaged", err);
}

static bool add_section(struct debug_sections *sections, Elf_Scn *section, const GElf_Shdr *header,
			const char *name, struct error *err)
{
	struct debug_section *added;
	GElf_Chdr compression;
	const Elf_Data *data;
	char plain_name[sizeof(added->name)];

	errno = 0;
	if (header->sh_flags & SHF_COMPRESSED) {
		if (gelf_getchdr(section, &compression) &&
		    compression.ch_type == COMPRESSED_BY_ZSTD)
			return add_zstd(sections, name, section, compression.ch_size, err);
		if (elf_compress(section, 0, 0) < 0)
			return fail_to_read(name, elf_errmsg(-1), err);
	} else if (name[1] == 'z' && elf_compress_gnu(section, 0, 0) < 0) {
		return fail_to_read(name, elf_errmsg(-1), err);
	}
	sections->is_as_in_file &= name[1] != 'z';
	snprintf(plain_name, sizeof(plain_name), ".%s", name + 1 + (name[1] == 'z'));
	data = elf_getdata(section, NULL);
	if (!data)
		return fail_to_read(name, elf_errmsg(-1), err);
	if (find(sections, plain_name))
		return debug_section_append(sections, plain_name, data->d_buf, data->d_size) ||
		       fail_no_memory(err);
	added = add(sections, plain_name);
	if (added)
		added->data = (struct cursor){ .at = data->d_buf, .left = data->d_size };
	return added || fail_no_memory(err);
}

static bool is_for_debugging(const char *name)
{
	return strncmp(name, ".debug_", strlen(".debug_")) == 0 ||
	       strncmp(name, ".zdebug_", strlen(".zdebug_")) == 0 ||
	       strcmp(name, ".gnu_debugaltlink") == 0;
}

bool debug_sections_read(struct debug_sections *sections, Elf *elf, struct error *err)
{
	sections->is_as_in_file = true;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = elf_file_section(elf, section, &header);

		if (name && is_for_debugging(name) && header.sh_type == SHT_PROGBITS &&
		    header.sh_size && !add_section(sections, section, &header, name, err))
			return false;
	}
	return true;
}

void debug_sections_free(struct debug_sections *sections)
{
	for (size_t i = 0; i < sections->count; i++)
		bytes_free(&sections->items[i].own);
	vector_free(sections);
}

static void put_section_header(struct bytes *file, uint32_t type, size_t name, size_t offset,
			       size_t size)
{
	const Elf32_Shdr header = { .sh_name = htobe32((uint32_t)name),
				    .sh_type = htobe32(type),
				    .sh_offset = htobe32((uint32_t)offset),
				    .sh_size = htobe32((uint32_t)size) };

	bytes_append(file, &header, sizeof(header));
}

/* The file has its header, the section headers, the sections' names and then their data. */
void debug_sections_write(const struct debug_sections *sections, struct bytes *file)
{
	const size_t name_size = sizeof(sections->items->name), count = sections->count;
	const Elf32_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2MSB,
			     EV_CURRENT },
		.e_type = htobe16(ET_EXEC),
		.e_machine = htobe16(EM_OPENRISC),
		.e_version = htobe32(EV_CURRENT),
		.e_shoff = htobe32(sizeof(header)),
		.e_ehsize = htobe16(sizeof(header)),
		.e_shentsize = htobe16(sizeof(Elf32_Shdr)),
		.e_shnum = htobe16((uint16_t)(count + 2)),
		.e_shstrndx = htobe16(1),
	};
	size_t offset = sizeof(header) + (count + 2) * sizeof(Elf32_Shdr);

	bytes_append(file, &header, sizeof(header));
	put_section_header(file, SHT_NULL, 0, 0, 0);
	put_section_header(file, SHT_STRTAB, 0, offset, 1 + count * name_size);
	offset += 1 + count * name_size;
	for (size_t i = 0; i < count; offset += sections->items[i++].data.left)
		put_section_header(file, SHT_PROGBITS, 1 + i * name_size, offset,
				   sections->items[i].data.left);
	bytes_append(file, "", 1);
	for (size_t i = 0; i < count; i++)
		bytes_append(file, sections->items[i].name, name_size);
	for (size_t i = 0; i < count; i++)
		bytes_append(file, sections->items[i].data.at, sections->items[i].data.left);
}
