#include "cpu/isa/disassemble.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(struct operand_text *out,
							 const char *format, ...)
{
	size_t used = strlen(out->text);
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(out->text + used, sizeof(out->text) - used, format, arguments);
	va_end(arguments);
}

static void start_operand(struct operand_text *out)
{
	if (out->text[0])
		append(out, ",");
}

static void append_register(struct operand_text *out, bool present, uint32_t number)
{
	if (!present)
		return;
	start_operand(out);
	append(out, "r%" PRIu32, number);
}

static void append_signed(struct operand_text *out, int32_t value, enum syntax syntax)
{
	start_operand(out);
	if (value < 0 || syntax == SYNTAX_GNU)
		append(out, "%" PRId32, value);
	else
		append(out, "0x%" PRIx32, (uint32_t)value);
}

static void append_unsigned(struct operand_text *out, uint32_t value, enum syntax syntax)
{
	start_operand(out);
	if (!value && syntax == SYNTAX_OR1KSIM)
		append(out, "0");
	else
		append(out, "0x%" PRIx32, value);
}

/* The immediate counts from the start of the unit of 2^bits bytes that holds the instruction. */
static void append_distance(struct operand_text *out, const struct insn *insn, uint32_t pc,
			    uint32_t bits, enum syntax syntax)
{
	if (syntax == SYNTAX_GNU)
		append_unsigned(out, (pc >> bits << bits) + insn->immediate, syntax);
	else
		append_signed(out, (int32_t)insn->immediate / (1 << bits), syntax);
}

struct operand_text disassemble_operands(const struct insn *insn, uint32_t pc, enum syntax syntax)
{
	uint32_t format = insn_info(insn)->format;
	struct operand_text out = { "" };

	append_register(&out, format & OPERAND_D, insn->d);
	append_register(&out, format & OPERAND_D2, insn_d2(insn));
	if (format & OPERAND_MEMORY) {
		append_signed(&out, (int32_t)insn->immediate, syntax);
		append(&out, "(r%d)", insn->a);
		format &= ~(uint32_t)(OPERAND_A | OPERAND_I);
	}
	append_register(&out, format & OPERAND_A, insn->a);
	append_register(&out, format & OPERAND_A2, insn_a2(insn));
	append_register(&out, format & OPERAND_B, insn->b);
	append_register(&out, format & OPERAND_B2, insn_b2(insn));
	if (format & OPERAND_I)
		append_signed(&out, (int32_t)insn->immediate, syntax);
	if (format & (OPERAND_K | OPERAND_L))
		append_unsigned(&out, insn->immediate, syntax);
	if (format & OPERAND_N)
		append_distance(&out, insn, pc, 2, syntax);
	if (format & OPERAND_PAGE)
		append_distance(&out, insn, pc, PAGE_BITS, syntax);
	return out;
}
