/* The pieces of a random program that a translator finds hard. */
#include "cpu/isa/fpu.h"
#include "cpu/isa/spr.h"
#include "testsuite/unit/random_author.h"

enum {
	DTLB_MATCH = 0x0a00,
	DTLB_TRANSLATE = 0x0a80,
	DTLB_INVALIDATE = 0x0802,
	ITLB_MATCH = 0x1200,
	ITLB_TRANSLATE = 0x1280,
	ITLB_INVALIDATE = 0x1002,
};

enum { NOWHERE = 0x40000000 };

static bool translates_code(const struct author *a)
{
	return a->scenario->sr & SR_IME && a->scenario->config.immu.enabled;
}

/* Sometimes part of the number is in a register, where it is not known in advance. */
static void move_spr(struct author *a, enum opcode move, uint32_t number, uint32_t reg)
{
	uint32_t base = one_in(a, 4) ? any_destination(a) : 0;

	if (base == reg)
		base = 0;
	if (base) {
		put_constant(&a->out, base, number);
		number &= one_in(a, 2) ? 0 : seeded_word(&a->random);
	}
	put_insn(&a->out, move, reg, base, reg, number);
}

static void set_spr(struct author *a, uint32_t number, uint32_t value)
{
	uint32_t reg = any_destination(a);

	put_constant(&a->out, reg, value);
	move_spr(a, OP_mtspr, number, reg);
}

void write_fault(struct author *a)
{
	static const uint32_t words[] = {
		0x20000001, /* l.sys */
		0x21000001, /* l.trap */
		0x70000000, /* l.cust1 */
		0x48004800, /* l.jalr r9 */
		0x84000001, /* l.lwz r0,1(r0) */
		0xd7e007fc, /* l.sw -4(r0),r0 */
	};

	put_word(&a->out, SEEDED_PICK(&a->random, words));
}

void write_hook(struct author *a)
{
	static const enum opcode barriers[] = { OP_msync, OP_psync, OP_csync };

	if (one_in(a, 3))
		put_immediate(&a->out, SEEDED_PICK(&a->random, barriers), 0, 0, 0);
	else
		put_nop(&a->out, HOOK_OBSERVE + below(a, 3));
}

void write_spr_read(struct author *a)
{
	static const uint32_t numbers[] = {
		SPR_SR,	   SPR_SR,     SPR_SR,	       SPR_SR,	  SPR_FPCSR,	SPR_FPCSR,
		SPR_FPCSR, SPR_TTCR,   SPR_TTCR,       SPR_TTMR,  SPR_NPC,	SPR_PPC,
		SPR_EPCR,  SPR_EEAR,   SPR_ESR,	       SPR_AESR,  SPR_MACLO,	SPR_MACHI,
		SPR_PICSR, SPR_PICMR,  SPR_UPR,	       SPR_PCCR0, SPR_NUMCORES, SPR_CPUCFGR,
		0x7fff,	   DTLB_MATCH, ITLB_MATCH + 1,
	};
	uint32_t number = one_in(a, 8) ? SPR_GPR0 + below(a, 96) : SEEDED_PICK(&a->random, numbers);
	uint32_t reg = any_destination(a);

	move_spr(a, OP_mfspr, number, reg);
	a->last_written = reg;
	write_keep(a);
}

void write_spr_write(struct author *a)
{
	static const uint32_t harmless[] = {
		SPR_MACLO, SPR_MACHI, SPR_EPCR,	 SPR_EEAR,  SPR_ESR, SPR_AECR,
		SPR_AESR,  SPR_PICMR, SPR_PICSR, SPR_PCCR0, SPR_UPR, 0x7fff,
	};
	static const uint32_t blocks[] = { SPR_DCBIR, SPR_DCBFR, SPR_DCBPR, SPR_DCBWR };
	uint32_t bits = seeded_word(&a->random);
	uint32_t source = any_source(a);

	switch (below(a, 8)) {
	case 0:
		set_spr(a, SPR_FPCSR, one_in(a, 4) ? bits : bits & FPCSR_FLAGS);
		break;
	case 1:
		set_spr(a, SPR_FPCSR, bits & FPCSR_RM);
		break;
	case 2:
		source = any_pointer(a);
		move_spr(a, OP_mtspr, SEEDED_PICK(&a->random, blocks), source);
		break;
	case 3:
		set_spr(a, bits & 3 ? SPR_ICBIR : SPR_ICBPR, a->out.at + (bits & 0x3c));
		break;
	case 4:
		move_spr(a, OP_mtspr, SPR_GPR0 + bits % 3 * 32 + any_destination(a), source);
		break;
	case 5:
		set_spr(a, bits & 1 ? SPR_PCMR0 : SPR_TTCR, bits & 6 ? 0 : bits >> 16);
		break;
	default:
		move_spr(a, OP_mtspr, SEEDED_PICK(&a->random, harmless), source);
	}
}

void write_mode_change(struct author *a)
{
	static const uint32_t modes[] = {
		SR_F,	SR_CY,	SR_OV,	SR_OVE,		  SR_SM, SR_SM, SR_TEE, SR_DCE, SR_ICE,
		SR_DME, SR_IME, SR_DSX, SR_SUMRA | SR_SM,
	};
	uint32_t mode = SEEDED_PICK(&a->random, modes);
	uint32_t reg = any_destination(a);

	switch (below(a, 4)) {
	case 0:
		put_immediate(&a->out, OP_sys, 0, 0, 0);
		break;
	case 1:
		set_spr(a, SPR_SR, a->scenario->sr ^ mode);
		break;
	case 2:
		put_immediate(&a->out, OP_mfspr, reg, 0, SPR_SR);
		put_immediate(&a->out, OP_xori, reg, reg, mode);
		put_store(&a->out, OP_mtspr, 0, reg, SPR_SR);
		break;
	default:
		set_spr(a, SPR_ESR, a->scenario->sr ^ mode);
		put_constant(&a->out, reg, one_in(a, 16) ? NOWHERE : a->out.at + 5 * 4);
		put_store(&a->out, OP_mtspr, 0, reg, SPR_EPCR);
		put_immediate(&a->out, OP_rfe, 0, 0, 0);
		write_computation(a);
	}
}

static uint32_t set_of(const struct mmu_config *mmu, uint32_t address)
{
	return address >> PAGE_BITS & (mmu->sets - 1);
}

void map_data_page(struct author *a, uint32_t address, uint32_t attributes)
{
	uint32_t set = set_of(&a->scenario->config.dmmu, address);
	uint32_t page = address >> PAGE_BITS << PAGE_BITS;

	set_spr(a, DTLB_MATCH + set, page | 1);
	set_spr(a, DTLB_TRANSLATE + set, page | 0x3c0 | attributes);
}

void write_tlb_change(struct author *a)
{
	const struct cpu_config *config = &a->scenario->config;
	uint32_t page = 0xc000 + PAGE_BYTES * below(a, 2);
	uint32_t rights = one_in(a, 4) ? seeded_word(&a->random) & 0x3c2 : 0x3c0;

	switch (below(a, 5)) {
	case 0:
		move_spr(a, OP_mtspr, DTLB_INVALIDATE, any_pointer(a));
		break;
	case 1:
		set_spr(a, ITLB_INVALIDATE, one_in(a, 2) ? a->out.at : CODE_START);
		break;
	case 2:
		move_spr(a, OP_mtspr, ITLB_MATCH + set_of(&config->immu, a->out.at), 0);
		break;
	default:
		set_spr(a, DTLB_MATCH + set_of(&config->dmmu, page), page | 1);
		page ^= PAGE_BYTES * below(a, 2);
		set_spr(a, DTLB_TRANSLATE + set_of(&config->dmmu, page), page | rights);
	}
}

/* One call, to one address, reaches two routines in turn. */
void write_window_call(struct author *a)
{
	uint32_t set = set_of(&a->scenario->config.immu, CODE_WINDOW);
	uint32_t frames = one_in(a, 8) ? NOWHERE : a->scenario->parts[PART_SECOND].base;
	uint32_t rights = one_in(a, 3) ? 0x40 << below(a, 2) : 0xc0;
	uint32_t reg = 0;

	if (a->in_routine || !a->loop_depth || !translates_code(a))
		return;
	do
		reg = any_destination(a);
	while (reg == LINK_REGISTER);
	put_immediate(&a->out, OP_andi, reg, a->counters[0], 4);
	put_immediate(&a->out, OP_slli, reg, reg, PAGE_BITS - 2);
	put_constant(&a->out, LINK_REGISTER, frames | rights);
	put_insn(&a->out, OP_or, reg, reg, LINK_REGISTER, 0);
	put_store(&a->out, OP_mtspr, 0, reg, ITLB_TRANSLATE + set);
	set_spr(a, ITLB_MATCH + set, CODE_WINDOW | 1);
	/* The second call finds the page in the TLB, so it can be linked. */
	for (uint32_t calls = 1 + below(a, 2); calls; calls--) {
		put_constant(&a->out, reg, CODE_WINDOW + WINDOW_OFFSET);
		put_insn(&a->out, one_in(a, 2) ? OP_jal : OP_jalr, 0, 0, reg,
			 CODE_WINDOW + WINDOW_OFFSET - a->out.at);
		put_nop(&a->out, 0);
	}
}

static void write_jump_in_slot(struct author *a)
{
	static const enum opcode jumps[] = { OP_j, OP_bf, OP_bnf, OP_jal };
	uint32_t kinds = ARRAY_LENGTH(jumps) - a->in_routine;

	for (uint32_t i = 0; i < 2; i++) {
		enum opcode jump = jumps[below(a, kinds)];

		put_jump(&a->out, jump, a->out.at + 4 + 4 * below(a, 4));
	}
	for (uint32_t i = 0; i < 4; i++)
		write_slot(a);
}

/* Anything can stand in a slot, and a slot can be a target. */
static void write_odd_slot(struct author *a)
{
	enum opcode jump = one_in(a, 2) ? OP_j : OP_bf;
	uint32_t reg = any_destination(a);

	put_immediate(&a->out, OP_mfspr, reg, 0, SPR_SR);
	put_jump(&a->out, jump, a->out.at + 4 + 4 * below(a, 3));
	if (one_in(a, 3))
		write_hook(a);
	else if (one_in(a, 2))
		put_store(&a->out, OP_mtspr, 0, reg, one_in(a, 2) ? SPR_SR : SPR_MACLO);
	else
		put_immediate(&a->out, OP_mfspr, reg, 0, SPR_NPC + below(a, 3));
	write_computation(a);
}

void write_odd_jump(struct author *a)
{
	uint32_t reg = any_destination(a);
	uint32_t target = a->out.at + 4 * 4;

	if (one_in(a, 3)) {
		write_jump_in_slot(a);
	} else if (one_in(a, 2)) {
		write_odd_slot(a);
	} else {
		if (one_in(a, 4))
			target = one_in(a, 2) ? target + 2 : NOWHERE;
		else if (translates_code(a))
			target |= ALIAS_BIT;
		put_constant(&a->out, reg, target);
		put_insn(&a->out, one_in(a, 4) ? OP_mtspr : OP_jr, 0, 0, reg, SPR_NPC);
		write_slot(a);
	}
}

static void write_patchable(struct author *a)
{
	uint32_t reg = any_destination(a);

	if (a->patches.count < MAX_PATCHES)
		a->patches.addresses[a->patches.count++] = a->out.at;
	put_immediate(&a->out, OP_addi, reg, reg, 1);
}

/* The target is an earlier instruction, or one just ahead, or a word of data among them. */
void write_code_change(struct author *a)
{
	uint32_t value = one_in(a, 2) ? a->counters[0] : any_source(a);
	uint32_t base = any_destination(a);
	bool ahead = !a->patches.count || one_in(a, 2);
	uint32_t target =
		ahead ? a->out.at + 4 * 4 : a->patches.addresses[below(a, a->patches.count)];
	uint32_t shape = ahead ? below(a, 4) : 0;
	uint32_t offset = 2 + below(a, 2);

	put_constant(&a->out, base, target);
	if (shape == 1)
		put_jump(&a->out, OP_j, a->out.at + 8 + 4 * below(a, 2));
	put_store(&a->out, offset == 2 ? OP_sh : OP_sb, base, value, offset);
	if (shape == 2)
		put_jump(&a->out, OP_j, a->out.at + 8);
	else if (shape != 1)
		write_slot(a);
	write_patchable(a);
}

void write_atomic(struct author *a)
{
	uint32_t pointer = any_pointer(a);
	uint32_t value = any_source(a);

	put_immediate(&a->out, OP_lwa, any_destination(a), pointer, 0);
	if (one_in(a, 3))
		put_store(&a->out, OP_sb, pointer, value, below(a, 8) - 2);
	while (one_in(a, 2))
		write_slot(a);
	if (!one_in(a, 8))
		put_store(&a->out, OP_swa, pointer, value, one_in(a, 8) ? 4 : 0);
}

void write_nonzero_r0(struct author *a)
{
	uint32_t source = any_source(a);

	if (one_in(a, 4))
		put_immediate(&a->out, OP_lbz, 0, any_pointer(a), 0);
	else
		put_immediate(&a->out, one_in(a, 2) ? OP_andi : OP_addi, 0, source, 0x18);
	for (uint32_t left = below(a, 5); left; left--) {
		a->last_written = 0;
		write_slot(a);
	}
	if (!one_in(a, 4))
		put_immediate(&a->out, OP_movhi, 0, 0, 0);
}

/* Dozes, or waits for an interrupt in a loop that may also store what is there already. */
void write_idling(struct author *a)
{
	uint32_t before = any_destination(a);
	uint32_t now = any_destination(a);
	uint32_t start = a->out.at + 4;

	if (one_in(a, 3)) {
		set_spr(a, SPR_PMR, 0x10 << below(a, 2));
		return;
	}
	put_immediate(&a->out, OP_lwz, before, 0, INTERRUPT_COUNT);
	put_immediate(&a->out, OP_lwz, now, 0, INTERRUPT_COUNT);
	if (one_in(a, 2))
		put_store(&a->out, OP_sw, any_pointer(a), now, 0);
	put_insn(&a->out, OP_sfeq, 0, before, now, 0);
	put_jump(&a->out, OP_bf, start);
	put_nop(&a->out, 0);
}
