/* Reads the script of a conversation with a UART. doc/guide/continuous-integration.md has the
 * syntax. */
#ifndef TOOLS_CHECK_SCRIPT_STEPS_H
#define TOOLS_CHECK_SCRIPT_STEPS_H

#include "support/base/bytes.h"
#include "support/base/error.h"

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

struct step {
	enum step_kind kind;
	const char *file; /* NULL for the command line */
	uint32_t line;
	size_t start, size; /* of its text, in `texts` */
	uint64_t number;    /* cycles, or which UART */
};

/* Set the period, and zero the rest. */
struct steps {
	uint64_t clock_period_ps;
	struct bytes list, texts;
};

/* The path must outlive the steps. */
bool steps_read_file(struct steps *steps, const char *path, struct error *err);

/* One command. The argument is taken as it is, but for escapes. */
bool steps_add(struct steps *steps, const char *command, const char *argument, struct error *err);

static inline size_t steps_count(const struct steps *steps)
{
	return steps->list.size / sizeof(struct step);
}

static inline const struct step *steps_at(const struct steps *steps, size_t index)
{
	return (const struct step *)(const void *)steps->list.data + index;
}

/* "talk.txt:3", or "the command line". */
struct error step_origin(const struct step *step);

void steps_free(struct steps *steps);

#endif
