/*
 * The header of a snapshot or an input log: what the file is, and its identity. That is a list of
 * "key = value" lines which describe the machine and program that the file belongs to.
 */
#ifndef TOOLS_MACHINE_SNAPSHOT_IDENTITY_H
#define TOOLS_MACHINE_SNAPSHOT_IDENTITY_H

#include "tools/machine/machine.h"

enum { MAGIC_BYTES = 8 };

struct file_kind {
	const char *name; /* with its article, for messages */
	char magic[MAGIC_BYTES + 1];
	uint32_t version;
	bool holds_disks; /* it holds the contents of writable disks, not just digests */
};

void identity_write(struct bytes *to, const struct file_kind *kind, const struct machine *machine);

/* A file read by identity_read_file. Start from zeros, and free it even after a failure. */
struct identified_file {
	const char *path;
	struct bytes contents, identity;
	struct cursor rest; /* of `contents`: what follows the header */
};

/* Reads the whole file, and refuses one of another kind, configuration or program. */
bool identity_read_file(struct identified_file *file, const char *path,
			const struct file_kind *kind, const struct machine *machine,
			struct error *err);

/* Refuses a file that has the digest of a disk whose contents are now different. */
bool identity_check_disks(const struct identified_file *file, const struct machine *machine,
			  struct error *err);

/* Whether the disk of that number, counted from 0, was read-only when the file was written. */
bool identity_disk_was_read_only(const struct identified_file *file, uint32_t index);

void identified_file_free(struct identified_file *file);

#endif
