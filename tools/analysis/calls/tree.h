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

#include "support/base/bytes.h"
#include "support/base/intern.h"
#include "support/trace/cost.h"
#include "tools/analysis/calls/names.h"
#include "tools/analysis/common/list.h"

/* The root stands for the run. Its children are the starts of tasks and of handlers. */
enum { CONTEXT_ROOT = 0, MAX_RECURSION_LEVEL = 64 };

#define ROOT_NAME "(root)"
#define FOLDED_CALLS "..." /* stands in a path for the calls that were left out */

struct context {
	const struct function *function;    /* NULL for the root */
	uint32_t parent;		    /* a lower number than its own */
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

struct call_tree {
	struct names *names;
	bool inlines, sites;
	struct bytes contexts, arcs;
	struct intern_table context_numbers, arc_numbers;
	uint32_t recursive_contexts;
	bool failed; /* for lack of memory */
};

static inline uint32_t tree_size(const struct call_tree *tree)
{
	return LIST_COUNT(struct context, tree->contexts);
}

static inline struct context *tree_context(const struct call_tree *tree, uint32_t number)
{
	return &LIST_ITEMS(struct context, tree->contexts)[number];
}

static inline uint32_t tree_arc_count(const struct call_tree *tree)
{
	return LIST_COUNT(struct arc, tree->arcs);
}

static inline struct arc *tree_arc(const struct call_tree *tree, uint32_t number)
{
	return &LIST_ITEMS(struct arc, tree->arcs)[number];
}

/* For each context, its cost with all below it. The caller frees it. NULL without memory. */
struct totals *tree_inclusive(const struct call_tree *tree);

/* "reset;main;work", which the caller frees. NULL without memory. */
char *tree_path(const struct call_tree *tree, uint32_t context);

/* For the shadow stacks. After a failure these yield 0. */

bool tree_open(struct call_tree *tree, struct names *names);
void tree_close(struct call_tree *tree);

/* With `back_to` other than the root, the arc leads to that context, which is open already. */
uint32_t tree_find_arc(struct call_tree *tree, uint32_t from, struct code_origin site,
		       const struct function *callee, uint32_t back_to);

/* The context of the code that is inlined at the origin, if any. */
uint32_t tree_descend(struct call_tree *tree, uint32_t context, struct code_origin origin);

/* The function's level of recursion in the context; 0 if it is not open there. */
uint32_t tree_occurrences(const struct call_tree *tree, uint32_t context,
			  const struct function *function);

#endif
