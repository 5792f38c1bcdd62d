/* A configuration: sections in the order of their appearance, each with a value for every key. */
#ifndef SUPPORT_CONFIG_CONFIG_H
#define SUPPORT_CONFIG_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/arena.h"
#include "support/base/error.h"
#include "support/config/schema.h"

struct setting {
	int64_t number;
	const char *text;   /* the value as it was written */
	const char *origin; /* "sim.cfg:12", or NULL if the key was not set */
};

struct section {
	const struct section_type *type;
	const char *origin; /* NULL if nothing named the section */
	bool is_imported;   /* a board or an SVD file gave it, and the user's file may change it */
	struct section *next;
	struct setting settings[]; /* parallel to type->keys */
};

enum { CONFIG_MAX_TYPES = 64 };

struct config {
	struct reporter reporter;
	const struct section_type *types[CONFIG_MAX_TYPES];
	size_t type_count;
	struct section *first, *last;
	const char *path; /* where config_read_file found the file, or NULL */
	struct arena strings;
};

/* Set `reporter` and zero the rest, define the types, then parse. */
bool config_define(struct config *config, const struct section_type *type, struct error *err);
void config_free(struct config *config);

/* `name` is for messages. Mistakes that leave the meaning clear are warnings. */
bool config_parse(struct config *config, const char *text, const char *name, struct error *err);

/* Tries the path as given, then under ~/.or1ksim and ~/.or1k. "-" is standard input. */
bool config_read_file(struct config *config, const char *path, struct error *err);

/*
 * Applies "section.key=value" to every section of that name, or "section[1].key=value" to the
 * second, adding the section if it is absent.
 */
bool config_override(struct config *config, const char *assignment, const char *origin,
		     struct error *err);

/* The keys that were set, in the file syntax. The config owns the string. NULL without memory. */
const char *config_to_text(struct config *config);

/* The first section of this name. Unless its type is SECTION_ADDS there is always exactly one. */
struct section *config_section(const struct config *config, const char *name);
struct section *section_next_of_type(const struct section *section);
size_t config_count(const struct config *config, const char *name);

bool section_has_key(const struct section *section, const char *key);

/* The key must be in the section's table. */
const struct setting *section_setting(const struct section *section, const char *key);
int64_t section_number(const struct section *section, const char *key);
uint32_t section_u32(const struct section *section, const char *key);
bool section_flag(const struct section *section, const char *key);
bool section_sets(const struct section *section, const char *key);
const char *section_text(const struct section *section, const char *key, const char *otherwise);

/* True also of a section that has no `enabled` key. */
bool section_is_enabled(const struct section *section);

/* Formats a string that lives as long as the config. NULL if memory ran out. */
const char *config_keep(struct config *config, const char *format, ...) PRINTF_LIKE(2);
const char *config_keep_text(struct config *config, const char *text);

#endif
