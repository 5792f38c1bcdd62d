/* What a block does to r1 and to the call stack, as far as its instruction words tell. */
#ifndef SUPPORT_TRACE_VERSION2_ACTIONS_H
#define SUPPORT_TRACE_VERSION2_ACTIONS_H

#include "support/base/vector.h"
#include "support/trace/trace.h"

/* Each kind from SP_ADD on is an instruction that has a value in format 3. */
enum sp_action_kind {
	SP_MOVE,     /* l.addi r1,r1,amount */
	SP_ACCESS,   /* the access is at r1 + amount */
	SP_SAVE,     /* the access stores r1 */
	SP_ADD,	     /* r1 += amount */
	SP_ALLOCA,   /* r1 goes down by an amount that the block does not tell */
	SP_NEARBY,   /* r1 is otherwise computed from r1 or the frame pointer */
	SP_CONSTANT, /* r1 = amount */
	SP_LOAD,     /* r1 = what the access read + amount */
	SP_UNKNOWN,
};

struct sp_action {
	uint16_t kind;	 /* enum sp_action_kind */
	uint16_t access; /* the access's number among the block's data accesses */
	uint32_t amount;
};

struct sp_actions {
	VECTOR_MEMBERS(struct sp_action);
};

enum exit_kind { EXIT_OTHER, EXIT_CALL, EXIT_RETURN, EXIT_INDIRECT, EXIT_RFE };

struct block_exit_kind {
	uint8_t kind;	  /* enum exit_kind */
	bool awaits_slot; /* the jump's delay slot is the next block */
	uint32_t return_address;
};

struct code_actions {
	uint32_t first, count; /* in the list of actions */
	uint32_t set_count;    /* those from SP_ADD on */
	struct block_exit_kind exit;
};

/* Appends the block's actions to the list, whose `failed` flag tells of a lack of memory. */
struct code_actions find_sp_actions(const struct trace_block *block, struct sp_actions *list);

#endif
