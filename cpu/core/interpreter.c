/* The interpreter's fast loop, for runs that are neither timed nor recorded. */
#include "cpu/core/rows.h"

static ALWAYS_INLINE struct loop_state enter_loop(struct cpu *cpu, struct invariants invariants)
{
	return (struct loop_state){ cpu,     cpu->bus,	      invariants, .start = cpu->pc,
				    cpu->pc, cpu->jump_target };
}

static ALWAYS_INLINE void count_straight_run(struct loop_state *loop)
{
	loop->done += (loop->pc - loop->start) / 4;
	loop->cpu->previous_pc = loop->pc - 4;
}

static ALWAYS_INLINE void leave_loop(const struct loop_state *loop, uint64_t *budget)
{
	struct cpu *cpu = loop->cpu;

	cpu->pc = loop->pc;
	cpu->jump_target = loop->target;
	cpu->clock->now += loop->done;
	cpu->totals.instructions += loop->done;
	cpu->totals.reads += loop->reads;
	cpu->totals.writes += loop->writes;
	*budget -= loop->done;
}

/*
 * Threaded dispatch: each opcode's body ends in its own indirect jump, which the host predicts
 * separately. Each opcode has a second body for use in a delay slot.
 */
/* clang-format off */
#define IN_LINE(name, ...) \
run_##name: \
	outcome = run_row(&loop, insn, false, __VA_ARGS__); \
	if (outcome == STOPPED) \
		goto stopped; \
	insn++; \
	loop.pc += 4; \
	if (outcome == JUMPED && !has_slots) \
		goto jumped; \
	goto *bodies[outcome == JUMPED][insn->opcode];

#define IN_SLOT(name, ...) \
slot_##name: \
	if (run_row(&loop, insn, true, __VA_ARGS__) == STOPPED) \
		goto stopped_in_slot; \
	loop.pc += 4; \
	goto jumped;
/* clang-format on */

/*
 * Runs until a jump leaves the page or the budget may not last to the page's end. False if it
 * stopped before an instruction that needs cpu_step.
 */
// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity)
static bool run_page(struct cpu *cpu, const struct code_page *page, struct invariants invariants,
		     uint64_t *budget)
{
	static const void *const bodies[2][OP_UNDECODED + 1] = {
#define INSN(name, ...) [0][OP_##name] = &&run_##name, [1][OP_##name] = &&slot_##name,
#include "cpu/isa/insns.def"
#undef INSN
		[0][OP_UNDECODED] = &&stopped,
		[1][OP_UNDECODED] = &&stopped_in_slot,
	};
	struct loop_state loop = enter_loop(cpu, invariants);
	bool has_slots = !(cpu->flags & BLOCK_NO_DELAY_SLOT);
	const struct insn *insn = &page->insns[loop.pc / 4 % PAGE_INSNS];
	enum row_result outcome;

	goto *bodies[0][insn->opcode];
#define INSN(name, mnemonic, match, mask, format, timing, operation) \
	IN_LINE(name, FORMAT_##format, EXPAND_##operation)           \
	IN_SLOT(name, FORMAT_##format, EXPAND_##operation)
#include "cpu/isa/insns.def"
#undef INSN
jumped:
	count_straight_run(&loop);
	if (UNLIKELY((loop.start ^ loop.target) & PAGE_MASK || loop.done + PAGE_INSNS > *budget)) {
		loop.pc = loop.target;
		leave_loop(&loop, budget);
		return true;
	}
	loop.pc = loop.start = loop.target;
	insn = &page->insns[loop.pc / 4 % PAGE_INSNS];
	goto *bodies[0][insn->opcode];
stopped:
	loop.target = loop.pc + 4;
stopped_in_slot:
	if (loop.pc != loop.start) {
		cpu->in_delay_slot = has_slots && insn_is_jump(insn - 1);
		count_straight_run(&loop);
	}
	leave_loop(&loop, budget);
	return false;
}

/* Marks this page's breakpoints undecoded, which stops the loop. code_at decodes them again. */
static void hide_breakpoints(struct cpu *cpu, const struct code_page *page)
{
	for (size_t i = 0; i < cpu->stops.breakpoints.count; i++) {
		uint32_t address = cpu->stops.breakpoints.items[i];

		if (!((address ^ cpu->pc) & PAGE_MASK))
			code_forget_word(cpu, page->address + address % PAGE_BYTES);
	}
}

static bool needs_every_step(const struct cpu *cpu)
{
	return cpu->in_delay_slot || cpu->sr & SR_OVE || cpu->fpcsr & FPCSR_FPEE ||
	       is_observed(cpu, CPU_EVENT_BRANCH);
}

/* Calls run_page with the first word beyond the budget marked undecoded, so that it stops there. */
static bool run_fenced(struct cpu *cpu, struct code_page *page, struct invariants invariants,
		       uint64_t *budget)
{
	struct insn *fence = &page->insns[min_u64(cpu->pc / 4 % PAGE_INSNS + *budget, PAGE_INSNS)];
	uint8_t opcode = fence->opcode;
	bool going;

	fence->opcode = OP_UNDECODED;
	going = run_page(cpu, page, invariants, budget);
	fence->opcode = opcode;
	return going;
}

void interpret(struct cpu *cpu, uint64_t budget)
{
	const struct invariants invariants = { plain_end(cpu), may_use_host_float(cpu) };
	bool going = !needs_every_step(cpu);
	uint32_t mapping;

	while (going && fetch_is_direct(cpu, cpu->pc, &mapping)) {
		struct code_page *page =
			cpu->code.pages[mapped_address(mapping, cpu->pc) >> PAGE_BITS];

		if (!page)
			return;
		hide_breakpoints(cpu, page);
		going = run_fenced(cpu, page, invariants, &budget);
	}
}
