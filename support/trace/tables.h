/*
 * Sorts a chunk's raw trace into one table for each code, and encodes the tables' columns. A "code"
 * is a block's instruction words, and a "variant" is a code with its stalls (see format.h).
 *
 * A table has a row for each execution. A row is the raw trace from after the block's tag up to and
 * including the next block's, so it holds the addresses, the values and the "successor". The file
 * has a successor as its "rank", its index in the list of the variants that followed that code.
 */
#ifndef SUPPORT_TRACE_TABLES_H
#define SUPPORT_TRACE_TABLES_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/column.h"
#include "support/trace/raw.h"

/* Where a table's next row goes. Apart from the table, so that many fit the host's cache. */
struct row_cursor {
	uint32_t *row, *end;
};

struct code_table {
	uint32_t *cells; /* the rows that await encoding */
	uint32_t column_count, value_count;
	uint32_t first_column; /* in `columns`, and in the file's order: rank, values, addresses */
	uint32_t first_successor, successor_count; /* in `successors` */
	uint32_t coded_rows;
};

struct coded_column {
	uint32_t size; /* of its encoded batches together */
	uint32_t last_value;
	bool is_address;
};

struct table_variant {
	uint32_t tag; /* as rows name it */
	uint32_t runs;
	uint32_t ranked_by, rank; /* a table, and the rank in it, which saves a search */
};

/* Set `with_addresses`, zero the rest, and call tables_clear. */
struct tables {
	bool with_addresses, failed;
	uint32_t block_count;
	uint32_t *last_successor; /* the latest row's, which is not known until the next block */

	/* By tag_index. A tag that has not run in this chunk has table 0, which is always full. */
	VECTOR(uint32_t) table_of_tag, variant_of_tag;
	VECTOR(struct row_cursor) cursors; /* by table, which is 1 more than the code's number */
	VECTOR(struct code_table) each;	   /* likewise */
	VECTOR(struct table_variant) variants;
	VECTOR(struct coded_column) columns;
	VECTOR(uint32_t) successors; /* lists of variants, each with room for a power of two */
	struct intern_table edges;   /* a table and a variant, for ranks that are not searched */
	VECTOR(uint32_t) edge_ranks;
	uint32_t edge_count; /* in all lists of successors */

	uint32_t *cells; /* of all tables */
	size_t cell_count;
	uint32_t *transposed;
	struct bytes batches; /* in the order of their encoding */
};

/* Makes room for the tags with indexes below `count`. */
void tables_cover_tags(struct tables *tables, uint32_t count);

static inline bool tables_know_tag(const struct tables *tables, uint32_t tag)
{
	return tables->table_of_tag.items[tag_index(tag)] != 0;
}

/* Adds the table of the chunk's next code. */
void tables_add(struct tables *tables, uint32_t access_count, uint32_t value_count);

/* Tells what a tag stands for. Variants are numbered in order of their first such call. */
void tables_set_tag(struct tables *tables, uint32_t tag, uint32_t code, uint32_t variant);

/* Call when the tags have been dropped and will be reused. */
void tables_forget_tags(struct tables *tables);

/*
 * Adds the blocks that start before `end`, and returns where it stopped: also at an event, and at a
 * block whose tag is not set or whose table has no free row.
 */
const uint32_t *tables_add_rows(struct tables *tables, const uint32_t *raw, const uint32_t *end);

/* Frees a row for the block with this tag, which has been set and must be the next one added. */
void tables_make_room(struct tables *tables, uint32_t tag);

/* The bytes encoded so far. */
size_t tables_stored_bytes(const struct tables *tables);

/* Whether the rows that await encoding should end the chunk. One more block still fits. */
bool tables_are_full(const struct tables *tables);

/* Encodes the remaining rows, which completes the variants' `runs`, and appends the two parts. */
void tables_finish(struct tables *tables, struct bytes *flow, struct bytes *addresses);

/* Readies the tables for a chunk. Keeps their memory, to spare page faults. */
void tables_clear(struct tables *tables);
void tables_free(struct tables *tables);

#endif
