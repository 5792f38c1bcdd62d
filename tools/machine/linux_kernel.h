/*
 * Tells how a Linux kernel ends. The kernel's functions are recognised by the messages that they
 * print, so it needs no symbols and may have been loaded in any way. Nothing watches it run.
 */
#ifndef TOOLS_MACHINE_LINUX_KERNEL_H
#define TOOLS_MACHINE_LINUX_KERNEL_H

#include "cpu/core/cpu.h"
#include "support/base/range.h"

struct linux_kernel {
	const struct bus *bus;
	bool searched;
	struct range panic; /* panic()'s physical addresses, from its message to its end */
};

/* Whether panic(), which never returns, is among the callers. */
bool linux_has_panicked(struct linux_kernel *kernel, const struct cpu *cpu);

/* A quick test of the innermost few callers only, which holds in panic()'s final delay loop. */
bool linux_waits_in_panic(struct linux_kernel *kernel, const struct cpu *cpu);

/* For l.nop 1, which the kernel runs without setting r3: whether it halts or powers off. */
bool linux_is_halting(const struct linux_kernel *kernel, const struct cpu *cpu);

/* For l.nop 1: whether the kernel stops at an oops (CONFIG_JUMP_UPON_UNHANDLED_EXCEPTION). */
bool linux_is_dying(const struct linux_kernel *kernel, const struct cpu *cpu);

#endif
