#include "cpu/translator/x86_64/windows.h"

#include <assert.h>

#include "cpu/translator/x86_64/emit.h"

enum { TEST_BYTES = 7 };

/* Further below 0 than an offset reaches, so that no address is in it. */
enum { NO_WINDOW = -(1 << 16) };

struct stretch {
	int64_t first, end;
};

uint32_t emit_window_test(struct assembler *x, enum x86_reg base)
{
	uint32_t test;

	x86_op64(x, LEA, RCX, at(base, -NO_WINDOW));
	test = x->position;
	x86_test(x, QWORD, reg(RCX), UINT32_MAX);
	assert(x->position - test == TEST_BYTES);
	return x->position;
}

void emit_move_request(struct emission *e, struct window_move move, enum x86_reg address,
		       uint32_t back)
{
	struct assembler *x = e->cold;

	x86_mov(x, DWORD, reg(RCX), CPU_FIELD(translator_tables.window_misses));
	x86_alu(x, ADD, DWORD, reg(RCX), imm(1));
	x86_mov(x, DWORD, CPU_FIELD(translator_tables.window_misses), reg(RCX));
	x86_test(x, DWORD, reg(RCX), e->translator->hot_uses_mask);
	x86_jump(x, IF_NOT_EQUAL, back);
	x86_mov(x, DWORD, CPU_FIELD(translator_tables.window_move.position), imm(move.position));
	x86_mov(x, DWORD, CPU_FIELD(translator_tables.window_move.offset),
		imm((uint32_t)move.offset));
	x86_mov(x, DWORD, CPU_FIELD(translator_tables.window_move.access), imm(move.access));
	x86_mov(x, DWORD, CPU_FIELD(translator_tables.window_move.address), reg(address));
}

/* Leaves out these whole words, and all that lies beyond them from the address. */
static void avoid(struct stretch *stretch, int64_t address, int64_t first, int64_t size)
{
	int64_t end = (first + size + 3) & ~3;

	first &= ~3;
	if (end <= address && end > stretch->first)
		stretch->first = end;
	else if (end > address && first < stretch->end)
		stretch->end = first;
}

/* It does not hold the address if that is watched, or outside the main RAM. */
static struct stretch unwatched_around(const struct translator *translator, struct window_move move)
{
	struct bus_extent main = bus_plain_main(translator->cpu->bus, FIRST_UNCACHED);
	struct stretch stretch = { main.first, (int64_t)main.first + main.size };

	for (uint32_t i = 0; i < translator->watchpoints.count; i++) {
		const struct watchpoint *watchpoint = &translator->watchpoints.list[i];

		if (!(watchpoint->access & move.access))
			continue;
		avoid(&stretch, move.address, watchpoint->address, watchpoint->size);
		/* A watchpoint may wrap around the end of the address space. */
		avoid(&stretch, move.address, watchpoint->address - (1LL << 32), watchpoint->size);
	}
	return stretch;
}

/* A window's size is a power of two, so it takes two to cover a stretch. */
void move_window(struct translator *translator, struct window_move move)
{
	struct stretch stretch = unwatched_around(translator, move);
	int64_t first = NO_WINDOW;
	int64_t size = 1;

	if (move.address >= stretch.first && move.address < stretch.end) {
		size <<= log2_u64((uint64_t)(stretch.end - stretch.first));
		first = move.address - stretch.first < size ? stretch.first : stretch.end - size;
	}
	if (move.offset - first < INT32_MIN)
		return;
	x86_patch(&translator->hot, move.position - TEST_BYTES, (uint32_t)(move.offset - first));
	x86_patch(&translator->hot, move.position, (uint32_t)-size | (move.access / ACCESS_8 - 1));
}
