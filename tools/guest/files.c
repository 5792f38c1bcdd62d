#include "tools/guest/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bytes.h"
#include "support/base/number.h"
#include "support/host/host_file.h"
#include "support/host/sysroot.h"
#include "support/image/debug_files.h"
#include "tools/guest/files_internal.h"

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

/* Takes over the model's image, also on failure. */
static const struct program *add_program(struct guest_files *files, struct program model,
					 const char *path, struct error *err)
{
	struct program *program = malloc(sizeof(*program));

	model.path = strdup(path);
	if (program && model.path && vector_push(&files->programs, program)) {
		model.name = basename(model.path);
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
	if (model.source == PROGRAM_SYSROOT &&
	    !image_set_root(model.image, files->sysroot, path + strlen(files->sysroot) + 1))
		files_note_no_memory(files);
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

static bool open_named(struct guest_files *files, const char *argument, struct error *err)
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

static bool has_code(const struct program *program)
{
	for (uint32_t i = 0; i < program->section_count; i++)
		if (program->sections[i].executable)
			return true;
	return false;
}

static bool has_symbols(const struct program *program)
{
	size_t count;

	image_symbols(program->image, &count);
	return count != 0;
}

enum likeness compare_builds(const struct program *program, struct cursor id)
{
	struct cursor own = image_build_id(program->image);

	if (!own.left || !id.left)
		return UNKNOWN_BUILD;
	return own.left == id.left && memcmp(own.at, id.at, id.left) == 0 ? SAME_BUILD
									  : OTHER_BUILD;
}

/* Gives a stripped program the names of a file of --image that is the same build. */
static bool borrow_names(struct guest_files *files, const struct program *borrower,
			 struct error *err)
{
	bool adopted = false;

	for (size_t i = 0; i < files->programs.count && !adopted && has_code(borrower); i++) {
		struct program *lender = files->programs.items[i];

		if (lender == borrower || lender->source != PROGRAM_NAMED ||
		    lender->offset != borrower->offset)
			continue;
		if (!image_adopt_debug_file(borrower->image, lender->path, &adopted, err))
			return false;
		lender->only_lends |= adopted && borrower->source != PROGRAM_SYSROOT;
	}
	return true;
}

/* Refuses a file that was plainly meant for the loaded program, and is of another build. */
static void check_named(const struct guest_files *files, struct program *named)
{
	const struct program *loaded = files_loaded(files);
	enum likeness likeness =
		loaded ? compare_builds(named, image_build_id(loaded->image)) : UNKNOWN_BUILD;

	named->only_lends |= likeness == SAME_BUILD && !named->offset;
	if (named->only_lends || named->offset)
		return;
	if (!has_code(named)) {
		named->only_lends = true;
		if (!files->sysroot)
			report_warning(
				&files->reporter,
				"%s has no code, and is the debugging file of neither the recorded "
				"program nor another --image, so it is not used",
				named->path);
	} else if (loaded && !has_symbols(loaded) &&
		   image_entry(loaded->image).address == image_entry(named->image).address) {
		named->was_refused = true;
		report_warning(&files->reporter,
			       "%s is not the %s that ran: its %s, so it is not used", named->path,
			       loaded->name,
			       likeness == OTHER_BUILD ? "build id differs" : "sections differ");
	}
}

bool files_add_named(struct guest_files *files, const char *const *arguments, size_t count,
		     struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (!open_named(files, arguments[i], err))
			return false;
	for (size_t i = 0; i < files->programs.count; i++)
		if (!files->programs.items[i]->only_lends &&
		    !borrow_names(files, files->programs.items[i], err))
			return false;
	for (size_t i = 0; i < files->programs.count; i++)
		if (files->programs.items[i]->source == PROGRAM_NAMED)
			check_named(files, files->programs.items[i]);
	return true;
}

bool files_ran_stripped(const struct guest_files *files)
{
	const struct program *loaded = files_loaded(files);

	return loaded && !image_came_with_symbols(loaded->image);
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

bool files_open_in_sysroot(struct guest_files *files, const char *guest_path,
			   const struct program **program, struct error *err)
{
	char path[PATH_MAX];

	*program = NULL;
	if (!files->sysroot || !sysroot_resolve(files->sysroot, guest_path, path))
		return true;
	*program = find_opened(files, path, 0);
	if (*program)
		return true;
	*program = open_program(files, (struct program){ .source = PROGRAM_SYSROOT }, path, err);
	return *program && borrow_names(files, *program, err);
}

bool files_refuse(const struct guest_files *files, const struct program *program)
{
	if (program->only_lends)
		return true;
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
	for (size_t i = 0; i < files->programs.count; i++)
		if (has_symbols(files->programs.items[i]))
			return true;
	return files->sysroot != NULL;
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
