/* What explanation.c, which explains exceptions, shares with loop_explanation.c. */
#ifndef TOOLS_CHECK_HANGS_EXPLANATION_WRITER_H
#define TOOLS_CHECK_HANGS_EXPLANATION_WRITER_H

#include <stdio.h>

#include "tools/check/hangs/explanation.h"

/* An explanation that is being written, with streams into its two texts. */
struct explanation_writer {
	struct explanation *explanation;
	struct finding *finding;
	struct machine *machine;
	FILE *what, *notes;
};

bool writer_begin(struct explanation_writer *writer, struct explanation *explanation,
		  struct machine *machine, enum finding_kind kind);
void writer_end(struct explanation_writer *writer);
void write_task_name(struct explanation_writer *writer, uint32_t sp);
void write_exception(struct explanation_writer *writer, const struct taken_exception *taken);
void write_double_fault(struct explanation_writer *writer, const struct taken_exception *first,
			const struct taken_exception *second);

struct backtrace backtrace_of_exception(struct machine *machine,
					const struct taken_exception *taken, const char *label);
enum finding_kind finding_for_vector(uint32_t vector);

#endif
