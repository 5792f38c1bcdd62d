/* A whole machine in a file. tools/machine/snapshot/README.md has the format. */
#ifndef TOOLS_MACHINE_SNAPSHOT_FILE_H
#define TOOLS_MACHINE_SNAPSHOT_FILE_H

#include "tools/machine/machine.h"
#include "tools/machine/snapshot/identity.h"

/* For replace_file. The content is a `struct machine **`. */
content_writer snapshot_file_write;

/* A snapshot that has been read. Zero it first, and free it even after a failure. */
struct snapshot_file {
	struct identified_file source; /* `source.rest` holds the pages */
	struct bytes state;
};

/* Reads the file, and checks all but the state's values. The machine need not have been started. */
bool snapshot_file_read(struct snapshot_file *file, const char *path, struct machine *machine,
			struct error *err);

/* Checks the state's values. The machine must have been started, and is left as it was. */
bool snapshot_file_try_state(const struct snapshot_file *file, struct machine *machine,
			     struct error *err);

/*
 * Restores the snapshot. After snapshot_file_try_state, only a lack of memory makes it fail. Fields
 * that the file lacks come from the state `power_on`, which may be empty if the machine is in it. A
 * disk whose file differs from the snapshot is detached, so that the file keeps its contents.
 */
bool snapshot_file_load(const struct snapshot_file *file, struct machine *machine,
			struct cursor power_on, struct error *err);

void snapshot_file_free(struct snapshot_file *file);

#endif
