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

struct dictionary_symbol {
	bool is_set;
	const struct symbol *symbol; /* or NULL; lasts only as long as its recording */
};

/* Zero-initialised is empty. */
struct dictionary {
	struct intern_table names;
	VECTOR(bool) known;			  /* by number */
	VECTOR(uint32_t) wanted;		  /* the names that filters use */
	VECTOR(struct dictionary_symbol) symbols; /* by number */
	struct intern_table
		answers; /* pairs of a name and another, wanted one that it answers to */
};

void dictionary_free(struct dictionary *dictionary);

/* Each returns the name's number, or NO_VALUE for NULL. dictionary_refer leaves it unknown. */
int64_t dictionary_add(struct dictionary *dictionary, const char *name);
int64_t dictionary_refer(struct dictionary *dictionary, const char *name);
int64_t dictionary_add_format(struct dictionary *dictionary, const char *format, ...)
	PRINTF_LIKE(2);

/*
 * dictionary_add for the name of code or data, which a filter may spell in other ways (image.h).
 * `symbol` is NULL if the name is not just a symbol's, as for a field.
 */
int64_t dictionary_add_symbol(struct dictionary *dictionary, const char *name,
			      const struct symbol *symbol);

/* Whether a value is the name that a filter wants, or answers to it. */
bool dictionary_answers(const struct dictionary *dictionary, int64_t value, int64_t wanted);

static inline const char *dictionary_name(const struct dictionary *dictionary, int64_t number)
{
	return intern_data(&dictionary->names, (uint32_t)number);
}

/* Adds the symbols that answer, or are nearest, to the names that are still unknown. */
void dictionary_add_symbols(struct dictionary *dictionary, struct image *image,
			    bool functions_only);

/* Fails, with the nearest known names, if a name is unknown. */
bool dictionary_check(const struct dictionary *dictionary, const char *key, struct error *err);

#endif
