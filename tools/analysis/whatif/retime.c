#include "cpu/timing/responses.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/retime_cores.h"
#include "tools/analysis/whatif/retimer.h"

/* A memo that outgrows MOST_MEMO_BYTES starts afresh. */
enum { FIRST_ROOTS = 1 << 10, MOST_MEMO_BYTES = 12 << 20 };

void retimed_add(struct retimed *sum, const struct retimed *more, int sign)
{
	const uint64_t times = (uint64_t)sign;

	sum->instructions += times * more->instructions;
	sum->cycles += times * more->cycles;
	sum->waiting += times * more->waiting;
	sum->in_ticks += times * more->in_ticks;
	sum->snoops += times * more->snoops;
	for (uint32_t i = 0; i < MAX_CORES; i++)
		sum->worked[i] += times * more->worked[i];
	sum->drift += sign * more->drift;
	for (enum assumption i = 0; i < ASSUMPTION_COUNT; i++)
		sum->lateness[i] += sign * more->lateness[i];
	for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
		sum->misses[level] += times * more->misses[level];
		sum->waiting_misses[level] += times * more->waiting_misses[level];
	}
}

struct retimed retimed_from_totals(const struct totals *totals)
{
	const uint64_t *counts = totals->event_counts;

	return (struct retimed){
		.instructions = totals->instructions,
		.cycles = totals_cycles(totals),
		.misses = { counts[EVENT_COUNTER_IMISS], counts[EVENT_COUNTER_DMISS],
			    counts[EVENT_COUNTER_IL2_MISS] + counts[EVENT_COUNTER_DL2_MISS] },
	};
}

uint32_t retimer_intern_state(struct retimer *retimer, const struct pipeline *pipeline)
{
	return must_intern(&retimer->states, pipeline, timing_state_size(&retimer->setup.timing));
}

struct pipeline retimer_pipeline(const struct retimer *retimer)
{
	struct pipeline pipeline = { 0 };

	memcpy(&pipeline, intern_data(&retimer->states, retimer->state),
	       timing_state_size(&retimer->setup.timing));
	return pipeline;
}

static void start_memo(struct retimer *self, const struct pipeline *pipeline)
{
	intern_clear(&self->states);
	self->state = retimer_intern_state(self, pipeline);
	self->nodes.count = 0;
	must_extend(&self->nodes, 1); /* node 0 stands for none */
	free(self->roots);
	self->roots = must_calloc(FIRST_ROOTS, sizeof(*self->roots));
	self->root_mask = FIRST_ROOTS - 1;
	self->root_count = 0;
}

static void restart_memo(struct retimer *self)
{
	struct pipeline pipeline = retimer_pipeline(self);

	start_memo(self, &pipeline);
}

static void add_region(struct bus *bus, const struct recorded_region *region)
{
	const struct region timed = {
		.kind = region->kind == RECORDED_DEVICE ? REGION_DEVICE : REGION_RAM,
		.base = region->base,
		.size = region->size,
		.read_delay = region->read_delay,
		.write_delay = region->write_delay,
		.lacks_bursts = region->lacks_bursts,
	};

	if (bus->region_count < BUS_MAX_REGIONS)
		bus_add_region(bus, &timed);
}

struct retimer *retimer_create_core(const struct retimer_setup *setup,
				    const struct path_codes *codes)
{
	struct retimer *self = must_calloc(1, sizeof(*self));
	struct pipeline pipeline;

	self->setup = *setup;
	self->codes = codes;
	if (setup->extra_region)
		add_region(&self->bus, setup->extra_region);
	for (size_t i = 0; i < setup->context->region_count; i++)
		add_region(&self->bus, &setup->context->regions[i]);
	check_allocation(timed_memory_init(&self->memory, &self->setup.timing, &self->bus,
					   &(struct error){ 0 }));
	pipeline_reset(&self->setup.timing, &pipeline);
	start_memo(self, &pipeline);
	return self;
}

struct retimer *retimer_create(const struct retimer_setup *setup, const struct path_codes *codes)
{
	struct retimer *self;

	if (setup->context->core_count == 1)
		return retimer_create_core(setup, codes);
	self = must_calloc(1, sizeof(*self));
	self->cores = cores_create(setup, codes, false);
	if (hierarchy_exists(&setup->timing.hierarchy) && !setup->charge)
		self->perturbed = cores_create(setup, codes, true);
	return self;
}

void retimer_destroy(struct retimer *retimer)
{
	if (!retimer)
		return;
	if (retimer->cores)
		cores_destroy(retimer->cores);
	if (retimer->perturbed)
		cores_destroy(retimer->perturbed);
	timed_memory_free(&retimer->memory);
	intern_clear(&retimer->states);
	vector_free(&retimer->nodes);
	vector_free(&retimer->responses);
	vector_free(&retimer->trail);
	free(retimer->roots);
	free(retimer);
}

uint32_t retimer_lines_held(const struct retimer *retimer, enum cache_level level)
{
	const struct cache *cache =
		level == LEVEL_ICACHE ? &retimer->memory.icache : &retimer->memory.dcache;
	uint32_t held = 0;

	if (retimer->cores)
		return cores_lines_held(retimer->cores, level);
	for (uint32_t i = 0; level != LEVEL_L2 && i < cache->sets * cache->ways; i++)
		held += cache->lines[i] != CACHE_NO_LINE;
	return held;
}

/* The slot of the tree for this state and step, or the empty one where it belongs. */
static ALWAYS_INLINE struct memo_root *find_root(const struct retimer *self, uint32_t state,
						 uint32_t step)
{
	uint32_t slot = (state * 0x9e3779b1U + step * 0x85ebca6bU) >> 10;

	for (;; slot++) {
		struct memo_root *root = &self->roots[slot & self->root_mask];

		if (LIKELY(root->state == state && root->step == step) || !root->node)
			return root;
	}
}

static void grow_roots(struct retimer *self)
{
	struct memo_root *old = self->roots;
	uint32_t count = self->root_mask + 1;

	self->roots = must_calloc((size_t)2 * count, sizeof(*self->roots));
	self->root_mask = 2 * count - 1;
	for (uint32_t i = 0; i < count; i++)
		if (old[i].node)
			*find_root(self, old[i].state, old[i].step) = old[i];
	free(old);
}

/*
 * Merges the trail into a tree. Siblings stay in order of response, hits first, so a
 * walk on which all hits reads consecutive nodes. To put a node first, those above it are copied.
 */
static void add_trail(struct retimer *self, uint32_t *link)
{
	size_t linked_depth = 0;
	uint32_t at = *link;

	for (size_t depth = 0; at;) {
		struct memo_node *node = &self->nodes.items[at], *added = &self->trail.items[depth];

		if (node->kind == NODE_LEAF)
			return;
		if (node->response == added->response) {
			added->sibling = node->sibling;
			at++;
			depth++;
		} else if (node->response < added->response) {
			link = &node->sibling;
			linked_depth = depth;
			at = *link;
		} else {
			added->sibling = at;
			break;
		}
	}
	*link = (uint32_t)self->nodes.count;
	for (size_t i = linked_depth; i < self->trail.count; i++)
		must_push(&self->nodes, self->trail.items[i]);
	must_push(&self->nodes, (struct memo_node){ .links = { { NO_STEP, 0 }, { NO_STEP, 0 } } });
}

static size_t memo_bytes(const struct retimer *self)
{
	return self->states.bytes + self->nodes.count * sizeof(*self->nodes.items) +
	       self->root_mask * sizeof(*self->roots);
}

static ALWAYS_INLINE void add_misses(uint64_t *misses, const struct memo_node *leaf)
{
#pragma GCC unroll 3
	for (uint32_t level = 0; level < LEVEL_COUNT; level++)
		misses[level] +=
			leaf->misses >> level * LEAF_MISS_BITS & ((1U << LEAF_MISS_BITS) - 1);
}

static ALWAYS_INLINE void count_leaf(struct retimer *self, const struct memo_node *leaf,
				     uint32_t step)
{
	self->state = leaf->state;
	self->totals.instructions += leaf->instructions;
	self->totals.cycles += leaf->cycles;
	if (UNLIKELY(leaf->misses))
		add_misses(self->totals.misses, leaf);
	if (LIKELY(!(step & (STEP_WAITS | STEP_IN_TICK))))
		return;
	if (step & STEP_WAITS) {
		self->totals.waiting += leaf->cycles;
		add_misses(self->totals.waiting_misses, leaf);
	} else {
		self->totals.in_ticks += leaf->cycles;
	}
}

void retimer_count_leaf(struct retimer *retimer, const struct memo_node *leaf, uint32_t step)
{
	count_leaf(retimer, leaf, step);
}

static void learn(struct retimer *self, const uint32_t *step, size_t answered)
{
	struct memo_root *root = find_root(self, self->state, *step);

	retimer_run_model(self, step, answered);
	must_reserve(&self->responses, self->trail.count);
	if (!self->setup.charge) {
		self->root_count += !root->node;
		*root = (struct memo_root){ self->state, *step, root->node };
		add_trail(self, &root->node);
	}
	count_leaf(self, vector_last(&self->trail), *step);
	if (memo_bytes(self) > MOST_MEMO_BYTES)
		restart_memo(self);
	else if (self->root_count > self->root_mask / 3)
		grow_roots(self);
}

/* Runs a step, or the rest of one, that the memo does not have. Returns the next step. */
static const uint32_t *run_slowly(struct retimer *self, const uint32_t *step, size_t answered)
{
	const struct path_code *code = step_code(self->codes, *step);
	const uint32_t *operands = step + 1;
	struct pipeline pipeline;

	if (code->kind == CODE_BLOCK || code->kind == CODE_INTERRUPT) {
		learn(self, step, answered);
		return operands + code->operand_count;
	}
	pipeline = retimer_pipeline(self);
	if (code->kind == CODE_SLEEP) {
		uint64_t cycles = (uint64_t)operands[1] << 32 | operands[0];

		self->slept += cycles;
		pipeline_idle(&self->setup.timing, &pipeline, cycles);
	} else {
		const struct region *region = bus_find(&self->bus, operands[0]);

		if (region && region->kind != REGION_DEVICE)
			pipeline_share_bus(&self->setup.timing, &pipeline, region, operands[1]);
	}
	self->state = retimer_intern_state(self, &pipeline);
	return operands + code->operand_count;
}

static ALWAYS_INLINE uint32_t as_node_takes(const struct memo_node *node, uint32_t response)
{
	return response == OUTCOME_PROMOTED && node->is_silent ? OUTCOME_HIT : response;
}

uint32_t retimer_respond(struct retimer *retimer, const struct memo_node *node,
			 const uint32_t *operands)
{
	uint32_t paddr = node->kind == NODE_FETCH || node->kind == NODE_AT
				 ? node->operand
				 : operands[node->operand];

	retimer->memory.ahead = retimer->totals.cycles + retimer->slept;
	return as_node_takes(
		node, timed_memory_respond(&retimer->memory, (enum cache_request)node->request,
					   node->kind == NODE_CONTROL ? paddr & ~3U : paddr));
}

/*
 * The link to the step's tree, or NULL if there is no tree. Choosing by a branch, and not by an
 * index, lets the host run ahead into that tree.
 */
static ALWAYS_INLINE struct memo_link *follow_link(const struct retimer *self,
						   struct memo_link links[2], uint32_t step)
{
	struct memo_link *link;
	uint32_t root;

	if (links[0].step == step)
		return &links[0];
	if (LIKELY(links[1].step == step))
		return &links[1];
	root = find_root(self, self->state, step)->node;
	if (!root)
		return NULL;
	link = &links[links[0].step != NO_STEP];
	*link = (struct memo_link){ step, root };
	return link;
}

static ALWAYS_INLINE uint32_t respond_to_node(struct retimer *self, const struct memo_node *node,
					      const uint32_t *operands)
{
	if (node->kind == NODE_LOAD)
		return as_node_takes(node, respond_to_load(&self->memory, operands[node->operand]));
	if (node->kind == NODE_STORE)
		return bus_delay(&self->memory, operands[node->operand], true);
	if (node->kind == NODE_FETCH)
		return as_node_takes(node, respond_to_fetch(&self->memory, node->operand));
	return retimer_respond(self, node, operands);
}

/*
 * Runs steps until one needs run_slowly, and returns the next. Each leaf leads to the next tree, so
 * that the hash table, which outgrows the host's caches, is seldom read.
 */
static const uint32_t *run_steps(struct retimer *self, const uint32_t *step, const uint32_t *end)
{
	struct memo_link unlinked[2] = { { NO_STEP, 0 }, { NO_STEP, 0 } }, *links = unlinked;
	struct memo_node *const nodes = self->nodes.items;
	uint32_t *const first_response = self->responses.items;
	const uint32_t *const recent_code = self->memory.icache.recent;
	const uint32_t line_bits = self->memory.icache.line_bits;
	const uint32_t set_mask = self->memory.icache.sets - 1;

	while (step < end) {
		struct memo_link *link = follow_link(self, links, *step);
		uint32_t *responses = first_response, response;
		struct memo_node *node;

		if (UNLIKELY(!link))
			return run_slowly(self, step, 0);
		for (node = &nodes[link->node];; node++) {
			/* Most requests are fetches from a recent line, which change nothing. */
			for (; node->kind == NODE_FETCH && node->response == OUTCOME_HIT &&
			       LIKELY(recent_code[node->operand >> line_bits & set_mask] ==
				      node->operand >> line_bits);
			     node++)
				*responses++ = OUTCOME_HIT;
			if (node->kind == NODE_LEAF)
				break;
			*responses++ = response = respond_to_node(self, node, step + 1);
			for (; UNLIKELY(node->response != response); node = &nodes[node->sibling]) {
				if (node->sibling)
					continue;
				link->step = NO_STEP;
				return run_slowly(self, step, (size_t)(responses - first_response));
			}
		}
		count_leaf(self, node, *step);
		step += 1 + node->operand_count;
		links = node[1].links;
	}
	return step;
}

void retimer_see_new_codes(struct retimer *retimer)
{
	if (retimer->word_changes != retimer->codes->word_changes)
		restart_memo(retimer);
	retimer->word_changes = retimer->codes->word_changes;
}

void retimer_run_step(struct retimer *retimer, const uint32_t *step)
{
	run_steps(retimer, step, step + 1);
}

struct retimed retimer_run(struct retimer *retimer, const uint32_t *steps, size_t count)
{
	if (retimer->cores)
		return cores_run_as_recorded(retimer->cores, steps, count);
	retimer_see_new_codes(retimer);
	for (const uint32_t *step = steps; (size_t)(step - steps) < count;)
		step = run_steps(retimer, step, steps + count);
	return retimer->totals;
}

struct retimed retimer_run_path(struct retimer *retimer, const struct path *path,
				const uint32_t *steps)
{
	struct retimed totals;

	if (!retimer->cores)
		return retimer_run(retimer, steps, path->count);
	totals = cores_run_in_time(retimer->cores, path, steps);
	if (retimer->perturbed)
		totals.drift = cores_run_in_time(retimer->perturbed, path, steps)
				       .lateness[ASSUME_SAME_ORDER] -
			       totals.lateness[ASSUME_SAME_ORDER];
	return totals;
}
