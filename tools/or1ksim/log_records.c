#include "tools/or1ksim/log_records.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/isa/disassemble.h"
#include "cpu/isa/spr.h"

enum { CELL_COLUMNS = 13, MIN_CELLS = 3 };

static void write_state(struct output *out, const struct cpu *cpu, const struct step_report *step)
{
	output_print(out, "\nEXECUTED(%11" PRIu64 "): %08" PRIx32 ":  %08" PRIx32 "\n",
		     cpu_instructions(cpu), step->pc, step->insn.word);
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		output_print(out, "GPR%2" PRIu32 ": %08" PRIx32 "  %s", i, cpu_gpr(cpu, i),
			     i % 4 == 3 ? "\n" : "");
	output_print(out,
		     "SR   : %08" PRIx32 "  EPCR0: %08" PRIx32 "  EEAR0: %08" PRIx32
		     "  ESR0 : %08" PRIx32 "\n",
		     cpu_spr(cpu, SPR_SR), cpu_spr(cpu, SPR_EPCR), cpu_spr(cpu, SPR_EEAR),
		     cpu_spr(cpu, SPR_ESR));
}

/* The columns of operand values before an instruction in a "software" log. */
struct cells {
	struct output *out;
	const struct cpu *cpu;
	uint32_t count;
};

static void add_blank(struct cells *cells)
{
	output_print(cells->out, "%*s", CELL_COLUMNS, "");
	cells->count++;
}

static void add_value(struct cells *cells, const char *name, uint32_t value)
{
	output_print(cells->out, "%s =%08" PRIx32 " ", name, value);
	cells->count++;
}

static void add_register(struct cells *cells, bool is_operand, uint32_t number)
{
	if (is_operand && number == 0) {
		add_blank(cells);
	} else if (is_operand) {
		output_print(cells->out, "r%-2" PRIu32 "=%08" PRIx32 " ", number,
			     cpu_gpr(cells->cpu, number));
		cells->count++;
	}
}

static void add_memory(struct cells *cells, const struct step_report *step)
{
	add_value(cells, "EA", step->address);
	if (step->exception)
		add_blank(cells);
	else
		add_value(cells, "PA", step->physical_address);
}

/* Writes the operands' values, in the order of disassemble_operands. */
static void write_operands(struct output *out, const struct cpu *cpu,
			   const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	uint32_t format = insn_info(insn)->format;
	struct cells cells = { out, cpu, 0 };

	add_register(&cells, format & OPERAND_D, insn->d);
	add_register(&cells, format & OPERAND_D2, insn_d2(insn));
	if (format & OPERAND_MEMORY) {
		add_memory(&cells, step);
		format &= ~(uint32_t)(OPERAND_A | OPERAND_I);
	}
	add_register(&cells, format & OPERAND_A, insn->a);
	add_register(&cells, format & OPERAND_A2, insn_a2(insn));
	add_register(&cells, format & OPERAND_B, insn->b);
	add_register(&cells, format & OPERAND_B2, insn_b2(insn));
	if (format & (OPERAND_I | OPERAND_K | OPERAND_L | OPERAND_N | OPERAND_PAGE))
		add_blank(&cells);
	if (insn_info(insn)->opclass == OPCLASS_BRANCH || insn->opcode == OP_cmov)
		add_value(&cells, "SR", cpu_spr(cpu, SPR_SR));
	while (cells.count < MIN_CELLS)
		add_blank(&cells);
}

static void write_label(struct output *out, struct image *image, uint32_t pc)
{
	const struct symbol *symbol = image_symbol_at(image, pc);

	if (symbol && symbol->address == pc) {
		output_write_plain(out, symbol->linkage_name, strlen(symbol->linkage_name),
				   TEXT_NAME);
		output_print(out, ":\n");
	}
}

void log_execution(struct output *out, enum record_style style, struct image *image,
		   const struct cpu *cpu, const struct step_report *step)
{
	/* Decodes the word anew, since step->insn is illegal if this processor lacks the opcode. */
	const struct insn insn = decode(step->insn.word);

	if (style == STYLE_DEFAULT || style == STYLE_HARDWARE) {
		write_state(out, cpu, step);
		return;
	}
	write_label(out, image, step->pc);
	if (style == STYLE_SOFTWARE)
		write_operands(out, cpu, step);
	if (insn.opcode == OP_illegal)
		output_print(out, "%08" PRIx32 " <invalid>\n", step->pc);
	else
		output_print(out, "%08" PRIx32 " %s %s\n", step->pc, insn_info(&insn)->mnemonic,
			     disassemble_operands(&insn, step->pc, SYNTAX_OR1KSIM).text);
}

void log_ruler(struct output *out, uint64_t instruction)
{
	output_print(out, "--------------------- %8" PRIu64 " instruction ---------------------\n",
		     instruction);
}

void log_core(struct output *out, const struct cpu *cpu, uint32_t *named)
{
	if (cpu_core_count(cpu) > 1 && cpu_core_number(cpu) != *named)
		output_print(out, "CPU %" PRIu32 "\n", cpu_core_number(cpu));
	*named = cpu_core_number(cpu);
}

void log_read(struct output *out, uint32_t address, uint32_t value)
{
	output_print(out, "[%08" PRIx32 "] -> read %08" PRIx32 "\n", address, value);
}

void log_store(struct output *out, uint32_t address, enum width width, uint32_t value, bool direct)
{
	output_print(out, "[%08" PRIx32 "] -> %swrite %0*" PRIx32 "\n", address,
		     direct ? "DIRECT " : "", 2 * (int)width, value);
}
