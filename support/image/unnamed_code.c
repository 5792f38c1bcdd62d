/* Tells code from the padding and the constants that also lie between symbols. */
#include "cpu/isa/abi.h"
#include "cpu/isa/decode.h"
#include "support/base/bits.h"
#include "support/image/image.h"

/* Every function returns, calls or loops. A small number reads as a forward l.j, so that is left
 * out. */
static bool is_sign_of_code(const struct code_section *section, uint32_t offset)
{
	const struct insn insn = decode(load_be32(section->bytes + offset));

	if (insn.opcode == OP_rfe || (insn.opcode == OP_jr && insn.b == LINK_REGISTER))
		return true;
	return insn_is_jump(&insn) && insn_info(&insn)->format == FORMAT_N &&
	       (insn.opcode != OP_j || (int32_t)insn.immediate < 0) &&
	       offset + insn.immediate < section->size;
}

static bool has_unnamed_code(struct image *image, const struct code_section *section)
{
	for (uint64_t offset = 0; offset + 4 <= section->size; offset += 4) {
		const uint32_t address = section->address + (uint32_t)offset;
		const struct symbol *symbol = image_symbol_at(image, address);

		if (symbol)
			offset += ((uint64_t)symbol->address + max_u64(symbol->size, 1) - 1 -
				   address) /
				  4 * 4;
		else if (is_sign_of_code(section, (uint32_t)offset))
			return true;
	}
	return false;
}

bool image_has_unnamed_code(struct image *image)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(image, &count);

	if (image_is_linux_kernel(image))
		return false; /* its only such code is dead: weak functions that were overridden */
	for (uint32_t i = 0; i < count; i++)
		if (sections[i].executable &&
		    has_unnamed_code(image_overlay(image, &sections[i]), &sections[i]))
			return true;
	return false;
}
