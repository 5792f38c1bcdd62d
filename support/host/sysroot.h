/* A sysroot is a host folder that stands for a guest's root folder. */
#ifndef SUPPORT_HOST_SYSROOT_H
#define SUPPORT_HOST_SYSROOT_H

#include <limits.h>
#include <stdbool.h>

/*
 * Finds the regular file that the guest would find under `path`, and gives its host path. Symbolic
 * links and ".." resolve as if the sysroot were "/", so the result always lies inside it. On
 * failure errno has the cause, which is EINVAL for what is no regular file.
 */
bool sysroot_resolve(const char *sysroot, const char *path, char result[PATH_MAX]);

#endif
