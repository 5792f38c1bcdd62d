/* The distributions' libbfd has no back end for these files. All their numbers are big-endian. */
#include "support/image/coff.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"

enum { OR32_MAGIC = 0x017a, FILE_IS_EXECUTABLE = 2, SHORT_NAME_BYTES = 8 };

/* The offsets of the fields in each kind of entry, and its size. */
enum { F_NSCNS = 2, F_SYMPTR = 8, F_NSYMS = 12, F_OPTHDR = 16, F_FLAGS = 18, FILE_BYTES = 20 };
enum { S_PADDR = 8, S_VADDR = 12, S_SIZE = 16, S_SCNPTR = 20, S_FLAGS = 36, SECTION_BYTES = 40 };
enum { N_OFFSET = 4, N_VALUE = 8, N_SCNUM = 12, N_SCLASS = 16, N_NUMAUX = 17, SYMBOL_BYTES = 18 };

enum { STYP_DSECT = 1, STYP_DATA = 0x40, STYP_BSS = 0x80, STYP_INFO = 0x200 };
enum { C_EXT = 2, C_STAT = 3 };

bool coff_recognise(const struct contents *contents)
{
	return contents->size >= FILE_BYTES && load_be16(contents->bytes) == OR32_MAGIC;
}

static uint32_t section_count(const struct contents *contents)
{
	return load_be16(contents->bytes + F_NSCNS);
}

static uint64_t section_offset(const struct contents *contents, uint64_t index)
{
	return FILE_BYTES + load_be16(contents->bytes + F_OPTHDR) + index * SECTION_BYTES;
}

/* Debugging sections are linked at address 0, where they would overwrite the vectors. */
static bool takes_memory(const uint8_t *section)
{
	return !(load_be32(section + S_FLAGS) & (STYP_DSECT | STYP_INFO)) &&
	       memcmp(section, ".stab", strlen(".stab")) != 0;
}

static bool is_in_file(const uint8_t *section)
{
	return load_be32(section + S_SCNPTR) && load_be32(section + S_SIZE) &&
	       !(load_be32(section + S_FLAGS) & STYP_BSS);
}

static bool holds_code(const uint8_t *section)
{
	return !(load_be32(section + S_FLAGS) & (STYP_DATA | STYP_BSS));
}

static bool load_section(struct contents *contents, const uint8_t *section, struct error *err)
{
	uint64_t offset = load_be32(section + S_SCNPTR);
	uint32_t size = load_be32(section + S_SIZE);
	bool in_file = is_in_file(section);

	return (!in_file || contents_check_extent(contents, "a section", offset, size, err)) &&
	       contents_add_segment(contents, load_be32(section + S_PADDR),
				    contents->bytes + (in_file ? offset : 0), in_file ? size : 0,
				    size, err);
}

bool coff_load(struct contents *contents, struct error *err)
{
	uint32_t count = section_count(contents);

	if (!(load_be16(contents->bytes + F_FLAGS) & FILE_IS_EXECUTABLE))
		return fail(err, "%s: an object file, not an executable; link it first",
			    contents->name);
	if (!contents_check_extent(contents, "the section table", 0,
				   section_offset(contents, count), err))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const uint8_t *section = contents->bytes + section_offset(contents, i);

		if (takes_memory(section) && !load_section(contents, section, err))
			return false;
	}
	return true;
}

struct code_section *coff_code_sections(const struct contents *contents, size_t *count)
{
	struct code_section *sections = calloc(section_count(contents), sizeof(*sections));

	*count = 0;
	for (uint32_t i = 0; sections && i < section_count(contents); i++) {
		const uint8_t *section = contents->bytes + section_offset(contents, i);

		if (takes_memory(section) && is_in_file(section) &&
		    load_be32(section + S_SIZE) >= 4)
			sections[(*count)++] = (struct code_section){
				.address = load_be32(section + S_VADDR),
				.load_address = load_be32(section + S_PADDR),
				.size = load_be32(section + S_SIZE),
				.bytes = contents->bytes + load_be32(section + S_SCNPTR),
				.executable = holds_code(section),
			};
	}
	return sections;
}

/* A section whose name fills its field, and so has no terminator, is passed over. */
bool coff_next_section(const struct contents *contents, size_t *cursor, struct image_section *found)
{
	while (*cursor < section_count(contents)) {
		const uint8_t *section = contents->bytes + section_offset(contents, (*cursor)++);

		*found =
			(struct image_section){ (const char *)section, load_be32(section + S_VADDR),
						load_be32(section + S_SIZE) };
		if (takes_memory(section) && found->size && !section[SHORT_NAME_BYTES - 1])
			return true;
	}
	return false;
}

/* A short name has no terminator of its own, so it is copied to `room`. NULL if it is damaged. */
static const char *symbol_name(const struct contents *contents, const uint8_t *entry,
			       uint64_t strings, char *room)
{
	uint64_t at = strings + load_be32(entry + N_OFFSET);

	if (load_be32(entry))
		return memcpy(room, entry, SHORT_NAME_BYTES);
	if (at >= contents->size || !memchr(contents->bytes + at, '\0', contents->size - at))
		return NULL;
	return (const char *)contents->bytes + at;
}

/* False for a symbol that names no address of the running program. */
static bool declare(const struct contents *contents, const uint8_t *entry, const char *name,
		    struct declared_symbol *declared)
{
	uint32_t index = load_be16(entry + N_SCNUM) - 1;
	uint32_t address = load_be32(entry + N_VALUE);
	const uint8_t *section;
	uint32_t offset;

	if (!name || !name[0] || name[0] == '.' || index >= section_count(contents) ||
	    (entry[N_SCLASS] != C_EXT && entry[N_SCLASS] != C_STAT))
		return false;
	section = contents->bytes + section_offset(contents, index);
	offset = address - load_be32(section + S_VADDR);
	*declared = (struct declared_symbol){
		.symbol = { .name = name, .address = address, .kind = SYMBOL_LABEL },
		.global = entry[N_SCLASS] == C_EXT,
	};
	if (offset < load_be32(section + S_SIZE)) {
		declared->room = load_be32(section + S_SIZE) - offset;
		declared->in_code = holds_code(section);
	}
	return true;
}

struct declared_symbol *coff_symbols(struct contents *contents, size_t *count)
{
	uint64_t table = load_be32(contents->bytes + F_SYMPTR);
	uint64_t entries = load_be32(contents->bytes + F_NSYMS);
	uint64_t strings = table + entries * SYMBOL_BYTES;
	struct declared_symbol *symbols;

	*count = 0;
	if (!entries || strings > contents->size)
		return NULL;
	contents->decoded = calloc(entries, SHORT_NAME_BYTES + 1);
	symbols = contents->decoded ? calloc(entries, sizeof(*symbols)) : NULL;
	for (uint64_t i = 0; symbols && i < entries; i++) {
		const uint8_t *entry = contents->bytes + table + i * SYMBOL_BYTES;
		char *room = (char *)contents->decoded + i * (SHORT_NAME_BYTES + 1);

		*count += declare(contents, entry, symbol_name(contents, entry, strings, room),
				  &symbols[*count]);
		i += entry[N_NUMAUX];
	}
	return symbols;
}
