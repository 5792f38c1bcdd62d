/*
 * The cores take turns as the simulator's do (cpu/README.md, "Several cores"). The recorded order
 * would not do: a change makes other accesses meet, and cores that shared no line ran far apart.
 */
#include "tools/analysis/whatif/retime_cores.h"

#include "cpu/timing/arbiter.h"
#include "support/base/random.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/core_clocks.h"
#include "tools/analysis/whatif/retimer.h"

/* So many words are kept queued, which is several of the longest turns of each recorded core. */
enum { BACKLOG_WORDS = 1 << 20 };

/* A turn is a share of the time since the cores interacted. Its end goes by single instructions. */
enum { QUANTUM_SHARE = 8, STEPPED_CYCLES = 64 };

/* Perturbed cores are stalled once in so many cycles, for fewer than so many. */
enum { STALL_PERIOD = 2048, STALL_CYCLES = 32 };

struct retimed_core {
	struct retimer *retimer;
	struct path queue;
	size_t next_word, next_event;
	struct insn_cursor cursor; /* in the step at `next_word` */
	bool rests; /* at the queue's end, so that the steps of its spin are dropped */

	struct pipeline pipeline;
	bool has_pipeline; /* which then replaces the state in its retimer */
	uint32_t last_store;
	struct core_clocks clocks;
};

struct retimed_cores {
	const struct path_codes *codes;
	struct timing_config timing;
	uint32_t count;
	struct retimed_core *cores, *running;
	struct bus_arbiter bus;
	uint64_t now, last_interaction, next_stall;
	struct random_sequence random;
	size_t queued;
	bool has_end;
	struct retimed totals; /* what no one retimer counts */
};

static struct pipeline *pipeline_of(struct retimed_core *core)
{
	if (!core->has_pipeline)
		core->pipeline = retimer_pipeline(core->retimer);
	core->has_pipeline = true;
	return &core->pipeline;
}

static bool stall_core(void *self, uint32_t number, uint64_t cycles, enum cause cause)
{
	struct retimed_core *core = &((struct retimed_cores *)self)->cores[number];

	(void)cause;
	core->clocks.now += cycles;
	return true;
}

static void delay_stores(void *context, uint32_t number, uint64_t cycles)
{
	struct retimed_cores *self = context;

	pipeline_delay_stores(&self->timing, pipeline_of(&self->cores[number]), cycles);
}

struct retimed_cores *cores_create(const struct retimer_setup *setup,
				   const struct path_codes *codes, bool is_perturbed)
{
	struct retimed_cores *self = must_calloc(1, sizeof(*self));

	self->codes = codes;
	self->next_stall = is_perturbed ? 0 : NEVER;
	random_seed(&self->random, 1);
	self->timing = setup->timing;
	self->count = setup->context->core_count;
	self->running = self->cores = must_calloc(self->count, sizeof(*self->cores));
	self->bus.clients = (struct bus_clients){ &self->timing, self, stall_core, delay_stores };
	for (uint32_t i = 0; i < self->count; i++) {
		struct timed_memory *memory;

		self->cores[i].retimer = retimer_create_core(setup, codes);
		memory = &self->cores[i].retimer->memory;
		memory->snooped_lines =
			must_calloc((size_t)memory->dcache.sets * memory->dcache.ways,
				    sizeof(*memory->snooped_lines));
	}
	return self;
}

void cores_destroy(struct retimed_cores *cores)
{
	for (uint32_t i = 0; i < cores->count; i++) {
		free(cores->cores[i].retimer->memory.snooped_lines);
		retimer_destroy(cores->cores[i].retimer);
		path_free(&cores->cores[i].queue);
	}
	free(cores->cores);
	free(cores);
}

uint32_t cores_lines_held(const struct retimed_cores *cores, enum cache_level level)
{
	uint32_t held = 0;

	for (uint32_t i = 0; i < cores->count; i++)
		held += retimer_lines_held(cores->cores[i].retimer, level);
	return held;
}

static struct retimed sum_totals(const struct retimed_cores *self)
{
	struct retimed sum = self->totals;

	for (uint32_t i = 0; i < self->count; i++) {
		retimed_add(&sum, &self->cores[i].retimer->totals, 1);
		sum.worked[i] = self->cores[i].clocks.worked;
	}
	return sum;
}

/* There is one L2 and one SDRAM, which the running core has in place of its own. */
static void switch_to(struct retimed_cores *self, struct retimed_core *core)
{
	if (core != self->running && hierarchy_exists(&self->timing.hierarchy)) {
		const struct hierarchy own = core->retimer->memory.hierarchy;

		core->retimer->memory.hierarchy = self->running->retimer->memory.hierarchy;
		self->running->retimer->memory.hierarchy = own;
	}
	self->running = core;
}

static void snoop(struct retimed_cores *self, uint32_t paddr)
{
	for (struct retimed_core *core = self->cores; core < self->cores + self->count; core++) {
		struct timed_memory *memory = &core->retimer->memory;

		if (core == self->running || !cache_holds(&memory->dcache, paddr))
			continue;
		timed_memory_snoop(memory, paddr);
		self->totals.snoops++;
		self->last_interaction = self->now;
	}
}

/* Runs a whole step on the running core, from this cycle on. Returns the cycles that it took. */
static uint64_t run_step(struct retimed_cores *self, const uint32_t *step, uint64_t cycle)
{
	const struct path_code *code = step_code(self->codes, *step);
	struct retimed_core *core = self->running;
	struct retimer *retimer = core->retimer;
	const uint64_t before = retimer->totals.cycles;
	const uint32_t *paddr = step + 1;

	if (core->has_pipeline)
		retimer->state = retimer_intern_state(retimer, &core->pipeline);
	core->has_pipeline = false;
	retimer->slept = cycle - before;
	retimer_run_step(retimer, step);
	if (code->kind == CODE_BLOCK && code->operand_count)
		FOR_ACCESSES (insn, code)
			if (paddr++, insn->access & ACCESS_WRITE)
				snoop(self, paddr[-1]);
	return retimer->totals.cycles - before;
}

static size_t step_words(const struct retimed_cores *self, uint32_t step)
{
	return 1 + (size_t)step_code(self->codes, step)->operand_count;
}

static void see_new_codes(struct retimed_cores *self)
{
	for (uint32_t i = 0; i < self->count; i++)
		retimer_see_new_codes(self->cores[i].retimer);
}

struct retimed cores_run_as_recorded(struct retimed_cores *cores, const uint32_t *steps,
				     size_t count)
{
	see_new_codes(cores);
	for (size_t at = 0; at < count; at += step_words(cores, steps[at])) {
		switch_to(cores, &cores->cores[step_core(steps[at])]);
		cores->now += run_step(cores, steps + at, cores->now);
	}
	return sum_totals(cores);
}

/* As shared_bus_retire. */
static void run_insn(struct retimed_cores *self, const uint32_t *step, bool is_contended)
{
	struct retimed_core *core = self->running;
	struct retimer *retimer = core->retimer;
	const struct path_insn *insn = &step_code(self->codes, *step)->insns[core->cursor.insn];
	const uint32_t paddr = insn->access ? step[1 + core->cursor.operand] : 0;
	const uint32_t number = step_core(*step);
	uint64_t *now = &core->clocks.now, began;

	if (is_contended && insn->access & ACCESS_READ &&
	    timed_memory_was_snooped(&retimer->memory, paddr))
		*now = max_u64(*now, arbiter_store_arrival(&self->bus, number, paddr));
	if (insn->access & ACCESS_WRITE)
		snoop(self, core->last_store = paddr);
	began = *now;
	retimer->slept = began - retimer->totals.cycles;
	*now += retimer_run_insn(retimer, step, &core->cursor, pipeline_of(core),
				 is_contended ? &self->bus.log : NULL);
	if (is_contended)
		arbiter_add(&self->bus,
			    &(struct bus_user){ number, &insn->decoded, (uint8_t)insn->access,
						core->last_store, began, *now },
			    self->now);
}

static void drop_words(struct retimed_cores *self, struct retimed_core *core, size_t count)
{
	core->next_word += count;
	self->queued -= count;
}

static void advance(struct retimed_cores *self, bool goes_singly, bool is_contended)
{
	struct retimed_core *core = self->running;
	const uint32_t *step = core->queue.items + core->next_word;
	const struct path_code *code = step_code(self->codes, *step);

	if (code->kind == CODE_BLOCK && (goes_singly || core->cursor.insn)) {
		run_insn(self, step, is_contended);
		if (core->cursor.insn < code->insn_count)
			return;
		core->cursor = (struct insn_cursor){ 0 };
	} else {
		core->clocks.now += run_step(self, step, core->clocks.now);
	}
	drop_words(self, core, 1 + (size_t)code->operand_count);
}

static const struct path_event *next_event(const struct retimed_core *core)
{
	return core->next_event < core->queue.events.count
		       ? &core->queue.events.items[core->next_event]
		       : NULL;
}

static uint64_t awaited_cycle(const struct retimed_cores *self, const struct path_event *event)
{
	return event->kind == EVENT_AWAIT
		       ? clocks_awaited_cycle(&self->cores[event->source].clocks, event)
		       : 0;
}

/* When the core can go on, or UINT64_MAX if it needs more of the path or of another core. */
static uint64_t ready_cycle(const struct retimed_cores *self, const struct retimed_core *core)
{
	const struct path_event *event = next_event(core);

	if (event && event->position == core->next_word)
		return max_u64(core->clocks.now, awaited_cycle(self, event));
	return core->next_word < core->queue.count ? core->clocks.now : UINT64_MAX;
}

static void apply_event(struct retimed_cores *self, const struct path_event *event)
{
	struct retimed_core *core = self->running;

	clocks_apply(&core->clocks, event, &self->cores[event->source].clocks);
	core->next_event++;
	for (enum assumption i = 0; event->kind == EVENT_END && i < ASSUMPTION_COUNT; i++)
		self->totals.lateness[i] = core->clocks.assumed[i] - (int64_t)event->cycle;
}

/* A spin that uses the bus goes round as it did, but only until it is released. */
static bool spin_is_released(const struct retimed_cores *self, const struct retimed_core *core)
{
	return core->clocks.is_waiting && !core->cursor.insn &&
	       awaited_cycle(self, next_event(core)) <= core->clocks.now;
}

/* `horizon` is when the next core is ready. Any event ends the turn, as it may change that. */
static void run_turn(struct retimed_cores *self, uint64_t horizon)
{
	struct retimed_core *core = self->running;
	const struct path_event *event = next_event(core);
	const size_t end = event ? event->position : core->queue.count;
	const bool shares_bus = self->timing.arbiter != ARBITER_NONE;

	while (core->next_word < end) {
		const uint64_t quiet = self->now - min_u64(self->now, self->last_interaction);
		const uint64_t quantum =
			shares_bus || core->clocks.is_waiting ? 0 : quiet / QUANTUM_SHARE;
		const uint64_t limit = horizon + min_u64(quantum, UINT64_MAX - horizon);
		const bool is_near = limit - min_u64(limit, core->clocks.now) < STEPPED_CYCLES;

		if (event && spin_is_released(self, core)) {
			drop_words(self, core, end - core->next_word);
			return;
		}
		if (core->clocks.now > limit)
			return;
		advance(self, is_near || (shares_bus && quiet < STEPPED_CYCLES), shares_bus);
		self->now = max_u64(self->now, min_u64(core->clocks.now, horizon));
	}
}

static void stall_at_random(struct retimed_cores *self)
{
	self->running->clocks.now += random_next(&self->random) % STALL_CYCLES;
	self->next_stall = self->now + STALL_PERIOD;
}

/* False if no core can go on. */
static bool take_turn(struct retimed_cores *self)
{
	uint64_t earliest = UINT64_MAX, horizon = UINT64_MAX;
	const struct path_event *event;
	uint32_t chosen = 0;

	for (uint32_t i = 0; i < self->count; i++) {
		const uint64_t ready = ready_cycle(self, &self->cores[i]);

		horizon = min_u64(horizon, max_u64(ready, earliest));
		chosen = ready < earliest ? i : chosen;
		earliest = min_u64(earliest, ready);
	}
	if (earliest == UINT64_MAX)
		return false;
	switch_to(self, &self->cores[chosen]);
	self->now = max_u64(self->now, earliest);
	event = next_event(self->running);
	if (event && event->position == self->running->next_word)
		apply_event(self, event);
	else if (self->now >= self->next_stall)
		stall_at_random(self);
	else
		run_turn(self, horizon);
	return true;
}

/* A core that has run out of steps has fallen behind the others, and joins them where they are. */
static void make_room(struct retimed_cores *self, struct retimed_core *core)
{
	struct path *queue = &core->queue;

	if (ready_cycle(self, core) == UINT64_MAX && core->clocks.mark_count && !next_event(core))
		clocks_skip_to(&core->clocks, self->now);
	if (2 * core->next_word < queue->count || !core->next_word)
		return;
	queue->count -= core->next_word;
	memmove(queue->items, queue->items + core->next_word, queue->count * sizeof(*queue->items));
	queue->events.count -= core->next_event;
	for (size_t i = 0; i < queue->events.count; i++) {
		queue->events.items[i] = queue->events.items[core->next_event + i];
		queue->events.items[i].position -= (uint32_t)core->next_word;
	}
	core->next_word = core->next_event = 0;
}

static void queue_event(struct retimed_cores *self, struct path_event event)
{
	struct retimed_core *core = &self->cores[event.core];

	event.position = (uint32_t)core->queue.count;
	must_push(&core->queue.events, event);
	core->rests = event.kind == EVENT_REST;
	self->has_end |= event.kind == EVENT_END;
}

static void queue_step(struct retimed_cores *self, const uint32_t *step, size_t words)
{
	struct retimed_core *core = &self->cores[step_core(*step)];
	struct path *queue = &core->queue;

	if (core->rests && *step & STEP_WAITS)
		return;
	must_reserve(queue, queue->count + words);
	for (size_t i = 0; i < words; i++)
		queue->items[queue->count++] = step[i];
	self->queued += words;
}

struct retimed cores_run_in_time(struct retimed_cores *cores, const struct path *path,
				 const uint32_t *steps)
{
	const struct path_event *event = path->events.items;
	const struct path_event *end = vector_end(&path->events);

	see_new_codes(cores);
	for (size_t at = 0; at < path->count || event < end;) {
		const size_t portion_end = min_u64(path->count, at + BACKLOG_WORDS / 4);

		for (uint32_t i = 0; i < cores->count; i++)
			make_room(cores, &cores->cores[i]);
		for (size_t words; at < portion_end; at += words) {
			while (event < end && event->position <= at)
				queue_event(cores, *event++);
			words = step_words(cores, steps[at]);
			queue_step(cores, steps + at, words);
		}
		while (at >= path->count && event < end)
			queue_event(cores, *event++);
		while ((cores->has_end || cores->queued > BACKLOG_WORDS) && take_turn(cores))
			continue;
	}
	return sum_totals(cores);
}
