/* What the stages of the OR1200 model share during one step. */
#ifndef CPU_TIMING_OR1200_STAGES_H
#define CPU_TIMING_OR1200_STAGES_H

#include "cpu/timing/or1200/state.h"

enum { FETCH_MODES = BLOCK_ICACHE | BLOCK_IMMU, DATA_MODES = BLOCK_DCACHE | BLOCK_DMMU };

struct or1200_step {
	const struct timing_config *config;
	struct or1200_state *state;
	const struct timed_insn *insn;
	struct probe *probe;
	struct cost *cost;

	uint32_t offset; /* of the address being fetched, from the instruction's */
	bool lost;	 /* fetch has gone to an unknown address, where it is taken to hit */
	bool dry;	 /* no cache may be filled */
	bool answered;	 /* a fetch was, in the last cycle */

	/* A stalled pipeline fetches one word again and again. These spare the requests. */
	uint32_t present_line, absent_line; /* 1 more than the last line found so, or 0 */
	uint32_t read_address;		    /* 2 more than the last read from the bus, or 0 */
	uint32_t read_response;

	/* For the causes of the cycles. */
	int32_t fetch_bus_wait;
	bool fetch_used_bus, fetch_used_device, redirected;
};

/* fetch.c */

/* What the rest of the pipeline tells fetch in one cycle. */
struct fetch_inputs {
	bool redirects; /* the address is a jump's target or a vector, not the next in line */
	bool jump_in_decode;
	bool itlb_is_busy;
};

/* Runs the IMMU, the I-cache and its port for one cycle. Returns whether a word or a fault came. */
bool or1200_fetch_cycle(struct or1200_step *step, struct fetch_inputs inputs);

/* Whether fetch is hitting once a cycle, and will with the step's instruction too. */
bool or1200_fetch_streams(struct or1200_step *step);

/* Makes the next cycle's look-up now, since the next step will not know its address. */
void or1200_look_up_early(struct or1200_step *step);

/* Enters the line of icache.unfilled in the tags. */
void or1200_settle_refill(struct or1200_step *step);

void or1200_grant_fetch(struct or1200_step *step);

/* The instruction at this offset, or l.nop if its address is unknown. */
struct insn or1200_insn_at(const struct or1200_step *step, uint32_t offset);

static inline bool fetch_asks_for_bus(const struct fetch_port *port)
{
	return port->words && port->next_word == LONG_AGO;
}

/* execute.c */

/* An instruction's kind and modes. */
struct op or1200_classify(const struct timed_insn *insn);

/* The cycles that an operation of this kind spends in execute, if it waits for nothing. */
int32_t or1200_execute_cycles(enum op_kind kind);

/* Puts an operation into execute, where this is its first cycle. */
void or1200_enter_execute(struct execute_stage *stage, struct op op, int32_t entry);

/* Gives the bus to the access in execute, as soon as possible. Returns the cycle of the grant. */
int32_t or1200_grant_data(const struct timing_config *config, struct execute_stage *stage,
			  struct bus_tenure *bus);

static inline bool is_access(struct op op)
{
	return op.kind == KIND_ACCESS || op.kind == KIND_REFUSED_ACCESS;
}

static inline bool is_taken(struct op op)
{
	return op.kind == KIND_JUMP || op.kind == KIND_RETURN;
}

static inline bool is_jump(struct op op)
{
	return is_taken(op) || op.kind == KIND_UNTAKEN_BRANCH;
}

static inline bool is_float_op(struct op op)
{
	return op.kind >= KIND_FADD;
}

/* cycles.c */

/*
 * Runs cycles until the pipeline has moved once. Returns whether that used up the next word in
 * line, which is `incoming`.
 */
bool or1200_advance(struct or1200_step *step, struct op incoming);

/* Runs cycles until the operation in execute has finished, and leaves it there. */
void or1200_finish_in_place(struct or1200_step *step);

/* An exception was raised in the cycle just run. */
void or1200_flush(struct or1200_step *step, bool is_short);

#endif
