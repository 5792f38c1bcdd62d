/*
 * Tells how a Linux kernel ends. The kernel's functions are recognised by the messages that they
 * print, so it needs no symbols and may have been loaded in any way. Nothing watches it run.
 */
#ifndef TOOLS_GUEST_OS_LINUX_ENDING_H
#define TOOLS_GUEST_OS_LINUX_ENDING_H

#include "support/base/range.h"

/* The machine at one moment. */
struct linux_view {
	const uint8_t *ram; /* what lies together from address 0 up */
	uint32_t ram_bytes;
	uint32_t pc, sr, sp, link;
};

/* Zero-initialised is ready. */
struct linux_panic {
	bool searched;
	struct range code; /* panic()'s physical addresses, from its message to its end */
};

/* Whether panic(), which never returns, is among the callers. */
bool linux_has_panicked(struct linux_panic *panic, const struct linux_view *view);

/* A quick test of the innermost few callers only, which holds in panic()'s final delay loop. */
bool linux_waits_in_panic(struct linux_panic *panic, const struct linux_view *view);

/* For l.nop 1, which the kernel runs without setting r3: whether it halts or powers off. */
bool linux_is_halting(const struct linux_view *view);

/* For l.nop 1: whether the kernel stops at an oops (CONFIG_JUMP_UPON_UNHANDLED_EXCEPTION). */
bool linux_is_dying(const struct linux_view *view);

#endif
