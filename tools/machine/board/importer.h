/*
 * Adds the sections of an import to a configuration. An importer keeps its first error, after which
 * it does nothing, so that its caller need not check each step.
 */
#ifndef TOOLS_MACHINE_BOARD_IMPORTER_H
#define TOOLS_MACHINE_BOARD_IMPORTER_H

#include "support/base/bytes.h"
#include "support/config/edit.h"

struct importer {
	struct config *config;
	const char *file;	 /* for messages */
	const char *origin;	 /* of what is added next: the file, or a place in it */
	struct section *section; /* which keys go to */
	struct error *err;
	bool failed;
};

struct importer importer_start(struct config *config, const char *file, struct error *err);

/* Makes the origin the file's name and the formatted text, such as ":12". */
void import_locate(struct importer *importer, const char *format, ...) PRINTF_LIKE(2);

/* The message follows the origin. */
void import_fail(struct importer *importer, const char *format, ...) PRINTF_LIKE(2);

/* Adds text in the syntax of a configuration file. */
void import_sections(struct importer *importer, const char *text);

/* Adds a section of this type, or takes the one that a machine can have, for the keys that follow.
 */
void import_section(struct importer *importer, const char *type);
void import_value(struct importer *importer, const char *key, const char *value);
void import_key(struct importer *importer, const char *key, const char *format, ...) PRINTF_LIKE(3);
void import_number(struct importer *importer, const char *key, uint64_t value);

/* Puts `_` for each character that could not stand in an expression. */
void import_plain_name(char *name);

/* Sets the key "name" to the plain form of a name. */
void import_name(struct importer *importer, const char *name);

/* Adds a `section memory` or a `section registers`. */
void import_memory(struct importer *importer, const char *name, uint64_t base, uint64_t size);
void import_bank(struct importer *importer, const char *name, uint64_t base, uint64_t size);

/* The readers of a board's file. */
void device_tree_import(struct importer *importer, struct cursor tree);
void litex_import(struct importer *importer, const char *json);

#endif
