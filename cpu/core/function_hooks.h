/*
 * Function hooks show the calls and returns of chosen functions, such as allocators, to the
 * recording and to observers. cpu_hook_function adds one.
 *
 * A hook fires when a block starts at its address. Each place that a hooked function returns to
 * gets a hook of its own at the first call made from there.
 */
#ifndef CPU_CORE_FUNCTION_HOOKS_H
#define CPU_CORE_FUNCTION_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

enum { FUNCTION_HOOK_SLOTS = 1 << 15 };

struct function_hooks {
	uint32_t count;
	bool fired; /* translated code already fired the hook of the block that starts next */
	uint32_t slots[FUNCTION_HOOK_SLOTS];   /* a hash table of addresses ORed with their kinds */
	uint8_t recorded[FUNCTION_HOOK_SLOTS]; /* those of a slot's kinds that are recorded */
};

struct cpu;

bool is_hooked(const struct function_hooks *hooks, uint32_t pc);

/* Call at the start of a block: reports the call or return that is hooked at `pc`, if any. */
void function_hooks_fire(struct cpu *cpu, uint32_t pc);

#endif
