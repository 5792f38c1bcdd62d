/*
 * The mor1kx model. A step takes one instruction through fetch, decode, execute and the memory
 * stage, by working out the cycle in which it leaves each.
 *
 * An instruction that is frozen in execute stays there until its successor has been fetched,
 * which its own step cannot know. It is counted as if that fetch took no time, and its memory
 * operation is left pending. The next step settles it, and bears the difference.
 */
#include "cpu/timing/mor1kx/stages.h"

enum { DATA_PORT_WORDS = 2 * STORE_RUNS + 6 };

_Static_assert(sizeof(struct mor1kx_state) == 4 * (7 + 4 + 1 + 3 + DATA_PORT_WORDS + 2 +
						   DATA_PORT_WORDS + 5 * LOGGED_OPERATIONS),
	       "the state must have no padding");
_Static_assert(sizeof(struct mor1kx_state) <= PIPELINE_BYTES, "the state is too large");

enum { NOP_EXIT_WORD = 0x15000001, NOP_SILENT_EXIT_WORD = 0x1500000c };

static void mor1kx_reset(const struct timing_config *config, void *state)
{
	struct mor1kx_state *pipeline = state;

	pipeline->fetch = (struct fetch_port){
		.start = 1,
		.refill.end = LONG_AGO,
		.switch_at = LONG_AGO,
		.bypass_at = LONG_AGO,
		.busy_at = LONG_AGO,
		.asleep = true,
	};
	pipeline->data = (struct data_port){ .refill.end = LONG_AGO,
					     .bus = tenure_at_reset(config),
					     .sleep = DCACHE_ASLEEP };
	pipeline->decode.counter = COUNTER_WEAKLY_TAKEN;
	empty_pipeline(pipeline, 0);
}

static ALWAYS_INLINE void begin(struct mor1kx_step *step)
{
	struct mor1kx_state *pipeline = step->pipeline;

	if (is_held(pipeline))
		freeze(step, pipeline->decode.left + 1, pipeline->held_until + 1);
	else
		freeze(step, pipeline->decode.left + DECODE_TO_MEMORY, 0);
	if (UNLIKELY(!!(step->insn->flags & BLOCK_ICACHE) != pipeline->fetch.enabled))
		fetch_switch_cache(&pipeline->fetch);
}

/* An instruction's timing in the front end: fetch, decode and execute. */
struct front_end {
	bool late; /* fetched after its predecessor had left decode */
	int32_t if_fetched_at_once, if_no_bubble; /* when it would have left decode */
	int32_t entry;				  /* into the memory stage, at the earliest */
};

static ALWAYS_INLINE struct front_end run_front_end(struct mor1kx_step *step)
{
	struct mor1kx_state *pipeline = step->pipeline;
	struct front_end front;

	begin(step);
	front.if_fetched_at_once = thawed(step, pipeline->fetch.start + 1) +
				   (pipeline->fetch.restart == RESTART_RETURN);

	int32_t fetched = fetch_instruction(step);

	front.late = fetched != pipeline->decode.left;
	front.if_no_bubble = pass_decode(step, &step->insn->insn, fetched);
	front.entry = pass_execute(step);
	return front;
}

/* Charges to their causes the cycles by which the instruction reaches the memory stage late. */
static void charge_front_end(struct mor1kx_step *step, const struct front_end *front)
{
	uint32_t *cycles = step->cost->cycles;
	int32_t after_fetch =
		later(front->if_no_bubble + DECODE_TO_MEMORY, step->previous_done + 1);
	int32_t after_branch =
		earlier(later(front->if_fetched_at_once + DECODE_TO_MEMORY, 1), after_fetch);
	int32_t after_hazard = later(step->pipeline->decode.left + DECODE_TO_MEMORY, after_fetch);

	cycles[CAUSE_BRANCH] = (uint32_t)(after_branch - 1);
	cycles[CAUSE_IBUS] = (uint32_t)earlier(step->fetch_wait, after_fetch - after_branch);
	cycles[CAUSE_IMISS] = (uint32_t)(after_fetch - after_branch) - cycles[CAUSE_IBUS];
	cycles[CAUSE_HAZARD] = (uint32_t)(after_hazard - after_fetch);
	cycles[CAUSE_MULDIV] = (uint32_t)(front->entry - after_hazard);
}

/* Returns the instruction's last cycle in the memory stage, which is provisional if it is held. */
static ALWAYS_INLINE int32_t pass_memory(struct mor1kx_step *step,
					 const struct memory_op *operation, int32_t entry)
{
	if (is_held(step->pipeline)) {
		step->pipeline->pending = *operation;
		return operation->kind == OPERATION_NONE ? entry
							 : memory_dry_run(step, operation, entry);
	}

	int32_t done = entry;

	if (operation->kind == OPERATION_NONE)
		forget_last_operation(&step->pipeline->data);
	else
		done = memory_run(step, operation, entry, step->cost);

	freeze(step, entry, done);
	return done;
}

/* Forgets what ended before the next fetch or before `entry`, and makes `origin` time 0. */
static ALWAYS_INLINE void rebase(const struct mor1kx_step *step, int32_t entry, int32_t origin)
{
	struct mor1kx_state *pipeline = step->pipeline;
	struct fetch_port *fetch = &pipeline->fetch;

	if (UNLIKELY(pipeline->log.count))
		log_settle(step);
	if (UNLIKELY(pipeline->log.count))
		log_rebase(&pipeline->log, fetch->start, origin);
	data_port_rebase(&pipeline->data, entry, fetch->start, origin);
	refill_rebase(&fetch->refill, fetch->start, origin);
	fetch->switch_at = rebased(fetch->switch_at, fetch->start + 1, origin);
	fetch->bypass_at = rebased(fetch->bypass_at, LONG_AGO + 1, origin);
	fetch->busy_at = rebased(fetch->busy_at, fetch->start, origin);
	fetch->start -= origin;
	pipeline->decode.left -= origin;
	pipeline->held_until = rebased(pipeline->held_until, LONG_AGO + 1, origin);
}

/* Runs the wrong path. Returns the instruction's real last cycle, and charges any extra cycles. */
static int32_t run_ahead(struct mor1kx_step *step, struct wrong_path *path)
{
	int32_t provisional = path->end;

	wrong_path_release(step, path);
	wrong_path_follow(step, path);
	step->cost->cycles[CAUSE_IMISS] += (uint32_t)(path->end - provisional);
	return path->end;
}

static bool ends_run(const struct insn *insn)
{
	return insn->word == NOP_EXIT_WORD || insn->word == NOP_SILENT_EXIT_WORD;
}

/* Counts the fetches that are under way at the exiting l.nop, as no later step can. */
static void run_ahead_of_exit(const struct mor1kx_step *step, struct wrong_path path)
{
	struct mor1kx_state pipeline = *step->pipeline;
	struct mor1kx_step ahead = *step;

	ahead.pipeline = &pipeline;
	run_ahead(&ahead, &path);
}

/* l.rfe keeps fetch still from decode on, so it waits for no successor and none runs ahead. */
static void restart_after_return(struct mor1kx_step *step, int32_t done)
{
	struct mor1kx_state *pipeline = step->pipeline;

	empty_pipeline(pipeline, done);
	pipeline->fetch.start = done + 1;
	pipeline->fetch.restart = RESTART_RETURN;
}

/* What the fetches of an interrupt's flush can count. The next instruction is charged with it. */
static const enum event_counter owed_counters[] = { EVENT_COUNTER_IMISS, EVENT_COUNTER_IL2_MISS,
						    EVENT_COUNTER_IL2_WRITE_BACK,
						    EVENT_COUNTER_IROW_MISS };

enum { OWED_BITS = 4, MOST_OWED = (1 << OWED_BITS) - 1 };

static void owe_events(struct decode_stage *decode, const struct cost *cost)
{
	decode->owed_events = 0;
	for (uint32_t i = 0; i < ARRAY_LENGTH(owed_counters); i++)
		decode->owed_events |=
			(uint16_t)(min_u64(cost->event_counts[owed_counters[i]], MOST_OWED)
				   << OWED_BITS * i);
}

static void count_owed_events(struct decode_stage *decode, struct cost *cost)
{
	for (uint32_t i = 0; i < ARRAY_LENGTH(owed_counters); i++)
		cost->event_counts[owed_counters[i]] =
			decode->owed_events >> OWED_BITS * i & MOST_OWED;
	decode->owed_events = 0;
}

static void mor1kx_step(const struct timing_config *config, void *state,
			const struct timed_insn *insn, struct probe *probe, struct cost *cost)
{
	struct mor1kx_state *pipeline = state;
	struct mor1kx_step step = { config, pipeline, insn, probe, .cost = cost };

	if (UNLIKELY(pipeline->decode.owed_events))
		count_owed_events(&pipeline->decode, cost);

	struct front_end front = run_front_end(&step);
	struct memory_op operation = memory_prepare(&step, front.entry);

	charge_front_end(&step, &front);
	if (!(insn->flags & BLOCK_DCACHE))
		pipeline->data.sleep = DCACHE_ASLEEP;

	int32_t done = pass_memory(&step, &operation, front.entry);
	struct wrong_path path = { steer_fetch(&step, front.late), done };

	if (UNLIKELY(insn->exception)) {
		done = run_ahead(&step, &path);
		wrong_path_flush(&step, &path);
	} else if (UNLIKELY(insn->insn.opcode == OP_rfe)) {
		restart_after_return(&step, done);
	} else if (UNLIKELY(ends_run(&insn->insn))) {
		run_ahead_of_exit(&step, path);
	}
	rebase(&step, is_held(pipeline) ? front.entry : done + 1, done);
}

/* Brings an instruction that an interrupt flushes to the memory stage, where it does nothing. */
static struct wrong_path run_flushed(struct mor1kx_step *step)
{
	struct front_end front = run_front_end(step);
	int32_t entry = pass_memory(step, &(struct memory_op){ OPERATION_NONE, 0, 0 }, front.entry);
	struct wrong_path path = { steer_fetch(step, front.late), entry };

	wrong_path_release(step, &path);
	return path;
}

static uint32_t mor1kx_next_entry(const struct timing_config *config, const void *state,
				  const struct timed_insn *next, struct probe *probe)
{
	const struct mor1kx_state *pipeline = state;
	struct mor1kx_state copy = *pipeline;
	struct cost cost = { 0 };
	struct mor1kx_step step = { config, &copy, next, probe, .cost = &cost };

	return (uint32_t)run_flushed(&step).end;
}

static void mor1kx_interrupt(const struct timing_config *config, void *state,
			     const struct timed_insn *victim, int32_t since, struct probe *probe)
{
	struct mor1kx_state *pipeline = state;
	struct cost cost = { 0 };
	struct mor1kx_step step = { config, pipeline, victim, probe, .cost = &cost };
	struct wrong_path path = run_flushed(&step);

	(void)since;
	wrong_path_follow(&step, &path);
	if (insn_access(&victim->insn))
		freeze(&step, path.end, path.end + 1);
	if (insn_info(&victim->insn)->timing == TIMING_STORE)
		pipeline->data.sleep = DCACHE_ASLEEP;
	wrong_path_flush(&step, &path);
	owe_events(&pipeline->decode, &cost);
	rebase(&step, path.end + 1, 0);
}

static uint32_t mor1kx_store_lag(const void *state)
{
	const struct mor1kx_state *pipeline = state;
	struct store_queue stores = pipeline->data.stores;

	if (pipeline->pending.kind == OPERATION_STORE)
		memory_queue_store(&stores, 0, pipeline->pending.response);
	return store_queue_is_empty(&stores) ? 0 : (uint32_t)later(stores.drained + 1, 0);
}

static void mor1kx_idle(void *state, int32_t cycles)
{
	struct mor1kx_state *pipeline = state;
	struct fetch_port *fetch = &pipeline->fetch;
	int32_t entry = is_held(pipeline) ? pipeline->held_until + 2 : 1;

	pipeline->log = (struct operation_log){ 0 };
	refill_rebase(&fetch->refill, fetch->start + cycles, cycles);
	data_port_rebase(&pipeline->data, entry + cycles, fetch->start + cycles, cycles);
}

static void mor1kx_share_bus(const struct timing_config *config, void *state, int32_t cycles)
{
	struct mor1kx_state *pipeline = state;

	pipeline->log = (struct operation_log){ 0 };
	tenure_occupy(config, &pipeline->data.bus, cycles);
}

static void mor1kx_delay_stores(void *state, int32_t cycles)
{
	struct mor1kx_state *pipeline = state;
	struct data_port *data = &pipeline->data;

	if (store_queue_is_empty(&data->stores))
		return;
	pipeline->log = (struct operation_log){ 0 };
	data->stores.drained += cycles;
	if (data->bus.holder == MASTER_DATA)
		data->bus.released = data->stores.drained + 1;
}

/* The most cycles from one fetch to the next in the same line, which may have to wake the cache. */
enum { WORST_HIT = 3 };

/* The most cycles from a request to the first word, where the slowest memory has this delay. */
static int32_t worst_latency(const struct timing_config *config, uint32_t slowest)
{
	return later((int32_t)slowest, 1) + (int32_t)hierarchy_worst_case(config) +
	       handover_cycles(config) +
	       (config->ibus != BUS_REGISTERED_FEEDBACK ||
		config->dbus != BUS_REGISTERED_FEEDBACK) *
		       2;
}

static int32_t worst_refill(const struct timing_config *config, const struct cache_config *cache,
			    enum bus_type type, uint32_t slowest)
{
	const uint32_t response =
		slowest << OUTCOME_BITS | (config->lacks_bursts ? RESPONSE_NO_BURST : 0);

	return worst_latency(config, slowest) + BUS_OVERHEAD + 1 +
	       line_words(cache) * (refill_gaps(type, response) + 1);
}

/* The most cycles from one fetch to the next, if each goes to the bus or misses. */
static int32_t worst_fetch(const struct timing_config *config, uint32_t slowest)
{
	return worst_refill(config, &config->icache, config->ibus, slowest);
}

static int32_t worst_access(const struct timing_config *config, uint32_t slowest)
{
	return worst_refill(config, &config->dcache, config->dbus, slowest);
}

/* The most extra cycles from a freeze or misprediction (a repeated bus fetch) and a hazard (2). */
static int32_t worst_upset(int32_t latency)
{
	return latency + BUS_OVERHEAD + 3;
}

static uint32_t mor1kx_backlog(const struct timing_config *config, const void *state,
			       uint32_t slowest)
{
	const struct mor1kx_state *pipeline = state;
	const struct fetch_port *fetch = &pipeline->fetch;
	const struct data_port *data = &pipeline->data;
	int32_t latency = worst_latency(config, slowest);
	int32_t cycles = later(later(fetch->start, fetch->refill.end + 1) + DECODE_TO_MEMORY, 0);

	cycles +=
		later(later(later(data->stores.drained, data->refill.end + 1), data->bus.released),
		      0) +
		worst_upset(latency);
	if (fetch->restart == RESTART_RETURN)
		cycles += worst_fetch(config, slowest);
	if (pipeline->pending.kind != OPERATION_NONE)
		cycles += worst_access(config, slowest);
	return (uint32_t)cycles;
}

static uint32_t mor1kx_worst_case(const struct timing_config *config, const struct insn *insn,
				  bool may_miss, uint32_t slowest)
{
	enum timing_class timing = insn_info(insn)->timing;
	int32_t latency = worst_latency(config, slowest);
	int32_t cycles = (may_miss ? worst_fetch(config, slowest) : WORST_HIT) +
			 execute_stall(config, insn, UINT32_MAX);

	if (timing != TIMING_ALU)
		cycles += worst_upset(latency);
	if (insn_info(insn)->format & OPERAND_MEMORY)
		cycles += worst_access(config, slowest);
	if (timing == TIMING_RFE || ends_run(insn))
		cycles += worst_fetch(config, slowest);
	return (uint32_t)cycles;
}

static bool mor1kx_icache_is_active(const void *state)
{
	const struct fetch_port *port = &((const struct mor1kx_state *)state)->fetch;

	return port->enabled || port->start < port->switch_at;
}

static uint32_t mor1kx_open_questions(const void *state)
{
	const struct mor1kx_state *pipeline = state;
	bool refills_data = pipeline->data.refill.end != LONG_AGO ||
			    response_outcome(pipeline->pending.response) == OUTCOME_MISS;

	return (pipeline->fetch.refill.end != LONG_AGO ? ASKS_FETCH_REFILL : 0) |
	       (refills_data ? ASKS_DATA_REFILL : 0) |
	       (pipeline->fetch.promoted ? ASKS_FETCH_PROMOTION : 0);
}

const struct timing_model mor1kx_timing = {
	.keys = KEY_MEMORY_TIMING | KEY_MOR1KX | KEY_SYSTEM,
	.store_buffer_entries = 256,
	.caches = { .wrong_path_fetches = true, .notes_promotions = true },
	.state_size = offsetof(struct mor1kx_state, log),
	.shared_state_size = sizeof(struct mor1kx_state),
	.step = mor1kx_step,
	.worst_case = mor1kx_worst_case,
	.reset = mor1kx_reset,
	.snapshot = mor1kx_snapshot,
	.idle = mor1kx_idle,
	.share_bus = mor1kx_share_bus,
	.delay_stores = mor1kx_delay_stores,
	.backlog = mor1kx_backlog,
	.icache_is_active = mor1kx_icache_is_active,
	.open_questions = mor1kx_open_questions,
	.interrupt = mor1kx_interrupt,
	.next_entry = mor1kx_next_entry,
	.store_lag = mor1kx_store_lag,
};
