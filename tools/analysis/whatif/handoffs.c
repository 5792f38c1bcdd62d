#include "tools/analysis/whatif/handoffs.h"

#include "cpu/isa/spr.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/pacing.h"
#include "tools/analysis/whatif/races.h"
#include "tools/analysis/whatif/spins.h"

/* A core that works gets a mark after each store that others may read, and at least this often. */
enum { MARK_CYCLES = 1 << 10 };

/* From a store to the ompic until its core wakes, and until it takes the interrupt. */
enum { MOST_WAKING_CYCLES = 1 << 8, MOST_INTERRUPT_CYCLES = 1 << 11 };

/* Words that fall on one slot replace each other, which loses only old stores. */
enum { WORD_SLOT_BITS = 17 };

/* A load that has repeated so often, with no progress between, may be a wait. */
enum { LEAST_POLLS = 3, MOST_POLLING_INSNS = 32 };

/* A core is cut off if over 1/CUT_OFF_PART of the run, up to its end, is work that none awaits. */
enum { CUT_OFF_PART = 50 };

/* Where a store was made: a recorded cycle, and the mark of its core that is nearest to that. */
struct stamp {
	uint64_t cycle; /* 0 if there was none */
	uint32_t mark;
	uint8_t core;
	bool is_in_tick;
};

struct word_use {
	struct stamp written;
	uint32_t paddr;
	uint8_t users, informed; /* a bit for each core; the second since the latest store */
	bool is_atomic;		 /* l.lwa has read it */
	bool is_lock;		 /* a plain store has followed that, here or in a word beside it */
	bool is_from_swa;	 /* the latest store */
	struct raced_word race;
};

struct watched_core {
	struct spin_finder spins;
	struct racer racer;
	uint32_t number, mark_count;
	uint64_t marked_at, worked_until, waited_until;
	uint64_t known[MAX_CORES]; /* the latest cycle of each core that it has awaited */
	struct stamp sent;	   /* its latest store to the ompic */
	bool may_have_exited;	   /* its latest instruction calls the host or writes a device */
	uint32_t spr_write;	   /* the pc of that instruction if it is l.mtspr, or 0 */
	uint32_t timed_sleep;	   /* the pc of the last one that slept until a timer woke it */

	bool is_spinning;
	uint32_t lap_left;	   /* in instructions, of the lap that has read a new value */
	bool was_woken;		   /* and has run nothing since */
	uint32_t work_to_be_paced; /* the instructions left of LEAST_WORK, or 0 */
	uint64_t paced_until;	   /* as in struct run_end */
};

struct handoffs {
	const struct path_codes *codes;
	const struct memsys *memsys;
	struct range ompic;
	struct watched_core cores[MAX_CORES];
	struct word_use words[1 << WORD_SLOT_BITS];
	uint64_t releases, last_release, spinning;
	bool is_steered; /* by a word that has left `words` */

	/* Where the next event goes: */
	struct path *path;
	size_t position;
};

struct handoffs *handoffs_create(const struct path_codes *codes, const struct memsys *memsys)
{
	const struct recording_context *context = memsys->context;
	struct handoffs *self = must_calloc(1, sizeof(*self));

	self->codes = codes;
	self->memsys = memsys;
	for (size_t i = 0; i < context->region_count; i++)
		if (strcmp(context->regions[i].name, "ompic") == 0)
			self->ompic = range_at(context->regions[i].base, context->regions[i].size);
	for (uint32_t i = 0; i < MAX_CORES; i++) {
		self->cores[i].number = i;
		self->cores[i].spins.flow = (struct dataflow){ codes, .memsys = memsys };
	}
	return self;
}

void handoffs_destroy(struct handoffs *handoffs)
{
	for (uint32_t i = 0; handoffs && i < MAX_CORES; i++)
		spin_finder_free(&handoffs->cores[i].spins);
	free(handoffs);
}

static void add_event(struct handoffs *self, const struct watched_core *core,
		      struct path_event event)
{
	event.position = (uint32_t)self->position;
	event.core = (uint8_t)core->number;
	must_push(&self->path->events, event);
}

static void add_mark(struct handoffs *self, struct watched_core *core, uint64_t cycle)
{
	add_event(self, core, (struct path_event){ cycle, .kind = EVENT_MARK });
	core->mark_count++;
	core->marked_at = cycle;
}

static struct watched_core *begin(struct handoffs *self, struct path *path, size_t position,
				  uint32_t number, uint64_t cycle)
{
	struct watched_core *core = &self->cores[number];

	self->path = path;
	self->position = position;
	if (!core->mark_count)
		add_mark(self, core, core->worked_until = cycle);
	return core;
}

static void await(struct handoffs *self, struct watched_core *core, struct stamp stamp,
		  struct path_event event)
{
	event.source = stamp.core;
	event.mark = stamp.mark;
	add_event(self, core, event);
	core->known[stamp.core] = max_u64(core->known[stamp.core], stamp.cycle);
}

static struct stamp latest_mark(const struct watched_core *core)
{
	return (struct stamp){ .mark = core->mark_count - 1, .core = (uint8_t)core->number };
}

static uint32_t saturated(uint64_t cycles)
{
	return (uint32_t)min_u64(cycles, UINT32_MAX);
}

static void begin_wait(struct handoffs *self, struct watched_core *core, bool uses_bus)
{
	add_event(self, core, (struct path_event){ .kind = uses_bus ? EVENT_SPIN : EVENT_REST });
	core->work_to_be_paced = 0;
}

/* The tick comes at another place in the others' work, so the core keeps up with whoever works. */
static void end_wait_by_time(struct handoffs *self, struct watched_core *core, uint64_t cycle)
{
	const struct watched_core *worker = core;

	for (const struct watched_core *at = self->cores; at < self->cores + MAX_CORES; at++)
		if (at->worked_until > worker->worked_until)
			worker = at;
	await(self, core, latest_mark(worker),
	      (struct path_event){ cycle, .kind = EVENT_AWAIT, .most_stall = UINT32_MAX });
	add_mark(self, core, core->waited_until = cycle);
	core->work_to_be_paced = LEAST_WORK;
}

/* In another order a lock may well be free, so it is sure to stall only about as it did. */
static void end_wait(struct handoffs *self, struct watched_core *core, struct stamp release,
		     bool is_lock, uint64_t cycle)
{
	const uint64_t waited = cycle - core->worked_until;

	await(self, core, release,
	      (struct path_event){ cycle, .kind = EVENT_AWAIT,
				   .most_stall = is_lock ? saturated(2 * waited) : UINT32_MAX });
	add_mark(self, core, core->waited_until = cycle);
	self->spinning += core->is_spinning && release.cycle ? waited : 0;
	self->releases += release.cycle > self->last_release;
	self->last_release = max_u64(self->last_release, release.cycle);
	if (!is_lock)
		core->paced_until = self->cores[release.core].paced_until;
}

static struct word_use *slot_of(struct handoffs *self, uint32_t paddr)
{
	return &self->words[(paddr / 4 + (paddr >> (WORD_SLOT_BITS + 2)) * 0x9e37U) %
			    ARRAY_LENGTH(self->words)];
}

/* Whether it is the word of a ticket lock that tells whose turn it is. */
static bool is_turn(struct handoffs *self, uint32_t paddr)
{
	const struct word_use *word = slot_of(self, paddr);

	return word->paddr == paddr && word->is_lock && !word->is_atomic && word->race.spin_pc;
}

static bool steers(struct handoffs *self, const struct word_use *word)
{
	if (!race_steers(&word->race, word->is_atomic) || is_turn(self, word->paddr))
		return false;
	return !word->is_atomic ||
	       !(is_turn(self, word->paddr - 4) || is_turn(self, word->paddr + 4));
}

static struct word_use *use_word(struct handoffs *self, const struct watched_core *core,
				 uint32_t paddr)
{
	struct word_use *word = slot_of(self, paddr);

	if (word->paddr != (paddr & ~3U)) {
		self->is_steered |= steers(self, word);
		*word = (struct word_use){ .paddr = paddr & ~3U };
	}
	word->users |= 1U << core->number;
	return word;
}

/* Whether another core has written the word since this one last used it. */
static bool learns_of_store(const struct watched_core *core, struct word_use *word)
{
	const bool is_news = word->written.cycle && !(word->informed >> core->number & 1);

	word->informed |= 1U << core->number;
	return is_news;
}

static void release_spin(struct handoffs *self, struct watched_core *core,
			 const struct word_use *word, uint64_t cycle)
{
	if (word->written.is_in_tick)
		end_wait_by_time(self, core, cycle);
	else
		end_wait(self, core, word->written, word->is_lock, cycle);
	core->is_spinning = false;
	core->lap_left = core->spins.lap.length;
}

/*
 * The lap that reads a new value is work, as it may be the last. The stores of a spin change
 * nothing, but for the one that takes a lock, and are ignored.
 */
static void see_spin(struct handoffs *self, struct watched_core *core, uint32_t *step,
		     struct range cycles)
{
	const struct path_code *code = step_code(self->codes, *step);
	const uint32_t *paddr = step + 1;

	FOR_ACCESSES (insn, code) {
		struct word_use *word = use_word(self, core, *paddr++);

		word->race.spin_pc = code->pc + 4 * (uint32_t)(insn - code->insns);
		if (learns_of_store(core, word))
			release_spin(self, core, word, cycles.start);
	}
	if (core->lap_left) {
		core->lap_left -= (uint32_t)min_u64(core->lap_left, code->insn_count);
		core->worked_until = cycles.end;
		return;
	}
	if (!core->is_spinning)
		begin_wait(self, core, core->spins.lap.uses_bus);
	core->is_spinning = true;
	*step |= STEP_WAITS;
}

/*
 * A core that has counted itself in with l.swa, and now waits, is at a barrier, which this one
 * could not have passed before it. Any other load might have done with an earlier value.
 */
static bool is_barrier(const struct handoffs *self, const struct word_use *word)
{
	const struct watched_core *writer = &self->cores[word->written.core];

	return word->is_from_swa && !(word->is_lock && word->race.spin_pc) &&
	       (writer->is_spinning || writer->spr_write);
}

/* A loop that has kept reading the word is no proved spin, but may have been waiting. */
static void see_load(struct handoffs *self, struct watched_core *core, struct word_use *word,
		     struct poll_site *site, uint64_t cycle)
{
	struct path_event event = { min_u64(cycle, word->written.cycle), .kind = EVENT_AWAIT };

	if (!learns_of_store(core, word))
		return;
	if (is_barrier(self, word))
		event.most_stall = UINT32_MAX;
	if (site->polls >= LEAST_POLLS)
		event.polled = saturated(cycle - site->since);
	site->since = cycle;
	if (event.most_stall || event.polled ||
	    word->written.cycle > core->known[word->written.core])
		await(self, core, word->written, event);
}

static bool is_atomic(struct handoffs *self, uint32_t paddr)
{
	return slot_of(self, paddr)->paddr == paddr && slot_of(self, paddr)->is_atomic;
}

/* Returns whether another core may be waiting for the store. `stamp` has the block's own mark. */
static bool see_store(struct handoffs *self, struct watched_core *core, const struct insn *insn,
		      uint32_t paddr, struct stamp stamp)
{
	struct word_use *word;

	if (memsys_is_device(self->memsys, paddr & ~3U)) {
		core->sent = range_contains(self->ompic, paddr) ? stamp : core->sent;
		return range_contains(self->ompic, paddr);
	}
	word = use_word(self, core, paddr);
	race_see_store(&word->race, core->number, insn->opcode == OP_swa);
	word->informed = 1U << core->number;
	word->written = stamp;
	word->is_from_swa = insn->opcode == OP_swa;
	if (word->users == word->informed) {
		word->written.mark--;
		return false;
	}
	word->is_lock |=
		insn->opcode != OP_swa && (word->is_atomic || is_atomic(self, word->paddr - 4) ||
					   is_atomic(self, word->paddr + 4));
	spin_see_shared_store(&core->spins, insn, word->is_lock);
	return true;
}

/* Whether the value is another core's, and is new to this one or is waited for. */
static bool is_racing(struct handoffs *self, const struct watched_core *core, uint32_t paddr)
{
	const struct word_use *word = slot_of(self, paddr);

	if (word->paddr != (paddr & ~3U) || !word->written.cycle)
		return false;
	if (word->race.spin_pc)
		return word->written.core != core->number;
	return (word->users & ~word->informed) >> core->number & 1 && !is_barrier(self, word);
}

/* Call before the block's accesses inform the core. */
static void find_tests(struct handoffs *self, struct watched_core *core, const uint32_t *step)
{
	const struct path_code *code = step_code(self->codes, *step);

	for (const struct path_insn *at = code->insns; at < code->insns + code->insn_count; at++) {
		const uint32_t paddr = at->access ? *++step : 0;
		const uint32_t tested =
			racer_run_insn(&core->racer, at, paddr,
				       at->access & ACCESS_READ && is_racing(self, core, paddr));

		if (tested && slot_of(self, tested)->paddr == (tested & ~3U))
			race_see_test(&slot_of(self, tested)->race, &core->racer);
	}
}

/* A loop that does little but poll is a wait, though no spin. see_load allows for that. */
static void see_poll(const struct watched_core *core, struct word_use *word, uint32_t pc,
		     uint32_t paddr)
{
	const struct poll_site *site = spin_repeated_site(&core->spins, pc, paddr);

	if (site && site->polls >= LEAST_POLLS &&
	    core->spins.instructions - site->instructions <= MOST_POLLING_INSNS)
		word->race.spin_pc = pc;
	else if (site)
		race_see_poll(&word->race, core->number, pc);
}

/* Returns whether the block needs a mark after it. */
static bool see_accesses(struct handoffs *self, struct watched_core *core, const uint32_t *step,
			 struct range cycles)
{
	const struct path_code *code = step_code(self->codes, *step);
	const struct stamp stamp = { cycles.end, core->mark_count, (uint8_t)core->number,
				     *step & STEP_IN_TICK };
	bool needs_mark = false;

	FOR_ACCESSES (insn, code) {
		const uint32_t paddr = *++step, pc = code->pc + 4 * (uint32_t)(insn - code->insns);
		struct word_use *word;

		if (insn->access & ACCESS_WRITE) {
			needs_mark |= see_store(self, core, &insn->decoded, paddr, stamp);
			continue;
		}
		word = use_word(self, core, paddr);
		word->is_atomic |= insn->decoded.opcode == OP_lwa;
		see_poll(core, word, pc, paddr);
		see_load(self, core, word, spin_see_load(&core->spins, pc, paddr, cycles.start),
			 cycles.start);
	}
	return needs_mark;
}

static bool may_exit(const struct handoffs *self, const uint32_t *step)
{
	const struct path_code *code = step_code(self->codes, *step);
	const struct path_insn *last = &code->insns[code->insn_count - 1];

	return last->access & ACCESS_WRITE
		       ? memsys_is_device(self->memsys, step[code->operand_count] & ~3U)
		       : last->decoded.opcode == OP_nop && last->decoded.immediate;
}

/* A core that was too late to sleep this time need not be so on a faster machine. */
static void follow_pacing(struct watched_core *core, const struct path_code *code, uint32_t step,
			  uint64_t cycle)
{
	const uint32_t last = code->insn_count - 1;

	if (core->spr_write && core->spr_write == core->timed_sleep)
		core->work_to_be_paced = LEAST_WORK;
	core->spr_write = code->insns[last].decoded.opcode == OP_mtspr ? code->pc + 4 * last : 0;
	if (!core->work_to_be_paced || step & (STEP_IN_TICK | STEP_IN_INTERRUPT))
		return;
	core->work_to_be_paced -= (uint32_t)min_u64(core->work_to_be_paced, code->insn_count);
	if (!core->work_to_be_paced)
		core->paced_until = cycle;
}

/* A spin that no store has ended has waited for a device, which takes as long as it did. */
static void see_work(struct handoffs *self, struct watched_core *core, const uint32_t *step,
		     struct range cycles)
{
	bool needs_mark;

	if (core->is_spinning)
		end_wait(self, core, latest_mark(core), false, cycles.start);
	core->is_spinning = false;
	core->lap_left = 0;
	needs_mark = see_accesses(self, core, step, cycles);
	spin_see_block(&core->spins, step);
	follow_pacing(core, step_code(self->codes, *step), *step, cycles.start);
	core->worked_until = cycles.end;
	core->may_have_exited = may_exit(self, step);
	self->position = self->path->count;
	if (needs_mark || cycles.end - core->marked_at >= MARK_CYCLES)
		add_mark(self, core, cycles.end);
}

void handoffs_see_block(struct handoffs *handoffs, struct path *path, size_t position,
			struct range cycles)
{
	uint32_t *step = path->items + position;
	struct watched_core *core = begin(handoffs, path, position, step_core(*step), cycles.start);

	core->was_woken = false;
	find_tests(handoffs, core, step);
	if (spin_goes_on(&core->spins, step))
		see_spin(handoffs, core, step, cycles);
	else
		see_work(handoffs, core, step, cycles);
}

/* What the ompic was told is not recorded, so the sender is the core that wrote to it last. */
static struct stamp find_sender(const struct handoffs *self, const struct watched_core *core,
				uint64_t cycle, uint64_t most_cycles)
{
	struct stamp sent = { 0 };

	for (const struct watched_core *at = self->cores; at < self->cores + MAX_CORES; at++)
		if (at != core && at->sent.cycle > sent.cycle &&
		    at->sent.cycle + most_cycles >= cycle)
			sent = at->sent;
	return sent;
}

static void end_wait_by_interrupt(struct handoffs *self, struct watched_core *core,
				  struct stamp sent, uint64_t cycle)
{
	if (sent.cycle)
		end_wait(self, core, sent, false, cycle);
	else
		end_wait_by_time(self, core, cycle);
}

void handoffs_see_sleep(struct handoffs *handoffs, struct path *path, uint32_t core,
			struct range cycles)
{
	struct watched_core *sleeper = begin(handoffs, path, path->count, core, cycles.start);
	const struct stamp sent = find_sender(handoffs, sleeper, cycles.end, MOST_WAKING_CYCLES);

	sleeper->timed_sleep = sent.cycle ? 0 : sleeper->spr_write;
	if (!sleeper->is_spinning)
		begin_wait(handoffs, sleeper, false);
	sleeper->is_spinning = false;
	sleeper->was_woken = true;
	spin_break(&sleeper->spins);
	end_wait_by_interrupt(handoffs, sleeper, sent, cycles.end);
}

void handoffs_see_interrupt(struct handoffs *handoffs, struct path *path, uint32_t core,
			    uint32_t vector, uint64_t cycle)
{
	struct watched_core *taker = begin(handoffs, path, path->count, core, cycle);
	struct stamp sent = { 0 };

	if (vector != VECTOR_TICK && !taker->was_woken)
		sent = find_sender(handoffs, taker, cycle, MOST_INTERRUPT_CYCLES);
	if (taker->is_spinning)
		end_wait_by_interrupt(handoffs, taker, sent, cycle);
	else if (sent.cycle)
		await(handoffs, taker, sent,
		      (struct path_event){ min_u64(cycle, sent.cycle), .kind = EVENT_AWAIT });
	taker->is_spinning = false;
	spin_break(&taker->spins);
}

static bool is_likelier_to_end_run(const struct watched_core *a, const struct watched_core *b)
{
	return a->may_have_exited != b->may_have_exited ? a->may_have_exited
							: a->worked_until > b->worked_until;
}

static bool is_cut_off(const struct watched_core *core, const struct watched_core *last)
{
	const uint64_t least = last->worked_until / CUT_OFF_PART;

	return core != last && core->worked_until + least > last->worked_until &&
	       core->worked_until > max_u64(core->waited_until, last->known[core->number]) + least;
}

struct run_end handoffs_finish(struct handoffs *handoffs, struct path *path)
{
	struct watched_core *last = handoffs->cores;
	struct run_end end = { .releases = handoffs->releases,
			       .spinning = handoffs->spinning,
			       .is_steered = handoffs->is_steered };

	for (struct watched_core *at = last; at < handoffs->cores + MAX_CORES; at++)
		last = is_likelier_to_end_run(at, last) ? at : last;
	for (uint32_t i = 0; i < MAX_CORES; i++)
		end.cuts_off |= is_cut_off(&handoffs->cores[i], last);
	for (size_t i = 0; i < ARRAY_LENGTH(handoffs->words); i++)
		end.is_steered |= steers(handoffs, &handoffs->words[i]);
	begin(handoffs, path, path->count, last->number, 0);
	add_event(handoffs, last, (struct path_event){ last->worked_until, .kind = EVENT_END });
	end.cycle = last->worked_until;
	end.paced_until = last->work_to_be_paced ? last->worked_until : last->paced_until;
	return end;
}
