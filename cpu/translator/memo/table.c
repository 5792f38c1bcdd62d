/*
 * Finds the tree for a key and a path, and keeps the memo's table in front of the trees. An entry
 * of the table is a copy of a tree that is a lone leaf, or else points to a tree's root.
 */
#include "cpu/core/internal.h"
#include "cpu/translator/memo/internal.h"
#include "support/base/populate.h"

/* With so many trees, most pages of the table will be read and then written, at two faults each. */
enum { TREES_OF_LARGE_PROGRAM = 2048 };

/* In an entry's key, so that no engine finds it: `next` is the index of a root. */
enum { POINTS_TO_TREE = 1 };

static uint32_t bucket_index(const struct memo_block *block)
{
	return ((uint32_t)block->key + block->path) / MEMO_BUCKET_BYTES;
}

void memo_empty_table(struct memo *memo)
{
	for (uint32_t i = 0; i < memo->tree_count; i++) {
		uint32_t index = memo->trees[i].bucket;

		memo->table[index] = (struct memo_bucket){ 0 };
		memo->first_trees[index] = 0;
	}
}

static struct memo_tree *find_tree(struct memo *memo, uint32_t bucket, uint64_t key)
{
	for (uint32_t at = memo->first_trees[bucket]; at; at = memo->trees[at - 1].next)
		if (memo->trees[at - 1].key == key)
			return &memo->trees[at - 1];
	return NULL;
}

static struct memo_leaf *lone_leaf(struct memo *memo, const struct memo_tree *tree)
{
	struct memo_node *root = &memo->nodes[tree->root];

	return root->request == NODE_LEAF ? (struct memo_leaf *)root : NULL;
}

/* Takes uses from an entry. Those of a copy go back to its leaf. */
static void take_uses(struct memo *memo, uint32_t bucket, struct memo_entry *entry, uint32_t uses)
{
	if (uses && !(entry->key & POINTS_TO_TREE))
		lone_leaf(memo, find_tree(memo, bucket, entry->key))->result.uses += uses;
	entry->uses -= uses;
}

/*
 * Replaces the bucket's entry that has been used less. The other one ages, lest it keep its place
 * long after its time.
 */
static void publish(struct memo *memo, const struct memo_tree *tree)
{
	struct memo_entry *entries = memo->table[tree->bucket].entries;
	struct memo_leaf *leaf = lone_leaf(memo, tree);
	uint32_t way = entries[0].uses >= entries[1].uses && entries[0].key;
	struct memo_entry *evicted = &entries[way];

	take_uses(memo, tree->bucket, evicted, evicted->uses);
	if (evicted->key)
		take_uses(memo, tree->bucket, &entries[!way], entries[!way].uses / 2);
	if (!leaf) {
		*evicted = (struct memo_entry){ .key = tree->key | POINTS_TO_TREE,
						.next = tree->root };
		return;
	}
	leaf->result.key = tree->key;
	*evicted = leaf->result;
	evicted->uses = 0;
	memo->stats[leaf->node.paddr].bucket = &memo->table[tree->bucket];
}

static struct memo_leaf *walk_or_learn(struct memo *memo, uint32_t root,
				       const struct memo_block *block)
{
	struct tree_miss miss;
	struct memo_leaf *leaf = memo_walk(memo, &memo->nodes[root], block, &miss);

	return LIKELY(leaf) ? leaf : memo_learn(memo, block, miss);
}

/* For a block whose bucket does not have it. */
static struct memo_leaf *find_or_add(struct memo *memo, const struct memo_block *block)
{
	uint32_t bucket = bucket_index(block);
	struct memo_tree *tree = find_tree(memo, bucket, block->key);
	uint32_t root = tree ? tree->root : memo->node_count;
	struct memo_leaf *leaf = tree ? walk_or_learn(memo, root, block)
				      : memo_learn(memo, block, (struct tree_miss){ 0 });

	if (!leaf)
		return NULL;
	if (!tree) {
		tree = &memo->trees[memo->tree_count++];
		*tree = (struct memo_tree){ block->key, root, memo->first_trees[bucket], bucket };
		memo->first_trees[bucket] = memo->tree_count;
		if (memo->tree_count == TREES_OF_LARGE_PROGRAM)
			populate(memo->table, MEMO_STATE_SLOTS * sizeof(*memo->table));
	}
	publish(memo, tree);
	return leaf;
}

/* What the guards of a cache found does not matter once its requests are deferred. */
static uint64_t without_deferred_results(uint64_t key)
{
	if (key & key_flag(KEY_DEFERRED + SIDE_FETCH))
		key = key_without(key, 0, FIRST_LOAD_SLOT) & ~key_flag(KEY_REFILLING + SIDE_FETCH);
	if (key & key_flag(KEY_DEFERRED + SIDE_DATA))
		key = key_without(key, FIRST_LOAD_SLOT, NO_SLOT) &
		      ~key_flag(KEY_REFILLING + SIDE_DATA);
	return key;
}

static ALWAYS_INLINE struct memo_leaf *time_by_tree(struct memo *memo,
						    const struct memo_block *block)
{
	struct memo_entry *entries = memo->table[bucket_index(block)].entries;
	struct memo_entry *entry = &entries[entries[1].key == (block->key | POINTS_TO_TREE)];
	struct memo_leaf *leaf;

	guards_reveal(&memo->guards);
	if (LIKELY(entry->key == (block->key | POINTS_TO_TREE))) {
		entry->uses++;
		leaf = walk_or_learn(memo, (uint32_t)entry->next, block);
	} else {
		leaf = find_or_add(memo, block);
	}
	if (LIKELY(leaf))
		guards_hide(&memo->guards, &memo->cpu->timed_memory, leaf->result.next);
	return leaf;
}

/* Engines try a bucket's first entry first, so that place goes to the one that is used more. */
static struct memo_entry *find_copy(struct memo *memo, const struct memo_block *block)
{
	struct memo_entry *entries = memo->table[bucket_index(block)].entries;

	if (entries[1].key == block->key && entries[1].uses > entries[0].uses) {
		const struct memo_entry first = entries[0];

		entries[0] = entries[1];
		entries[1] = first;
	}
	for (uint32_t i = 0; i < ARRAY_LENGTH(memo->table->entries); i++)
		if (entries[i].key == block->key)
			return &entries[i];
	return NULL;
}

struct memo_entry *memo_time(struct memo *memo, const struct memo_block *block)
{
	const struct memo_block canonical = { without_deferred_results(block->key), block->budget,
					      block->path, block->addresses };
	struct memo_entry *copy;
	struct memo_leaf *leaf;

	copy = find_copy(memo, &canonical);
	if (copy)
		return copy;
	leaf = time_by_tree(memo, &canonical);
	return leaf ? &leaf->result : NULL;
}

struct memo_entry *memo_time_prefix(struct memo *memo, struct memo_block block,
				    struct open_block *open)
{
	struct memo_entry *result = memo_time(memo, &block);

	if (result && open) {
		open->charge_count = memo->words[result->tag];
		memcpy(open->charges, &memo->words[result->tag + 1],
		       open->charge_count * sizeof(*open->charges));
	}
	return result;
}
