/*
 * Tracks undefined bits (taint) through the registers: copying an undefined value is no error, but
 * using one is. The trace has no values, so some cases cannot be decided and are not reported.
 */
#ifndef TOOLS_CHECK_MEMORY_TAINT_H
#define TOOLS_CHECK_MEMORY_TAINT_H

#include "tools/check/memory/summary.h"

/* The load that first fetched an undefined value. */
struct taint_origin {
	uint32_t pc, address, physical_address;
	uint8_t width;
	uint8_t reason; /* enum undefined_reason */
};

enum taint_traits {
	/* The whole load was undefined, unlike the last word of a string that is read by words. */
	TAINT_WHOLE = 1 << 0,
	TAINT_COMPUTED = 1 << 1, /* more than moved, shifted and masked */
	TAINT_DOUBTFUL = 1 << 2, /* an unknown mask may have defined the bits */
};

struct taint {
	uint32_t bits;
	uint32_t traits; /* enum taint_traits */
	struct taint_origin origin;
};

enum { REMEMBERED_COPIES = 1 << 10 };

struct taints {
	struct taint registers[TAINTED_REGISTERS]; /* valid if its bit in slow_flags is set */
	uint32_t known; /* bit n: this block has put constants[n] in rn */
	uint32_t constants[GPR_COUNT];
	/* The origins of undefined values that have been stored, by a hash of the address. */
	struct stored_taint {
		uint32_t word_address;
		struct taint_origin origin;
	} copies[REMEMBERED_COPIES];
};

struct checker;
struct executed;

static inline void taints_start_block(struct taints *taints)
{
	taints->known = 1;
	taints->constants[0] = 0;
}

/* Propagates taint through the instruction, and checks its load or store too. */
void taints_see_instruction(struct checker *checker, const struct executed *executed);

/* Reports an address that was computed from an undefined value. */
void taints_check_address(struct checker *checker, const struct executed *access);

#endif
