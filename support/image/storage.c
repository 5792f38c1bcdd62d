/* DWARF's location expressions: where a variable is at one moment. */
#include "support/base/bits.h"
#include "support/image/internal.h"

enum { MAX_STACK = 32, REGISTER_COUNT = 32 };

/* An operation that cannot be evaluated, such as a register's value on entry, sets `failed`. */
struct evaluator {
	const struct activation *activation;
	Dwarf_Die *function;
	Dwarf_Attribute *attribute; /* that has the expression */
	uint32_t stack[MAX_STACK];
	size_t depth;
	bool failed;
};

static void push(struct evaluator *state, uint64_t value)
{
	if (state->depth == MAX_STACK)
		state->failed = true;
	else
		state->stack[state->depth++] = (uint32_t)value;
}

static uint32_t pop(struct evaluator *state)
{
	state->failed |= !state->depth;
	return state->depth ? state->stack[--state->depth] : 0;
}

static uint32_t register_value(struct evaluator *state, uint64_t number)
{
	state->failed |= number >= REGISTER_COUNT || !(state->activation->known >> number & 1);
	return state->failed ? 0 : state->activation->gpr[number];
}

static uint32_t memory_value(struct evaluator *state, uint32_t address, uint64_t size)
{
	uint8_t bytes[4] = { 0 };

	state->failed |= size > 4 || !state->activation->read(state->activation->context, address,
							      bytes + 4 - size, size);
	return load_be32(bytes);
}

static uint32_t combine(struct evaluator *state, uint8_t atom, uint32_t a, uint32_t b)
{
	int64_t left = (int32_t)a, right = (int32_t)b;

	state->failed |= !b && (atom == DW_OP_div || atom == DW_OP_mod);
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		return b ? (uint32_t)(left / right) : 0;
	case DW_OP_mod:
		return b ? a % b : 0;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 32 ? a << b : 0;
	case DW_OP_shr:
		return b < 32 ? a >> b : 0;
	case DW_OP_shra:
		return (uint32_t)(left >> min_u64(b, 31));
	case DW_OP_eq:
	case DW_OP_ne:
		return (a == b) == (atom == DW_OP_eq);
	case DW_OP_lt:
	case DW_OP_ge:
		return (left < right) == (atom == DW_OP_lt);
	case DW_OP_gt:
	case DW_OP_le:
		return (left > right) == (atom == DW_OP_gt);
	default:
		state->failed = true;
		return 0;
	}
}

static void transform(struct evaluator *state, const Dwarf_Op *op)
{
	uint32_t top = pop(state), under;

	switch (op->atom) {
	case DW_OP_drop:
		break;
	case DW_OP_dup:
		push(state, top);
		push(state, top);
		break;
	case DW_OP_swap:
	case DW_OP_over:
		under = pop(state);
		if (op->atom == DW_OP_over)
			push(state, under);
		push(state, top);
		push(state, under);
		break;
	case DW_OP_plus_uconst:
		push(state, top + op->number);
		break;
	case DW_OP_neg:
	case DW_OP_not:
		push(state, ~top + (op->atom == DW_OP_neg));
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		push(state, memory_value(state, top, op->atom == DW_OP_deref ? 4 : op->number));
		break;
	default:
		push(state, combine(state, op->atom, pop(state), top));
	}
}

static bool operations_of(Dwarf_Die *die, unsigned name, const struct activation *activation,
			  Dwarf_Attribute *attribute, Dwarf_Op **ops, size_t *count)
{
	return die && libdw.dwarf_attr_integrate(die, name, attribute) &&
	       libdw.dwarf_getlocation_addr(attribute, activation->location, ops, count, 1) == 1 &&
	       *count;
}

static bool is_register(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31;
}

/* Split DWARF gives an index into a table of addresses. */
bool address_operand(Dwarf_Attribute *attribute, const Dwarf_Op *op, uint32_t *address)
{
	Dwarf_Addr value = op->number;
	Dwarf_Attribute slot;
	bool is_indexed = op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index;

	if (is_indexed ? libdw.dwarf_getlocation_attr(attribute, op, &slot) != 0 ||
				 libdw.dwarf_formaddr(&slot, &value) != 0
		       : op->atom != DW_OP_addr)
		return false;
	*address = (uint32_t)value;
	return true;
}

static void run(struct evaluator *state, const Dwarf_Op *op);

static uint32_t frame_base(struct evaluator *state)
{
	Dwarf_Attribute attribute;
	struct evaluator inner = { .activation = state->activation, .attribute = &attribute };
	Dwarf_Op *ops;
	size_t count;
	uint32_t base;

	if (!operations_of(state->function, DW_AT_frame_base, state->activation, &attribute, &ops,
			   &count))
		count = 0;
	for (size_t i = 0; i < count; i++)
		run(&inner, &ops[i]);
	base = pop(&inner);
	state->failed |= inner.failed;
	return base;
}

static void run(struct evaluator *state, const Dwarf_Op *op)
{
	uint8_t atom = op->atom;
	uint32_t address;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		push(state, atom - DW_OP_lit0);
	} else if (address_operand(state->attribute, op, &address)) {
		push(state, address + state->activation->bias);
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		push(state, op->number);
	} else if (is_register(op)) {
		push(state, register_value(state, atom - DW_OP_reg0));
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		push(state, register_value(state, atom - DW_OP_breg0) + op->number);
	} else if (atom == DW_OP_fbreg) {
		push(state, frame_base(state) + op->number);
	} else if (atom == DW_OP_call_frame_cfa) {
		state->failed |= !state->activation->cfa;
		push(state, state->activation->cfa);
	} else if (atom != DW_OP_nop && atom != DW_OP_GNU_uninit) {
		transform(state, op);
	}
}

static struct storage number_storage(uint64_t value, uint64_t size)
{
	struct storage storage = { .kind = size <= 8 ? STORED_AS_BYTES : STORED_NOWHERE };

	for (size_t i = min_u64(size, 8); i--; value >>= 8)
		storage.bytes[i] = (uint8_t)value;
	return storage;
}

static struct storage block_storage(const Dwarf_Block *block, uint64_t size)
{
	struct storage storage = { .kind = STORED_NOWHERE };

	if (block->length >= size && size <= MAX_COMPUTED_BYTES) {
		storage.kind = STORED_AS_BYTES;
		memcpy(storage.bytes, block->data, size);
	}
	return storage;
}

static struct storage locate_piece(struct evaluator state, const Dwarf_Op *ops, size_t count,
				   uint64_t size)
{
	bool is_value = count && ops[count - 1].atom == DW_OP_stack_value;
	Dwarf_Block block;
	uint32_t top;

	if (count && libdw.dwarf_getlocation_implicit_value(state.attribute, ops, &block) == 0)
		return block_storage(&block, size);
	for (size_t i = 0; i < count - is_value; i++)
		run(&state, &ops[i]);
	top = pop(&state);
	if (state.failed || (!is_value && !top && !is_register(ops)))
		return (struct storage){ .kind = STORED_NOWHERE };
	if (is_value)
		return number_storage(top, size);
	if (is_register(ops))
		return (struct storage){ STORED_IN_REGISTER, ops->atom - DW_OP_reg0, { 0 } };
	return (struct storage){ STORED_IN_MEMORY, top, { 0 } };
}

static bool copy_piece(const struct activation *activation, struct storage piece, uint8_t *to,
		       size_t size)
{
	if (piece.kind == STORED_IN_MEMORY)
		return activation->read(activation->context, piece.number, to, size);
	if (piece.kind == STORED_IN_REGISTER)
		piece = number_storage(activation->gpr[piece.number], size);
	memcpy(to, piece.bytes, size);
	return piece.kind == STORED_AS_BYTES;
}

static struct storage constant_storage(Dwarf_Attribute *attribute, uint32_t size)
{
	Dwarf_Block block;
	Dwarf_Word number;

	if (libdw.dwarf_formudata(attribute, &number) == 0)
		return number_storage(number, size);
	if (libdw.dwarf_formblock(attribute, &block) == 0)
		return block_storage(&block, size);
	return (struct storage){ .kind = STORED_NOWHERE };
}

struct storage storage_of(Dwarf_Die *variable, uint32_t size, Dwarf_Die *function,
			  const struct activation *activation)
{
	const struct storage nowhere = { .kind = STORED_NOWHERE };
	Dwarf_Attribute attribute;
	struct evaluator state = { .activation = activation,
				   .function = function,
				   .attribute = &attribute };
	struct storage whole = { .kind = STORED_AS_BYTES };
	Dwarf_Op *ops;
	size_t count, first = 0, filled = 0;

	if (libdw.dwarf_attr_integrate(variable, DW_AT_const_value, &attribute))
		return constant_storage(&attribute, size);
	if (!activation->read ||
	    !operations_of(variable, DW_AT_location, activation, &attribute, &ops, &count))
		return nowhere;
	for (size_t i = 0; i < count; i++) {
		uint64_t length = ops[i].number;

		if (ops[i].atom != DW_OP_piece)
			continue;
		if (length > MAX_COMPUTED_BYTES - filled ||
		    !copy_piece(activation, locate_piece(state, ops + first, i - first, length),
				whole.bytes + filled, length))
			return nowhere;
		filled += length;
		first = i + 1;
	}
	if (!first)
		return locate_piece(state, ops, count, size);
	return filled >= size ? whole : nowhere;
}
