/*
 * Register allocation: a pinned guest register stays in a host register. All translations share the
 * choice, so none has to move registers before it jumps to the next. Whenever translated code uses
 * up its budget of cycles, the block where it stopped is sampled. If the samples show a much better
 * choice, all code is translated again.
 */
#ifndef CPU_TRANSLATOR_PINS_H
#define CPU_TRANSLATOR_PINS_H

#include "cpu/isa/abi.h"
#include "cpu/isa/decode.h"

enum { NOT_PINNED = 0xff };

struct pins {
	uint8_t hosts[GPR_COUNT]; /* the host register of each guest register, or NOT_PINNED */
	uint32_t uses[GPR_COUNT]; /* as an operand in the sampled blocks, weighted */
	uint32_t samples;
};

/* `free_hosts` has a bit for each host register that may be taken: eight at most. */
void pins_choose(struct pins *pins, uint32_t free_hosts);

/* Adds a block to the sample. True, now and then, if choosing again would pay. */
bool pins_sample(struct pins *pins, const struct insn *insns, uint32_t count);

#endif
