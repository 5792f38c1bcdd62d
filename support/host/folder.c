#include "support/host/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel asks for another try if any folder of the host was renamed during a walk past "..". */
static int open_beneath(const struct folder *folder, const char *path, int flags, mode_t mode)
{
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC,
				.mode = flags & O_CREAT ? mode & ACCESSPERMS : 0,
				.resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
	long fd;

	do
		fd = syscall(SYS_openat2, folder->fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN);
	if (fd >= 0)
		return (int)fd;
	return errno == EXDEV ? -EACCES : -errno;
}

bool folder_open(struct folder *folder, const char *path, const char *origin, struct error *err)
{
	struct stat status;
	int result;

	folder->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	result = folder->fd < 0 ? -errno : folder_stat(folder, ".", true, &status);
	return result == 0 ||
	       fail(err, "%s: cannot use the folder %s: %s", origin, path,
		    result == -ENOSYS ? "that needs the openat2 of Linux 5.6" : strerror(-result));
}

void folder_close(struct folder *folder)
{
	if (folder->fd >= 0)
		close(folder->fd);
	folder->fd = -1;
}

int folder_stat(const struct folder *folder, const char *path, bool follows_link,
		struct stat *status)
{
	int fd = open_beneath(folder, path, O_PATH | (follows_link ? 0 : O_NOFOLLOW), 0);
	int result;

	if (fd < 0)
		return fd;
	result = fstat(fd, status) == 0 ? 0 : -errno;
	close(fd);
	return result;
}

static bool is_plain(const struct stat *status)
{
	return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
}

/* Looks before it opens, since opening a device may already act on it, and again afterwards. */
int folder_open_file(const struct folder *folder, const char *path, int flags, mode_t mode)
{
	struct stat status = { 0 };
	int fd;

	if (folder_stat(folder, path, true, &status) == 0 && !is_plain(&status))
		return -EACCES;
	fd = open_beneath(folder, path, flags | O_NOCTTY, mode);
	if (fd < 0 || (fstat(fd, &status) == 0 && is_plain(&status)))
		return fd;
	close(fd);
	return -EACCES;
}

int folder_open_parent(const struct folder *folder, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	char parent[PATH_MAX];

	*name = slash ? slash + 1 : path;
	if (!**name || strcmp(*name, ".") == 0 || strcmp(*name, "..") == 0)
		return -EINVAL;
	if (*name - path >= PATH_MAX - 1)
		return -ENAMETOOLONG;
	snprintf(parent, sizeof(parent), "%.*s.", (int)(*name - path), path);
	return open_beneath(folder, parent, O_PATH | O_DIRECTORY, 0);
}
