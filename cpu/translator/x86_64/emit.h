/*
 * What the files of the x86-64 back end share: the use of host registers, the state of the
 * translation being written, and each file's entry points. Usual paths go to the `hot` half of the
 * buffer, and stubs for rare cases to the `cold` half.
 */
#ifndef CPU_TRANSLATOR_X86_64_EMIT_H
#define CPU_TRANSLATOR_X86_64_EMIT_H

#include <stddef.h>

#include "cpu/translator/groups.h"
#include "cpu/translator/internal.h"
#include "cpu/translator/x86_64/x86.h"

/* RAX and RCX are scratch, RSP is for guest calls (emit_exits.c), the rest hold guest registers. */
#define REG_CPU RBP /* points CPU_BIAS bytes into struct cpu */
#define REG_MEMORY R15
#define REG_BUDGET R14
#define REG_FLAG R11	/* SR[F], in its low byte */
#define REG_CARRIES RBX /* SR[CY] in its low byte, and SR[OV] in the next */
#define REG_TRACE R13	/* when recording: the end of the raw trace */
#define REG_KEY R12	/* when timed: the memo's key */

#define CARRY reg(REG_CARRIES)
#define OVERFLOW high_byte(REG_CARRIES)

enum { CPU_BIAS = 128 };
enum { HAS_MOVBE = 1 }; /* in host_features */

#define CPU_OFFSET(member) ((int64_t)offsetof(struct cpu, member) - CPU_BIAS)
#define CPU_FIELD(member) at(REG_CPU, CPU_OFFSET(member))

struct emission {
	struct translator *translator;
	struct translation *translation;
	struct assembler *hot, *cold;
	const struct block_ir *ir;
	const struct access_group *groups; /* for each instruction */
	uint32_t mode;

	/* If timed. Only a complete block has guards, as any other is timed as a prefix. */
	struct memo_path path;
	uint32_t unwatched_lines; /* see prepare_timing */
	uint32_t guards_left;	  /* of loads */
	bool has_guards;

	uint32_t index;			    /* of the instruction being written */
	uint32_t access_count, value_count; /* of the instructions before that one */
	uint32_t bailout;		    /* the latest bail-out stub, or 0 */
	uint32_t bailout_index;

	/* The host condition that equals SR[F], or ALWAYS. Invalid after flags_changed is set. */
	enum x86_condition flag_condition;

	/* The guest register, or pair, whose value each SSE register has: a bit for each, or 0. */
	uint32_t float_copies[XMM_COUNT];
	uint32_t floats_placed;
};

static inline struct x86_operand gpr_in_memory(uint32_t number)
{
	return at(REG_CPU, CPU_OFFSET(gpr) + 4 * (int64_t)number);
}

/* Where a timed or recorded block keeps the address of one of its accesses. */
static inline struct x86_operand traced_address(const struct translator *translator, uint32_t index)
{
	if (translator->cpu->recorder)
		return at(REG_TRACE, 4 * (1 + (int64_t)index));
	return at(REG_CPU, CPU_OFFSET(block_addresses) + 4 * (int64_t)index);
}

static inline int64_t memo_table_offset(const struct translator *translator)
{
	return memo_table(translator->memo) - (const uint8_t *)translator->cpu - CPU_BIAS;
}

static inline struct x86_operand guest(const struct emission *e, uint32_t number)
{
	if (e->translator->pins.hosts[number] != NOT_PINNED)
		return reg(e->translator->pins.hosts[number]);
	return gpr_in_memory(number);
}

/* The current operands. A constant becomes an immediate, as its register may never be set. */
static inline struct x86_operand operand_a(const struct emission *e)
{
	struct known a = e->ir->values[e->index].a;

	return a.is_known ? imm(a.value) : guest(e, e->ir->insns[e->index].a);
}

static inline struct x86_operand operand_b(const struct emission *e)
{
	struct known b = e->ir->values[e->index].b;

	return b.is_known ? imm(b.value) : guest(e, e->ir->insns[e->index].b);
}

/* Copies 32 bits between any two operands, through RAX if need be. */
static inline void emit_move(struct emission *e, struct x86_operand to, struct x86_operand from)
{
	if (to.kind == IN_MEMORY && from.kind == IN_MEMORY && !same_operand(to, from)) {
		x86_mov(e->hot, DWORD, reg(RAX), from);
		from = reg(RAX);
	}
	x86_mov(e->hot, DWORD, to, from);
}

static inline struct x86_operand loaded(struct emission *e, struct x86_operand operand,
					enum x86_reg scratch)
{
	x86_mov(e->hot, DWORD, reg(scratch), operand);
	return reg(scratch);
}

/*
 * Loads a memory operand into `scratch`. A plain load gets a value that was just stored at once,
 * but a memory operand of another instruction waits some eight cycles for it (measured on Zen 4).
 */
static inline struct x86_operand without_memory(struct emission *e, struct x86_operand operand,
						enum x86_reg scratch)
{
	return operand.kind == IN_MEMORY ? loaded(e, operand, scratch) : operand;
}

static inline enum x86_reg in_register(struct emission *e, struct x86_operand operand,
				       enum x86_reg scratch)
{
	return operand.kind == IN_REGISTER ? operand.reg : loaded(e, operand, scratch).reg;
}

/* Where to work out a result that is bound for `destination`. */
static inline enum x86_reg work_register(struct x86_operand destination, enum x86_reg scratch)
{
	return destination.kind == IN_REGISTER ? destination.reg : scratch;
}

/* The members of struct backend, which describes them. */
void emit_trampolines(struct translator *translator);
void emit_translation(struct translator *translator, struct translation *translation,
		      const struct block_ir *ir);
uint32_t enter_code(struct translator *translator, uint32_t code);
void align_code(struct translator *translator);
void move_window(struct translator *translator, struct window_move move);

/* emit_block.c */
uint32_t leave_argument(const struct emission *e, uint32_t reason);
uint32_t emit_leave_stub(struct emission *e, uint32_t reason);
uint32_t bailout_stub(struct emission *e);
void emit_call(struct emission *e, struct assembler *x, translator_call *function,
	       uint32_t argument);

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
 * trampoline.c. Returns the operand that points to the code for the guest address in RAX. If the
 * jump cache lacks it, the code goes to `miss` with that address XOR the mode's key.
 */
struct x86_operand emit_jump_cache_probe(struct assembler *x, struct x86_operand key,
					 uint32_t miss);

/* emit_exits.c */
void emit_jump(struct emission *e, const struct insn *insn, uint32_t pc);
void emit_exits(struct emission *e);
void emit_trace_advance(struct emission *e);

/* emit_timing.c */
void emit_timed_entry(struct emission *e);
void emit_line_guards(struct emission *e);
void emit_refill_guards(struct emission *e); /* before a store */
void emit_load_guard(struct emission *e);    /* of the physical address in RAX */
void emit_timed_exit(struct emission *e, enum exit_index exit);
void emit_deferral(struct assembler *x, enum key_flag flag);
void defer_if(struct emission *e, enum x86_condition condition, enum key_flag flag);

/* early_look_ups.c. Returns the position of the trampoline, which falls back on `handler`. */
uint32_t emit_early_look_up(struct translator *translator, enum guard_kind kind, uint32_t handler);

/* windows.c. Sets ZF for an aligned address in the window. Returns the position after the test. */
uint32_t emit_window_test(struct assembler *x, enum x86_reg base);

/* Counts a miss of the window, and goes `back` unless it is time to move it to `address`. */
void emit_move_request(struct emission *e, struct window_move move, enum x86_reg address,
		       uint32_t back);

#endif
