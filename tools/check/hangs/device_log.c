#include "tools/check/hangs/device_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/host/file_set.h"
#include "support/host/host_file.h"
#include "tools/check/hangs/devices.h"

static bool cannot_write(const struct device_log *log, struct error *err)
{
	return fail(err, "cannot write to %s: %s", log->path ? log->path : "the log of devices",
		    strerror(errno));
}

static bool flush(void *self, struct error *err)
{
	const struct device_log *log = self;

	return (fflush(log->file) == 0 && !ferror(log->file)) || cannot_write(log, err);
}

bool device_log_open(struct device_log *log, const char *path, struct machine *machine,
		     struct error *err)
{
	const struct file_use use = { "the log of devices", FILE_STREAMED, FILE_TEXT };
	bool is_stdout = path && strcmp(path, "-") == 0;
	int fd;

	*log = (struct device_log){ .path = is_stdout ? NULL : path };
	if (!file_set_add(&machine->files, log->path, use, err))
		return false;
	if (log->path)
		fd = open_for_writing(path, 0);
	else
		fd = fcntl(is_stdout ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return cannot_write(log, err);
	log->file = fdopen(fd, "w");
	if (!log->file) {
		close(fd);
		return fail_no_memory(err);
	}
	machine_observe(machine, (struct machine_observer){ log, .flush = flush });
	return true;
}

void device_log_add(struct device_log *log, const struct machine *machine,
		    const struct device_access *access)
{
	print_device_access(log->file, machine, access, machine->clock.now,
			    banked_register_name(machine, access->address));
	fputc('\n', log->file);
}

void device_log_close(struct device_log *log)
{
	if (log->file)
		fclose(log->file);
}
