#include "tools/analysis/calls/source_text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_BYTES = 1 << 25, TAB_STOP = 8 };

int compare_source_files(const struct source_line *a, const struct source_line *b)
{
	return a->file && b->file ? strcmp(a->file, b->file) : !a->file - !b->file;
}

bool source_text_is_readable(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
	       status.st_size <= MAX_SOURCE_BYTES && access(path, R_OK) == 0;
}

static char *join(const char *folder, const char *file)
{
	char *path;

	return asprintf(&path, "%s%s%s", folder ? folder : "", folder ? "/" : "", file) < 0 ? NULL
											    : path;
}

static char *find_under(const char *folder, const char *compiled)
{
	for (const char *tail = compiled; tail; tail = strchr(tail, '/')) {
		char *path;

		tail += strspn(tail, "/");
		path = join(folder, tail);
		if (path && source_text_is_readable(path))
			return path;
		free(path);
	}
	return NULL;
}

char *source_text_path(const struct source_line *place, const char *source_folder)
{
	char *compiled = join(place->folder, place->file);
	char *moved = compiled && source_folder ? find_under(source_folder, compiled) : NULL;
	char *real = compiled ? realpath(moved ? moved : compiled, NULL) : NULL;

	free(moved);
	if (!real)
		return compiled;
	free(compiled);
	return real;
}

bool source_text_read(struct source_text *text, const char *path)
{
	struct bytes *characters = &text->characters;
	size_t start = 0;
	FILE *file;

	if (!source_text_is_readable(path))
		return true;
	file = fopen(path, "re");
	if (!file)
		return errno != ENOMEM;
	for (int next = 0; next != EOF;) {
		char character;

		next = getc(file);
		character = (char)next;
		if (next == '\n' || (next == EOF && characters->size > start)) {
			bytes_append(characters, "", 1);
			bytes_append(&text->starts, &start, sizeof(start));
			start = characters->size;
		} else if (next == '\t') {
			bytes_append(characters, "        ",
				     TAB_STOP - (characters->size - start) % TAB_STOP);
		} else if (next != '\r' && next != EOF) {
			bytes_append(characters, &character, 1);
		}
	}
	fclose(file);
	return !characters->failed && !text->starts.failed;
}

void source_text_free(struct source_text *text)
{
	bytes_free(&text->characters);
	bytes_free(&text->starts);
	*text = (struct source_text){ 0 };
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
	const size_t *starts = (const void *)text->starts.data;

	if (!line || line > text->starts.size / sizeof(*starts))
		return NULL;
	return (const char *)text->characters.data + starts[line - 1];
}
