/*
 * What each instruction cost, how often it ran and which way it branched.
 *
 * For each chunk: names_see_chunk, instructions_begin_chunk, its blocks and events in order, and
 * instructions_end_chunk. After the last one, instructions_finish.
 */
#ifndef TOOLS_ANALYSIS_CALLS_INSTRUCTIONS_H
#define TOOLS_ANALYSIS_CALLS_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/cost.h"
#include "tools/analysis/calls/names.h"

/* Copies of an image's instruction are one. Another word in the same place is another. */
struct instruction {
	struct origin origin;
	const struct function *function;
	uint32_t word;
	uint32_t pc;	  /* where it first ran */
	uint32_t version; /* equal for instructions that first ran in one block */
	bool is_target;	  /* a jump or an exception has led here */
	bool ends_block;
	uint64_t executions; /* cost.instructions, less the attempts that an exception undid */
	uint64_t taken, not_taken; /* of l.bf and l.bnf */
	struct totals cost;
};

struct instructions;

/* NULL without memory. The names must outlive it. */
struct instructions *instructions_create(struct names *names);
void instructions_destroy(struct instructions *instructions);

/* False without memory. */
bool instructions_begin_chunk(struct instructions *instructions, const struct chunk *chunk);
void instructions_see_block(struct instructions *instructions, uint32_t variant);
void instructions_see_event(struct instructions *instructions, const struct trace_event *event);
void instructions_end_chunk(struct instructions *instructions, const struct chunk *chunk);
void instructions_finish(struct instructions *instructions);

/* The rest is for after instructions_finish. */

struct names *instructions_names(const struct instructions *instructions);

/* Those that ran, by program, section and address. */
const struct instruction *instructions_all(const struct instructions *instructions, size_t *count);

/* Those that ran from this origin: more than one if the code was changed. */
const struct instruction *instructions_at(const struct instructions *instructions,
					  struct origin origin, size_t *count);

#endif
