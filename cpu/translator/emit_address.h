/* Works out a load's or a store's address, and hands it over unless it can go straight to memory.
 */
#ifndef CPU_TRANSLATOR_EMIT_ADDRESS_H
#define CPU_TRANSLATOR_EMIT_ADDRESS_H

#include "cpu/translator/emit.h"

struct access {
	uint8_t bits; /* enum access_bits */
	enum width width;
	bool write, atomic;
	/* The conditions of a quiet question, which only a timed translation checks. */
	bool must_be_recent, must_be_like_main;

	/* Filled in by emit_address. */
	struct place memory;
	enum x86_reg address; /* physical; unless it is due */
	bool may_wrap;	 /* `memory` and all 64 bits of `address` hold a sum that has not wrapped */
	bool has_window; /* see windows.h */
	bool address_is_due; /* it is not in its register yet */
};

void emit_address(struct emission *e, const struct insn *insn, struct access *access);

static inline struct place bus_table(const struct emission *e, const uint8_t *table,
				     enum x86_reg index)
{
	return indexed(REG_MEMORY, index, 0, table - e->translator->cpu->bus->memory);
}

static inline void shifted_to_rcx(struct x86 *x, enum x86_reg from, uint32_t bits)
{
	x86_mov(x, DWORD, reg(RCX), reg(from));
	x86_shift(x, SHR, DWORD, reg(RCX), imm(bits));
}

#endif
