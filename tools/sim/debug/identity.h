/* The start of a snapshot or an input log: what the file is, and which machine it belongs to. */
#ifndef TOOLS_SIM_DEBUG_IDENTITY_H
#define TOOLS_SIM_DEBUG_IDENTITY_H

#include "tools/sim/machine.h"

enum { MAGIC_BYTES = 8 };

struct file_kind {
	const char *name; /* with its article, for messages */
	char magic[MAGIC_BYTES + 1];
	uint32_t version;
};

void identity_write(struct bytes *to, const struct file_kind *kind, const struct machine *machine);

/*
 * Reads the whole file, and refuses one of another kind, configuration or program. `rest` gets
 * what follows the start. The caller frees `contents` in any case.
 */
bool identity_read_file(const char *path, const struct file_kind *kind,
			const struct machine *machine, struct bytes *contents, struct cursor *rest,
			struct error *err);

#endif
