#include "cpu/core/interpreter.h"

#include <string.h>

#include "cpu/core/access.h"
#include "cpu/core/compute.h"
#include "cpu/core/host_float.h"

/* What only cpu_step can change. */
struct conditions {
	uint32_t plain_end; /* below it, an address is in RAM and needs no more checks */
	bool has_host_float;
};

/* Locals of the loop, which the compiler keeps in registers. */
struct walk {
	struct cpu *cpu;
	struct bus *bus;
	struct conditions conditions;
	uint64_t done, reads, writes;
	uint32_t start; /* of the instructions that are not counted yet */
	uint32_t pc, target;
};

static uint32_t plain_end(const struct cpu *cpu)
{
	struct bus_extent main = bus_plain_main(cpu->bus, FIRST_UNCACHED);

	return main.first || cpu->flags & BLOCK_DMMU || cpu->watch.watchpoints.count ? 0
										     : main.size;
}

static ALWAYS_INLINE struct walk start_walk(struct cpu *cpu, struct conditions conditions)
{
	return (struct walk){
		cpu, cpu->bus, conditions, .start = cpu->pc, cpu->pc, cpu->jump_target
	};
}

static ALWAYS_INLINE void count_stretch(struct walk *walk)
{
	walk->done += (walk->pc - walk->start) / 4;
	walk->cpu->previous_pc = walk->pc - 4;
}

static ALWAYS_INLINE void end_walk(const struct walk *walk, uint64_t *budget)
{
	struct cpu *cpu = walk->cpu;

	cpu->pc = walk->pc;
	cpu->jump_target = walk->target;
	cpu->clock->now += walk->done;
	cpu->totals.instructions += walk->done;
	cpu->totals.reads += walk->reads;
	cpu->totals.writes += walk->writes;
	*budget -= walk->done;
}

enum progress { WENT_ON, JUMPED, STOPPED };

static ALWAYS_INLINE bool find_directly(const struct walk *walk, const struct insn *insn,
					enum width width, bool write, uint32_t *physical)
{
	const struct cpu *cpu = walk->cpu;
	uint32_t address = cpu->gpr[insn->a] + insn->immediate;

	if (UNLIKELY(address % width))
		return false;
	*physical = address;
	if (LIKELY(address < walk->conditions.plain_end))
		return true;
	if (UNLIKELY(cpu->watch.watchpoints.count) &&
	    is_watched(&cpu->watch.watchpoints, address, insn_access(insn)))
		return false;
	if (cpu->flags & BLOCK_DMMU) {
		uint32_t mapping = cpu->dmmu.soft[address >> PAGE_BITS];

		*physical = mapped_address(mapping, address);
		return mapping & data_permission(cpu->flags & BLOCK_SUPERVISOR, write) >>
					 MAPPING_DIRECT_SHIFT;
	}
	return walk->bus->granules[address >> GRANULE_BITS] &
	       (write ? GRANULE_WRITE : GRANULE_READ);
}

static ALWAYS_INLINE enum progress load(struct walk *walk, const struct insn *insn,
					enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(walk, insn, datum_width(datum), false, &address)))
		return STOPPED;
	walk->cpu->gpr[insn->d] =
		alu_extend(datum, bus_peek(walk->bus, address, datum_width(datum)));
	walk->reads++;
	return WENT_ON;
}

static ALWAYS_INLINE enum progress store(struct walk *walk, const struct insn *insn,
					 enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(walk, insn, datum_width(datum), true, &address) ||
		     walk->bus->marks[address / 4]))
		return STOPPED;
	bus_poke(walk->bus, address, datum_width(datum), walk->cpu->gpr[insn->b]);
	walk->writes++;
	return WENT_ON;
}

static ALWAYS_INLINE enum progress jump(struct walk *walk, const struct insn *insn,
					enum format format, enum jump kind)
{
	walk->target = format & OPERAND_B ? walk->cpu->gpr[insn->b] : walk->pc + insn->immediate;
	if (format & OPERAND_B && UNLIKELY(walk->target % 4))
		return STOPPED;
	if (kind == JUMP_LINK)
		walk->cpu->gpr[LINK_REGISTER] = after_jump(walk->cpu->flags, walk->pc);
	return JUMPED;
}

/* The slot of an untaken branch is like any other instruction, unless the run stops before it. */
static ALWAYS_INLINE enum progress branch(struct walk *walk, const struct insn *insn,
					  enum branch sense)
{
	if (walk->cpu->flag != (sense == BRANCH_SET))
		return WENT_ON;
	walk->target = walk->pc + insn->immediate;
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

static ALWAYS_INLINE enum progress run_row(struct walk *walk, const struct insn *insn, bool in_slot,
					   enum format format, enum opclass opclass,
					   uint32_t variant)
{
	if (opclass == OPCLASS_SINGLE && variant <= FP_DIV && walk->conditions.has_host_float &&
	    compute_on_host(walk->cpu, insn, variant))
		return WENT_ON;
	if (is_computation(opclass)) {
		compute(walk->cpu, insn, walk->pc, format, opclass, variant);
		return WENT_ON;
	}
	if (opclass == OPCLASS_READ)
		return load(walk, insn, variant);
	if (opclass == OPCLASS_WRITE)
		return store(walk, insn, variant);
	if (opclass == OPCLASS_JUMP && !in_slot)
		return jump(walk, insn, format, variant);
	if (opclass == OPCLASS_BRANCH && !in_slot)
		return branch(walk, insn, variant);
	if (opclass == OPCLASS_SYSTEM && variant == SYSTEM_NOP && !insn->immediate)
		return WENT_ON;
	return STOPPED;
}

/*
 * Each instruction has a copy of the jump to the next, which the host then predicts by where it
 * stands, and a second body for when it is in a delay slot.
 */
/* clang-format off */
#define IN_LINE(name, ...) \
run_##name: \
	progress = run_row(&walk, insn, false, __VA_ARGS__); \
	if (progress == STOPPED) \
		goto stopped; \
	insn++; \
	walk.pc += 4; \
	if (progress == JUMPED && !has_slots) \
		goto jumped; \
	goto *bodies[progress == JUMPED][insn->opcode];

#define IN_SLOT(name, ...) \
slot_##name: \
	if (run_row(&walk, insn, true, __VA_ARGS__) == STOPPED) \
		goto stopped_in_slot; \
	walk.pc += 4; \
	goto jumped;
/* clang-format on */

/*
 * Runs until a jump leaves the page or the budget may not last to the page's end. False if it
 * stopped before an instruction that needs cpu_step.
 */
// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity)
static bool run_page(struct cpu *cpu, const struct code_page *page, struct conditions conditions,
		     uint64_t *budget)
{
	static const void *const bodies[2][OP_UNDECODED + 1] = {
#define INSN(name, ...) [0][OP_##name] = &&run_##name, [1][OP_##name] = &&slot_##name,
#include "cpu/isa/insns.def"
#undef INSN
		[0][OP_UNDECODED] = &&stopped,
		[1][OP_UNDECODED] = &&stopped_in_slot,
	};
	struct walk walk = start_walk(cpu, conditions);
	bool has_slots = !(cpu->flags & BLOCK_NO_DELAY_SLOT);
	const struct insn *insn = &page->insns[walk.pc / 4 % PAGE_INSNS];
	enum progress progress;

	goto *bodies[0][insn->opcode];
#define INSN(name, mnemonic, match, mask, format, timing, operation) \
	IN_LINE(name, FORMAT_##format, EXPAND_##operation)           \
	IN_SLOT(name, FORMAT_##format, EXPAND_##operation)
#include "cpu/isa/insns.def"
#undef INSN
jumped:
	count_stretch(&walk);
	if (UNLIKELY((walk.start ^ walk.target) & PAGE_MASK || walk.done + PAGE_INSNS > *budget)) {
		walk.pc = walk.target;
		end_walk(&walk, budget);
		return true;
	}
	walk.pc = walk.start = walk.target;
	insn = &page->insns[walk.pc / 4 % PAGE_INSNS];
	goto *bodies[0][insn->opcode];
stopped:
	walk.target = walk.pc + 4;
stopped_in_slot:
	if (walk.pc != walk.start) {
		cpu->in_delay_slot = has_slots && insn_is_jump(insn - 1);
		count_stretch(&walk);
	}
	end_walk(&walk, budget);
	return false;
}

/* An undecoded word stops the run, and the decoder restores it when it is next needed. */
static void hide_breakpoints(struct cpu *cpu, const struct code_page *page)
{
	for (size_t i = 0; i < cpu->watch.breakpoint_count; i++) {
		uint32_t address = cpu->watch.breakpoints[i];

		if (!((address ^ cpu->pc) & PAGE_MASK))
			code_written(cpu, page->address + address % PAGE_BYTES);
	}
}

static bool needs_every_step(const struct cpu *cpu)
{
	return cpu->in_delay_slot || cpu->sr & SR_OVE || cpu->fpcsr & FPCSR_FPEE ||
	       cpu->bpb.config.enabled;
}

/* Near its end, the budget is kept by making the first word beyond it look undecoded. */
static bool run_fenced(struct cpu *cpu, struct code_page *page, struct conditions conditions,
		       uint64_t *budget)
{
	struct insn *fence = &page->insns[min_u64(cpu->pc / 4 % PAGE_INSNS + *budget, PAGE_INSNS)];
	uint8_t opcode = fence->opcode;
	bool going;

	fence->opcode = OP_UNDECODED;
	going = run_page(cpu, page, conditions, budget);
	fence->opcode = opcode;
	return going;
}

void interpret(struct cpu *cpu, uint64_t budget)
{
	const struct conditions conditions = { plain_end(cpu), may_use_host_float(cpu) };
	bool going = !needs_every_step(cpu);
	uint32_t mapping;

	while (going && fetch_is_direct(cpu, cpu->pc, &mapping)) {
		struct code_page *page =
			cpu->code.pages[mapped_address(mapping, cpu->pc) >> PAGE_BITS];

		if (!page)
			return;
		hide_breakpoints(cpu, page);
		going = run_fenced(cpu, page, conditions, &budget);
	}
}
