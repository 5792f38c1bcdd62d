#include "tools/guest/files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bytes.h"
#include "support/base/number.h"
#include "support/host/host_file.h"
#include "support/host/sysroot.h"
#include "support/image/debug_files.h"
#include "support/image/mapped.h"

/* l.trap, which a debugger in the guest writes over an instruction. */
enum { TRAP_WORD = 0x21000000, TRAP_MASK = 0xffff0000 };

/* Why a host file may be a mapped file, the best reason first. */
enum evidence {
	SAME_BUILD_ID,
	SAME_NAME,
	SAME_CODE,
	NO_EVIDENCE, /* a file of --image, before any of the mapped file's code has been seen */
};

struct candidate {
	const struct program *program;
	enum evidence evidence;
};

static void close_image(const struct guest_files *files, const struct program *program)
{
	if (program->source != PROGRAM_LOADED || files->is_mirror)
		image_close(program->image);
}

static void free_program(const struct guest_files *files, struct program *program)
{
	close_image(files, program);
	free(program->path);
	free(program);
}

void files_free(struct guest_files *files)
{
	for (size_t i = 0; i < files->programs.count; i++)
		free_program(files, files->programs.items[i]);
	for (size_t i = 0; i < files->mapped.count; i++) {
		vector_free(&files->mapped.items[i]->candidates);
		free(files->mapped.items[i]);
	}
	vector_free(&files->programs);
	vector_free(&files->mapped);
	intern_clear(&files->identities);
	free(files->sysroot);
}

static const char *without_folder(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Takes over the model's image, also on failure. */
static const struct program *add_program(struct guest_files *files, struct program model,
					 const char *path, struct error *err)
{
	struct program *program = malloc(sizeof(*program));

	model.path = strdup(path);
	if (program && model.path && vector_push(&files->programs, program)) {
		model.name = without_folder(model.path);
		model.number = (uint32_t)files->programs.count - 1;
		model.sections = image_code_sections(model.image, &model.section_count);
		for (uint32_t i = 0; i < model.section_count; i++)
			model.has_overlays |= model.sections[i].overlaid;
		files->named_count += model.source == PROGRAM_NAMED;
		*program = model;
		return program;
	}
	close_image(files, &model);
	free(model.path);
	free(program);
	(void)fail_no_memory(err);
	return NULL;
}

static const struct program *open_program(struct guest_files *files, struct program model,
					  const char *path, struct error *err)
{
	model.image = image_open(path, IMAGE_MAPPED, 0, err);
	if (!model.image)
		return NULL;
	image_keep_names_on_one_line(model.image);
	return add_program(files, model, path, err);
}

bool files_add_loaded(struct guest_files *files, struct image *image, const char *path,
		      struct error *err)
{
	return add_program(files, (struct program){ .image = image }, path ? path : "", err);
}

/* The program that was opened from the same file, under whatever path, or NULL. */
static const struct program *find_opened(const struct guest_files *files, const char *path,
					 uint32_t offset)
{
	struct stat wanted, status;

	for (size_t i = 0; i < files->programs.count && stat(path, &wanted) == 0; i++) {
		const struct program *program = files->programs.items[i];

		if (program->source != PROGRAM_LOADED && program->offset == offset &&
		    stat(program->path, &status) == 0 && is_same_inode(&wanted, &status))
			return program;
	}
	return NULL;
}

bool files_add_named(struct guest_files *files, const char *argument, struct error *err)
{
	const char *at = access(argument, F_OK) == 0 ? NULL : strrchr(argument, '@');
	struct program model = { .source = PROGRAM_NAMED };
	int64_t offset = 0;
	char *path;
	bool opened;

	if (at &&
	    !number_parse_integer(at + 1, NUMBER_SIZE, -(int64_t)UINT32_MAX, UINT32_MAX, &offset))
		return fail(err, "'%s' is no offset; name an image as FILE or FILE@0x10000%s",
			    at + 1, number_advice(at + 1, NUMBER_SIZE));
	path = strndup(argument, at ? (size_t)(at - argument) : strlen(argument));
	if (!path)
		return fail_no_memory(err);
	model.offset = (uint32_t)offset;
	opened = find_opened(files, path, model.offset) || open_program(files, model, path, err);
	free(path);
	return opened;
}

bool files_set_sysroot(struct guest_files *files, const char *folder, struct error *err)
{
	struct stat status;

	if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
		return fail(err, "--sysroot: %s is no folder", folder);
	free(files->sysroot);
	files->sysroot = realpath(folder, NULL);
	return files->sysroot || fail(err, "--sysroot: %s: %s", folder, strerror(errno));
}

const struct program *files_program(const struct guest_files *files, uint32_t number)
{
	return number < files->programs.count ? files->programs.items[number] : NULL;
}

const struct program *files_loaded(const struct guest_files *files)
{
	const struct program *first = files_program(files, 0);

	return first && first->source == PROGRAM_LOADED ? first : NULL;
}

static void note_lack_of_memory(struct guest_files *files)
{
	files->failed = !fail_no_memory(&files->failure);
}

/* The sysroot's copy of the file, or NULL. Only one that is there and unreadable is reported. */
static const struct program *open_in_sysroot(struct guest_files *files, const char *guest_path)
{
	const struct program *program;
	char path[PATH_MAX];
	struct error err;

	if (!files->sysroot || !sysroot_resolve(files->sysroot, guest_path, path))
		return NULL;
	program = find_opened(files, path, 0);
	if (!program)
		program = open_program(files, (struct program){ .source = PROGRAM_SYSROOT }, path,
				       &err);
	if (!program)
		report_warning(&files->reporter, "%s has no names: %s", guest_path, err.message);
	return program;
}

static void add_candidate(struct guest_files *files, struct mapped_file *file,
			  const struct program *program, enum evidence evidence)
{
	for (size_t i = 0; i < file->candidates.count; i++)
		if (file->candidates.items[i].program == program)
			return;
	if (!vector_push(&file->candidates, (struct candidate){ program, evidence }))
		note_lack_of_memory(files);
}

static void choose(struct mapped_file *file)
{
	const struct candidate *best = file->candidates.count ? file->candidates.items : NULL;
	const struct program *program =
		best && best->evidence != NO_EVIDENCE ? best->program : NULL;

	if (program == file->program)
		return;
	file->program = program;
	file->has_given_names = false;
}

static void list_candidates(struct guest_files *files, struct mapped_file *file)
{
	const struct program *program;

	for (uint32_t i = 0; (program = files_program(files, i)); i++)
		if (program->source == PROGRAM_NAMED && strcmp(program->name, file->name) == 0)
			add_candidate(files, file, program, SAME_NAME);
	program = open_in_sysroot(files, file->identity.path);
	if (program)
		add_candidate(files, file, program, SAME_NAME);
	for (uint32_t i = 0; (program = files_program(files, i)); i++)
		if (program->source == PROGRAM_NAMED)
			add_candidate(files, file, program, NO_EVIDENCE);
	choose(file);
}

/* The key starts with the path, so that the table's copy serves as the file's. */
static uint32_t number_identity(struct guest_files *files, const struct file_identity *identity)
{
	struct bytes key = { 0 };
	uint32_t number;

	bytes_append(&key, identity->path, strlen(identity->path) + 1);
	bytes_append(&key, identity->build_id, identity->build_id_size);
	number = key.failed ? INTERN_FAILED : intern(&files->identities, key.data, key.size);
	bytes_free(&key);
	return number;
}

struct mapped_file *files_mapped(struct guest_files *files, const struct file_identity *identity)
{
	uint32_t number = number_identity(files, identity);
	struct mapped_file *file;

	if (number < files->mapped.count)
		return files->mapped.items[number];
	file = number == files->mapped.count ? calloc(1, sizeof(*file)) : NULL;
	if (!file || !vector_push(&files->mapped, file)) {
		free(file);
		note_lack_of_memory(files);
		return NULL;
	}
	file->number = number;
	file->identity = *identity;
	file->identity.path = intern_data(&files->identities, number);
	file->name = without_folder(file->identity.path);
	if (!files->is_mirror)
		list_candidates(files, file);
	return file;
}

/* The index of the first word that the image lacks, or `count`. */
static uint32_t first_difference(const struct image *image, uint32_t offset, const uint32_t *words,
				 uint32_t count)
{
	uint32_t shift, word, i = 0;

	if (!image_link_shift(image, range_at(offset, 4), &shift))
		return 0;
	while (i < count && image_word_at(image, offset + shift + 4 * i, &word) &&
	       (word == words[i] || (words[i] & TRAP_MASK) == TRAP_WORD))
		i++;
	return i;
}

static void refuse(struct guest_files *files, const struct mapped_file *file,
		   const struct program *program, uint32_t offset)
{
	struct error why;

	error_set(&why, "%s is not the %s that ran: its code differs at offset 0x%" PRIx32,
		  program->path, file->identity.path, offset);
	files->programs.items[program->number]->was_refused = true;
	if (file->has_given_names && program == file->program && !files->failed) {
		files->failed = true;
		files->failure = why;
	} else {
		report_warning(&files->reporter, "%s, so it is not used", why.message);
	}
}

void files_check_code(struct guest_files *files, struct mapped_file *file, uint32_t offset,
		      const uint32_t *words, uint32_t count)
{
	for (size_t i = file->candidates.count; count && i--;) {
		struct candidate *candidate = &file->candidates.items[i];
		uint32_t same = first_difference(candidate->program->image, offset, words, count);

		if (candidate->evidence == NO_EVIDENCE)
			candidate->evidence = SAME_CODE;
		if (same == count || candidate->evidence == SAME_BUILD_ID)
			continue;
		if (candidate->evidence == SAME_NAME)
			refuse(files, file, candidate->program, offset + 4 * same);
		vector_remove(&file->candidates, i);
	}
	choose(file);
}

bool files_refuse(const struct guest_files *files, const struct program *program)
{
	for (size_t i = 0; program->was_refused && i < files->mapped.count; i++)
		if (files->mapped.items[i]->program == program)
			return false;
	return program->was_refused;
}

bool files_check(const struct guest_files *files, struct error *err)
{
	const struct program *program;

	for (uint32_t i = 0; (program = files_program(files, i)); i++) {
		const char *problem = image_take_debug_problem(program->image);

		if (image_was_short_of_memory(program->image))
			return fail(err, "out of memory while reading the symbols and lines of %s",
				    program->path);
		if (problem)
			report_warning(&files->reporter, "%s: %s", program->name, problem);
	}
	return !files->failed || fail(err, "%s", files->failure.message);
}

bool files_have_symbols(const struct guest_files *files)
{
	size_t count = 0;

	for (size_t i = 0; !count && i < files->programs.count; i++)
		image_symbols(files->programs.items[i]->image, &count);
	return count || files->sysroot;
}

bool files_mirror(struct guest_files *copy, const struct guest_files *original, struct error *err)
{
	copy->is_mirror = true;
	if (original->sysroot && !copy->sysroot && !(copy->sysroot = strdup(original->sysroot)))
		return fail_no_memory(err);
	for (size_t i = 0; i < original->programs.count; i++) {
		struct program model = *original->programs.items[i];

		if (i == copy->programs.count &&
		    !((model.image = image_open_shared(model.image, err)) &&
		      add_program(copy, model, model.path, err)))
			return false;
		copy->programs.items[i]->was_refused = model.was_refused;
		copy->programs.items[i]->ran_in_place = model.ran_in_place;
	}
	for (size_t i = 0; i < original->mapped.count; i++) {
		const struct mapped_file *model = original->mapped.items[i];
		struct mapped_file *file = files_mapped(copy, &model->identity);

		if (!file)
			return fail_no_memory(err);
		file->program = model->program ? files_program(copy, model->program->number) : NULL;
	}
	return true;
}
