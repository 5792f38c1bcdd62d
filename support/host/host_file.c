#include "support/host/host_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool descriptor_is_file(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && S_ISREG(opened.st_mode) && stat(path, &named) == 0 &&
	       is_same_inode(&opened, &named);
}

bool names_stdout(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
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
