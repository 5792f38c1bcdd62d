/* Trampolines: the code that enters translations from C, leaves them, and calls C from them. */
#include <string.h>

#include "cpu/translator/x86_64/emit.h"

typedef uint32_t enter_function(struct translator *translator, const void *code);

enum { MAX_PENDING_CALLS = 1024, STACK_ALIGNMENT = 16, USES_BETWEEN_SWAPS = 128 };

_Static_assert(CPU_OFFSET(overflow) == CPU_OFFSET(carry) + 1, "they move as one");

static const enum x86_reg callee_saved[] = { RBX, RBP, R12, R13, R14, R15 };

static uint32_t free_registers(const struct translator *translator)
{
	return 1 << RDX | 1 << RSI | 1 << RDI | 1 << R8 | 1 << R9 | 1 << R10 |
	       (translator->memo ? 0 : 1 << REG_KEY) |
	       (translator->cpu->recorder ? 0 : 1 << REG_TRACE);
}

static void transfer(struct assembler *x, bool save, enum x86_size size, enum x86_reg number,
		     struct x86_operand home)
{
	x86_mov(x, size, save ? home : reg(number), save ? reg(number) : home);
}

static void transfer_pins(const struct translator *translator, struct assembler *x, bool save)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (translator->pins.hosts[i] != NOT_PINNED)
			transfer(x, save, DWORD, translator->pins.hosts[i], gpr_in_memory(i));
	transfer(x, save, BYTE, REG_FLAG, CPU_FIELD(flag));
	transfer(x, save, WORD, REG_CARRIES, CPU_FIELD(carry));
}

/* Overwrites RDI with the translator's address, so pinned guest registers must be in memory. */
static void transfer_frame(const struct translator *translator, struct assembler *x, bool save)
{
	x86_mov64(x, RDI, (uintptr_t)translator);
	transfer(x, save, QWORD, REG_BUDGET, at(RDI, offsetof(struct translator, frame.budget)));
	if (translator->cpu->recorder)
		transfer(x, save, QWORD, REG_TRACE,
			 at(RDI, offsetof(struct translator, frame.trace)));
	if (translator->memo)
		transfer(x, save, QWORD, REG_KEY, at(RDI, offsetof(struct translator, frame.key)));
}

static void save_registers(const struct translator *translator, struct assembler *x)
{
	transfer_pins(translator, x, true);
	transfer_frame(translator, x, true);
}

static void load_registers(const struct translator *translator, struct assembler *x)
{
	transfer_frame(translator, x, false);
	transfer_pins(translator, x, false);
}

static void emit_leave(struct translator *translator, struct assembler *x)
{
	translator->trampolines.leave = x->position;
	x86_mov(x, QWORD, reg(RSP), CPU_FIELD(translator_tables.empty_stack));
	x86_pop(x, RCX);
	save_registers(translator, x);
	for (uint32_t i = ARRAY_LENGTH(callee_saved); i--;)
		x86_pop(x, callee_saved[i]);
	x86_return(x);
}

struct x86_operand emit_jump_cache_probe(struct assembler *x, struct x86_operand key, uint32_t miss)
{
	int64_t cache = CPU_OFFSET(translator_tables.jump_cache);

	x86_mov(x, DWORD, reg(RCX), reg(RAX));
	x86_alu(x, AND, DWORD, reg(RCX), imm(4 * (JUMP_CACHE_ENTRIES - 1)));
	x86_alu(x, XOR, DWORD, reg(RAX), key);
	x86_alu(x, CMP, DWORD, reg(RAX), indexed(REG_CPU, RCX, 2, cache));
	x86_jump(x, IF_NOT_EQUAL, miss);
	return indexed(REG_CPU, RCX, 2, cache + (int64_t)offsetof(struct jump_cache_entry, code));
}

/*
 * Emits jump_cache_miss, and jump_indirect, which takes a guest address in RAX. Returns the
 * position of the last landing (see emit_exits.c), whose address lies at the bottom of the host's
 * stack. A guest's return that has no pending call arrives there; the landing pushes its own
 * address again and falls into jump_indirect.
 */
static uint32_t emit_register_jumps(struct translator *translator, struct assembler *x)
{
	struct x86_operand key = CPU_FIELD(translator_tables.mode_key);
	uint32_t last_landing;

	translator->trampolines.jump_cache_miss = x->position;
	x86_alu(x, XOR, DWORD, reg(RAX), key);
	x86_mov(x, DWORD, CPU_FIELD(jump_target), reg(RAX));
	x86_mov(x, DWORD, reg(RAX), imm(LEFT_FOR_REGISTER_TARGET));
	x86_jump(x, ALWAYS, translator->trampolines.leave);

	last_landing = x->position;
	x86_mov64(x, RCX, (uintptr_t)translator->buffer.executable + last_landing);
	x86_push(x, RCX);
	translator->trampolines.jump_indirect = x->position;
	x86_jump_indirect(x,
			  emit_jump_cache_probe(x, key, translator->trampolines.jump_cache_miss));
	return last_landing;
}

static void emit_enter(struct translator *translator, struct assembler *x, uint32_t last_landing)
{
	translator->trampolines.enter = x->position;
	for (uint32_t i = 0; i < ARRAY_LENGTH(callee_saved); i++)
		x86_push(x, callee_saved[i]);
	x86_mov(x, QWORD, reg(RAX), reg(RSI));
	x86_mov64(x, REG_CPU, (uintptr_t)translator->cpu + CPU_BIAS);
	x86_mov64(x, REG_MEMORY, (uintptr_t)translator->cpu->bus->memory);
	x86_mov64(x, RCX, (uintptr_t)translator->buffer.executable + last_landing);
	x86_push(x, RCX);
	x86_mov(x, QWORD, CPU_FIELD(translator_tables.empty_stack), reg(RSP));
	x86_op64(x, LEA, RCX, at(RSP, -MAX_PENDING_CALLS * (int64_t)sizeof(void *)));
	x86_mov(x, QWORD, CPU_FIELD(translator_tables.full_stack), reg(RCX));
	load_registers(translator, x);
	x86_jump_indirect(x, reg(RAX));
}

/* Calls RAX with the stack aligned. RSP is kept in `keeper`, which must be callee-saved. */
static void call_rax_aligned(struct assembler *x, enum x86_reg keeper)
{
	x86_mov(x, QWORD, reg(keeper), reg(RSP));
	x86_alu(x, AND, QWORD, reg(RSP), imm(-STACK_ALIGNMENT));
	x86_call_indirect(x, reg(RAX));
	x86_mov(x, QWORD, reg(RSP), reg(keeper));
}

/* Calls the translator_call in RAX, with ECX as its argument. */
static void emit_call_trampoline(struct translator *translator, struct assembler *x)
{
	translator->trampolines.call = x->position;
	save_registers(translator, x);
	x86_mov(x, DWORD, reg(RSI), reg(RCX));
	call_rax_aligned(x, RBX);
	load_registers(translator, x);
	x86_return(x);
}

/* The C code that times blocks needs no guest register, so only these are saved around it. */
static const enum x86_reg caller_saved[] = { RDX, RSI, RDI, R8, R9, R10, R11, RBP };

static void push_caller_saved(struct assembler *x)
{
	for (uint32_t i = 0; i < ARRAY_LENGTH(caller_saved); i++)
		x86_push(x, caller_saved[i]);
}

static void pop_caller_saved_and_return(struct assembler *x)
{
	for (uint32_t i = ARRAY_LENGTH(caller_saved); i--;)
		x86_pop(x, caller_saved[i]);
	x86_return(x);
}

/* Calls a guard_handler with the address in EAX and the guard in ECX. */
static void emit_guard_trampoline(struct translator *translator, struct assembler *x,
				  enum guard_kind kind)
{
	uint32_t handler = x->position;

	push_caller_saved(x);
	x86_mov64(x, RDI, (uintptr_t)translator->guards);
	x86_mov(x, QWORD, reg(RSI), reg(REG_KEY));
	x86_mov(x, DWORD, reg(RDX), reg(RAX));
	x86_mov(x, QWORD, reg(R8), reg(REG_BUDGET));
	x86_mov64(x, RAX, (uintptr_t)guard_handlers[kind]);
	call_rax_aligned(x, RBP);
	x86_mov(x, QWORD, reg(REG_KEY), reg(RAX));
	pop_caller_saved_and_return(x);
	translator->trampolines.handlers[kind] = handler;
	translator->trampolines.look_ups[kind] = emit_early_look_up(translator, kind, handler);
}

/*
 * For a block whose bucket in the memo has another key first. ECX is the path. Moves RAX, which is
 * the key's low half, by as much as the right entry lies from that first one.
 */
static void emit_timing_trampoline(struct translator *translator, struct assembler *x)
{
	int64_t second = offsetof(struct memo_bucket, entries[1]);
	int64_t uses = second + (int64_t)offsetof(struct memo_entry, uses);
	uint32_t to_c[2];

	align_code(translator);
	translator->trampolines.time_block = x->position;
	x86_op64(x, LEA, RCX, indexed(REG_CPU, RCX, 0, memo_table_offset(translator)));
	x86_alu(x, CMP, QWORD, reg(REG_KEY), indexed(RCX, RAX, 0, second));
	to_c[0] = x86_jump(x, IF_NOT_EQUAL, 0);
	/* Now and then, C sees whether the two entries should change places. */
	x86_test(x, BYTE, indexed(RCX, RAX, 0, uses), USES_BETWEEN_SWAPS - 1);
	to_c[1] = x86_jump(x, IF_EQUAL, 0);
	x86_alu(x, ADD, DWORD, reg(RAX), imm((uint32_t)second));
	x86_return(x);
	x86_retarget(x, to_c[0], x->position);
	x86_retarget(x, to_c[1], x->position);
	push_caller_saved(x);
	x86_push(x, RCX);
	x86_op64(x, LEA, RSI, at(RCX, -memo_table_offset(translator)));
	x86_alu(x, SUB, QWORD, reg(RSI), reg(REG_CPU));
	transfer_frame(translator, x, true);
	x86_mov64(x, RAX, (uintptr_t)time_block);
	call_rax_aligned(x, RBP);
	x86_mov64(x, RDI, (uintptr_t)translator);
	x86_mov(x, QWORD, reg(REG_BUDGET), at(RDI, offsetof(struct translator, frame.budget)));
	x86_pop(x, RCX);
	x86_alu(x, SUB, QWORD, reg(RAX), reg(RCX));
	pop_caller_saved_and_return(x);
}

void emit_trampolines(struct translator *translator)
{
	struct assembler *x = &translator->hot;

	pins_choose(&translator->pins, free_registers(translator));
	emit_leave(translator, x);
	emit_enter(translator, x, emit_register_jumps(translator, x));
	emit_call_trampoline(translator, x);
	if (!translator->memo)
		return;
	emit_timing_trampoline(translator, x);
	for (uint32_t kind = 0; kind < GUARD_KIND_COUNT; kind++)
		emit_guard_trampoline(translator, x, kind);
}

uint32_t enter_code(struct translator *translator, uint32_t code)
{
	const uint8_t *trampoline = translator->buffer.executable + translator->trampolines.enter;
	enter_function *enter;

	/* ISO C has no cast from data to code. */
	memcpy(&enter, &trampoline, sizeof(enter));
	return enter(translator, translator->buffer.executable + code);
}
