/* Allocates, grows, sorts, searches and frees strings. */
#include <stdlib.h>
#include <string.h>

#include "workload.h"

enum { WORDS = 700 };

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Adds some letters to the word, which may be NULL. */
static char *lengthen(char *word, uint32_t *seed)
{
	size_t length = word ? strlen(word) : 0;
	size_t end = length + 3 + next_random(seed) % 24;

	word = realloc(word, end + 1);
	if (!word)
		__builtin_trap();
	while (length < end)
		word[length++] = (char)('a' + (next_random(seed) & 3));
	word[end] = '\0';
	return word;
}

uint32_t run(uint32_t seed)
{
	char *words[WORDS];
	uint32_t sum = 0;

	for (size_t i = 0; i < WORDS; i++) {
		size_t earlier = next_random(&seed) % (i + 1);

		words[i] = lengthen(NULL, &seed);
		if (i % 2)
			words[earlier] = lengthen(words[earlier], &seed);
	}
	qsort(words, WORDS, sizeof(*words), compare_words);
	for (size_t i = 0; i < WORDS; i++) {
		char **found = bsearch(&words[i], words, WORDS, sizeof(*words), compare_words);

		sum = mix(sum, (uint32_t)strlen(*found) + (strstr(words[i], "abca") != NULL));
	}
	for (size_t i = 0; i < WORDS; i++)
		free(words[i]);
	return sum;
}
