/* What each instruction cost, how often it ran and which way it branched. */
#ifndef TOOLS_ANALYSIS_CALLS_INSTRUCTIONS_H
#define TOOLS_ANALYSIS_CALLS_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/trace/cost.h"
#include "tools/analysis/calls/names.h"

/* One instruction of an image, wherever it was copied to. A patched word is another instruction. */
struct instruction {
	struct code_origin origin;
	const struct function *function;
	uint32_t word;
	uint32_t pc;	    /* where it first ran */
	uint32_t next_word; /* the next word in its block; tells patched versions apart */
	bool is_target;	    /* a jump or an exception has led here */
	bool ends_block;
	uint64_t executions; /* cost.instructions, less the attempts that an exception undid */
	uint64_t taken, not_taken; /* of l.bf and l.bnf */
	struct totals cost;
};

bool word_is_branch(uint32_t word);

/* Linkers fill gaps with zeros, which as an instruction would jump to itself. */
static inline bool word_is_padding(uint32_t word)
{
	return word == 0;
}

struct instructions;

/* A tracker (replay/replay.h) whose struct instructions can be read once the replay has ended. */
extern const struct tracker_type instructions_tracker;

struct names *instructions_names(const struct instructions *instructions);

/* The instructions that ran, ordered by program, section and address. */
const struct instruction *instructions_all(const struct instructions *instructions, size_t *count);

/* The instructions that ran from this origin: more than one if the code was changed. */
const struct instruction *instructions_at(const struct instructions *instructions,
					  struct code_origin origin, size_t *count);

/* To replace the costs of a finished table. Executions and branches are lost. */
void instructions_clear_costs(struct instructions *instructions);
void instructions_charge(struct instructions *instructions, struct code_origin origin,
			 uint32_t word, const struct totals *cost);

#endif
