/*
 * A finding is a mistake of the guest's. It is printed once, kept for --stats, counted in the exit
 * status, and shown to a debugger. A run has one struct findings.
 */
#ifndef TOOLS_CHECK_FINDINGS_H
#define TOOLS_CHECK_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"
#include "support/base/json.h"
#include "support/host/output.h"
#include "tools/machine/inspect/images.h"

enum finding_kind {
#define FINDING(kind, name, group) FINDING_##kind,
#include "tools/check/findings.def"
#undef FINDING
	FINDING_KIND_COUNT
};

enum finding_group {
	FINDINGS_HANG,	/* always looked for; ends the run with status 121 */
	FINDINGS_TEST,	/* an expectation of the user's; status 122 */
	FINDINGS_CHECK, /* --check; the run goes on, to status 122 */
};

/* Bit n stands for enum finding_kind n. */
typedef uint64_t finding_set;

#define FINDING_BIT(kind) ((finding_set)1 << (kind))

const char *finding_name(enum finding_kind kind);
finding_set findings_of_group(enum finding_group group);

/* Reads names separated by commas, which must be in `allowed`. "heap" stands for "heap-*". */
bool findings_parse_set(const char *names, finding_set allowed, finding_set *set,
			struct error *err);

enum { BACKTRACE_DEPTH = 24, RELATED_BACKTRACES = 3 };

/* Innermost first: an instruction's address, then those of the calls that led to it. */
struct backtrace {
	const char *label; /* such as "allocated at" */
	uint32_t depth;
	uint32_t pcs[BACKTRACE_DEPTH];
	struct placed_image
		files[BACKTRACE_DEPTH]; /* may be left zero; findings_report fills them in */
};

/* Texts are copied. All but `kind` and `what` may be left zero. */
struct finding {
	enum finding_kind kind;
	const char *what;   /* one sentence, without a full stop */
	const char *object; /* the variable, block or register, by name */
	const char *task;
	const char *notes;	/* further lines, each ending in a newline */
	struct backtrace where; /* if empty, the processor's present calls */
	struct backtrace related[RELATED_BACKTRACES];
};

struct kept_finding {
	struct finding finding;
	uint64_t cycle;
	struct kept_finding *next;
};

struct suppression;
struct frame;
struct frame_registers;
struct machine;

/* With only `machine` set, findings are kept but not printed. */
struct findings {
	struct machine *machine;
	struct output *messages; /* or NULL */
	/* Or NULL. Erases the progress line, and tells whether the guest has left a line open. */
	bool (*clear_line)(void *terminal);
	void *terminal;
	/*
	 * For a debugger, or NULL. Called for each finding that is not suppressed: when it is first
	 * reported, and again if the run is replayed through the same cycle. The call often comes
	 * from within cpu_run, in the middle of an instruction.
	 */
	void (*observe)(void *observer, const struct kept_finding *kept);
	void *observer;
	/* Or NULL. Lets a check that lags behind report its earlier findings first. */
	void (*before_report)(void *lagging);
	void *lagging;

	struct kept_finding *first;
	uint32_t count;
	bool out_of_memory; /* a finding was printed but could not be kept */
	struct suppression *suppressions;
};

/*
 * Takes "NAME[,NAME...][:PATTERN]". With a shell pattern, a finding is dropped only if the pattern
 * matches its object, or a function or file in its backtrace.
 */
bool findings_suppress(struct findings *findings, const char *text, struct error *err);

/* The kinds that are suppressed without a pattern, and so need not be looked for. */
finding_set findings_suppressed(const struct findings *findings);

/*
 * Prints and keeps the finding, unless one of its kind was reported at the same instruction and
 * from the same caller, or it is suppressed. False only if it is suppressed. This is too slow to
 * call for every access: remember what has been reported.
 */
bool findings_report(struct findings *findings, const struct finding *finding);

/* The same, for what was found at an earlier cycle. */
bool findings_report_from(struct findings *findings, const struct finding *finding, uint64_t cycle);

/* Prints what is only suspected, unless it is suppressed. It is not kept, and sets no status. */
void findings_print_note(const struct findings *findings, const struct finding *finding);

/* The processor's present calls. */
struct backtrace findings_backtrace(struct machine *machine);

/* A backtrace from the registers of an earlier moment, whose callers' frames must still stand. */
struct backtrace findings_backtrace_from(struct machine *machine,
					 const struct frame_registers *registers);

/* The calls of a task that is not running, from its saved frame. */
struct backtrace findings_backtrace_of_task(struct machine *machine, const struct frame *saved);

/* Dates the findings from number `first` on, counted from 0. */
void findings_set_cycle(struct findings *findings, uint32_t first, uint64_t cycle);

/* Whether any finding of the set was reported. */
bool findings_include(const struct findings *findings, finding_set set);

/* Writes the member "findings" of --stats. */
void findings_write_json(const struct findings *findings, struct json *json);

void findings_free(struct findings *findings);

#endif
