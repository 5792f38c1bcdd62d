/* The work that translated code leaves to C without ending its block. */
#include "cpu/core/compute.h"
#include "cpu/translator/internal.h"

static void write_tlb(struct cpu *cpu, const struct insn *insn)
{
	disturb_idle(cpu);
	spr_write(cpu, cpu->gpr[insn->a] | insn->immediate, cpu->gpr[insn->b]);
}

void call_for_instruction(struct translator *translator, uint32_t argument)
{
	const struct translation *translation = &translator->translations[argument >> REASON_BITS];
	uint32_t index = argument % (1 << REASON_BITS);
	const struct insn *insn = &translation->insns[index];
	struct cpu *cpu = translator->cpu;

	if (insn->opcode == OP_mfspr)
		cpu->gpr[insn->d] = cpu_spr(cpu, insn->immediate);
	else if (insn->opcode == OP_mtspr)
		write_tlb(cpu, insn);
	else
		compute_any(cpu, insn, translation->key.pc + 4 * index);
}

void call_for_branch_event(struct translator *translator, uint32_t argument)
{
	const struct translation *translation = &translator->translations[argument >> REASON_BITS];
	struct cpu *cpu = translator->cpu;
	uint32_t index = translation->count - after_jump(cpu->flags, 0) / 4;

	NOTIFY(cpu, CPU_EVENT_BRANCH,
	       .branch = { &translation->insns[index], translation->key.pc + 4 * index,
			   argument % (1 << REASON_BITS) == EXIT_TAKEN });
}

static uint64_t budget_left(const struct translator *translator)
{
	uint64_t budget = translator->frame.budget;

	if (translator->memo)
		return (int32_t)budget > 0 ? (uint32_t)budget : 0;
	return budget >> 2 * FIELD_BITS;
}

void withhold_budget(struct translator *translator)
{
	uint64_t amount = budget_left(translator) << (translator->memo ? 0 : 2 * FIELD_BITS);

	forget_timer(translator);
	translator->withheld += amount;
	translator->frame.budget -= amount;
}

/* Between these two calls, observers may record events and add hooks. */
static void lend_trace(struct translator *translator)
{
	recorder_window(translator->cpu->recorder)->cursor = translator->frame.trace;
}

static void take_trace_back(struct translator *translator)
{
	struct trace_window *window = recorder_window(translator->cpu->recorder);

	translator->frame.trace = window->cursor;
	if (translator->must_flush || translator->must_leave ||
	    window->cursor + TRACE_SLACK + TRACE_WORDS_PER_INSN * budget_left(translator) >
		    window->end)
		withhold_budget(translator);
}

void call_for_function_hook(struct translator *translator, uint32_t pc)
{
	lend_trace(translator);
	function_hooks_fire(translator->cpu, pc);
	take_trace_back(translator);
}

void call_for_stack_switch(struct translator *translator, uint32_t unused)
{
	const struct open_block *block = &translator->cpu->block;

	(void)unused;
	lend_trace(translator);
	NOTIFY(translator->cpu, CPU_EVENT_STACK_SWITCH,
	       .stack_switch = { block->old_sp, block->new_sp });
	take_trace_back(translator);
}
