/*
 * What an interpreting loop does for each row of cpu/isa/insns.def. It runs the ordinary cases, and
 * stops before an instruction that needs cpu_step.
 */
#ifndef CPU_CORE_ROWS_H
#define CPU_CORE_ROWS_H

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

static inline uint32_t plain_end(const struct cpu *cpu)
{
	struct range main = bus_plain_main(cpu->bus, FIRST_UNCACHED);

	if (main.start || cpu->flags & BLOCK_DMMU || cpu->stops.watchpoints.count)
		return 0;
	return (uint32_t)main.end;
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

#endif
