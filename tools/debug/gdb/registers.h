/* The numbers that GDB, and or1ksim's library after it, give to registers. */
#ifndef TOOLS_DEBUG_GDB_REGISTERS_H
#define TOOLS_DEBUG_GDB_REGISTERS_H

#include <stdint.h>

#include "cpu/isa/spr.h"

/* Numbers 0 to 31 are r0 to r31. */
enum { REGISTER_PPC = 32, REGISTER_NPC, REGISTER_SR, REGISTER_COUNT };

static inline uint32_t register_spr(uint32_t number)
{
	if (number < REGISTER_PPC)
		return SPR_GPR0 + number;
	if (number == REGISTER_PPC)
		return SPR_PPC;
	return number == REGISTER_NPC ? SPR_NPC : SPR_SR;
}

#endif
