#include "tools/analysis/calls/variants.h"

#include "support/trace/block.h"

struct call_target call_target_of(struct names *names, struct code_origin origin)
{
	const struct function *function = names_function(names, origin);

	return (struct call_target){ function, origin,
				     function->symbol &&
					     function->symbol->address == origin.address,
				     function->symbol ? function->symbol->stub : STUB_NONE };
}

static bool same_inlining(const struct call_tree *tree, struct code_origin a, struct code_origin b)
{
	const struct function *first[MAX_INLINE_DEPTH], *second[MAX_INLINE_DEPTH];
	size_t count;

	if (!tree->inlines)
		return true;
	count = names_inlined(tree->names, a, first);
	return count == names_inlined(tree->names, b, second) &&
	       memcmp(first, second, count * sizeof(const struct function *)) == 0;
}

/* Adds the part that starts at instruction `first`, and returns the instruction after it. */
static uint32_t add_part(struct call_variant_table *table, const struct call_tree *tree,
			 const struct trace_block *block, struct code_origin origin, uint32_t first)
{
	struct function_part part = {
		.target = call_target_of(tree->names, origin_plus(origin, first)),
		.first_inline_part = table->inline_parts.count,
	};
	bool goes_on = true;

	for (uint32_t end = first + 1; goes_on; end++) {
		struct inline_part inline_part = { .origin = origin_plus(origin, first) };
		struct code_origin next = origin_plus(origin, end);

		goes_on = end < block->insn_count &&
			  names_function(tree->names, next) == part.target.function;
		if (goes_on && same_inlining(tree, inline_part.origin, next))
			continue;
		inline_part.cost = trace_block_totals(block, first, end);
		must_push(&table->inline_parts, inline_part);
		part.cycles += totals_cycles(&inline_part.cost);
		part.inline_part_count++;
		first = end;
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
	table->exits.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;

		must_push(&table->exits, block_exit_of(block, names_origin(tree->names, block)));
	}
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct code_origin origin = names_origin(tree->names, &block);
		struct call_variant variant = {
			table->exits.items[chunk->variants[i].code - chunk->codes],
			table->parts.count, 0
		};

		for (uint32_t first = 0; first < block.insn_count; variant.part_count++)
			first = add_part(table, tree, &block, origin, first);
		must_push(&table->variants, variant);
		add_summary(table, &block, &variant);
	}
}

void call_variants_free(struct call_variant_table *table)
{
	vector_free(&table->exits);
	vector_free(&table->variants);
	vector_free(&table->summaries);
	vector_free(&table->parts);
	vector_free(&table->inline_parts);
}
