/*
 * A host folder that a guest may use, and cannot leave: not by an absolute path, by ".." or by a
 * symbolic link. The kernel checks that (openat2), so it holds while others change the folder.
 * Paths are relative to the folder. A function that fails returns the negative of an errno, which
 * is EACCES for a path that leads out.
 */
#ifndef SUPPORT_HOST_FOLDER_H
#define SUPPORT_HOST_FOLDER_H

#include <sys/stat.h>

#include "support/base/error.h"

struct folder {
	int fd;
};

/* `origin` names the option or key, for messages. Call folder_close even after a failure. */
bool folder_open(struct folder *folder, const char *path, const char *origin, struct error *err);
void folder_close(struct folder *folder);

/* As open(2), for regular files and folders only: a device or a FIFO would lead out too. */
int folder_open_file(const struct folder *folder, const char *path, int flags, mode_t mode);

int folder_stat(const struct folder *folder, const char *path, bool follows_link,
		struct stat *status);

/*
 * Opens the folder that holds the path's last name, to which `name` is set, for unlinkat(2) and the
 * like. The caller must not let those follow that name if it is a link.
 */
int folder_open_parent(const struct folder *folder, const char *path, const char **name);

#endif
