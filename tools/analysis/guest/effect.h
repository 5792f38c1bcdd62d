/*
 * What a piece of code does to the stack pointer, from its words alone. A recording has no
 * registers, but an access based on r1 reveals r1, and l.addi says how it moves.
 */
#ifndef TOOLS_ANALYSIS_GUEST_EFFECT_H
#define TOOLS_ANALYSIS_GUEST_EFFECT_H

#include "support/base/vector.h"
#include "support/trace/trace.h"

enum stack_action_kind {
	ACTION_MOVE,   /* r1 += amount */
	ACTION_ACCESS, /* the access is at r1 + amount */
	ACTION_SAVE,   /* the access stores r1 */
	ACTION_LOAD,   /* r1 = what the access read + amount */
	ACTION_ALLOCA, /* r1 moves by an unknown amount, as for alloca */
	ACTION_SET,    /* r1 gets a value that has nothing to do with the one before */
};

struct stack_action {
	uint16_t kind;	 /* enum stack_action_kind */
	uint16_t access; /* the access's number among the block's data accesses */
	int32_t amount;
};

struct stack_actions {
	VECTOR_MEMBERS(struct stack_action);
};

enum effect_traits {
	EFFECT_DEEPENS = 1 << 0,   /* writes r1, or reaches below it */
	EFFECT_UNUSUAL = 1 << 1,   /* has actions other than ACTION_MOVE and ACTION_ACCESS */
	EFFECT_HAS_PROBE = 1 << 2, /* `probe` is valid */
	EFFECT_RELINKS = 1 << 3,   /* writes r9 without calling */
	EFFECT_CALLS = 1 << 4,	   /* l.jal or l.jalr */
	EFFECT_RETURNS = 1 << 5,   /* l.jr r9 */
	EFFECT_INDIRECT = 1 << 6,  /* l.jalr, or any other l.jr */
	EFFECT_RESUMES = 1 << 7,   /* l.rfe */
};

struct stack_effect {
	uint32_t traits; /* enum effect_traits */
	uint32_t first_action, action_count;

	/* A summary, enough unless EFFECT_UNUSUAL is set. All is relative to r1 at the start. */
	struct stack_action probe;     /* one access based on r1, which checks the known value */
	int32_t move, lowest, highest; /* where r1 ends, and how far the code reaches */
};

/* Returns the block's effect, and appends its actions to `actions`. */
struct stack_effect effect_of(const struct trace_block *block, struct stack_actions *actions);

#endif
