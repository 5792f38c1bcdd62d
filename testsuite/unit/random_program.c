/* The shape of a random program, and the ordinary pieces that it is made of. */
#include <assert.h>

#include "cpu/core/compute.h"
#include "testsuite/unit/random_author.h"

/* So that each stretch of code fits its room. */
enum { SEGMENT_PIECES = 32, ROUTINE_PIECES = 8, ROUTINE_ROOM = 0x800 };

enum { JUMP_REACH = 1 << 27 };

static void write_pieces(struct author *a, uint32_t count);

uint32_t any_source(struct author *a)
{
	if (one_in(a, 3))
		return a->last_written;
	if (one_in(a, 10))
		return 0;
	return one_in(a, 2) ? SEEDED_PICK(&a->random, a->favourites) : below(a, 32);
}

static uint32_t free_register(struct author *a, uint32_t followers)
{
	for (;;) {
		uint32_t reg = any_source(a);

		if (!(a->reserved >> reg & ((2U << followers) - 1)))
			return a->last_written = reg;
	}
}

uint32_t any_destination(struct author *a)
{
	return free_register(a, 0);
}

uint32_t any_pointer(struct author *a)
{
	return SEEDED_PICK(&a->random, a->pointers);
}

/* A class first and then one of its rows, or those with many rows would crowd the rest out. */
static enum opcode any_row(struct author *a, uint32_t opclasses)
{
	uint32_t opclass = 0;
	uint32_t row = 0;

	do
		opclass = below(a, OPCLASS_SYSTEM);
	while (!(opclasses >> opclass & 1));
	do
		row = below(a, OP_illegal);
	while (insn_table[row].opclass != opclass);
	return row;
}

static void write_row(struct author *a, enum opcode row)
{
	uint32_t first = any_source(a);
	uint32_t second = any_source(a);
	uint32_t d = free_register(a, insn_table[row].format & OPERAND_D2 ? 2 : 0);

	put_insn(&a->out, row, d, first, second, random_value(&a->random));
}

/* Two shifts that are joined, as compilers rotate; or, by the registers drawn, nearly that. */
static void write_rotation(struct author *a)
{
	bool left_first = one_in(a, 2);
	uint32_t count = below(a, 33);
	uint32_t source = any_source(a);
	uint32_t first = any_destination(a);
	uint32_t second = any_destination(a);

	put_immediate(&a->out, left_first ? OP_slli : OP_srli, first, source, count);
	write_pieces(a, one_in(a, 4));
	put_immediate(&a->out, left_first ? OP_srli : OP_slli, second,
		      one_in(a, 8) ? any_source(a) : source, one_in(a, 8) ? count : 32 - count);
	write_pieces(a, one_in(a, 4));
	put_insn(&a->out, OP_or, one_in(a, 2) ? second : any_destination(a), first, second, 0);
}

void write_computation(struct author *a)
{
	write_row(a, any_row(a, a->opclasses));
}

static void write_arithmetic(struct author *a)
{
	if (a->scenario->seed % 4 == 2 && one_in(a, 4))
		write_rotation(a);
	else
		write_computation(a);
}

static void write_access_through(struct author *a, uint32_t base)
{
	enum opcode row = any_row(a, 1 << OPCLASS_READ | 1 << OPCLASS_WRITE);
	uint32_t width = insn_table[row].variant & ~DATUM_SIGNED;
	uint32_t reach = one_in(a, 4) ? 0x400 : 0x20;
	uint32_t offset = below(a, 2 * reach) - reach;
	uint32_t value = any_source(a);

	if (!one_in(a, a->fault_odds))
		offset &= -width;
	put_insn(&a->out, row, any_destination(a), base, value, offset);
}

static void write_access(struct author *a)
{
	write_access_through(a, any_pointer(a));
}

/* Words within a few lines, mostly loaded, with nothing or one instruction between them. */
static void write_access_run(struct author *a)
{
	for (uint32_t left = a->in_routine ? 1 : 1 + below(a, 5); left; left--) {
		put_insn(&a->out, one_in(a, 5) ? OP_sw : OP_lwz, any_destination(a),
			 a->pointers[one_in(a, 4)], any_source(a), 4 * below(a, 32));
		if (!a->in_routine && one_in(a, 4))
			write_computation(a);
	}
}

static void write_indexed_access(struct author *a)
{
	uint32_t index = any_source(a);
	uint32_t base = any_destination(a);

	put_immediate(&a->out, OP_andi, base, index, one_in(a, a->fault_odds) ? 0x3fe : 0x3fc);
	put_insn(&a->out, OP_add, base, base, any_pointer(a), 0);
	write_access_through(a, base);
}

static void write_stride(struct author *a)
{
	uint32_t pointer = any_pointer(a);

	if (a->scenario->calm || a->in_routine)
		return;
	put_immediate(&a->out, OP_addi, pointer, pointer, 4 * below(a, 12));
	write_access_through(a, pointer);
}

void write_keep(struct author *a)
{
	put_insn(&a->out, OP_xor, a->checksum, a->checksum, a->last_written, 0);
	put_immediate(&a->out, OP_rori, a->checksum, a->checksum, 1 + 2 * below(a, 16));
}

void write_slot(struct author *a)
{
	if (one_in(a, 6))
		put_nop(&a->out, 0);
	else if (one_in(a, 3))
		write_access(a);
	else if (one_in(a, 8 * a->fault_odds))
		write_fault(a);
	else
		write_computation(a);
}

static void write_constant(struct author *a)
{
	uint32_t reg = any_destination(a);

	put_constant(&a->out, reg, random_value(&a->random));
}

/* Longer than a block can be. */
static void write_straight_run(struct author *a)
{
	if (a->in_routine || a->pieces_left < 8)
		return;
	a->pieces_left -= 8;
	for (uint32_t left = 50 + below(a, 30); left; left--)
		write_slot(a);
}

static void write_branch(struct author *a)
{
	uint32_t jump = 0;

	if (!one_in(a, 5))
		write_row(a, any_row(a, 1 << OPCLASS_COMPARE));
	while (one_in(a, 4))
		write_slot(a);
	jump = put_forward(&a->out, one_in(a, 6) ? OP_j : one_in(a, 2) ? OP_bf : OP_bnf);
	write_slot(a);
	write_pieces(a, below(a, 4));
	land(&a->out, jump);
}

static void write_loop(struct author *a)
{
	if (a->in_routine || a->loop_depth == LOOP_DEPTH)
		return;

	uint32_t counter = a->counters[a->loop_depth++];
	bool count_in_slot = one_in(a, 3) && !(a->scenario->config.cpucfgr & CPUCFGR_ND);
	bool inverted = one_in(a, 2);

	put_constant(&a->out, counter, 2 + below(a, a->loop_depth == 1 ? 60 : 8));

	uint32_t start = a->out.at;

	write_pieces(a, 1 + below(a, 10));
	if (!count_in_slot)
		put_immediate(&a->out, OP_addi, counter, counter, UINT32_MAX);
	put_immediate(&a->out, inverted ? OP_sflesi : OP_sfgtsi, 0, counter, 0);
	put_jump(&a->out, inverted ? OP_bnf : OP_bf, start);
	if (count_in_slot)
		put_immediate(&a->out, OP_addi, counter, counter, UINT32_MAX);
	else
		write_slot(a);
	a->loop_depth--;
}

/* One of two targets, as the flag has it. */
static void write_indirect(struct author *a, enum opcode jump, uint32_t first, uint32_t second)
{
	uint32_t target = any_destination(a);
	uint32_t other = any_destination(a);

	put_constant(&a->out, other, first);
	put_constant(&a->out, target, second);
	put_insn(&a->out, OP_cmov, target, target, other, 0);
	put_insn(&a->out, jump, 0, 0, target, 0);
	write_slot(a);
}

static void write_switch(struct author *a)
{
	uint32_t after = a->out.at + 7 * 4;

	write_indirect(a, OP_jr, after, after + 8);
	write_slot(a);
	write_slot(a);
}

static void write_call(struct author *a)
{
	uint32_t routine = SEEDED_PICK(&a->random, a->routines);
	uint32_t reserved = a->reserved;

	if (a->in_routine)
		return;
	a->reserved |= 1U << LINK_REGISTER;
	if (routine >= JUMP_REACH || one_in(a, 3)) {
		write_indirect(a, OP_jalr, routine, SEEDED_PICK(&a->random, a->routines));
	} else {
		put_jump(&a->out, OP_jal, routine);
		write_slot(a);
	}
	a->reserved = reserved;
}

static const struct piece {
	void (*write)(struct author *a);
	uint32_t weight; /* the most that a program may give it */
	uint32_t odds;	 /* one program in so many has it */
	bool calm;
} pieces[] = {
	{ write_arithmetic, 120, 1, true },    { write_constant, 20, 1, true },
	{ write_keep, 40, 1, true },	       { write_branch, 30, 1, true },
	{ write_loop, 12, 1, true },	       { write_access, 60, 1, true },
	{ write_indexed_access, 20, 2, true }, { write_stride, 10, 2, true },
	{ write_call, 16, 2, true },	       { write_switch, 8, 2, true },
	{ write_straight_run, 3, 4, true },    { write_fault, 4, 4, false },
	{ write_hook, 8, 4, false },	       { write_spr_read, 20, 2, false },
	{ write_spr_write, 12, 3, false },     { write_mode_change, 12, 3, false },
	{ write_tlb_change, 8, 4, false },     { write_window_call, 8, 3, false },
	{ write_odd_jump, 6, 4, false },       { write_code_change, 6, 4, false },
	{ write_atomic, 12, 4, false },	       { write_nonzero_r0, 6, 5, false },
	{ write_idling, 4, 8, false },	       { probe_flags, 40, 3, false },
	{ probe_float_flags, 20, 6, false },   { probe_memory_edge, 8, 5, false },
	{ probe_cache_views, 24, 5, false },
};

static_assert(ARRAY_LENGTH(pieces) <= MAX_PIECES, "an author has a weight for each piece");

static void write_crowding_piece(struct author *a)
{
	if (a->in_routine || !one_in(a, 8))
		write_access_run(a);
	else if (one_in(a, 4))
		probe_return(a);
	else
		probe_group(a);
}

static void write_pieces(struct author *a, uint32_t count)
{
	for (; count && a->pieces_left; count--) {
		uint32_t ticket = below(a, a->weights[ARRAY_LENGTH(pieces) - 1]);
		uint32_t i = 0;

		while (ticket >= a->weights[i])
			i++;
		a->pieces_left--;
		if (a->scenario->crowds_caches && one_in(a, 2))
			write_crowding_piece(a);
		else if (a->scenario->groups_accesses && !a->in_routine && one_in(a, 3))
			(one_in(a, 4) ? probe_group : probe_mixed_group)(a);
		else
			pieces[i].write(a);
	}
}

static uint32_t take_register(struct author *a)
{
	uint32_t reg = 0;

	while (a->reserved >> reg & 1 || reg == LINK_REGISTER)
		reg = below(a, 32);
	a->reserved |= 1U << reg;
	return reg;
}

static void choose_style(struct author *a)
{
	uint32_t total = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(pieces); i++) {
		if ((pieces[i].calm || !a->scenario->calm) && one_in(a, pieces[i].odds))
			total += 1 + below(a, pieces[i].weight);
		a->weights[i] = total;
	}
	a->opclasses = 1 << OPCLASS_ARITH;
	for (uint32_t opclass = 0; opclass < OPCLASS_SYSTEM; opclass++)
		if (is_computation(opclass) && one_in(a, opclass == OPCLASS_DOUBLE ? 4 : 2))
			a->opclasses |= 1U << opclass;
	a->fault_odds = !a->scenario->calm && one_in(a, 3) ? 20 : 0;
	a->reserved = 1;
	a->checksum = take_register(a);
	for (size_t i = 0; i < POINTER_COUNT; i++)
		a->pointers[i] = take_register(a);
	for (size_t i = 0; i < LOOP_DEPTH; i++)
		a->counters[i] = take_register(a);
	for (size_t i = 0; i < ARRAY_LENGTH(a->favourites); i++)
		a->favourites[i] = below(a, 32);
}

/* Clear of code, but often near the end of a page or, if faults are wanted, of a memory. */
static uint32_t any_address(struct author *a)
{
	const struct region *parts = a->scenario->parts;
	const struct region *part = &parts[below(a, a->scenario->calm ? PART_DEVICE : PART_COUNT)];
	uint32_t address = DATA_START + 0x400 + 4 * below(a, 0xe00);

	if (one_in(a, 4))
		address = 0xe000 - 4 * below(a, 16);
	else if (one_in(a, 3))
		address = part->base + (uint32_t)part->size - (a->fault_odds ? 0x40 : 0x800);
	if (a->scenario->sr & SR_DME && a->scenario->config.dmmu.enabled && one_in(a, 4))
		address |= ALIAS_BIT;
	return one_in(a, 2 * a->fault_odds) ? (uint32_t)-0x10 : address;
}

static void write_routine(struct author *a, uint32_t address)
{
	uint32_t reserved = a->reserved;

	a->out.at = address;
	a->in_routine = true;
	a->reserved |= 1U << LINK_REGISTER;
	a->pieces_left = ROUTINE_PIECES;
	write_pieces(a, below(a, ROUTINE_PIECES));
	put_insn(&a->out, OP_jr, 0, 0, LINK_REGISTER, 0);
	write_slot(a);
	assert(a->out.at - address <= ROUTINE_ROOM);
	a->reserved = reserved;
	a->in_routine = false;
}

static void write_routines(struct author *a)
{
	const struct region *parts = a->scenario->parts;
	const uint32_t addresses[ROUTINE_COUNT] = {
		CODE_START,
		parts[PART_SECOND].base + WINDOW_OFFSET,
		parts[PART_SECOND].base + PAGE_BYTES + WINDOW_OFFSET,
		parts[PART_SECOND].base + 2 * PAGE_BYTES - 0x10,
		parts[PART_ROM].base,
		parts[PART_UNCACHED].base,
	};

	for (size_t i = 0; i < ROUTINE_COUNT; i++) {
		write_routine(a, addresses[i]);
		a->routines[i] = one_in(a, 2) ? addresses[i] : CODE_START;
	}
}

/* Segments run in a ring, and two of them are likely to cross the end of a page. */
static void write_segments(struct author *a)
{
	static const uint32_t latest[ENTRY_COUNT] = { 0x2a00, 0x3fc0, 0x5fc0, 0x7200 };
	uint32_t entries[ENTRY_COUNT];

	for (uint32_t i = 0; i < ENTRY_COUNT; i++) {
		entries[i] = latest[i] - 4 * below(a, 64);
		bus_poke(a->out.bus, ENTRY_TABLE + 4 * i, WIDTH_32, entries[i]);
	}
	for (uint32_t i = 0; i < ENTRY_COUNT; i++) {
		a->out.at = entries[i];
		a->pieces_left = 4 + below(a, SEGMENT_PIECES);
		for (size_t j = 0; j < POINTER_COUNT; j++)
			put_constant(&a->out, a->pointers[j], any_address(a));
		write_constant(a);
		write_constant(a);
		write_loop(a);
		write_pieces(a, below(a, 6));
		if (a->scenario->calm)
			put_nop(&a->out, HOOK_FINISH);
		put_jump(&a->out, OP_j, entries[(i + 1) % ENTRY_COUNT]);
		write_slot(a);
		assert(a->out.at < (i + 1 < ENTRY_COUNT ? entries[i + 1] : PAGE_TABLE));
	}
}

static void write_data(struct author *a, uint32_t start, uint32_t end)
{
	for (a->out.at = start; a->out.at < end;)
		put_word(&a->out, random_value(&a->random));
}

struct patches random_program(const struct scenario *scenario, struct bus *bus)
{
	struct author a = { .out = { .bus = bus },
			    .scenario = scenario,
			    .random = { scenario->seed << 32 } };

	choose_style(&a);
	write_data(&a, DATA_START, LOW_SIZE);
	for (uint32_t part = PART_SECOND; part < PART_DEVICE; part++) {
		uint32_t end = scenario->parts[part].base + (uint32_t)scenario->parts[part].size;

		write_data(&a, end - 0xc00, end);
	}
	write_routines(&a);
	write_segments(&a);
	return a.patches;
}
