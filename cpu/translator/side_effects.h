/*
 * Flags that most instructions overwrite before anyone looks. Translated code leaves those of a sum
 * unstored if a bail-out can work them out again from the registers.
 */
#ifndef CPU_TRANSLATOR_SIDE_EFFECTS_H
#define CPU_TRANSLATOR_SIDE_EFFECTS_H

#include "cpu/core/internal.h"

enum side_effect { SETS_CARRY = 1, SETS_OVERFLOW = 2, SETS_FP_FLAGS = 4 };

uint32_t side_effects(const struct insn *insn);

/* Whether those of instruction `writer` can be worked out after a bail-out at `index`. */
bool is_recoverable(const struct insn *insns, uint32_t writer, uint32_t index);

/* After a bail-out at `index`: works out the carry and overflow that were not stored. */
void recover_flags(struct cpu *cpu, const struct insn *insns, uint32_t index);

#endif
