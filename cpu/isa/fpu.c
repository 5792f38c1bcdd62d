/*
 * Software floating point. It uses only integers, so the host's rounding mode and its rules for
 * tininess and NaNs do not matter. One implementation serves both precisions: it is inlined into
 * each entry point with the layout as a constant.
 */
#include "cpu/isa/fpu.h"

#include "cpu/isa/fpu_layout.h"

__extension__ typedef unsigned __int128 uint128;

/* The bit that holds the leading one of a significand; the bit above it takes a carry. */
enum { POINT = 62 };

/* significand * 2^(exponent - POINT). Bit 0 is sticky: it stands for all that was shifted out. */
struct unpacked {
	bool negative;
	int32_t exponent;
	uint64_t significand;
};

/* An unpacked number with 64 more bits, for a product that must not be rounded yet. */
struct wide_unpacked {
	bool negative;
	int32_t exponent;
	uint128 significand;
};

static ALWAYS_INLINE struct fp_result zero(struct fp_layout f, bool negative)
{
	return (struct fp_result){ sign_bit(f, negative), FPCSR_ZF };
}

static ALWAYS_INLINE struct fp_result infinity(struct fp_layout f, bool negative, uint32_t flags)
{
	return (struct fp_result){ sign_bit(f, negative) | infinity_bits(f), FPCSR_INF | flags };
}

static ALWAYS_INLINE struct fp_result quiet_nan(struct fp_layout f, bool negative, bool signalled)
{
	return (struct fp_result){ sign_bit(f, negative) | infinity_bits(f) | quiet_bit(f),
				   FPCSR_QNF | (signalled ? FPCSR_IVF : 0) };
}

/* The default NaN is quiet, as IEEE 754 demands, unlike mor1kx's. The sign is OR1200's. */
static ALWAYS_INLINE struct fp_result invalid(struct fp_layout f)
{
	return quiet_nan(f, true, true);
}

/* As in mor1kx, the first NaN passes on its sign and none of its payload. */
static struct fp_result propagate_nan(struct fp_layout f, uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t first = is_nan(f, b) ? b : c;

	return quiet_nan(f, is_negative(f, is_nan(f, a) ? a : first),
			 is_signalling(f, a) || is_signalling(f, b) || is_signalling(f, c));
}

static ALWAYS_INLINE uint64_t shift_right_sticky(uint64_t value, uint32_t count)
{
	count = count < 63 ? count : 63;
	return value >> count | ((value & ((1ULL << count) - 1)) != 0);
}

static uint128 shift_right_sticky_wide(uint128 value, uint32_t count)
{
	count = count < 127 ? count : 127;
	return value >> count | ((value & (((uint128)1 << count) - 1)) != 0);
}

/* Moves the leading one, which must exist, to POINT. */
static ALWAYS_INLINE struct unpacked normalize(struct unpacked x)
{
	int32_t zeros = __builtin_clzll(x.significand);
	uint64_t top = x.significand << zeros;

	return (struct unpacked){ x.negative, x.exponent + 1 - zeros, top >> 1 | (top & 1) };
}

/* The operand must be finite and not zero. */
static ALWAYS_INLINE struct unpacked unpack(struct fp_layout f, uint64_t bits)
{
	int32_t field = (int32_t)(magnitude(f, bits) >> f.fraction_bits);
	uint64_t fraction = (bits & (hidden_bit(f) - 1)) << (POINT - f.fraction_bits);

	if (UNLIKELY(!field))
		return normalize((struct unpacked){ is_negative(f, bits), 1 - bias(f), fraction });
	return (struct unpacked){ is_negative(f, bits), field - bias(f), fraction | 1ULL << POINT };
}

static ALWAYS_INLINE bool rounds_outwards(enum fp_rounding rounding, bool negative)
{
	return rounding == (negative ? ROUND_DOWN : ROUND_UP);
}

static struct fp_result overflow(struct fp_layout f, bool negative, enum fp_rounding rounding)
{
	if (rounding == ROUND_NEAREST || rounds_outwards(rounding, negative))
		return infinity(f, negative, FPCSR_OVF | FPCSR_IXF);
	return (struct fp_result){ sign_bit(f, negative) | (infinity_bits(f) - 1),
				   FPCSR_OVF | FPCSR_IXF };
}

/* Rounds a normalized number to the layout. */
static ALWAYS_INLINE struct fp_result pack(struct fp_layout f, struct unpacked x,
					   enum fp_rounding rounding)
{
	uint32_t spare = POINT - f.fraction_bits;
	uint64_t spare_mask = (1ULL << spare) - 1;
	int32_t field = x.exponent + bias(f);
	uint32_t if_inexact = FPCSR_IXF;
	uint64_t increment = 0;

	if (UNLIKELY(field < 1)) {
		x.significand = shift_right_sticky(x.significand, (uint32_t)(1 - field));
		field = 1;
		if_inexact |= FPCSR_UNF;
	}
	if (LIKELY(rounding == ROUND_NEAREST))
		increment = spare_mask / 2 + (x.significand >> spare & 1);
	else if (rounds_outwards(rounding, x.negative))
		increment = spare_mask;

	/* The leading one, and any carry out of the rounding, add to the exponent field. */
	uint64_t bits =
		((uint64_t)(field - 1) << f.fraction_bits) + ((x.significand + increment) >> spare);

	if (UNLIKELY(bits >= infinity_bits(f)))
		return overflow(f, x.negative, rounding);
	return (struct fp_result){ sign_bit(f, x.negative) | bits,
				   (x.significand & spare_mask ? if_inexact : 0) |
					   (bits ? 0 : FPCSR_ZF) };
}

/* For when an operand is zero or infinite, and neither is a NaN. */
static struct fp_result add_special(struct fp_layout f, uint64_t a, uint64_t b,
				    enum fp_rounding rounding)
{
	uint64_t larger = magnitude(f, a) > magnitude(f, b) ? a : b;
	bool cancel = (a ^ b) == sign_bit(f, true);
	bool negative = cancel ? rounding == ROUND_DOWN : is_negative(f, larger);

	if (is_infinite(f, larger))
		return cancel ? invalid(f) : infinity(f, negative, 0);
	return is_zero(f, larger) ? zero(f, negative) : (struct fp_result){ larger, 0 };
}

static ALWAYS_INLINE struct fp_result add(struct fp_layout f, uint64_t a, uint64_t b, bool subtract,
					  enum fp_rounding rounding)
{
	uint64_t term = b ^ sign_bit(f, subtract);

	if (UNLIKELY(!is_ordinary(f, a) || !is_ordinary(f, b)))
		return is_nan(f, a) || is_nan(f, b) ? propagate_nan(f, a, b, 0)
						    : add_special(f, a, term, rounding);

	uint64_t larger = magnitude(f, a) > magnitude(f, b) ? a : term;
	struct unpacked sum = unpack(f, larger);
	struct unpacked smaller = unpack(f, a ^ term ^ larger);
	uint64_t aligned = shift_right_sticky(smaller.significand,
					      (uint32_t)(sum.exponent - smaller.exponent));

	sum.significand += sum.negative == smaller.negative ? aligned : -aligned;
	if (UNLIKELY(!sum.significand))
		return zero(f, rounding == ROUND_DOWN);
	return pack(f, normalize(sum), rounding);
}

/* The exact product. Its leading one is at bit 64 + POINT or one below. */
static ALWAYS_INLINE struct wide_unpacked product(struct unpacked a, struct unpacked b)
{
	return (struct wide_unpacked){ a.negative != b.negative, a.exponent + b.exponent + 1,
				       (uint128)(a.significand << 1) * b.significand };
}

/* Narrows to 64 bits. The upper half must hold more significant bits than a result keeps. */
static ALWAYS_INLINE struct unpacked upper_half(struct wide_unpacked x)
{
	uint64_t significand = (uint64_t)(x.significand >> 64) | ((uint64_t)x.significand != 0);

	return normalize((struct unpacked){ x.negative, x.exponent, significand });
}

static struct fp_result multiply_special(struct fp_layout f, uint64_t a, uint64_t b)
{
	bool negative = is_negative(f, a ^ b);

	if (is_nan(f, a) || is_nan(f, b))
		return propagate_nan(f, a, b, 0);
	if (!is_infinite(f, a) && !is_infinite(f, b))
		return zero(f, negative);
	return is_zero(f, a) || is_zero(f, b) ? invalid(f) : infinity(f, negative, 0);
}

static ALWAYS_INLINE struct fp_result multiply(struct fp_layout f, uint64_t a, uint64_t b,
					       enum fp_rounding rounding)
{
	if (UNLIKELY(!is_ordinary(f, a) || !is_ordinary(f, b)))
		return multiply_special(f, a, b);
	return pack(f, upper_half(product(unpack(f, a), unpack(f, b))), rounding);
}

static struct fp_result divide_special(struct fp_layout f, uint64_t a, uint64_t b)
{
	bool negative = is_negative(f, a ^ b);

	if (is_nan(f, a) || is_nan(f, b))
		return propagate_nan(f, a, b, 0);
	if (magnitude(f, a) == magnitude(f, b))
		return invalid(f);
	if (is_infinite(f, a))
		return infinity(f, negative, 0);
	return is_zero(f, b) ? infinity(f, negative, FPCSR_DZF) : zero(f, negative);
}

static ALWAYS_INLINE struct fp_result divide(struct fp_layout f, uint64_t a, uint64_t b,
					     enum fp_rounding rounding)
{
	if (UNLIKELY(!is_ordinary(f, a) || !is_ordinary(f, b)))
		return divide_special(f, a, b);

	struct unpacked x = unpack(f, a);
	struct unpacked y = unpack(f, b);
	uint64_t divisor = y.significand >> (POINT - f.fraction_bits);
	/* A single's quotient has bits enough without the slower, wide division. */
	uint32_t scale = f.width == 64 ? f.fraction_bits : 0;
	uint128 dividend = (uint128)x.significand << scale;
	uint64_t quotient = scale ? (uint64_t)(dividend / divisor) : x.significand / divisor;

	x.negative ^= y.negative;
	x.exponent += (int32_t)(f.fraction_bits - scale) - y.exponent;
	x.significand = quotient | (quotient * divisor != (uint64_t)dividend);
	return pack(f, normalize(x), rounding);
}

/* The sum, which is exact but for the sticky bit. */
static struct wide_unpacked add_wide(struct wide_unpacked x, struct wide_unpacked y)
{
	int32_t exponent = x.exponent > y.exponent ? x.exponent : y.exponent;
	uint128 a = shift_right_sticky_wide(x.significand, (uint32_t)(exponent - x.exponent));
	uint128 b = shift_right_sticky_wide(y.significand, (uint32_t)(exponent - y.exponent));

	if (x.negative == y.negative)
		return (struct wide_unpacked){ x.negative, exponent, a + b };
	return a > b ? (struct wide_unpacked){ x.negative, exponent, a - b }
		     : (struct wide_unpacked){ y.negative, exponent, b - a };
}

static struct fp_result multiply_add_special(struct fp_layout f, uint64_t a, uint64_t b, uint64_t c,
					     enum fp_rounding rounding)
{
	if (is_nan(f, a) || is_nan(f, b) || is_nan(f, c))
		return propagate_nan(f, a, b, c);
	if (is_ordinary(f, a) && is_ordinary(f, b))
		return is_zero(f, c) ? multiply(f, a, b, rounding)
				     : infinity(f, is_negative(f, c), 0);

	struct fp_result term = multiply_special(f, a, b);

	return term.flags & FPCSR_IVF ? term : add_special(f, term.value, c, rounding);
}

static ALWAYS_INLINE struct fp_result multiply_add(struct fp_layout f, uint64_t a, uint64_t b,
						   uint64_t c, enum fp_rounding rounding)
{
	if (UNLIKELY(!is_ordinary(f, a) || !is_ordinary(f, b) || !is_ordinary(f, c)))
		return multiply_add_special(f, a, b, c, rounding);

	struct unpacked z = unpack(f, c);
	struct wide_unpacked sum = add_wide(
		product(unpack(f, a), unpack(f, b)),
		(struct wide_unpacked){ z.negative, z.exponent, (uint128)z.significand << 64 });

	if (UNLIKELY(!sum.significand))
		return zero(f, rounding == ROUND_DOWN);
	/* After cancellation, bring up enough bits to round from. */
	for (; !(sum.significand >> (64 + POINT - 4)); sum.exponent -= 4)
		sum.significand <<= 4;
	return pack(f, upper_half(sum), rounding);
}

/* The integer is as wide as the layout. */
static ALWAYS_INLINE struct fp_result from_integer(struct fp_layout f, uint64_t integer,
						   enum fp_rounding rounding)
{
	bool negative = is_negative(f, integer);
	uint64_t size = negative ? sign_bit(f, true) - magnitude(f, integer) : integer;

	if (!size)
		return zero(f, false);
	return pack(f, normalize((struct unpacked){ negative, POINT, size }), rounding);
}

/* The result saturates, and a NaN counts as positive: see pfpu32_f2i.v in mor1kx. */
static ALWAYS_INLINE struct fp_result to_integer(struct fp_layout f, uint64_t a)
{
	uint64_t lowest = sign_bit(f, true);

	if (is_zero(f, a))
		return zero(f, false);

	struct unpacked x = unpack(f, a);

	if (x.exponent < 0)
		return (struct fp_result){ 0, FPCSR_ZF | FPCSR_IXF };
	if (UNLIKELY(x.exponent >= (int32_t)f.width - 1)) {
		bool fits = x.negative && x.exponent == (int32_t)f.width - 1 &&
			    x.significand == 1ULL << POINT;

		return (struct fp_result){ x.negative && !is_nan(f, a) ? lowest : lowest - 1,
					   fits ? 0 : FPCSR_IVF };
	}

	uint64_t whole = x.significand >> (POINT - x.exponent);

	return (struct fp_result){ x.negative ? lowest | (lowest - whole) : whole,
				   whole << (POINT - x.exponent) == x.significand ? 0 : FPCSR_IXF };
}

static ALWAYS_INLINE struct fp_result convert(struct fp_layout from, struct fp_layout to,
					      uint64_t a, enum fp_rounding rounding)
{
	bool negative = is_negative(from, a);

	if (LIKELY(is_ordinary(from, a)))
		return pack(to, unpack(from, a), rounding);
	if (is_nan(from, a))
		return quiet_nan(to, negative, is_signalling(from, a));
	return is_zero(from, a) ? zero(to, negative) : infinity(to, negative, 0);
}

enum fp_relation {
	LESS = 1 << 0,
	EQUAL = 1 << 1,
	GREATER = 1 << 2,
	UNORDERED = 1 << 3,
};

static const uint8_t true_when[] = {
	[FP_EQ] = EQUAL,
	[FP_NE] = UNORDERED | LESS | GREATER,
	[FP_GT] = GREATER,
	[FP_GE] = GREATER | EQUAL,
	[FP_LT] = LESS,
	[FP_LE] = LESS | EQUAL,
	[FP_UEQ] = UNORDERED | EQUAL,
	[FP_UNE] = UNORDERED | LESS | GREATER,
	[FP_UGT] = UNORDERED | GREATER,
	[FP_UGE] = UNORDERED | GREATER | EQUAL,
	[FP_ULT] = UNORDERED | LESS,
	[FP_ULE] = UNORDERED | LESS | EQUAL,
	[FP_UN] = UNORDERED,
};

/* Integers that are in the same order as the numbers, with both zeros equal. */
static ALWAYS_INLINE int64_t rank(struct fp_layout f, uint64_t x)
{
	return is_negative(f, x) ? -(int64_t)magnitude(f, x) : (int64_t)x;
}

static ALWAYS_INLINE struct fp_result compare(struct fp_layout f, enum fp_op op, uint64_t a,
					      uint64_t b)
{
	uint32_t flags = is_infinite(f, a) || is_infinite(f, b) ? FPCSR_INF : 0;
	uint32_t relation = LESS << ((rank(f, a) >= rank(f, b)) + (rank(f, a) > rank(f, b)));

	if (UNLIKELY(is_nan(f, a) || is_nan(f, b))) {
		bool signalled = is_signalling(f, a) || is_signalling(f, b);

		relation = UNORDERED;
		if (op == FP_EQ || op == FP_NE ? signalled : op < FP_UEQ)
			flags |= FPCSR_IVF;
	}
	return (struct fp_result){ (true_when[op] & relation) != 0, flags };
}

static ALWAYS_INLINE struct fp_result operate(struct fp_layout f, enum fp_op op, uint64_t a,
					      uint64_t b, uint64_t addend,
					      enum fp_rounding rounding)
{
	switch (op) {
	case FP_ADD:
	case FP_SUB:
		return add(f, a, b, op == FP_SUB, rounding);
	case FP_MUL:
		return multiply(f, a, b, rounding);
	case FP_DIV:
		return divide(f, a, b, rounding);
	case FP_MADD:
		return multiply_add(f, a, b, addend, rounding);
	case FP_ITOF:
		return from_integer(f, a, rounding);
	case FP_FTOI:
		return to_integer(f, a);
	case FP_WIDEN:
		return convert(single_layout, double_layout, (uint32_t)a, rounding);
	case FP_NARROW:
		return convert(double_layout, single_layout, a, rounding);
	default:
		return compare(f, op, a, b);
	}
}

struct fp_result fpu_single(enum fp_op op, uint32_t a, uint32_t b, uint32_t addend,
			    enum fp_rounding rounding)
{
	return operate(single_layout, op, a, b, addend, rounding);
}

struct fp_result fpu_double(enum fp_op op, uint64_t a, uint64_t b, uint64_t addend,
			    enum fp_rounding rounding)
{
	return operate(double_layout, op, a, b, addend, rounding);
}
