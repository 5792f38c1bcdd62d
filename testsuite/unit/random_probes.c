/* The pieces of a random program that aim at particular short cuts of a translator. */
#include "cpu/isa/spr.h"
#include "testsuite/unit/random_author.h"

/* Reads a status register, or leaves the block by an exception, whose handler sees the flags. */
static void write_observer(struct author *a, uint32_t spr)
{
	uint32_t reg = any_destination(a);

	if (one_in(a, 3)) {
		put_immediate(&a->out, OP_mfspr, reg, 0, spr);
		return;
	}
	if (one_in(a, 2))
		put_jump(&a->out, a->in_routine || one_in(a, 2) ? OP_bf : OP_jal, a->out.at + 8);
	put_immediate(&a->out, OP_lwz, reg, any_pointer(a), one_in(a, 8) ? 0 : 2);
}

static void write_one_of(struct author *a, const enum opcode *rows, uint32_t count,
			 const uint32_t *registers)
{
	enum opcode row = rows[below(a, count)];
	uint32_t choice = seeded_word(&a->random);

	put_insn(&a->out, row, registers[choice % 3], registers[choice / 3 % 3],
		 registers[choice / 9 % 3], random_value(&a->random));
}

/* Flags are set from fresh operands, then looked at, then overwritten in the same block. */
static void probe(struct author *a, const enum opcode *rows, uint32_t count, uint32_t spr)
{
	uint32_t registers[3];

	for (size_t i = 0; i < ARRAY_LENGTH(registers); i++) {
		registers[i] = !a->in_routine && one_in(a, 4) ? LINK_REGISTER : any_destination(a);
		put_constant(&a->out, registers[i], random_value(&a->random));
	}
	for (uint32_t left = 1 + below(a, 3); left; left--)
		write_one_of(a, rows, count, registers);
	write_observer(a, spr);
	write_keep(a);
	write_one_of(a, rows, 2, registers);
}

void probe_flags(struct author *a)
{
	static const enum opcode rows[] = { OP_add,  OP_sub,  OP_add,  OP_sub,	OP_sub,
					    OP_addi, OP_addc, OP_mul,  OP_mulu, OP_div,
					    OP_divu, OP_mac,  OP_msbu, OP_xor };

	probe(a, rows, ARRAY_LENGTH(rows), SPR_SR);
}

void probe_float_flags(struct author *a)
{
	static const enum opcode rows[] = { OP_add_s,  OP_mul_s,  OP_div_s,  OP_itof_s,
					    OP_ftoi_s, OP_sflt_s, OP_madd_s, OP_dtos_d };
	static const enum opcode doubles[] = { OP_sub_d,  OP_mul_d,  OP_div_d,	OP_itof_d,
					       OP_ftoi_d, OP_sfge_d, OP_madd_d, OP_stod_d };

	probe(a, a->scenario->seed % 2 ? rows : doubles, ARRAY_LENGTH(rows), SPR_FPCSR);
}

/* The last unit of a memory and the first beyond it, or the one before its start. */
void probe_memory_edge(struct author *a)
{
	static const enum opcode rows[] = { OP_lwz, OP_lhs, OP_lbz, OP_sw, OP_sh, OP_sb };
	const struct region *part = &a->scenario->parts[below(a, PART_DEVICE)];
	uint32_t edge = part->base + (one_in(a, 4) ? 0 : (uint32_t)part->size);
	enum opcode row = rows[below(a, edge == part->base ? 3 : 6)];
	uint32_t width = insn_table[row].variant & ~DATUM_SIGNED;
	uint32_t reg = any_destination(a);

	put_constant(&a->out, reg, edge);
	put_insn(&a->out, row, reg, reg, reg, one_in(a, 2) ? 0 : -width);
	write_keep(a);
}

static void flip_mode(struct author *a, uint32_t reg, uint32_t mode)
{
	put_immediate(&a->out, OP_mfspr, reg, 0, SPR_SR);
	put_immediate(&a->out, OP_xori, reg, reg, mode);
	put_store(&a->out, OP_mtspr, 0, reg, SPR_SR);
}

/*
 * A line is used both through the cache and around it, by instructions that on other turns of
 * the loop simply hit.
 */
void probe_cache_views(struct author *a)
{
	const struct region *part = &a->scenario->parts[one_in(a, 2) ? PART_UNCACHED : PART_SECOND];
	uint32_t address = part->base + (uint32_t)part->size - 4 * (1 + below(a, 64));
	uint32_t mode = one_in(a, 4) ? SR_DCE : SR_DME;
	uint32_t reg = any_destination(a);
	uint32_t base = reg;

	while (base == reg)
		base = any_destination(a);
	map_data_page(a, address, part->base >> 31 ? 0 : CACHE_INHIBIT);
	put_immediate(&a->out, OP_andi, reg, a->counters[0], 4);
	put_immediate(&a->out, OP_sfeqi, 0, reg, 0);
	put_constant(&a->out, base, address);
	put_constant(&a->out, reg, DATA_START);
	put_insn(&a->out, OP_cmov, base, base, reg, 0);
	for (uint32_t access = 0; access < 4; access++) {
		/* In a block of its own: one that ends in l.mtspr may not be timed in line. */
		put_jump(&a->out, OP_j, a->out.at + 8);
		put_insn(&a->out, one_in(a, 6) ? OP_sw : OP_lwz, reg, base, reg, 0);
		if (access % 2)
			flip_mode(a, reg, mode);
	}
}

/* Loads through one register on both sides of a memory's start or end. */
static void write_group_at_edge(struct author *a, uint32_t base, uint32_t reg)
{
	const struct region *part = &a->scenario->parts[below(a, PART_DEVICE)];
	uint32_t edge = part->base + (one_in(a, 2) ? 0 : (uint32_t)part->size);

	put_immediate(&a->out, OP_andi, base, a->counters[0], 4);
	put_constant(&a->out, reg, edge);
	put_insn(&a->out, OP_add, base, base, reg, 0);
	for (uint32_t i = 0; i < 2; i++)
		put_immediate(&a->out, OP_lwz, reg, base, 4 * below(a, 6) - 12);
}

/* Stores to neighbouring words, one of which l.lwa reserves before them or among them. */
static void write_group_over_reservation(struct author *a, uint32_t reg)
{
	uint32_t pointer = any_pointer(a);
	uint32_t reserved = 4 * below(a, 4);
	uint32_t stores_before = below(a, 2);

	for (uint32_t i = 0; i < 4; i++) {
		if (i == stores_before)
			put_immediate(&a->out, OP_lwa, reg, pointer, reserved);
		put_store(&a->out, OP_sw, pointer, reg, 4 * below(a, 5));
	}
	put_store(&a->out, OP_swa, pointer, reg, reserved);
	put_insn(&a->out, OP_cmov, reg, pointer, 0, 0);
}

void probe_group(struct author *a)
{
	uint32_t base = any_destination(a);
	uint32_t reg = base;

	while (reg == base)
		reg = any_destination(a);
	if (one_in(a, 2))
		write_group_at_edge(a, base, reg);
	else
		write_group_over_reservation(a, reg);
	write_keep(a);
}

/*
 * Loads and stores of all widths around a memory's start or end, or the code that follows. The base
 * changes from turn to turn, and may lie far from them, or be misaligned.
 */
void probe_mixed_group(struct author *a)
{
	static const enum opcode rows[] = { OP_lwz, OP_lhs, OP_lbz, OP_sw,
					    OP_sw,  OP_sw,  OP_sh,  OP_sb };
	const struct region *part = &a->scenario->parts[below(a, PART_DEVICE)];
	const uint32_t edges[] = { part->base, part->base + (uint32_t)part->size, a->out.at + 0x30,
				   DATA_START + 0x100 };
	const uint32_t distance = one_in(a, 2) ? 0 : below(a, 0x800) - 0x400;
	const uint32_t reach = one_in(a, 3) ? 0x100 : 0x10;
	const uint32_t first = -below(a, 2 * reach);
	const uint32_t base = any_destination(a);
	uint32_t reg = base;

	while (reg == base)
		reg = any_destination(a);
	put_immediate(&a->out, OP_andi, base, a->counters[0], one_in(a, 4) ? 0xf : 0xc);
	put_constant(&a->out, reg, SEEDED_PICK(&a->random, edges) - distance);
	put_insn(&a->out, OP_add, base, base, reg, 0);
	for (uint32_t left = 2 + below(a, 4); left; left--) {
		const enum opcode row = SEEDED_PICK(&a->random, rows);
		const uint32_t width = insn_table[row].variant & ~DATUM_SIGNED;
		const uint32_t offset = (first + below(a, reach)) & (one_in(a, 16) ? ~0U : -width);

		put_insn(&a->out, row, one_in(a, 16) ? base : reg, base, reg, distance + offset);
	}
	write_keep(a);
}

/* ESR drops the bits that SR lacks, and l.rfe may stand in a delay slot. */
void probe_return(struct author *a)
{
	uint32_t reg = any_destination(a);
	bool in_slot = one_in(a, 2);

	put_constant(&a->out, reg, a->scenario->sr | 1U << 24);
	put_store(&a->out, OP_mtspr, 0, reg, SPR_ESR);
	put_constant(&a->out, reg, a->out.at + 4 * (6 + in_slot));
	put_store(&a->out, OP_mtspr, 0, reg, SPR_EPCR);
	put_immediate(&a->out, OP_mfspr, reg, 0, SPR_ESR);
	if (in_slot)
		put_jump(&a->out, one_in(a, 2) ? OP_bf : OP_bnf, a->out.at + 8);
	put_immediate(&a->out, OP_rfe, 0, 0, 0);
	put_immediate(&a->out, OP_addi, reg, reg, 1);
	write_keep(a);
}
