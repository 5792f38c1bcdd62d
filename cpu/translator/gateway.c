/* The code that enters translations from C, leaves them, and calls C from them. */
#include <string.h>

#include "cpu/translator/emit.h"

typedef uint32_t enter_function(struct translator *translator, const void *code);

static const enum x86_reg callee_saved[] = { RBX, RBP, R12, R13, R14, R15 };

/* By use in GCC's output, which favours the same few registers in every program. */
static const uint8_t hottest_registers[] = { 17, 19, 3, 1, 21, 4, 11, 23, 16, 25 };

static void choose_pins(struct translator *translator)
{
	enum x86_reg hosts[] = { RBX, RDX, RSI, RDI, R8, R9, R10, R11, R12, R13 };
	uint32_t next = 0;

	memset(translator->pins, NOT_PINNED, sizeof(translator->pins));
	for (uint32_t i = 0; i < ARRAY_LENGTH(hosts); i++)
		if (!(hosts[i] == REG_TRACE && translator->cpu->recorder) &&
		    !(hosts[i] == REG_PIPELINE && translator->memo))
			translator->pins[hottest_registers[next++]] = hosts[i];
}

static void transfer(struct x86 *x, bool save, enum x86_size size, enum x86_reg number,
		     struct place home)
{
	x86_mov(x, size, save ? home : reg(number), save ? reg(number) : home);
}

static void transfer_pins(const struct translator *translator, struct x86 *x, bool save)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (translator->pins[i] != NOT_PINNED)
			transfer(x, save, DWORD, translator->pins[i], gpr_in_memory(i));
}

/* Leaves the translator's address in RDI, so the pins must be in memory. */
static void transfer_frame(const struct translator *translator, struct x86 *x, bool save)
{
	x86_mov64(x, RDI, (uintptr_t)translator);
	transfer(x, save, QWORD, REG_BUDGET, at(RDI, offsetof(struct translator, frame.budget)));
	if (translator->cpu->recorder)
		transfer(x, save, QWORD, REG_TRACE,
			 at(RDI, offsetof(struct translator, frame.trace)));
	if (translator->memo)
		transfer(x, save, QWORD, REG_PIPELINE,
			 at(RDI, offsetof(struct translator, frame.pipeline)));
}

static void save_registers(const struct translator *translator, struct x86 *x)
{
	transfer_pins(translator, x, true);
	transfer_frame(translator, x, true);
}

static void load_registers(const struct translator *translator, struct x86 *x)
{
	transfer_frame(translator, x, false);
	transfer_pins(translator, x, false);
}

void emit_gateways(struct translator *translator)
{
	struct x86 *x = &translator->hot;

	choose_pins(translator);

	translator->gateways.enter = x->position;
	for (uint32_t i = 0; i < ARRAY_LENGTH(callee_saved); i++)
		x86_push(x, callee_saved[i]);
	x86_mov(x, QWORD, reg(RAX), reg(RSI));
	x86_mov64(x, REG_CPU, (uintptr_t)translator->cpu + CPU_BIAS);
	x86_mov64(x, REG_MEMORY, (uintptr_t)translator->cpu->bus->memory);
	load_registers(translator, x);
	x86_jump_indirect(x, reg(RAX));

	translator->gateways.leave = x->position;
	save_registers(translator, x);
	for (uint32_t i = ARRAY_LENGTH(callee_saved); i--;)
		x86_pop(x, callee_saved[i]);
	x86_return(x);

	/* Calls RAX with ECX. Two return addresses and six pushes leave the stack aligned. */
	translator->gateways.call = x->position;
	save_registers(translator, x);
	x86_mov(x, DWORD, reg(RSI), reg(RCX));
	x86_call_indirect(x, reg(RAX));
	load_registers(translator, x);
	x86_return(x);
}

uint32_t enter_code(struct translator *translator, uint32_t code)
{
	const uint8_t *gateway = translator->buffer.executable + translator->gateways.enter;
	enter_function *enter;

	/* ISO C has no cast from data to code. */
	memcpy(&enter, &gateway, sizeof(enter));
	return enter(translator, translator->buffer.executable + code);
}
