#include "support/trace/recorder/address_space.h"

enum {
	DIRECTORY_SHIFT = 24,
	RFE_MAJOR_OPCODE = 0x09,
};

void space_finder_see_event(struct space_finder *finder, const struct trace_event *event)
{
	if (event->kind != TRACE_EXCEPTION)
		return;
	finder->watching =
		event->values[0] == VECTOR_DTLB_MISS || event->values[0] == VECTOR_ITLB_MISS;
	finder->entry_offset = (event->values[2] >> DIRECTORY_SHIFT) * 4;
}

bool space_finder_see_block(struct space_finder *finder, const struct trace_block *block,
			    const uint32_t *addresses, uint32_t *root)
{
	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint32_t address = block->accesses[i] ? *addresses++ : 0;

		if (block->accesses[i] == (ACCESS_READ | ACCESS_32) &&
		    address % PAGE_BYTES == finder->entry_offset) {
			*root = address - finder->entry_offset;
			finder->watching = false;
			return true;
		}
	}
	finder->watching = block->words[block->insn_count - 1] >> 26 != RFE_MAJOR_OPCODE;
	return false;
}
