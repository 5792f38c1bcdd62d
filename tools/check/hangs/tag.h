/* A value's tag says which bits vary between iterations, and which come from an input (flow.h). */
#ifndef TOOLS_CHECK_HANGS_TAG_H
#define TOOLS_CHECK_HANGS_TAG_H

#include "cpu/isa/decode.h"
#include "mem/bus.h"

#define ALL_BITS UINT32_MAX
#define SIGN_BIT 0x80000000U

/* `bits` of a value are copies of bits of the numbered input, rotated left. */
struct bit_origin {
	uint32_t bits;
	uint8_t input, rotation;
};

struct bit_tag {
	uint32_t varying; /* the bits that may differ from one iteration to the next */
	struct bit_origin origin;
};

static inline uint32_t rotate_left(uint32_t bits, uint32_t count)
{
	return bits << count % 32 | bits >> -count % 32;
}

/* Keeps the bits of the mask, then rotates them. */
static inline struct bit_tag tag_select(struct bit_tag tag, uint32_t mask, uint32_t rotation)
{
	return (struct bit_tag){ rotate_left(tag.varying & mask, rotation),
				 { rotate_left(tag.origin.bits & mask, rotation), tag.origin.input,
				   (uint8_t)((tag.origin.rotation + rotation) % 32) } };
}

static inline struct bit_tag tag_extend(struct bit_tag tag, enum datum datum)
{
	uint32_t mask = width_mask(datum_bytes(datum));

	tag = tag_select(tag, mask, 0);
	if (datum & DATUM_SIGNED && tag.varying > mask >> 1)
		tag.varying |= ~mask;
	return tag;
}

static inline struct bit_tag tag_shift(struct bit_tag tag, enum logic kind, uint32_t count)
{
	struct bit_tag result = kind == LOGIC_SLL ? tag_select(tag, ALL_BITS >> count, count)
						  : tag_select(tag, ALL_BITS << count, 32 - count);

	if (kind == LOGIC_SRA && tag.varying & SIGN_BIT)
		result.varying |= ~(ALL_BITS >> count);
	return result;
}

#endif
