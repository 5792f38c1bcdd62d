/* mor1kx's decode and execute: interlocks, slow operations and jumps. stages.h has the terms. */
#include "cpu/timing/mor1kx/stages.h"

void release_held(struct mor1kx_step *step, int32_t entry)
{
	struct mor1kx_state *pipeline = step->pipeline;
	struct cost already_counted;

	cost_start(&already_counted);
	/* The operation can end earlier than was counted only if a sleep has emptied the queues. */
	step->previous_done =
		later(memory_run(step, &pipeline->pending, entry, &already_counted), 0);
	freeze(step, entry, step->previous_done);
	pipeline->pending = (struct memory_op){ 0 };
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

/* The pipelined multiplier takes its operands in decode, as l.jr does, and gives its result late.
 */
static bool is_pipelined_multiply(const struct mor1kx_step *step, const struct insn *insn)
{
	return step->config->multiplier == MULTIPLIER_PIPELINED &&
	       insn_info(insn)->timing == TIMING_MUL;
}

/* `close` is whether the previous instruction is still in execute. */
static uint32_t count_bubbles(const struct mor1kx_step *step, const struct insn *insn, bool close)
{
	const struct decode_stage *decode = &step->pipeline->decode;
	bool multiplies = is_pipelined_multiply(step, insn);
	bool reads_early = insn_info(insn)->timing == TIMING_JR || multiplies;

	if (decode->producer == PRODUCER_LATE && names(insn, decode->written))
		return reads_early ? 2 : 1;
	if (decode->producer == PRODUCER_ATOMIC_STORE)
		return 1;
	return reads_early &&
	       (insn->b == decode->written || (multiplies && insn->a == decode->written) ||
		(close && names(insn, decode->written_late)));
}

static void note_result(struct mor1kx_step *step, const struct insn *insn, bool bubbled)
{
	struct decode_stage *decode = &step->pipeline->decode;
	const struct insn_info *info = insn_info(insn);
	bool follows_load = decode->producer == PRODUCER_LATE && !bubbled;

	decode->written_late = follows_load ? decode->written : NO_REGISTER;
	decode->written = info->format & OPERAND_D ? insn->d : NO_REGISTER;
	if (info->timing == TIMING_LOAD || info->timing == TIMING_MFSPR ||
	    is_pipelined_multiply(step, insn))
		decode->producer = PRODUCER_LATE;
	else
		decode->producer =
			info->timing == TIMING_SWA ? PRODUCER_ATOMIC_STORE : PRODUCER_EARLY;
}

int32_t pass_decode(struct mor1kx_step *step, const struct insn *insn, int32_t fetched)
{
	struct decode_stage *decode = &step->pipeline->decode;
	int32_t unhindered = thawed(step, fetched + 1);
	bool held = is_held(step->pipeline);
	uint32_t bubbles = count_bubbles(step, insn, held || unhindered == decode->left + 1);

	if (held)
		release_held(step, unhindered + 1);
	decode->left = unhindered;
	for (uint32_t i = 0; i < bubbles; i++)
		decode->left = thawed(step, decode->left + 1);
	if (bubbles)
		step->pipeline->data.spr_access = OPERATION_NONE;
	note_result(step, insn, bubbles);
	return unhindered;
}

ALWAYS_INLINE int32_t execute_stall(const struct timing_config *config, const struct insn *insn,
				    uint32_t shift)
{
	static const uint8_t stalls[TIMING_RFE + 1] = {
		[TIMING_MUL] = 3,   [TIMING_DIV] = 33,	[TIMING_FADD] = 5, [TIMING_FMUL] = 6,
		[TIMING_FDIV] = 18, [TIMING_FCONV] = 3, [TIMING_FCMP] = 1,
	};
	const enum timing_class timing = insn_info(insn)->timing;

	if (timing == TIMING_MUL && config->multiplier != MULTIPLIER_THREE_STAGE)
		return config->multiplier == MULTIPLIER_SERIAL ? stalls[TIMING_DIV] : 0;
	if (timing == TIMING_DIV && config->divider == DIVIDER_SIMULATION)
		return 0;
	if (config->shifter == SHIFTER_SERIAL && insn_is_shift(insn))
		return 1 +
		       (int32_t)((insn_info(insn)->format & OPERAND_B ? shift : insn->immediate) %
				 32);
	return stalls[timing];
}

int32_t pass_execute(struct mor1kx_step *step)
{
	int32_t first = step->pipeline->decode.left + 1;
	int32_t last =
		later(thawed(step, first),
		      first + execute_stall(step->config, &step->insn->insn, step->insn->shift));

	if (last > first) {
		freeze(step, first, last);
		step->pipeline->held_until = last - 1;
	}
	return last + 1;
}

static bool prediction(const struct mor1kx_step *step, const struct insn *insn, uint32_t paddr)
{
	switch (step->config->predictor) {
	case PREDICTOR_SATURATING:
		return step->pipeline->decode.counter >= COUNTER_WEAKLY_TAKEN;
	case PREDICTOR_GSHARE:
		return request_at(step, REQUEST_PREDICTION, paddr);
	default:
		return (int32_t)insn->immediate < 0;
	}
}

/* Gives the prediction for the current instruction, and lets the predictor learn from it. */
static bool predict_and_train(struct mor1kx_step *step)
{
	const struct timed_insn *insn = step->insn;

	switch (step->config->predictor) {
	case PREDICTOR_SATURATING:
		return counter_train(&step->pipeline->decode.counter, insn->taken);
	case PREDICTOR_GSHARE:
		return request_at(step,
				  insn->taken ? REQUEST_BRANCH_TAKEN : REQUEST_BRANCH_NOT_TAKEN,
				  insn->paddr);
	default:
		return prediction(step, &insn->insn, insn->paddr);
	}
}

static void open_slot(struct decode_stage *decode, const struct insn *jump, bool to_target)
{
	if (insn_info(jump)->timing == TIMING_JR)
		decode->slot = SLOT_THEN_REGISTER;
	else
		decode->slot = to_target ? SLOT_THEN_TARGET : SLOT_THEN_ONWARD;
	decode->displacement = (int32_t)jump->immediate;
}

/* The bytes from the instruction in decode to the next fetch, as predicted or as corrected. */
static int32_t next_offset(const struct decode_stage *decode, bool corrected)
{
	bool to_target = (decode->slot == SLOT_THEN_TARGET) != (corrected && decode->mispredicted);

	if (decode->slot == SLOT_THEN_REGISTER)
		return OFFSET_UNKNOWN;
	return to_target ? decode->displacement - 4 : 4;
}

bool successor_is_prompt(struct mor1kx_step *step)
{
	const struct decode_stage *decode = &step->pipeline->decode;
	uint32_t paddr = fetch_paddr(step, next_offset(decode, true));

	return !decode->mispredicted && fetch_is_cached(step, paddr, decode->left) &&
	       fetch_is_ready(step, paddr, decode->left);
}

static int32_t close_slot(struct decode_stage *decode)
{
	int32_t offset = next_offset(decode, true);

	decode->slot = SLOT_NONE;
	decode->mispredicted = false;
	decode->displacement = 0;
	return offset;
}

static void start_jump(struct mor1kx_step *step)
{
	const struct timed_insn *insn = step->insn;
	struct mor1kx_state *pipeline = step->pipeline;
	bool conditional = insn_info(&insn->insn)->timing == TIMING_BRANCH;
	bool to_target = !conditional || predict_and_train(step);
	bool mispredicted = conditional && to_target != insn->taken;

	step->cost->event_counts[EVENT_COUNTER_MISPREDICTION] = mispredicted;
	if (insn->flags & BLOCK_NO_DELAY_SLOT) {
		/* The next word is fetched anyway, and is dropped if fetch turns elsewhere. */
		for (int lost = mispredicted ? 2 : to_target; lost > 0; lost--)
			pipeline->fetch.start = thawed(step, pipeline->fetch.start + 1);
		return;
	}
	open_slot(&pipeline->decode, &insn->insn, to_target);
	pipeline->decode.mispredicted = mispredicted;
}

int32_t steer_fetch(struct mor1kx_step *step, bool late)
{
	struct fetch_port *fetch = &step->pipeline->fetch;
	struct decode_stage *decode = &step->pipeline->decode;
	int32_t offset = 4;

	fetch->start = decode->left;
	if (decode->slot == SLOT_NONE) {
		fetch->promoted = false; /* the next word is in this line or in another set */
	} else {
		if (decode->mispredicted)
			fetch->start = fetch_waste(
				step, fetch_paddr(step, next_offset(decode, late)), decode->left);
		offset = close_slot(decode);
	}
	if (insn_is_jump(&step->insn->insn))
		start_jump(step);
	return offset;
}

int32_t steer_fetch_blindly(struct mor1kx_step *step, const struct insn *insn, uint32_t paddr)
{
	struct decode_stage *decode = &step->pipeline->decode;
	bool mispredicted = decode->mispredicted;
	int32_t offset = close_slot(decode);

	step->pipeline->fetch.start = mispredicted ? thawed(step, decode->left + 1) : decode->left;
	step->pipeline->fetch.promoted = false;
	if (insn_is_jump(insn))
		open_slot(decode, insn,
			  insn_info(insn)->timing != TIMING_BRANCH ||
				  prediction(step, insn, paddr));
	return offset;
}
