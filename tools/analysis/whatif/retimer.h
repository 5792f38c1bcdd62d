/*
 * Inside a retimer (retime.h). A timing model is a pure function of its state, an instruction and
 * the responses to its requests (cpu/timing/pipeline.h), so a retimer memoizes it. For a state and
 * a step, the memo has a tree: each node is a request with one response to it, and each leaf has
 * the cost and the next state. retime.c walks the trees, and retime_model.c runs the model to grow
 * them.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RETIMER_H
#define TOOLS_ANALYSIS_WHATIF_RETIMER_H

#include "cpu/timing/pipeline.h"
#include "tools/analysis/whatif/retime.h"

/* What a node's `operand` is. The first three also stand for the most frequent requests. */
enum node_kind {
	NODE_FETCH, /* a paddr */
	NODE_LOAD,  /* the number of one of the step's operands */
	NODE_STORE, /* likewise */
	NODE_LEAF,
	NODE_AT,      /* a paddr, or a time from the block's start */
	NODE_OPERAND, /* the number of an operand, which is a paddr */
	NODE_CONTROL, /* the number of an operand, which was written to a cache block register */
};

enum { LEAF_MISS_BITS = 10 };

/* The tree of a step that has followed a leaf. It may be an older one, which lacks some branches.
 */
struct memo_link {
	uint32_t step, node;
};

#define NO_STEP UINT32_MAX

/* A node's child is the next in memory. After a leaf comes a node that holds only `links`. */
struct memo_node {
	union {
		struct {
			uint8_t kind;	       /* enum node_kind */
			uint8_t request : 7;   /* enum cache_request */
			uint8_t is_silent : 1; /* it takes a promotion for a plain hit, which spares
						  a branch */
			uint8_t instructions, operand_count; /* of a leaf */
			union {
				struct {
					uint32_t operand, response;
					uint32_t sibling; /* has a higher response; or 0 */
				};
				struct {
					uint32_t state, cycles;
					uint32_t misses; /* LEAF_MISS_BITS for each level */
				};
			};
		};
		struct memo_link
			links[2]; /* the first step to have followed, and the latest other */
	};
};

struct memo_root {
	uint32_t state, step;
	uint32_t node; /* 0 in an empty slot */
};

struct retimer {
	/* With several cores nothing else is used. The second is for `drift`, or NULL. */
	struct retimed_cores *cores, *perturbed;

	struct retimer_setup setup;
	const struct path_codes *codes;
	struct bus bus;
	struct timed_memory memory;
	struct retimed totals;
	uint64_t slept;

	struct intern_table states;
	uint32_t state;
	uint64_t word_changes; /* of the codes; the memo takes words in memory for constants */
	VECTOR(struct memo_node) nodes;
	struct memo_root *roots; /* a hash table */
	uint32_t root_mask, root_count;
	VECTOR(uint32_t) responses;	/* of the current walk; has room for the longest */
	VECTOR(struct memo_node) trail; /* see retimer_run_model */
};

/* A retimer of one core, however many the recording has. */
struct retimer *retimer_create_core(const struct retimer_setup *setup,
				    const struct path_codes *codes);

/* Call the first whenever codes may have been added. */
void retimer_see_new_codes(struct retimer *retimer);
void retimer_run_step(struct retimer *retimer, const uint32_t *step);

/* Adds a leaf's cost to the totals, and takes its state. */
void retimer_count_leaf(struct retimer *retimer, const struct memo_node *leaf, uint32_t step);

/* A place in a step. */
struct insn_cursor {
	uint32_t insn, operand;
};

/*
 * Runs one instruction of a block, on a pipeline that is not the retimer's, and moves the cursor
 * on. Returns its cycles. `tenures` may be NULL.
 */
uint32_t retimer_run_insn(struct retimer *retimer, const uint32_t *step, struct insn_cursor *cursor,
			  struct pipeline *pipeline, struct tenure_log *tenures);

uint32_t retimer_intern_state(struct retimer *retimer, const struct pipeline *pipeline);
struct pipeline retimer_pipeline(const struct retimer *retimer);

/* Makes a node's request. */
uint32_t retimer_respond(struct retimer *retimer, const struct memo_node *node,
			 const uint32_t *operands);

/*
 * Runs the model on a block or an interrupt, and leaves its nodes in `trail`, down to the leaf. The
 * first `answered` requests have been made already, and have their responses in `responses`.
 */
void retimer_run_model(struct retimer *retimer, const uint32_t *step, size_t answered);

#endif
