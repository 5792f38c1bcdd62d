/* Finds which of the host's files is a file that the guest has mapped. */
#include <inttypes.h>
#include <stdio.h>

#include "support/image/mapped.h"
#include "tools/guest/files_internal.h"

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

/* The sysroot's copy of the file, or NULL. */
static const struct program *open_in_sysroot(struct guest_files *files, struct mapped_file *file)
{
	const struct program *program;
	struct error err;

	if (files_open_in_sysroot(files, file->identity.path, &program, &err))
		return program;
	report_warning(&files->reporter, "%s has no names: %s", file->identity.path, err.message);
	file->was_reported = true;
	return NULL;
}

/* Whether another file of --image has the name and may yet be the one. */
static bool has_namesake(const struct mapped_file *file, const struct program *program)
{
	for (size_t i = 0; program->source == PROGRAM_NAMED && i < file->candidates.count; i++) {
		const struct candidate *other = &file->candidates.items[i];

		if (other->program != program && other->program->source == PROGRAM_NAMED &&
		    other->evidence <= SAME_NAME)
			return true;
	}
	return false;
}

static void refuse(struct guest_files *files, struct mapped_file *file,
		   const struct program *program, const char *cause)
{
	struct error why;

	error_set(&why, "%s is not the %s that ran: %s", program->path, file->identity.path, cause);
	if (file->has_given_names && program == file->program) {
		files->failure = files->failed ? files->failure : why;
		files->failed = true;
	} else if (!has_namesake(file, program)) {
		files->programs.items[program->number]->was_refused = true;
		file->was_reported = true;
		report_warning(&files->reporter, "%s, so it is not used", why.message);
	}
}

static struct cursor build_id_of(const struct mapped_file *file)
{
	return (struct cursor){ .at = file->identity.build_id,
				.left = file->identity.build_id_size };
}

static void add_candidate(struct guest_files *files, struct mapped_file *file,
			  const struct program *program, enum evidence evidence)
{
	enum likeness likeness = compare_builds(program, build_id_of(file));
	struct candidate candidate = { program, likeness == SAME_BUILD ? SAME_BUILD_ID : evidence };
	size_t at = 0;

	if (program->only_lends)
		return;
	if (likeness == OTHER_BUILD) {
		if (evidence == SAME_NAME)
			refuse(files, file, program, "its build id differs");
		return;
	}
	while (at < file->candidates.count &&
	       file->candidates.items[at].evidence <= candidate.evidence)
		at++;
	if (!vector_insert(&file->candidates, at, candidate))
		files_note_no_memory(files);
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

/* Those with the right build id come first, so that they excuse their namesakes. */
static void list_candidates(struct guest_files *files, struct mapped_file *file)
{
	const struct program *rooted = open_in_sysroot(files, file), *program;

	for (int same_build = 1; same_build >= 0; same_build--) {
		for (uint32_t i = 0; (program = files_program(files, i)); i++) {
			bool is_meant = program == rooted || strcmp(program->name, file->name) == 0;

			if ((program == rooted || program->source == PROGRAM_NAMED) &&
			    (compare_builds(program, build_id_of(file)) == SAME_BUILD) ==
				    same_build)
				add_candidate(files, file, program,
					      is_meant ? SAME_NAME : NO_EVIDENCE);
		}
	}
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
		files_note_no_memory(files);
		return NULL;
	}
	file->number = number;
	file->identity = *identity;
	file->identity.path = intern_data(&files->identities, number);
	file->name = basename(file->identity.path);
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

void files_check_code(struct guest_files *files, struct mapped_file *file, uint32_t offset,
		      const uint32_t *words, uint32_t count)
{
	char cause[64];

	for (size_t i = file->candidates.count; count && i--;) {
		struct candidate *candidate = &file->candidates.items[i];
		uint32_t same = first_difference(candidate->program->image, offset, words, count);

		if (candidate->evidence == NO_EVIDENCE)
			candidate->evidence = SAME_CODE;
		if (same == count || candidate->evidence == SAME_BUILD_ID)
			continue;
		snprintf(cause, sizeof(cause), "its code differs at offset 0x%" PRIx32,
			 offset + 4 * same);
		if (candidate->evidence == SAME_NAME)
			refuse(files, file, candidate->program, cause);
		vector_remove(&file->candidates, i);
	}
	choose(file);
	if (files->sysroot && !file->candidates.count && !file->was_reported) {
		file->was_reported = true;
		report_warning(&files->reporter, "%s has no names: there is no such file in %s",
			       file->identity.path, files->sysroot);
	}
}
