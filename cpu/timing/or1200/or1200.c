/*
 * The OR1200 model. An instruction cannot leave execute until the second one after it has been
 * fetched, which its own step cannot know. So a step runs the pipeline only until its instruction
 * is in decode, and charges the cycles up to its completion as if no later fetch were late. The
 * instruction whose fetch is late bears the difference.
 */
#include "cpu/timing/or1200/stages.h"

_Static_assert(sizeof(struct or1200_state) == 4 * (1 + 11 + 2 + 6 + 2),
	       "the state must have no padding");

enum { NOP_EXIT_WORD = 0x15000001, NOP_SILENT_EXIT_WORD = 0x1500000c };

/* The cycles after SR[IEE] or SR[TEE] is written in which no interrupt is taken yet. */
enum { UNMASK_DELAY = 3 };

static void or1200_reset(const struct timing_config *config, void *state)
{
	*(struct or1200_state *)state = (struct or1200_state){
		.now = 1,
		.fetch.port.next_word = LONG_AGO,
		.execute = { .request = LONG_AGO, .dcache_ready = LONG_AGO, .mac_ready = LONG_AGO },
		.bus = tenure_at_reset(config),
	};
}

static void bring_to_decode(struct or1200_step *step, struct op op)
{
	while (!or1200_advance(step, op))
		;
}

/* Moves the pipeline once past the step's instruction, with the words that follow it in memory. */
static void run_ahead(struct or1200_step *step)
{
	const struct or1200_state *state = step->state;
	const uint32_t offset = step->offset - (state->fetch.saved ? 4 : 0);

	step->lost |= state->fetch.went_to_target;

	const struct timed_insn successor = { .insn = or1200_insn_at(step, offset),
					      .flags = step->insn->flags };

	if (is_taken(state->execute.op)) {
		or1200_look_up_early(step);
		step->lost |= state->decode.kind != KIND_BUBBLE;
	}
	or1200_advance(step, or1200_classify(&successor));
}

/* When an operation would pass execute, if no fetch held it up. */
struct forecast {
	int32_t entry, request, granted, done;
};

static struct forecast forecast(const struct or1200_step *step, struct op op)
{
	struct execute_stage stage = step->state->execute;
	struct bus_tenure bus = step->state->bus;
	struct forecast times;

	if (stage.request != LONG_AGO)
		or1200_grant_data(step->config, &stage, &bus);
	times.entry = later(stage.done, step->state->now) + 1;
	or1200_enter_execute(&stage, op, times.entry);
	times.request = times.granted = stage.request;
	if (stage.request != LONG_AGO)
		times.granted = or1200_grant_data(step->config, &stage, &bus);
	times.done = stage.done;
	return times;
}

static uint32_t pass_l2(struct or1200_step *step, struct op op, bool stores)
{
	const bool missed = response_outcome(op.response) == OUTCOME_MISS;
	const enum cache_request request = stores   ? REQUEST_L2_WRITE
					   : missed ? REQUEST_L2_DCACHE_REFILL
						    : REQUEST_L2_READ;
	const uint32_t traffic = step->probe->request_data(step->probe, request);

	if (!traffic)
		return 0;
	return finish_l2_request(step->config, step->probe, MASTER_DATA, traffic,
				 forecast(step, op).granted, step->cost);
}

/* Makes the requests of the access in decode. Stores are written through, and fill no line. */
static void look_up_data(struct or1200_step *step, struct op *op)
{
	const struct timed_insn *insn = step->insn;
	const bool stores = insn_info(&insn->insn)->timing != TIMING_LOAD;
	const enum cache_request request = stores			? REQUEST_WRITE_DELAY
					   : insn->flags & BLOCK_DCACHE ? REQUEST_LOAD
									: REQUEST_READ_DELAY;
	enum cache_outcome outcome;

	op->response =
		insn->accessed ? step->probe->request_data(step->probe, request) : OUTCOME_DEVICE;
	op->response = count_data_miss(step->cost, op->response);
	outcome = response_outcome(op->response);
	if (outcome == OUTCOME_PROMOTED)
		op->response = OUTCOME_HIT;
	if ((outcome == OUTCOME_MISS || outcome == OUTCOME_MEMORY) &&
	    hierarchy_exists(&step->config->hierarchy))
		op->response |= pass_l2(step, *op, stores);
}

/* An invalidation clears the line at the address's index, whatever its tag. */
static void write_block_register(struct or1200_step *step)
{
	const uint32_t spr = step->insn->spr, address = step->insn->spr_value & ~3U;

	if (spr == SPR_ICBIR) {
		or1200_settle_refill(step);
		step->probe->request_at(step->probe, REQUEST_INVALIDATE_ICACHE_SET, address);
	} else if (spr == SPR_DCBIR || spr == SPR_DCBFR) {
		step->probe->request_at(step->probe, REQUEST_INVALIDATE_DCACHE_SET, address);
	}
}

/* These are found in an instruction's last cycle in execute; others do not wait for a fetch. */
static bool is_raised_on_leaving(uint32_t exception)
{
	return exception == VECTOR_SYSCALL || exception == VECTOR_RANGE ||
	       exception == VECTOR_FLOATING_POINT;
}

/* Takes the instruction in decode to its exception. Returns the cycle of that. */
static int32_t run_to_exception(struct or1200_step *step)
{
	const uint32_t exception = step->insn->exception;

	run_ahead(step);
	if (is_raised_on_leaving(exception))
		run_ahead(step);
	else
		or1200_finish_in_place(step);
	or1200_flush(step, exception == VECTOR_TRAP);
	return step->state->now - 1;
}

/*
 * The cycle in which the instruction in decode will really complete, or if it writes TTMR, in which
 * the timer has the value. Only counts the refills until then.
 */
static int32_t true_completion(const struct or1200_step *step, struct cost *cost)
{
	struct or1200_state state = *step->state;
	struct or1200_step ahead = *step;

	ahead.state = &state;
	ahead.cost = cost;
	ahead.dry = true;
	run_ahead(&ahead);
	if (step->insn->insn.opcode == OP_mtspr && step->insn->spr == SPR_TTMR)
		return state.now + 1;
	run_ahead(&ahead);
	/* A refill counts from the cycle after its first word. */
	if (ahead.answered && state.fetch.icache.phase == ICACHE_REFILLING)
		cost->event_counts[EVENT_COUNTER_IMISS]--;
	return state.now - 1;
}

static bool ends_run(const struct insn *insn)
{
	return insn->word == NOP_EXIT_WORD || insn->word == NOP_SILENT_EXIT_WORD;
}

static bool uses_timer(const struct timed_insn *insn, struct op op)
{
	return op.kind == KIND_SPR && insn->spr >> SPR_GROUP_SHIFT == GROUP_TICK;
}

static enum cause execute_cause(const struct timed_insn *insn, struct op op)
{
	if (op.kind >= KIND_MUL)
		return CAUSE_MULDIV;
	if (op.kind == KIND_RETURN)
		return CAUSE_BRANCH;
	if (op.kind != KIND_ACCESS || op.response == OUTCOME_HIT)
		return CAUSE_HAZARD;
	if (response_outcome(op.response) == OUTCOME_DEVICE)
		return CAUSE_DEVICE;
	return insn_info(&insn->insn)->timing == TIMING_LOAD ? CAUSE_DMISS : CAUSE_STORE_BUFFER;
}

static void charge_up_to(struct cost *cost, enum cause cause, int32_t cycles, int32_t *left)
{
	cycles = earlier(cycles, *left);
	cost->cycles[cause] += (uint32_t)cycles;
	*left -= cycles;
}

/* Shares the stall cycles out: first to the instruction's own work, then to its late arrival. */
static void charge(const struct or1200_step *step, struct op op, const struct forecast *times,
		   int32_t stalls)
{
	enum { JUMP_PENALTY = 2 };
	struct cost *cost = step->cost;
	const int32_t bus_wait = times->granted - times->request;
	int32_t own = times->done - times->entry - bus_wait;

	if (op.kind == KIND_ACCESS && op.response == OUTCOME_HIT) {
		const int32_t look_up = 1 + !!(op.modes & BLOCK_DMMU);

		charge_up_to(cost, CAUSE_DMISS, own - look_up, &stalls);
		own = look_up;
	}
	charge_up_to(cost, execute_cause(step->insn, op), own, &stalls);
	charge_up_to(cost, CAUSE_DBUS, bus_wait, &stalls);
	if (step->redirected || step->insn->exception)
		charge_up_to(cost, CAUSE_BRANCH, step->fetch_used_bus ? JUMP_PENALTY : stalls,
			     &stalls);
	charge_up_to(cost, CAUSE_IBUS, step->fetch_bus_wait, &stalls);
	charge_up_to(cost,
		     step->fetch_used_device ? CAUSE_DEVICE
		     : step->fetch_used_bus  ? CAUSE_IMISS
					     : CAUSE_BRANCH,
		     stalls, &stalls);
}

static int32_t rebased(int32_t time, int32_t horizon, int32_t origin)
{
	return time < horizon ? LONG_AGO : time - origin;
}

/* Forgets what no later cycle can depend on, and makes `origin` time 0. */
static void rebase(struct or1200_state *state, int32_t origin)
{
	struct execute_stage *execute = &state->execute;
	const int32_t now = state->now;

	state->fetch.port.next_word = rebased(state->fetch.port.next_word, LONG_AGO + 1, origin);
	execute->done = later(execute->done, now) - origin;
	execute->request = rebased(execute->request, LONG_AGO + 1, origin);
	execute->dcache_ready = rebased(execute->dcache_ready, now + 2, origin);
	execute->mac_ready = rebased(execute->mac_ready, now + 3, origin);
	tenure_rebase(&state->bus, now + 1, origin);
	state->now -= origin;
}

/* A shortcut: a plain instruction that follows two others without a stall changes nothing. */
static bool changes_nothing(struct or1200_step *step, struct op op)
{
	const struct or1200_state *state = step->state;
	const struct execute_stage *execute = &state->execute;

	return op.kind == KIND_PLAIN && state->decode.kind == KIND_PLAIN &&
	       state->decode.modes == op.modes && execute->op.kind == KIND_PLAIN &&
	       state->now == -1 && execute->dcache_ready == LONG_AGO &&
	       execute->mac_ready == LONG_AGO && state->bus.released == LONG_AGO &&
	       !step->insn->exception && !step->insn->itlb_walk && !step->insn->dtlb_walk &&
	       !ends_run(&step->insn->insn) && or1200_fetch_streams(step);
}

static void or1200_step(const struct timing_config *config, void *pipeline,
			const struct timed_insn *insn, struct probe *probe, struct cost *cost)
{
	struct or1200_state *state = pipeline;
	struct or1200_step step = { config, state, insn, probe, .cost = cost };
	const struct op incoming = or1200_classify(insn);

	if (changes_nothing(&step, incoming))
		return;
	cost->event_counts[EVENT_COUNTER_IMISS] = state->fetch.owed_refills;
	state->fetch.owed_refills = 0;
	bring_to_decode(&step, incoming);
	if (state->decode.kind == KIND_ACCESS)
		look_up_data(&step, &state->decode);
	else if (insn->insn.opcode == OP_mtspr)
		write_block_register(&step);

	const struct op op = state->decode;
	const struct forecast times = forecast(&step, op);
	int32_t done = times.done;

	if (UNLIKELY(insn->exception)) {
		done = run_to_exception(&step);
	} else if (UNLIKELY(op.kind == KIND_RETURN)) {
		run_ahead(&step);
		done = state->execute.done;
	} else if (UNLIKELY(ends_run(&insn->insn))) {
		done = true_completion(&step, cost);
	} else if (UNLIKELY(uses_timer(insn, op))) {
		done = true_completion(&step, &(struct cost){ 0 });
	}
	if (is_jump(state->execute.op))
		or1200_settle_refill(&step);
	if (is_taken(state->execute.op))
		or1200_look_up_early(&step);
	done = later(done, 1);
	if (done > 1)
		charge(&step, op, &times, done - 1);
	/* The OR1200 has no hardware TLB refill. If one is configured, everything waits for it. */
	cost->cycles[CAUSE_IMISS] += insn->itlb_walk;
	cost->cycles[CAUSE_DMISS] += insn->dtlb_walk;
	rebase(state, done);
}

/*
 * Runs until an interrupt strikes, as the last instruction or a bubble after it leaves execute.
 * Returns false once the step's instruction has entered execute instead.
 */
static bool run_to_interrupt(struct or1200_step *step, int32_t since)
{
	const struct or1200_state *state = step->state;
	const struct op op = or1200_classify(step->insn);
	/* The first move is that of an earlier instruction, and a jump's delay slot is immune. */
	uint32_t immune_moves = is_taken(state->execute.op) ? 2 : 1;

	if (state->execute.op.kind == KIND_RETURN)
		since = later(since, state->now + 1 + UNMASK_DELAY);
	for (bool in_decode = false, in_execute = false; !in_execute;) {
		in_execute = in_decode;
		if (in_decode)
			run_ahead(step);
		else
			in_decode = or1200_advance(step, op);
		if (immune_moves)
			immune_moves--;
		else if (state->now > since)
			return true;
	}
	return false;
}

/* The RTL also parts an untaken branch from its delay slot, but the simulator would repeat it. */
static bool or1200_accepts_interrupt(const struct timing_config *config, const void *state,
				     const struct timed_insn *next, int32_t since,
				     struct probe *probe)
{
	struct or1200_state copy = *(const struct or1200_state *)state;
	struct cost cost = { 0 };
	struct or1200_step step = { config, &copy, next, probe, .cost = &cost, .dry = true };

	return !is_jump(copy.decode) && run_to_interrupt(&step, since);
}

static void or1200_interrupt(const struct timing_config *config, void *pipeline,
			     const struct timed_insn *next, int32_t since, struct probe *probe)
{
	struct or1200_state *state = pipeline;
	struct cost cost = { 0 };
	struct or1200_step step = { config, state, next, probe, .cost = &cost };

	run_to_interrupt(&step, since);
	or1200_flush(&step, false);
	state->fetch.owed_refills += (uint16_t)cost.event_counts[EVENT_COUNTER_IMISS];
	rebase(state, 0);
}

/* The pipeline stands still in sleep, but a device's DMA goes on. */
static void or1200_idle(void *pipeline, int32_t cycles)
{
	struct or1200_state *state = pipeline;

	if (state->bus.holder == MASTER_OTHER)
		tenure_rebase(&state->bus, state->now + cycles + 1, cycles);
}

static void or1200_share_bus(const struct timing_config *config, void *state, int32_t cycles)
{
	tenure_occupy(config, &((struct or1200_state *)state)->bus, cycles);
}

/* The most cycles from one word read from the bus to the next, if the reads are single. */
static int32_t worst_read(const struct timing_config *config, int32_t delay)
{
	enum { OVERHEAD = 3 };

	return OVERHEAD + handover_cycles(config) + later(delay, 1) +
	       (int32_t)hierarchy_worst_case(config);
}

/* The most cycles from a cache's look-up to the next one after its refill. */
static int32_t worst_transfer(const struct timing_config *config, const struct cache_config *cache,
			      int32_t delay)
{
	enum { OVERHEAD = 3 };
	const int32_t beat = config->lacks_bursts ? later(delay, 1) + 1 : 1;

	return OVERHEAD + worst_read(config, delay) + line_words(cache) * beat;
}

/* A jump throws a word away, and so may any stall. A fetch waits for at most that many. */
enum { MOST_WASTED_FETCHES = 2 };

/* Even a word that the cache has may be read from the bus. */
static uint32_t or1200_worst_case(const struct timing_config *config, const struct insn *insn,
				  bool may_miss, uint32_t slowest)
{
	const struct timed_insn timed = { .insn = *insn, .accessed = true };
	const struct op op = or1200_classify(&timed);
	const int32_t fetch = worst_transfer(config, &config->icache, (int32_t)slowest);
	int32_t cycles = may_miss ? fetch : worst_read(config, (int32_t)slowest);

	if (op.kind != KIND_PLAIN || ends_run(insn))
		cycles += or1200_execute_cycles(op.kind) + MOST_WASTED_FETCHES * fetch;
	if (op.kind == KIND_ACCESS)
		cycles += worst_transfer(config, &config->dcache, (int32_t)slowest);
	return (uint32_t)cycles;
}

/* What is under way, and the fetches for which the last two instructions may yet have to wait. */
static uint32_t or1200_backlog(const struct timing_config *config, const void *pipeline,
			       uint32_t slowest)
{
	const struct or1200_state *state = pipeline;
	const struct fetch_stage *fetch = &state->fetch;
	const int32_t delay = later((int32_t)slowest, response_latency(fetch->port.response));
	const int32_t busy = later(later(state->now, state->execute.done),
				   later(state->execute.dcache_ready, state->bus.released));

	return (uint32_t)(later(busy, 0) +
			  worst_transfer(config, &config->dcache, (int32_t)slowest) +
			  (MOST_WASTED_FETCHES + 1) *
				  worst_transfer(config, &config->icache, delay));
}

static bool or1200_icache_is_active(const void *pipeline)
{
	const struct or1200_state *state = pipeline;

	return (state->fetch.modes | state->decode.modes) & BLOCK_ICACHE;
}

const struct timing_model or1200_timing = {
	.keys = KEY_MEMORY_TIMING | KEY_SYSTEM,
	.writes_sprs_in_execute = true,
	.caches.looks_ahead = true,
	.state_size = sizeof(struct or1200_state),
	.step = or1200_step,
	.worst_case = or1200_worst_case,
	.reset = or1200_reset,
	.snapshot = or1200_snapshot,
	.idle = or1200_idle,
	.share_bus = or1200_share_bus,
	.backlog = or1200_backlog,
	.icache_is_active = or1200_icache_is_active,
	.interrupt = or1200_interrupt,
	.accepts_interrupt = or1200_accepts_interrupt,
};
