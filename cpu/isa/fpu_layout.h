/* The two IEEE 754 formats, and what kind of number a bit pattern is. For cpu/isa/fpu.c. */
#ifndef CPU_ISA_FPU_LAYOUT_H
#define CPU_ISA_FPU_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bits.h"

struct fp_layout {
	uint32_t width, fraction_bits;
};

static const struct fp_layout single_layout = { 32, 23 };
static const struct fp_layout double_layout = { 64, 52 };

static ALWAYS_INLINE uint64_t sign_bit(struct fp_layout f, bool negative)
{
	return negative ? 1ULL << (f.width - 1) : 0;
}

static ALWAYS_INLINE uint64_t hidden_bit(struct fp_layout f)
{
	return 1ULL << f.fraction_bits;
}

static ALWAYS_INLINE uint64_t quiet_bit(struct fp_layout f)
{
	return hidden_bit(f) >> 1;
}

static ALWAYS_INLINE uint64_t infinity_bits(struct fp_layout f)
{
	return sign_bit(f, true) - hidden_bit(f);
}

static ALWAYS_INLINE int32_t bias(struct fp_layout f)
{
	return (int32_t)(infinity_bits(f) >> (f.fraction_bits + 1));
}

static ALWAYS_INLINE uint64_t magnitude(struct fp_layout f, uint64_t x)
{
	return x & (sign_bit(f, true) - 1);
}

static ALWAYS_INLINE bool is_negative(struct fp_layout f, uint64_t x)
{
	return x >> (f.width - 1);
}

static ALWAYS_INLINE bool is_zero(struct fp_layout f, uint64_t x)
{
	return !magnitude(f, x);
}

static ALWAYS_INLINE bool is_infinite(struct fp_layout f, uint64_t x)
{
	return magnitude(f, x) == infinity_bits(f);
}

static ALWAYS_INLINE bool is_nan(struct fp_layout f, uint64_t x)
{
	return magnitude(f, x) > infinity_bits(f);
}

static ALWAYS_INLINE bool is_signalling(struct fp_layout f, uint64_t x)
{
	return is_nan(f, x) && !(x & quiet_bit(f));
}

/* Finite and not zero. */
static ALWAYS_INLINE bool is_ordinary(struct fp_layout f, uint64_t x)
{
	return magnitude(f, x) - 1 < infinity_bits(f) - 1;
}

#endif
