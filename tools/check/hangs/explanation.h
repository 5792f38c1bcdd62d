/* Puts a hang into words. */
#ifndef TOOLS_CHECK_HANGS_EXPLANATION_H
#define TOOLS_CHECK_HANGS_EXPLANATION_H

#include "tools/check/findings.h"
#include "tools/check/hangs/exceptions.h"
#include "tools/check/hangs/prover.h"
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
	char what[768], notes[1536];
	struct address_name object, task;
};

/* Each of these fills in all of the explanation. */
void explain_loop(struct explanation *explanation, struct machine *machine,
		  const struct endless_loop *loop, const struct exceptions *exceptions);
void explain_storm(struct explanation *explanation, struct machine *machine,
		   const struct exceptions *exceptions);
void explain_double_fault(struct explanation *explanation, struct machine *machine,
			  const struct taken_exception *first,
			  const struct taken_exception *second);
void explain_open_exception(struct explanation *explanation, struct machine *machine,
			    const struct taken_exception *taken);
/* For the code that this interrupt has just found in empty memory. */
void explain_runaway(struct explanation *explanation, struct machine *machine,
		     const struct taken_exception *interrupt);

/* `line` ends in a newline. */
void explanation_add_note(struct explanation *explanation, const char *line);

/* A word of zeros is a jump to itself. */
bool is_empty_code(const struct machine *machine, uint32_t pc);

#endif
