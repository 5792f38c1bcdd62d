#include "tools/analysis/calls/variants.h"

#include "support/trace/block.h"

/* What a code's variants share. Bit i is set if a part of that kind ends with instruction i. */
struct code_split {
	struct block_exit leaving;
	struct code_origin origin;
	uint64_t function_ends, inline_ends;
};

struct call_target call_target_of(struct names *names, struct code_origin origin)
{
	const struct function *function = names_function(names, origin);

	return (struct call_target){ function, origin,
				     function->symbol &&
					     function->symbol->address == origin.address,
				     function->symbol ? function->symbol->stub : STUB_NONE };
}

static struct code_split split_code(const struct call_tree *tree, const struct trace_block *block)
{
	struct code_origin origin = names_origin(tree->names, block);
	struct code_split split = { .leaving = block_exit_of(block, origin), .origin = origin };
	const struct function *function = NULL, *inlined[2][MAX_INLINE_DEPTH];
	size_t depth = 0;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		const struct function *function_before = function;
		size_t depth_before = depth;

		function = names_function(tree->names, origin_plus(origin, i));
		if (tree->inlines)
			depth = names_inlined(tree->names, origin_plus(origin, i), inlined[i % 2]);
		if (i && function != function_before)
			split.function_ends |= UINT64_C(1) << (i - 1);
		if (i &&
		    (depth != depth_before ||
		     memcmp(inlined[0], inlined[1], depth * sizeof(const struct function *)) != 0))
			split.inline_ends |= UINT64_C(1) << (i - 1);
	}
	split.function_ends |= UINT64_C(1) << (block->insn_count - 1) % BLOCK_MAX_INSNS;
	split.inline_ends |= split.function_ends;
	return split;
}

/* The instruction after the part that starts at `first`. */
static uint32_t end_of_part(uint64_t ends, uint32_t first)
{
	return first + (uint32_t)__builtin_ctzll(ends >> first) + 1;
}

/* Adds the part that starts at instruction `first`, and returns the instruction after it. */
static uint32_t add_part(struct call_variant_table *table, const struct call_tree *tree,
			 const struct trace_block *block, const struct code_split *split,
			 uint32_t first)
{
	struct function_part part = {
		.target = call_target_of(tree->names, origin_plus(split->origin, first)),
		.first_inline_part = table->inline_parts.count,
	};

	for (uint32_t end = end_of_part(split->function_ends, first); first < end;) {
		uint32_t next = end_of_part(split->inline_ends, first);
		struct inline_part inline_part = { origin_plus(split->origin, first),
						   trace_block_totals(block, first, next) };

		must_push(&table->inline_parts, inline_part);
		part.cycles += totals_cycles(&inline_part.cost);
		part.inline_part_count++;
		first = next;
	}
	must_push(&table->parts, part);
	return first;
}

/* A one-instruction block gets MAY_LEAVE, as it may be the delay slot of an earlier jump. */
static void add_summary(struct call_variant_table *table, const struct trace_block *block,
			const struct call_variant *variant)
{
	struct variant_summary summary = { ENTERS_SEVERAL, MAY_LEAVE,
					   variant->first_part + variant->part_count - 1 };
	const struct function *function = table->parts.items[summary.last_part].target.function;

	if (variant->part_count == 1)
		summary.enters = function->number;
	if (variant->leaving.transfer.kind == TRANSFER_NONE && !variant->leaving.awaits_slot &&
	    block->insn_count > 1)
		summary.stays_in = function->number;
	must_push(&table->summaries, summary);
}

void call_variants_make(struct call_variant_table *table, const struct chunk *chunk,
			const struct call_tree *tree)
{
	table->variants.count = table->summaries.count = table->parts.count =
		table->inline_parts.count = 0;
	table->codes.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		must_push(&table->codes, split_code(tree, &chunk->codes[i].block));
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		const struct code_split *split =
			&table->codes.items[chunk->variants[i].code - chunk->codes];
		struct call_variant variant = { split->leaving, table->parts.count, 0 };

		for (uint32_t first = 0; first < block.insn_count; variant.part_count++)
			first = add_part(table, tree, &block, split, first);
		must_push(&table->variants, variant);
		add_summary(table, &block, &variant);
	}
}

void call_variants_free(struct call_variant_table *table)
{
	vector_free(&table->codes);
	vector_free(&table->variants);
	vector_free(&table->summaries);
	vector_free(&table->parts);
	vector_free(&table->inline_parts);
}
