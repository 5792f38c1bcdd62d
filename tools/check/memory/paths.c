#include "tools/check/memory/paths.h"

#include "tools/check/memory/summary.h"

enum { PATH_BLOCKS = 64, TREE_PATHS = 128 };

static_assert(PATH_WORDS <= UINT8_MAX + 1, "an offset takes one byte");

/* The blocks that follow one another in the raw trace. */
struct walk {
	struct path_step steps[PATH_BLOCKS + PATH_EVENTS + 1];
	uint32_t count;
	struct path path;
};

/* Appends a block's effect on r1. */
static void add_effect(struct block_effect *whole, const struct block_effect *next)
{
	int64_t lowest = (int64_t)whole->move + next->lowest;
	int64_t highest = whole->lowest + whole->reach;

	if (lowest + next->reach > highest)
		highest = lowest + next->reach;
	if (lowest < whole->lowest)
		whole->lowest = (int32_t)lowest;
	whole->reach = highest - whole->lowest;
	whole->move += next->move;
}

static bool add_block(struct path *path, const struct block_summary *summary, size_t length)
{
	const struct block_effect *effect = &summary->effect;

	if (summary->slow_mask & SLOW_ALWAYS || effect->reach == REACH_UNKNOWN ||
	    effect->transfer > TRANSFER_RETURN || path->words + length >= PATH_WORDS)
		return false;
	for (uint64_t left = summary->stores; left; left &= left - 1) {
		uint32_t i = (uint32_t)__builtin_ctzll(left);

		if (path->store_count == PATH_STORES)
			return false;
		path->stores_plain_words &= summary->needs[i] == EVERY_BYTE * SHADOW_OPEN &&
					    !(summary->flags & BLOCK_DMMU);
		memset(path->store_offsets + path->store_count, (int)(path->words + 1 + i),
		       PATH_STORES - path->store_count);
		path->store_needs[path->store_count++] = summary->needs[i];
	}
	if (effect->matters)
		add_effect(&path->effect, effect);
	path->slow_mask |= summary->slow_mask & path->kept_flags & ~SERVED_IN_ALLOCATOR;
	path->kept_flags &= summary->kept_flags;
	path->words += (uint16_t)length;
	path->last_pc = summary->last_pc;
	path->flags = summary->flags;
	return true;
}

/* Paths through loops would be too many to stay in the host's cache. */
static bool has_block(const struct walk *walk, const struct block_summary *summary)
{
	for (uint32_t i = 0; i + 1 < walk->count; i++)
		if (walk->steps[i].summary == summary)
			return true;
	return false;
}

static const struct block_summary *add_step(struct walk *walk, struct block_summary *const *by_tag,
					    const uint32_t *raw, uint32_t offset)
{
	const struct block_summary *summary = by_tag[tag_index(raw[offset])];

	walk->steps[walk->count++] =
		raw_is_event(raw + offset)
			? (struct path_step){ .offset = (uint8_t)offset, .tag = raw[offset] }
			: (struct path_step){ .offset = (uint8_t)offset, .summary = summary };
	return summary;
}

/* Adds the steps for what follows the path's last block. Returns the summary of the next one. */
static const struct block_summary *look_ahead(struct walk *walk, struct path *path,
					      struct block_summary *const *by_tag,
					      const uint32_t *raw)
{
	const struct block_summary *next;

	if (path->event_count == PATH_EVENTS || path->words + RAW_EVENT_WORDS >= PATH_WORDS ||
	    !is_call_or_return(raw + path->words))
		return add_step(walk, by_tag, raw, path->words);
	add_step(walk, by_tag, raw, path->words);
	next = add_step(walk, by_tag, raw, path->words + RAW_EVENT_WORDS);
	path->events[path->event_count].offset = path->words;
	path->events[path->event_count++].pc = next->pc;
	path->words += RAW_EVENT_WORDS;
	return next;
}

/* Finds the longest path from `raw`. */
static void follow(struct walk *walk, struct block_summary *const *by_tag, const uint32_t *raw)
{
	const struct block_summary *first = add_step(walk, by_tag, raw, 0), *summary = first;
	struct path path = { .kept_flags = UINT64_MAX, .stores_plain_words = true };
	uint32_t return_addresses[PATH_BLOCKS];
	uint32_t depth = 0;

	while (walk->count <= PATH_BLOCKS && summary->flags == first->flags &&
	       add_block(&path, summary, tag_length(raw[path.words]))) {
		const struct block_effect *effect = &summary->effect;
		const struct path without_event = path;

		if (effect->transfer == TRANSFER_RETURN && !depth) {
			walk->path = path;
			walk->path.effect.transfer = TRANSFER_RETURN;
			return;
		}
		summary = look_ahead(walk, &path, by_tag, raw);
		if (effect->transfer == TRANSFER_CALL)
			return_addresses[depth++] = effect->return_address;
		if (effect->transfer == TRANSFER_RETURN && return_addresses[--depth] != summary->pc)
			return;
		if (depth)
			continue;
		walk->path = without_event;
		if (has_block(walk, summary))
			return;
	}
}

void path_tree_free(struct path_tree *tree)
{
	vector_free(&tree->steps);
	vector_free(&tree->paths);
}

void path_tree_forget_tags(struct path_tree *tree)
{
	for (size_t i = 0; tree->has_tags && i < tree->steps.count; i++)
		if (tree->steps.items[i].summary)
			tree->steps.items[i].tag = 0;
	tree->has_tags = false;
}

void path_tree_learn(struct path_tree *tree, struct block_summary *const *by_tag,
		     const uint32_t *raw, size_t failed)
{
	const size_t start = tree->steps.count;
	struct walk walk = { .path.slow_mask = SLOW_ALWAYS };
	const struct path_step *last;
	uint32_t first = 1; /* the tree's own block needs no test */

	if (tree->paths.count == TREE_PATHS) {
		if (!++tree->misses)
			path_tree_free(tree);
		return;
	}
	follow(&walk, by_tag, raw);

	/* A block that has no summary yet will have one the next time. */
	last = &walk.steps[walk.count - 1];
	if (last->summary && last->summary->pc == UNKNOWN_PC)
		return;
	while (start && first < walk.count &&
	       walk.steps[first].offset != tree->steps.items[failed].offset)
		first++;

	/* The walk stops short of the failed step at an event that the tree takes for a call. */
	if (start && first == walk.count)
		return;
	if (!vector_reserve(&tree->steps, start + walk.count - first + 1) ||
	    !vector_push(&tree->paths, walk.path)) {
		path_tree_free(tree);
		return;
	}
	for (uint32_t i = first; i < walk.count; i++)
		tree->steps.items[tree->steps.count++] = walk.steps[i];
	tree->steps.items[tree->steps.count++] =
		(struct path_step){ .ends_path = true, .path = (uint16_t)(tree->paths.count - 1) };
	if (start)
		tree->steps.items[failed].otherwise = (uint16_t)start;
}
