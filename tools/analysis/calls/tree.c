#include "tools/analysis/calls/tree.h"

/* Bounds the tree: mutual recursion can make a new chain of callers with nearly every call. */
enum { MAX_RECURSIVE_CONTEXTS = 1 << 16 };

struct context_key {
	uint32_t parent, function, site, folded;
};

struct arc_key {
	uint32_t from, callee, site, back_to;
};

static uint32_t add_context(struct call_tree *tree, struct context_key key,
			    const struct function *function, uint32_t level)
{
	struct context *context = keyed_at(&tree->contexts, &key, sizeof(key));
	uint32_t number = tree->contexts.latest;

	if (context->function)
		return number;
	*context = (struct context){ .function = function,
				     .parent = key.parent,
				     .next_sibling = tree_context(tree, key.parent)->first_child,
				     .level = (uint16_t)min_u64(level, MAX_RECURSION_LEVEL),
				     .folded = key.folded };
	tree_context(tree, key.parent)->first_child = number;
	tree->recursive_contexts += level > 1;
	return number;
}

void tree_open(struct call_tree *tree, struct names *names)
{
	*tree = (struct call_tree){ .names = names };
	add_context(tree, (struct context_key){ .function = UINT32_MAX }, NULL, 0);
}

void tree_close(struct call_tree *tree)
{
	keyed_free(&tree->contexts);
	keyed_free(&tree->arcs);
}

uint32_t tree_occurrences(const struct call_tree *tree, uint32_t context,
			  const struct function *function)
{
	for (; context != CONTEXT_ROOT; context = tree_context(tree, context)->parent)
		if (tree_context(tree, context)->function == function)
			return tree_context(tree, context)->level;
	return 0;
}

uint32_t tree_descend(struct call_tree *tree, uint32_t context, struct code_origin origin)
{
	const struct function *inlined[MAX_INLINE_DEPTH];
	size_t count = tree->inlines ? names_inlined(tree->names, origin, inlined) : 0;

	for (size_t i = 0; i < count; i++)
		context = add_context(tree,
				      (struct context_key){ context, inlined[i]->number, 0, false },
				      inlined[i], tree_occurrences(tree, context, inlined[i]) + 1);
	return context;
}

/* The nearest context, going up, whose function is not among its own callers. */
static uint32_t last_unrepeated(const struct call_tree *tree, uint32_t context)
{
	while (tree_context(tree, context)->level > 1)
		context = tree_context(tree, context)->parent;
	return context;
}

static uint32_t find_callee(struct call_tree *tree, uint32_t from, uint32_t site,
			    const struct function *callee)
{
	uint32_t level = tree_occurrences(tree, from, callee) + 1;
	struct context_key key = { from, callee->number, 0, false };

	if (level == 1) {
		key.site = tree->sites ? site : 0;
	} else if (level > MAX_RECURSION_LEVEL || tree_context(tree, from)->folded ||
		   tree->recursive_contexts >= MAX_RECURSIVE_CONTEXTS) {
		key.parent = last_unrepeated(tree, from);
		key.folded = true;
		level = MAX_RECURSION_LEVEL;
	}
	return add_context(tree, key, callee, level);
}

uint32_t tree_find_arc(struct call_tree *tree, uint32_t from, struct code_origin site,
		       const struct function *callee, uint32_t back_to)
{
	struct arc_key key = { from, callee->number, site.address, back_to };
	struct arc *arc = keyed_at(&tree->arcs, &key, sizeof(key));

	if (arc->to != CONTEXT_ROOT)
		return tree->arcs.latest;
	arc->site = site;
	arc->from = from == CONTEXT_ROOT ? from : tree_descend(tree, from, site);
	arc->to = back_to ? back_to : find_callee(tree, arc->from, site.address, callee);
	arc->recursive = back_to || tree_context(tree, arc->to)->level > 1;
	return tree->arcs.latest;
}

void tree_clear_costs(struct call_tree *tree)
{
	for (uint32_t i = 0; i < tree_size(tree); i++) {
		tree_context(tree, i)->self = (struct totals){ 0 };
		tree_context(tree, i)->calls = 0;
	}
	for (uint32_t i = 0; i < tree_arc_count(tree); i++)
		tree_arc(tree, i)->calls = 0;
}

void tree_add_calls(struct call_tree *tree, uint32_t arc, uint64_t calls)
{
	tree_arc(tree, arc)->calls += calls;
	tree_context(tree, tree_arc(tree, arc)->to)->calls += calls;
}

uint32_t tree_context_of(const struct call_tree *tree, uint32_t context,
			 const struct function *function)
{
	if (!function->symbol)
		return context;
	for (uint32_t at = context; at != CONTEXT_ROOT; at = tree_context(tree, at)->parent)
		if (tree_context(tree, at)->function == function)
			return at;
	for (uint32_t at = tree_context(tree, context)->first_child; at != CONTEXT_ROOT;
	     at = tree_context(tree, at)->next_sibling)
		if (tree_context(tree, at)->function == function)
			return at;
	return context;
}

void tree_charge(struct call_tree *tree, uint32_t context, struct code_origin origin,
		 const struct totals *cost)
{
	context = tree_context_of(tree, context, names_function(tree->names, origin));
	context = tree_descend(tree, context, origin);
	totals_add(&tree_context(tree, context)->self, cost, 1);
}

struct totals *tree_inclusive(const struct call_tree *tree)
{
	struct totals *sums = must_calloc(tree_size(tree), sizeof(*sums));

	for (uint32_t i = tree_size(tree); i--;) {
		totals_add(&sums[i], &tree_context(tree, i)->self, 1);
		if (i != CONTEXT_ROOT)
			totals_add(&sums[tree_context(tree, i)->parent], &sums[i], 1);
	}
	return sums;
}

static void append_path(const struct call_tree *tree, uint32_t number, struct bytes *path)
{
	const struct context *context = tree_context(tree, number);
	const char *separator = context->folded ? ";" FOLDED_CALLS ";" : ";";

	if (number == CONTEXT_ROOT)
		return;
	append_path(tree, context->parent, path);
	if (context->parent != CONTEXT_ROOT)
		bytes_append(path, separator, strlen(separator));
	bytes_append(path, context->function->name, strlen(context->function->name));
}

char *tree_path(const struct call_tree *tree, uint32_t context)
{
	struct bytes path = { 0 };

	append_path(tree, context, &path);
	bytes_append(&path, "", 1);
	check_allocation(!path.failed);
	return (char *)path.data;
}
