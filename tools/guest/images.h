/*
 * Which file's symbols an address has, in each process and at the present moment. Process 0 is the
 * kernel or firmware, whose addresses every process shares.
 */
#ifndef TOOLS_GUEST_IMAGES_H
#define TOOLS_GUEST_IMAGES_H

#include "support/base/core_kind.h"
#include "support/trace/trace.h"
#include "tools/guest/files.h"

/* An executable mapping of a file, which also places that file's data. */
struct file_mapping {
	struct range range;
	uint32_t offset; /* in the file, of the range's start */
	struct mapped_file *file;
};

/*
 * An address as its file knows it. Unlike the address, it keeps its meaning after the process has
 * gone, so keep this for naming later.
 */
struct linked_address {
	const struct program *program; /* NULL if no file gives the address a name */
	struct image *image;	       /* the program's, to look `address` up in; or NULL */
	uint32_t address;	       /* at link time; with no program, as it was given */
};

/* Set `files`, and zero the rest. */
struct guest_images {
	struct guest_files *files;
	uint32_t process; /* the one that runs */
	uint64_t changes; /* of `process`, if any has mappings, and of the mappings */

	VECTOR(struct process_mappings) processes; /* by process */
	VECTOR(uint32_t) task_processes;	   /* by task */
	uint32_t core, tasks[MAX_CORES];	   /* that run */
	struct file_identity announced;		   /* has the build id of the next TRACE_IMAGE */
	bool has_mapped;			   /* any file, ever */
	VECTOR(struct range) freed; /* parts of the loaded program, such as a kernel's init code */
};

void images_free(struct guest_images *images);

/* Follows cores, tasks and mappings, and ignores other events. */
void images_see_event(struct guest_images *images, const struct trace_event *event);

/* What the events do. A mapping replaces any others in its range. */
void images_map(struct guest_images *images, uint32_t process, struct file_mapping mapping);
void images_unmap(struct guest_images *images, uint32_t process, struct range range);

/* The process's own executable mappings. */
const struct file_mapping *images_mappings(const struct guest_images *images, uint32_t process,
					   size_t *count);
const struct file_mapping *images_mapping_at(const struct guest_images *images, uint32_t process,
					     uint32_t address);

/* How far above its link-time addresses a mapping's program lies. False if it has no program. */
bool mapping_bias(const struct file_mapping *mapping, uint32_t *bias);

/* Whether a program with this bias has the address. Narrows `range` as range_narrow does. */
bool program_spans(const struct program *program, uint32_t bias, uint32_t address,
		   struct range *range);

/*
 * For code or data. Narrows `range`, unless that is NULL, to addresses that have the same program
 * and bias for as long as `changes` stays.
 */
struct linked_address images_at(const struct guest_images *images, uint32_t process,
				uint32_t address, struct range *range);

/* NULL or false if the address has none. */
const struct symbol *linked_symbol(struct linked_address linked);
const struct symbol *linked_function(struct linked_address linked);
bool linked_line(struct linked_address linked, struct source_line *line);

#endif
