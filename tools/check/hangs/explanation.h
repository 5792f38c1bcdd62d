/* Writes the finding (check/findings.h) that tells the user why the guest hangs. */
#ifndef TOOLS_CHECK_HANGS_EXPLANATION_H
#define TOOLS_CHECK_HANGS_EXPLANATION_H

#include <stdio.h>

#include "tools/check/findings.h"
#include "tools/check/hangs/exceptions.h"
#include "tools/check/hangs/prover.h"
#include "tools/check/hangs/remedy.h"
#include "tools/machine/inspect/names.h"

enum hang_severity {
	HANG_IS_BUG, /* no firmware is meant to do this */
	HANG_WAITS,  /* the guest waits for a variable to change */
	HANG_IDLES,  /* the guest rests, as firmware does when its work is done */
};

/* A finding, and room for its texts. */
struct explanation {
	struct finding finding;
	enum hang_severity severity;
	bool lacks_input; /* the guest polls for input that has ended */
	char what_text[768], notes_text[1536];
	struct address_name object, task, labels[RELATED_BACKTRACES];
	uint32_t task_sp; /* r1 of that task, or 0 */
	struct remedy remedy;

	/* While the explanation is being written: */
	struct machine *machine;
	FILE *what, *notes;
};

/* Each of these fills in all of the explanation. */
void explain_loop(struct explanation *out, struct machine *machine, const struct endless_loop *loop,
		  const struct exceptions *exceptions);
void explain_storm(struct explanation *out, struct machine *machine,
		   const struct exceptions *exceptions);
void explain_double_fault(struct explanation *out, struct machine *machine,
			  const struct taken_exception *first,
			  const struct taken_exception *second);
void explain_open_exception(struct explanation *out, struct machine *machine,
			    const struct taken_exception *taken);
/* Explains a runaway: `interrupt` has just found the guest running in zeroed memory. */
void explain_runaway(struct explanation *out, struct machine *machine,
		     const struct taken_exception *interrupt);

/* `line` ends in a newline. */
void explanation_add_note(struct explanation *out, const char *line);

/* Whether the two words at `pc` are zero. A word of zeros is a jump to itself. */
bool is_empty_code(const struct machine *machine, uint32_t pc);

/* What explanation.c, which explains exceptions, shares with loop_explanation.c. */

/* Opens `what` and `notes`. False if memory runs out; the finding then has only its name. */
bool explanation_begin(struct explanation *out, struct machine *machine, enum finding_kind kind);
void explanation_end(struct explanation *out);
void write_task_name(struct explanation *out, uint32_t sp);

/* Whether the kernel says that `sp` is on a task's stack, and `earlier_sp` is not on that one. */
bool is_on_another_tasks_stack(const struct machine *machine, uint32_t sp, uint32_t earlier_sp);
void write_exception(struct explanation *out, const struct taken_exception *taken);
void write_double_fault(struct explanation *out, const struct taken_exception *first,
			const struct taken_exception *second);
struct backtrace backtrace_of_exception(struct machine *machine,
					const struct taken_exception *taken);
enum finding_kind finding_for_vector(uint32_t vector);

#endif
