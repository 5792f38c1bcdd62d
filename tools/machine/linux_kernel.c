/* See panic() in kernel/panic.c, and process.c and traps.c in arch/openrisc/kernel. */
#include "tools/machine/linux_kernel.h"

#include <string.h>

#include "cpu/isa/fold.h"
#include "cpu/isa/spr.h"
#include "support/base/bits.h"

/* The kernel lies at physical address 0, and sees all RAM from here up. */
#define KERNEL_BASE 0xc0000000U

enum { KERNEL_BYTES = 64 << 20, STACK_BYTES = 8192, DELAY_FRAME_BYTES = 128 };

/* How far apart related instructions may be, and how much of a message is compared. */
enum { NEARBY_BYTES = 128, MESSAGE_BYTES = 64 };

static bool runs_kernel(const struct cpu *cpu)
{
	return cpu_pc(cpu) >= KERNEL_BASE && (~cpu_spr(cpu, SPR_SR) & (SR_SM | SR_IME)) == 0;
}

static uint32_t ram_bytes(const struct bus *bus)
{
	uint64_t end = 0;

	for (const struct region *region; end < -KERNEL_BASE &&
					  (region = bus_find(bus, (uint32_t)end)) &&
					  region->kind == REGION_RAM;)
		end = region->base + region->size;
	return (uint32_t)min_u64(end, -KERNEL_BASE);
}

static struct insn insn_at(const struct bus *bus, uint32_t address)
{
	return decode(load_be32(bus->memory + address));
}

/* The constant that this instruction completes after an l.movhi, or 0. */
static uint32_t constant_built_at(const struct bus *bus, uint32_t address)
{
	const struct known unknown = { 0 };
	struct insn low = insn_at(bus, address);

	if (low.opcode != OP_addi && low.opcode != OP_ori)
		return 0;
	for (uint32_t back = 4; back <= min_u64(address, NEARBY_BYTES); back += 4) {
		struct insn high = insn_at(bus, address - back);

		if (high.opcode == OP_movhi && high.d == low.a)
			return insn_fold(&low, 0, insn_fold(&high, 0, unknown, unknown), unknown)
				.value;
	}
	return 0;
}

static bool has_just_printed(const struct bus *bus, const struct cpu *cpu, const char *text)
{
	uint32_t pc = cpu_pc(cpu) - KERNEL_BASE;
	uint64_t size = ram_bytes(bus);

	if (!runs_kernel(cpu) || pc >= size)
		return false;
	for (uint32_t back = 4; back <= min_u64(pc, NEARBY_BYTES); back += 4) {
		uint64_t message = constant_built_at(bus, pc - back) - KERNEL_BASE;

		if (message + MESSAGE_BYTES <= size &&
		    memmem(bus->memory + message, MESSAGE_BYTES, text, strlen(text)))
			return true;
	}
	return false;
}

bool linux_is_halting(const struct linux_kernel *kernel, const struct cpu *cpu)
{
	return has_just_printed(kernel->bus, cpu, "*** MACHINE HALT ***") ||
	       has_just_printed(kernel->bus, cpu, "*** MACHINE POWER OFF ***");
}

bool linux_is_dying(const struct linux_kernel *kernel, const struct cpu *cpu)
{
	return has_just_printed(kernel->bus, cpu, "UNHANDLED_EXCEPTION: entering infinite loop");
}

static bool opens_frame(struct insn insn)
{
	return insn.opcode == OP_addi && insn.d == STACK_POINTER && (int32_t)insn.immediate < 0;
}

/* Finds panic() from the code that refers to its message, up to the next function's prologue. */
static void find_panic(struct linux_kernel *kernel)
{
	static const char text[] = "\0010Kernel panic - not syncing: %s";
	const struct bus *bus = kernel->bus;
	const uint8_t *found =
		memmem(bus->memory, min_u64(ram_bytes(bus), KERNEL_BYTES), text, strlen(text));
	uint32_t message = found ? (uint32_t)(found - bus->memory) : 0;
	uint32_t at = 0;

	kernel->searched = true;
	while (at < message && ((uint16_t)load_be32(bus->memory + at) != (uint16_t)message ||
				constant_built_at(bus, at) != KERNEL_BASE + message))
		at += 4;
	kernel->panic.start = at;
	while (at < message && !opens_frame(insn_at(bus, at)))
		at += 4;
	kernel->panic.end = at;
}

static bool returns_into_panic(const struct linux_kernel *kernel, uint32_t link)
{
	uint32_t call = link - KERNEL_BASE - 8;

	return range_contains(kernel->panic, call) && call % 4 == 0 &&
	       insn_at(kernel->bus, call).opcode == OP_jal;
}

/* Even a stale return address is proof, since panic() cannot have returned. */
static bool finds_panic_on_stack(struct linux_kernel *kernel, const struct cpu *cpu, uint32_t bytes)
{
	uint64_t sp = (cpu_gpr(cpu, STACK_POINTER) & ~3U) - KERNEL_BASE;
	uint64_t end = min_u64(sp + bytes, (sp / STACK_BYTES + 1) * STACK_BYTES);
	bool found;

	if (!runs_kernel(cpu) || end > ram_bytes(kernel->bus))
		return false;
	if (!kernel->searched)
		find_panic(kernel);
	found = returns_into_panic(kernel, cpu_gpr(cpu, LINK_REGISTER));
	for (; sp < end && !found; sp += 4)
		found = returns_into_panic(kernel, load_be32(kernel->bus->memory + sp));
	return found;
}

bool linux_has_panicked(struct linux_kernel *kernel, const struct cpu *cpu)
{
	return finds_panic_on_stack(kernel, cpu, STACK_BYTES);
}

bool linux_waits_in_panic(struct linux_kernel *kernel, const struct cpu *cpu)
{
	return finds_panic_on_stack(kernel, cpu, DELAY_FRAME_BYTES);
}
