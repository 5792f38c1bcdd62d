#include "tools/sim/diagnosis/device_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
	if (path && !is_stdout) {
		log->created = access(path, F_OK) != 0;
		fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	} else {
		fd = fcntl(is_stdout ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	}
	if (fd < 0)
		return cannot_write(log, err);
	log->file = fdopen(fd, "w");
	if (!log->file)
		close(fd);
	return log->file || fail_no_memory(err);
}

bool device_log_start(struct device_log *log, struct error *err)
{
	int fd = fileno(log->file);
	struct stat status;

	log->started = true;
	if (log->path && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && ftruncate(fd, 0))
		return cannot_write(log, err);
	return true;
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
