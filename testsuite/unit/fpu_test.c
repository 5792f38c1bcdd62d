/* The floating-point unit against the host's IEEE arithmetic, and what IEEE 754 leaves open. */
#include <fenv.h>
#include <inttypes.h>
#include <math.h>

#include "cpu/isa/fpu.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

struct precision {
	uint32_t width, fraction_bits;
	uint64_t infinity;
};

static const struct precision narrow = { 32, 23, 0x7f800000 };
static const struct precision wide = { 64, 52, 0x7ff0000000000000 };

struct question {
	const struct precision *precision; /* of the operands */
	enum fp_op op;
	uint64_t a, b, c;
	enum fp_rounding rounding;
};

union single {
	uint32_t bits;
	float value;
};

union pair {
	uint64_t bits;
	double value;
};

static uint64_t sign_of(const struct precision *p)
{
	return 1ULL << (p->width - 1);
}

static uint64_t size_of(const struct precision *p, uint64_t bits)
{
	return bits & (sign_of(p) - 1);
}

static struct fp_result ask(const struct question *q)
{
	if (q->precision == &wide || q->op == FP_WIDEN)
		return fpu_double(q->op, q->a, q->b, q->c, q->rounding);
	return fpu_single(q->op, (uint32_t)q->a, (uint32_t)q->b, (uint32_t)q->c, q->rounding);
}

/* The operands are volatile so that each is computed here and now, in the mode that was set. */
#define HOST_ARITHMETIC(op, a, b, c, fused, integer) \
	((op) == FP_ADD	   ? (a) + (b)               \
	 : (op) == FP_SUB  ? (a) - (b)               \
	 : (op) == FP_MUL  ? (a) * (b)               \
	 : (op) == FP_DIV  ? (a) / (b)               \
	 : (op) == FP_MADD ? fused((a), (b), (c))    \
			   : (integer))

static uint64_t host_single(const struct question *q)
{
	volatile union single a = { (uint32_t)q->a };
	volatile union single b = { (uint32_t)q->b };
	volatile union single c = { (uint32_t)q->c };

	if (q->op == FP_WIDEN)
		return (volatile union pair){ .value = a.value }.bits;
	a.value = HOST_ARITHMETIC(q->op, a.value, b.value, c.value, fmaf, (float)(int32_t)a.bits);
	return a.bits;
}

static uint64_t host_double(const struct question *q)
{
	volatile union pair a = { q->a };
	volatile union pair b = { q->b };
	volatile union pair c = { q->c };

	if (q->op == FP_NARROW)
		return (volatile union single){ .value = (float)a.value }.bits;
	a.value = HOST_ARITHMETIC(q->op, a.value, b.value, c.value, fma, (double)(int64_t)a.bits);
	return a.bits;
}

static struct fp_result host_rounded(const struct question *q, enum fp_rounding rounding)
{
	static const int modes[] = { FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD };

	assert_int_equal(fesetround(modes[rounding]), 0);
	assert_int_equal(feclearexcept(FE_ALL_EXCEPT), 0);

	uint64_t value = q->precision == &wide ? host_double(q) : host_single(q);
	int raised = fetestexcept(FE_ALL_EXCEPT);

	return (struct fp_result){ value, (raised & FE_INEXACT ? FPCSR_IXF : 0) |
						  (raised & FE_OVERFLOW ? FPCSR_OVF : 0) |
						  (raised & FE_INVALID ? FPCSR_IVF : 0) |
						  (raised & FE_DIVBYZERO ? FPCSR_DZF : 0) };
}

static const struct precision *result_precision(const struct question *q)
{
	if (q->op == FP_WIDEN)
		return &wide;
	return q->op == FP_NARROW ? &narrow : q->precision;
}

/* Hosts differ on tininess, but a result is tiny before rounding if it is so when truncated. */
static struct fp_result host_arithmetic(const struct question *q)
{
	const struct precision *p = result_precision(q);
	bool tiny = !(host_rounded(q, ROUND_TO_ZERO).value & p->infinity);
	struct fp_result result = host_rounded(q, q->rounding);

	if (tiny && result.flags & FPCSR_IXF)
		result.flags |= FPCSR_UNF;
	if (!size_of(p, result.value))
		result.flags |= FPCSR_ZF;
	if (size_of(p, result.value) == p->infinity)
		result.flags |= FPCSR_INF;
	return result;
}

static double as_double(const struct precision *p, uint64_t bits)
{
	return p == &wide ? (union pair){ bits }.value : (union single){ (uint32_t)bits }.value;
}

static struct fp_result host_to_integer(const struct question *q)
{
	uint64_t lowest = sign_of(q->precision);
	double value = as_double(q->precision, q->a);
	double whole = trunc(value);

	if (isnan(value) || whole >= (double)lowest)
		return (struct fp_result){ lowest - 1, FPCSR_IVF };
	if (whole < -(double)lowest)
		return (struct fp_result){ lowest, FPCSR_IVF };
	return (struct fp_result){ (uint64_t)(int64_t)whole & (2 * lowest - 1),
				   (whole == value ? 0 : FPCSR_IXF) | (whole == 0 ? FPCSR_ZF : 0) };
}

static bool signals(const struct precision *p, uint64_t bits)
{
	return size_of(p, bits) > p->infinity && !(bits >> (p->fraction_bits - 1) & 1);
}

static struct fp_result host_comparison(const struct question *q)
{
	double a = as_double(q->precision, q->a);
	double b = as_double(q->precision, q->b);
	const bool answers[] = {
		[FP_EQ] = (a == b),	     [FP_NE] = (a != b),
		[FP_GT] = (a > b),	     [FP_GE] = (a >= b),
		[FP_LT] = (a < b),	     [FP_LE] = (a <= b),
		[FP_UNE] = !(a == b),	     [FP_UEQ] = !(a < b || a > b),
		[FP_UGT] = !(a <= b),	     [FP_UGE] = !(a < b),
		[FP_ULT] = !(a >= b),	     [FP_ULE] = !(a > b),
		[FP_UN] = isunordered(a, b),
	};
	bool invalid = q->op >= FP_GT && q->op <= FP_LE && isunordered(a, b);

	if (q->op <= FP_NE)
		invalid = signals(q->precision, q->a) || signals(q->precision, q->b);
	return (struct fp_result){ answers[q->op], (invalid ? FPCSR_IVF : 0) |
							   (isinf(a) || isinf(b) ? FPCSR_INF : 0) };
}

static void expect(const struct question *q, struct fp_result got, struct fp_result wanted)
{
	if (got.value != wanted.value || got.flags != wanted.flags)
		fail_msg("operation %d of %" PRIu32 " bits, rounding %d, on %" PRIx64 ", %" PRIx64
			 ", %" PRIx64 ": got %" PRIx64 " with flags %" PRIx32 ", wanted %" PRIx64
			 " with %" PRIx32,
			 q->op, q->precision->width, q->rounding, q->a, q->b, q->c, got.value,
			 got.flags, wanted.value, wanted.flags);
}

static void check_arithmetic(const struct question *q)
{
	const struct precision *p = result_precision(q);
	struct fp_result wanted = host_arithmetic(q);
	struct fp_result got = ask(q);

	if (size_of(p, wanted.value) > p->infinity && size_of(p, got.value) > p->infinity) {
		wanted.value = got.value;
		wanted.flags |= FPCSR_QNF;
		assert_false(signals(p, got.value));
		/* IEEE 754 does not say whether 0 * infinity + a quiet NaN is invalid. */
		if (q->op == FP_MADD && size_of(p, q->c) > p->infinity && !signals(p, q->a) &&
		    !signals(p, q->b) && !signals(p, q->c))
			wanted.flags &= ~FPCSR_IVF;
	}
	expect(q, got, wanted);
}

static void check(struct question q)
{
	if (q.op == FP_WIDEN || q.op == FP_NARROW)
		q.op = q.precision == &wide ? FP_NARROW : FP_WIDEN;
	for (q.rounding = ROUND_NEAREST; q.rounding <= ROUND_DOWN; q.rounding++) {
		if (q.op >= FP_EQ)
			expect(&q, ask(&q), host_comparison(&q));
		else if (q.op == FP_FTOI)
			expect(&q, ask(&q), host_to_integer(&q));
		else
			check_arithmetic(&q);
	}
}

enum { EDGE_EXPONENTS = 7, EDGE_FRACTIONS = 4, EDGES = 2 * EDGE_EXPONENTS * EDGE_FRACTIONS };

static uint64_t edge(const struct precision *p, uint32_t index)
{
	uint64_t unit = 1ULL << p->fraction_bits;
	uint64_t top = p->infinity / unit;
	const uint64_t exponents[EDGE_EXPONENTS] = {
		0, 1, top / 2 - 1, top / 2, top / 2 + p->width - 1, top - 1, top,
	};
	const uint64_t fractions[EDGE_FRACTIONS] = { 0, 1, unit / 2, unit - 1 };

	return index % 2 * sign_of(p) | exponents[index / 2 % EDGE_EXPONENTS] * unit |
	       fractions[index / 2 / EDGE_EXPONENTS];
}

static void check_edges(const struct precision *p)
{
	for (uint32_t i = 0; i < EDGES * EDGES; i++) {
		struct question q = { p, .a = edge(p, i / EDGES), .b = edge(p, i % EDGES) };

		for (q.op = FP_ADD; q.op <= FP_UN; q.op++)
			check(q);
		q.op = FP_MADD;
		for (uint32_t j = 0; j < EDGES; j++) {
			q.c = edge(p, j);
			check(q);
		}
	}
}

/* Long runs of ones and zeros make the ties and the carries that even bits hardly ever do. */
static uint64_t operand(struct seeded *random, const struct precision *p)
{
	uint64_t unit = 1ULL << p->fraction_bits;
	uint64_t top = p->infinity / unit;
	const uint64_t centres[] = {
		0, top / 4, top / 2, top / 2, top / 2 - 127, top / 2 + 127, seeded_word(random),
	};
	uint64_t exponent = SEEDED_PICK(random, centres);
	uint64_t bits = seeded_bits(random);

	exponent += seeded_below(random, 2 * p->width) - (uint64_t)p->width;
	if (seeded_one_in(random, 2)) {
		bits = 0;
		for (uint32_t runs = seeded_below(random, 5); runs; runs--)
			bits ^= UINT64_MAX >> seeded_below(random, 64);
	}
	return seeded_below(random, 2) * sign_of(p) | (exponent & top) * unit | (bits & (unit - 1));
}

static uint64_t neighbour(struct seeded *random, const struct precision *p, uint64_t bits)
{
	return (bits + seeded_below(random, 5) - 2) & (2 * sign_of(p) - 1);
}

static void check_seeded(const struct precision *p)
{
	struct seeded random = { p->width };

	for (uint64_t left = seeded_setting("ORRERY_SEEDS", 1000) * 100; left; left--) {
		struct question q = { p, .op = (enum fp_op)seeded_below(&random, FP_NARROW) };

		q.a = operand(&random, p);
		q.b = seeded_one_in(&random, 8) ? neighbour(&random, p, q.a) : operand(&random, p);
		q.c = operand(&random, p);
		if (q.op == FP_ITOF)
			q.a >>= seeded_below(&random, p->width);
		check(q);
		q.op = (enum fp_op)(FP_EQ + seeded_below(&random, FP_UN - FP_EQ + 1));
		check(q);
		/* An addend that cancels nearly all of the product. */
		q.op = FP_MUL;
		q.c = neighbour(&random, p, ask(&q).value ^ sign_of(p));
		q.op = FP_MADD;
		check(q);
	}
}

static void edge_operands_agree_with_the_host(void **state)
{
	(void)state;
	check_edges(&narrow);
	check_edges(&wide);
}

static void seeded_operands_agree_with_the_host(void **state)
{
	(void)state;
	check_seeded(&narrow);
	check_seeded(&wide);
}

static void nans_are_quiet_and_keep_only_a_sign(void **state)
{
	enum { INVALID = FPCSR_IVF | FPCSR_QNF };
	static const struct {
		struct question question;
		struct fp_result answer;
	} cases[] = {
		{ { &narrow, FP_DIV, .a = 0, .b = 0 }, { 0xffc00000, INVALID } },
		{ { &narrow, FP_MUL, .a = 0xff800000, .b = 0 }, { 0xffc00000, INVALID } },
		{ { &narrow, FP_SUB, .a = 0xff800000, .b = 0xff800000 }, { 0xffc00000, INVALID } },
		{ { &narrow, FP_SUB, .b = 0xffc01234 }, { 0xffc00000, FPCSR_QNF } },
		{ { &narrow, FP_ADD, .a = 0x7fc01234, .b = 0xff800001 }, { 0x7fc00000, INVALID } },
		{ { &narrow, FP_WIDEN, .a = 0xff800001 }, { 0xfff8000000000000, INVALID } },
		{ { &wide, FP_DIV, .a = 0, .b = 0 }, { 0xfff8000000000000, INVALID } },
		{ { &wide, FP_NARROW, .a = 0x7ffc000000000000 }, { 0x7fc00000, FPCSR_QNF } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		expect(&cases[i].question, ask(&cases[i].question), cases[i].answer);
}

static void the_host_environment_is_neither_used_nor_changed(void **state)
{
	(void)state;
	assert_int_equal(fesetround(FE_DOWNWARD), 0);
	assert_int_equal(feclearexcept(FE_ALL_EXCEPT), 0);
	assert_int_equal(fpu_single(FP_DIV, 0x3f800000, 0x40400000, 0, ROUND_NEAREST).value,
			 0x3eaaaaab);
	assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
	assert_int_equal(fegetround(), FE_DOWNWARD);
}

static int restore_host(void **state)
{
	(void)state;
	return fesetenv(FE_DFL_ENV);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(edge_operands_agree_with_the_host),
		cmocka_unit_test(seeded_operands_agree_with_the_host),
		cmocka_unit_test(nans_are_quiet_and_keep_only_a_sign),
		cmocka_unit_test(the_host_environment_is_neither_used_nor_changed),
	};

	return cmocka_run_group_tests(tests, NULL, restore_host);
}
