/*
 * Notes the options that a program was given, so that none is dropped: one that is repeated with
 * another value, or that has nothing to act on, is refused.
 */
#ifndef SUPPORT_BASE_COMMAND_LINE_H
#define SUPPORT_BASE_COMMAND_LINE_H

#include <getopt.h>
#include <stddef.h>

#include "support/base/error.h"

enum { MOST_OPTIONS = 128 };

/* Set the first two, and zero the rest. Options are known by getopt_long's codes. */
struct command_line {
	const struct option *options; /* of names that share a code, messages use the first */
	const int *repeatable;	      /* lists, and settings that override; ends with 0 */
	struct given_option {
		int code;
		const char *value; /* or NULL */
	} given[MOST_OPTIONS];
	size_t count;
};

/* The value is not copied. */
bool command_line_note(struct command_line *line, int code, const char *value, struct error *err);

/* Refuses the option if it was given and does not apply. `need` completes "--OPTION needs". */
bool command_line_require(const struct command_line *line, int code, bool applies, const char *need,
			  struct error *err);

#endif
