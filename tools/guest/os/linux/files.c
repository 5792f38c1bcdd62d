#include "tools/guest/os/linux/files.h"

#include <elf.h>

enum { NAME_BYTES = 256 };

/*
 * Builds the path from its end, as prepend_path in fs/d_path.c does, but up to the topmost mount,
 * so that a file has one path in every process. A path that is too long loses its first folders.
 */
static void read_path(const struct linux_kernel *kernel, uint32_t file, char *path, size_t room)
{
	uint32_t dentry = kernel_member(kernel, file, MEMBER_FILE_DENTRY);
	uint32_t mount = kernel_member(kernel, file, MEMBER_FILE_MOUNT) -
			 kernel->offsets[MEMBER_MOUNT_PUBLIC];
	size_t start = room - 1;

	path[start] = '\0';
	for (size_t steps = 0; dentry && steps < room; steps++) {
		uint32_t parent = kernel_member(kernel, dentry, MEMBER_DENTRY_PARENT);
		char name[NAME_BYTES];
		size_t length;

		if (dentry == kernel_member(kernel, mount, MEMBER_MOUNT_ROOT)) {
			parent = kernel_member(kernel, mount, MEMBER_MOUNT_PARENT);
			if (parent == mount)
				break;
			dentry = kernel_member(kernel, mount, MEMBER_MOUNT_POINT);
			mount = parent;
			continue;
		}
		kernel_text(kernel, kernel_member(kernel, dentry, MEMBER_DENTRY_NAME), name,
			    sizeof(name));
		length = strlen(name);
		if (length >= start)
			break;
		start -= length;
		memcpy(path + start, name, length);
		path[--start] = '/';
		/* A file in no folder, such as a memfd, is its own parent. */
		dentry = parent == dentry ? 0 : parent;
	}
	memmove(path, path + start, room - start);
}

/* The file's first page, if the page cache has it, as it does once the headers have been read. */
static const uint8_t *first_page(const struct linux_kernel *kernel, uint32_t file)
{
	/* An entry of an xarray that ends in binary 10 points to a node; see linux/xarray.h. */
	enum { TAG_MASK = 3, TAG_NODE = 2, MAX_HEIGHT = 8 };
	uint32_t entry, pages, number;

	if (!kernel->mem_map || !kernel->page_struct_bytes)
		return NULL;
	entry = kernel_member(kernel, kernel_member(kernel, file, MEMBER_FILE_MAPPING),
			      MEMBER_MAPPING_PAGES);
	for (uint32_t height = 0; (entry & TAG_MASK) == TAG_NODE && height < MAX_HEIGHT; height++)
		entry = kernel_word(kernel, entry - TAG_NODE + kernel->xarray_slots);
	pages = kernel_word(kernel, kernel->mem_map);
	number = (entry - pages) / kernel->page_struct_bytes;
	if (entry & TAG_MASK || entry < pages || number >= -LINUX_BASE / LINUX_PAGE_BYTES)
		return NULL;
	return kernel_bytes(kernel, LINUX_BASE + number * LINUX_PAGE_BYTES, LINUX_PAGE_BYTES);
}

static void read_notes(const uint8_t *page, struct range notes, struct os_mapping *mapping)
{
	uint64_t at = notes.start, end = min_u64(notes.end, LINUX_PAGE_BYTES);

	while (at + sizeof(Elf32_Nhdr) <= end) {
		uint64_t name_size = load_be32(page + at + offsetof(Elf32_Nhdr, n_namesz));
		uint64_t size = load_be32(page + at + offsetof(Elf32_Nhdr, n_descsz));
		uint32_t type = load_be32(page + at + offsetof(Elf32_Nhdr, n_type));
		uint64_t name = at + sizeof(Elf32_Nhdr), contents = name + (name_size + 3) / 4 * 4;

		at = contents + (size + 3) / 4 * 4;
		if (at <= end && type == NT_GNU_BUILD_ID && size <= sizeof(mapping->build_id) &&
		    name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(page + name, ELF_NOTE_GNU, name_size) == 0) {
			mapping->build_id_size = (uint32_t)size;
			memcpy(mapping->build_id, page + contents, size);
		}
	}
}

/* Linkers put the build id straight after the program headers, for just this purpose. */
static void read_build_id(const uint8_t *page, struct os_mapping *mapping)
{
	uint64_t at = load_be32(page + offsetof(Elf32_Ehdr, e_phoff));
	uint32_t count = load_be16(page + offsetof(Elf32_Ehdr, e_phnum));

	if (memcmp(page, ELFMAG, SELFMAG) != 0)
		return;
	for (; count-- && at + sizeof(Elf32_Phdr) <= LINUX_PAGE_BYTES; at += sizeof(Elf32_Phdr))
		if (load_be32(page + at + offsetof(Elf32_Phdr, p_type)) == PT_NOTE)
			read_notes(page,
				   range_at(load_be32(page + at + offsetof(Elf32_Phdr, p_offset)),
					    load_be32(page + at + offsetof(Elf32_Phdr, p_filesz))),
				   mapping);
}

void describe_mapping(const struct linux_kernel *kernel, const struct area *area,
		      struct os_mapping *mapping)
{
	const uint8_t *page = first_page(kernel, area->file);

	mapping->range = area->range;
	mapping->offset = area->offset;
	mapping->build_id_size = 0;
	read_path(kernel, area->file, mapping->path, sizeof(mapping->path));
	if (page)
		read_build_id(page, mapping);
}
