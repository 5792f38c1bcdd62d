/*
 * The calling contexts of a run: a node for each chain of callers, with what it cost.
 *
 * Recursion is followed call by call up to a limit. Beyond it calls share nodes, in a way that
 * keeps every function's calls, self cost and inclusive cost exact.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TREE_H
#define TOOLS_ANALYSIS_CALLS_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/cost.h"
#include "tools/analysis/calls/names.h"
#include "tools/analysis/common/keyed_vector.h"

/* The root stands for the run. Its children are the starts of tasks and of handlers. */
enum { CONTEXT_ROOT = 0, MAX_RECURSION_LEVEL = 64 };

#define ROOT_NAME "(root)"
#define FOLDED_CALLS "..." /* stands in a path for the calls that were left out */

struct context {
	const struct function *function;    /* NULL for the root */
	uint32_t parent;		    /* always a lower number than this context's */
	uint32_t first_child, next_sibling; /* CONTEXT_ROOT for none */
	uint16_t level; /* of recursion: 1 unless the function is among its own callers */
	bool folded;	/* recursive calls between the parent and this one are left out */
	uint64_t calls;
	uint64_t longest_call; /* in cycles, with callees; 0 unless calls are timed */
	struct totals self;
};

/* The calls that one instruction made to one function, in one context. */
struct arc {
	uint32_t from, to; /* contexts */
	struct code_origin site;
	uint64_t calls;
	bool recursive; /* the callee was open already */
};

/* Is told of each call that is counted, with the cycle at which the callee starts. */
struct call_listener {
	void (*called)(void *self, uint32_t arc, uint64_t cycle);
	void *self;
};

struct call_tree {
	struct names *names;
	bool inlines, sites; /* see struct call_options (tracker.h) */
	KEYED_VECTOR(struct context) contexts;
	KEYED_VECTOR(struct arc) arcs;
	uint32_t recursive_contexts;
};

static inline uint32_t tree_size(const struct call_tree *tree)
{
	return tree->contexts.count;
}

static inline struct context *tree_context(const struct call_tree *tree, uint32_t number)
{
	return &tree->contexts.items[number];
}

static inline uint32_t tree_arc_count(const struct call_tree *tree)
{
	return tree->arcs.count;
}

static inline struct arc *tree_arc(const struct call_tree *tree, uint32_t number)
{
	return &tree->arcs.items[number];
}

/* For each context, its cost with all below it. The caller frees it. */
struct totals *tree_inclusive(const struct call_tree *tree);

/* The context's chain of callers, such as "reset;main;work". The caller frees it. */
char *tree_path(const struct call_tree *tree, uint32_t context);

/*
 * The context of a block's instruction in `function`. A block has the context in which it ends. If
 * it has run on from one function into the next, the first is a caller of that context, or else a
 * callee that has gone back.
 */
uint32_t tree_context_of(const struct call_tree *tree, uint32_t context,
			 const struct function *function);

/* To replace the costs and calls of a finished tree. `origin` is where the cost arose. */
void tree_clear_costs(struct call_tree *tree);
void tree_add_calls(struct call_tree *tree, uint32_t arc, uint64_t calls);
void tree_charge(struct call_tree *tree, uint32_t context, struct code_origin origin,
		 const struct totals *cost);

/* The rest is for the shadow stacks, which build the tree. */

void tree_open(struct call_tree *tree, struct names *names);
void tree_close(struct call_tree *tree);

/* Finds or adds an arc. It leads to the open context `back_to`, unless that is CONTEXT_ROOT. */
uint32_t tree_find_arc(struct call_tree *tree, uint32_t from, struct code_origin site,
		       const struct function *callee, uint32_t back_to);

/* The context, below `context`, of the code inlined at the origin; `context` if none is. */
uint32_t tree_descend(struct call_tree *tree, uint32_t context, struct code_origin origin);

/* The function's level of recursion in the context; 0 if it is not open there. */
uint32_t tree_occurrences(const struct call_tree *tree, uint32_t context,
			  const struct function *function);

#endif
