/*
 * Splits each variant (a block with one pattern of stalls; support/trace/chunk.h) by function and
 * by inlined call, once for each chunk of a recording, so that following calls is cheap per block.
 */
#ifndef TOOLS_ANALYSIS_CALLS_VARIANTS_H
#define TOOLS_ANALYSIS_CALLS_VARIANTS_H

#include "tools/analysis/calls/call_stacks.h"

/* Instructions of a variant that have the same inlined functions around them. */
struct inline_part {
	struct code_origin origin;
	struct totals cost;
};

/* The instructions of a variant that lie in one function. Nearly always that is all of them. */
struct function_part {
	struct call_target target;
	uint64_t cycles;
	uint32_t first_inline_part, inline_part_count;
};

struct call_variant {
	struct block_exit leaving;
	uint32_t first_part, part_count;
};

/*
 * What is read for every executed block, kept small. The shadow call stacks do not change if a
 * block `enters` the function that the block before it `stays_in`.
 */
struct variant_summary {
	uint32_t enters, stays_in; /* function numbers, or ENTERS_SEVERAL and MAY_LEAVE */
	uint32_t last_part;
};

#define ENTERS_SEVERAL UINT32_MAX
#define MAY_LEAVE (UINT32_MAX - 1)

/* Zero-initialised is empty. */
struct call_variant_table {
	VECTOR(struct code_split) codes;
	VECTOR(struct call_variant) variants;
	VECTOR(struct variant_summary) summaries; /* by variant too */
	VECTOR(struct function_part) parts;
	VECTOR(struct inline_part) inline_parts;
};

/* Replaces the previous chunk's variants. The tree tells whether inlined code counts. */
void call_variants_make(struct call_variant_table *table, const struct chunk *chunk,
			const struct call_tree *tree);
struct call_target call_target_of(struct names *names, struct code_origin origin);

void call_variants_free(struct call_variant_table *table);

#endif
