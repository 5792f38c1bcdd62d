#include "support/host_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_regular_file_at(const struct stat *file, const char *path)
{
	struct stat named;

	return S_ISREG(file->st_mode) && stat(path, &named) == 0 && is_same_inode(file, &named);
}

bool paths_are_one_file(const char *a, const char *b)
{
	struct stat first;

	return stat(a, &first) == 0 && is_regular_file_at(&first, b);
}

bool descriptor_is_file(int fd, const char *path)
{
	struct stat opened;

	return fstat(fd, &opened) == 0 && is_regular_file_at(&opened, path);
}

int open_unemptied(const char *path, bool *created)
{
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
	int fd = open(path, flags | O_EXCL, 0666);

	*created = fd >= 0;
	return *created ? fd : open(path, flags, 0666);
}

bool empty_if_regular(int fd)
{
	struct stat status;

	return fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || ftruncate(fd, 0) == 0;
}

/* Orrery opens its own files with O_CLOEXEC, which no inherited descriptor can have. */
int descriptor_named(const char *path)
{
	static const char folder[] = "/dev/fd/";
	const char *number;
	char *end;
	long fd;

	if (strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	if (strncmp(path, folder, strlen(folder)) != 0)
		return -1;
	number = path + strlen(folder);
	fd = strtol(number, &end, 10);
	if (end == number || *end || fd < 0 || fd > INT_MAX || fcntl((int)fd, F_GETFD) != 0)
		return -1;
	return (int)fd;
}

int open_for_writing(const char *path, int flags)
{
	int inherited = descriptor_named(path);

	if (inherited >= 0)
		return fcntl(inherited, F_DUPFD_CLOEXEC, 0);
	return open(path, flags | O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
}
