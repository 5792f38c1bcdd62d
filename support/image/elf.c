/* An ELF file's header, segments and symbols. */
#include <errno.h>
#include <inttypes.h>

#include "support/base/bits.h"
#include "support/image/loaders.h"

/* Toolchains used these two before OpenRISC was assigned its number. */
enum { EM_OR32_OLD = 0x8472, EM_OPENRISC_OLD = 0x3426 };

static const char *machine_name(uint32_t machine)
{
	switch (machine) {
	case EM_386:
		return "x86";
	case EM_X86_64:
		return "x86-64";
	case EM_ARM:
	case EM_AARCH64:
		return "Arm";
	case EM_MIPS:
		return "MIPS";
	case EM_PPC:
	case EM_PPC64:
		return "PowerPC";
	case EM_RISCV:
		return "RISC-V";
	default:
		return "another processor";
	}
}

static bool check_kind(const GElf_Ehdr *header, const struct contents *contents, struct error *err)
{
	const char *name = contents->name;
	uint32_t machine = header->e_machine;

	if (machine != EM_OPENRISC && machine != EM_OR32_OLD && machine != EM_OPENRISC_OLD)
		return fail(err, "%s: built for %s (ELF machine %" PRIu32 "), not for OpenRISC",
			    name, machine_name(machine), machine);
	if (header->e_ident[EI_CLASS] != ELFCLASS32)
		return fail(err, "%s: a 64-bit program; only 32-bit OpenRISC is simulated", name);
	if (header->e_ident[EI_DATA] != ELFDATA2MSB)
		return fail(err, "%s: a little-endian program; only big-endian is simulated", name);
	if (header->e_type == ET_REL)
		return fail(err, "%s: an object file, not an executable; link it first", name);
	if (header->e_type == ET_DYN)
		return contents->may_be_dynamic ||
		       fail(err,
			    "%s: a shared object or a position-independent program for Linux; "
			    "boot a kernel for it, or link firmware without -pie",
			    name);
	if (header->e_type != ET_EXEC)
		return fail(err, "%s: not an executable (ELF type %d)", name, header->e_type);
	return true;
}

/* Checks that the header tables fit in the file, since libelf quietly shortens them. */
static bool check_tables(const GElf_Ehdr *header, const struct contents *contents,
			 struct error *err)
{
	uint64_t sections = header->e_shoff ? header->e_shnum : 0;

	if (header->e_phnum && header->e_phentsize != sizeof(Elf32_Phdr))
		return fail(err, "%s: damaged: its program headers have the wrong size",
			    contents->name);
	return contents_check_extent(contents, "the program header table", header->e_phoff,
				     header->e_phnum * sizeof(Elf32_Phdr), err) &&
	       contents_check_extent(contents, "the section table", header->e_shoff,
				     sections * sizeof(Elf32_Shdr), err);
}

static bool check_header(Elf *elf, const struct contents *contents, struct error *err)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return fail(err, "%s: damaged: its ELF header is not valid", contents->name);
	return check_kind(&header, contents, err) && check_tables(&header, contents, err);
}

Elf *elf_file_open(const struct contents *contents, struct error *err)
{
	if (!contents_check_extent(contents, "the ELF header", 0, sizeof(Elf32_Ehdr), err))
		return NULL;
	elf_version(EV_CURRENT);
	errno = 0;

	Elf *elf = elf_memory((char *)contents->bytes, contents->size);

	if (!elf && errno == ENOMEM) {
		(void)fail_no_memory(err);
		return NULL;
	}
	if (!check_header(elf, contents, err)) {
		elf_end(elf);
		return NULL;
	}
	return elf;
}

static bool fail_as_libelf_says(const struct contents *contents, struct error *err)
{
	return errno == ENOMEM ? fail_no_memory(err)
			       : fail(err, "%s: damaged: %s", contents->name, elf_errmsg(-1));
}

static void add_part(struct contents *contents, const struct segment *segment, uint64_t offset,
		     uint64_t size, bool is_in_file)
{
	const struct segment part = {
		.address = segment->address + (uint32_t)offset,
		.linked_address = segment->linked_address + (uint32_t)offset,
		.data = segment->data + (is_in_file ? offset : 0),
		.file_size = is_in_file ? (uint32_t)size : 0,
		.memory_size = (uint32_t)size,
	};

	(void)vector_push(&contents->parts, part);
}

/* Adds the segment's sections to `parts`, except .tbss, which takes no room at its address. */
static bool add_sections(Elf *elf, const GElf_Phdr *header, const struct segment *segment,
			 struct contents *contents, struct error *err)
{
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));) {
		GElf_Shdr section;

		if (!gelf_getshdr(at, &section))
			return fail_as_libelf_says(contents, err);

		bool is_in_file = section.sh_type != SHT_NOBITS;
		uint64_t offset = is_in_file ? section.sh_offset - header->p_offset
					     : section.sh_addr - header->p_vaddr;
		uint64_t room = is_in_file ? header->p_filesz : header->p_memsz;

		if (section.sh_flags & SHF_ALLOC && section.sh_size && offset < room &&
		    (is_in_file || !(section.sh_flags & SHF_TLS)))
			add_part(contents, segment, offset, min_u64(section.sh_size, room - offset),
				 is_in_file);
	}
	return !vector_failed(&contents->parts) || fail_no_memory(err);
}

static bool load_segment(Elf *elf, const GElf_Phdr *header, struct contents *contents,
			 struct error *err)
{
	struct segment *segment;

	if (header->p_type == PT_INTERP && !contents->may_be_dynamic)
		return fail(err, "%s: " LINUX_PROGRAM("it is dynamically linked"), contents->name);
	if (header->p_type != PT_LOAD)
		return true;
	if (header->p_filesz > header->p_memsz)
		return fail(err, "%s: damaged: a segment is larger in the file than in memory",
			    contents->name);
	if (!contents_check_extent(contents, "a segment", header->p_offset, header->p_filesz,
				   err) ||
	    !contents_add_segment(contents, header->p_paddr,
				  contents->bytes + (header->p_filesz ? header->p_offset : 0),
				  header->p_filesz, header->p_memsz, err))
		return false;
	if (!header->p_memsz)
		return true;
	segment = vector_last(&contents->segments);
	segment->linked_address = (uint32_t)header->p_vaddr;
	return add_sections(elf, header, segment, contents, err);
}

bool elf_file_load(Elf *elf, struct contents *contents, struct error *err)
{
	size_t count;

	if (elf_getphdrnum(elf, &count) != 0 || !count)
		return sections_load(contents, IMAGE_ELF, err);
	contents->entry = (struct entry_point){ true, elf32_getehdr(elf)->e_entry };
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(elf, (int)i, &header))
			return fail_as_libelf_says(contents, err);
		if (!load_segment(elf, &header, contents, err))
			return false;
	}
	return true;
}

/* A stripped program for Linux still has the symbols that it exports. */
static Elf_Data *find_symbol_table(Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *exported = NULL;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;
		if (header->sh_type == SHT_SYMTAB)
			return elf_getdata(section, NULL);
		if (header->sh_type == SHT_DYNSYM)
			exported = section;
	}
	return gelf_getshdr(exported, header) ? elf_getdata(exported, NULL) : NULL;
}

/*
 * The source file that an STT_FILE symbol names. Where the assembler wrote none, the linker gives
 * the object file, which may have a random name.
 */
static const char *source_file(const char *name)
{
	const char *dot = name ? strrchr(name, '.') : NULL;

	return dot && strcmp(dot, ".o") != 0 && strcmp(dot, ".obj") != 0 ? basename(name) : NULL;
}

/* False for a symbol that names no address of the running program. */
static bool declare(Elf *elf, const GElf_Sym *entry, const char *name,
		    struct declared_symbol *declared)
{
	uint32_t type = GELF_ST_TYPE(entry->st_info);
	GElf_Shdr section;

	if (!name || !*name || strncmp(name, ".L", 2) == 0)
		return false;
	if (type != STT_FUNC && type != STT_OBJECT && type != STT_NOTYPE)
		return false;
	*declared = (struct declared_symbol){
		.symbol = { name, (uint32_t)entry->st_value, (uint32_t)entry->st_size,
			    .kind = SYMBOL_LABEL, .section = entry->st_shndx },
		.global = GELF_ST_BIND(entry->st_info) != STB_LOCAL,
		.weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
	};
	if (type != STT_NOTYPE)
		declared->symbol.kind = type == STT_FUNC ? SYMBOL_FUNCTION : SYMBOL_OBJECT;
	if (entry->st_shndx == SHN_ABS)
		return true;
	if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return false;
	/* A linker script can attach any value to a section, such as the top of the stack. */
	if (entry->st_value >= section.sh_addr &&
	    entry->st_value - section.sh_addr < section.sh_size) {
		declared->room = (uint32_t)(section.sh_addr + section.sh_size - entry->st_value);
		declared->in_code = section.sh_flags & SHF_EXECINSTR;
	}
	return true;
}

struct declared_symbol *elf_file_symbols(Elf *elf, const struct code_section *overlay,
					 size_t *count)
{
	GElf_Shdr header;
	Elf_Data *table = find_symbol_table(elf, &header);
	size_t entries = table ? table->d_size / sizeof(Elf32_Sym) : 0;
	struct declared_symbol *symbols = entries ? calloc(entries, sizeof(*symbols)) : NULL;
	const char *file = NULL;
	bool is_from_lto = false;

	*count = 0;
	for (size_t i = 0; symbols && i < entries; i++) {
		struct declared_symbol *declared = &symbols[*count];
		const char *name;
		GElf_Sym entry;

		if (!gelf_getsym(table, (int)i, &entry) ||
		    overlay_hides(overlay, entry.st_shndx,
				  range_at(entry.st_value, max_u64(entry.st_size, 1))))
			continue;
		name = elf_strptr(elf, header.sh_link, entry.st_name);
		if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
			file = source_file(name);
			/* GCC gives the output of link-time optimisation one of these names. */
			is_from_lto = name && (!*name || strcmp(name, "<artificial>") == 0);
		} else if (declare(elf, &entry, name, declared)) {
			declared->symbol.file = declared->global ? NULL : file;
			declared->is_from_lto = is_from_lto && !declared->global;
			++*count;
		}
	}
	return symbols;
}

const char *elf_file_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	const char *name;
	size_t names;

	if (!gelf_getshdr(section, header))
		return NULL;
	name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
	return name ? name : "";
}

Elf_Scn *elf_file_section_named(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own = elf_file_section(elf, section, &header);

		if (own && strcmp(own, name) == 0)
			return section;
	}
	return NULL;
}

bool elf_file_next_section(Elf *elf, size_t *cursor, struct image_section *section)
{
	GElf_Shdr header;
	const char *name;

	while ((name = elf_file_section(elf, elf_getscn(elf, ++*cursor), &header))) {
		*section = (struct image_section){ name, (uint32_t)header.sh_addr,
						   (uint32_t)header.sh_size };
		if (*name && section->size &&
		    (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			return true;
	}
	return false;
}
