#include "tools/analysis/query/dictionary.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/base/nearest.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/query/validity.h"

void dictionary_free(struct dictionary *dictionary)
{
	intern_clear(&dictionary->names);
	vector_free(&dictionary->known);
}

int64_t dictionary_refer(struct dictionary *dictionary, const char *name)
{
	uint32_t number;

	if (!name)
		return NO_VALUE;
	number = must_intern(&dictionary->names, name, strlen(name) + 1);
	must_extend(&dictionary->known, number + 1);
	return number;
}

int64_t dictionary_add(struct dictionary *dictionary, const char *name)
{
	int64_t number = dictionary_refer(dictionary, name);

	if (number != NO_VALUE)
		dictionary->known.items[number] = true;
	return number;
}

int64_t dictionary_add_format(struct dictionary *dictionary, const char *format, ...)
{
	va_list arguments;
	int64_t number;
	char *name;

	va_start(arguments, format);
	name = must_vasprintf(format, arguments);
	va_end(arguments);
	number = dictionary_add(dictionary, name);
	free(name);
	return number;
}

static void add_symbols_near(struct dictionary *dictionary, const char *name, struct image *image,
			     bool functions_only)
{
	struct nearest nearest = { .wanted = name };
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		if (functions_only && symbols[i].kind != SYMBOL_FUNCTION)
			continue;
		if (strcmp(symbols[i].name, name) == 0)
			dictionary_add(dictionary, name);
		nearest_consider(&nearest, symbols[i].name);
	}
	for (uint32_t i = 0; i < NEAREST_NAMES; i++)
		dictionary_add(dictionary, nearest.names[i]);
}

void dictionary_add_symbols(struct dictionary *dictionary, struct image *image, bool functions_only)
{
	for (uint32_t i = 0; image && i < dictionary->known.count; i++)
		if (!dictionary->known.items[i])
			add_symbols_near(dictionary, dictionary_name(dictionary, i), image,
					 functions_only);
}

bool dictionary_check(const struct dictionary *dictionary, const char *key, struct error *err)
{
	struct nearest nearest = { 0 };

	for (uint32_t i = 0; i < dictionary->known.count && !nearest.wanted; i++)
		if (!dictionary->known.items[i])
			nearest.wanted = dictionary_name(dictionary, i);
	if (!nearest.wanted)
		return true;
	for (uint32_t i = 0; i < dictionary->known.count; i++)
		if (dictionary->known.items[i])
			nearest_consider(&nearest, dictionary_name(dictionary, i));
	return nearest_fail(&nearest, key, err);
}
