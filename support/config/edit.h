/* Functions that build a configuration, for the file parser and for command-line overrides. */
#ifndef SUPPORT_CONFIG_EDIT_H
#define SUPPORT_CONFIG_EDIT_H

#include "support/base/number.h"
#include "support/config/config.h"

enum { CONFIG_INTEGER = NUMBER_SIZE | NUMBER_OCTAL };

/* Names match in any letter case. NULL if there is none. */
const struct section_type *config_find_type(const struct config *config, const char *name);
const struct config_key *type_find_key(const struct section_type *type, const char *name);
bool type_ignores_key(const struct section_type *type, const char *name);

/* Messages that suggest the nearest valid name. The caller adds the origin (file and line). */
struct error describe_unknown_section(const struct config *config, const char *name);
struct error describe_unknown_key(const struct config *config, const struct section_type *type,
				  const char *name);

/* Appends a section that has the defaults. NULL if memory ran out. */
struct section *config_add_section(struct config *config, const struct section_type *type,
				   const char *origin);
void config_remove_section(struct config *config, struct section *section);

/* Marks an added section for config_remove_dropped, which removes any number in one pass. */
static inline void section_drop(struct section *section)
{
	section->origin = NULL;
}

void config_remove_dropped(struct config *config);

void section_reset(struct section *section);
void section_copy_settings(struct section *to, const struct section *from);

/* Copies only the keys that `from` sets. */
void section_merge(struct section *to, const struct section *from);

/* Checks the value against the key. The origin must live as long as the config. */
bool section_assign(struct config *config, struct section *section, const struct config_key *key,
		    const char *value, const char *origin, struct error *err);

#endif
