/* The log of --log-devices: a line for every access that the processor makes to a device. */
#ifndef TOOLS_CHECK_HANGS_DEVICE_LOG_H
#define TOOLS_CHECK_HANGS_DEVICE_LOG_H

#include <stdio.h>

#include "cpu/core/observer.h"

struct machine;

/* A zero-initialised log is closed. */
struct device_log {
	FILE *file;
	const char *path; /* NULL for standard error */
};

/* Adds the file to machine->files, which empties it together with the run's other outputs. */
bool device_log_open(struct device_log *log, const char *path, struct machine *machine,
		     struct error *err);
void device_log_add(struct device_log *log, const struct machine *machine,
		    const struct device_access *access);
void device_log_close(struct device_log *log);

#endif
