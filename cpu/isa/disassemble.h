/* Instructions as text. */
#ifndef CPU_ISA_DISASSEMBLE_H
#define CPU_ISA_DISASSEMBLE_H

#include <stdint.h>

#include "cpu/isa/decode.h"

enum syntax {
	SYNTAX_OR1KSIM, /* hexadecimal immediates; jumps show their distance in words */
	SYNTAX_GNU,	/* as objdump, without symbols */
};

/* The mnemonic is insn_info(insn)->mnemonic. */
struct operand_text {
	char text[48];
};

struct operand_text disassemble_operands(const struct insn *insn, uint32_t pc, enum syntax syntax);

#endif
