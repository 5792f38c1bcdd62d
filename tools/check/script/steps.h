/* Reads a script into steps. doc/guide/continuous-integration.md has the syntax. */
#ifndef TOOLS_CHECK_SCRIPT_STEPS_H
#define TOOLS_CHECK_SCRIPT_STEPS_H

#include "support/base/bytes.h"
#include "support/base/error.h"
#include "support/base/vector.h"

enum step_kind {
	STEP_EXPECT,
	STEP_REJECT,
	STEP_SEND,
	STEP_WAIT,
	STEP_TIMEOUT,
	STEP_UART,
	STEP_EXIT
};

enum { LONGEST_TEXT = 1024 };

struct script_step {
	enum step_kind kind;
	const char *file; /* NULL for the command line */
	uint32_t line;
	size_t start, size; /* of its text, in `texts` */
	uint64_t number;    /* cycles, or which UART */
};

/* Set `clock_period_ps`, and zero the rest. */
struct steps {
	uint64_t clock_period_ps;
	VECTOR(struct script_step) list;
	struct bytes texts;
};

/* The path must outlive the steps. */
bool steps_read_file(struct steps *steps, const char *path, struct error *err);

/* Adds one command. The argument is taken literally, except for backslash escapes. */
bool steps_add(struct steps *steps, const char *command, const char *argument, struct error *err);

/* "talk.txt:3", or "the command line". */
struct error step_origin(const struct script_step *step);

void steps_free(struct steps *steps);

#endif
