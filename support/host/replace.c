#include "support/host/replace.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bytes.h"
#include "support/host/host_file.h"

enum { MOST_ATTEMPTS = 100 };

struct replacement {
	char target[PATH_MAX];
	char temporary[PATH_MAX + 32]; /* empty if the target itself is written */
	FILE *out;
};

static bool fail_to_write(const char *path, struct error *err)
{
	return fail(err, "cannot write %s: %s", path, strerror(errno));
}

bool replace_with_bytes(const void *content, FILE *out, struct error *err)
{
	const struct bytes *bytes = content;

	(void)err;
	if (bytes->size)
		fwrite(bytes->data, 1, bytes->size, out);
	return true;
}

static bool is_special(const char *path)
{
	struct stat status;

	return descriptor_named(path) >= 0 ||
	       (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static FILE *open_special(const char *path)
{
	int fd = open_for_writing(path, 0);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (fd >= 0 && !out)
		close(fd);
	return out;
}

/* Unlike mkstemp, this gives the permissions that the umask asks for. */
static FILE *create_temporary(struct replacement *file)
{
	const char *slash = strrchr(file->target, '/');
	int folder_length = slash ? (int)(slash + 1 - file->target) : 0;

	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		FILE *out;

		snprintf(file->temporary, sizeof(file->temporary), "%.*s.draft-%d-%d",
			 folder_length, file->target, (int)getpid(), attempt);
		out = fopen(file->temporary, "wxe");
		if (out || errno != EEXIST)
			return out;
	}
	return NULL;
}

/* On failure errno says why. */
static FILE *open_temporary(struct replacement *file, const char *path)
{
	struct stat old;
	FILE *out;

	if (stat(path, &old) != 0) {
		if (errno != ENOENT || !*path)
			return NULL;
		snprintf(file->target, sizeof(file->target), "%s", path);
		return create_temporary(file);
	}
	if (S_ISDIR(old.st_mode)) {
		errno = EISDIR;
		return NULL;
	}
	if (access(path, W_OK) != 0 || !realpath(path, file->target))
		return NULL;
	out = create_temporary(file);
	if (out)
		(void)fchmod(fileno(out), old.st_mode & ACCESSPERMS); /* fails on FAT, harmlessly */
	return out;
}

bool replace_is_possible(const char *path, struct error *err)
{
	struct replacement file = { 0 };

	if (is_special(path))
		return true;
	file.out = open_temporary(&file, path);
	if (!file.out)
		return fail_to_write(path, err);
	fclose(file.out);
	unlink(file.temporary);
	return true;
}

bool replace_file(const char *path, content_writer *write_content, const void *content,
		  struct error *err)
{
	struct replacement file = { 0 };
	bool done;

	file.out = is_special(path) ? open_special(path) : open_temporary(&file, path);
	if (!file.out)
		return fail_to_write(path, err);
	done = write_content(content, file.out, err);
	if (done && (fflush(file.out) != 0 || ferror(file.out)))
		done = fail_to_write(path, err);
	if (fclose(file.out) != 0 && done)
		done = fail_to_write(path, err);
	if (*file.temporary && done && rename(file.temporary, file.target) != 0)
		done = fail_to_write(path, err);
	if (*file.temporary && !done)
		unlink(file.temporary);
	return done;
}
