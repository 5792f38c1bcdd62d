#include "tools/analysis/calls/variants.h"

#include "support/trace/block.h"

static struct call_target target_of(struct names *names, struct code_origin origin, uint32_t pc)
{
	const struct function *function = names_function(names, origin);
	bool is_entry = function && function->symbol && function->symbol->address == origin.address;

	return (struct call_target){ function, pc, is_entry,
				     is_entry && strstr(function->name, "setjmp") };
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

/* Returns the first instruction after the piece. */
static uint32_t add_part(struct call_variants *plans, const struct call_tree *tree,
			 const struct trace_block *block, struct code_origin origin, uint32_t first)
{
	struct function_part part = {
		.target = target_of(tree->names, origin_plus(origin, first), block->pc + 4 * first),
		.first_inline_part = LIST_COUNT(struct inline_part, plans->inline_parts),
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
		bytes_append(&plans->inline_parts, &inline_part, sizeof(inline_part));
		part.cycles += totals_cycles(&inline_part.cost);
		part.inline_part_count++;
		first = end;
	}
	bytes_append(&plans->parts, &part, sizeof(part));
	return first;
}

/* A single instruction may be a delay slot, after which the jump before it takes effect. */
static void add_summary(struct call_variants *plans, const struct trace_block *block,
			const struct call_variant *variant)
{
	struct variant_summary summary = { ENTERS_SEVERAL, MAY_LEAVE,
					   variant->first_part + variant->part_count - 1 };
	const struct function *function =
		plans->parts.failed ? NULL
				    : call_variants_part(plans, summary.last_part)->target.function;

	if (function && variant->part_count == 1)
		summary.enters = function->number;
	if (function && variant->leaving.transfer.kind == TRANSFER_JUMP &&
	    !variant->leaving.awaits_slot && block->insn_count > 1)
		summary.stays_in = function->number;
	bytes_append(&plans->summaries, &summary, sizeof(summary));
}

bool call_variants_make(struct call_variants *plans, const struct chunk *chunk,
			const struct call_tree *tree)
{
	plans->plans.size = plans->summaries.size = plans->parts.size = plans->inline_parts.size =
		0;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct code_origin origin = names_origin(tree->names, &block);
		struct call_variant variant = { block_exit_of(&block, origin),
						LIST_COUNT(struct function_part, plans->parts), 0 };

		for (uint32_t first = 0; first < block.insn_count; variant.part_count++)
			first = add_part(plans, tree, &block, origin, first);
		bytes_append(&plans->plans, &variant, sizeof(variant));
		add_summary(plans, &block, &variant);
	}
	return !(plans->plans.failed || plans->summaries.failed || plans->parts.failed ||
		 plans->inline_parts.failed);
}

void call_variants_free(struct call_variants *plans)
{
	bytes_free(&plans->plans);
	bytes_free(&plans->summaries);
	bytes_free(&plans->parts);
	bytes_free(&plans->inline_parts);
}
