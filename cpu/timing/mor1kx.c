/*
 * The mor1kx model. A step takes one instruction through fetch, decode, execute and the memory
 * stage, by working out the cycle in which it leaves each.
 *
 * An instruction that is frozen in execute stays there until its successor has been fetched,
 * which its own step cannot know. It is counted as if that fetch took no time, and its memory
 * operation is left pending. The next step settles it, and bears the difference.
 */
#include "cpu/timing/stages.h"

enum {
	DECODE_TO_MEMORY = 2,
	FLUSH_DEPTH = 4, /* no more instructions than this are fetched past an exception */
};

static const uint8_t execute_cycles[] = {
	[TIMING_MUL] = 3,   [TIMING_DIV] = 33,	[TIMING_FADD] = 5, [TIMING_FMUL] = 6,
	[TIMING_FDIV] = 18, [TIMING_FCONV] = 3, [TIMING_FCMP] = 1, [TIMING_RFE] = 0,
};

static void empty_pipeline(struct pipeline *pipeline, int32_t now)
{
	pipeline->decode = (struct decode_stage){
		.left = now - DECODE_TO_MEMORY,
		.written = NO_REGISTER,
		.written_late = NO_REGISTER,
		.counter = pipeline->decode.counter,
	};
	pipeline->held_until = LONG_AGO;
	pipeline->fetch.promoted = false;
	pipeline->data.promoted = false;
	pipeline->data.spr_access = OPERATION_NONE;
}

void mor1kx_reset(struct pipeline *pipeline)
{
	pipeline->fetch = (struct fetch_port){
		.start = 1,
		.refill_end = LONG_AGO,
		.switch_at = LONG_AGO,
		.bypass_at = LONG_AGO,
		.asleep = true,
	};
	pipeline->data = (struct data_port){ .refill_end = LONG_AGO, .sleep = DCACHE_ASLEEP };
	pipeline->decode.counter = COUNTER_WEAKLY_TAKEN;
	empty_pipeline(pipeline, 0);
}

static void freeze(struct step *step, int32_t from, int32_t until)
{
	step->frozen_from = from;
	step->thawed_at = until;
}

static bool is_held(const struct pipeline *pipeline)
{
	return pipeline->held_until != LONG_AGO;
}

/* The instruction in execute moves on to the memory stage, as its successor has arrived. */
static void release_held(struct step *step, int32_t entry)
{
	struct pipeline *pipeline = step->pipeline;
	struct cost already_counted = { 0 };

	step->previous_done = memory_run(step, &pipeline->pending, entry, &already_counted);
	freeze(step, entry, step->previous_done);
	pipeline->pending = (struct operation){ 0 };
	pipeline->held_until = LONG_AGO;
}

/*
 * mor1kx compares register fields without asking whether the instruction uses them, so an
 * immediate that resembles a load's destination stalls too.
 */
static bool names(const struct insn *insn, uint32_t reg)
{
	return insn->a == reg || insn->b == reg;
}

/* `close` is whether the previous instruction is still in execute. */
static uint32_t count_bubbles(const struct decode_stage *decode, const struct insn *insn,
			      bool close)
{
	bool jumps = insn_info(insn)->timing == TIMING_JR;

	if (decode->producer == PRODUCER_LATE && names(insn, decode->written))
		return jumps ? 2 : 1;
	if (decode->producer == PRODUCER_ATOMIC_STORE)
		return 1;
	return jumps &&
	       (insn->b == decode->written || (close && names(insn, decode->written_late)));
}

static void note_result(struct decode_stage *decode, const struct insn *insn, bool bubbled)
{
	const struct insn_info *info = insn_info(insn);
	bool follows_load = decode->producer == PRODUCER_LATE && !bubbled;

	decode->written_late = follows_load ? decode->written : NO_REGISTER;
	decode->written = info->format & OPERAND_D ? insn->d : NO_REGISTER;
	if (info->timing == TIMING_LOAD || info->timing == TIMING_MFSPR)
		decode->producer = PRODUCER_LATE;
	else
		decode->producer =
			info->timing == TIMING_SWA ? PRODUCER_ATOMIC_STORE : PRODUCER_EARLY;
}

/* The cycles that decide an instruction's stalls. */
struct passage {
	int32_t fetched;
	int32_t unhindered; /* when it would have left decode without a bubble */
	int32_t decoded;
};

static ALWAYS_INLINE struct passage pass_decode(struct step *step, const struct insn *insn,
						int32_t fetched)
{
	struct decode_stage *decode = &step->pipeline->decode;
	struct passage passage = { .fetched = fetched, .unhindered = thawed(step, fetched + 1) };
	bool held = is_held(step->pipeline);
	uint32_t bubbles =
		count_bubbles(decode, insn, held || passage.unhindered == decode->left + 1);

	if (held)
		release_held(step, passage.unhindered + 1);
	passage.decoded = passage.unhindered;
	for (uint32_t i = 0; i < bubbles; i++)
		passage.decoded = thawed(step, passage.decoded + 1);
	if (bubbles)
		step->pipeline->data.spr_access = OPERATION_NONE;
	note_result(decode, insn, bubbles);
	decode->left = passage.decoded;
	return passage;
}

/* Returns the earliest cycle in which the instruction can enter the memory stage. */
static ALWAYS_INLINE int32_t pass_execute(struct step *step, const struct insn *insn)
{
	int32_t first = step->pipeline->decode.left + 1;
	int32_t last = later(thawed(step, first), first + execute_cycles[insn_info(insn)->timing]);

	if (last > first) {
		freeze(step, first, last);
		step->pipeline->held_until = last - 1;
	}
	return last + 1;
}

/* Shares out the cycles that the instruction came late to the memory stage. */
static void charge_front(struct step *step, const struct passage *passage, int32_t restarted,
			 int32_t entry)
{
	uint32_t *cycles = step->cost->cycles;
	int32_t after_fetch =
		later(passage->unhindered + DECODE_TO_MEMORY, step->previous_done + 1);
	int32_t after_branch = earlier(later(restarted + DECODE_TO_MEMORY, 1), after_fetch);
	int32_t after_hazard = later(passage->decoded + DECODE_TO_MEMORY, after_fetch);

	cycles[CAUSE_BRANCH] += (uint32_t)(after_branch - 1);
	cycles[CAUSE_IMISS] += (uint32_t)(after_fetch - after_branch);
	cycles[CAUSE_HAZARD] += (uint32_t)(after_hazard - after_fetch);
	cycles[CAUSE_MULDIV] += (uint32_t)(entry - after_hazard);
}

static bool predicts_taken(struct step *step)
{
	const struct timed_insn *insn = step->insn;

	switch (step->config->predictor) {
	case PREDICTOR_SATURATING:
		return counter_train(&step->pipeline->decode.counter, insn->taken);
	case PREDICTOR_GSHARE:
		return ask_at(step, insn->taken ? QUESTION_BRANCH_TAKEN : QUESTION_BRANCH_NOT_TAKEN,
			      insn->location);
	default:
		return (int32_t)insn->insn.immediate < 0;
	}
}

static void start_jump(struct step *step)
{
	const struct timed_insn *insn = step->insn;
	struct pipeline *pipeline = step->pipeline;
	struct decode_stage *decode = &pipeline->decode;
	enum timing_class timing = insn_info(&insn->insn)->timing;
	bool predicted = timing != TIMING_BRANCH || predicts_taken(step);
	bool mispredicted = timing == TIMING_BRANCH && predicted != insn->taken;

	step->cost->incidents[INCIDENT_MISPREDICTION] = mispredicted;
	if (insn->flags & BLOCK_NO_DELAY_SLOT) {
		/* The word after the jump is fetched all the same, and is dropped unless wanted. */
		for (int lost = mispredicted ? 2 : predicted; lost > 0; lost--)
			pipeline->fetch.start = thawed(step, pipeline->fetch.start + 1);
		return;
	}
	decode->slot = predicted ? SLOT_THEN_TARGET : SLOT_THEN_ONWARD;
	if (timing == TIMING_JR)
		decode->slot = SLOT_THEN_REGISTER;
	decode->mispredicted = mispredicted;
	decode->displacement = (int32_t)insn->insn.immediate;
}

/* How far from a delay slot fetch goes on. */
static int32_t offset_after_slot(const struct decode_stage *decode, bool corrected)
{
	bool to_target = (decode->slot == SLOT_THEN_TARGET) != (corrected && decode->mispredicted);

	return to_target ? decode->displacement - 4 : 4;
}

static void forget_jump(struct decode_stage *decode)
{
	decode->slot = SLOT_NONE;
	decode->mispredicted = false;
	decode->displacement = 0;
}

/* `late` is whether the flag was known by the time that this instruction was fetched. */
static void steer_fetch(struct step *step, bool late)
{
	struct pipeline *pipeline = step->pipeline;
	struct decode_stage *decode = &pipeline->decode;

	pipeline->fetch.start = decode->left;
	if (decode->slot == SLOT_NONE)
		pipeline->fetch.promoted =
			false; /* the next word is in this line or in another set */
	else if (decode->mispredicted)
		pipeline->fetch.start = fetch_waste(
			step, fetch_location(step, offset_after_slot(decode, late)), decode->left);
	forget_jump(decode);
	if (insn_is_jump(&step->insn->insn))
		start_jump(step);
}

/* Empties the pipeline behind an instruction that is in the memory stage in cycle `flush`. */
static void flush_behind(struct step *step, int32_t flush)
{
	struct fetch_port *port = &step->pipeline->fetch;
	int32_t start = step->pipeline->decode.left;

	freeze(step, 0, 0);
	port->start = flush + 2;
	if (!fetch_is_cached(step, step->insn->location, start))
		port->start = later(port->start, 1 + fetch_word(step, step->insn->location, start));
	port->restart = RESTART_VECTOR;
	empty_pipeline(step->pipeline, flush);
}

static int32_t rebased(int32_t time, int32_t horizon, int32_t origin)
{
	return time < horizon ? LONG_AGO : time - origin;
}

/* Forgets what ended before the next fetch or before `entry`, and makes `origin` time 0. */
static void rebase(struct pipeline *pipeline, int32_t entry, int32_t origin)
{
	struct fetch_port *fetch = &pipeline->fetch;
	struct data_port *data = &pipeline->data;

	fetch->refill_end = rebased(fetch->refill_end, fetch->start, origin);
	fetch->switch_at = rebased(fetch->switch_at, fetch->start + 1, origin);
	fetch->bypass_at = rebased(fetch->bypass_at, LONG_AGO + 1, origin);
	fetch->start -= origin;
	pipeline->decode.left -= origin;
	pipeline->held_until = rebased(pipeline->held_until, LONG_AGO + 1, origin);
	data->refill_end = rebased(data->refill_end, entry - 1, origin);
	if (!store_queue_is_empty(&data->stores))
		store_queue_rebase(&data->stores, entry, origin);
}

static void begin(struct step *step)
{
	struct pipeline *pipeline = step->pipeline;

	if (is_held(pipeline))
		freeze(step, pipeline->decode.left + 1, pipeline->held_until + 1);
	else
		freeze(step, pipeline->decode.left + DECODE_TO_MEMORY, 0);
	fetch_follow_enable(step);
}

/* The instruction that the interrupt displaces runs up to the memory stage, and is flushed. */
static void take_interrupt(struct step *step)
{
	struct pipeline *pipeline = step->pipeline;
	const struct insn victim = { .opcode = OP_nop, .a = NO_REGISTER - 1, .b = NO_REGISTER - 1 };

	pass_decode(step, &victim, fetch_word(step, LOCATION_UNKNOWN, pipeline->fetch.start));
	flush_behind(step, pass_execute(step, &victim));
}

void mor1kx_step(const struct timing_config *config, struct pipeline *pipeline,
		 const struct timed_insn *insn, struct probe *probe, struct cost *cost)
{
	struct step step = { config, pipeline, insn, probe, .cost = cost };

	begin(&step);
	if (UNLIKELY(pipeline->fetch.restart == RESTART_INTERRUPT))
		take_interrupt(&step);

	int32_t jump_decoded = pipeline->decode.left;
	int32_t restarted = thawed(&step, pipeline->fetch.start + 1) +
			    (pipeline->fetch.restart == RESTART_RETURN);
	struct passage passage = pass_decode(&step, &insn->insn, fetch_instruction(&step));
	int32_t entry = pass_execute(&step, &insn->insn);
	struct operation operation = memory_plan(&step, entry);
	bool returns = insn_info(&insn->insn)->timing == TIMING_RFE;
	int32_t done;

	charge_front(&step, &passage, restarted, entry);
	if (is_held(pipeline) && !insn->exception && !returns) {
		pipeline->pending = operation;
		done = memory_foresee(&step, &operation, entry);
	} else {
		done = memory_run(&step, &operation, entry, cost);
		freeze(&step, entry, done);
	}
	if (UNLIKELY(insn->exception)) {
		flush_behind(&step, done);
	} else if (UNLIKELY(returns)) {
		empty_pipeline(pipeline, done);
		pipeline->fetch.start = done + 1;
		pipeline->fetch.restart = RESTART_RETURN;
	} else {
		steer_fetch(&step, passage.fetched != jump_decoded);
	}
	if (!(insn->flags & BLOCK_DCACHE))
		pipeline->data.sleep = DCACHE_ASLEEP;
	rebase(pipeline, is_held(pipeline) ? entry : done + 1, done);
}

void mor1kx_idle(struct pipeline *pipeline, int32_t cycles)
{
	struct fetch_port *fetch = &pipeline->fetch;
	struct data_port *data = &pipeline->data;
	int32_t entry = is_held(pipeline) ? pipeline->held_until + 2 : 1;

	fetch->refill_end = rebased(fetch->refill_end, fetch->start + cycles, cycles);
	data->refill_end = rebased(data->refill_end, entry - 1 + cycles, cycles);
	store_queue_rebase(&data->stores, entry + cycles, cycles);
}

static int32_t worst_fetch(const struct timing_config *config, int32_t latency)
{
	return latency + 3 + line_words(&config->icache);
}

static int32_t worst_access(const struct timing_config *config, int32_t latency)
{
	return latency + 3 + line_words(&config->dcache);
}

uint32_t mor1kx_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			uint32_t slowest)
{
	int32_t latency = later((int32_t)slowest, 1);
	int32_t cycles = later(later(pipeline->fetch.start, pipeline->fetch.refill_end + 1), 0) + 3;

	cycles += later(later(pipeline->data.stores.drained, pipeline->data.refill_end + 1), 0);
	cycles += 2 * worst_fetch(config, latency);
	if (pipeline->pending.kind != OPERATION_NONE)
		cycles += worst_access(config, latency);
	if (pipeline->fetch.restart == RESTART_INTERRUPT)
		cycles += 2 * worst_fetch(config, latency);
	return (uint32_t)cycles;
}

uint32_t mor1kx_worst_case(const struct timing_config *config, const struct insn *insn,
			   uint32_t slowest)
{
	enum timing_class timing = insn_info(insn)->timing;
	int32_t latency = later((int32_t)slowest, 1);
	int32_t cycles = worst_fetch(config, latency) + execute_cycles[timing];

	if (timing != TIMING_ALU)
		cycles += latency + 5;
	if (insn_info(insn)->format & OPERAND_MEMORY)
		cycles += worst_access(config, latency);
	if (timing == TIMING_RFE)
		cycles += worst_fetch(config, latency);
	return (uint32_t)cycles;
}
