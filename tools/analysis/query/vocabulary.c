#include "tools/analysis/query/vocabulary.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/base/nearest.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/query/reach.h"

void vocabulary_free(struct vocabulary *vocabulary)
{
	intern_clear(&vocabulary->names);
	bytes_free(&vocabulary->known);
}

int64_t vocabulary_mention(struct vocabulary *vocabulary, const char *name)
{
	uint32_t number;

	if (!name || vocabulary->out_of_memory)
		return NO_VALUE;
	number = intern(&vocabulary->names, name, strlen(name) + 1);
	if (number == vocabulary->known.size)
		bytes_append(&vocabulary->known, &(uint8_t){ false }, 1);
	vocabulary->out_of_memory = number == INTERN_FAILED || vocabulary->known.failed;
	return vocabulary->out_of_memory ? NO_VALUE : number;
}

int64_t vocabulary_learn(struct vocabulary *vocabulary, const char *name)
{
	int64_t number = vocabulary_mention(vocabulary, name);

	if (number != NO_VALUE)
		vocabulary->known.data[number] = true;
	return number;
}

int64_t vocabulary_learn_format(struct vocabulary *vocabulary, const char *format, ...)
{
	va_list arguments;
	int64_t number;
	char *name;

	va_start(arguments, format);
	name = text_format(format, arguments);
	va_end(arguments);
	vocabulary->out_of_memory |= !name;
	number = vocabulary_learn(vocabulary, name);
	free(name);
	return number;
}

static void consult_on(struct vocabulary *vocabulary, const char *name, struct image *image,
		       bool functions_only)
{
	struct nearest nearest = { .wanted = name };
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		if (functions_only && symbols[i].kind != SYMBOL_FUNCTION)
			continue;
		if (strcmp(symbols[i].name, name) == 0)
			vocabulary_learn(vocabulary, name);
		nearest_consider(&nearest, symbols[i].name);
	}
	for (uint32_t i = 0; i < NEAREST_NAMES; i++)
		vocabulary_learn(vocabulary, nearest.names[i]);
}

void vocabulary_consult(struct vocabulary *vocabulary, struct image *image, bool functions_only)
{
	for (uint32_t i = 0; image && i < vocabulary->known.size; i++)
		if (!vocabulary->known.data[i])
			consult_on(vocabulary, vocabulary_name(vocabulary, i), image,
				   functions_only);
}

bool vocabulary_check(const struct vocabulary *vocabulary, const char *key, struct error *err)
{
	const struct bytes *known = &vocabulary->known;
	const uint8_t *unknown = known->size ? memchr(known->data, false, known->size) : NULL;
	struct nearest nearest = { 0 };

	if (vocabulary->out_of_memory)
		return fail_no_memory(err);
	if (!unknown)
		return true;
	nearest.wanted = vocabulary_name(vocabulary, unknown - known->data);
	for (uint32_t i = 0; i < known->size; i++)
		if (known->data[i])
			nearest_consider(&nearest, vocabulary_name(vocabulary, i));
	return nearest_fail(&nearest, key, err);
}
