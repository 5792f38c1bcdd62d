/* Def-use and constant folding, against cpu_step on random words of every row. */
#include "cpu/core/internal.h"
#include "cpu/core/step.h"
#include "cpu/isa/fold.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { TRIALS = 200, RAM_SIZE = 0x20000, PC = 0x14000, REGISTERS = FLAG_REGISTER + 1 };

struct rig {
	struct bus bus;
	struct clock clock;
	struct cpu *cpu;
	struct seeded random;
};

struct state {
	uint32_t registers[REGISTERS];
	uint32_t pc, jump_target, epcr, stored;
	uint32_t mac_low, mac_high;
};

static int open_rig(void **state)
{
	struct rig *rig = calloc(1, sizeof(*rig));
	struct cpu_config config = { .sr = SR_SM,
				     .single_precision = true,
				     .double_precision = true };
	struct error err;

	*state = rig;
	assert_non_null(rig);
	clock_init(&rig->clock);
	assert_true(bus_attach(
		&rig->bus, &(struct region){ .name = "RAM", .kind = REGION_RAM, .size = RAM_SIZE },
		&err));
	assert_true(bus_open(&rig->bus, &err));
	rig->cpu = cpu_create(&config,
			      &(struct cpu_wiring){ .bus = &rig->bus, .clock = &rig->clock }, &err);
	assert_non_null(rig->cpu);
	return 0;
}

static int close_rig(void **state)
{
	struct rig *rig = *state;

	cpu_destroy(rig->cpu);
	bus_close(&rig->bus);
	free(rig);
	return 0;
}

/* Often a valid address, so that loads, stores and jumps complete. */
static uint32_t random_value(struct rig *rig, uint32_t number)
{
	uint32_t value = seeded_word(&rig->random);

	if (number == FLAG_REGISTER)
		return value & 1;
	return seeded_one_in(&rig->random, 2) ? value : 0x8000 + value % 4 * 4;
}

static struct state random_state(struct rig *rig)
{
	struct state state = { 0 };

	for (uint32_t i = 0; i < REGISTERS; i++)
		state.registers[i] = random_value(rig, i);
	return state;
}

static struct insn random_insn(struct rig *rig, enum opcode row)
{
	return decode(insn_table[row].match | (seeded_word(&rig->random) & ~insn_table[row].mask));
}

static struct state step(struct rig *rig, const struct insn *insn, const struct state *before)
{
	struct cpu *cpu = rig->cpu;
	uint32_t address = (before->registers[insn->a] + insn->immediate) % RAM_SIZE & ~3U;
	struct state after = { 0 };

	bus_write(&rig->bus, address, WIDTH_32, address * 0x9e3779b9);
	bus_write(&rig->bus, PC, WIDTH_32, insn->word);
	sr_write(cpu, SR_SM | (before->registers[FLAG_REGISTER] ? SR_F : 0));
	spr_write(cpu, SPR_ESR, SR_SM);
	spr_write(cpu, SPR_EPCR, 0);
	memcpy(cpu->gpr, before->registers, GPR_COUNT * sizeof(uint32_t));
	cpu->pc = PC;
	cpu->in_delay_slot = false;
	cpu->jump_target = 0;
	cpu->mac = 0;
	cpu_step(cpu);
	memcpy(after.registers, cpu->gpr, GPR_COUNT * sizeof(uint32_t));
	after.registers[FLAG_REGISTER] = cpu->flag;
	after.pc = cpu->pc;
	after.jump_target = cpu->jump_target;
	after.epcr = cpu_spr(cpu, SPR_EPCR);
	after.stored = insn_access(insn) ? bus_peek(&rig->bus, address, WIDTH_32) : 0;
	after.mac_low = (uint32_t)cpu->mac;
	after.mac_high = (uint32_t)(cpu->mac >> 32);
	return after;
}

/* l.mfspr and l.mtspr reach the GPRs as SPRs too, which def-use leaves out. */
static bool names_a_gpr_as_spr(const struct insn *insn, const struct state *state)
{
	uint32_t number = (state->registers[insn->a] | insn->immediate) & SPR_NUMBER_MASK;

	return (insn->opcode == OP_mfspr || insn->opcode == OP_mtspr) &&
	       number - SPR_GPR0 < GPR_COUNT;
}

static void only_the_registers_of_insn_writes_change(void **state)
{
	struct rig *rig = *state;

	for (uint32_t i = 0; i < OP_illegal * TRIALS; i++) {
		struct insn insn = random_insn(rig, i / TRIALS);
		struct state before = random_state(rig), after = step(rig, &insn, &before);

		for (uint32_t r = 0; r < REGISTERS && !names_a_gpr_as_spr(&insn, &before); r++)
			if (before.registers[r] != after.registers[r] &&
			    !(insn_writes(&insn) >> r & 1))
				fail_msg("0x%08x wrote register %u", insn.word, r);
	}
}

static void only_the_registers_of_insn_reads_matter(void **state)
{
	struct rig *rig = *state;

	for (uint32_t i = 0; i < OP_illegal * TRIALS; i++) {
		struct insn insn = random_insn(rig, i / TRIALS);
		struct state before[2] = { random_state(rig), random_state(rig) }, after[2];

		for (uint32_t r = 0; r < REGISTERS; r++)
			if (insn_reads(&insn) >> r & 1)
				before[1].registers[r] = before[0].registers[r];
		after[0] = step(rig, &insn, &before[0]);
		after[1] = step(rig, &insn, &before[1]);
		for (uint32_t r = 0; r < REGISTERS; r++)
			if (after[0].registers[r] == before[0].registers[r] &&
			    after[1].registers[r] == before[1].registers[r])
				after[0].registers[r] = after[1].registers[r];
		if (!names_a_gpr_as_spr(&insn, &before[0]) &&
		    memcmp(&after[0], &after[1], sizeof(*after)) != 0)
			fail_msg("0x%08x read more than it is said to", insn.word);
	}
}

static void register_sets_hold_no_more_than_is_used(void **state)
{
	static const struct {
		uint32_t word;
		uint64_t reads, writes;
	} rows[] = {
		{ 0x9c640001, 1 << 4, 1 << 3 },			    /* l.addi r3,r4,1 */
		{ 0x18600001, 0, 1 << 3 },			    /* l.movhi r3,1 */
		{ 0xd4011800, 1 << 1 | 1 << 3, 0 },		    /* l.sw 0(r1),r3 */
		{ 0xe4032000, 1 << 3 | 1 << 4, FLAG_BIT },	    /* l.sfeq r3,r4 */
		{ 0xe064280e, 1 << 4 | 1 << 5 | FLAG_BIT, 1 << 3 }, /* l.cmov r3,r4,r5 */
		{ 0x10000002, FLAG_BIT, 0 },			    /* l.bf */
		{ 0x48001800, 1 << 3, 1 << LINK_REGISTER },	    /* l.jalr r3 */
		{ 0xc8653817, 0x1f8, 0x18 }, /* lf.madd.d r3,r4,r5,r6,r7,r8 */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
		struct insn insn = decode(rows[i].word);

		assert_int_equal(insn_reads(&insn), rows[i].reads);
		assert_int_equal(insn_writes(&insn), rows[i].writes);
	}
}

static bool should_fold(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);

	return info->opclass <= OPCLASS_COMPARE && info->timing != TIMING_DIV &&
	       insn->opcode != OP_addc && insn->opcode != OP_addic && insn->opcode != OP_cmov;
}

static void folding_gives_what_execution_gives(void **state)
{
	struct rig *rig = *state;

	for (uint32_t i = 0; i < OP_illegal * TRIALS; i++) {
		struct insn insn = random_insn(rig, i / TRIALS);
		enum format format = insn_info(&insn)->format;
		struct state before = random_state(rig), after = step(rig, &insn, &before);
		struct known a = known(before.registers[insn.a]), unknown = { 0 };
		struct known b = known(before.registers[insn.b]);
		struct known result = insn_fold(&insn, PC, a, b);

		assert_int_equal(result.is_known, should_fold(&insn));
		if (!result.is_known)
			continue;
		assert_int_equal(result.value,
				 after.registers[__builtin_ctzll(insn_writes(&insn))]);
		assert_int_equal(insn_fold(&insn, PC, unknown, b).is_known, !(format & OPERAND_A));
		assert_int_equal(insn_fold(&insn, PC, a, unknown).is_known, !(format & OPERAND_B));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_registers_of_insn_writes_change),
		cmocka_unit_test(only_the_registers_of_insn_reads_matter),
		cmocka_unit_test(register_sets_hold_no_more_than_is_used),
		cmocka_unit_test(folding_gives_what_execution_gives),
	};

	return cmocka_run_group_tests(tests, open_rig, close_rig);
}
