/*
 * Evaluates an expression, and finds the range of addresses and cycles (the two "axes" of
 * validity.h) over which the result stays the same. An address or a cycle, plus a constant, is a
 * term with an axis; the operator that consumes the term narrows the range. So `addr >> 13` is
 * evaluated once for each page, and `cycle < 1000` twice for a run.
 */
#include "tools/analysis/query/expr.h"

struct term {
	int64_t value;
	enum axis axis;
};

static struct term fixed(int64_t value)
{
	return (struct term){ value, AXIS_NONE };
}

/* Returns the term's value, and narrows the validity on its axis to that single point. */
static int64_t pin(struct term term, struct validity *validity)
{
	if (term.axis)
		validity[term.axis] = (struct validity){ 0, 0 };
	return term.value;
}

static bool compare(enum operation operation, int64_t a, int64_t b)
{
	switch (operation) {
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_LESS:
		return a < b;
	case OP_AT_MOST:
		return a <= b;
	case OP_MORE:
		return a > b;
	default:
		return a >= b;
	}
}

/* Overflow wraps. No division can trap, because the most negative number is NO_VALUE. */
static int64_t compute(enum operation operation, int64_t a, int64_t b)
{
	if (a == NO_VALUE || b == NO_VALUE)
		return is_comparison(operation) ? operation == OP_UNEQUAL : NO_VALUE;
	switch (operation) {
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_AND:
		return a & b;
	case OP_SHIFT_LEFT:
		return b < 0 ? NO_VALUE : (int64_t)(b < 64 ? (uint64_t)a << b : 0);
	case OP_SHIFT_RIGHT:
		return b < 0 ? NO_VALUE : a >> min_u64((uint64_t)b, 63);
	case OP_ADD:
		return (int64_t)((uint64_t)a + (uint64_t)b);
	case OP_SUBTRACT:
		return (int64_t)((uint64_t)a - (uint64_t)b);
	case OP_MULTIPLY:
		return (int64_t)((uint64_t)a * (uint64_t)b);
	case OP_DIVIDE:
		return b ? a / b : NO_VALUE;
	case OP_REMAINDER:
		return b ? a % b : NO_VALUE;
	default:
		return compare(operation, a, b);
	}
}

/* Whether the value is so far from overflow that no sum of two, moved along an axis, gets there. */
static bool is_moderate(int64_t value)
{
	return value > -(INT64_C(1) << 56) && value < INT64_C(1) << 56;
}

static void narrow_to_side(struct validity *validity, int64_t moving, int64_t threshold)
{
	uint64_t bias = UINT64_C(1) << 63;

	validity_cut(validity, (uint64_t)moving + bias, (uint64_t)threshold + bias);
	validity_cut(validity, (uint64_t)moving + bias, (uint64_t)threshold + bias + 1);
}

/* Narrows the validity for `moving OP other`. Returns the result's axis, if it still has one. */
static enum axis follow(enum operation operation, struct term moving, int64_t other,
			struct validity *validities)
{
	struct validity *validity = &validities[moving.axis];
	uint64_t value = (uint64_t)moving.value;

	if (!is_moderate(moving.value) || !is_moderate(other))
		operation = OP_CONSTANT;
	if (operation == OP_ADD || operation == OP_SUBTRACT)
		return moving.axis;
	if (is_comparison(operation))
		narrow_to_side(validity, moving.value, other);
	else if (operation == OP_AND && other)
		validity_align(validity, value, (uint32_t)__builtin_ctzll((uint64_t)other));
	else if (operation == OP_SHIFT_RIGHT && other >= 0)
		validity_align(validity, value, (uint32_t)min_u64((uint64_t)other, 63));
	else if (operation == OP_DIVIDE && other > 0 && moving.value >= 0)
		validity_round(validity, value, (uint64_t)other);
	else
		pin(moving, validities);
	return AXIS_NONE;
}

static struct term combine(enum operation operation, struct term a, struct term b,
			   struct validity *validity)
{
	struct term result = fixed(compute(operation, a.value, b.value));
	bool is_symmetric = operation == OP_ADD || operation == OP_AND || is_comparison(operation);

	if (b.axis && !a.axis && is_symmetric)
		result.axis = follow(operation, b, a.value, validity);
	else if (a.axis)
		result.axis = follow(operation, a, pin(b, validity), validity);
	else
		pin(b, validity);
	return result;
}

static struct term evaluate(const struct expr_node *node, const int64_t *values,
			    struct validity *validity)
{
	const struct expr_node *const *operands = node->operands;
	struct term first;

	if (node->operation == OP_CONSTANT)
		return fixed(node->value);
	if (node->operation == OP_KEY)
		return (struct term){ values[node->value], all_keys[node->value].axis };
	first = evaluate(operands[0], values, validity);
	if (node->names)
		return fixed(
			dictionary_answers(node->names, pin(first, validity), operands[1]->value) ==
			(node->operation == OP_EQUAL));
	switch (node->operation) {
	case OP_NEGATE:
		return combine(OP_SUBTRACT, fixed(0), first, validity);
	case OP_COMPLEMENT:
		return combine(OP_XOR, first, fixed(-1), validity);
	case OP_NOT:
		return fixed(!is_true(pin(first, validity)));
	case OP_CONDITIONAL:
		return evaluate(operands[is_true(pin(first, validity)) ? 1 : 2], values, validity);
	case OP_LOGICAL_OR:
		return fixed(is_true(pin(first, validity)) ||
			     is_true(expr_value(operands[1], values, validity)));
	case OP_LOGICAL_AND:
		return fixed(is_true(pin(first, validity)) &&
			     is_true(expr_value(operands[1], values, validity)));
	default:
		return combine(node->operation, first, evaluate(operands[1], values, validity),
			       validity);
	}
}

int64_t expr_value(const struct expr_node *node, const int64_t *values,
		   struct validity validity[AXIS_COUNT])
{
	return pin(evaluate(node, values, validity), validity);
}
