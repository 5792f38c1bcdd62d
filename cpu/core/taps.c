#include "cpu/core/taps.h"

#include "cpu/core/internal.h"
#include "cpu/translator/translator.h"

static uint32_t slot_of(const struct taps *taps, uint32_t pc)
{
	uint32_t slot = pc * 0x9e3779b1U / (UINT32_MAX / TAP_SLOTS + 1);

	while (taps->slots[slot] && (taps->slots[slot] & ~TAP_BITS) != pc)
		slot = (slot + 1) % TAP_SLOTS;
	return slot;
}

uint32_t taps_at(const struct taps *taps, uint32_t pc)
{
	return taps->count ? taps->slots[slot_of(taps, pc)] & TAP_BITS : 0;
}

static bool add_tap(struct cpu *cpu, uint32_t pc, enum tap_bits kind, bool recorded)
{
	struct taps *taps = &cpu->taps;
	uint32_t index = slot_of(taps, pc);
	uint32_t *slot = &taps->slots[index];

	if (pc % 4 || (!*slot && taps->count == MAX_TAPS))
		return false;
	if (recorded)
		taps->recorded[index] |= kind;
	if (*slot & kind)
		return true;
	taps->count += !*slot;
	*slot |= pc | kind;
	if (cpu->translator)
		translator_flush_if_entered_at(cpu->translator, pc);
	return true;
}

bool cpu_tap_function(struct cpu *cpu, uint32_t address)
{
	return !cpu->recorder || add_tap(cpu, address, TAP_ENTRY, true);
}

bool cpu_tap_for_follower(struct cpu *cpu, uint32_t address)
{
	return add_tap(cpu, address, TAP_ENTRY, false);
}

void taps_fire(struct cpu *cpu, uint32_t pc)
{
	const uint32_t *gpr = cpu->gpr;
	uint32_t index = slot_of(&cpu->taps, pc);
	uint32_t kinds = cpu->taps.recorded[index];

	if (!cpu->taps.slots[index])
		return;
	tell_follower(cpu, NEWS_TAP, pc, 0);
	if (cpu->taps.slots[index] & TAP_ENTRY)
		add_tap(cpu, gpr[LINK_REGISTER], TAP_RETURN, kinds & TAP_ENTRY);
	if (kinds & TAP_RETURN)
		record_event(cpu,
			     &(struct trace_event){ TRACE_RETURN,
						    { gpr[RETURN_VALUE], gpr[STACK_POINTER] } });
	if (kinds & TAP_ENTRY) {
		const uint32_t *arguments = &gpr[FIRST_ARGUMENT];

		record_event(cpu, &(struct trace_event){ TRACE_CALL,
							 { arguments[0], arguments[1], arguments[2],
							   gpr[LINK_REGISTER] } });
	}
}

void taps_enter_handler(struct cpu *cpu)
{
	cpu->taps.stack_pointer = cpu->gpr[STACK_POINTER];
	tell_follower(cpu, NEWS_EXCEPTION, cpu->last_exception, cpu->epcr);
}

void taps_leave_handler(struct cpu *cpu)
{
	uint32_t now = cpu->gpr[STACK_POINTER];

	if (now != cpu->taps.stack_pointer)
		record_event(cpu, &(struct trace_event){ TRACE_STACK, { now } });
	cpu->taps.stack_pointer = now;
	tell_follower(cpu, NEWS_RETURN, 0, 0);
}
