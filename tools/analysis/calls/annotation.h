/* A function's source lines and instructions, with what each cost. */
#ifndef TOOLS_ANALYSIS_CALLS_ANNOTATION_H
#define TOOLS_ANALYSIS_CALLS_ANNOTATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/analysis/calls/instructions.h"
#include "tools/analysis/common/keyed_vector.h"

struct annotated_insn {
	uint32_t address, word;
	char text[64]; /* the disassembly */
	uint64_t executions;
	struct totals cost;
};

struct annotated_line {
	struct source_line place; /* the file is NULL for code without a line */
	enum source_state state;  /* of that file */
	char *text;		  /* or NULL; tabs have become spaces */
	uint64_t executions;	  /* of the line's most executed instruction */
	struct totals cost;
	const struct annotated_insn *insns; /* by address; none for a comment, say */
	size_t insn_count;
};

struct annotation {
	struct annotated_line *lines; /* the function's own, then inlined; by file and line */
	size_t line_count;
	struct annotated_insn *insns;
	struct totals cost;
};

/* Where source files are sought, and those that have been read. Leave `texts` zero. */
struct annotation_sources {
	const char *folder; /* tried besides the place where a file was compiled; or NULL */
	bool is_confined;   /* as in struct source_search (support/image/source_text.h) */
	KEYED_VECTOR(struct source_text) texts;
};

void annotation_sources_free(struct annotation_sources *sources);

/* Includes the instructions that never ran, and for an inlined function all its copies that ran. */
void annotation_build(struct annotation *annotation, const struct instructions *instructions,
		      const struct function *function, struct annotation_sources *sources);
void annotation_free(struct annotation *annotation);

/* Orders source lines by file name, as for qsort. Code without a line comes last. */
int compare_source_files(const struct source_line *a, const struct source_line *b);

#endif
