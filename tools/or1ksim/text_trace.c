#include "tools/or1ksim/text_trace.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/isa/disassemble.h"
#include "cpu/isa/spr.h"
#include "support/trace/trace.h"
#include "tools/or1ksim/log_records.h"

struct text_trace {
	const struct machine *machine;
	struct trace_style style;
	uint32_t named_core;
};

struct effect_text {
	char text[32];
};

static int hex_digits(uint8_t access)
{
	if (access & ACCESS_8)
		return 2;
	return access & ACCESS_16 ? 4 : 8;
}

static struct effect_text describe_effect(const struct cpu *cpu, const struct step_report *step)
{
	const struct insn_info *info = insn_info(&step->insn);
	struct effect_text effect = { "" };
	size_t size = sizeof(effect.text);

	if (step->exception && step->exception != VECTOR_SYSCALL)
		snprintf(effect.text, size, "exception 0x%" PRIx32, step->exception);
	else if (info->format & OPERAND_D)
		snprintf(effect.text, size, "r%-2u        = %08" PRIx32, step->insn.d,
			 cpu_gpr(cpu, step->insn.d));
	else if (info->opclass == OPCLASS_WRITE)
		snprintf(effect.text, size, "[%08" PRIx32 "] = %0*" PRIx32, step->address,
			 hex_digits(step->access), step->stored);
	else if (info->opclass == OPCLASS_SYSTEM && info->variant == SYSTEM_TO_SPR)
		snprintf(effect.text, size, "SPR[%04" PRIx32 "]  = %08" PRIx32, step->address,
			 cpu_spr(cpu, step->address));
	return effect;
}

static void PRINTF_LIKE(2) append(struct trace_line *line, const char *format, ...)
{
	size_t length = strlen(line->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line->text + length, sizeof(line->text) - length, format, arguments);
	va_end(arguments);
}

static void print_address(struct trace_line *line, struct trace_style style,
			  const struct step_report *step)
{
	if (style.physical_pc && step->fetched)
		append(line, "%08" PRIx32 ": ", step->physical_pc);
	else if (style.physical_pc)
		append(line, "--------: ");
	if (style.virtual_pc || !style.physical_pc)
		append(line, "%08" PRIx32 ": ", step->pc);
}

static void print_step(struct trace_line *line, struct trace_style style, const struct cpu *cpu,
		       const struct step_report *step)
{
	uint32_t sr = cpu_spr(cpu, SPR_SR);
	char text[80];

	append(line, sr & SR_SM ? "S " : "U ");
	print_address(line, style, step);
	if (!step->fetched) {
		append(line, "-------- <not fetched: exception 0x%" PRIx32 ">\n", step->exception);
		return;
	}
	if (step->insn.opcode == OP_illegal) {
		append(line, "%08" PRIx32 " <invalid>\n", step->insn.word);
		return;
	}
	snprintf(text, sizeof(text), "%-7s %s", insn_info(&step->insn)->mnemonic,
		 disassemble_operands(&step->insn, step->pc, SYNTAX_OR1KSIM).text);
	append(line, "%08" PRIx32 " %-24s%-21s  flag: %d\n", step->insn.word, text,
	       describe_effect(cpu, step).text, (sr & SR_F) != 0);
}

static void on_step(void *self, const struct cpu_event *event)
{
	const struct step_report *step = event->step;
	struct text_trace *trace = self;
	const struct machine *machine = trace->machine;
	struct trace_line line = { "" };

	if (machine->nop_calls.exited)
		return;
	print_step(&line, trace->style, machine->cpu, step);
	if (machine->trace_capture) {
		*machine->trace_capture = line;
		return;
	}
	log_core(machine->setup.console.output, machine->cpu, &trace->named_core);
	output_write(machine->setup.console.output, line.text, strlen(line.text));
}

bool text_trace_attach(struct machine *machine, struct trace_style style, struct error *err)
{
	struct text_trace *trace = malloc(sizeof(*trace));

	if (!trace)
		return fail_no_memory(err);
	*trace = (struct text_trace){ machine, style, MAX_CORES };
	machine->tracer = (struct cpu_observer){ on_step, .self = trace };
	machine_observe(machine, (struct machine_observer){ trace, .destroy = free });
	return true;
}
