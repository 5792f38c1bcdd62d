/* The blocks that the engine has defined. Variants of one piece of code share its words. */
#ifndef SUPPORT_TRACE_RECORDER_TAGS_H
#define SUPPORT_TRACE_RECORDER_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/bytes.h"
#include "support/base/intern.h"
#include "support/trace/trace.h"

/* Zero-initialised is empty. */
struct tag_table {
	struct intern_table codes, variants;
};

/* False without memory. The tag then still tells how many addresses follow it. */
bool tags_define(struct tag_table *tags, const struct trace_block *block, uint32_t *tag);

/*
 * Extends an array of struct trace_block, by tag_index, with the definitions that it lacks. They
 * point to memory that stays put while more are defined. False without memory.
 */
bool tags_export(const struct tag_table *tags, struct bytes *definitions);

/* Roughly, with what an exported array and the writers add for each tag. */
size_t tags_memory(const struct tag_table *tags);

void tags_clear(struct tag_table *tags);

#endif
