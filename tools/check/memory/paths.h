/*
 * Summaries (summary.h) of the paths that an allocator has taken from one block. A path is a run of
 * blocks in which every call returns. It ends before a loop's second turn, or with a return from
 * the function that it began in. Its only events are the calls and returns of other allocators.
 */
#ifndef TOOLS_CHECK_MEMORY_PATHS_H
#define TOOLS_CHECK_MEMORY_PATHS_H

#include "support/base/bits.h"
#include "support/base/vector.h"
#include "support/trace/raw.h"
#include "tools/guest/effect.h"

/* The raw trace must have PATH_WORDS from a path's start on, whatever the path's own length. */
enum { PATH_WORDS = 256, PATH_STORES = 24, PATH_EVENTS = 4 };

struct block_summary;

/* Offsets count words of raw trace, from the tag of the path's first block. */
struct path {
	struct block_effect effect;	/* its only transfer may be the return at the end */
	uint64_t slow_mask, kept_flags; /* SLOW_ALWAYS if the first block must be passed alone */
	uint32_t last_pc, flags;	/* of its last block */
	uint16_t words;
	uint8_t store_count, event_count;
	bool stores_plain_words; /* and nothing else: each is aligned, and has no translation */
	uint8_t store_offsets[PATH_STORES]; /* the last is repeated, to fill the array */
	struct {
		uint32_t offset, pc; /* of the block after it */
	} events[PATH_EVENTS];
	uint32_t store_needs[PATH_STORES];
};

/*
 * A test of one tag. If it holds, the tag's length proves the offset of the next step. A step that
 * ends a path has no test that can hold.
 */
struct path_step {
	uint32_t tag; /* one that is known to pass, or 0 */
	uint8_t offset;
	bool ends_path;
	union {
		uint16_t otherwise; /* the index of the step to try if the test fails, or 0 */
		uint16_t path;	    /* the index of the path that ends */
	};
	const struct block_summary *summary; /* that other tags must have; or NULL if none passes */
};

/* A trie of the paths, in which a step that holds is followed by the next. Zero is empty. */
struct path_tree {
	VECTOR(struct path_step) steps;
	VECTOR(struct path) paths;
	uint16_t misses; /* since it became full; when this wraps round, it is learnt anew */
	bool has_tags;	 /* of blocks, in its steps */
};

void path_tree_free(struct path_tree *tree);

/* For when tags are unbound from their summaries. */
void path_tree_forget_tags(struct path_tree *tree);

/* Adds the path at `raw`, which has failed the test of step `failed`, if there is room. */
void path_tree_learn(struct path_tree *tree, struct block_summary *const *by_tag,
		     const uint32_t *raw, size_t failed);

static inline bool is_call_or_return(const uint32_t *raw)
{
	return raw[0] == RAW_EVENT_WORDS && (raw[1] == TRACE_CALL || raw[1] == TRACE_RETURN);
}

/*
 * The path that starts at `raw` with the tree's block. NULL if it is new, and then it is learnt.
 * Its events may be of any kind. `keeps_tags` must be false if other cores share the tree, since
 * each binds tags for itself.
 */
static ALWAYS_INLINE const struct path *path_tree_match(struct path_tree *tree,
							struct block_summary *const *by_tag,
							const uint32_t *raw, bool keeps_tags)
{
	struct path_step *steps = tree->steps.items, *step = steps;

	while (LIKELY(steps)) {
#pragma GCC unroll 4
		for (; raw[step->offset] == step->tag; step++)
			;
		if (step->ends_path)
			return &tree->paths.items[step->path];
		if (UNLIKELY(by_tag[tag_index(raw[step->offset])] == step->summary)) {
			if (keeps_tags)
				step->tag = raw[step->offset];
			tree->has_tags = true;
			step++;
		} else if (LIKELY(step->otherwise)) {
			step = &steps[step->otherwise];
		} else {
			break;
		}
	}
	path_tree_learn(tree, by_tag, raw, steps ? (size_t)(step - steps) : 0);
	return NULL;
}

#endif
