#include "tools/analysis/calls/plans.h"

#include "support/trace/block.h"

static struct code_place place_of(struct names *names, struct origin origin, uint32_t pc)
{
	const struct function *function = names_function(names, origin);
	bool is_entry = function && function->symbol && function->symbol->address == origin.address;

	return (struct code_place){ function, pc, is_entry,
				    is_entry && strstr(function->name, "setjmp") };
}

static bool same_inlining(const struct call_tree *tree, struct origin a, struct origin b)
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
static uint32_t plan_piece(struct call_plans *plans, const struct call_tree *tree,
			   const struct trace_block *block, struct origin origin, uint32_t first)
{
	struct piece piece = {
		.place = place_of(tree->names, origin_plus(origin, first), block->pc + 4 * first),
		.first_share = LIST_COUNT(struct share, plans->shares),
	};
	bool goes_on = true;

	for (uint32_t end = first + 1; goes_on; end++) {
		struct share share = { .origin = origin_plus(origin, first) };
		struct origin next = origin_plus(origin, end);

		goes_on = end < block->insn_count &&
			  names_function(tree->names, next) == piece.place.function;
		if (goes_on && same_inlining(tree, share.origin, next))
			continue;
		share.cost = trace_block_totals(block, first, end);
		bytes_append(&plans->shares, &share, sizeof(share));
		piece.cycles += totals_cycles(&share.cost);
		piece.share_count++;
		first = end;
	}
	bytes_append(&plans->pieces, &piece, sizeof(piece));
	return first;
}

/* A single instruction may be a delay slot, after which the jump before it takes effect. */
static void plan_passage(struct call_plans *plans, const struct trace_block *block,
			 const struct plan *plan)
{
	struct passage passage = { ENTERS_SEVERAL, MAY_LEAVE,
				   plan->first_piece + plan->piece_count - 1 };
	const struct function *function =
		plans->pieces.failed ? NULL
				     : call_plans_piece(plans, passage.last_piece)->place.function;

	if (function && plan->piece_count == 1)
		passage.enters = function->number;
	if (function && plan->leaving.transfer.kind == TRANSFER_JUMP &&
	    !plan->leaving.awaits_slot && block->insn_count > 1)
		passage.stays_in = function->number;
	bytes_append(&plans->passages, &passage, sizeof(passage));
}

bool call_plans_make(struct call_plans *plans, const struct chunk *chunk,
		     const struct call_tree *tree)
{
	plans->plans.size = plans->passages.size = plans->pieces.size = plans->shares.size = 0;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct origin origin = names_origin(tree->names, &block);
		struct plan plan = { block_exit_of(&block, origin),
				     LIST_COUNT(struct piece, plans->pieces), 0 };

		for (uint32_t first = 0; first < block.insn_count; plan.piece_count++)
			first = plan_piece(plans, tree, &block, origin, first);
		bytes_append(&plans->plans, &plan, sizeof(plan));
		plan_passage(plans, &block, &plan);
	}
	return !(plans->plans.failed || plans->passages.failed || plans->pieces.failed ||
		 plans->shares.failed);
}

void call_plans_free(struct call_plans *plans)
{
	bytes_free(&plans->plans);
	bytes_free(&plans->passages);
	bytes_free(&plans->pieces);
	bytes_free(&plans->shares);
}
