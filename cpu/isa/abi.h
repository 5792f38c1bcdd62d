/* The general-purpose registers, and what the OpenRISC ABI uses them for. */
#ifndef CPU_ISA_ABI_H
#define CPU_ISA_ABI_H

enum {
	GPR_COUNT = 32,
	STACK_POINTER = 1,
	FRAME_POINTER = 2,
	FIRST_ARGUMENT = 3,
	LINK_REGISTER = 9,
	RETURN_VALUE = 11,
	RETURN_VALUE_2 = 12, /* the second word of a 64-bit result */
};

/* Bit n is set if a call preserves rn: r0, r1, r2, r10 and the even registers from r14 on. */
enum { CALLEE_SAVED = 0x55554407 };

#endif
