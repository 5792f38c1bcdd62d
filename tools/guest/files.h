/*
 * The host's files that may give names to a guest's addresses, and which of them is each file that
 * the guest has mapped. Nothing here is thread-safe, as images are not.
 */
#ifndef TOOLS_GUEST_FILES_H
#define TOOLS_GUEST_FILES_H

#include "support/base/intern.h"
#include "support/base/range.h"
#include "support/base/vector.h"
#include "support/image/image.h"

enum program_source {
	PROGRAM_LOADED, /* the kernel or firmware that the machine was given */
	PROGRAM_NAMED,	/* by --image */
	PROGRAM_SYSROOT,
};

/* An ELF file on the host: a program or a shared library. It lasts as long as the guest_files. */
struct program {
	char *path;
	const char *name; /* without its folder */
	struct image *image;
	const struct code_section *sections; /* the image's */
	uint32_t section_count;
	bool has_overlays;
	enum program_source source;
	uint32_t offset;  /* bytes from where it was linked to where the user says it ran */
	uint32_t number;  /* 0, 1, 2 ... in order of opening */
	bool was_refused; /* as the copy of one file that ran, though it may be another's */
	bool only_lends; /* it holds no code, or the same as another program, which has its names */
	bool ran_in_place; /* its code has run at `offset`, where no mapping accounted for it */
};

enum { MAX_BUILD_ID = 64 };

/* What the guest's kernel knows of a file. */
struct file_identity {
	const char *path;
	uint32_t build_id_size; /* or 0 */
	uint8_t build_id[MAX_BUILD_ID];
};

/* A file of the guest's. It lasts as long as the guest_files. */
struct mapped_file {
	struct file_identity identity;
	const char *name;	       /* without its folder */
	uint32_t number;	       /* 0, 1, 2 ... in order of first mapping */
	const struct program *program; /* the host's copy, or NULL; see files_check_code */

	VECTOR(struct candidate) candidates; /* not yet ruled out, the likeliest first */
	bool was_reported;		     /* the user has been told why it has no program */
	bool has_given_names;		     /* files_use has been called since `program` was set */
};

/* Set `reporter`, and zero the rest. */
struct guest_files {
	struct reporter reporter;	   /* is told why a file is refused */
	char *sysroot;			   /* an absolute path, or NULL */
	VECTOR(struct program *) programs; /* the loaded one, the named ones, then the sysroot's */
	uint32_t named_count;
	bool is_mirror;
	VECTOR(struct mapped_file *) mapped;
	struct intern_table identities; /* numbers `mapped` */
	bool failed;			/* answers may be wrong, and `failure` says why */
	struct error failure;
};

void files_free(struct guest_files *files);

/* Adds the machine's own program, which stays the caller's. Call first, if there is one. */
bool files_add_loaded(struct guest_files *files, struct image *image, const char *path,
		      struct error *err);

bool files_set_sysroot(struct guest_files *files, const char *folder, struct error *err);

/*
 * Opens each FILE or FILE@OFFSET, after the sysroot is set and before any look-up. The unstripped
 * copy or debugging file of another program only lends that one its names.
 */
bool files_add_named(struct guest_files *files, const char *const *arguments, size_t count,
		     struct error *err);

/* Brings a copy for another thread up to date. Zero it first, and free it before the original. */
bool files_mirror(struct guest_files *copy, const struct guest_files *original, struct error *err);

/* Fails if the answers so far may be wrong, as after a lack of memory. Warns of gaps. */
bool files_check(const struct guest_files *files, struct error *err);

/* Whether any program has symbols, or one of the sysroot yet may. */
bool files_have_symbols(const struct guest_files *files);

/* Whether the loaded program has no symbols, or has them only from --image. */
bool files_ran_stripped(const struct guest_files *files);

/* Allocators and kernels are followed during the run, so a report cannot make up for this. */
#define STRIPPED_RUN_ADVICE                                                                    \
	"the program had no symbols when sim ran it, and a report cannot make up for that; "   \
	"record "                                                                              \
	"again with the unstripped file, or after objcopy --add-gnu-debuglink=DEBUGGING-FILE " \
	"PROGRAM"

/* Whether the program gives no names of its own: it is not what ran, or only lends them. */
bool files_refuse(const struct guest_files *files, const struct program *program);

/* NULL past the last program. */
const struct program *files_program(const struct guest_files *files, uint32_t number);

/* The PROGRAM_LOADED, or NULL. */
const struct program *files_loaded(const struct guest_files *files);

/* The one mapped_file of this identity, which is looked for when it is new. NULL without memory. */
struct mapped_file *files_mapped(struct guest_files *files, const struct file_identity *identity);

/*
 * Rules out each host file that lacks these instructions, which the guest has at this offset in its
 * own. That may change file->program, and warns of a file that was meant to be the one.
 */
void files_check_code(struct guest_files *files, struct mapped_file *file, uint32_t offset,
		      const uint32_t *words, uint32_t count);

static inline void files_note_no_memory(struct guest_files *files)
{
	error_set(&files->failure, "out of memory");
	files->failed = true;
}

/* Notes that file->program has given names, so that to refuse it later is a failure. */
static inline void files_use(struct mapped_file *file)
{
	file->has_given_names = file->program != NULL;
}

#endif
