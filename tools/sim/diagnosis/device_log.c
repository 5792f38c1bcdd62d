#include "tools/sim/diagnosis/device_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/host_file.h"
#include "tools/sim/diagnosis/devices.h"

static bool cannot_write(const struct device_log *log, struct error *err)
{
	return fail(err, "cannot write to %s: %s", log->path ? log->path : "the log of devices",
		    strerror(errno));
}

bool device_log_open(struct device_log *log, const char *path, struct error *err)
{
	bool is_stdout = path && strcmp(path, "-") == 0;
	int fd;

	*log = (struct device_log){ .path = is_stdout ? NULL : path };
	if (path && !is_stdout)
		fd = open_unemptied(path, &log->created);
	else
		fd = fcntl(is_stdout ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return cannot_write(log, err);
	log->file = fdopen(fd, "w");
	if (!log->file)
		close(fd);
	return log->file || fail_no_memory(err);
}

bool device_log_start(struct device_log *log, struct error *err)
{
	log->started = true;
	return !log->path || empty_if_regular(fileno(log->file)) || cannot_write(log, err);
}

void device_log_add(struct device_log *log, const struct machine *machine,
		    const struct device_access *access)
{
	print_device_access(log->file, machine, access, machine->clock.now,
			    reaches_divisor(machine, access->address));
	fputc('\n', log->file);
}

bool device_log_flush(struct device_log *log, struct error *err)
{
	return (fflush(log->file) == 0 && !ferror(log->file)) || cannot_write(log, err);
}

void device_log_close(struct device_log *log)
{
	if (!log->file)
		return;
	fclose(log->file);
	if (log->created && !log->started)
		unlink(log->path);
}
