#include "support/image/instructions.h"

#include "support/base/bits.h"

bool image_insn_at(struct image *image, uint32_t address, struct insn *insn)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(image, &count);

	for (uint32_t i = 0; i < count; i++)
		if (address - sections[i].address <= sections[i].size - 4) {
			*insn = decode(
				load_be32(sections[i].bytes + (address - sections[i].address)));
			return true;
		}
	return false;
}
