#include "support/host/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/base/digest.h"

enum { PIECE_BYTES = 1 << 14, PAGE_BYTES = 1 << 12 };

struct disk {
	struct disk_set *set;
	struct disk *next;
	int fd; /* -1 until a missing file is first written */
	uint64_t size, file_size;
	uint8_t blank;
	bool read_only, detached;
	uint8_t *overlay; /* NULL until needed: the whole disk, then a flag for each page in use */
	struct error failure; /* the first, or empty */
	char path[];	      /* empty if there is no file */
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

/* False if the file is locked elsewhere. On a file system without locks, succeeds. */
static bool lock(const struct disk *disk, bool writing)
{
	return flock(disk->fd, (writing ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 ||
	       errno != EWOULDBLOCK;
}

/* With O_NONBLOCK a FIFO opens at once, and so can be refused. */
static bool open_existing(struct disk *disk, const struct disk_setup *setup, struct error *err)
{
	bool writing = !setup->read_only && !setup->detached;

	if (!setup->path)
		return true;
	disk->fd = open(setup->path,
			(writing ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (disk->fd >= 0 && !lock(disk, writing))
		return fail(err,
			    "%s: %s is in use by another run or device; only an image that none "
			    "writes can be shared",
			    setup->origin, setup->path);
	if (disk->fd >= 0)
		return measure(disk, setup, err);
	if (errno == ENOENT && setup->size && setup->path[0])
		return true;
	return fail(err, "%s: cannot open %s: %s", setup->origin, setup->path, strerror(errno));
}

static uint64_t overlay_bytes(const struct disk *disk)
{
	return disk->size + disk->size / PAGE_BYTES + 1;
}

static void destroy(struct disk *disk)
{
	if (disk->overlay)
		munmap(disk->overlay, overlay_bytes(disk));
	if (disk->fd >= 0)
		close(disk->fd);
	free(disk);
}

struct disk *disk_open(struct disk_set *set, const struct disk_setup *setup, struct error *err)
{
	size_t length = setup->path ? strlen(setup->path) : 0;
	struct disk *disk = calloc_or_fail(sizeof(*disk) + length + 1, err);
	struct disk **link = &set->first;

	if (!disk)
		return NULL;
	*disk = (struct disk){ .set = set,
			       .fd = -1,
			       .size = setup->size,
			       .blank = setup->blank,
			       .read_only = setup->read_only,
			       .detached = setup->detached || !setup->path };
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

const char *disk_path(const struct disk *disk)
{
	return disk->path;
}

uint64_t disk_size(const struct disk *disk)
{
	return disk->size;
}

bool disk_is_read_only(const struct disk *disk)
{
	return disk->read_only;
}

bool disk_can_overwrite(const struct disk *disk)
{
	return !disk->read_only && !disk->detached && disk->file_size;
}

void disk_detach(struct disk *disk)
{
	disk->detached = true;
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

static bool read_file(struct disk *disk, uint64_t offset, void *to, size_t size)
{
	size_t done = 0;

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

static uint8_t *overlay_flag(const struct disk *disk, uint64_t offset)
{
	return disk->overlay + disk->size + offset / PAGE_BYTES;
}

bool disk_read(struct disk *disk, uint64_t offset, void *to, size_t size)
{
	if (!holds(disk, offset, size) || !read_file(disk, offset, to, size))
		return false;
	for (size_t done = 0, part; disk->overlay && done < size; done += part) {
		uint64_t at = offset + done;

		part = min_u64(size - done, PAGE_BYTES - at % PAGE_BYTES);
		if (*overlay_flag(disk, at))
			memcpy((uint8_t *)to + done, disk->overlay + at, part);
	}
	return true;
}

static bool store_in_overlay(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	if (!disk->overlay) {
		void *map = mmap(NULL, overlay_bytes(disk), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (map == MAP_FAILED)
			return host_failed(disk, "keep a copy of", errno);
		disk->overlay = map;
	}
	for (uint64_t page = offset - offset % PAGE_BYTES; page < offset + size;
	     page += PAGE_BYTES) {
		if (!*overlay_flag(disk, page) &&
		    !read_file(disk, page, disk->overlay + page,
			       min_u64(disk->size - page, PAGE_BYTES)))
			return false;
		*overlay_flag(disk, page) = true;
	}
	memcpy(disk->overlay + offset, from, size);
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

/* Fills the file with `blank` up to `offset`: a gap would read as zeros, unlike erased flash. */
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

/* Creates the missing file. Fails if another run has locked or filled it in the meantime. */
static bool create(struct disk *disk)
{
	disk->fd = open(disk->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (disk->fd < 0)
		return host_failed(disk, "create", errno);
	if (lock(disk, true) && lseek(disk->fd, 0, SEEK_END) == 0)
		return true;
	close(disk->fd);
	disk->fd = -1;
	return host_failed(disk, "create", EEXIST);
}

static bool store(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	if (disk->detached)
		return store_in_overlay(disk, offset, from, size);
	if (disk->fd < 0 && !create(disk))
		return false;
	/* A new image gets its full size at once, as the next run may take the size from it. */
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

bool disk_matches(struct disk *disk, uint64_t offset, const void *bytes, size_t size)
{
	uint8_t present[PIECE_BYTES];

	for (size_t done = 0; done < size; done += PIECE_BYTES) {
		size_t part = min_u64(size - done, PIECE_BYTES);

		if (!disk_read(disk, offset + done, present, part) ||
		    memcmp(present, (const uint8_t *)bytes + done, part) != 0)
			return false;
	}
	return true;
}

/* Skips the pieces that are all zero, which most of a large image is. */
uint64_t disk_digest(struct disk *disk)
{
	uint64_t digest = 0;

	for (uint64_t at = 0; at < disk->size; at += PIECE_BYTES) {
		uint8_t piece[PIECE_BYTES] = { 0 };
		uint8_t number[4];

		if (!disk_read(disk, at, piece, min_u64(disk->size - at, PIECE_BYTES)) ||
		    all_zero(piece, PIECE_BYTES))
			continue;
		store_le32(number, (uint32_t)(at / PIECE_BYTES));
		digest = digest_bytes(digest, number, sizeof(number));
		digest = digest_bytes(digest, piece, PIECE_BYTES);
	}
	return digest;
}

void disk_restore(struct disk *disk, uint64_t offset, const void *from, size_t size)
{
	if (holds(disk, offset, size) && !disk_matches(disk, offset, from, size))
		store(disk, offset, from, size);
}

bool disks_check(const struct disk_set *set, struct error *err)
{
	for (const struct disk *disk = set->first; disk; disk = disk->next)
		if (disk->failure.message[0])
			return fail(err, "%s", disk->failure.message);
	return true;
}

bool disks_add_files(const struct disk_set *set, struct file_set *files, struct error *err)
{
	for (const struct disk *disk = set->first; disk; disk = disk->next)
		if (!file_set_add_input(files, disk->path, "a disk or flash", err))
			return false;
	return true;
}
