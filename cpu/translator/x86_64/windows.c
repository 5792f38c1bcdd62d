/*
 * Cheap watchpoints. With the MMU off, an access is tested for being in the main RAM anyway. With
 * watchpoints it is tested for being in a window: a part of that RAM, below 2 GiB, that none of
 * them touches. Outside the window, a stub makes the full tests. Now and then that stub also asks
 * for the window to be moved to where the access went, so each frequent instruction gets one that
 * suits it.
 */
#include <assert.h>

#include "cpu/translator/x86_64/emit.h"
#include "support/base/range.h"

enum { TEST_BYTES = 7 };

/* The start of an empty window: further below 0 than an offset reaches. */
enum { NO_WINDOW = -(1 << 16) };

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

/* Cuts the watched words out of `range`, and keeps the side on which `address` is. */
static void avoid(struct range *range, uint32_t address, struct range watched)
{
	uint64_t end = (watched.end + 3) & ~3ULL;

	if (end <= address)
		range->start = max_u64(range->start, end);
	else
		range->end = min_u64(range->end, watched.start & ~3ULL);
}

/* The unwatched main RAM around `move.address`. Lacks that address if it is watched or not RAM. */
static struct range unwatched_around(const struct translator *translator, struct window_move move)
{
	struct range range = bus_plain_main(translator->cpu->bus, FIRST_UNCACHED);

	for (uint32_t i = 0; i < translator->watchpoints.count; i++) {
		const struct watchpoint *watchpoint = &translator->watchpoints.list[i];
		struct range watched = range_at(watchpoint->address, watchpoint->size);

		if (!(watchpoint->access & move.access))
			continue;
		avoid(&range, move.address, watched);
		/* A watchpoint may wrap around the end of the address space. */
		if (watched.end > 1ULL << 32)
			avoid(&range, move.address, range_at(0, (uint32_t)watched.end));
	}
	return range;
}

/*
 * Patches an access's window test. A window's size is a power of two, so the window is put at the
 * end of the unwatched range from which it reaches the address.
 */
void move_window(struct translator *translator, struct window_move move)
{
	struct range range = unwatched_around(translator, move);
	int64_t first = NO_WINDOW;
	uint64_t size = 1;

	if (range_contains(range, move.address)) {
		size <<= log2_u64(range_size(range));
		first = (int64_t)(move.address - range.start < size ? range.start
								    : range.end - size);
	}
	if (move.offset - first < INT32_MIN)
		return;
	x86_patch(&translator->hot, move.position - TEST_BYTES, (uint32_t)(move.offset - first));
	x86_patch(&translator->hot, move.position, (uint32_t)-size | (move.access / ACCESS_8 - 1));
}
