/* The log of --log-devices: a line for every access that the processor makes to a device. */
#ifndef TOOLS_SIM_DIAGNOSIS_DEVICE_LOG_H
#define TOOLS_SIM_DIAGNOSIS_DEVICE_LOG_H

#include <stdio.h>

#include "cpu/monitor.h"

struct machine;

/* Zero is a log that is closed. */
struct device_log {
	FILE *file;
	const char *path; /* NULL for standard error */
	bool created, started;
};

/* Keeps an existing file as it is until device_log_start. */
bool device_log_open(struct device_log *log, const char *path, struct error *err);
bool device_log_start(struct device_log *log, struct error *err);
void device_log_add(struct device_log *log, const struct machine *machine,
		    const struct device_access *access);
bool device_log_flush(struct device_log *log, struct error *err);

/* Removes a file that was created for a log that never started. */
void device_log_close(struct device_log *log);

#endif
