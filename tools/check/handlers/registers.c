#include "tools/check/handlers/registers.h"

#include <inttypes.h>

#include "cpu/isa/spr.h"
#include "support/trace/values.h"
#include "tools/machine/inspect/backtrace.h"
#include "tools/machine/inspect/names.h"

/* The registers that are compared are numbered as the GPRs, and then like this. */
enum { REGISTER_F = GPR_COUNT, REGISTER_CY, REGISTER_OV, REGISTER_MAC, REGISTER_COUNT };

/* How many of a handler's instructions are searched for the one that is to blame. */
enum { SEARCH_LIMIT = 256 };

/* Code whose MAC is lost is stepped for so long at a time, and for a small share of a long run. */
enum { MAC_STEPS = 1 << 12, FREE_STEPS = 1 << 20, STEPPED_SHARE = 1 << 10 };

static uint64_t value_of(const struct register_state *state, uint32_t number)
{
	static const uint32_t flags[] = { SR_F, SR_CY, SR_OV };

	if (number < GPR_COUNT)
		return state->gpr[number];
	return number == REGISTER_MAC ? state->mac : (state->sr & flags[number - REGISTER_F]) != 0;
}

static struct address_name name_of(uint32_t number)
{
	static const char *const others[] = { "SR[F]", "SR[CY]", "SR[OV]", "MAC" };
	struct address_name name = { "" };

	if (number < GPR_COUNT)
		name_append(&name, "r%" PRIu32, number);
	else
		name_append(&name, "%s", others[number - GPR_COUNT]);
	return name;
}

uint32_t registers_changed(const struct register_state *before, const struct register_state *after)
{
	uint32_t changed = 0;

	if (memcmp(before->gpr, after->gpr, sizeof(before->gpr)) == 0)
		return 0;
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		changed |= (uint32_t)(before->gpr[i] != after->gpr[i]) << i;
	return changed;
}

static bool has_delay_slots(const struct machine *machine)
{
	return !(machine->processor.cpucfgr & CPUCFGR_ND);
}

/*
 * The instruction that overwrites a GPR before the handler has read it, if there is one before the
 * handler's first branch; otherwise 0.
 */
static uint32_t find_early_write(const struct machine *machine, uint32_t pc, uint32_t number)
{
	uint32_t next = pc + 4;

	for (uint32_t i = 0; i < SEARCH_LIMIT && pc; i++) {
		struct insn insn = inspect_insn(machine, pc);
		uint32_t after_next = next + 4;

		if (insn_reads(&insn) >> number & 1 || insn.opcode == OP_illegal ||
		    insn.opcode == OP_rfe)
			return 0;
		if (insn_writes(&insn) >> number & 1)
			return pc;
		if (insn_is_jump(&insn)) {
			bool is_certain = insn.opcode == OP_j || insn.opcode == OP_jal;

			after_next = is_certain ? pc + insn.immediate : 0;
			if (!has_delay_slots(machine)) {
				next = after_next;
				after_next += 4;
			}
		}
		pc = next;
		next = after_next;
	}
	return 0;
}

static struct backtrace interrupted_calls(struct machine *machine,
					  const struct register_state *state)
{
	struct frame_registers registers = { .pc = state->pc, .known = UINT32_MAX };
	struct backtrace backtrace;

	memcpy(registers.gpr, state->gpr, sizeof(registers.gpr));
	backtrace = findings_backtrace_from(machine, &registers);
	backtrace.label = "interrupted at";
	return backtrace;
}

static struct address_name list_others(const struct clobber *clobber, uint32_t number)
{
	struct address_name list = { "" };

	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		if (clobber->changed >> i & 1 && i != number)
			name_append(&list, "%s %s",
				    list.text[0] ? "," : "also changed:", name_of(i).text);
	return list;
}

static void report(struct findings *findings, const struct clobber *clobber, uint32_t number)
{
	struct machine *machine = findings->machine;
	uint32_t handler = cpu_handler_address(machine->cpu, clobber->vector);
	uint32_t write = number < GPR_COUNT ? find_early_write(machine, handler, number) : 0;
	const struct address_name name = name_of(number);
	const struct address_name others = list_others(clobber, number);
	struct address_name what = { "" };
	const struct finding finding = {
		.kind = FINDING_REGISTER_CLOBBERED,
		.what = what.text,
		.object = name.text,
		.notes = others.text[0] ? others.text : NULL,
		.where = { .depth = 1,
			   .pcs = { inspect_linked_code(machine, write ? write : clobber->rfe)
					    .address } },
		.related = { interrupted_calls(machine, &clobber->before) },
	};

	name_append(&what,
		    "the %s handler %s, and the interrupted code goes on with %s changed from "
		    "0x%" PRIx64 " to 0x%" PRIx64,
		    inspect_vector_name(clobber->vector),
		    write ? "overwrites a register that it has not saved" : "returns", name.text,
		    value_of(&clobber->before, number), value_of(&clobber->after, number));
	findings_report(findings, &finding);
}

static struct lost_mac *running_mac(struct register_check *check)
{
	return &check->running[cpu_core_number(check->findings->machine->cpu)];
}

static void set_stepping(struct register_check *check)
{
	struct cpu *cpu = check->findings->machine->cpu;
	bool is_any_lost = false;

	for (uint32_t core = 0; core < cpu_core_count(cpu); core++)
		is_any_lost |= check->running[core].is_lost;
	check->observer.steps = steps_from_next(cpu);
	if (is_any_lost)
		cpu_observe(cpu, &check->observer);
	else
		cpu_unobserve(cpu, &check->observer);
}

void registers_compare(struct register_check *check, struct clobber *clobber)
{
	uint64_t *reported = &check->reported[clobber->vector / VECTOR_RESET];
	uint64_t allowed =
		FREE_STEPS + cpu_instructions(check->findings->machine->cpu) / STEPPED_SHARE;

	clobber->changed = registers_changed(&clobber->before, &clobber->after);
	for (uint32_t i = REGISTER_F; i < REGISTER_MAC; i++)
		if (value_of(&clobber->before, i) != value_of(&clobber->after, i))
			clobber->changed |= (uint64_t)1 << i;
	for (uint64_t left = clobber->changed & ~*reported; left; left &= left - 1)
		report(check->findings, clobber, log2_u64(left & -left));
	*reported |= clobber->changed;
	if (clobber->before.mac == clobber->after.mac || *reported >> REGISTER_MAC & 1 ||
	    running_mac(check)->is_lost || check->steps > allowed)
		return;
	*running_mac(check) = (struct lost_mac){ true, MAC_STEPS, *clobber };
	set_stepping(check);
}

void registers_suspend(struct register_check *check, struct lost_mac *mac)
{
	mac->is_lost = false;
	if (!running_mac(check)->is_lost)
		return;
	*mac = *running_mac(check);
	running_mac(check)->is_lost = false;
	set_stepping(check);
}

void registers_resume(struct register_check *check, const struct lost_mac *mac)
{
	if (!mac->is_lost && !running_mac(check)->is_lost)
		return;
	*running_mac(check) = *mac;
	set_stepping(check);
}

enum mac_use { MAC_UNUSED, MAC_NEEDED, MAC_GIVEN_UP };

/* A read of a MAC that was empty may only be meant to clear it. */
static enum mac_use mac_use_of(const struct step_report *step, bool was_empty)
{
	const struct insn *insn = &step->insn;
	const struct insn_info *info = insn_info(insn);
	bool names_mac = step->address == SPR_MACLO || step->address == SPR_MACHI;
	bool switches_stack = word_sets_sp(insn->word) && insn->a != FRAME_POINTER;

	if (insn->opcode == OP_macrc || (insn->opcode == OP_mfspr && names_mac))
		return was_empty ? MAC_GIVEN_UP : MAC_NEEDED;
	if (info->opclass == OPCLASS_MAC)
		return info->variant == MAC_SET || info->variant == MAC_SETU ? MAC_GIVEN_UP
									     : MAC_NEEDED;
	return (insn->opcode == OP_mtspr && names_mac) || switches_stack ? MAC_GIVEN_UP
									 : MAC_UNUSED;
}

static void on_step(void *self, const struct cpu_event *event)
{
	struct register_check *check = self;
	struct lost_mac *mac = running_mac(check);
	enum mac_use use = event->step->exception
				   ? MAC_GIVEN_UP
				   : mac_use_of(event->step, mac->clobber.before.mac == 0);

	check->steps++;
	if (!mac->is_lost || (use == MAC_UNUSED && --mac->steps_left))
		return;
	if (use == MAC_NEEDED) {
		check->reported[mac->clobber.vector / VECTOR_RESET] |= (uint64_t)1 << REGISTER_MAC;
		report(check->findings, &mac->clobber, REGISTER_MAC);
	}
	mac->is_lost = false;
	set_stepping(check);
}

void registers_start(struct register_check *check, struct findings *findings)
{
	*check = (struct register_check){ findings, .observer = { on_step, check,
								  .events = CPU_EVENT_STEP } };
}

void registers_stop(struct register_check *check)
{
	cpu_unobserve(check->findings->machine->cpu, &check->observer);
}
