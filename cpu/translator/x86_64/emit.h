/* What the files that write a translation's code share. */
#ifndef CPU_TRANSLATOR_X86_64_EMIT_H
#define CPU_TRANSLATOR_X86_64_EMIT_H

#include <stddef.h>

#include "cpu/translator/internal.h"
#include "cpu/translator/plan.h"

#define CPU_OFFSET(member) ((int64_t)offsetof(struct cpu, member) - CPU_BIAS)
#define CPU_FIELD(member) at(REG_CPU, CPU_OFFSET(member))

struct emission {
	struct translator *translator;
	struct translation *translation;
	struct x86 *hot, *cold;
	const struct plan *plan;
	uint32_t mode;

	uint32_t index;	       /* of the instruction being written */
	uint32_t access_count; /* before it */
	uint32_t handover;     /* the latest such stub, or 0 */
	uint32_t handover_index;

	/* Where the host's flags hold SR[F]: ALWAYS if unknown, and void once they change. */
	enum x86_condition flag_condition;

	/* The guest register, or pair, whose value each SSE register has: a bit for each, or 0. */
	uint32_t float_copies[XMM_COUNT];
	uint32_t floats_placed;
};

static inline struct place gpr_in_memory(uint32_t number)
{
	return at(REG_CPU, CPU_OFFSET(gpr) + 4 * (int64_t)number);
}

/* Where a timed or recorded block keeps the address of one of its accesses. */
static inline struct place traced_address(const struct translator *translator, uint32_t index)
{
	int64_t slot = 4 * (1 + (int64_t)index);

	if (translator->cpu->recorder)
		return at(REG_TRACE, slot);
	return at(REG_CPU, CPU_OFFSET(translator_tables.trace) + slot);
}

static inline struct place guest(const struct emission *e, uint32_t number)
{
	if (e->translator->pins.hosts[number] != NOT_PINNED)
		return reg(e->translator->pins.hosts[number]);
	return gpr_in_memory(number);
}

/* The operands of the instruction being written. A known value may never reach its register. */
static inline struct place operand_a(const struct emission *e)
{
	struct known a = e->plan->values[e->index].a;

	return a.is_known ? imm(a.value) : guest(e, e->plan->insns[e->index].a);
}

static inline struct place operand_b(const struct emission *e)
{
	struct known b = e->plan->values[e->index].b;

	return b.is_known ? imm(b.value) : guest(e, e->plan->insns[e->index].b);
}

/* Copies 32 bits between any two places, through RAX if need be. */
static inline void emit_move(struct emission *e, struct place to, struct place from)
{
	if (to.kind == IN_MEMORY && from.kind == IN_MEMORY && !same_place(to, from)) {
		x86_mov(e->hot, DWORD, reg(RAX), from);
		from = reg(RAX);
	}
	x86_mov(e->hot, DWORD, to, from);
}

/* For instructions that take no immediate. */
static inline struct place without_immediate(struct emission *e, struct place place,
					     enum x86_reg scratch)
{
	if (place.kind != IMMEDIATE)
		return place;
	x86_mov(e->hot, DWORD, reg(scratch), place);
	return reg(scratch);
}

/*
 * A plain load takes a value that was just stored with no delay, but one that is part of another
 * instruction waits some eight cycles for it (measured on Zen 4).
 */
static inline struct place without_memory(struct emission *e, struct place place,
					  enum x86_reg scratch)
{
	if (place.kind != IN_MEMORY)
		return place;
	x86_mov(e->hot, DWORD, reg(scratch), place);
	return reg(scratch);
}

static inline enum x86_reg in_register(struct emission *e, struct place place, enum x86_reg scratch)
{
	return without_memory(e, without_immediate(e, place, scratch), scratch).reg;
}

/* Where to work out a result that is bound for `destination`. */
static inline enum x86_reg work_register(struct place destination, enum x86_reg scratch)
{
	return destination.kind == IN_REGISTER ? destination.reg : scratch;
}

/* emit_block.c */
uint32_t leave_argument(const struct emission *e, uint32_t reason);
uint32_t emit_leave_stub(struct emission *e, uint32_t reason);
uint32_t handover_stub(struct emission *e);
void emit_call(struct emission *e, struct x86 *x, translator_call *function, uint32_t argument);

/* emit_integer.c */
void emit_integer(struct emission *e, const struct insn *insn);
void emit_set_flag(struct emission *e, enum x86_condition condition);
enum x86_condition emit_get_flag(struct emission *e);
enum x86_opcode extension_for(enum datum datum); /* of 8 or 16 bits */

/* emit_float.c */
void emit_float(struct emission *e, const struct insn *insn);
void forget_float_copies(struct emission *e, uint32_t registers);

/* emit_spr.c */
void emit_spr_move(struct emission *e, const struct insn *insn);

/* emit_access.c */
void emit_access(struct emission *e, const struct insn *insn);

/*
 * gateway.c. Gives the place that holds the code for the guest address in RAX, or goes to `miss`
 * with that address XOR the mode's key.
 */
struct place emit_jump_cache_probe(struct x86 *x, struct place key, uint32_t miss);

/* emit_exits.c */
void emit_jump(struct emission *e, const struct insn *insn, uint32_t pc);
void emit_exits(struct emission *e);
void emit_trace_advance(struct emission *e);

/* emit_timing.c */
void emit_entry_use(const struct translator *translator, struct x86 *x, struct place entry);
void emit_timed_entry(struct emission *e);
void emit_refill_guards(struct emission *e); /* before a store */
void emit_timed_exit(struct emission *e, enum exit_index exit);
void emit_dirty_if(struct emission *e, enum x86_condition condition);

#endif
