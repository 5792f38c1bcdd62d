/* What is known of the bits of one value, and how moving the bits changes that. */
#ifndef TOOLS_CHECK_HANGS_TAG_H
#define TOOLS_CHECK_HANGS_TAG_H

#include "cpu/isa/decode.h"

#define ALL_BITS UINT32_MAX
#define SIGN_BIT 0x80000000U

/* These bits of a value are those of a source, rotated left. */
struct origin {
	uint32_t bits;
	uint8_t source, rotation;
};

struct tag {
	uint32_t unsteady; /* the bits that may differ from one lap to the next */
	struct origin origin;
};

static inline uint32_t rotate_left(uint32_t bits, uint32_t count)
{
	return bits << count % 32 | bits >> -count % 32;
}

static inline uint32_t low_bits(uint32_t bytes)
{
	return ALL_BITS >> (32 - 8 * bytes);
}

/* Keeps the bits of the mask, then rotates them. */
static inline struct tag tag_select(struct tag tag, uint32_t mask, uint32_t rotation)
{
	return (struct tag){ rotate_left(tag.unsteady & mask, rotation),
			     { rotate_left(tag.origin.bits & mask, rotation), tag.origin.source,
			       (uint8_t)((tag.origin.rotation + rotation) % 32) } };
}

static inline struct tag tag_extend(struct tag tag, enum datum datum)
{
	uint32_t mask = low_bits(datum & ~DATUM_SIGNED);

	tag = tag_select(tag, mask, 0);
	if (datum & DATUM_SIGNED && tag.unsteady > mask >> 1)
		tag.unsteady |= ~mask;
	return tag;
}

static inline struct tag tag_shift(struct tag tag, enum logic kind, uint32_t count)
{
	struct tag result = kind == LOGIC_SLL ? tag_select(tag, ALL_BITS >> count, count)
					      : tag_select(tag, ALL_BITS << count, 32 - count);

	if (kind == LOGIC_SRA && tag.unsteady & SIGN_BIT)
		result.unsteady |= ~(ALL_BITS >> count);
	return result;
}

#endif
