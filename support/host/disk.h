/*
 * A host file that the guest reads and writes by offset: a disk image, or the contents of a flash.
 * Writes go straight to the file, so it is whole after a kill. A debugger can undo them, and a
 * snapshot holds the contents.
 *
 * A disk that is detached no longer writes its file. The pages that change are kept in an overlay,
 * which lasts as long as the run.
 */
#ifndef SUPPORT_HOST_DISK_H
#define SUPPORT_HOST_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"
#include "support/host/file_set.h"

struct disk;

/* The disks of one machine. Zero-initialised is empty. */
struct disk_set {
	struct disk *first;
	/* Lets the debugger's history save the bytes that a write will replace. May be NULL. */
	void (*before_write)(void *observer, struct disk *disk, uint64_t offset, size_t size);
	void *observer;
};

struct disk_setup {
	const char *path;   /* NULL: no file, and so detached */
	const char *origin; /* of the setting, for messages */
	uint64_t size;	    /* 0: that of the file, which must then exist */
	uint8_t blank;	    /* the value of the bytes beyond the end of the file */
	bool read_only;
	bool detached;
};

/*
 * Changes no file: a missing one is made by the first write. The set owns the disk. A file that one
 * disk may write is refused to every other, in this process or another.
 */
struct disk *disk_open(struct disk_set *set, const struct disk_setup *setup, struct error *err);
void disks_close(struct disk_set *set);

struct disk *disk_next(const struct disk *disk); /* in its set, or NULL */
/* 0 if the file is missing or cannot be measured. */
uint64_t disk_file_size(const char *path);

const char *disk_path(const struct disk *disk);
uint64_t disk_size(const struct disk *disk);
bool disk_is_read_only(const struct disk *disk);

/*
 * False if the range is not within the disk, if a write is to a read-only disk, or if the host
 * fails. A host failure is also kept for disks_check, which ends the run.
 */
bool disk_read(struct disk *disk, uint64_t offset, void *to, size_t size);
bool disk_write(struct disk *disk, uint64_t offset, const void *from, size_t size);

/* Whether a write could replace bytes of a file: the disk is attached, and its file not empty. */
bool disk_can_overwrite(const struct disk *disk);
void disk_detach(struct disk *disk);

bool disk_matches(struct disk *disk, uint64_t offset, const void *bytes, size_t size);
/* The digest of all the disk's contents, as snapshots and input logs hold it. */
uint64_t disk_digest(struct disk *disk);

/* Puts back earlier contents, unless they are there already. The observer is not told. */
void disk_restore(struct disk *disk, uint64_t offset, const void *from, size_t size);

/* False once the host has failed to read or write any disk of the set. */
bool disks_check(const struct disk_set *set, struct error *err);

/* Adds the disks' files to those of the run. */
bool disks_add_files(const struct disk_set *set, struct file_set *files, struct error *err);

#endif
