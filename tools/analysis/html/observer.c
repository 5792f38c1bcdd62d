/*
 * Counts a replay into a breakdown (breakdown.h), by the rules and keys of a query. Runs of a
 * variant (support/trace/chunk.h) are only counted, and multiplied into the rows later. A data
 * access finds its row in a cache. A block that runs on into the next interval, or from one
 * function into another, is taken an instruction at a time.
 */
#include "support/base/bits.h"
#include "support/trace/block.h"
#include "tools/analysis/html/breakdown.h"

enum { PENDING_COUNT = 1 << 16, LOOKUP_COUNT = 1 << 13 };

/* Marks the ADDRESS_GROUP of a fetch, so that its row holds no data access. */
#define FETCHED (INT64_C(1) << 32)

/*
 * A stamp is a slot in its lower half and an epoch in its upper. The epoch rises when rows are
 * renumbered or addresses change their meaning, so a cached row is right while its stamp is.
 */
typedef uint64_t row_stamp;

struct insn_keys {
	row_stamp stamp;
	uint32_t code_row, fetch_row, context;
	uint32_t address;
	int64_t function, line, place, object;
};

struct data_site {
	uint8_t bits; /* enum access_bits */
	uint8_t insn;
	uint16_t first_charge, end_charge;
};

struct variant_entry {
	uint32_t first_site, flags;
	uint32_t fetches, imisses, dmisses;
	uint32_t code;
	bool has_two_functions;
	const struct charge *charges;
};

struct code_entry {
	uint32_t first_insn; /* in `insns`, plus 1; or 0 until the code runs */
	bool has_two_functions;
};

struct pending_runs {
	uint32_t variant, slot, context, runs;
};

struct address_lookup {
	row_stamp stamp;
	uint32_t first, span, flags, row;
	struct version_guard guard;
};

struct context_costs {
	uint32_t slot;
	uint64_t cycles, fetches, imisses, dmisses;
};

/* What a core did last, which pays for a sleep. */
struct core_state {
	bool has_run;
	struct insn_keys last_insn;
	uint32_t last_code; /* plus 1, if `last_insn` is yet to be copied from it; or 0 */
	uint32_t context, actor;
};

struct observer {
	struct breakdown breakdown; /* first, for those who ask for the tracker */
	const struct replay *replay;
	const struct guest_state *guest;
	const uint32_t *contexts;
	bool has_addresses;

	struct actor actor;
	uint32_t actor_number, slot;
	uint64_t slot_start, slot_end, epoch;
	struct core_state *core;
	VECTOR(struct core_state) cores;

	/* Of the chunk: */
	VECTOR(struct variant_entry) variants;
	VECTOR(struct data_site) sites;
	VECTOR(struct code_entry) codes;
	VECTOR(struct insn_keys) insns;

	VECTOR(struct context_costs) context_costs;
	struct pending_runs pending[PENDING_COUNT];
	struct address_lookup by_address[LOOKUP_COUNT], by_site[LOOKUP_COUNT];
};

static row_stamp stamp_of(const struct observer *self, uint32_t slot)
{
	return self->epoch << 32 | slot;
}

static int64_t key_value(struct observer *self, enum key_id key, struct access *access)
{
	return all_keys[key].value(&self->breakdown.env, access);
}

/* Narrows the access's validity to the addresses that have the same place and object. */
static void locate(struct observer *self, struct access *access, int64_t *place, int64_t *object)
{
	access->validity[AXIS_ADDRESS] =
		(struct validity){ access->address, UINT32_MAX - access->address };
	*place = key_value(self, KEY_REGION, access) << 32;
	*place |= key_value(self, KEY_SECTION, access);
	*object = key_value(self, KEY_OBJECT, access);
}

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
			locate(self, &fetch, &keys.place, &keys.object);
		must_push(&self->insns, keys);
		fetch.origin = origin_plus(fetch.origin, 1);
	}
}

/* The keys are found when the code first runs, since they depend on what is mapped then. */
static struct insn_keys *insns_of(struct observer *self, uint32_t code)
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

/* `context` is 0 unless functions are known only by where they were called (key_env_traits). */
static void find_insn_rows(struct observer *self, struct insn_keys *insn, uint32_t slot,
			   uint32_t context)
{
	struct breakdown *breakdown = &self->breakdown;
	int64_t group = insn->address & UINT64_MAX << breakdown->cubes[CUBE_HEAT].group_bits;
	int64_t function =
		context ? context_numbered(self, context)->function->number : insn->function;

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

/* Counts the instructions from `first` up to `end`, without the addresses of their data. */
static void count_insns(struct observer *self, struct pending_runs runs, uint32_t first,
			uint32_t end)
{
	struct trace_block block = chunk_block(self->replay->chunk, runs.variant);
	struct insn_keys *insns = insns_of(self, self->variants.items[runs.variant].code);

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
		count_insns(self, *pending, 0, self->variants.items[pending->variant].fetches);
	pending->runs = 0;
}

static ALWAYS_INLINE void count_runs(struct observer *self, struct pending_runs runs)
{
	struct pending_runs *pending =
		&self->pending[(runs.variant +
				((self->actor_number + runs.context) * 0x9e3779b1U >> 16)) %
			       PENDING_COUNT];

	if (LIKELY(pending->variant == runs.variant && pending->slot == runs.slot &&
		   pending->context == runs.context && pending->runs)) {
		pending->runs += runs.runs;
		return;
	}
	flush_runs(self, pending);
	*pending = runs;
	insns_of(self, self->variants.items[runs.variant].code);
}

static void look_up(struct observer *self, uint32_t variant, const struct data_site *site,
		    uint32_t address, struct address_lookup *lookup)
{
	struct breakdown *breakdown = &self->breakdown;
	struct access access;
	const struct validity *validity = &access.validity[AXIS_ADDRESS];
	int64_t tuple[ADDRESS_WIDTH] = { self->slot };

	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	access.block = &self->replay->chunk->variants[variant].code->block;
	locate(self, &access, &tuple[ADDRESS_PLACE], &tuple[ADDRESS_OBJECT]);
	tuple[ADDRESS_GROUP] = (int64_t)validity_align(&access.validity[AXIS_ADDRESS], address,
						       breakdown->cubes[CUBE_HEAT].group_bits);
	*lookup = (struct address_lookup){
		/* An access that faults has no region, unlike others at its address. */
		.stamp = access.block->flags & BLOCK_DATA_FAULT ? 0 : stamp_of(self, self->slot),
		.first = address - (uint32_t)validity->down,
		.span = (uint32_t)(validity->down + validity->up),
		.flags = access.block->flags,
		.row = rows_find(&breakdown->address_rows, tuple),
		.guard = access.guard,
	};
}

static ALWAYS_INLINE bool lookup_holds(const struct address_lookup *lookup, row_stamp stamp,
				       uint32_t flags, uint32_t address)
{
	return lookup->stamp == stamp && address - lookup->first <= lookup->span &&
	       lookup->flags == flags && *lookup->guard.counter == lookup->guard.seen;
}

/*
 * The cache by address serves an instruction that walks over memory. Where several objects share a
 * group of addresses, the cache by instruction serves.
 */
static void count_addresses(struct observer *self, const struct block_batch *batch,
			    const struct batch_access *at, const struct batch_access *end)
{
	const uint32_t group_bits = self->breakdown.cubes[CUBE_HEAT].group_bits;
	const row_stamp stamp = stamp_of(self, self->slot);
	const uint32_t offset = self->actor_number * 0x9e3779b1U >> 16;

	for (; at < end; at++) {
		uint32_t variant = access_variant(batch, at), address = at->address;
		const struct variant_entry *summary = &self->variants.items[variant];
		const struct data_site *site =
			&self->sites.items[summary->first_site + access_number(at)];
		struct address_lookup *lookup =
			&self->by_address[(((uint64_t)address >> group_bits) + offset) %
					  LOOKUP_COUNT];
		uint64_t *counters;

		if (UNLIKELY(!lookup_holds(lookup, stamp, summary->flags, address))) {
			struct address_lookup *own =
				&self->by_site[(summary->code * 5 + site->insn + offset) %
					       LOOKUP_COUNT];

			if (!lookup_holds(own, stamp, summary->flags, address))
				look_up(self, variant, site, address, own);
			*lookup = *own;
		}
		counters = rows_counters(&self->breakdown.address_rows, lookup->row);
		count_accesses(counters, site->bits, 1);
		for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
			uint32_t counter = COUNTER_CHARGES + summary->charges[i].what;

			if (DATA_SIDE_COUNTERS >> counter & 1)
				counters[counter] += summary->charges[i].amount;
		}
	}
}

static void flush_context(struct observer *self, uint32_t context)
{
	struct context_costs *costs = &self->context_costs.items[context];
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
	struct context_costs *costs = &self->context_costs.items[context];

	if (UNLIKELY(costs->slot != self->slot)) {
		flush_context(self, context);
		costs->slot = self->slot;
	}
	return costs;
}

static void enter_slot(struct observer *self, uint64_t cycle)
{
	if (cycle >= self->slot_start && cycle < self->slot_end)
		return;
	self->slot = breakdown_slot(&self->breakdown, self->actor_number, cycle, &self->slot_end);
	self->slot_start = cycle;
}

static uint32_t naming_context(const struct observer *self, uint32_t step)
{
	return self->breakdown.env.names_by_entry ? self->contexts[step] : 0;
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
		count_insns(
			self,
			(struct pending_runs){ variant, self->slot, naming_context(self, step), 1 },
			i, i + 1);
		if (self->has_addresses && block.accesses[i]) {
			count_addresses(self, batch, access, access + 1);
			access++;
		}
		cycle += count_insn_in_context(self, &block, i, self->contexts[step]);
	}
}

/* Returns the first step that needs count_step_slowly, or the end. */
static uint32_t count_contexts(struct observer *self, const struct block_batch *batch,
			       struct step_range range)
{
	for (uint32_t i = range.first; i < range.end; i++) {
		const struct variant_entry *summary = &self->variants.items[batch->variants[i]];
		struct context_costs *costs;

		if (UNLIKELY(summary->has_two_functions || batch->cycles[i + 1] > self->slot_end))
			return i;
		costs = costs_of(self, self->contexts[i]);
		costs->cycles += batch->cycles[i + 1] - batch->cycles[i];
		costs->fetches += summary->fetches;
		costs->imisses += summary->imisses;
		costs->dmisses += summary->dmisses;
	}
	return range.end;
}

static void count_steps_quickly(struct observer *self, const struct block_batch *batch,
				struct step_range range)
{
	if (batch_is_whole(batch, range) && !self->breakdown.env.names_by_entry)
		for (uint32_t i = 0; i < batch->distinct_count; i++)
			count_runs(self,
				   (struct pending_runs){ batch->distinct[i].variant, self->slot, 0,
							  batch->distinct[i].runs });
	else
		for (uint32_t i = range.first; i < range.end; i++)
			count_runs(self, (struct pending_runs){ batch->variants[i], self->slot,
								naming_context(self, i), 1 });
	if (self->has_addresses)
		count_addresses(self, batch, batch_accesses(batch, range.first),
				batch_accesses(batch, range.end));
}

static void take_actor(struct observer *self, uint32_t number)
{
	self->actor_number = number;
	self->actor = *(const struct actor *)intern_data(&self->breakdown.actors, number);
	self->slot_end = 0;
}

static void follow_actor(struct observer *self)
{
	const struct actor now = { self->guest->task, self->guest->handler,
				   (uint32_t)key_value(self, KEY_CPU, NULL) };

	if (!self->breakdown.actors.count || memcmp(&now, &self->actor, sizeof(now)) != 0)
		take_actor(self, must_intern(&self->breakdown.actors, &now, sizeof(now)));
	self->core = must_at(&self->cores, now.cpu);
}

static void drain(struct observer *self)
{
	breakdown_drain(&self->breakdown);
	self->epoch++;
}

static uint32_t see_steps(void *observer, const struct block_batch *batch, struct step_range range)
{
	struct observer *self = observer;
	uint64_t start = batch->cycles[range.first], end = batch->cycles[range.end];

	if (breakdown_is_full(&self->breakdown))
		drain(self);
	follow_actor(self);
	must_extend(&self->context_costs, tree_size(calls_tree(self->breakdown.env.calls)));
	slices_add(&self->breakdown.slices,
		   (struct slice){ start, end, end - start, self->actor_number, false });
	while (range.first < range.end) {
		uint32_t stop;

		enter_slot(self, batch->cycles[range.first]);
		stop = count_contexts(self, batch, range);
		count_steps_quickly(self, batch, (struct step_range){ range.first, stop });
		if (stop < range.end)
			count_step_slowly(self, batch, stop);
		range.first = stop + 1;
	}
	self->core->has_run = true;
	self->core->last_code = self->variants.items[batch->variants[range.end - 1]].code + 1;
	self->core->context = self->contexts[range.end - 1];
	self->core->actor = self->actor_number;
	return range.end;
}

static void keep_last_insn(struct observer *self, struct core_state *core)
{
	uint32_t code = core->last_code - 1;

	if (core->last_code)
		core->last_insn =
			insns_of(self, code)[self->replay->chunk->codes[code].block.insn_count - 1];
	core->last_code = 0;
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct observer *self, uint64_t start, uint64_t end)
{
	struct core_state *core = must_at(&self->cores, key_value(self, KEY_CPU, NULL));

	if (!core->has_run || start == end)
		return;
	keep_last_insn(self, core);
	take_actor(self, core->actor);
	slices_add(&self->breakdown.slices,
		   (struct slice){ start, end, end - start, core->actor, true });
	for (uint64_t part; start < end; start += part) {
		enter_slot(self, start);
		part = min_u64(end, self->slot_end) - start;
		renew_insn(self, &core->last_insn, self->slot,
			   self->breakdown.env.names_by_entry ? core->context : 0);
		charge_insn(self, &core->last_insn, COUNTER_IDLE, part, false);
		costs_of(self, core->context)->cycles += part;
	}
}

static void see_event(void *observer, const struct trace_event *event)
{
	struct observer *self = observer;

	if (event->kind == TRACE_MAP)
		self->epoch++;
	if (event->kind == TRACE_IDLE)
		count_sleep(self, self->replay->cycle - trace_idle_cycles(event),
			    self->replay->cycle);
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
		.has_two_functions = self->codes.items[code].has_two_functions,
		.charges = block.charges,
	};
	uint16_t charge = 0;

	for (uint32_t insn = 0; insn < block.insn_count; insn++) {
		struct data_site site = { block.accesses[insn], (uint8_t)insn, charge, charge };

		for (; charge < block.charge_count && block.charges[charge].insn == insn;
		     charge++) {
			const struct charge *at = &block.charges[charge];

			summary.imisses +=
				at->what == CAUSE_COUNT + EVENT_COUNTER_IMISS ? at->amount : 0;
			summary.dmisses +=
				at->what == CAUSE_COUNT + EVENT_COUNTER_DMISS ? at->amount : 0;
			if (charge_is_for_data(at, &block))
				site.end_charge = charge + 1;
		}
		if (site.bits)
			must_push(&self->sites, site);
	}
	must_push(&self->variants, summary);
}

static void begin_chunk(void *observer, const struct chunk *chunk)
{
	struct observer *self = observer;
	struct names *names = self->breakdown.env.names;

	breakdown_reach(&self->breakdown, self->replay->cycle + chunk->instructions);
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
	for (size_t i = 0; i < PENDING_COUNT; i++)
		flush_runs(self, &self->pending[i]);
	for (size_t i = 0; i < self->cores.count; i++)
		keep_last_insn(self, &self->cores.items[i]);
}

static void finish(void *observer)
{
	struct observer *self = observer;

	for (uint32_t i = 0; i < self->context_costs.count; i++)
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
	vector_free(&self->cores);
	vector_free(&self->variants);
	vector_free(&self->sites);
	vector_free(&self->codes);
	vector_free(&self->insns);
	vector_free(&self->context_costs);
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
