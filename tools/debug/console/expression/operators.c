#include "tools/debug/console/expression/operators.h"

#include <strings.h>

#include "support/base/nearest.h"

enum { MAX_ANONYMOUS_DEPTH = 16 };

static const struct data_type *promoted(const struct data_type *type)
{
	if (type->kind == TYPE_FLOAT)
		return type;
	return type->size < 4 ? &type_int : type_integer(type->size, type->kind == TYPE_SIGNED);
}

static const struct data_type *common_type(const struct data_type *a, const struct data_type *b)
{
	a = promoted(a);
	b = promoted(b);
	if ((a->kind == TYPE_FLOAT) != (b->kind == TYPE_FLOAT))
		return a->kind == TYPE_FLOAT ? a : b;
	if (a->size != b->size)
		return a->size > b->size ? a : b;
	return a->kind == TYPE_UNSIGNED ? a : b;
}

static bool is_shift(const char *op)
{
	return (op[0] == '<' || op[0] == '>') && op[1] == op[0];
}

static bool compare(const char *op, const struct value *left, const struct value *right)
{
	uint64_t flip = left->type->kind == TYPE_SIGNED ? 1ULL << 63 : 0;
	uint64_t a = value_number(left) ^ flip, b = value_number(right) ^ flip;
	bool less = (a < b), equal = (a == b), greater = (a > b);

	if (left->type->kind == TYPE_FLOAT) {
		less = value_real(left) < value_real(right);
		equal = value_real(left) == value_real(right);
		greater = value_real(left) > value_real(right);
	}
	if (op[0] == '=' || op[0] == '!')
		return equal == (op[0] == '=');
	return (op[0] == '<' ? less : greater) || (op[1] == '=' && equal);
}

static bool compute_real(const struct scope *scope, char op, struct value *left, double b)
{
	double a = value_real(left);

	if (!strchr("+-*/", op))
		return fail(scope->err, "That operator needs integers.");
	*left = value_of_real(left->type, op == '+'   ? a + b
					  : op == '-' ? a - b
					  : op == '*' ? a * b
						      : a / b);
	return true;
}

static uint64_t divide(uint64_t a, uint64_t b, bool is_signed)
{
	if (is_signed && b == UINT64_MAX)
		return -a;
	return is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
}

static uint64_t compute_integer(char op, uint64_t a, uint64_t b, bool is_signed)
{
	switch (op) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b ? divide(a, b, is_signed) : 0;
	case '%':
		return b ? a - b * divide(a, b, is_signed) : 0;
	case '&':
		return a & b;
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '<':
		return b < 64 ? a << b : 0;
	default:
		return is_signed ? (uint64_t)((int64_t)a >> min_u64(b, 63)) : b < 64 ? a >> b : 0;
	}
}

static bool is_pointer(const struct value *value)
{
	return value->type->kind == TYPE_POINTER;
}

static void move_pointer(const struct scope *scope, char op, struct value *left, struct value right)
{
	struct value pointer = is_pointer(left) ? *left : right;
	struct value other = is_pointer(left) ? right : *left;
	const struct data_type *target = type_target(scope, pointer.type);
	int64_t element_size = target && target->size ? target->size : 1;
	uint64_t a = value_number(&pointer), b = value_number(&other);

	if (is_pointer(&other))
		*left = value_of_number(&type_int, (uint64_t)((int32_t)(a - b) / element_size));
	else
		*left = value_of_number(pointer.type,
					a + (op == '+' ? b : -b) * (uint64_t)element_size);
}

static bool repeat(const struct scope *scope, struct value *first, uint64_t length)
{
	uint32_t size = first->type->size;

	if (first->lval != LVAL_MEMORY || first->bits || !size)
		return fail(scope->err, "Only a value in memory can be repeated with @.");
	if (!length || length > UINT32_MAX / size)
		return fail(scope->err, "The count after @ is out of range.");
	first->type = type_array_of(scope, first->type, (uint32_t)length);
	return first->type != NULL;
}

bool apply_binary(const struct scope *scope, const char *op, struct value *left, struct value right)
{
	const struct data_type *type;

	if (op[0] == '@')
		return value_load(scope, &right) && repeat(scope, left, value_number(&right));
	if (!value_load(scope, left) || !value_load(scope, &right))
		return false;
	if (op[0] == '+' ? is_pointer(left) != is_pointer(&right)
			 : op[0] == '-' && is_pointer(left)) {
		move_pointer(scope, op[0], left, right);
		return true;
	}
	type = common_type(left->type, is_shift(op) ? left->type : right.type);
	*left = value_convert(left, type);
	right = value_convert(&right, type);
	if (strchr("=!<>", op[0]) && !is_shift(op))
		*left = value_of_number(&type_int, compare(op, left, &right));
	else if (type->kind == TYPE_FLOAT)
		return compute_real(scope, op[0], left, value_real(&right));
	else if (strchr("/%", op[0]) && !value_number(&right) && !scope->types_only)
		return fail(scope->err, "Division by zero.");
	else
		*left = value_of_number(type, compute_integer(op[0], value_number(left),
							      value_number(&right),
							      type->kind == TYPE_SIGNED));
	return true;
}

/* A plain number, or a pointer to void, is taken to point to an unsigned word. */
static bool dereference(const struct scope *scope, struct value *value)
{
	const struct data_type *target;

	if (!value_load(scope, value))
		return false;
	target = is_pointer(value) ? type_target(scope, value->type) : NULL;
	*value = value_in_memory(target ? target : &type_unsigned, (uint32_t)value_number(value));
	return true;
}

static bool take_address(const struct scope *scope, struct value *value)
{
	bool in_memory = value->lval == LVAL_MEMORY || value->lval == LVAL_PHYSICAL;
	const struct data_type *pointer = type_pointer_to(scope, value->type);

	if ((!in_memory && !scope->types_only) || value->bits)
		return fail(scope->err, "The value is not in memory, so it has no address.");
	if (pointer)
		*value = value_of_number(pointer, value->address);
	return pointer != NULL;
}

bool apply_unary(const struct scope *scope, char op, struct value *value)
{
	switch (op) {
	case '*':
		return dereference(scope, value);
	case '&':
		return take_address(scope, value);
	case '!':
		return apply_binary(scope, "==", value, value_of_number(&type_int, 0));
	case '~':
		return apply_binary(scope, "^", value, value_of_number(&type_int, UINT64_MAX));
	default:
		return apply_binary(scope, "*", value,
				    value_of_number(&type_int, op == '-' ? UINT64_MAX : 1));
	}
}

bool apply_index(const struct scope *scope, struct value *value, struct value index)
{
	const struct data_type *element = value->type->element;

	if (!element && !is_pointer(value))
		return fail(scope->err, "Only an array or a pointer can take an index.");
	if (!value_load(scope, &index))
		return false;
	if (!element)
		return apply_binary(scope, "+", value, index) && dereference(scope, value);
	*value = value_part(value, element, (uint32_t)value_number(&index) * element->size);
	return true;
}

bool apply_cast(const struct scope *scope, struct value *value, const struct data_type *type)
{
	if (!type_is_scalar(type)) {
		value->type = type;
		value->fields = NULL;
		value->bits = 0;
		return value->lval == LVAL_MEMORY ||
		       fail(scope->err, "Only a value in memory can be cast to that type.");
	}
	if (!value_load(scope, value))
		return false;
	*value = value_convert(value, type);
	return true;
}

static bool find_member(struct value *value, struct nearest *nearest, uint32_t depth)
{
	for (size_t i = 0; i < value->type->member_count && depth < MAX_ANONYMOUS_DEPTH; i++) {
		const struct data_member *member = &value->type->members[i];
		struct value part = value_member(value, member);

		if (member->name ? strcmp(member->name, nearest->wanted) == 0
				 : find_member(&part, nearest, depth + 1)) {
			*value = part;
			return true;
		}
		if (member->name)
			nearest_consider(nearest, member->name);
	}
	return false;
}

static bool find_field(struct value *value, struct nearest *nearest)
{
	for (const struct bit_field *field = value->fields; field->name; field++) {
		if (strcasecmp(field->name, nearest->wanted) == 0 &&
		    field->shift + field->width <= 8 * value->type->size) {
			value->first_bit = 8 * value->type->size - field->shift - field->width;
			value->bits = field->width;
			value->fields = NULL;
			return true;
		}
		nearest_consider(nearest, field->name);
	}
	return false;
}

bool apply_member(const struct scope *scope, struct value *value, const char *name)
{
	struct nearest nearest = { .wanted = name };

	if (value->fields)
		return find_field(value, &nearest) || nearest_fail(&nearest, "field", scope->err);
	if ((is_pointer(value) || value->type->element) && !dereference(scope, value))
		return false;
	if (!value->type->member_count)
		return fail(scope->err, "There is no member %s: the value is not a structure.",
			    name);
	return find_member(value, &nearest, 0) || nearest_fail(&nearest, "member", scope->err);
}
