#include "support/image/debug_files.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "support/base/bits.h"
#include "support/host/sysroot.h"
#include "support/image/internal.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

/* README.md has the format of a packed image. */
#define PACKED_MAGIC "\177ORP"
enum { MAGIC_BYTES = 4, MAX_BUILD_ID_BYTES = 64 };

void image_note_problem(struct image *image, const char *format, ...)
{
	char *message = image->debug.problem.message;
	va_list arguments;

	va_start(arguments, format);
	if (!*message)
		vsnprintf(message, sizeof(image->debug.problem.message), format, arguments);
	va_end(arguments);
}

const char *image_debug_problem(const struct image *image)
{
	return image && image->debug.problem.message[0] ? image->debug.problem.message : NULL;
}

const char *image_take_debug_problem(struct image *image)
{
	const char *problem = image->debug.problem_was_taken ? NULL : image_debug_problem(image);

	image->debug.problem_was_taken |= problem != NULL;
	return problem;
}

const char *image_lines_advice(struct image *image)
{
	if (image)
		image_dwarf(image);
	return image_debug_problem(image) ? image_debug_problem(image)
					  : "compile with -g and do not strip";
}

static struct cursor build_id_of(Elf *elf)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Nhdr note;
		size_t name, id;
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE
					 ? elf_getdata(section, NULL)
					 : NULL;

		for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &id));)
			if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
			    memcmp((char *)data->d_buf + name, "GNU", sizeof("GNU")) == 0)
				return (struct cursor){ .at = (uint8_t *)data->d_buf + id,
							.left = note.n_descsz };
	}
	return (struct cursor){ 0 };
}

struct cursor image_build_id(const struct image *image)
{
	return build_id_of(image->elf);
}

struct debug_link {
	const char *name; /* NULL if there is no link */
	uint32_t crc;
};

static struct debug_link debug_link_of(Elf *elf)
{
	const Elf_Data *data = elf_getdata(elf_file_section_named(elf, ".gnu_debuglink"), NULL);
	const char *name = data ? data->d_buf : NULL;

	if (!name || data->d_size < 8 || !memchr(name, '\0', data->d_size - 4))
		return (struct debug_link){ 0 };
	return (struct debug_link){ basename(name),
				    load_be32((const uint8_t *)name + data->d_size - 4) };
}

static bool has_dwarf(Elf *elf)
{
	return elf_file_section_named(elf, ".debug_info") ||
	       elf_file_section_named(elf, ".zdebug_info");
}

static bool have_same_bytes(Elf_Scn *one, Elf_Scn *other)
{
	const Elf_Data *a = elf_rawdata(one, NULL), *b = elf_rawdata(other, NULL);

	return a && b && (!a->d_buf || !b->d_buf || memcmp(a->d_buf, b->d_buf, a->d_size) == 0);
}

/* Compares what takes memory. A debugging file keeps these sections' places, but not their bytes.
 */
static bool has_same_sections(Elf *program, Elf *other)
{
	size_t compared = 0;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(program, section));) {
		GElf_Shdr own, header;
		const char *name = elf_file_section(program, section, &own);
		Elf_Scn *twin;

		if (!name || !(own.sh_flags & SHF_ALLOC) || !own.sh_size)
			continue;
		twin = elf_file_section_named(other, name);
		if (!gelf_getshdr(twin, &header) || header.sh_addr != own.sh_addr ||
		    header.sh_size != own.sh_size || !have_same_bytes(section, twin))
			return false;
		compared++;
	}
	return compared > 0;
}

/* A file that the user has named needs less proof than one that was only found. */
static bool is_same_build(Elf *program, const struct separate_file *file, bool is_named)
{
	struct cursor own = build_id_of(program), other = build_id_of(file->elf);
	struct debug_link link = debug_link_of(program);

	if (own.left && other.left)
		return own.left == other.left && memcmp(own.at, other.at, own.left) == 0;
	if (link.name && crc32_z(0, file->contents.bytes, file->contents.size) == link.crc)
		return true;
	return is_named && has_same_sections(program, file->elf);
}

void separate_file_close(struct separate_file *file)
{
	elf_end(file->elf);
	contents_free(&file->contents);
	*file = (struct separate_file){ 0 };
}

static bool open_contents(struct separate_file *file)
{
	file->elf = elf_memory((char *)file->contents.bytes, file->contents.size);
	return elf_kind(file->elf) == ELF_K_ELF;
}

/* The path comes from a program, which may be a stranger's; a pipe would never end. */
bool separate_file_open(struct separate_file *file, const char *path)
{
	struct error ignored;
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    contents_read(&file->contents, path, &ignored) && open_contents(file))
		return true;
	separate_file_close(file);
	return false;
}

struct file_search {
	struct image *image;
	bool saw_other_build;
};

static void try_path(struct file_search *search, const char *format, ...) PRINTF_LIKE(2);

static void try_path(struct file_search *search, const char *format, ...)
{
	struct debug_files *debug = &search->image->debug;
	char path[PATH_MAX], rooted[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (debug->file.elf || (debug->sysroot && !sysroot_resolve(debug->sysroot, path, rooted)) ||
	    !separate_file_open(&debug->file, debug->sysroot ? rooted : path))
		return;
	if (!is_same_build(search->image->elf, &debug->file, false))
		search->saw_other_build = true;
	else if (debug->file.contents.size != search->image->contents.size ||
		 has_dwarf(debug->file.elf)) /* and so is not the program itself */
		return;
	separate_file_close(&debug->file);
}

void image_folder(const struct image *image, char folder[PATH_MAX])
{
	char *slash;

	if (image->debug.sysroot)
		snprintf(folder, PATH_MAX, "/%s", image->debug.path_in_sysroot);
	else if (!realpath(image->contents.name, folder))
		snprintf(folder, PATH_MAX, ".");
	slash = strrchr(folder, '/');
	if (slash)
		*slash = '\0';
}

/* Looks where GDB does ("Debugging Information in Separate Files"), and in the current folder. */
static void find_debug_file(struct image *image)
{
	struct file_search search = { .image = image };
	struct debug_link link = debug_link_of(image->elf);
	struct cursor id = build_id_of(image->elf);
	char folder[PATH_MAX], digits[2 * MAX_BUILD_ID_BYTES + 1];

	if (!link.name && !id.left)
		return;
	image_folder(image, folder);
	if (link.name) {
		try_path(&search, "%s/%s", folder, link.name);
		try_path(&search, "%s/.debug/%s", folder, link.name);
		try_path(&search, SYSTEM_FOLDER "%s/%s", folder, link.name);
		try_path(&search, "%s", link.name);
	}
	if (id.left > 1 && id.left <= MAX_BUILD_ID_BYTES) {
		for (size_t i = 0; i < id.left; i++)
			snprintf(digits + 2 * i, 3, "%02x", id.at[i]);
		try_path(&search, "%s/.build-id/%.2s/%s.debug", folder, digits, digits + 2);
		try_path(&search, SYSTEM_FOLDER "/.build-id/%.2s/%s.debug", digits, digits + 2);
	}
	if (link.name && !image->debug.file.elf)
		image_note_problem(image, "the debugging file %.200s %s", link.name,
				   search.saw_other_build ? "is of another build"
							  : "was not found");
}

Elf *image_debug_elf(struct image *image)
{
	if (image->elf && !image->debug.was_sought && !image->debug.file.elf &&
	    !has_dwarf(image->elf))
		find_debug_file(image);
	image->debug.was_sought = true;
	return image->debug.file.elf ? image->debug.file.elf : image->elf;
}

bool image_set_root(struct image *image, const char *sysroot, const char *path)
{
	image->debug.path_in_sysroot = strdup(path);
	image->debug.sysroot = image->debug.path_in_sysroot ? strdup(sysroot) : NULL;
	return image->debug.sysroot != NULL;
}

bool image_adopt_debug_file(struct image *image, const char *path, bool *adopted, struct error *err)
{
	struct separate_file file = { 0 };
	bool was_read;

	*adopted = false;
	if (!image->elf || has_dwarf(image->elf) || image->debug.file.elf)
		return true;
	was_read = contents_read(&file.contents, path, err);
	*adopted = was_read && open_contents(&file) && is_same_build(image->elf, &file, true) &&
		   (has_dwarf(file.elf) || elf_file_section_named(file.elf, ".symtab"));
	image->debug.was_adopted = *adopted;
	if (*adopted)
		image->debug.file = file;
	else
		separate_file_close(&file);
	return was_read;
}

bool image_came_with_symbols(struct image *image)
{
	size_t count;

	if (image->debug.was_adopted)
		return elf_file_section_named(image->elf, ".symtab") != NULL;
	image_symbols(image, &count);
	return count != 0;
}

const uint8_t *image_packed(struct image *image, size_t *size)
{
	struct debug_files *debug = &image->debug;
	struct bytes *packed = &debug->packed;
	Elf *elf = image_debug_elf(image);

	/* Split units need this section, and are read when DWARF is opened. */
	if (elf && (elf_file_section_named(elf, ".debug_addr") ||
		    elf_file_section_named(elf, ".zdebug_addr")))
		image_dwarf(image);
	if (!debug->file.elf && !debug->split_files.count)
		return image_bytes(image, size);
	if (!packed->size) {
		bytes_append(packed, PACKED_MAGIC, MAGIC_BYTES);
		bytes_put_counted(packed, image->contents.bytes, image->contents.size);
		bytes_put_counted(packed, debug->file.contents.bytes, debug->file.contents.size);
		for (size_t i = 0; i < debug->split_files.count; i++) {
			const struct split_file *split = &debug->split_files.items[i];

			bytes_put_number(packed, split->id);
			bytes_put_counted(packed, split->data.at, split->data.left);
		}
	}
	*size = packed->size;
	return packed->failed ? NULL : packed->data;
}

bool image_unpack(struct image *image, struct cursor bytes, const char *name, struct error *err)
{
	struct debug_files *debug = &image->debug;
	struct cursor program, file;

	if (bytes.left < MAGIC_BYTES || memcmp(bytes.at, PACKED_MAGIC, MAGIC_BYTES) != 0)
		return contents_copy(&image->contents, bytes.at, bytes.left, name, err);
	cursor_take(&bytes, MAGIC_BYTES);
	program = cursor_counted(&bytes);
	file = cursor_counted(&bytes);
	while (bytes.left) {
		struct split_file split = { .id = cursor_number(&bytes) };
		struct cursor data = cursor_counted(&bytes);

		bytes_append(&split.own, data.at, data.left);
		if (!debug_files_add_split(debug, split))
			return fail_no_memory(err);
	}
	if (!contents_copy(&image->contents, program.at, program.left, name, err) ||
	    (file.left && !contents_copy(&debug->file.contents, file.at, file.left, name, err)))
		return false;
	elf_version(EV_CURRENT);
	return (!bytes.failed && (!file.left || open_contents(&debug->file))) ||
	       fail(err, "%s: damaged: its debugging files are not valid", name);
}

bool debug_files_add_split(struct debug_files *debug, struct split_file split)
{
	split.data = cursor_over(&split.own);
	if (!split.own.failed && vector_push(&debug->split_files, split))
		return true;
	bytes_free(&split.own);
	return false;
}

bool image_share_debug_files(struct image *image, struct image *original)
{
	const struct debug_files *from = &original->debug;
	struct debug_files *to = &image->debug;

	image_debug_elf(original);
	to->was_sought = true;
	to->problem = from->problem;
	for (size_t i = 0; i < from->split_files.count; i++)
		(void)vector_push(&to->split_files,
				  (struct split_file){ .id = from->split_files.items[i].id,
						       .data = from->split_files.items[i].data });
	to->file.contents = (struct contents){ .bytes = from->file.contents.bytes,
					       .size = from->file.contents.size,
					       .borrowed = true };
	return !vector_failed(&to->split_files) && (!from->file.elf || open_contents(&to->file));
}

void debug_files_free(struct debug_files *debug)
{
	separate_file_close(&debug->file);
	for (size_t i = 0; i < debug->split_files.count; i++)
		bytes_free(&debug->split_files.items[i].own);
	vector_free(&debug->split_files);
	bytes_free(&debug->packed);
	free(debug->sysroot);
	free(debug->path_in_sysroot);
}
