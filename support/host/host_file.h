/* Telling the host's files apart, and opening outputs. */
#ifndef SUPPORT_HOST_HOST_FILE_H
#define SUPPORT_HOST_HOST_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether `fd` is the regular file `path`. False for devices and pipes, which may be shared. */
bool descriptor_is_file(int fd, const char *path);

/* Whether the path is "-" or "/dev/stdout". */
bool names_stdout(const char *path);

/* The inherited descriptor that "/dev/stdout", "/dev/stderr" or "/dev/fd/N" names, or -1. */
int descriptor_named(const char *path);

/*
 * open(2) for writing, with further flags. A named descriptor is duplicated instead, since opening
 * it anew would write over what its file holds already.
 */
int open_for_writing(const char *path, int flags);

#endif
