/* The names that one key has had in any recording, and those that an expression compares it to. */
#ifndef TOOLS_ANALYSIS_QUERY_VOCABULARY_H
#define TOOLS_ANALYSIS_QUERY_VOCABULARY_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bytes.h"
#include "support/base/error.h"
#include "support/base/intern.h"
#include "support/image/image.h"

/* Zero-initialised is empty. */
struct vocabulary {
	struct intern_table names;
	struct bytes known; /* for each name, whether a recording has it */
	bool out_of_memory;
};

void vocabulary_free(struct vocabulary *vocabulary);

/* Both give the name's number, or NO_VALUE for NULL and without memory. */
int64_t vocabulary_learn(struct vocabulary *vocabulary, const char *name);
int64_t vocabulary_mention(struct vocabulary *vocabulary, const char *name);
int64_t vocabulary_learn_format(struct vocabulary *vocabulary, const char *format, ...)
	PRINTF_LIKE(2);

static inline const char *vocabulary_name(const struct vocabulary *vocabulary, int64_t number)
{
	return intern_data(&vocabulary->names, (uint32_t)number);
}

/* Learns the symbols that are, or are nearest to, names that were only mentioned so far. */
void vocabulary_consult(struct vocabulary *vocabulary, struct image *image, bool functions_only);

/* Fails, with the nearest names, if one was mentioned that no recording has. */
bool vocabulary_check(const struct vocabulary *vocabulary, const char *key, struct error *err);

#endif
