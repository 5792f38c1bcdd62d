#include "support/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bits.h"
#include "support/host_file.h"

enum { PIECE_BYTES = 1 << 14 };

struct disk {
	struct disk_set *set;
	struct disk *next;
	int fd; /* -1 until a missing file is first written */
	uint64_t size, file_size;
	uint8_t blank;
	bool read_only;
	struct error failure; /* the first, or empty */
	char path[];	      /* empty for a temporary file */
};

static bool measure(struct disk *disk, const struct disk_setup *setup, struct error *err)
{
	struct stat status;
	off_t end = lseek(disk->fd, 0, SEEK_END);

	if (fstat(disk->fd, &status) != 0 || end < 0 ||
	    !(S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
		return fail(err, "%s: %s is not a regular file", setup->origin, disk->path);
	disk->file_size = (uint64_t)end;
	disk->size = setup->size ? setup->size : disk->file_size;
	return true;
}

/* O_NONBLOCK keeps a FIFO from holding up the refusal. */
static bool open_existing(struct disk *disk, const struct disk_setup *setup, struct error *err)
{
	if (!setup->path)
		return true;
	disk->fd = open(setup->path,
			(setup->read_only ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (disk->fd >= 0)
		return measure(disk, setup, err);
	if (errno == ENOENT && setup->size && setup->path[0])
		return true;
	return fail(err, "%s: cannot open %s: %s", setup->origin, setup->path, strerror(errno));
}

static void destroy(struct disk *disk)
{
	if (disk->fd >= 0)
		close(disk->fd);
	free(disk);
}

struct disk *disk_open(struct disk_set *set, const struct disk_setup *setup, struct error *err)
{
	size_t length = setup->path ? strlen(setup->path) : 0;
	struct disk *disk = calloc(1, sizeof(*disk) + length + 1);
	struct disk **link = &set->first;

	if (!disk) {
		(void)fail_no_memory(err);
		return NULL;
	}
	*disk = (struct disk){ .set = set,
			       .fd = -1,
			       .size = setup->size,
			       .blank = setup->blank,
			       .read_only = setup->read_only };
	memcpy(disk->path, setup->path ? setup->path : "", length + 1);
	if (!open_existing(disk, setup, err)) {
		destroy(disk);
		return NULL;
	}
	while (*link)
		link = &(*link)->next;
	*link = disk;
	return disk;
}

void disks_close(struct disk_set *set)
{
	while (set->first) {
		struct disk *disk = set->first;

		set->first = disk->next;
		destroy(disk);
	}
}

struct disk *disk_next(const struct disk *disk)
{
	return disk->next;
}

uint64_t disk_file_size(const char *path)
{
	struct stat status;
	bool seekable =
		stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode));
	int fd = seekable ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	off_t end = fd >= 0 ? lseek(fd, 0, SEEK_END) : 0;

	if (fd >= 0)
		close(fd);
	return end > 0 ? (uint64_t)end : 0;
}

bool disk_file_is_protected(const char *path)
{
	return access(path, W_OK) != 0 && access(path, R_OK) == 0;
}

uint64_t disk_size(const struct disk *disk)
{
	return disk->size;
}

bool disk_is_read_only(const struct disk *disk)
{
	return disk->read_only;
}

static bool holds(const struct disk *disk, uint64_t offset, size_t size)
{
	return offset <= disk->size && size <= disk->size - offset;
}

static bool host_failed(struct disk *disk, const char *action, int error)
{
	if (!disk->failure.message[0])
		error_set(&disk->failure, "cannot %s %s: %s", action,
			  disk->path[0] ? disk->path : "a temporary disk", strerror(error));
	return false;
}

bool disk_read(struct disk *disk, uint64_t offset, void *to, size_t size)
{
	size_t done = 0;

	if (!holds(disk, offset, size))
		return false;
	while (done < size && disk->fd >= 0) {
		ssize_t part =
			pread(disk->fd, (uint8_t *)to + done, size - done, (off_t)(offset + done));

		if (part == 0)
			break;
		if (part > 0)
			done += (size_t)part;
		else if (errno != EINTR)
			return host_failed(disk, "read", errno);
	}
	memset((uint8_t *)to + done, disk->blank, size - done);
	return true;
}

static bool put(struct disk *disk, uint64_t offset, const uint8_t *from, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t part = pwrite(disk->fd, from + done, size - done, (off_t)(offset + done));

		if (part > 0)
			done += (size_t)part;
		else if (part == 0 || errno != EINTR)
			return host_failed(disk, "write to", part ? errno : ENOSPC);
	}
	disk->file_size = max_u64(disk->file_size, offset + size);
	return true;
}

/* A gap in a file reads as zeros, which will not do for erased flash. */
static bool extend_to(struct disk *disk, uint64_t offset)
{
	uint8_t blanks[PIECE_BYTES];

	if (!disk->blank || disk->file_size >= offset)
		return true;
	memset(blanks, disk->blank, sizeof(blanks));
	while (disk->file_size < offset)
		if (!put(disk, disk->file_size, blanks,
			 min_u64(offset - disk->file_size, sizeof(blanks))))
			return false;
	return true;
}

static bool store(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	if (disk->fd < 0)
		disk->fd = disk->path[0] ? open(disk->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
					 : memfd_create("orrery-disk", MFD_CLOEXEC);
	if (disk->fd < 0)
		return host_failed(disk, "create", errno);
	/* A new image takes its whole size first, which the next run will go by. */
	if (!disk->file_size && !disk->blank && ftruncate(disk->fd, (off_t)disk->size) != 0)
		return host_failed(disk, "write to", errno);
	return extend_to(disk, offset) && put(disk, offset, from, size);
}

bool disk_write(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	if (disk->read_only || !holds(disk, offset, size))
		return false;
	if (disk->set->before_write)
		disk->set->before_write(disk->set->observer, disk, offset, size);
	return store(disk, offset, from, size);
}

void disk_restore(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	uint8_t present[PIECE_BYTES];

	for (size_t done = 0; done < size; done += PIECE_BYTES) {
		const uint8_t *wanted = (const uint8_t *)from + done;
		size_t part = min_u64(size - done, PIECE_BYTES);

		if (disk_read(disk, offset + done, present, part) &&
		    memcmp(present, wanted, part) != 0)
			store(disk, offset + done, wanted, part);
	}
}

bool disks_check(const struct disk_set *set, struct error *err)
{
	for (const struct disk *disk = set->first; disk; disk = disk->next)
		if (disk->failure.message[0])
			return fail(err, "%s", disk->failure.message);
	return true;
}

bool disks_use_file(const struct disk_set *set, const char *path)
{
	for (const struct disk *disk = set->first; disk; disk = disk->next)
		if (strcmp(disk->path, path) == 0 || descriptor_is_file(disk->fd, path))
			return true;
	return false;
}
