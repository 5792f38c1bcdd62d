/* What the mains of mprofiler and profiler share. */
#ifndef TOOLS_ANALYSIS_COMMON_COMMAND_H
#define TOOLS_ANALYSIS_COMMON_COMMAND_H

#include <stdbool.h>

#include "support/base/error.h"
#include "support/host/file_set.h"
#include "support/host/replace.h"

enum { STATUS_BAD_INPUT = 125 };

/* Prints warnings on standard error, after the program's name. */
struct reporter command_reporter(const char *program);

/* Explains getopt_long's '?' or ':'. The option string must start with a colon. */
bool command_reject_option(const char *program, int result, char *const *argv, struct error *err);

/* The status for main to return, after printing the error if there is one. */
int command_status(const char *program, bool succeeded, const struct error *err);

/* The files of a report. Lists may hold NULL. */
struct report_files {
	const char *const *recordings, *const *images;
	size_t recording_count, image_count;
	const char *output;
};

/* Before a long replay: adds them to the set, and finds out whether the output can be written. */
bool command_add_files(const struct report_files *report, struct file_set *set, struct error *err);

/* As replace_file, but makes the content in memory first, since `write_content` may exit. */
bool command_replace_file(const char *path, content_writer *write_content, const void *content,
			  struct error *err);

#endif
