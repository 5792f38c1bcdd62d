/* The definitions behind the tags of raw.h. Blocks that differ only in stalls share their words. */
#ifndef SUPPORT_TRACE_RECORDER_TAGS_H
#define SUPPORT_TRACE_RECORDER_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/trace.h"

enum { RECENT_TAG_BITS = 12 };

struct recent_tag {
	const struct code_key *code; /* NULL if the entry is unused */
	const struct variant_key *variant;
	uint32_t hash, tag;
};

/* Zero-initialised is empty. */
struct tag_table {
	struct intern_table codes, variants;
	VECTOR(uint8_t) lengths; /* by code: the tag_length */
	struct recent_tag recent[1 << RECENT_TAG_BITS];
};

/* Sets the block's tag. False without memory, but the tag's length is right even then. */
bool tags_define(struct tag_table *tags, const struct trace_block *block, uint32_t *tag);

/*
 * The tag of a block that was defined lately, or else 0. Much faster than tags_define, and safe
 * while another thread is in tags_export.
 */
uint32_t tags_find_recent(const struct tag_table *tags, const struct trace_block *block);

/* The block that each tag stands for, indexed by tag_index. */
struct tag_definitions {
	VECTOR_MEMBERS(struct trace_block);
};

/* Appends the definitions that the array lacks. Their words never move. False without memory. */
bool tags_export(const struct tag_table *tags, struct tag_definitions *definitions);

/* The bytes in use, roughly, with what an exported array and the writers add for each tag. */
size_t tags_memory(const struct tag_table *tags);

void tags_clear(struct tag_table *tags);

#endif
