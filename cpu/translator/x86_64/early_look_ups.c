/*
 * The trampolines that a failed guard calls, with the physical address in EAX and the struct guard
 * in ECX. For direct-mapped caches, and LRU caches of two and four ways, they make the usual early
 * look-ups themselves, exactly as cpu/translator/memo/early.c does, in a quarter of the
 * instructions. They leave the rest to that code, before they have changed anything.
 */
#include "cpu/translator/x86_64/emit.h"

#define REG_LINE RDX
#define REG_SET RSI
#define REG_PLACE RDI /* an index in the cache's `lines` */
#define REG_LOG R8    /* the guard's struct logged_look_up */

#define LOGGED(member) at(REG_LOG, offsetof(struct logged_look_up, member))

enum { EACH_BYTE = 0x01010101 };

static const enum x86_reg scratch[] = { REG_LINE, REG_SET, REG_PLACE, REG_LOG };

struct look_up_code {
	struct assembler *x;
	const struct cpu *cpu;
	struct guards *guards;
	const struct cache *cache;
	enum cache_side side;
	uint32_t to_handler; /* restores the scratch registers, and goes on in C */
};

static struct x86_operand member(const struct look_up_code *c, const void *address)
{
	return at(REG_CPU, (const uint8_t *)address - (const uint8_t *)c->cpu - CPU_BIAS);
}

static struct x86_operand element(const struct look_up_code *c, const void *array,
				  enum x86_reg index, uint32_t bytes)
{
	return indexed(REG_CPU, index, (uint8_t)log2_u64(bytes), member(c, array).value);
}

static struct x86_operand recent(const struct look_up_code *c)
{
	return element(c, c->cache->recent, REG_SET, sizeof(uint32_t));
}

static struct x86_operand line_in_place(const struct look_up_code *c)
{
	return element(c, c->cache->lines, REG_PLACE, sizeof(uint32_t));
}

static struct x86_operand ages_of_set(const struct look_up_code *c)
{
	return element(c, c->cache->ages, REG_SET, c->cache->ways);
}

static struct x86_operand missed(const struct look_up_code *c)
{
	const struct timed_memory *memory = &c->cpu->timed_memory;

	return member(c, c->side == SIDE_DATA ? &memory->dcache_missed : &memory->icache_missed);
}

static void land(const struct look_up_code *c, uint32_t jump)
{
	x86_retarget(c->x, jump, c->x->position);
}

static void copy(const struct look_up_code *c, enum x86_size size, struct x86_operand to,
		 struct x86_operand from, enum x86_reg through)
{
	x86_mov(c->x, size, reg(through), from);
	x86_mov(c->x, size, to, reg(through));
}

static void pop_scratch(struct assembler *x)
{
	for (uint32_t i = ARRAY_LENGTH(scratch); i--;)
		x86_pop(x, scratch[i]);
}

static void finish(const struct look_up_code *c)
{
	pop_scratch(c->x);
	x86_return(c->x);
}

static void test_guard(const struct look_up_code *c, size_t offset)
{
	x86_test(c->x, DWORD, reg(RCX), (uint32_t)UINT8_MAX << 8 * offset);
}

static void find_line_and_set(const struct look_up_code *c)
{
	for (uint32_t i = 0; i < ARRAY_LENGTH(scratch); i++)
		x86_push(c->x, scratch[i]);
	x86_mov(c->x, DWORD, reg(REG_LINE), reg(RAX));
	x86_shift(c->x, SHR, DWORD, reg(REG_LINE), imm(c->cache->line_bits));
	x86_mov(c->x, DWORD, reg(REG_SET), reg(REG_LINE));
	x86_alu(c->x, AND, DWORD, reg(REG_SET), imm(c->cache->sets - 1));
}

/* guards_reveal. Leaves the address of the struct guards in REG_LOG. Overwrites both registers. */
static void reveal(const struct look_up_code *c, enum x86_reg pointer, enum x86_reg line)
{
	x86_mov64(c->x, REG_LOG, (uintptr_t)c->guards);
	x86_mov(c->x, QWORD, reg(pointer), at(REG_LOG, offsetof(struct guards, hidden)));
	copy(c, DWORD, at(pointer, 0), at(REG_LOG, offsetof(struct guards, hidden_line)), line);
}

/* If the set's recent line is hidden and the refill has ended, reveals it. That may be all. */
static void emit_hidden_set(const struct look_up_code *c, uint32_t back)
{
	struct assembler *x = c->x;

	x86_test_bit(x, REG_KEY, KEY_REFILLING + SIDE_DATA);
	x86_jump(x, IF_BELOW, c->to_handler);
	x86_push(x, RCX);
	reveal(c, REG_PLACE, RCX);
	x86_pop(x, RCX);
	x86_op64(x, LEA, REG_PLACE, at(REG_LOG, offsetof(struct guards, nothing_hidden)));
	x86_mov(x, QWORD, at(REG_LOG, offsetof(struct guards, hidden)), reg(REG_PLACE));
	x86_alu(x, CMP, DWORD, reg(REG_LINE), recent(c));
	x86_jump(x, IF_NOT_EQUAL, back);
	finish(c);
}

/* Sets REG_PLACE to the line's place. Returns the jump that is taken on a miss. */
static uint32_t search(const struct look_up_code *c)
{
	struct assembler *x = c->x;
	uint32_t absent;

	if (c->cache->ways == 2) {
		x86_op(x, MOVZX8, REG_PLACE, ages_of_set(c));
		x86_op(x, LEA, REG_PLACE, indexed(REG_PLACE, REG_SET, 1, 0));
		x86_alu(x, CMP, DWORD, reg(REG_LINE), line_in_place(c));
		return x86_jump(x, IF_NOT_EQUAL, 0);
	}
	x86_mov(x, DWORD, reg(REG_PLACE), reg(REG_SET));
	x86_shift(x, SHL, DWORD, reg(REG_PLACE), imm(2));
	x86_op(x, MOVD_TO_XMM, 0, reg(REG_LINE));
	x86_op(x, PUNPCKLDQ, 0, reg(0));
	x86_op(x, PUNPCKLDQ, 0, reg(0));
	x86_op(x, MOVUPS, 1, line_in_place(c));
	x86_op(x, PCMPEQD, 0, reg(1));
	x86_op(x, MOVMSKPS, REG_LOG, reg(0));
	x86_op(x, BSF, REG_LOG, reg(REG_LOG));
	absent = x86_jump(x, IF_EQUAL, 0);
	x86_alu(x, ADD, DWORD, reg(REG_PLACE), reg(REG_LOG));
	return absent;
}

/* After `search` has missed. The oldest of four ways has the lowest byte that is 0. */
static void find_victim(const struct look_up_code *c)
{
	struct assembler *x = c->x;

	if (c->cache->ways == 1)
		x86_mov(x, DWORD, reg(REG_PLACE), reg(REG_SET));
	if (c->cache->ways <= 2)
		return;
	x86_mov(x, DWORD, reg(REG_LOG), ages_of_set(c));
	x86_alu(x, SUB, DWORD, reg(REG_LOG), imm(EACH_BYTE));
	x86_alu(x, AND, DWORD, reg(REG_LOG), imm(0x80U * EACH_BYTE));
	x86_op(x, BSF, REG_LOG, reg(REG_LOG));
	x86_shift(x, SHR, DWORD, reg(REG_LOG), imm(3));
	x86_alu(x, ADD, DWORD, reg(REG_PLACE), reg(REG_LOG));
}

static void leave_if_entangled(const struct look_up_code *c)
{
	uint32_t alone;

	x86_alu(c->x, CMP, DWORD, reg(REG_SET), member(c, &c->cache->promoted.set));
	alone = x86_jump(c->x, IF_NOT_EQUAL, 0);
	test_guard(c, offsetof(struct guard, loads_before));
	x86_jump(c->x, IF_NOT_EQUAL, c->to_handler);
	land(c, alone);
}

/* Sets REG_LOG, and logs what cache_undo needs. Overwrites `spare`. */
static void log_look_up(const struct look_up_code *c, enum x86_reg spare)
{
	const struct cache *cache = c->cache;
	struct assembler *x = c->x;

	x86_op(x, MOVZX8, REG_LOG, reg(RCX));
	x86_shift(x, SHL, DWORD, reg(REG_LOG), imm(log2_u64(sizeof(struct logged_look_up))));
	x86_mov64(x, spare, (uintptr_t)c->guards->logs[c->side]);
	x86_alu(x, ADD, QWORD, reg(REG_LOG), reg(spare));
	x86_mov(x, QWORD, LOGGED(budget), reg(REG_BUDGET));
	x86_mov(x, DWORD, LOGGED(undo.place), reg(REG_PLACE));
	copy(c, DWORD, LOGGED(undo.line), line_in_place(c), spare);
	copy(c, DWORD, LOGGED(missed), missed(c), spare);
	if (cache->exact && cache->ways == 1)
		return;
	copy(c, DWORD, LOGGED(undo.promoted.set), member(c, &cache->promoted.set), spare);
	copy(c, DWORD, LOGGED(undo.promoted.way), member(c, &cache->promoted.way), spare);
	if (cache_is_simple(cache))
		return;
	copy(c, DWORD, LOGGED(undo.promoted.age), member(c, &cache->promoted.age), spare);
	copy(c, (enum x86_size)cache->ways, LOGGED(undo.ages), ages_of_set(c), spare);
	copy(c, BYTE, LOGGED(undo.has_own_order), member(c, &cache->has_own_order), spare);
	if (!cache->exact)
		copy(c, DWORD, LOGGED(undo.recent), recent(c), spare);
}

/* Makes the place the most recent of its set, but for `recent`. Overwrites RAX and REG_PLACE. */
static void reorder(const struct look_up_code *c, struct x86_operand promoted_set)
{
	const struct cache *cache = c->cache;
	struct x86_operand age = element(c, cache->ages, REG_PLACE, 1);
	struct assembler *x = c->x;

	if (!cache->exact)
		x86_mov(x, BYTE, age, imm(cache->top_age));
	if (cache->ways == 1)
		return;
	if (cache->ways == 2) {
		x86_alu(x, XOR, WORD, ages_of_set(c), imm((uint16_t)EACH_BYTE));
	} else {
		/* The top bit of a byte of ages + 0x7f - age tells whether it is above that age. */
		x86_op(x, MOVZX8, RAX, age);
		x86_mov(x, DWORD, member(c, &cache->promoted.age), reg(RAX));
		x86_alu(x, XOR, DWORD, reg(RAX), imm(0x7f));
		x86_multiply(x, RAX, EACH_BYTE);
		x86_alu(x, ADD, DWORD, reg(RAX), ages_of_set(c));
		x86_shift(x, SHR, DWORD, reg(RAX), imm(7));
		x86_alu(x, AND, DWORD, reg(RAX), imm(EACH_BYTE));
		x86_alu(x, SUB, DWORD, ages_of_set(c), reg(RAX));
		x86_mov(x, BYTE, age, imm(cache->top_age));
	}
	x86_alu(x, AND, DWORD, reg(REG_PLACE), imm(cache->ways - 1));
	x86_mov(x, DWORD, member(c, &cache->promoted.way), reg(REG_PLACE));
	x86_mov(x, DWORD, member(c, &cache->promoted.set), promoted_set);
}

static void tell(const struct look_up_code *c, enum guard_result found)
{
	struct x86_operand change = LOGGED(changes);

	change.value += (int32_t)((found - FOUND_OLDER) * sizeof(struct key_change));
	x86_alu(c->x, XOR, QWORD, reg(REG_KEY), change);
	change.value += (int32_t)offsetof(struct key_change, set);
	x86_alu(c->x, OR, QWORD, reg(REG_KEY), change);
	finish(c);
}

static void emit_promotion(const struct look_up_code *c)
{
	uint32_t noticed[2];

	if (c->side == SIDE_DATA && c->cache->ways > 2)
		leave_if_entangled(c);
	log_look_up(c, RAX);
	x86_mov(c->x, DWORD, recent(c), reg(REG_LINE));
	reorder(c, reg(REG_SET));
	test_guard(c, offsetof(struct guard, is_silent));
	noticed[0] = x86_jump(c->x, IF_EQUAL, 0);
	x86_test_bit(c->x, REG_KEY, KEY_REFILLING + c->side);
	noticed[1] = x86_jump(c->x, IF_BELOW, 0);
	finish(c);
	land(c, noticed[0]);
	land(c, noticed[1]);
	tell(c, FOUND_OLDER);
}

static void leave_unless_in_main(const struct look_up_code *c)
{
	x86_op(c->x, LEA, REG_LOG, at(RAX, (int32_t)-c->guards->main.start));
	x86_alu(c->x, CMP, DWORD, reg(REG_LOG), imm((uint32_t)range_size(c->guards->main)));
	x86_jump(c->x, IF_ABOVE_OR_EQUAL, c->to_handler);
}

/* guards_reveal, and then guards_hide for the line that has just missed. */
static void move_hiding(const struct look_up_code *c)
{
	struct assembler *x = c->x;

	x86_push(x, REG_LOG);
	reveal(c, RAX, RCX);
	x86_op64(x, LEA, RAX, recent(c));
	x86_mov(x, QWORD, at(REG_LOG, offsetof(struct guards, hidden)), reg(RAX));
	x86_mov(x, DWORD, at(REG_LOG, offsetof(struct guards, hidden_line)), reg(REG_LINE));
	x86_mov(x, DWORD, recent(c), imm(CACHE_NO_LINE));
	x86_pop(x, REG_LOG);
}

static void emit_miss(const struct look_up_code *c)
{
	struct assembler *x = c->x;

	if (c->side == SIDE_DATA)
		leave_unless_in_main(c);
	if (c->side == SIDE_DATA && c->cache->ways > 1)
		leave_if_entangled(c);
	find_victim(c);
	if (c->side == SIDE_DATA && c->cpu->cluster) {
		/* This may be a coherence miss. */
		x86_alu(x, CMP, DWORD, element(c, c->cpu->snooped_lines, REG_PLACE, 4), imm(0));
		x86_jump(x, IF_NOT_EQUAL, c->to_handler);
	}
	log_look_up(c, RCX);
	x86_alu(x, AND, DWORD, reg(RAX), imm(~3U));
	x86_mov(x, DWORD, missed(c), reg(RAX));
	x86_mov(x, DWORD, line_in_place(c), reg(REG_LINE));
	if (!cache_is_simple(c->cache))
		x86_mov(x, BYTE, member(c, &c->cache->has_own_order), imm(true));
	reorder(c, imm(CACHE_NO_SET));
	if (c->side == SIDE_DATA && c->guards->hides)
		move_hiding(c);
	else
		x86_mov(x, DWORD, recent(c), reg(REG_LINE));
	tell(c, FOUND_ABSENT);
}

static void emit_look_up(const struct look_up_code *c)
{
	uint32_t hidden = 0;

	if (c->side == SIDE_DATA && c->guards->hides) {
		x86_alu(c->x, CMP, DWORD, recent(c), imm(CACHE_NO_LINE));
		hidden = x86_jump(c->x, IF_EQUAL, 0);
	}
	if (c->cache->ways > 1) {
		uint32_t absent = search(c);

		emit_promotion(c);
		land(c, absent);
	}
	emit_miss(c);
	if (hidden) {
		land(c, hidden);
		emit_hidden_set(c, hidden);
	}
}

static void tell_of_target(const struct look_up_code *c, enum guard_result found)
{
	x86_mov64(c->x, RAX, signature_of(TARGET_SLOT, found));
	x86_alu(c->x, XOR, QWORD, reg(REG_KEY), reg(RAX));
	finish(c);
}

static void emit_target_look_up(const struct look_up_code *c)
{
	if (c->cache->ways > 1) {
		uint32_t absent = search(c);

		tell_of_target(c, FOUND_OLDER);
		land(c, absent);
	}
	tell_of_target(c, FOUND_ABSENT);
}

static bool has_quick_look_up(const struct cache *cache)
{
	return cache->lines == cache->few_lines &&
	       (cache->ways == 1 || (cache->exact && (cache->ways == 2 || cache->ways == 4)));
}

uint32_t emit_early_look_up(struct translator *translator, enum guard_kind kind, uint32_t handler)
{
	const struct timed_memory *memory = &translator->cpu->timed_memory;
	const struct look_up_code c = {
		.x = &translator->hot,
		.cpu = translator->cpu,
		.guards = translator->guards,
		.cache = kind == GUARD_LOAD ? &memory->dcache : &memory->icache,
		.side = kind == GUARD_LOAD ? SIDE_DATA : SIDE_FETCH,
		.to_handler = translator->hot.position,
	};
	uint32_t start;

	if (!has_quick_look_up(c.cache))
		return handler;
	pop_scratch(c.x);
	x86_jump(c.x, ALWAYS, handler);
	align_code(translator);
	start = c.x->position;
	find_line_and_set(&c);
	if (kind == GUARD_TARGET)
		emit_target_look_up(&c);
	else
		emit_look_up(&c);
	return start;
}
