/*
 * Puts the arguments and results of chosen functions, such as allocators, in the recording.
 *
 * A tap fires when a block starts at its address. The functions are given; each place that one
 * of them returns to is tapped from the first call made there.
 */
#ifndef CPU_CORE_TAPS_H
#define CPU_CORE_TAPS_H

#include <stdbool.h>
#include <stdint.h>

enum tap_bits { TAP_ENTRY = 1, TAP_RETURN = 2, TAP_BITS = 3 };
enum { TAP_SLOTS = 1 << 15, MAX_TAPS = TAP_SLOTS / 2 };

struct taps {
	uint32_t count;
	uint32_t stack_pointer; /* at the last exception or l.rfe */
	bool fired; /* by translated code, for the block that cpu_step is about to start */
	uint32_t slots[TAP_SLOTS];   /* an address with its enum tap_bits, or 0 */
	uint8_t recorded[TAP_SLOTS]; /* those of the bits that are not for the follower alone */
};

struct cpu;

/* The enum tap_bits of the address. */
uint32_t taps_at(const struct taps *taps, uint32_t pc);

/* At the start of a block. */
void taps_fire(struct cpu *cpu, uint32_t pc);

/* A handler can return to another task without an access that would show its stack. */
void taps_enter_handler(struct cpu *cpu);
void taps_leave_handler(struct cpu *cpu);

#endif
