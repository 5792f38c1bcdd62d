/*
 * Tells how a Linux kernel ends. Its functions are known by the messages that they print, so it
 * needs no symbols and may have been loaded in any way. Nothing here watches it as it runs.
 */
#ifndef TOOLS_MACHINE_LINUX_KERNEL_H
#define TOOLS_MACHINE_LINUX_KERNEL_H

#include "cpu/core/cpu.h"

struct linux_kernel {
	const struct bus *bus;
	bool searched;
	uint32_t panic_start, panic_end; /* the physical addresses of panic() from its message on */
};

/* Whether panic(), which never returns, is among the callers. */
bool linux_has_panicked(struct linux_kernel *kernel, const struct cpu *cpu);

/* The same for the last few callers only, which is quick. It holds while panic() waits. */
bool linux_waits_in_panic(struct linux_kernel *kernel, const struct cpu *cpu);

/* For l.nop 1, which the kernel runs without setting r3: whether it halts or powers off. */
bool linux_is_halting(const struct linux_kernel *kernel, const struct cpu *cpu);

/* For l.nop 1: whether it stops at an oops, as CONFIG_JUMP_UPON_UNHANDLED_EXCEPTION has it. */
bool linux_is_dying(const struct linux_kernel *kernel, const struct cpu *cpu);

#endif
