/* DWARF's call frame information: where a function keeps its caller's registers. */
#ifndef SUPPORT_IMAGE_CALL_FRAMES_H
#define SUPPORT_IMAGE_CALL_FRAMES_H

#include "support/image/image.h"

enum { RULED_REGISTERS = 32 };

struct register_rule {
	enum { RULE_SAME, RULE_LOST, RULE_AT_OFFSET, RULE_IS_OFFSET, RULE_IN_REGISTER } kind;
	uint32_t number; /* an offset from the frame's address, or a register */
};

/* The frame's address (CFA) is a register plus an offset. */
struct frame_rules {
	uint32_t cfa_register, cfa_offset;
	uint32_t return_register;
	struct register_rule registers[RULED_REGISTERS];
};

/* The rules before the instruction at the address. False if none can be followed. */
bool image_frame_rules(struct image *image, uint32_t address, struct frame_rules *rules);

#endif
