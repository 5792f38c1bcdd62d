/*
 * Emits a block's timing, without modelling the pipeline: its guards
 * (cpu/translator/memo/guards.h), and at each exit the look-up of its cost in the memo's table.
 */
#include "cpu/core/access.h"
#include "cpu/translator/x86_64/emit_address.h"

/* RAX is the key's low half. Each block waits for this load, so no addition comes before it. */
#define ENTRY_FIELD(member) indexed(REG_CPU, RAX, 0, row + offsetof(struct memo_entry, member))

void emit_deferral(struct assembler *x, enum key_flag flag)
{
	x86_set_bit(x, REG_KEY, flag);
}

void defer_if(struct emission *e, enum x86_condition condition, enum key_flag flag)
{
	uint32_t back = x86_jump(e->hot, condition, e->cold->position);

	emit_deferral(e->cold, flag);
	x86_jump(e->cold, ALWAYS, back);
}

/* Ends a guard whose comparison has been made. Returns where its stub goes back to. */
static uint32_t begin_stub(struct emission *e)
{
	uint32_t back = x86_jump(e->hot, IF_NOT_EQUAL, e->cold->position);

	for (uint32_t xmm = 0; e->floats_placed && xmm < XMM_COUNT; xmm++)
		if (e->float_copies[xmm]) {
			x86_op64(e->cold, MOVD_FROM_XMM, xmm, reg(RCX));
			x86_push(e->cold, RCX);
		}
	return back;
}

/* Calls a trampoline, with the address in EAX. That may overwrite the SSE registers. */
static void end_stub(struct emission *e, uint32_t trampoline, struct guard guard, uint32_t back)
{
	uint32_t word;

	memcpy(&word, &guard, sizeof(word));
	x86_mov(e->cold, DWORD, reg(RCX), imm(word));
	x86_call(e->cold, trampoline);
	for (uint32_t xmm = XMM_COUNT; e->floats_placed && xmm--;)
		if (e->float_copies[xmm]) {
			x86_pop(e->cold, RCX);
			x86_op64(e->cold, MOVD_TO_XMM, xmm, reg(RCX));
		}
	x86_jump(e->cold, ALWAYS, back);
}

/* The quick look-ups know nothing of stale lines (mem/stale.h). */
static uint32_t trampoline_for(const struct emission *e, enum guard_kind kind, bool may_be_stale)
{
	const struct trampolines *trampolines = &e->translator->trampolines;

	return may_be_stale ? trampolines->handlers[kind] : trampolines->look_ups[kind];
}

static void compare_with_recent(struct emission *e, uint32_t paddr)
{
	const struct cache *cache = &e->translator->cpu->timed_memory.icache;
	uint32_t line = paddr >> cache->line_bits;
	int64_t set = line & (cache->sets - 1);

	x86_alu(e->hot, CMP, DWORD, at(REG_CPU, CPU_OFFSET(timed_memory.icache.recent) + 4 * set),
		imm(line));
}

static void emit_fetch_guard(struct emission *e, uint32_t paddr, uint32_t trampoline,
			     struct guard guard)
{
	uint32_t back;

	compare_with_recent(e, paddr);
	back = begin_stub(e);
	x86_mov(e->cold, DWORD, reg(RAX), imm(paddr));
	end_stub(e, trampoline, guard, back);
}

void emit_timed_entry(struct emission *e)
{
	x86_alu(e->hot, CMP, DWORD, reg(REG_BUDGET),
		imm(memo_worst_case(e->translator->memo, &e->path)));
	x86_jump(e->hot, IF_LESS, emit_leave_stub(e, LEFT_FOR_BUDGET));
}

void emit_line_guards(struct emission *e)
{
	const struct cpu *cpu = e->translator->cpu;

	for (uint32_t i = 0; i < e->path.guard_counts[SIDE_FETCH]; i++)
		emit_fetch_guard(e, guarded_paddr(cpu, &e->path, i),
				 trampoline_for(e, GUARD_LINE, e->unwatched_lines >> i & 1),
				 guard_of_line(cpu, &e->path, i));
}

/*
 * A store to code must see the refills that come before it, but those may be deferred to the
 * block's exit. So the block's lines are watched (mem/stale.h) beforehand. For a line that cannot
 * be watched, the store bails out unless the line is in the cache already and the block is too
 * short to evict it.
 */
void emit_refill_guards(struct emission *e)
{
	const struct cpu *cpu = e->translator->cpu;

	for (uint32_t i = 0; i < e->path.guard_counts[SIDE_FETCH]; i++) {
		uint32_t paddr = guarded_paddr(cpu, &e->path, i);

		if (paddr > e->path.paddr + 4 * e->index || !(e->unwatched_lines >> i & 1))
			continue;
		compare_with_recent(e, paddr);
		x86_jump(e->hot, i < cpu->timed_memory.icache.sets ? IF_NOT_EQUAL : ALWAYS,
			 bailout_stub(e));
	}
}

void emit_load_guard(struct emission *e)
{
	const struct cpu *cpu = e->translator->cpu;
	const struct cache *cache = &cpu->timed_memory.dcache;
	struct guard guard =
		guard_of_access(cpu, &e->path, &e->ir->insns[e->index], e->guards_left--);
	struct x86_operand address = traced_address(e->translator, e->access_count - 1);
	uint32_t back;

	x86_shift(e->hot, SHR, DWORD, reg(RAX), imm(cache->line_bits));
	if (cache->sets == UINT8_MAX + 1) {
		x86_op(e->hot, MOVZX8, RCX, reg(RAX));
	} else {
		x86_mov(e->hot, DWORD, reg(RCX), reg(RAX));
		x86_alu(e->hot, AND, DWORD, reg(RCX), imm(cache->sets - 1));
	}
	x86_alu(e->hot, CMP, DWORD, reg(RAX),
		indexed(REG_CPU, RCX, 2, CPU_OFFSET(timed_memory.dcache.recent)));
	back = begin_stub(e);
	if (e->mode & BLOCK_DMMU) {
		/* The MMU has not changed the offset in the line. */
		x86_shift(e->cold, SHL, DWORD, reg(RAX), imm(cache->line_bits));
		x86_mov(e->cold, DWORD, reg(RCX), address);
		x86_alu(e->cold, AND, DWORD, reg(RCX), imm((1U << cache->line_bits) - 1));
		x86_alu(e->cold, OR, DWORD, reg(RAX), reg(RCX));
	} else {
		x86_mov(e->cold, DWORD, reg(RAX), address);
	}
	end_stub(e, trampoline_for(e, GUARD_LOAD, e->mode & MODE_STALE_DATA), guard, back);
}

/* A store changes nothing in the L2 if its line is dirty, and the most recently used of its set. */
void emit_l2_guard(struct emission *e, const struct direct_access *access)
{
	const enum x86_reg paddr = access->address;
	const struct l2_config *l2 = &e->translator->cpu->config.timing.hierarchy.l2;
	struct assembler *x = e->hot;

	/* A load guard has overwritten the address. */
	if (access->has_guard || !l2->enabled || !is_power_of_two(l2->ways)) {
		emit_deferral(x, KEY_DEFERRED_L2);
		return;
	}
	shifted_to_rcx(x, paddr, log2_u64(l2->line_bytes));
	x86_alu(x, AND, DWORD, reg(RCX), imm(l2->sets - 1));
	x86_shift(x, SHL, DWORD, reg(RCX), imm(log2_u64(l2->ways * sizeof(uint32_t))));
	x86_alu(x, ADD, QWORD, reg(RCX), CPU_FIELD(timed_memory.hierarchy.l2));
	x86_mov(x, DWORD, reg(RAX), reg(paddr));
	x86_alu(x, AND, DWORD, reg(RAX), imm(-l2->line_bytes));
	x86_alu(x, OR, DWORD, reg(RAX), imm(L2_VALID | L2_DIRTY));
	x86_alu(x, CMP, DWORD, reg(RAX), at(RCX, 0));
	defer_if(e, IF_NOT_EQUAL, KEY_DEFERRED_L2);
}

static void emit_lookup(struct emission *e, uint32_t path)
{
	struct assembler *x = e->hot;
	int64_t row = memo_table_offset(e->translator) + path;
	uint32_t back;

	x86_mov(x, DWORD, reg(RAX), reg(REG_KEY));
	x86_alu(x, CMP, QWORD, reg(REG_KEY), ENTRY_FIELD(key));
	back = x86_jump(x, IF_NOT_EQUAL, e->cold->position);
	x86_mov(e->cold, DWORD, reg(RCX), imm(path));
	x86_call(e->cold, e->translator->trampolines.time_block);
	x86_jump(e->cold, ALWAYS, back);
	x86_mov(x, QWORD, reg(REG_KEY), ENTRY_FIELD(next));
	x86_alu(x, SUB, QWORD, reg(REG_BUDGET), ENTRY_FIELD(cost));
	x86_alu(x, ADD, DWORD, ENTRY_FIELD(uses), imm(1));
	if (e->translator->cpu->recorder) {
		x86_mov(x, DWORD, reg(RCX), ENTRY_FIELD(tag));
		x86_mov(x, DWORD, at(REG_TRACE, 0), reg(RCX));
	}
}

void emit_timed_exit(struct emission *e, enum exit_index exit)
{
	struct memo_path path = e->path;

	path.taken = exit == EXIT_TAKEN;
	guard_target(e->translator->cpu, &path, e->ir->jump);
	forget_float_copies(e, UINT32_MAX);
	if (path.has_target)
		emit_fetch_guard(e, path.target, trampoline_for(e, GUARD_TARGET, false),
				 (struct guard){ 0 });
	emit_lookup(e, memo_add_path(e->translator->memo, &path));
	emit_trace_advance(e);
}
