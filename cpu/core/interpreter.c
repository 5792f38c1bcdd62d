/* The interpreter's fast loop, for runs that are neither timed nor recorded. */
#include <string.h>

#include "cpu/core/access.h"
#include "cpu/core/compute.h"
#include "cpu/core/host_float.h"

/* Facts that hold throughout the loop, since only cpu_step can change them. */
struct invariants {
	uint32_t plain_end; /* below it, an address is in RAM and needs no more checks */
	bool has_host_float;
};

/* Locals of the loop, which the compiler keeps in registers. */
struct loop_state {
	struct cpu *cpu;
	struct bus *bus;
	struct invariants invariants;
	uint64_t done, reads, writes;
	uint32_t start; /* the address of the first instruction that is not counted yet */
	uint32_t pc, target;
};

static uint32_t plain_end(const struct cpu *cpu)
{
	struct range main = bus_plain_main(cpu->bus, FIRST_UNCACHED);

	if (main.start || cpu->flags & BLOCK_DMMU || cpu->stops.watchpoints.count)
		return 0;
	return (uint32_t)main.end;
}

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

enum row_result { WENT_ON, JUMPED, STOPPED };

static ALWAYS_INLINE bool find_directly(const struct loop_state *loop, const struct insn *insn,
					enum width width, bool write, uint32_t *physical)
{
	const struct cpu *cpu = loop->cpu;
	uint32_t address = cpu->gpr[insn->a] + insn->immediate;

	if (UNLIKELY(address % width))
		return false;
	*physical = address;
	if (LIKELY(address < loop->invariants.plain_end))
		return true;
	if (UNLIKELY(cpu->stops.watchpoints.count) &&
	    is_watched(&cpu->stops.watchpoints, address, insn_access(insn)))
		return false;
	if (cpu->flags & BLOCK_DMMU) {
		uint32_t mapping = cpu->dmmu.soft[address >> PAGE_BITS];

		*physical = mapped_address(mapping, address);
		return is_direct_unless_watched(mapping, cpu->flags & BLOCK_SUPERVISOR, write);
	}
	return loop->bus->granules[address >> GRANULE_BITS] &
	       (write ? GRANULE_WRITE : GRANULE_READ);
}

static ALWAYS_INLINE enum row_result load(struct loop_state *loop, const struct insn *insn,
					  enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(loop, insn, datum_width(datum), false, &address)))
		return STOPPED;
	loop->cpu->gpr[insn->d] =
		alu_extend(datum, bus_peek(loop->bus, address, datum_width(datum)));
	loop->reads++;
	return WENT_ON;
}

static ALWAYS_INLINE enum row_result store(struct loop_state *loop, const struct insn *insn,
					   enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(loop, insn, datum_width(datum), true, &address) ||
		     loop->bus->marks[address / 4]))
		return STOPPED;
	bus_poke(loop->bus, address, datum_width(datum), loop->cpu->gpr[insn->b]);
	loop->writes++;
	return WENT_ON;
}

static ALWAYS_INLINE enum row_result jump(struct loop_state *loop, const struct insn *insn,
					  enum format format, enum jump kind)
{
	loop->target = format & OPERAND_B ? loop->cpu->gpr[insn->b] : loop->pc + insn->immediate;
	if (format & OPERAND_B && UNLIKELY(loop->target % 4))
		return STOPPED;
	if (kind == JUMP_LINK)
		loop->cpu->gpr[LINK_REGISTER] = after_jump(loop->cpu->flags, loop->pc);
	return JUMPED;
}

/* The slot of an untaken branch is like any other instruction, unless the run stops before it. */
static ALWAYS_INLINE enum row_result branch(struct loop_state *loop, const struct insn *insn,
					    enum branch sense)
{
	if (loop->cpu->flag != (sense == BRANCH_SET))
		return WENT_ON;
	loop->target = loop->pc + insn->immediate;
	return JUMPED;
}

/* False, with nothing changed, if the result is a NaN. */
static ALWAYS_INLINE bool compute_on_host(struct cpu *cpu, const struct insn *insn, enum fp_op op)
{
	float a;
	float b;
	float result;

	memcpy(&a, &cpu->gpr[insn->a], sizeof(a));
	memcpy(&b, &cpu->gpr[insn->b], sizeof(b));
	result = op == FP_ADD ? a + b : op == FP_SUB ? a - b : op == FP_MUL ? a * b : a / b;
	if (UNLIKELY(__builtin_isnan(result)))
		return false;
	cpu->deferred_fp = (struct deferred_fp){ deferred_what(op, false), cpu->gpr[insn->a],
						 cpu->gpr[insn->b] };
	memcpy(&cpu->gpr[insn->d], &result, sizeof(result));
	return true;
}

static ALWAYS_INLINE enum row_result run_row(struct loop_state *loop, const struct insn *insn,
					     bool in_slot, enum format format, enum opclass opclass,
					     uint32_t variant)
{
	if (opclass == OPCLASS_SINGLE && variant <= FP_DIV && loop->invariants.has_host_float &&
	    compute_on_host(loop->cpu, insn, variant))
		return WENT_ON;
	if (is_computation(opclass)) {
		compute(loop->cpu, insn, loop->pc, format, opclass, variant);
		return WENT_ON;
	}
	if (opclass == OPCLASS_READ)
		return load(loop, insn, variant);
	if (opclass == OPCLASS_WRITE)
		return store(loop, insn, variant);
	if (opclass == OPCLASS_JUMP && !in_slot)
		return jump(loop, insn, format, variant);
	if (opclass == OPCLASS_BRANCH && !in_slot)
		return branch(loop, insn, variant);
	if (opclass == OPCLASS_SYSTEM && variant == SYSTEM_NOP && !insn->immediate)
		return WENT_ON;
	return STOPPED;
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
