/*
 * Numbers the names of one query key (keys.h), so that rows hold numbers. A name is "known" once a
 * recording has it. A name that only a filter uses stays unknown, and is reported as a mistake.
 */
#ifndef TOOLS_ANALYSIS_QUERY_DICTIONARY_H
#define TOOLS_ANALYSIS_QUERY_DICTIONARY_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/error.h"
#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/image/image.h"

/* Zero-initialised is empty. */
struct dictionary {
	struct intern_table names;
	VECTOR(bool) known; /* by number */
};

void dictionary_free(struct dictionary *dictionary);

/* Each returns the name's number, or NO_VALUE for NULL. dictionary_refer leaves it unknown. */
int64_t dictionary_add(struct dictionary *dictionary, const char *name);
int64_t dictionary_refer(struct dictionary *dictionary, const char *name);
int64_t dictionary_add_format(struct dictionary *dictionary, const char *format, ...)
	PRINTF_LIKE(2);

static inline const char *dictionary_name(const struct dictionary *dictionary, int64_t number)
{
	return intern_data(&dictionary->names, (uint32_t)number);
}

/* Adds the symbols that equal, or are nearest to, the names that are still unknown. */
void dictionary_add_symbols(struct dictionary *dictionary, struct image *image,
			    bool functions_only);

/* Fails, with the nearest known names, if a name is unknown. */
bool dictionary_check(const struct dictionary *dictionary, const char *key, struct error *err);

#endif
