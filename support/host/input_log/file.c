#include "support/host/input_log/file.h"

#include <errno.h>
#include <unistd.h>

#include "support/host/output.h"

void input_file_append(struct input_file *file, const uint8_t *bytes, size_t size)
{
	if (file->fd >= 0 && !file->error)
		file->error = write_all(file->fd, bytes, size, NULL, -1);
	file->written += size;
}

void input_file_cut(struct input_file *file, uint64_t offset)
{
	off_t end;

	if (file->fd < 0 || file->written <= offset)
		return;
	end = lseek(file->fd, -(off_t)(file->written - offset), SEEK_CUR);
	if ((end < 0 || ftruncate(file->fd, end) != 0) && !file->error)
		file->error = errno;
	file->written = offset;
}

void input_file_close(struct input_file *file)
{
	if (file->fd >= 0 && close(file->fd) != 0 && !file->error)
		file->error = errno;
	file->fd = -1;
}
