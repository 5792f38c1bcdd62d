/* The observer's counts of instructions: by function and line, and as fetches by address. */
#include "support/trace/block.h"
#include "tools/analysis/html/observer.h"

/* Marks the ADDRESS_GROUP of a fetch, so that its row holds no data access. */
#define FETCHED (INT64_C(1) << 32)

static void add_insn_keys(struct observer *self, const struct trace_block *block)
{
	struct names *names = self->breakdown.env.names;
	struct access fetch = { .bits = ACCESS_INSN, .block = block };

	fetch.origin = names_origin(names, block);
	for (; fetch.insn < block->insn_count; fetch.insn++) {
		struct insn_keys keys = { .address = block->pc + 4 * fetch.insn };

		fetch.address = fetch.pc = keys.address;
		keys.function = names_function(names, fetch.origin)->number;
		keys.line = key_value(self, KEY_LINE, &fetch);
		if (self->has_addresses)
			observer_locate(self, &fetch, &keys.place, &keys.object);
		must_push(&self->insns, keys);
		fetch.origin = origin_plus(fetch.origin, 1);
	}
}

struct insn_keys *observer_insns(struct observer *self, uint32_t code)
{
	struct code_entry *entry = &self->codes.items[code];

	if (UNLIKELY(!entry->first_insn)) {
		entry->first_insn = (uint32_t)self->insns.count + 1;
		add_insn_keys(self, &self->replay->chunk->codes[code].block);
	}
	return &self->insns.items[entry->first_insn - 1];
}

static const struct context *context_numbered(const struct observer *self, uint32_t number)
{
	return tree_context(calls_tree(self->breakdown.env.calls), number);
}

static void find_insn_rows(struct observer *self, struct insn_keys *insn, uint32_t slot,
			   uint32_t context)
{
	struct breakdown *breakdown = &self->breakdown;
	int64_t group = insn->address & UINT64_MAX << breakdown->cubes[CUBE_HEAT].group_bits;
	bool is_entered =
		context && !names_function_numbered(breakdown->env.names, insn->function)->symbol;
	int64_t function =
		is_entered ? context_numbered(self, context)->function->number : insn->function;

	insn->stamp = stamp_of(self, slot);
	insn->context = context;
	insn->code_row =
		rows_find(&breakdown->code_rows, (int64_t[]){ slot, function, insn->line });
	if (self->has_addresses)
		insn->fetch_row =
			rows_find(&breakdown->address_rows,
				  (int64_t[]){ slot, group | FETCHED, insn->place, insn->object });
}

static ALWAYS_INLINE void renew_insn(struct observer *self, struct insn_keys *insn, uint32_t slot,
				     uint32_t context)
{
	if (insn->stamp != stamp_of(self, slot) || insn->context != context)
		find_insn_rows(self, insn, slot, context);
}

static ALWAYS_INLINE void charge_insn(struct observer *self, const struct insn_keys *insn,
				      uint32_t counter, uint64_t amount, bool is_for_data)
{
	rows_counters(&self->breakdown.code_rows, insn->code_row)[counter] += amount;
	if (self->has_addresses && !is_for_data)
		rows_counters(&self->breakdown.address_rows, insn->fetch_row)[counter] += amount;
}

void observer_count_insns(struct observer *self, struct pending_runs runs, uint32_t first,
			  uint32_t end)
{
	struct trace_block block = chunk_block(self->replay->chunk, runs.variant);
	struct insn_keys *insns = observer_insns(self, self->variants.items[runs.variant].code);

	for (uint32_t i = first; i < end; i++) {
		renew_insn(self, &insns[i], runs.slot, runs.context);
		charge_insn(self, &insns[i], COUNTER_FETCHES, runs.runs, false);
		if (block.accesses[i])
			count_accesses(rows_counters(&self->breakdown.code_rows, insns[i].code_row),
				       block.accesses[i], runs.runs);
	}
	for (const struct charge *at = block.charges; at < block.charges + block.charge_count; at++)
		if (at->insn >= first && at->insn < end)
			charge_insn(self, &insns[at->insn], COUNTER_CHARGES + at->what,
				    (uint64_t)runs.runs * at->amount,
				    charge_is_for_data(at, &block));
}

static void flush_runs(struct observer *self, struct pending_runs *pending)
{
	if (pending->runs)
		observer_count_insns(self, *pending, 0,
				     self->variants.items[pending->variant].fetches);
	pending->runs = 0;
}

static ALWAYS_INLINE void count_runs(struct observer *self, struct pending_runs runs)
{
	struct pending_runs *pending =
		&self->pending[(runs.variant +
				((self->core->actor_number + runs.context) * 0x9e3779b1U >> 16)) %
			       PENDING_COUNT];

	if (LIKELY(pending->variant == runs.variant && pending->slot == runs.slot &&
		   pending->context == runs.context && pending->runs)) {
		pending->runs += runs.runs;
		return;
	}
	flush_runs(self, pending);
	*pending = runs;
	observer_insns(self, self->variants.items[runs.variant].code);
}

void observer_count_code(struct observer *self, const struct block_batch *batch,
			 struct step_range range)
{
	if (batch_is_whole(batch, range) && !self->breakdown.env.names_by_entry)
		for (uint32_t i = 0; i < batch->distinct_count; i++)
			count_runs(self, (struct pending_runs){ batch->distinct[i].variant,
								self->core->slot, 0,
								batch->distinct[i].runs });
	else
		for (uint32_t i = range.first; i < range.end; i++)
			count_runs(self, (struct pending_runs){
						 batch->variants[i], self->core->slot,
						 naming_context(self, self->contexts[i]), 1 });
}

void observer_count_idle(struct observer *self, struct insn_keys *insn, uint32_t context,
			 uint64_t cycles)
{
	renew_insn(self, insn, self->core->slot, naming_context(self, context));
	charge_insn(self, insn, COUNTER_IDLE, cycles, false);
}

void observer_flush_code(struct observer *self)
{
	for (size_t i = 0; i < PENDING_COUNT; i++)
		flush_runs(self, &self->pending[i]);
}
