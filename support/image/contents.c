#include "support/image/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/populate.h"
#include "support/base/worker_pool.h"

#define ADDRESS_SPACE (UINT64_C(1) << 32)

enum { PIPE_BUFFER = 1 << 16, LARGE_FILE = 8 << 20 };

struct file_half {
	int fd;
	uint8_t *buffer; /* for the whole file */
	size_t start, size;
	bool was_read;
};

static void read_half(void *item)
{
	struct file_half *half = item;

	populate(half->buffer + half->start, half->size);
	half->was_read = pread(half->fd, half->buffer + half->start, half->size,
			       (off_t)half->start) == (ssize_t)half->size;
}

/*
 * Reading a kernel on two threads takes about 5% off its untimed boot. Returns the bytes read: all,
 * or 0 to leave the file to a plain read.
 */
static size_t read_in_halves(int fd, uint8_t *buffer, size_t size)
{
	struct file_half halves[] = { { fd, buffer, 0, size / 2, false },
				      { fd, buffer, size / 2, size - size / 2, false } };

	worker_pool_run(read_half, halves, sizeof(*halves), 2);
	return halves[0].was_read && halves[1].was_read && lseek(fd, (off_t)size, SEEK_SET) >= 0
		       ? size
		       : 0;
}

static bool too_large(const struct contents *contents, struct error *err)
{
	return fail(err, "%s: the file is larger than the 4 GiB address space", contents->name);
}

static bool read_to_end(struct contents *contents, int fd, size_t capacity, struct error *err)
{
	contents->bytes = malloc(capacity);
	if (!contents->bytes)
		return fail_no_memory(err);
	if (capacity > LARGE_FILE)
		contents->size = read_in_halves(fd, contents->bytes, capacity - 1);
	for (;;) {
		ssize_t count =
			read(fd, contents->bytes + contents->size, capacity - contents->size);

		if (count == 0)
			return true;
		if (count < 0)
			return fail(err, "%s: %s", contents->name, strerror(errno));
		contents->size += (size_t)count;
		if (contents->size >= ADDRESS_SPACE)
			return too_large(contents, err);
		if (contents->size == capacity) {
			uint8_t *larger = reallocarray(contents->bytes, capacity, 2);

			if (!larger)
				return fail_no_memory(err);
			contents->bytes = larger;
			capacity *= 2;
		}
	}
}

static bool read_open_file(struct contents *contents, int fd, struct error *err)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return fail(err, "%s: %s", contents->name, strerror(errno));
	if (S_ISFIFO(status.st_mode))
		return read_to_end(contents, fd, PIPE_BUFFER, err);
	if (!S_ISREG(status.st_mode))
		return fail(err, "%s: is a %s, not a program", contents->name,
			    S_ISDIR(status.st_mode) ? "directory" : "device");
	if ((uint64_t)status.st_size >= ADDRESS_SPACE)
		return too_large(contents, err);
	return read_to_end(contents, fd, (size_t)status.st_size + 1, err);
}

bool contents_read(struct contents *contents, const char *path, struct error *err)
{
	contents->name = strdup(path);
	if (!contents->name)
		return fail_no_memory(err);

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(err, "%s: %s", path, strerror(errno));

	bool ok = read_open_file(contents, fd, err);

	close(fd);
	return ok;
}

bool contents_copy(struct contents *contents, const void *bytes, size_t size, const char *name,
		   struct error *err)
{
	contents->name = strdup(name);
	contents->bytes = malloc(size + 1);
	if (!contents->name || !contents->bytes)
		return fail_no_memory(err);
	if (size > LARGE_FILE)
		populate(contents->bytes, size);
	if (size)
		memcpy(contents->bytes, bytes, size);
	contents->size = size;
	return true;
}

void contents_free(struct contents *contents)
{
	free(contents->name);
	if (!contents->borrowed)
		free(contents->bytes);
	free(contents->decoded);
	vector_free(&contents->segments);
	vector_free(&contents->parts);
}

bool contents_check_extent(const struct contents *contents, const char *what, uint64_t offset,
			   uint64_t size, struct error *err)
{
	return !size || offset + size <= contents->size ||
	       fail(err, "%s: truncated: %s ends at byte %" PRIu64 ", but the file has %zu",
		    contents->name, what, offset + size, contents->size);
}

bool contents_add_segment(struct contents *contents, uint64_t address, const uint8_t *data,
			  uint64_t file_size, uint64_t memory_size, struct error *err)
{
	const struct segment segment = {
		.address = (uint32_t)address,
		.linked_address = (uint32_t)address,
		.file_size = (uint32_t)file_size,
		.memory_size = (uint32_t)memory_size,
		.data = data,
	};

	if (memory_size == 0)
		return true;
	if (address >= ADDRESS_SPACE || memory_size > ADDRESS_SPACE - address)
		return fail(err,
			    "%s: %" PRIu64 " bytes at 0x%08" PRIx64
			    " run past the end of the address space",
			    contents->name, memory_size, address);
	return vector_push(&contents->segments, segment) || fail_no_memory(err);
}
