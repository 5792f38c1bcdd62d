/* Finds a configuration file and reads it, be it a file or a pipe. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/config/config.h"

enum { MAX_FILE_BYTES = 4 << 20 };

/* Leaves in `found` the name that was opened. */
static FILE *search(const char *path, char *found, size_t size)
{
	static const char *const folders[] = { ".or1ksim", ".or1k" };
	const char *home = getenv("HOME");
	FILE *file = fopen(path, "re");

	snprintf(found, size, "%s", path);
	if (file || errno != ENOENT || !home || path[0] == '/' || !path[0])
		return file;
	for (size_t i = 0; i < ARRAY_LENGTH(folders) && !file; i++) {
		snprintf(found, size, "%s/%s/%s", home, folders[i], path);
		file = fopen(found, "re");
	}
	errno = ENOENT;
	return file;
}

static bool read_text(FILE *file, const char *name, char *text, struct error *err)
{
	size_t size = fread(text, 1, MAX_FILE_BYTES + 1, file);

	if (ferror(file))
		return fail(err, "cannot read the configuration %s: %s", name, strerror(errno));
	if (size >= 2 &&
	    (load_be16((uint8_t *)text) == 0xfffe || load_be16((uint8_t *)text) == 0xfeff))
		return fail(err, "the configuration %s is in UTF-16; save it as UTF-8", name);
	if (memchr(text, '\0', size))
		return fail(err, "%s is not a configuration: it is not a text file", name);
	if (size > MAX_FILE_BYTES)
		return fail(err, "%s is not a configuration: it is over %d MiB long", name,
			    MAX_FILE_BYTES >> 20);
	text[size] = '\0';
	return true;
}

bool config_read_file(struct config *config, const char *path, struct error *err)
{
	char name[PATH_MAX] = "standard input";
	FILE *file = strcmp(path, "-") == 0 ? stdin : search(path, name, sizeof(name));
	char *text;
	bool good;

	if (!file)
		return fail(err, "cannot open the configuration %s: %s", path, strerror(errno));
	text = malloc(MAX_FILE_BYTES + 1);
	good = text ? read_text(file, name, text, err) && config_parse(config, text, name, err)
		    : fail_no_memory(err);
	free(text);
	if (file != stdin)
		fclose(file);
	return good;
}
