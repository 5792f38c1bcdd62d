/*
 * The register values that a recording holds. With them r1 and the interrupt enables are known at
 * every instruction.
 *
 * Each execution of a block has one value for each of its instructions that sets r1 or the mask, in
 * order, even if that instruction faulted. The "mask" is SR & MASK_BITS, so a set bit enables.
 * An exception clears the mask. Both start as 0, and any other change is a TRACE_STACK or
 * TRACE_MASK event.
 */
#ifndef SUPPORT_TRACE_VALUES_H
#define SUPPORT_TRACE_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/abi.h"
#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "support/trace/trace.h"

enum { MASK_BITS = SR_TEE | SR_IEE };

/* Whether the word is l.addi r1,r1,k, which needs no value. k is its low half. */
static inline bool word_moves_sp(uint32_t word)
{
	return word >> 16 == 0x9c21;
}

/* Whether the instruction writes r1 in another way. Its value is r1 afterwards. */
static inline bool insn_sets_sp(const struct insn *insn)
{
	/* The second register of a pair comes after rD. */
	return (insn->d == STACK_POINTER || (!insn->d && insn_info(insn)->format & OPERAND_D2)) &&
	       !word_moves_sp(insn->word) && insn_registers_written(insn) & 1U << STACK_POINTER;
}

/* Whether it is l.rfe, or an l.mtspr that can write SR. Its value is the mask afterwards. */
static inline bool insn_sets_mask(const struct insn *insn)
{
	return insn->opcode == OP_rfe || (insn->opcode == OP_mtspr && !(insn->immediate & ~SPR_SR));
}

static inline bool insn_has_value(const struct insn *insn)
{
	return insn_sets_sp(insn) || insn_sets_mask(insn);
}

bool word_sets_sp(uint32_t word);
bool word_sets_mask(uint32_t word);

uint32_t trace_block_value_count(const struct trace_block *block);

#endif
