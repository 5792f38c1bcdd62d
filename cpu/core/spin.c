#include "cpu/core/spin.h"

#include <string.h>

#include "cpu/core/access.h"
#include "cpu/core/compute.h"
#include "support/base/digest.h"

/* What the instructions of a spin may change, besides the PC and memory. */
struct lap_state {
	uint32_t gpr[GPR_COUNT];
	uint32_t target, reservation;
	bool flag, carry, overflow, in_slot;
};

/* The lap runs on the core's own registers, which are put back afterwards. Stores go here. */
struct lap {
	struct cpu *cpu;
	struct spin *spin;
	uint32_t values[SPIN_MAX_WORDS];
	uint32_t pc, target, reservation;
	bool in_slot;
};

/* The word's index in the spin, or SPIN_MAX_WORDS if the access is not a plain one. */
static uint32_t find_word(struct lap *lap, uint32_t address, bool is_store)
{
	const struct cpu *cpu = lap->cpu;
	const bool is_mapped = cpu->flags & BLOCK_DMMU;
	const uint32_t mapping = is_mapped ? cpu->dmmu.soft[address >> PAGE_BITS] : 0;
	const uint32_t physical = mapped_address(mapping, address) & ~3U;
	struct spin *spin = lap->spin;
	uint32_t index = 0;

	if ((is_mapped && !(mapping & data_permission(cpu->flags & BLOCK_SUPERVISOR, is_store))) ||
	    !(bus_range_bits(cpu->bus, physical, 4) & (is_store ? GRANULE_WRITE : GRANULE_READ)))
		return SPIN_MAX_WORDS;
	while (index < spin->word_count && spin->words[index].physical_address != physical)
		index++;
	if (index == spin->word_count && index < SPIN_MAX_WORDS) {
		lap->values[index] = bus_peek(cpu->bus, physical, WIDTH_32);
		spin->words[spin->word_count++] =
			(struct spin_word){ address & ~3U, physical, .value = lap->values[index] };
	}
	return index;
}

static bool run_access(struct lap *lap, const struct insn *insn)
{
	struct cpu *cpu = lap->cpu;
	const uint32_t address = cpu->gpr[insn->a] + insn->immediate;
	const enum width width = datum_width(insn_datum(insn));
	const bool is_store = insn_access(insn) & ACCESS_WRITE;
	const uint32_t index = address % width ? SPIN_MAX_WORDS : find_word(lap, address, is_store);
	const uint32_t shift = 8 * (4 - width - address % 4);
	struct spin_word *word = &lap->spin->words[index];

	if (index == SPIN_MAX_WORDS)
		return false;
	if (!is_store) {
		cpu->gpr[insn->d] = alu_extend(insn_datum(insn), lap->values[index] >> shift);
		word->is_read = true;
		word->is_reserved |= insn->opcode == OP_lwa;
		if (insn->opcode == OP_lwa)
			lap->reservation = word->physical_address;
		return true;
	}
	if (insn->opcode == OP_swa)
		cpu->flag = lap->reservation == word->physical_address;
	if (insn->opcode == OP_swa || lap->reservation == word->physical_address)
		lap->reservation = NO_RESERVATION;
	if (insn->opcode == OP_swa && !cpu->flag)
		return true;
	lap->values[index] = (lap->values[index] & ~(width_mask(width) << shift)) |
			     (cpu->gpr[insn->b] & width_mask(width)) << shift;
	lap->spin->stores = true;
	word->changes |= lap->values[index] != word->value;
	return true;
}

static bool run_system(struct cpu *cpu, const struct insn *insn, enum system op)
{
	const uint32_t number = cpu->gpr[insn->a] | insn->immediate;

	if (op != SYSTEM_FROM_SPR)
		return op == SYSTEM_SYNC || (op == SYSTEM_NOP && !insn->immediate);
	if ((number != SPR_COREID && number != SPR_NUMCORES) || !spr_may_read(cpu, number))
		return false;
	cpu->gpr[insn->d] = cpu_spr(cpu, number);
	return true;
}

static uint32_t run_jump(struct lap *lap, const struct insn *insn, const struct insn_info *info)
{
	struct cpu *cpu = lap->cpu;
	const uint32_t target =
		info->format & OPERAND_B ? cpu->gpr[insn->b] : lap->pc + insn->immediate;

	if (info->opclass == OPCLASS_BRANCH && cpu->flag != (info->variant == BRANCH_SET))
		return after_jump(cpu->flags, lap->pc);
	if (info->opclass == OPCLASS_JUMP && info->variant == JUMP_LINK)
		cpu->gpr[LINK_REGISTER] = after_jump(cpu->flags, lap->pc);
	return target;
}

static bool run_other(struct lap *lap, const struct insn *insn, const struct insn_info *info)
{
	if (info->opclass == OPCLASS_SYSTEM)
		return run_system(lap->cpu, insn, info->variant);
	if (!is_computation(info->opclass))
		return run_access(lap, insn);
	return info->opclass != OPCLASS_MAC && !is_float(info->opclass) &&
	       !(compute_any(lap->cpu, insn, lap->pc) && lap->cpu->sr & SR_OVE);
}

static bool step(struct lap *lap)
{
	struct cpu *cpu = lap->cpu;
	const uint32_t next = lap->in_slot ? lap->target : lap->pc + 4;
	const struct insn *insn = NULL;
	uint32_t mapping;

	if (fetch_is_direct(cpu, lap->pc, &mapping))
		insn = code_at(cpu, &cpu->code, mapped_address(mapping, lap->pc));
	if (!insn || (insn_is_jump(insn) && lap->in_slot))
		return false;
	if (insn_is_jump(insn))
		lap->target = run_jump(lap, insn, insn_info(insn));
	else if (!run_other(lap, insn, insn_info(insn)))
		return false;
	lap->in_slot = insn_is_jump(insn) && !(cpu->flags & BLOCK_NO_DELAY_SLOT);
	lap->pc = insn_is_jump(insn) && !lap->in_slot ? lap->target : next;
	return true;
}

static bool memory_is_as_it_was(const struct lap *lap)
{
	for (uint32_t i = 0; i < lap->spin->word_count; i++)
		if (lap->values[i] != lap->spin->words[i].value)
			return false;
	return true;
}

static void note_state(const struct lap *lap, struct lap_state *state)
{
	const struct cpu *cpu = lap->cpu;

	memcpy(state->gpr, cpu->gpr, sizeof(state->gpr));
	state->flag = cpu->flag;
	state->carry = cpu->carry;
	state->overflow = cpu->overflow;
	state->in_slot = lap->in_slot;
	state->target = lap->target;
	state->reservation = lap->reservation;
}

static bool is_in_state(const struct lap *lap, const struct lap_state *state)
{
	const struct cpu *cpu = lap->cpu;

	return lap->in_slot == state->in_slot && (!lap->in_slot || lap->target == state->target) &&
	       cpu->flag == state->flag && cpu->carry == state->carry &&
	       cpu->overflow == state->overflow && lap->reservation == state->reservation &&
	       memcmp(cpu->gpr, state->gpr, sizeof(cpu->gpr)) == 0;
}

/*
 * A lap may pass its start several times, if that is in a function or an inner loop. A cycle that
 * the present state only leads to is found by Brent's method.
 */
static bool find_spin(struct cpu *cpu, uint32_t most_steps, bool first_laps_may_differ,
		      struct spin *spin)
{
	struct lap lap = { cpu,
			   spin,
			   .pc = cpu->pc,
			   .target = cpu->jump_target,
			   .reservation = cpu->reservation,
			   .in_slot = cpu->in_delay_slot };
	struct lap_state present, later;
	uint32_t passes = 0;
	bool found = false;

	note_state(&lap, &present);
	spin->word_count = spin->steps = 0;
	spin->stores = false;
	for (; spin->steps < most_steps && !found && step(&lap); spin->steps++) {
		if (lap.pc != cpu->pc || !memory_is_as_it_was(&lap))
			continue;
		found = is_in_state(&lap, &present) || (passes && is_in_state(&lap, &later));
		if (first_laps_may_differ && is_power_of_two(++passes))
			note_state(&lap, &later);
	}
	memcpy(cpu->gpr, present.gpr, sizeof(present.gpr));
	cpu->flag = present.flag;
	cpu->carry = present.carry;
	cpu->overflow = present.overflow;
	return found;
}

bool cpu_find_spin(struct cpu *cpu, uint32_t most_steps, struct spin *spin)
{
	return find_spin(cpu, most_steps, false, spin);
}

bool cpu_find_disturbed_spin(struct cpu *cpu, uint32_t most_steps, struct spin *spin)
{
	return find_spin(cpu, most_steps, true, spin);
}

uint64_t spin_digest(const struct spin *spin)
{
	uint64_t digest = 0;

	for (uint32_t i = 0; i < spin->word_count; i++) {
		uint8_t bytes[8];

		store_be32(bytes, spin->words[i].physical_address);
		store_be32(bytes + 4, spin->words[i].value);
		digest = digest_bytes(digest, bytes, sizeof(bytes));
	}
	return digest | 1;
}

bool spins_interfere(const struct spin *a, const struct spin *b)
{
	for (const struct spin_word *x = a->words; x < a->words + a->word_count; x++)
		for (const struct spin_word *y = b->words; y < b->words + b->word_count; y++)
			if (x->physical_address == y->physical_address &&
			    (x->changes || y->changes))
				return true;
	return false;
}
