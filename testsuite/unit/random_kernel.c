/*
 * Handlers that keep a random program going: they refill TLBs, step over what faulted, and
 * start it afresh when it is lost. They work with or without delay slots.
 */
#include "cpu/isa/fpu.h"
#include "cpu/isa/spr.h"
#include "support/trace/trace.h"
#include "testsuite/unit/guest_writer.h"
#include "testsuite/unit/random_scenario.h"

enum { RESTART = 0xf00, RIGHTS_PER_MMU = 64 };
enum { TLB_MATCH = 0x200, TLB_TRANSLATE_BIT = 0x80, PTE_LAST = 0x200 };
enum { TICK_ONE_SHOT = 0xa000, TICK_RESTART = 0x6000 }; /* TTMR's high half, interrupting */

struct kernel {
	struct guest_writer out;
	const struct scenario *scenario;
	struct seeded random;
	uint32_t trail, t, u; /* the registers that handlers borrow */
};

static void set_spr(struct kernel *k, uint32_t spr, uint32_t value)
{
	put_constant(&k->out, k->t, value);
	put_store(&k->out, OP_mtspr, 0, k->t, spr);
}

static void get_spr(struct kernel *k, uint32_t reg, uint32_t spr)
{
	put_immediate(&k->out, OP_mfspr, reg, 0, spr);
}

static void enter(struct kernel *k, enum vector vector)
{
	static const uint32_t observed[] = { SPR_EPCR, SPR_EEAR, SPR_ESR, SPR_SR, SPR_FPCSR };

	k->out.at = vector;
	put_immediate(&k->out, OP_movhi, 0, 0, 0);
	put_store(&k->out, OP_sw, 0, k->trail, SAVED_REGISTERS);
	put_store(&k->out, OP_sw, 0, k->t, SAVED_REGISTERS + 4);
	put_store(&k->out, OP_sw, 0, k->u, SAVED_REGISTERS + 8);
	put_immediate(&k->out, OP_lwz, k->trail, 0, HANDLER_TRAIL);
	for (size_t i = 0; i < ARRAY_LENGTH(observed); i++) {
		get_spr(k, k->t, observed[i]);
		put_insn(&k->out, OP_add, k->trail, k->trail, k->t, 0);
	}
	put_immediate(&k->out, OP_rori, k->trail, k->trail, 7);
	put_store(&k->out, OP_sw, 0, k->trail, HANDLER_TRAIL);
}

static void leave(struct kernel *k)
{
	put_immediate(&k->out, OP_lwz, k->trail, 0, SAVED_REGISTERS);
	put_immediate(&k->out, OP_lwz, k->t, 0, SAVED_REGISTERS + 4);
	put_immediate(&k->out, OP_lwz, k->u, 0, SAVED_REGISTERS + 8);
	put_immediate(&k->out, OP_rfe, 0, 0, 0);
}

static void restart_if_flag(struct kernel *k)
{
	put_jump(&k->out, OP_bf, RESTART);
	put_nop(&k->out, 0);
}

/* Adds `step` to EPCR, or 8 if the exception came from a delay slot. */
static void step_over(struct kernel *k, uint32_t step)
{
	get_spr(k, k->t, SPR_SR);
	put_immediate(&k->out, OP_andi, k->t, k->t, SR_DSX);
	put_immediate(&k->out, OP_srli, k->t, k->t, step ? 11 : 10);
	get_spr(k, k->u, SPR_EPCR);
	put_insn(&k->out, OP_add, k->u, k->u, k->t, 0);
	put_immediate(&k->out, OP_addi, k->u, k->u, step);
	put_store(&k->out, OP_mtspr, 0, k->u, SPR_EPCR);
	leave(k);
}

/* A program that keeps faulting is probably lost, so one fault in 16 restarts it. */
static void handle_bad_address(struct kernel *k, enum vector vector)
{
	enter(k, vector);
	get_spr(k, k->t, SPR_EEAR);
	get_spr(k, k->u, SPR_EPCR);
	put_insn(&k->out, OP_sfeq, 0, k->t, k->u, 0);
	restart_if_flag(k);
	put_immediate(&k->out, OP_andi, k->t, k->trail, 0xf0);
	put_immediate(&k->out, OP_sfeqi, 0, k->t, 0);
	restart_if_flag(k);
	step_over(k, 4);
}

static uint32_t rights_table(enum spr_group group)
{
	return PAGE_RIGHTS + (group - GROUP_DMMU) * 4 * RIGHTS_PER_MMU;
}

static void handle_miss(struct kernel *k, enum vector vector, enum spr_group group,
			const struct mmu_config *mmu)
{
	struct guest_writer *out = &k->out;
	uint32_t entry = k->trail;
	/* Where it can, the instruction names the first register, as in Linux's handlers. */
	uint32_t first = group << SPR_GROUP_SHIFT | (mmu->ways <= 2 ? TLB_MATCH : 0);

	enter(k, vector);
	get_spr(k, k->t, SPR_EEAR);
	put_immediate(out, OP_srli, k->t, k->t, PAGE_BITS);
	put_immediate(out, OP_andi, k->u, k->t, mmu->sets - 1);
	put_immediate(out, OP_andi, entry, k->trail, (mmu->ways - 1) << 8);
	put_insn(out, OP_or, entry, entry, k->u, 0);
	put_immediate(out, OP_addi, entry, entry, TLB_MATCH);
	put_immediate(out, OP_slli, k->t, k->t, PAGE_BITS);
	put_immediate(out, OP_ori, k->u, k->t, 1);
	put_store(out, OP_mtspr, entry, k->u, first);
	put_constant(out, k->u, ~(uint32_t)ALIAS_BIT);
	put_insn(out, OP_and, k->t, k->t, k->u, 0);
	put_immediate(out, OP_srli, k->u, k->t, PAGE_BITS - 2);
	put_immediate(out, OP_andi, k->u, k->u, 4 * (RIGHTS_PER_MMU - 1));
	put_immediate(out, OP_lwz, k->u, k->u, rights_table(group));
	put_insn(out, OP_xor, k->t, k->t, k->u, 0);
	put_store(out, OP_mtspr, entry, k->t, first | TLB_TRANSLATE_BIT);
	leave(k);
}

static void count_interrupt(struct kernel *k)
{
	put_immediate(&k->out, OP_lwz, k->t, 0, INTERRUPT_COUNT);
	put_immediate(&k->out, OP_addi, k->t, k->t, 1);
	put_store(&k->out, OP_sw, 0, k->t, INTERRUPT_COUNT);
}

static void handle_tick(struct kernel *k)
{
	enter(k, VECTOR_TICK);
	count_interrupt(k);
	put_immediate(&k->out, OP_andi, k->t, k->trail, k->scenario->tick_mask);
	put_immediate(&k->out, OP_movhi, k->u, 0, k->scenario->tick_mask ? TICK_RESTART : 0);
	put_insn(&k->out, OP_or, k->t, k->t, k->u, 0);
	put_store(&k->out, OP_mtspr, 0, 0, SPR_TTCR);
	put_store(&k->out, OP_mtspr, 0, k->t, SPR_TTMR);
	leave(k);
}

/* Every other one restarts the program, which ends loops that would never end. */
static void handle_interrupt(struct kernel *k)
{
	enter(k, VECTOR_INTERRUPT);
	count_interrupt(k);
	put_constant(&k->out, k->u, k->scenario->parts[PART_DEVICE].base);
	put_store(&k->out, OP_sw, k->u, k->t, DEVICE_ACKNOWLEDGE);
	put_immediate(&k->out, OP_sfltsi, 0, k->trail, 0);
	restart_if_flag(k);
	leave(k);
}

static void handle_system_call(struct kernel *k)
{
	enter(k, VECTOR_SYSCALL);
	get_spr(k, k->t, SPR_ESR);
	put_immediate(&k->out, OP_ori, k->t, k->t, SR_SM);
	put_store(&k->out, OP_mtspr, 0, k->t, SPR_ESR);
	step_over(k, 0);
}

static void write_restart(struct kernel *k)
{
	k->out.at = RESTART;
	put_immediate(&k->out, OP_andi, k->t, k->trail, 4 * (ENTRY_COUNT - 1));
	put_immediate(&k->out, OP_lwz, k->t, k->t, ENTRY_TABLE);
	put_store(&k->out, OP_mtspr, 0, k->t, SPR_EPCR);
	set_spr(k, SPR_ESR, k->scenario->sr);
	leave(k);
}

static void write_reset(struct kernel *k)
{
	const struct scenario *scenario = k->scenario;

	k->out.at = VECTOR_RESET;
	set_spr(k, GROUP_DMMU << SPR_GROUP_SHIFT, PAGE_DIRECTORY);
	set_spr(k, GROUP_IMMU << SPR_GROUP_SHIFT, PAGE_DIRECTORY);
	set_spr(k, SPR_AECR, seeded_word(&k->random));
	if (seeded_one_in(&k->random, 5))
		set_spr(k, SPR_FPCSR,
			seeded_word(&k->random) & (scenario->calm ? FPCSR_RM : 0xfff));
	if (scenario->calm_tick)
		set_spr(k, SPR_TTMR, (uint32_t)TICK_ONE_SHOT << 16 | scenario->calm_tick);
	else if (scenario->tick_mask)
		set_spr(k, SPR_TTMR, TICK_RESTART << 16 | scenario->tick_mask);
	put_immediate(&k->out, OP_movhi, k->trail, 0, 0);
	put_jump(&k->out, OP_j, RESTART);
	put_nop(&k->out, 0);
}

/* All of these bits; or, in a program that has denials, now and then only some. */
static uint32_t rights(struct kernel *k, bool denials, uint32_t all)
{
	if (denials && seeded_one_in(&k->random, 6))
		all &= seeded_word(&k->random);
	return all | (seeded_one_in(&k->random, 5) ? CACHE_INHIBIT : 0);
}

/* The two pages of low data change places, so a forgotten translation shows. */
static uint32_t displacement(uint32_t page)
{
	return page == 6 || page == 7 ? PAGE_BYTES : 0;
}

static void write_translations(struct kernel *k)
{
	enum { DATA_RIGHTS = 0x3c0, CODE_RIGHTS = 0xc0, PTE_RIGHTS = 0x5c0 };
	bool denials = !k->scenario->calm && seeded_one_in(&k->random, 2);
	struct guest_writer *out = &k->out;

	out->at = PAGE_RIGHTS;
	for (uint32_t page = 0; page < RIGHTS_PER_MMU; page++)
		put_word(out, displacement(page) | rights(k, denials, DATA_RIGHTS));
	for (uint32_t page = 0; page < RIGHTS_PER_MMU; page++)
		put_word(out, rights(k, denials && page > 3, CODE_RIGHTS));
	out->at = PAGE_TABLE;
	for (uint32_t page = 0; page < 512; page++)
		put_word(out, (page * PAGE_BYTES ^ displacement(page)) |
				      rights(k, denials && page > 3, PTE_RIGHTS));
	out->at = PAGE_DIRECTORY;
	for (uint32_t top = 0; top < 1U << 8; top++) {
		uint32_t physical = top << 24 & ~ALIAS_BIT;

		put_word(out, physical ? physical | PTE_LAST | PTE_RIGHTS : PAGE_TABLE);
	}
}

void random_kernel(const struct scenario *scenario, struct bus *bus)
{
	static const enum vector skipped[] = { VECTOR_DATA_PAGE_FAULT, VECTOR_ILLEGAL, VECTOR_RANGE,
					       VECTOR_TRAP };
	struct kernel k = { .out = { .bus = bus },
			    .scenario = scenario,
			    .random = { ~scenario->seed } };

	k.trail = 1 + seeded_below(&k.random, 10);
	k.t = k.trail + 1 + seeded_below(&k.random, 10);
	k.u = k.t + 1 + seeded_below(&k.random, 10);
	write_reset(&k);
	write_restart(&k);
	write_translations(&k);
	for (size_t i = 0; i < ARRAY_LENGTH(skipped); i++) {
		enter(&k, skipped[i]);
		step_over(&k, 4);
	}
	enter(&k, VECTOR_FLOATING_POINT);
	step_over(&k, 0);
	handle_bad_address(&k, VECTOR_BUS_ERROR);
	handle_bad_address(&k, VECTOR_ALIGNMENT);
	handle_bad_address(&k, VECTOR_INSN_PAGE_FAULT);
	handle_miss(&k, VECTOR_DTLB_MISS, GROUP_DMMU, &scenario->config.dmmu);
	handle_miss(&k, VECTOR_ITLB_MISS, GROUP_IMMU, &scenario->config.immu);
	handle_system_call(&k);
	handle_tick(&k);
	handle_interrupt(&k);
}
