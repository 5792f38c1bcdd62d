#include "tools/check/memory/paths.h"

#include "tools/check/memory/summary.h"

enum { PATH_BLOCKS = 64, TREE_PATHS = 128 };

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
		path->stores[path->store_count].offset = path->words + 1 + i;
		path->stores[path->store_count++].needs = summary->needs[i];
	}
	if (effect->matters)
		add_effect(&path->effect, effect);
	path->slow_mask |= summary->slow_mask & path->kept_flags;
	path->kept_flags &= summary->kept_flags;
	path->words += (uint16_t)length;
	path->last = summary;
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
		(struct path_step){ summary, (uint16_t)offset, .kind = STEP_BLOCK };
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
	walk->steps[walk->count++] =
		(struct path_step){ .offset = path->words, .kind = STEP_EVENT };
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

void path_tree_learn(struct path_tree *tree, struct block_summary *const *by_tag,
		     const uint32_t *raw, size_t failed)
{
	const size_t start = tree->steps.count;
	struct walk walk = { .path.slow_mask = SLOW_ALWAYS };
	const struct path_step *last;
	uint32_t first = 0;

	if (tree->paths.count == TREE_PATHS) {
		if (!++tree->misses)
			path_tree_free(tree);
		return;
	}
	follow(&walk, by_tag, raw);

	/* A block that has no summary yet will have one the next time. */
	last = &walk.steps[walk.count - 1];
	if (last->summary->pc == UNKNOWN_PC && !raw_is_event(raw + last->offset))
		return;
	while (start && first < walk.count &&
	       walk.steps[first].offset != tree->steps.items[failed].offset)
		first++;
	if (first == walk.count || !vector_reserve(&tree->steps, start + walk.count - first + 1) ||
	    !vector_push(&tree->paths, walk.path)) {
		path_tree_free(tree);
		return;
	}
	for (uint32_t i = first; i < walk.count; i++)
		tree->steps.items[tree->steps.count++] = walk.steps[i];
	tree->steps.items[tree->steps.count++] =
		(struct path_step){ .kind = STEP_END, .path = (uint16_t)(tree->paths.count - 1) };
	tree->steps.items[failed].otherwise = (uint16_t)start;
}
