/*
 * The guest's exceptions: the last few, the open ones (whose handlers have not returned), and
 * storms, in which one exception comes again before the guest has run an instruction.
 */
#ifndef TOOLS_CHECK_HANGS_EXCEPTIONS_H
#define TOOLS_CHECK_HANGS_EXCEPTIONS_H

#include "cpu/core/observer.h"
#include "tools/machine/machine.h"

enum { RECENT_EXCEPTIONS = 8, OPEN_EXCEPTIONS = 4, LONG_DESCENT = 32 };

struct taken_exception {
	struct exception_entry entry;
	uint32_t gpr[GPR_COUNT];
};

struct exceptions {
	uint64_t count;
	struct recent_exception {
		struct exception_entry entry;
		uint64_t cycle, times; /* the first one's cycle; how many alike came in a row */
	} recent[RECENT_EXCEPTIONS];

	/* Outermost first. The last element holds the innermost, however many there are. */
	uint32_t depth;
	struct taken_exception open[OPEN_EXCEPTIONS];
	uint64_t opened_at; /* the cycle of the outermost */

	/* A descent is a handler's fault at the same PC as its last, with a lower stack pointer. */
	uint64_t descents;

	/* `starved` counts exceptions that came before any instruction after the last l.rfe. */
	uint64_t returned_at;	/* an instruction count, or NEVER */
	uint32_t returned_from; /* the address of that l.rfe */
	uint64_t starved;
	uint64_t streak; /* of those, how many in a row had one and the same cause */
	struct taken_exception repeated;
	uint64_t input_taken; /* bytes, by the devices on the line of `repeated` */
};

void exceptions_enter(struct exceptions *exceptions, const struct machine *machine,
		      const struct exception_entry *entry, const uint32_t *gpr);
void exceptions_return(struct exceptions *exceptions, const struct machine *machine);

/* An exception must be open. */
static inline const struct taken_exception *innermost_exception(const struct exceptions *exceptions)
{
	return &exceptions->open[min_u64(exceptions->depth, OPEN_EXCEPTIONS) - 1];
}

/* Whether the exception is an instruction's mistake, and not an interrupt or a system call. */
bool is_fault(uint32_t vector);

/* The open fault with this many before it, or NULL. */
const struct taken_exception *open_fault(const struct exceptions *exceptions, uint32_t index);

/* Whether one exception has kept the guest from running this many times, and still does. */
bool storm_has_lasted(const struct exceptions *exceptions, const struct machine *machine,
		      uint64_t times);

#endif
