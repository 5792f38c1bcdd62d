/* Finds a configuration file and reads it, be it a file or a pipe. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/config/config.h"
#include "support/host/text_file.h"

enum { MAX_FILE_BYTES = 32 << 20 };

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

bool config_read_file(struct config *config, const char *path, struct error *err)
{
	char name[PATH_MAX] = "standard input";
	FILE *file = strcmp(path, "-") == 0 ? stdin : search(path, name, sizeof(name));
	char *text;
	bool good;

	if (!file)
		return fail(err, "cannot open the configuration %s: %s", path, strerror(errno));
	text = text_file_read_from(file, name, "configuration", MAX_FILE_BYTES, err);
	config->path = config_keep(config, "%s", file == stdin ? "/dev/stdin" : name);
	good = text && (config->path || fail_no_memory(err)) &&
	       config_parse(config, text, name, err);
	free(text);
	if (file != stdin)
		fclose(file);
	return good;
}
