#include "support/image/build_time.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/base/digest.h"

static host_date date_of(struct timespec time)
{
	return (host_date)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

host_date date_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return date_of(now);
}

host_date date_of_file(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? date_of(status.st_mtim)
								  : DATE_UNKNOWN;
}

void build_time_see_file(host_date *built_by, const struct image *image, const char *path)
{
	size_t size;
	const uint8_t *bytes = image_bytes(image, &size);
	struct stat status;
	int fd;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size != size || date_of(status.st_mtim) >= *built_by)
		return;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (file_starts_with(fd, size, digest_bytes(0, bytes, size)))
		*built_by = date_of(status.st_mtim);
	close(fd);
}

/* readdir also gives "." and "..", which covers the folder itself and its parent. */
void build_time_search(host_date *built_by, const struct image *image, const char *folder,
		       const char *name)
{
	DIR *entries = opendir(folder);
	char path[PATH_MAX];

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (entry->d_type != DT_REG && snprintf(path, sizeof(path), "%s/%s/%s", folder,
							entry->d_name, name) < PATH_MAX)
			build_time_see_file(built_by, image, path);
	closedir(entries);
}
