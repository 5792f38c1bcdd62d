/* The names that one key has had in any recording, and those that an expression compares it to. */
#ifndef TOOLS_ANALYSIS_QUERY_DICTIONARY_H
#define TOOLS_ANALYSIS_QUERY_DICTIONARY_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bytes.h"
#include "support/base/error.h"
#include "support/base/intern.h"
#include "support/image/image.h"

/* Zero-initialised is empty. */
struct dictionary {
	struct intern_table names;
	struct bytes known; /* for each name, whether a recording has it */
	bool out_of_memory;
};

void dictionary_free(struct dictionary *dictionary);

/* Both give the name's number, or NO_VALUE for NULL and without memory. */
int64_t dictionary_add(struct dictionary *dictionary, const char *name);
int64_t dictionary_refer(struct dictionary *dictionary, const char *name);
int64_t dictionary_add_format(struct dictionary *dictionary, const char *format, ...)
	PRINTF_LIKE(2);

static inline const char *dictionary_name(const struct dictionary *dictionary, int64_t number)
{
	return intern_data(&dictionary->names, (uint32_t)number);
}

/* Learns the symbols that are, or are nearest to, names that were only mentioned so far. */
void dictionary_add_symbols(struct dictionary *dictionary, struct image *image,
			    bool functions_only);

/* Fails, with the nearest names, if one was mentioned that no recording has. */
bool dictionary_check(const struct dictionary *dictionary, const char *key, struct error *err);

#endif
