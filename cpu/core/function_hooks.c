#include "cpu/core/function_hooks.h"

#include "cpu/core/internal.h"

enum { MAX_HOOKS = FUNCTION_HOOK_SLOTS / 2 };
enum hook_kind { AT_ENTRY = 1, AT_RETURN = 2, KIND_BITS = 3 };

static uint32_t slot_of(const struct function_hooks *hooks, uint32_t pc)
{
	uint32_t slot = pc * 0x9e3779b1U / (UINT32_MAX / FUNCTION_HOOK_SLOTS + 1);

	while (hooks->slots[slot] && (hooks->slots[slot] & ~KIND_BITS) != pc)
		slot = (slot + 1) % FUNCTION_HOOK_SLOTS;
	return slot;
}

bool is_hooked(const struct function_hooks *hooks, uint32_t pc)
{
	return hooks->count && hooks->slots[slot_of(hooks, pc)];
}

static bool hook_core(struct cpu *cpu, uint32_t pc, enum hook_kind kind, bool recorded)
{
	struct function_hooks *hooks = &cpu->function_hooks;
	uint32_t index = slot_of(hooks, pc);
	uint32_t *slot = &hooks->slots[index];

	if (pc % 4 || (!*slot && hooks->count == MAX_HOOKS))
		return false;
	if (recorded)
		hooks->recorded[index] |= kind;
	if (*slot & kind)
		return true;
	hooks->count += !*slot;
	*slot |= pc | kind;
	if (cpu->translator)
		cpu->translator_ops->drop_address(cpu->translator, pc);
	return true;
}

/*
 * A call may return on another core. Without a recorder only cpu_step fires hooks, so each has a
 * breakpoint that does not stop.
 */
static bool add_hook(struct cpu *cpu, uint32_t pc, enum hook_kind kind, bool recorded)
{
	const bool was_hooked = is_hooked(&cpu->function_hooks, pc);
	bool added = true;

	FOR_EACH_CORE (core, cpu)
		added &= hook_core(core, pc, kind, recorded);
	return added && (cpu->recorder || was_hooked || cpu_add_breakpoint(cpu, pc));
}

bool cpu_hook_function(struct cpu *cpu, uint32_t address, bool recorded)
{
	return !cpu->recorder || add_hook(cpu, address, AT_ENTRY, recorded);
}

bool cpu_hook_rare_function(struct cpu *cpu, uint32_t address)
{
	return add_hook(cpu, address, AT_ENTRY, false);
}

/* Every core has the hooks that this one has. */
static void hook_return(struct cpu *cpu, uint32_t pc, bool recorded)
{
	const struct function_hooks *hooks = &cpu->function_hooks;
	uint32_t index = slot_of(hooks, pc);

	if (UNLIKELY(!((recorded ? hooks->recorded[index] : hooks->slots[index]) & AT_RETURN)))
		add_hook(cpu, pc, AT_RETURN, recorded);
}

void function_hooks_fire(struct cpu *cpu, uint32_t pc)
{
	const uint32_t *gpr = cpu->gpr;
	const uint32_t *arguments = &gpr[FIRST_ARGUMENT];
	uint32_t index = slot_of(&cpu->function_hooks, pc);
	uint32_t kinds = cpu->function_hooks.recorded[index];

	if (!cpu->function_hooks.slots[index])
		return;
	NOTIFY(cpu, CPU_EVENT_FUNCTION_HOOK, .pc = pc);
	if (cpu->function_hooks.slots[index] & AT_ENTRY)
		hook_return(cpu, gpr[LINK_REGISTER], kinds & AT_ENTRY);
	if (!kinds || !cpu->recorder)
		return;
	if (cpu->cluster)
		record_as_core(cpu);
	if (kinds & AT_RETURN)
		recorder_short_event(cpu->recorder, TRACE_RETURN, gpr[RETURN_VALUE],
				     gpr[STACK_POINTER], 0, 0);
	if (kinds & AT_ENTRY)
		recorder_short_event(cpu->recorder, TRACE_CALL, arguments[0], arguments[1],
				     arguments[2], gpr[LINK_REGISTER]);
}
