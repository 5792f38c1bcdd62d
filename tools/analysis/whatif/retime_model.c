/* Runs the timing model for a retimer, and notes its requests (retimer.h). */
#include "cpu/timing/model.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/retimer.h"

/* The last request, if it was to the I-cache and tells what another for its line would do. */
struct last_fetch {
	enum { FETCH_UNKNOWN, FETCH_LEFT_RECENT, FETCH_IN_REFILL } result;
	uint32_t paddr;
	uint32_t position; /* in the refill */
};

struct model_run {
	struct probe probe;
	struct retimer *retimer;
	const struct path_code *code;
	const uint32_t *operands;
	size_t answered;
	uint32_t operand;	      /* of the current instruction */
	uint32_t cycles;	      /* before the current instruction */
	const struct path_insn *insn; /* the current one, if requests may be silent; or NULL */
	struct last_fetch last_fetch;
};

/* Whether the model cannot tell a promotion here from any other hit: see notes_promotions. */
static bool is_silent(const struct model_run *run, enum node_kind kind, uint32_t operand)
{
	const struct timing_config *timing = &run->retimer->setup.timing;
	uint32_t index;

	if (!run->insn || (kind != NODE_FETCH && kind != NODE_LOAD))
		return false;
	if (!timing_model(timing)->caches.notes_promotions)
		return true;
	index = (uint32_t)(run->insn - run->code->insns);
	if (kind == NODE_FETCH)
		return operand == run->code->physical_pc + 4 * index &&
		       index + 1 < run->code->insn_count;
	return timing->arbiter == ARBITER_NONE && index + 2 < run->code->insn_count &&
	       !run->insn[1].access;
}

static uint32_t add_request(struct model_run *run, enum node_kind kind, enum cache_request request,
			    uint32_t operand)
{
	struct retimer *retimer = run->retimer;
	struct memo_node node = { .kind = (uint8_t)kind,
				  .request = (uint8_t)request,
				  .is_silent = is_silent(run, kind, operand),
				  .operand = operand };

	node.response = retimer->trail.count < run->answered
				? retimer->responses.items[retimer->trail.count]
				: retimer_respond(retimer, &node, run->operands);
	must_push(&retimer->trail, node);
	return node.response;
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct model_run *run = (struct model_run *)probe;
	enum node_kind kind = request == REQUEST_LOAD	       ? NODE_LOAD
			      : request == REQUEST_WRITE_DELAY ? NODE_STORE
							       : NODE_OPERAND;

	/* Only a damaged recording lacks the address of a load or store. */
	if (run->operand >= run->code->operand_count)
		return add_request(run, NODE_AT, request, 0);
	return add_request(run, kind, request, run->operand);
}

/* Whether the request would change nothing, and has a response that follows from the last one. */
static bool is_redundant(const struct model_run *run, enum cache_request request, uint32_t paddr,
			 uint32_t *response)
{
	const struct last_fetch *last = &run->last_fetch;
	const struct cache *cache = &run->retimer->memory.icache;
	uint32_t words = 1U << (cache->line_bits - 2);

	if ((paddr ^ last->paddr) >> cache->line_bits)
		return false;
	if (last->result == FETCH_LEFT_RECENT) {
		*response = OUTCOME_HIT;
		return request == REQUEST_FETCH || request == REQUEST_FETCH_IF_PRESENT;
	}
	*response = OUTCOME_IN_REFILL | ((last->position + paddr / 4 - last->paddr / 4) % words)
						<< OUTCOME_BITS;
	return last->result == FETCH_IN_REFILL && request == REQUEST_FETCH_DURING_REFILL;
}

static void note_fetch(struct model_run *run, uint32_t paddr, uint32_t response)
{
	enum cache_outcome outcome = response_outcome(response);
	struct last_fetch *last = &run->last_fetch;

	if (outcome == OUTCOME_IN_REFILL)
		*last = (struct last_fetch){ FETCH_IN_REFILL, paddr, response_detail(response) };
	else if (outcome != OUTCOME_ABSENT && cache_use_makes_recent(&run->retimer->memory.icache))
		*last = (struct last_fetch){ FETCH_LEFT_RECENT, paddr, 0 };
	else
		last->result = FETCH_UNKNOWN;
}

static uint32_t request_fetch(struct model_run *run, enum cache_request request, uint32_t paddr)
{
	uint32_t response;

	if (is_redundant(run, request, paddr, &response))
		return response;
	response =
		add_request(run, request == REQUEST_FETCH ? NODE_FETCH : NODE_AT, request, paddr);
	note_fetch(run, paddr, response);
	return response;
}

static uint32_t request_control(struct model_run *run, enum cache_request request, uint32_t paddr)
{
	run->last_fetch.result = FETCH_UNKNOWN;
	return run->code->spr
		       ? add_request(run, NODE_CONTROL, request, run->code->operand_count - 1)
		       : add_request(run, NODE_AT, request, paddr);
}

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct model_run *run = (struct model_run *)probe;
	struct retimer *retimer = run->retimer;

	switch (request) {
	case REQUEST_PREFETCH_INSTRUCTIONS:
		/* A model that has no prefetch register uses this request for a fetch. */
		if (timing_model(&retimer->setup.timing)->caches.line_operations)
			return request_control(run, request, paddr);
		return request_fetch(run, request, paddr);
	case REQUEST_FETCH:
	case REQUEST_FETCH_AFTER_PROMOTION:
	case REQUEST_FETCH_DURING_REFILL:
	case REQUEST_FETCH_IF_PRESENT:
		return request_fetch(run, request, paddr);
	case REQUEST_PREFETCH_DATA:
	case REQUEST_INVALIDATE_ICACHE_LINE:
	case REQUEST_INVALIDATE_ICACHE_SET:
	case REQUEST_INVALIDATE_DCACHE_LINE:
	case REQUEST_INVALIDATE_DCACHE_SET:
		return request_control(run, request, paddr);
	case REQUEST_INSTRUCTION_WORD:
		return path_codes_word(retimer->codes, paddr);
	case REQUEST_FETCH_DELAY:
		return timed_memory_respond(&retimer->memory, request, paddr);
	case REQUEST_TRANSFER:
		return add_request(run, NODE_AT, request, run->cycles + paddr);
	default:
		return add_request(run, NODE_AT, request, paddr);
	}
}

/* Fills in each member in place: a copy of the whole would wait for the narrow stores. */
static void describe(const struct model_run *run, uint32_t index, bool taken,
		     struct timed_insn *timed)
{
	static const struct insn failed_fetch = { .opcode = OP_illegal };
	const struct path_code *code = run->code;
	const uint32_t faults = BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT;
	const bool is_last = index + 1 == code->insn_count;
	const uint32_t flags =
		(code->flags | run->retimer->setup.forced_flags) & ~(is_last ? 0 : faults);
	const struct insn *insn =
		flags & BLOCK_FETCH_FAULT ? &failed_fetch : &code->insns[index].decoded;

	memset(timed, 0, sizeof(*timed));
	timed->insn = *insn;
	timed->pc = code->pc + 4 * index;
	timed->paddr = code->physical_pc + 4 * index;
	timed->flags = flags;
	timed->spr = is_last && code->spr ? code->spr : plain_timed_insn(insn, 0, 0, 0).spr;
	timed->accessed = code->insns[index].access && !(flags & BLOCK_DATA_FAULT);
	timed->shift = (uint8_t)code->insns[index].shift;
	timed->taken = taken && insn_info(insn)->opclass == OPCLASS_BRANCH;
	if (is_last && code->kind == CODE_BLOCK)
		timed->exception = code->exception;
}

static uint32_t pack_misses(const struct cost *cost)
{
	const uint32_t *counts = cost->event_counts;

	return counts[EVENT_COUNTER_IMISS] << LEVEL_ICACHE * LEAF_MISS_BITS |
	       counts[EVENT_COUNTER_DMISS] << LEVEL_DCACHE * LEAF_MISS_BITS |
	       (counts[EVENT_COUNTER_IL2_MISS] + counts[EVENT_COUNTER_DL2_MISS])
		       << LEVEL_L2 * LEAF_MISS_BITS;
}

/* Returns the misses, as a leaf has them. */
static uint32_t run_block(struct model_run *run, struct pipeline *pipeline, uint32_t step)
{
	const struct retimer_setup *setup = &run->retimer->setup;
	uint32_t misses = 0;

	for (uint32_t i = 0; i < run->code->insn_count; i++) {
		const struct path_insn *insn = &run->code->insns[i];
		struct timed_insn timed;
		struct cost cost;

		run->insn = insn;
		describe(run, i, step & STEP_TAKEN, &timed);
		pipeline_step(&setup->timing, pipeline, &timed, &run->probe, &cost);
		if (setup->charge && !(step & STEP_WAITS))
			setup->charge(setup->self, run->operands - 1, insn,
				      insn->access ? &run->operands[run->operand] : NULL, &cost);
		run->operand += insn->access != 0;
		run->cycles += cost_cycles(&cost);
		misses += pack_misses(&cost);
	}
	return misses;
}

void retimer_run_model(struct retimer *retimer, const uint32_t *step, size_t answered)
{
	const struct timing_config *timing = &retimer->setup.timing;
	struct model_run run = { { request_data, request_at },
				 retimer,
				 step_code(retimer->codes, *step),
				 .operands = step + 1,
				 .answered = answered };
	struct pipeline pipeline = retimer_pipeline(retimer);
	struct memo_node leaf = { .kind = NODE_LEAF,
				  .operand_count = (uint8_t)run.code->operand_count };

	retimer->trail.count = 0;
	if (run.code->kind == CODE_BLOCK) {
		leaf.misses = run_block(&run, &pipeline, *step);
		leaf.instructions = (uint8_t)run.code->insn_count;
	} else if (timing_model(timing)->interrupt) {
		struct timed_insn flushed;

		describe(&run, 0, false, &flushed);
		timing_model(timing)->interrupt(timing, &pipeline, &flushed, 0, &run.probe);
	}
	leaf.cycles = run.cycles;
	leaf.state = retimer_intern_state(retimer, &pipeline);
	must_push(&retimer->trail, leaf);
}

uint32_t retimer_run_insn(struct retimer *retimer, const uint32_t *step, struct insn_cursor *cursor,
			  struct pipeline *pipeline, struct tenure_log *tenures)
{
	struct model_run run = { { request_data, request_at },
				 retimer,
				 step_code(retimer->codes, *step),
				 step + 1,
				 .operand = cursor->operand };
	struct memo_node leaf = { .kind = NODE_LEAF, .instructions = 1, .state = retimer->state };
	struct timed_insn timed;
	struct cost cost;

	retimer->trail.count = 0;
	describe(&run, cursor->insn, *step & STEP_TAKEN, &timed);
	timed.tenures = tenures;
	pipeline_step(&retimer->setup.timing, pipeline, &timed, &run.probe, &cost);
	cursor->operand += run.code->insns[cursor->insn++].access != 0;
	leaf.cycles = cost_cycles(&cost);
	leaf.misses = pack_misses(&cost);
	retimer_count_leaf(retimer, &leaf, *step);
	return leaf.cycles;
}
