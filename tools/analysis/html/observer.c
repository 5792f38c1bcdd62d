/* The observer as a tracker: it follows the actor and the slot, and counts calling contexts. */
#include "tools/analysis/html/observer.h"
#include "support/base/bits.h"
#include "support/trace/block.h"

static void flush_context(struct observer *self, uint32_t context)
{
	struct context_costs *costs = &self->core->context_costs.items[context];
	const uint64_t added[] = { costs->cycles, costs->fetches, costs->imisses, costs->dmisses };
	uint64_t *values;

	if (!costs->cycles)
		return;
	values = cube_at(&self->breakdown.cubes[CUBE_CONTEXTS],
			 breakdown_position(&self->breakdown, costs->slot, context));
	for (size_t i = 0; i < ARRAY_LENGTH(added); i++)
		values[i] += added[i];
	*costs = (struct context_costs){ 0 };
}

static ALWAYS_INLINE struct context_costs *costs_of(struct observer *self, uint32_t context)
{
	struct context_costs *costs = &self->core->context_costs.items[context];

	if (UNLIKELY(costs->slot != self->core->slot)) {
		flush_context(self, context);
		costs->slot = self->core->slot;
	}
	return costs;
}

static void enter_slot(struct observer *self, uint64_t cycle)
{
	if (cycle >= self->core->slot_start && cycle < self->core->slot_end)
		return;
	self->core->slot = breakdown_slot(&self->breakdown, self->core->actor_number, cycle,
					  &self->core->slot_end);
	self->core->slot_start = cycle;
}

/* Returns the instruction's cycles. */
static uint64_t count_insn_in_context(struct observer *self, const struct trace_block *block,
				      uint32_t insn, uint32_t context)
{
	struct names *names = self->breakdown.env.names;
	const struct function *function =
		names_function(names, origin_plus(names_origin(names, block), insn));
	struct context_costs *costs = costs_of(
		self, tree_context_of(calls_tree(self->breakdown.env.calls), context, function));
	uint64_t cycles = 1;

	for (const struct charge *at = block->charges; at < block->charges + block->charge_count;
	     at++) {
		uint64_t amount = at->insn == insn ? at->amount : 0;

		cycles += at->what < CAUSE_COUNT ? amount : 0;
		costs->imisses += at->what == CAUSE_COUNT + EVENT_COUNTER_IMISS ? amount : 0;
		costs->dmisses += at->what == CAUSE_COUNT + EVENT_COUNTER_DMISS ? amount : 0;
	}
	costs->fetches++;
	costs->cycles += cycles;
	return cycles;
}

static void count_step_slowly(struct observer *self, const struct block_batch *batch, uint32_t step)
{
	uint32_t variant = batch->variants[step];
	struct trace_block block = chunk_block(self->replay->chunk, variant);
	const struct batch_access *access = batch_accesses(batch, step);
	uint64_t cycle = batch->cycles[step];

	for (uint32_t i = 0; i < block.insn_count; i++) {
		enter_slot(self, cycle);
		observer_count_insns(
			self,
			(struct pending_runs){ variant, self->core->slot,
					       naming_context(self, self->contexts[step]), 1 },
			i, i + 1);
		if (self->has_addresses && block.accesses[i]) {
			observer_count_data(self, batch, access, access + 1);
			access++;
		}
		cycle += count_insn_in_context(self, &block, i, self->contexts[step]);
	}
}

static uint64_t packed_field(uint64_t packed, uint32_t number)
{
	return packed >> number * PACKED_BITS & ((1U << PACKED_BITS) - 1);
}

/*
 * Returns the first step that needs count_step_slowly, or the end. The steps are first cut where
 * the context changes, without a branch, and each part is then counted at once.
 */
static uint32_t count_contexts(struct observer *self, const struct block_batch *batch,
			       struct step_range range)
{
	const struct variant_entry *summaries = self->variants.items;
	const uint32_t *contexts = self->contexts;
	uint32_t starts[BATCH_STEPS + 1], context = UINT32_MAX, step = range.first;
	uint64_t sums[BATCH_STEPS + 1], sum = 0;
	size_t count = 0;

	while (range.end > step && batch->cycles[range.end] > self->core->slot_end)
		range.end--;
	for (; step < range.end && summaries[batch->variants[step]].packed_counts; step++) {
		starts[count] = step;
		sums[count] = sum;
		count += contexts[step] != context;
		context = contexts[step];
		sum += summaries[batch->variants[step]].packed_counts;
	}
	starts[count] = step;
	sums[count] = sum;
	for (size_t i = 0; i < count; i++) {
		struct context_costs *costs = costs_of(self, contexts[starts[i]]);

		costs->cycles += batch->cycles[starts[i + 1]] - batch->cycles[starts[i]];
		costs->fetches += packed_field(sums[i + 1] - sums[i], 0);
		costs->imisses += packed_field(sums[i + 1] - sums[i], 1);
		costs->dmisses += packed_field(sums[i + 1] - sums[i], 2);
	}
	return step;
}

static void follow_core(struct observer *self)
{
	self->core = &self->cores[key_value(self, KEY_CPU, NULL)];
}

static void follow_actor(struct observer *self)
{
	struct core_state *core = self->core;
	const struct actor now = { self->guest->task, self->guest->handler,
				   (uint32_t)(core - self->cores) };

	if (core->has_run && memcmp(&now, &core->actor, sizeof(now)) == 0)
		return;
	core->has_run = true;
	core->actor = now;
	core->actor_number = must_intern(&self->breakdown.actors, &now, sizeof(now));
	core->slot_end = 0;
}

static void drain(struct observer *self)
{
	observer_flush_data(self);
	breakdown_drain(&self->breakdown);
	self->epoch++;
}

static uint32_t see_steps(void *observer, const struct block_batch *batch, struct step_range range)
{
	struct observer *self = observer;
	uint64_t start = batch->cycles[range.first], end = batch->cycles[range.end];

	if (breakdown_is_full(&self->breakdown))
		drain(self);
	follow_core(self);
	follow_actor(self);
	must_extend(&self->core->context_costs, tree_size(calls_tree(self->breakdown.env.calls)));
	slices_add(&self->breakdown.slices,
		   (struct slice){ start, end, end - start, self->core->actor_number, false });
	while (range.first < range.end) {
		uint32_t stop;

		enter_slot(self, batch->cycles[range.first]);
		stop = count_contexts(self, batch, range);
		observer_count_code(self, batch, (struct step_range){ range.first, stop });
		if (self->has_addresses)
			observer_count_data(self, batch, batch_accesses(batch, range.first),
					    batch_accesses(batch, stop));
		if (stop < range.end)
			count_step_slowly(self, batch, stop);
		range.first = stop + 1;
	}
	self->core->last_code = self->variants.items[batch->variants[range.end - 1]].code + 1;
	self->core->context = self->contexts[range.end - 1];
	return range.end;
}

static void keep_last_insn(struct observer *self, struct core_state *core)
{
	uint32_t code = core->last_code - 1;

	if (!core->last_code)
		return;
	core->last_block = self->replay->chunk->codes[code].block;
	core->last_insn = observer_insns(self, code)[core->last_block.insn_count - 1];
	core->last_code = 0;
}

/* As in a query, a sleep's place is found when it ends: other cores may have told more by then. */
static void locate_sleep(struct observer *self, struct core_state *core)
{
	struct insn_keys *insn = &core->last_insn;
	struct access fetch = { .address = insn->address,
				.bits = ACCESS_INSN,
				.insn = core->last_block.insn_count - 1,
				.block = &core->last_block };

	observer_locate(self, &fetch, &insn->place, &insn->object);
	insn->stamp = 0;
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct observer *self, uint64_t start, uint64_t end)
{
	struct core_state *core = self->core;

	if (!core->has_run || start == end)
		return;
	keep_last_insn(self, core);
	if (self->has_addresses)
		locate_sleep(self, core);
	slices_add(&self->breakdown.slices,
		   (struct slice){ start, end, end - start, core->actor_number, true });
	for (uint64_t part; start < end; start += part) {
		enter_slot(self, start);
		part = min_u64(end, self->core->slot_end) - start;
		observer_count_idle(self, &core->last_insn, core->context, part);
		costs_of(self, core->context)->cycles += part;
	}
}

static void see_event(void *observer, const struct trace_event *event)
{
	struct observer *self = observer;

	if (event->kind == TRACE_MAP)
		self->epoch++;
	if (event->kind != TRACE_IDLE)
		return;
	follow_core(self);
	count_sleep(self, self->replay->cycle - trace_idle_cycles(event), self->replay->cycle);
}

static void summarize(struct observer *self, const struct chunk *chunk, uint32_t variant)
{
	struct trace_block block = chunk_block(chunk, variant);
	uint32_t code = (uint32_t)(chunk->variants[variant].code - chunk->codes);
	struct variant_entry summary = {
		.first_site = (uint32_t)self->sites.count,
		.flags = block.flags,
		.fetches = block.insn_count,
		.code = code,
		.charges = block.charges,
	};
	uint64_t imisses = 0, dmisses = 0;
	uint16_t charge = 0;

	for (uint32_t insn = 0; insn < block.insn_count; insn++) {
		struct data_site site = {
			{ { 0 } }, block.accesses[insn], (uint8_t)insn, charge, charge
		};

		for (; charge < block.charge_count && block.charges[charge].insn == insn;
		     charge++) {
			const struct charge *at = &block.charges[charge];

			imisses += at->what == CAUSE_COUNT + EVENT_COUNTER_IMISS ? at->amount : 0;
			dmisses += at->what == CAUSE_COUNT + EVENT_COUNTER_DMISS ? at->amount : 0;
			if (charge_is_for_data(at, &block))
				site.end_charge = charge + 1;
		}
		if (!site.bits)
			continue;
		observer_tally_site(&site, block.charges);
		must_push(&self->sites, site);
	}
	if (!self->codes.items[code].has_two_functions && max_u64(imisses, dmisses) <= MOST_PACKED)
		summary.packed_counts =
			block.insn_count | imisses << PACKED_BITS | dmisses << 2 * PACKED_BITS;
	must_push(&self->variants, summary);
}

static void begin_chunk(void *observer, const struct chunk *chunk)
{
	struct observer *self = observer;
	struct names *names = self->breakdown.env.names;

	breakdown_reach(&self->breakdown,
			self->replay->cycle +
				chunk->instructions / self->replay->context->core_count);
	self->epoch++;
	self->variants.count = self->sites.count = self->codes.count = self->insns.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;
		struct code_origin first = names_origin(names, block);
		struct code_origin last = origin_plus(first, block->insn_count - 1);

		must_push(&self->codes,
			  (struct code_entry){ .has_two_functions = names_function(names, first) !=
								    names_function(names, last) });
	}
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		summarize(self, chunk, i);
}

static void end_chunk(void *observer, const struct chunk *chunk)
{
	struct observer *self = observer;

	(void)chunk;
	observer_flush_code(self);
	for (size_t i = 0; i < MAX_CORES; i++)
		keep_last_insn(self, &self->cores[i]);
}

static void finish(void *observer)
{
	struct observer *self = observer;

	for (self->core = self->cores; self->core < self->cores + MAX_CORES; self->core++)
		for (uint32_t i = 0; i < self->core->context_costs.count; i++)
			flush_context(self, i);
	drain(self);
	key_env_add_unused_names(&self->breakdown.env);
}

static bool open_observer(void *observer, struct replay *replay, struct error *err)
{
	struct observer *self = observer;
	struct key_env *env = &self->breakdown.env;
	uint32_t traits;

	breakdown_init(&self->breakdown);
	self->replay = replay;
	self->has_addresses = reader_has_addresses(replay->recording->reader);
	*env = (struct key_env){ .request = &self->breakdown.request,
				 .recording = replay->recording,
				 .replay = replay,
				 .dictionaries = self->breakdown.dictionaries,
				 .keys = KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_LINE) |
					 KEY_BIT(KEY_CONTEXT) | KEY_BIT(KEY_TASK) };
	if (self->has_addresses)
		env->keys |= KEY_BIT(KEY_OBJECT) | KEY_BIT(KEY_REGION) | KEY_BIT(KEY_SECTION);
	if (!key_env_traits(env, KEY_FUNCTION, &traits, err) || !key_env_open(env, err))
		return false;
	self->guest = guest_state(env->guest);
	self->contexts = calls_contexts(env->calls);

	/* A tracker's own observer is fixed, and cannot ask for addresses only where there are any.
	 */
	return replay_observe(
		replay, &(struct replay_observer){ .needs_addresses = self->has_addresses }, err);
}

static void close_observer(void *observer)
{
	struct observer *self = observer;

	breakdown_free(&self->breakdown);
	vector_free(&self->variants);
	vector_free(&self->sites);
	vector_free(&self->codes);
	vector_free(&self->insns);
	for (size_t i = 0; i < MAX_CORES; i++)
		vector_free(&self->cores[i].context_costs);
}

const struct tracker_type breakdown_tracker = {
	sizeof(struct observer),
	open_observer,
	close_observer,
	{ .begin_chunk = begin_chunk,
	  .steps = see_steps,
	  .event = see_event,
	  .end_chunk = end_chunk,
	  .finish = finish },
};
