/* A reporter that keeps what it is told. */
#ifndef TESTSUITE_UNIT_WARNINGS_H
#define TESTSUITE_UNIT_WARNINGS_H

#include <stdio.h>
#include <string.h>

#include "support/base/error.h"

struct warnings {
	unsigned count;
	char text[8192]; /* a line each */
};

static inline void warnings_add(void *context, const char *message)
{
	struct warnings *warnings = context;
	size_t length = strlen(warnings->text);

	warnings->count++;
	snprintf(warnings->text + length, sizeof(warnings->text) - length, "%s\n", message);
}

static inline struct reporter warnings_reporter(struct warnings *warnings)
{
	return (struct reporter){ .warn = warnings_add, .context = warnings };
}

#define assert_contains(text, part)                                          \
	do {                                                                 \
		if (!strstr((text), (part)))                                 \
			fail_msg("\"%s\" is not in \"%s\"", (part), (text)); \
	} while (0)

#endif
