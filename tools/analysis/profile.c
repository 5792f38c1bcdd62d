#include "tools/analysis/profile.h"

#include <stdlib.h>

#include "support/recording/block.h"
#include "tools/analysis/block_exit.h"
#include "tools/analysis/call_stacks.h"

/* The instructions of a variant that lie in one function. Nearly always that is all of them. */
struct piece {
	struct code_place place;
	uint32_t first, end;
	uint64_t cycles;
};

/* What the replay needs to know of a variant, worked out once for each chunk. */
struct plan {
	uint64_t runs;
	struct block_exit leaving;
	uint32_t first_piece, piece_count;
	uint32_t flags;
};

struct replay {
	struct functions *functions;
	struct call_stacks stacks;
	struct block_exit pending; /* the transfer whose target has not run yet */
	struct function *latest;   /* of the last instruction */
	uint32_t latest_flags;
	struct bytes plans, pieces;
};

static struct plan *plans_of(const struct replay *replay)
{
	return (void *)replay->plans.data;
}

static const struct piece *pieces_of(const struct replay *replay, const struct plan *plan)
{
	return (const struct piece *)(void *)replay->pieces.data + plan->first_piece;
}

static bool plan_variant(struct replay *replay, const struct trace_block *block)
{
	struct plan plan = { .leaving = block_exit_of(block),
			     .first_piece = (uint32_t)(replay->pieces.size / sizeof(struct piece)),
			     .flags = block->flags };
	struct piece piece = { .place = functions_locate(replay->functions, block->pc,
							 block->flags) };

	for (piece.end = 1; piece.end <= block->insn_count; piece.end++) {
		struct code_place next = { 0 };
		struct totals totals;

		if (!piece.place.function)
			return false;
		if (piece.end < block->insn_count)
			next = functions_locate(replay->functions, block->pc + 4 * piece.end,
						block->flags);
		if (next.function == piece.place.function)
			continue;
		totals = trace_block_totals(block, piece.first, piece.end);
		piece.cycles = totals_cycles(&totals);
		bytes_append(&replay->pieces, &piece, sizeof(piece));
		plan.piece_count++;
		piece.place = next;
		piece.first = piece.end;
	}
	bytes_append(&replay->plans, &plan, sizeof(plan));
	return !replay->plans.failed && !replay->pieces.failed;
}

static bool plan_chunk(struct replay *replay, const struct chunk *chunk)
{
	replay->plans.size = replay->pieces.size = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		functions_see_block(replay->functions, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);

		if (!plan_variant(replay, &block))
			return false;
	}
	return true;
}

static ALWAYS_INLINE void run_block(struct replay *replay, struct plan *plan)
{
	struct call_stacks *stacks = &replay->stacks;
	const struct piece *piece = pieces_of(replay, plan);
	const struct piece *last = piece + plan->piece_count - 1;
	struct transfer transfer = { TRANSFER_JUMP, 0 };

	if (UNLIKELY(replay->pending.awaits_slot)) {
		replay->pending.awaits_slot = false;
	} else {
		transfer = replay->pending.transfer;
		replay->pending = plan->leaving;
	}
	for (; piece <= last; piece++, transfer.kind = TRANSFER_JUMP) {
		if (transfer.kind != TRANSFER_JUMP ||
		    piece->place.function != stacks->running.current)
			call_stacks_follow(stacks, transfer, &piece->place);
		stacks->now += piece->cycles;
	}
	plan->runs++;
	replay->latest = last->place.function;
	replay->latest_flags = plan->flags;
}

/* A jump whose slot did not finish will run again. Any other has arrived at `epcr`. */
static void take_exception(struct replay *replay, uint32_t epcr)
{
	struct block_exit pending = replay->pending;
	enum transfer_kind kind = pending.transfer.kind;
	bool repeats = pending.awaits_slot || pending.pc == epcr;

	if (kind == TRANSFER_START || (kind != TRANSFER_JUMP && !repeats)) {
		uint32_t flags = kind == TRANSFER_RESUME ? BLOCK_IMMU : replay->latest_flags;
		struct code_place target = functions_locate(replay->functions, epcr, flags);

		call_stacks_follow(&replay->stacks, pending.transfer, &target);
	}
	call_stacks_interrupt(&replay->stacks, epcr);
	replay->pending = (struct block_exit){ .transfer.kind = TRANSFER_START };
}

static void take_event(struct replay *replay, const struct trace_event *event)
{
	if (event->kind == TRACE_EXCEPTION) {
		take_exception(replay, event->values[1]);
	} else if (event->kind == TRACE_IDLE && replay->latest) {
		replay->latest->self.cycles[CAUSE_IDLE] += trace_idle_cycles(event);
		replay->stacks.now += trace_idle_cycles(event);
	}
}

static void charge_functions(const struct replay *replay, const struct chunk *chunk)
{
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct plan *plan = &plans_of(replay)[i];
		const struct piece *piece = pieces_of(replay, plan);
		struct trace_block block = chunk_block(chunk, i);

		for (uint32_t left = plan->piece_count; left; left--, piece++) {
			struct totals totals = trace_block_totals(&block, piece->first, piece->end);

			totals_add(&piece->place.function->self, &totals, plan->runs);
		}
	}
}

static bool replay_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct replay *replay = self;
	struct chunk_step step;
	struct trace_event event;

	if (!plan_chunk(replay, chunk))
		return fail_no_memory(err);
	for (;;) {
		while (chunk_next_block(chunk, &step))
			run_block(replay, &plans_of(replay)[step.variant]);
		if (!chunk_next_event(chunk, &event))
			break;
		take_event(replay, &event);
	}
	charge_functions(replay, chunk);
	return !replay->stacks.out_of_memory || fail_no_memory(err);
}

static bool replay_recording(struct functions *functions, struct reader *reader, struct error *err)
{
	struct replay replay = { .functions = functions, .pending.transfer.kind = TRANSFER_START };
	bool done = reader_visit(reader, false, replay_chunk, &replay, err);

	call_stacks_finish(&replay.stacks);
	bytes_free(&replay.plans);
	bytes_free(&replay.pieces);
	return done;
}

static int compare_rows(const void *first, const void *second)
{
	const struct function *a = *(const struct function *const *)first;
	const struct function *b = *(const struct function *const *)second;
	uint64_t a_cycles = totals_cycles(&a->self);
	uint64_t b_cycles = totals_cycles(&b->self);

	if (a_cycles != b_cycles)
		return a_cycles < b_cycles ? 1 : -1;
	if (!a->symbol || !b->symbol)
		return !a->symbol - !b->symbol;
	return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

static bool list_rows(struct profile *profile, struct error *err)
{
	const struct functions *functions = &profile->functions;

	profile->rows = calloc(functions->count, sizeof(struct function *));
	if (!profile->rows)
		return fail_no_memory(err);
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *function = functions->all[i];

		if (function && function->self.instructions) {
			profile->rows[profile->row_count++] = function;
			totals_add(&profile->totals, &function->self, 1);
		}
	}
	qsort(profile->rows, profile->row_count, sizeof(struct function *), compare_rows);
	return true;
}

static void check_profile(struct profile *profile, const struct source *source)
{
	const struct totals *counted = reader_totals(source->reader);

	profile->complete = counted != NULL;
	if (counted && memcmp(counted, &profile->totals, sizeof(*counted)) != 0)
		report_warning(&source->reporter,
			       "the blocks in %s do not add up to the totals at its end",
			       source->name);
	if (profile->functions.count == 1)
		report_warning(&source->reporter,
			       "%s has no symbols; record an ELF file that is not stripped",
			       source->name);
}

bool profile_gather(struct profile *profile, struct source *source, struct error *err)
{
	*profile = (struct profile){ 0 };
	if (!source->reader)
		return fail(err,
			    "%s has or1ksim's records, without cycles or symbols; "
			    "record with 'sim --profile' or 'sim --mprofile'",
			    source->name);
	profile->timing_model = reader_context(source->reader)->timing_model;
	if (!source_load_image(source, err))
		return false;
	if (!functions_open(&profile->functions, source->image))
		return fail_no_memory(err);
	if (!replay_recording(&profile->functions, source->reader, err) || !list_rows(profile, err))
		return false;
	check_profile(profile, source);
	return true;
}

void profile_free(struct profile *profile)
{
	functions_close(&profile->functions);
	free(profile->rows);
}
