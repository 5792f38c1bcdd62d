/* See panic() in kernel/panic.c, and process.c and traps.c in arch/openrisc/kernel. */
#include "tools/guest/os/linux/ending.h"

#include <string.h>

#include "cpu/isa/fold.h"
#include "cpu/isa/spr.h"
#include "tools/guest/os/linux/linux.h"

enum { KERNEL_BYTES = 64 << 20, DELAY_FRAME_BYTES = 128 };

/* How far apart related instructions may be, and how much of a message is compared. */
enum { NEARBY_BYTES = 128, MESSAGE_BYTES = 64 };

static bool runs_kernel(const struct linux_view *view)
{
	return view->pc >= LINUX_BASE && (~view->sr & (SR_SM | SR_IME)) == 0;
}

static struct insn insn_at(const struct linux_view *view, uint32_t address)
{
	return decode(load_be32(view->ram + address));
}

/* The constant that this instruction completes after an l.movhi, or 0. */
static uint32_t constant_built_at(const struct linux_view *view, uint32_t address)
{
	const struct known unknown = { 0 };
	struct insn low = insn_at(view, address);

	if (low.opcode != OP_addi && low.opcode != OP_ori)
		return 0;
	for (uint32_t back = 4; back <= min_u64(address, NEARBY_BYTES); back += 4) {
		struct insn high = insn_at(view, address - back);

		if (high.opcode == OP_movhi && high.d == low.a)
			return insn_fold(&low, 0, insn_fold(&high, 0, unknown, unknown), unknown)
				.value;
	}
	return 0;
}

static bool has_just_printed(const struct linux_view *view, const char *text)
{
	uint32_t pc = view->pc - LINUX_BASE;
	uint64_t size = view->ram_bytes;

	if (!runs_kernel(view) || pc >= size)
		return false;
	for (uint32_t back = 4; back <= min_u64(pc, NEARBY_BYTES); back += 4) {
		uint64_t message = constant_built_at(view, pc - back) - LINUX_BASE;

		if (message + MESSAGE_BYTES <= size &&
		    memmem(view->ram + message, MESSAGE_BYTES, text, strlen(text)))
			return true;
	}
	return false;
}

bool linux_is_halting(const struct linux_view *view)
{
	return has_just_printed(view, "*** MACHINE HALT ***") ||
	       has_just_printed(view, "*** MACHINE POWER OFF ***");
}

bool linux_is_dying(const struct linux_view *view)
{
	return has_just_printed(view, "UNHANDLED_EXCEPTION: entering infinite loop");
}

static bool opens_frame(struct insn insn)
{
	return insn.opcode == OP_addi && insn.d == STACK_POINTER && (int32_t)insn.immediate < 0;
}

/* Finds panic() from the code that refers to its message, up to the next function's prologue. */
static void find_panic(struct linux_panic *panic, const struct linux_view *view)
{
	static const char text[] = "\0010Kernel panic - not syncing: %s";
	const uint8_t *found =
		memmem(view->ram, min_u64(view->ram_bytes, KERNEL_BYTES), text, strlen(text));
	uint32_t message = found ? (uint32_t)(found - view->ram) : 0;
	uint32_t at = 0;

	panic->searched = true;
	while (at < message && ((uint16_t)load_be32(view->ram + at) != (uint16_t)message ||
				constant_built_at(view, at) != LINUX_BASE + message))
		at += 4;
	panic->code.start = at;
	while (at < message && !opens_frame(insn_at(view, at)))
		at += 4;
	panic->code.end = at;
}

static bool returns_into_panic(const struct linux_panic *panic, const struct linux_view *view,
			       uint32_t link)
{
	uint32_t call = link - LINUX_BASE - 8;

	return range_contains(panic->code, call) && call % 4 == 0 &&
	       insn_at(view, call).opcode == OP_jal;
}

/* Even a stale return address is proof, since panic() cannot have returned. */
static bool finds_panic_on_stack(struct linux_panic *panic, const struct linux_view *view,
				 uint32_t bytes)
{
	uint64_t sp = (view->sp & ~3U) - LINUX_BASE;
	uint64_t end =
		min_u64(sp + bytes, (sp / LINUX_KERNEL_STACK_BYTES + 1) * LINUX_KERNEL_STACK_BYTES);
	bool found;

	if (!runs_kernel(view) || end > view->ram_bytes)
		return false;
	if (!panic->searched)
		find_panic(panic, view);
	found = returns_into_panic(panic, view, view->link);
	for (; sp < end && !found; sp += 4)
		found = returns_into_panic(panic, view, load_be32(view->ram + sp));
	return found;
}

bool linux_has_panicked(struct linux_panic *panic, const struct linux_view *view)
{
	return finds_panic_on_stack(panic, view, LINUX_KERNEL_STACK_BYTES);
}

bool linux_waits_in_panic(struct linux_panic *panic, const struct linux_view *view)
{
	return finds_panic_on_stack(panic, view, DELAY_FRAME_BYTES);
}
