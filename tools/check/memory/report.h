/* Turns what the checks find into findings, with a task and a backtrace. */
#ifndef TOOLS_CHECK_MEMORY_REPORT_H
#define TOOLS_CHECK_MEMORY_REPORT_H

#include "tools/check/memory/checker.h"
#include "tools/machine/inspect/names.h"

struct check_report {
	struct finding finding;
	uint32_t pc, address;
	struct address_name object; /* starts as the name of the address */
};

/*
 * Identifies a finding, so that it is made once. `address` is 0 unless the finding was suppressed:
 * a suppression may name the object, and so counts for one address only.
 */
struct finding_key {
	uint32_t kind, pc, caller, address;
};

/* These two let a caller choose its own key, to make a finding once whatever the PC. */
bool report_has_key(const struct checker *checker, struct finding_key key);
void report_add_key(struct checker *checker, struct finding_key key);

bool report_was_made(const struct checker *checker, enum finding_kind kind, uint32_t pc,
		     uint32_t address);

/* False if there is no need to go on: the check is off, or this finding has been made. */
bool report_begin(struct checker *checker, struct check_report *report, enum finding_kind kind,
		  uint32_t pc, uint32_t address);

/* False if the finding is suppressed. */
bool report_send(struct checker *checker, struct check_report *report, const char *format, ...)
	PRINTF_LIKE(3);

void report_name_object(struct check_report *report, const char *format, ...) PRINTF_LIKE(2);

/* These use the machine, and so wait until it stands still (trace_queue.h). */
bool report_finding(struct checker *checker, const struct finding *finding);
void report_note(struct checker *checker, const struct finding *finding);
void report_warn(struct checker *checker, struct error text);
struct address_name report_name_of(struct checker *checker, uint32_t address);
struct insn report_insn_at(struct checker *checker, uint32_t pc);

const char *region_name_at(const struct checker *checker, uint32_t physical_address);

/* "read" or "write". */
static inline const char *access_noun(uint8_t access)
{
	return access & ACCESS_WRITE ? "write" : "read";
}

#endif
