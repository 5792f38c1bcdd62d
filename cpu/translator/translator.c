/* Runs translations, and puts the processor's state in order when they stop. */
#include "cpu/translator/translator.h"

#include <stdlib.h>

#include "cpu/core/access.h"
#include "cpu/core/host_float.h"
#include "cpu/translator/internal.h"
#include "support/trace/values.h"

/* Optimising a slow path costs as much as taking it some hundred times. */
enum { USES_UNTIL_HOT = 1 << 10, EAGER_USES = 2 };

static bool lacks_memory(struct error *err)
{
	return fail(err, "there is too little memory for the translator");
}

static bool set_up(struct translator *translator, struct error *err)
{
	if (!translator->backend->init(translator, err))
		return false;
	if (is_timed(translator->cpu)) {
		translator->memo = memo_create(translator->cpu);
		if (!translator->memo)
			return lacks_memory(err);
		translator->guards = memo_guards(translator->memo);
	}
	translator_flush(translator);
	return true;
}

static void translator_destroy(struct translator *translator)
{
	memo_destroy(translator->memo);
	code_buffer_close(&translator->buffer);
	free(translator);
}

static void translator_add_totals(const struct translator *translator, struct totals *totals)
{
	if (translator->memo)
		memo_add_totals(translator->memo, totals, false);
}

static void translator_settle_totals(struct translator *translator)
{
	if (translator->memo)
		memo_add_totals(translator->memo, &translator->cpu->totals, true);
}

static uint32_t current_mode(const struct cpu *cpu)
{
	return (cpu->flags & MODE_BLOCK_FLAGS) | (cpu->gpr[0] ? MODE_R0_IN_USE : 0) |
	       (cpu->sr & SR_OVE ? MODE_RANGE_TRAPS : 0) |
	       (may_use_host_float(cpu) ? 0 : MODE_FP_ROUNDS) |
	       (cpu->fpcsr & FPCSR_FPEE ? MODE_FP_TRAPS : 0) |
	       (cpu->timed_memory.stale_data.count ? MODE_STALE_DATA : 0);
}

static struct translation *translation_at_pc(struct translator *translator)
{
	struct cpu *cpu = translator->cpu;
	struct block_key key = { .pc = cpu->pc, .mode = cpu->translator_tables.mode_key / 4 };
	struct translation *translation;

	key.mode |= cpu->in_delay_slot ? MODE_IN_SLOT : 0;
	if (UNLIKELY(!fetch_is_direct(cpu, key.pc, &key.mapping)) &&
	    (has_breakpoint(&cpu->stops, key.pc) || !look_up_fetch(cpu, &key.mapping)))
		return NULL;
	translation = find_or_translate(translator, &key);
	translator->bailed_out = !translation;
	cpu->in_delay_slot &= !translation;
	return translation;
}

/* Where the code stopped: after `done` instructions of a block that cpu_step must finish. */
struct stop_point {
	struct translation *translation;
	uint32_t done;
	bool entered; /* false if the block did not fit the budget */
};

/* Sets the PC to the start of a translation. */
static void go_to_start(struct cpu *cpu, const struct block_key *key)
{
	cpu->pc = key->pc;
	cpu->in_delay_slot = key->mode & MODE_IN_SLOT;
	if (cpu->in_delay_slot)
		cpu->previous_pc = key->pc - 4;
}

/* Finds the next translation after code has left between two blocks, and links the exit to it. */
static struct translation *follow(struct translator *translator, struct translation *from,
				  uint32_t reason)
{
	struct cpu *cpu = translator->cpu;
	struct translation_exit *exit =
		reason >= LEFT_BY_EXIT ? &from->exits[reason - LEFT_BY_EXIT] : NULL;
	struct translation *to;

	if (reason == LEFT_FOR_MAPPING) {
		go_to_start(cpu, &from->key);
		to = translation_at_pc(translator);
		if (to && to != from)
			unlink_translation(translator, from);
		return to;
	}
	if (exit && !exit->is_landing)
		cpu->previous_pc = from->key.pc + 4 * (from->count - 1);
	cpu->pc = exit ? exit->target_pc : cpu->jump_target;
	cpu->in_delay_slot = exit && from->slot_is_apart;
	to = translation_at_pc(translator);
	if (to && exit)
		link_exit(translator, exit, to);
	else if (to)
		link_register_jumps(translator, to);
	return to;
}

/* The position of the code for the PC, or 0. That code checks its own mapping. */
static uint32_t first_code(struct translator *translator)
{
	uint32_t code = cached_code(translator, translator->cpu->pc);
	const struct translation *translation = code ? NULL : translation_at_pc(translator);

	if (!translation)
		return code;
	link_register_jumps(translator, translation);
	return translation->code;
}

static void stop_at_return(struct translator *translator, const struct translation *from)
{
	translator->cpu->pc = from->key.pc + 4 * from->count;
	translator->cpu->previous_pc = translator->cpu->pc - 4;
	translator->must_return = true;
}

static struct stop_point dispatch(struct translator *translator, uint32_t code)
{
	while (code) {
		uint32_t left = translator->backend->enter(translator, code);
		const struct translation *next;
		struct translation *from = &translator->translations[left >> REASON_BITS];
		uint32_t reason = left % (1 << REASON_BITS);

		if (reason < IR_MAX_INSNS)
			return (struct stop_point){ from, reason, true };
		if (reason == LEFT_FOR_BUDGET)
			return (struct stop_point){ from, 0, false };
		if (reason == LEFT_TO_RETURN) {
			stop_at_return(translator, from);
			break;
		}
		next = follow(translator, from, reason);
		code = next ? next->code : 0;
	}
	return (struct stop_point){ 0 };
}

uint64_t untimed_cost(const struct insn *insns, uint32_t count)
{
	uint64_t cost = (uint64_t)count << 2 * FIELD_BITS;

	for (uint32_t i = 0; i < count; i++) {
		enum format format = insn_info(&insns[i])->format;

		if (format & OPERAND_MEMORY)
			cost += format & OPERAND_D ? 1 << FIELD_BITS : 1;
	}
	return cost;
}

uint32_t untimed_tag(struct cpu *cpu, const struct translation *translation)
{
	struct open_block block;

	block_start(&block, translation->key.pc, physical_pc(&translation->key), cpu->flags);
	for (uint32_t i = 0; i < translation->count; i++)
		block_add(&block, translation->insns[i].word, insn_access(&translation->insns[i]),
			  0);
	return block_define(&block, cpu->recorder);
}

static void add_untimed_cost(struct cpu *cpu, uint64_t cost)
{
	cpu->clock->now += cost >> 2 * FIELD_BITS;
	cpu->totals.instructions += cost >> 2 * FIELD_BITS;
	cpu->totals.reads += cost >> FIELD_BITS & FIELD_MASK;
	cpu->totals.writes += cost & FIELD_MASK;
}

/* The prefix is the part of a block that ran before a bail-out. cpu_step finishes that block. */
static void open_prefix(struct translator *translator, struct stop_point stop)
{
	struct cpu *cpu = translator->cpu;
	struct open_block *block = &cpu->block;
	const uint32_t *addresses = block_addresses(translator);
	const uint32_t *values;

	if (!cpu->recorder || !stop.translation || !stop.done)
		return;
	values = addresses + count_accesses(stop.translation->insns, stop.translation->count);
	block_start(block, stop.translation->key.pc, physical_pc(&stop.translation->key),
		    cpu->flags);
	for (uint32_t i = 0; i < stop.done; i++) {
		const struct insn *insn = &stop.translation->insns[i];
		uint8_t access = insn_access(insn);

		block_add(block, insn->word, access, access ? *addresses++ : 0);
		if (insn_sets_sp(insn))
			block->values[block->value_count++] = *values++;
	}
}

static struct stop_point run_untimed(struct translator *translator, uint32_t first, uint64_t budget)
{
	uint64_t full = budget << 2 * FIELD_BITS | (uint64_t)FIELD_MASK << FIELD_BITS | FIELD_MASK;
	struct stop_point stop;
	uint64_t spent;

	translator->granted = budget;
	translator->frame.budget = full;
	stop = dispatch(translator, first);
	spent = full - translator->frame.budget - translator->withheld;
	if (stop.translation)
		spent += untimed_cost(stop.translation->insns, stop.done) -
			 stop.translation->untimed_cost;
	open_prefix(translator, stop);
	add_untimed_cost(translator->cpu, spent);
	return stop;
}

/* Whether the I-cache still fills after SR[ICE] was cleared. Translated code cannot model that. */
static bool fills_after_disabling(const struct cpu *cpu)
{
	return !(cpu->flags & BLOCK_ICACHE) &&
	       pipeline_icache_is_active(&cpu->config.timing, &cpu->pipeline);
}

/* Numbers go down by the count of instructions, and start again before they could reach 0. */
static uint32_t first_block_number(struct translator *translator)
{
	if (translator->block_number > 2 * MAX_BUDGET)
		return translator->block_number;
	guards_forget_blocks(translator->guards);
	return UINT32_MAX;
}

static struct stop_point run_timed(struct translator *translator, uint32_t first, uint64_t budget)
{
	struct cpu *cpu = translator->cpu;
	struct memo *memo = translator->memo;
	struct host_frame *frame = &translator->frame;
	struct stop_point stop = { 0 };
	uint64_t spent;

	frame->key = fills_after_disabling(cpu) ? 0 : memo_enter(memo);
	if (!frame->key)
		return stop;
	if (budget <= memo_backlog(memo, frame->key)) {
		memo_leave(memo, frame->key);
		return stop;
	}
	budget |= (uint64_t)first_block_number(translator) << 32;
	translator->granted = budget;
	frame->budget = budget - memo_backlog(memo, frame->key);
	stop = dispatch(translator, first);
	open_prefix(translator, stop);
	if (stop.entered)
		time_prefix(translator, stop.translation, stop.done);
	cpu->timed_memory.ahead = 0;
	memo_leave(memo, frame->key);
	translator->block_number = (uint32_t)(frame->budget >> 32) - 1;
	spent = budget - frame->budget - translator->withheld - memo_backlog(memo, frame->key);
	cpu->clock->now += (uint32_t)spent;
	cpu->totals.instructions += spent >> 32;
	return stop;
}

/* Brings flags and PC up to date for the part of the block that ran. */
static void bail_out(struct translator *translator, struct stop_point stop)
{
	struct cpu *cpu = translator->cpu;
	const struct block_key *key = &stop.translation->key;

	if (UNLIKELY(cpu->translator_tables.window_move.position)) {
		translator->backend->move_window(translator, cpu->translator_tables.window_move);
		cpu->translator_tables.window_move.position = 0;
	}
	recover_flags(cpu, stop.translation->insns, stop.done);
	translator->bailed_out = stop.entered;
	cpu->function_hooks.fired = stop.entered && !stop.done;
	go_to_start(cpu, key);
	cpu->pc += 4 * stop.done;
	if (stop.done)
		cpu->previous_pc = cpu->pc - 4;
}

/* Returns the budget for which the recorder's buffer has room. */
static uint64_t open_trace(struct translator *translator)
{
	struct recorder *recorder = translator->cpu->recorder;
	struct trace_window *window = recorder_window(recorder);

	if (window->end - window->cursor < RECORDER_MIN_ROOM)
		recorder_next_buffer(recorder);
	translator->frame.trace = window->cursor;
	return (uint64_t)(window->end - window->cursor - TRACE_SLACK) / TRACE_WORDS_PER_INSN;
}

/* Compares the lists' contents, as debuggers remove and restore their watchpoints at each stop. */
static bool watchpoints_differ(const struct watchpoints *a, const struct watchpoints *b)
{
	for (uint32_t i = 0; i < a->count && a->count == b->count; i++)
		if (!same_watchpoint(&a->list[i], &b->list[i]))
			return true;
	return a->count != b->count;
}

/*
 * Translated code starts only at a block's start or, if not recording, after a bail-out. Starting
 * wherever the budget happened to end would fill the buffer with translations that are used once.
 */
static bool may_start_here(struct translator *translator)
{
	struct cpu *cpu = translator->cpu;

	if (translator->bailed_out && !cpu->recorder)
		cpu->block.insn_count = 0;
	translator->bailed_out = false;
	return !cpu->block.insn_count;
}

/* Returns whether the code stopped between two blocks, for lack of budget. */
static bool run_once(struct translator *translator, uint64_t budget)
{
	struct cpu *cpu = translator->cpu;
	uint32_t first;
	struct stop_point stop;

	/* Translations hold the memo's paths and keys, so they go when it is emptied. */
	if (translator->must_flush || (translator->memo && memo_is_crowded(translator->memo)) ||
	    watchpoints_differ(&translator->watchpoints, &cpu->stops.watchpoints))
		translator_flush(translator);
	first = first_code(translator);
	if (!first)
		return false;
	translator->withheld = 0;
	translator->must_leave = false;
	forget_timer(translator);
	stop = translator->memo ? run_timed(translator, first, budget)
				: run_untimed(translator, first, budget);
	if (cpu->recorder)
		recorder_window(cpu->recorder)->cursor = translator->frame.trace;
	if (stop.translation)
		bail_out(translator, stop);
	if (stop.translation && !stop.entered && translator->backend->engine == ENGINE_TRANSLATOR)
		translator->must_flush |= pins_sample(&translator->pins, stop.translation->insns,
						      stop.translation->count);
	return stop.translation && !stop.entered && !translator->withheld && !cpu->in_delay_slot;
}

/* Splits the budget into portions that fit the budget register and the trace's buffer. */
static void run_in_portions(struct translator *translator, uint64_t budget)
{
	const struct cpu *cpu = translator->cpu;

	for (;;) {
		uint64_t began = cpu->clock->now;
		uint64_t room = cpu->recorder ? open_trace(translator) : MAX_BUDGET;
		uint64_t portion = min_u64(budget, min_u64(room, MAX_BUDGET));

		if (!run_once(translator, portion) || portion == budget || cpu->clock->now == began)
			return;
		budget -= cpu->clock->now - began;
	}
}

static bool translator_run(struct translator *translator, uint64_t budget)
{
	struct cpu *cpu = translator->cpu;

	if (!may_start_here(translator))
		return false;
	translator->must_return = false;
	coherence_sweep(cpu);
	cpu->translator_tables.mode_key = mode_key(current_mode(cpu));
	cpu->translator_tables.fixed_sr_bits =
		(SR_STORED & ~(SR_IEE | SR_TEE)) | interrupts_requested(cpu);
	run_in_portions(translator, budget);
	return translator->must_return;
}

static enum engine translator_engine(const struct translator *translator)
{
	return translator->backend->engine;
}

static bool attach(struct cpu *cpu, const struct backend *backend, struct error *err)
{
	static const struct translator_ops ops = {
		.run = translator_run,
		.engine = translator_engine,
		.flush = translator_flush,
		.drop_page = translator_drop_page,
		.drop_address = translator_drop_address,
		.add_totals = translator_add_totals,
		.settle_totals = translator_settle_totals,
		.destroy = translator_destroy,
	};
	struct translator *translator = calloc(1, sizeof(*translator));

	if (!translator)
		return lacks_memory(err);
	translator->cpu = cpu;
	translator->backend = backend;
	translator->hot_uses_mask =
		(cpu->config.eager_translator ? EAGER_USES : USES_UNTIL_HOT) - 1;
	if (!set_up(translator, err)) {
		translator_destroy(translator);
		return false;
	}
	cpu->translator = translator;
	cpu->translator_ops = &ops;
	return true;
}

bool translator_attach(struct cpu *cpu, struct error *err)
{
	return attach(cpu, &x86_64_backend, err);
}

bool interpreter_attach(struct cpu *cpu, struct error *err)
{
	return attach(cpu, &portable_backend, err);
}
