/*
 * Builds one chunk of a recording. A "code" is a block's instruction words, and a "variant" is a
 * code with its stalls (see format.h). Each code has a table with a row for each execution, which
 * the writer fills in: the "successor", the variant that ran next, the data addresses and the
 * values. A successor is stored as its "rank", its index in the list of that code's successors.
 */
#ifndef SUPPORT_TRACE_BUILDER_H
#define SUPPORT_TRACE_BUILDER_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/column.h"

/* A column's encoded batches (see column.h), as a list in the builder's `batches`. */
struct coded_column {
	uint32_t first, latest; /* offsets */
	uint32_t size;		/* of the batches together */
	uint32_t last_value;
};

enum { EARLY_SUCCESSORS = 4 };

/* The rows of one code that await encoding. A row starts with a variant's number. */
struct code_table {
	uint32_t *row, *end; /* RAW_SLACK_WORDS may be written past the end */
	uint32_t *cells;
	uint32_t number, column_count, value_count;
	uint32_t coded_rows;
	uint32_t successor_count, last_successor;
	uint32_t early_successors[EARLY_SUCCESSORS];
	struct bytes successors; /* the variants that followed this code, as they will be stored */
	struct coded_column columns[]; /* in the file's order: successors, values, addresses */
};

struct variant_stats {
	uint64_t runs, cycles;
	uint32_t insn_count;
	uint32_t rank; /* among the successors of `ranked_by`, which saves a look-up */
	const struct code_table *ranked_by;
};

/* Zero-initialised is empty. */
struct chunk_builder {
	bool with_addresses, failed;
	struct intern_table codes, variants; /* as they will be stored */
	struct intern_table edges;	     /* pairs of a code and a variant that followed it */
	VECTOR(struct code_table *) tables;  /* for each code */
	VECTOR(struct variant_stats) stats;  /* for each variant */
	VECTOR(uint32_t) ranks;		     /* for each edge */
	struct bytes events, scratch;
	struct bytes batches;	     /* kept from chunk to chunk, to spare page faults */
	VECTOR(uint32_t) transposed; /* likewise */
	uint32_t block_count;	     /* advanced by whoever adds rows */
	uint32_t blocks_before_event;
	size_t stored_bytes, cell_count, column_count;
};

/* Defines the block if it is new, and gives its table and variant number. NULL without memory. */
struct code_table *builder_define(struct chunk_builder *builder, const struct trace_block *block,
				  uint32_t *variant);

/* Grows or encodes a table whose rows are all complete and whose `row` has reached `end`. */
void builder_make_room(struct chunk_builder *builder, struct code_table *table);

void builder_add_event(struct chunk_builder *builder, const struct trace_event *event);

/* `blocks_before` counts from the previous event. */
void event_encode(struct bytes *to, uint32_t blocks_before, const struct trace_event *event);

/* Whether the chunk should end. One more block or event still fits the format's limits. */
bool builder_is_full(const struct chunk_builder *builder);

struct chunk_length {
	uint64_t instructions, cycles; /* of its blocks */
};

/* Appends to every part but the head. False without memory. */
bool builder_finish(struct chunk_builder *builder, struct bytes parts[PART_COUNT],
		    struct chunk_length *length);

/* Readies the builder for the next chunk. */
void builder_clear(struct chunk_builder *builder);
void builder_free(struct chunk_builder *builder);

#endif
