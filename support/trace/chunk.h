/*
 * One chunk of a recording (see format.h), decoded as it is visited. Visit it once, in either of
 * two ways:
 *
 * In order, with chunk_next_block until that yields nothing, then chunk_next_event, and so on
 * until neither does. Or, much faster, code by code with chunk_next_batch, where order does not
 * matter. Damage ends a visit early and sets `damaged`.
 */
#ifndef SUPPORT_TRACE_CHUNK_H
#define SUPPORT_TRACE_CHUNK_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bits.h"
#include "support/base/vector.h"
#include "support/trace/column.h"
#include "support/trace/frame.h"

/* This many address columns can be read safely for any code, even one that has fewer. */
enum { SPARE_COLUMNS = 2 };

/* A run of instructions, with all its executions in the chunk. */
struct chunk_code {
	const uint32_t *row, *end; /* the batch's rows that chunk_next_block has not yet given */
	uint32_t stride;
	uint32_t access_count; /* 0 if addresses were not asked for */
	uint32_t value_count;  /* see values.h */
	uint32_t runs, unread_rows;
	uint32_t *cells; /* the batch's columns: the next block's variant, values, addresses */
	struct column_reader *columns;
	const uint32_t *successors;
	uint32_t successor_count;
	struct trace_block block; /* without charges */
};

/* A variant: a code (a block's instruction words) with one pattern of stalls. */
struct chunk_variant {
	struct chunk_code *code;
	const struct charge *charges;
	uint32_t charge_count;
};

/* Zero-initialised is ready for chunk_parse, which reuses the memory of the chunk before. */
struct chunk {
	uint32_t core;
	uint32_t core_count; /* the recording's, which the reader sets; no TRACE_CORE exceeds it */
	uint64_t first_instruction, first_cycle;
	uint64_t instructions;
	uint32_t block_count, code_count, variant_count;
	struct chunk_code *codes; /* both in order of first execution */
	struct chunk_variant *variants;
	bool has_addresses, damaged, out_of_memory;

	const struct chunk_format *format;
	uint32_t next_variant;
	uint32_t blocks_to_event, blocks_after_event;
	struct cursor events;
	struct frame_codec codec;
	struct bytes parts[PART_COUNT];
	struct chunk_storage {
		VECTOR(struct chunk_code) codes;
		VECTOR(struct chunk_variant) variants;
		VECTOR(struct charge) charges;
		VECTOR(struct column_reader) columns;
		VECTOR(uint32_t) words, successors, cells;
	} storage;
};

/* Parses a chunk's record. On failure `damaged` or `out_of_memory` is set. */
bool chunk_parse(struct chunk *chunk, const struct chunk_format *format, struct cursor record,
		 bool with_addresses);

/* As chunk_parse, from the frames that are in `parts` already. */
bool chunk_parse_parts(struct chunk *chunk, const struct chunk_format *format, bool with_addresses);
void chunk_free(struct chunk *chunk);

static inline struct trace_block chunk_block(const struct chunk *chunk, uint32_t variant)
{
	struct trace_block block = chunk->variants[variant].code->block;

	block.charges = chunk->variants[variant].charges;
	block.charge_count = chunk->variants[variant].charge_count;
	return block;
}

/* Decodes the code's next executions into its cells and returns their number, 0 at the end. */
uint32_t chunk_next_batch(struct chunk *chunk, struct chunk_code *code);

/* As chunk_next_batch without the successors, for a visit that only counts addresses. */
uint32_t chunk_next_addresses(struct chunk *chunk, struct chunk_code *code);

/* The batch's addresses of the code's data access with this number. */
static inline const uint32_t *chunk_addresses(const struct chunk_code *code, uint32_t access)
{
	return code->cells + (size_t)(1 + code->value_count + access) * code->stride;
}

/* One execution of a block, valid until the next is asked for. */
struct chunk_step {
	uint32_t variant;
	const struct chunk_code *code;
	const uint32_t *row;
};

static inline uint32_t step_address(const struct chunk_step *step, uint32_t access)
{
	return step->row[(size_t)(1 + step->code->value_count + access) * step->code->stride];
}

static inline uint32_t step_value(const struct chunk_step *step, uint32_t index)
{
	return step->row[(size_t)(1 + index) * step->code->stride];
}

static inline bool chunk_next_block(struct chunk *chunk, struct chunk_step *step)
{
	struct chunk_code *code;

	if (UNLIKELY(!chunk->blocks_to_event))
		return false;
	code = chunk->variants[chunk->next_variant].code;
	if (UNLIKELY(code->row == code->end) && !chunk_next_batch(chunk, code)) {
		chunk->damaged = true;
		return false;
	}
	*step = (struct chunk_step){ chunk->next_variant, code, code->row };
	chunk->next_variant = *code->row++;
	chunk->blocks_to_event--;
	return true;
}

/*
 * Kinds that this version does not know are passed on too. A chunk's first events restate the
 * data mappings and the address space; page_map_apply tells those from changes.
 */
bool chunk_next_event(struct chunk *chunk, struct trace_event *event);

#endif
