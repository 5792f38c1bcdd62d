/* Interprets blocks from their notes (block.h). */
#include "cpu/core/rows.h"
#include "cpu/translator/portable/block.h"

/* A value for enum leave_reason that says to go on. */
enum { NOT_LEFT = 1 << REASON_BITS };

struct portable_run {
	struct translator *translator;
	struct loop_state loop;
	uint8_t *memo_table; /* NULL if untimed */
	uint32_t *addresses; /* where the next goes */
	bool may_be_stale, taken;
};

static bool is_stale(const struct cpu *cpu, uint32_t address)
{
	uint32_t paddr = direct_data_paddr(cpu, address);

	return paddr < cpu->bus->span && cpu->bus->marks[paddr / 4] & MARK_STALE_DATA;
}

/* `loop` and `addresses` stand in for those of `run`, so that they can stay in registers. */
static ALWAYS_INLINE bool run_insn(struct portable_run *run, struct loop_state *loop,
				   uint32_t **addresses, const struct insn *insn,
				   enum format format, enum opclass opclass, uint32_t variant)
{
	enum row_result result;

	if (format & OPERAND_MEMORY) {
		uint32_t address = loop->cpu->gpr[insn->a] + insn->immediate;

		*(*addresses)++ = address;
		if (UNLIKELY(run->may_be_stale) && is_stale(loop->cpu, address))
			return false;
	}
	result = run_row(loop, insn, false, format, opclass, variant);
	if (result == JUMPED) {
		run->loop.target = loop->target;
		run->taken = true;
	}
	return result != STOPPED;
}

/* Returns the first instruction that it has not run. Dispatch is threaded, as in interpreter.c. */
// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity)
static const struct insn *run_insns(struct portable_run *run, const struct insn *insn,
				    const struct insn *end)
{
	static const void *const bodies[OP_UNDECODED + 1] = {
#define INSN(name, ...) [OP_##name] = &&run_##name,
#include "cpu/isa/insns.def"
#undef INSN
		[OP_UNDECODED] = &&stopped,
	};
	/* Copying the whole would wait for the stores that have just set its parts. */
	struct loop_state loop;
	uint32_t *addresses = run->addresses;

	loop.cpu = run->loop.cpu;
	loop.bus = run->loop.bus;
	loop.invariants = run->loop.invariants;
	loop.pc = run->loop.pc;
	loop.reads = loop.writes = 0;
	if (insn == end)
		return insn;
	goto *bodies[insn->opcode];
/* clang-format off */
#define INSN(name, mnemonic, match, mask, format, timing, operation) \
run_##name: \
	if (!run_insn(run, &loop, &addresses, insn, FORMAT_##format, EXPAND_##operation)) \
		goto stopped; \
	loop.pc += 4; \
	if (++insn == end) \
		goto stopped; \
	goto *bodies[insn->opcode];
/* clang-format on */
#include "cpu/isa/insns.def"
#undef INSN
stopped:
	run->addresses = addresses;
	run->loop.pc = loop.pc;
	return insn;
}

/* Returns how many instructions ran. The only value that one of them can have is r1. */
static ALWAYS_INLINE uint32_t run_block(struct portable_run *run,
					const struct portable_block *block)
{
	struct cpu *cpu = run->loop.cpu;
	const struct insn *insns = block->translation->insns;
	const struct insn *end = insns + block->runnable;
	const struct insn *next = insns;
	uint32_t *values = run->addresses + block->access_count;

	for (uint64_t left = block->with_values; UNLIKELY(left); left &= left - 1) {
		const struct insn *setter = insns + __builtin_ctzll(left);

		if (setter >= end)
			break;
		next = run_insns(run, next, setter);
		if (left == block->with_values)
			cpu->block.old_sp = cpu->gpr[STACK_POINTER];
		if (next != setter || run_insns(run, setter, setter + 1) == setter)
			return (uint32_t)(next - insns);
		next++;
		*values++ = cpu->block.new_sp = cpu->gpr[STACK_POINTER];
	}
	return (uint32_t)(run_insns(run, next, end) - insns);
}

static ALWAYS_INLINE struct memo_entry *first_entry(const struct portable_run *run, uint32_t path)
{
	return (void *)(run->memo_table + (uint32_t)run->translator->frame.key + path);
}

/* Returns the block's tag. */
static ALWAYS_INLINE uint32_t time_exit(const struct portable_run *run,
					const struct portable_block *block, enum exit_index exit)
{
	struct translator *translator = run->translator;
	struct host_frame *frame = &translator->frame;
	uint32_t path = block->paths[exit];
	struct memo_entry *entry;

	frame->key = run_guards(guards_of_frame(translator, run->loop.invariants.plain_end),
				&block->path_copies[exit], guards_of(block),
				block_addresses(translator));
	entry = first_entry(run, path);
	if (UNLIKELY(entry->key != frame->key))
		entry = time_block(translator, path);
	frame->key = entry->next;
	frame->budget -= entry->cost;
	entry->uses++;
	return entry->tag;
}

static ALWAYS_INLINE uint32_t check_entry(struct translator *translator,
					  const struct portable_block *block)
{
	const struct block_key *key = &block->translation->key;
	uint64_t budget = translator->frame.budget;

	if (key->mode & BLOCK_IMMU &&
	    UNLIKELY(translator->cpu->immu.soft[key->pc >> PAGE_BITS] != key->mapping))
		return LEFT_FOR_MAPPING;
	if (translator->memo)
		return (int32_t)budget < (int32_t)block->worst_case ? LEFT_FOR_BUDGET : NOT_LEFT;
	translator->frame.budget -= block->translation->untimed_cost;
	return budget < block->translation->untimed_cost ? LEFT_FOR_BUDGET : NOT_LEFT;
}

static ALWAYS_INLINE void end_block_by(const struct portable_run *run,
				       const struct portable_block *block, enum exit_index exit)
{
	struct translator *translator = run->translator;
	const struct translation *translation = block->translation;
	struct cpu *cpu = translator->cpu;
	uint32_t tag = translator->memo ? time_exit(run, block, exit) : block->untimed_tag;

	cpu->previous_pc = translation->key.pc + 4 * (translation->count - 1);
	if (cpu->recorder) {
		*translator->frame.trace = tag;
		translator->frame.trace += 1 + block->access_count;
		for (uint64_t left = block->with_values; left; left &= left - 1)
			translator->frame.trace++;
	}
	if (UNLIKELY(is_observed(cpu, CPU_EVENT_BRANCH)) && block->branches)
		call_for_branch_event(translator, leave_value(translator, translation, exit));
	if (UNLIKELY(block->reports_switch))
		call_for_stack_switch(translator, 0);
}

/* The block that a jump by register leads to, or NULL. */
static ALWAYS_INLINE const struct portable_block *find_target(const struct cpu *cpu)
{
	const struct translator_tables *tables = &cpu->translator_tables;
	const struct jump_cache_entry *entry =
		&tables->jump_cache[cpu->jump_target / 4 % JUMP_CACHE_ENTRIES];

	return entry->key == (cpu->jump_target ^ tables->mode_key) ? entry->code : NULL;
}

/* Runs one block, and moves `*at` on to the next. Returns an enum leave_reason, or NOT_LEFT. */
static ALWAYS_INLINE uint32_t run_and_follow(struct portable_run *run,
					     const struct portable_block **at)
{
	struct translator *translator = run->translator;
	const struct portable_block *block = *at;
	const struct translation *translation = block->translation;
	struct cpu *cpu = run->loop.cpu;
	enum exit_index exit;
	uint32_t done;

	if (UNLIKELY(block->is_hooked))
		call_for_function_hook(translator, translation->key.pc);
	/* What the exit will need can come from the host's memory while the block runs. */
	for (uint32_t i = 0; run->memo_table && i < EXIT_COUNT; i++)
		__builtin_prefetch(first_entry(run, block->paths[i]));
	for (uint32_t i = 0; i < EXIT_COUNT; i++)
		__builtin_prefetch(translator->hot.code + block->links[i]);
	run->addresses = block_addresses(translator);
	run->loop.pc = translation->key.pc;
	run->taken = false;
	done = run_block(run, block);
	if (UNLIKELY(done < translation->count || !block->is_complete))
		return (uint32_t)min_u64(done, block->jump);
	exit = run->taken ? EXIT_TAKEN : EXIT_ONWARD;
	if (!(translation->key.mode & MODE_IN_SLOT))
		cpu->jump_target = run->taken ? run->loop.target : run->loop.pc + 4;
	end_block_by(run, block, exit);
	if (block->jumps_by_register && !translation->slot_is_apart) {
		*at = find_target(cpu);
		return *at ? NOT_LEFT : LEFT_FOR_REGISTER_TARGET;
	}
	*at = (const void *)(translator->hot.code + block->links[exit]);
	return block->links[exit] ? NOT_LEFT : LEFT_BY_EXIT + exit;
}

uint32_t run_portable(struct translator *translator, uint32_t code)
{
	struct cpu *cpu = translator->cpu;
	const struct portable_block *block = (const void *)(translator->hot.code + code);
	struct portable_run run = {
		.translator = translator,
		.memo_table = translator->memo ? memo_table(translator->memo) : NULL,
		.loop = { .cpu = cpu,
			  .bus = cpu->bus,
			  .invariants = { plain_end(cpu), may_use_host_float(cpu) } },
		.may_be_stale = block->translation->key.mode & MODE_STALE_DATA,
	};

	for (;;) {
		const struct translation *translation = block->translation;
		uint32_t reason = check_entry(translator, block);

		if (LIKELY(reason == NOT_LEFT))
			reason = run_and_follow(&run, &block);
		if (UNLIKELY(reason != NOT_LEFT))
			return leave_value(translator, translation, reason);
	}
}
