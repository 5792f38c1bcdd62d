/* Emits an access's address, and tests that leave it to cpu_step unless it is to plain memory. */
#ifndef CPU_TRANSLATOR_X86_64_EMIT_ADDRESS_H
#define CPU_TRANSLATOR_X86_64_EMIT_ADDRESS_H

#include "cpu/translator/x86_64/emit.h"

struct direct_access {
	uint8_t bits; /* enum access_bits */
	enum width width;
	bool write, atomic;
	/* What timed code checks: the D-cache's recent line, or the main RAM's delays. */
	bool has_guard, must_be_like_main;

	/* Filled in by emit_address. */
	struct x86_operand memory;
	enum x86_reg address; /* physical */
	bool is_wide;	      /* `memory` and `address` hold a 64-bit sum, which does not wrap */
	bool has_window;      /* watchpoints are checked by a range test: see windows.c */
	bool lacks_address;   /* only a stub puts the address in its register */
};

/* Fills in the members up to `memory`, but for `atomic`. */
struct direct_access describe_access(const struct emission *e, uint8_t bits, enum width width);

void emit_address(struct emission *e, const struct insn *insn, struct direct_access *access);

static inline struct x86_operand bus_table(const struct emission *e, const uint8_t *table,
					   enum x86_reg index)
{
	return indexed(REG_MEMORY, index, 0, table - e->translator->cpu->bus->memory);
}

static inline void shifted_to_rcx(struct assembler *x, enum x86_reg from, uint32_t bits)
{
	x86_mov(x, DWORD, reg(RCX), reg(from));
	x86_shift(x, SHR, DWORD, reg(RCX), imm(bits));
}

/* emit_timing.c */
void emit_l2_guard(struct emission *e, const struct direct_access *access);

#endif
