/* Turns what the checks find into findings, with a task and a backtrace. */
#ifndef TOOLS_CHECK_MEMORY_REPORT_H
#define TOOLS_CHECK_MEMORY_REPORT_H

#include "tools/check/memory/checker.h"
#include "tools/machine/inspect/names.h"

struct report {
	struct finding finding;
	uint32_t pc, address;
	struct address_name object; /* starts as the name of the address */
};

/* A suppression may name the object, so what it drops counts for one address only. */
struct site {
	uint32_t kind, pc, caller, address;
};

/* For findings that are to be made once, wherever the guest is. */
bool report_is_settled(const struct checker *checker, struct site site);
void report_settle(struct checker *checker, struct site site);

bool report_was_made(const struct checker *checker, enum finding_kind kind, uint32_t pc,
		     uint32_t address);

/* False if there is no need to go on: the check is off, or the place has been dealt with. */
bool report_begin(struct checker *checker, struct report *report, enum finding_kind kind,
		  uint32_t pc, uint32_t address);

/* False if it is suppressed. */
bool report_send(struct checker *checker, struct report *report, const char *format, ...)
	PRINTF_LIKE(3);

void report_name_object(struct report *report, const char *format, ...) PRINTF_LIKE(2);

const char *region_name_at(const struct checker *checker, uint32_t physical_address);

/* "read" or "write". */
static inline const char *access_noun(const struct executed *access)
{
	return access->access & ACCESS_WRITE ? "write" : "read";
}

#endif
