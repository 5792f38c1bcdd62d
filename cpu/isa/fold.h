/* Constant folding: the result of an instruction whose operands are known. */
#ifndef CPU_ISA_FOLD_H
#define CPU_ISA_FOLD_H

#include "cpu/isa/decode.h"

/* A value that may be unknown. Zero-initialised is unknown. */
struct known {
	bool is_known;
	uint32_t value;
};

static inline struct known known(uint32_t value)
{
	return (struct known){ true, value };
}

/*
 * What the instruction at `pc` writes to rD or, if it is an integer comparison, to the flag. `a`
 * and `b` are the values of rA and rB, and are ignored where the format does not read them.
 * Unknown for whatever depends on other state (loads, l.addc, l.cmov, the MAC, floating point,
 * links), and for divisions. A known result says nothing about carry and overflow.
 */
struct known insn_fold(const struct insn *insn, uint32_t pc, struct known a, struct known b);

#endif
