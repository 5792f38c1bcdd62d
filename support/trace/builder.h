/*
 * Gathers one chunk. Each piece of code has a table with a row for each execution: the block
 * that came next, then the data addresses. The writer fills in the rows.
 */
#ifndef SUPPORT_TRACE_BUILDER_H
#define SUPPORT_TRACE_BUILDER_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/intern.h"
#include "support/trace/column.h"

/* A column's coded batches, as a list in the builder's `batches`. */
struct coded_column {
	uint32_t first, latest; /* offsets */
	uint32_t size;		/* of the batches together */
	uint32_t last_value;
};

enum { EARLY_SUCCESSORS = 4 };

/* The rows of one piece of code that are not coded yet. A row starts with a variant's number. */
struct code_table {
	uint32_t *row, *end; /* RAW_SLACK_WORDS may be written past the end */
	uint32_t *cells;
	uint32_t number, column_count;
	uint32_t coded_rows;
	uint32_t successor_count, last_successor;
	uint32_t early_successors[EARLY_SUCCESSORS];
	struct bytes successors; /* the variants that have followed it, as they will be stored */
	struct coded_column columns[];
};

/* Zero-initialised is empty. */
struct builder {
	bool with_addresses, failed;
	struct intern_table codes, variants; /* as they will be stored */
	struct intern_table edges;	     /* pairs of a code and a variant that followed it */
	struct bytes tables;		     /* struct code_table * for each code */
	struct bytes tallies;		     /* struct tally for each variant */
	struct bytes ranks;		     /* uint32_t for each edge */
	struct bytes events, scratch;
	struct bytes batches, transposed; /* kept from chunk to chunk, to spare page faults */
	uint32_t block_count;		  /* advanced by whoever adds rows */
	uint32_t blocks_before_event;
	size_t stored_bytes, cell_count, column_count;
};

/* The block's table, and its variant's number. NULL without memory. */
struct code_table *builder_define(struct builder *builder, const struct trace_block *block,
				  uint32_t *variant);

/* For a table whose rows are all complete and whose `row` has reached `end`. */
void builder_make_room(struct builder *builder, struct code_table *table);

void builder_add_event(struct builder *builder, const struct trace_event *event);

/* Whether the chunk should end. One more block or event still fits the format's limits. */
bool builder_is_full(const struct builder *builder);

struct chunk_length {
	uint64_t instructions, cycles; /* of its blocks */
};

/* Appends to every part but the head. False without memory. */
bool builder_finish(struct builder *builder, struct bytes parts[PART_COUNT],
		    struct chunk_length *length);

/* Makes it ready for the next chunk. */
void builder_clear(struct builder *builder);
void builder_free(struct builder *builder);

#endif
