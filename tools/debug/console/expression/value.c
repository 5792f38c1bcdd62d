#include "tools/debug/console/expression/value.h"

#include <inttypes.h>
#include <math.h>

#include "tools/machine/inspect/memory.h"

#define SCALAR(type_kind, bytes, spelling)                               \
	{                                                                \
		.kind = (type_kind), .size = (bytes), .name = (spelling) \
	}

const struct data_type type_int = SCALAR(TYPE_SIGNED, 4, "int");
const struct data_type type_unsigned = SCALAR(TYPE_UNSIGNED, 4, "unsigned int");
const struct data_type type_long_long = SCALAR(TYPE_SIGNED, 8, "long long");
const struct data_type type_unsigned_long_long = SCALAR(TYPE_UNSIGNED, 8, "unsigned long long");
const struct data_type type_char = SCALAR(TYPE_SIGNED, 1, "char");
const struct data_type type_float = SCALAR(TYPE_FLOAT, 4, "float");
const struct data_type type_double = SCALAR(TYPE_FLOAT, 8, "double");
const struct data_type type_function = { .kind = TYPE_FUNCTION };

void value_store_free(struct value_store *store)
{
	intern_clear(&store->types);
	vector_free(&store->printed);
}

static const struct data_type *derive(const struct scope *scope, enum type_kind kind, uint32_t size,
				      const struct data_type *base)
{
	struct data_type type;
	uint32_t number;

	memset(&type, 0, sizeof(type)); /* the padding is compared too */
	type.kind = kind;
	type.size = size;
	*(kind == TYPE_ARRAY ? &type.element : &type.target) = base;
	number = intern(&scope->store->types, &type, sizeof(type));
	if (number != INTERN_FAILED)
		return intern_data(&scope->store->types, number);
	error_set(scope->err, "out of memory");
	return NULL;
}

const struct data_type *type_pointer_to(const struct scope *scope, const struct data_type *target)
{
	return derive(scope, TYPE_POINTER, 4, target);
}

const struct data_type *type_array_of(const struct scope *scope, const struct data_type *element,
				      uint32_t length)
{
	return derive(scope, TYPE_ARRAY, element->size * length, element);
}

const struct data_type *type_integer(uint32_t size, bool is_signed)
{
	static const struct data_type narrow[] = { SCALAR(TYPE_UNSIGNED, 1, "unsigned char"),
						   SCALAR(TYPE_UNSIGNED, 2, "unsigned short"),
						   SCALAR(TYPE_SIGNED, 2, "short") };

	if (size == 1)
		return is_signed ? &type_char : &narrow[0];
	if (size == 2)
		return &narrow[1 + is_signed];
	if (size == 8)
		return is_signed ? &type_long_long : &type_unsigned_long_long;
	return is_signed ? &type_int : &type_unsigned;
}

const struct data_type *type_target(const struct scope *scope, const struct data_type *pointer)
{
	return image_pointer_target(scope->frame->placed.image, pointer);
}

static uint64_t load_bytes(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static uint64_t extend(uint64_t number, uint32_t bits, const struct data_type *type)
{
	uint64_t sign = 1ULL << (bits - 1) % 64;

	return type->kind == TYPE_SIGNED ? (number ^ sign) - sign : number;
}

struct value value_of_number(const struct data_type *type, uint64_t number)
{
	struct value value = { .type = type };

	for (size_t i = min_u64(type->size, 8); i--; number >>= 8)
		value.bytes[i] = (uint8_t)number;
	return value;
}

union single {
	float real;
	uint32_t bits;
};

union double_precision {
	double real;
	uint64_t bits;
};

struct value value_of_real(const struct data_type *type, double real)
{
	return value_of_number(type, type->size == 4 ? (union single){ (float)real }.bits
						     : (union double_precision){ real }.bits);
}

struct value value_in_memory(const struct data_type *type, uint32_t address)
{
	return (struct value){ .type = type, .lval = LVAL_MEMORY, .address = address };
}

struct value value_of_variable(const struct scope *scope, const struct variable *variable)
{
	const struct storage *storage = &variable->storage;
	struct value value = { .type = variable->type, .lval = LVAL_UNAVAILABLE };

	if (storage->kind == STORED_IN_MEMORY)
		return value_in_memory(variable->type, storage->number);
	if (storage->kind == STORED_IN_REGISTER && variable->type->size <= 8) {
		const uint32_t *gpr = scope->frame->registers.gpr;
		uint64_t number = gpr[storage->number];

		if (variable->type->size > 4)
			number = number << 32 | gpr[(storage->number + 1) % GPR_COUNT];
		value = value_of_number(variable->type, number);
		value.lval = variable->type->size > 4 ? LVAL_NONE : LVAL_GPR;
		value.address = storage->number;
	} else if (storage->kind == STORED_AS_BYTES) {
		value.lval = LVAL_NONE;
		memcpy(value.bytes, storage->bytes, sizeof(value.bytes));
	}
	return value;
}

struct value value_part(const struct value *whole, const struct data_type *type, uint32_t offset)
{
	struct value part = { .type = type, .lval = LVAL_UNAVAILABLE };

	if (whole->lval == LVAL_MEMORY)
		return value_in_memory(type, whole->address + offset);
	if (whole->lval != LVAL_UNAVAILABLE &&
	    offset < min_u64(whole->type->size, MAX_COMPUTED_BYTES)) {
		part.lval = LVAL_NONE;
		memcpy(part.bytes, whole->bytes + offset, MAX_COMPUTED_BYTES - offset);
	}
	return part;
}

struct value value_member(const struct value *whole, const struct data_member *member)
{
	struct value part = value_part(whole, member->type, member->offset);

	part.first_bit = member->first_bit % 64;
	part.bits = (uint32_t)min_u64(member->bits, 64);
	return part;
}

/* How many bytes hold the value. For a register's field, that is the whole register. */
static size_t span_of(const struct value *value)
{
	bool in_register = value->lval != LVAL_MEMORY && value->lval != LVAL_NONE;

	if (value->bits && !in_register)
		return (value->first_bit + value->bits + 7) / 8;
	return value->type->size;
}

static bool fetch(const struct scope *scope, struct value *value)
{
	size_t size = span_of(value);

	if (value->lval == LVAL_UNAVAILABLE)
		return fail(scope->err, "The value is not kept at this point of the program.");
	if (value->lval != LVAL_MEMORY ||
	    inspect_read(scope->machine, SPACE_DATA, value->address, value->bytes, size) == size)
		return true;
	return fail(scope->err, "Cannot access memory at address 0x%" PRIx32 ".", value->address);
}

static uint64_t extract_field(const struct value *value)
{
	uint64_t number = 0;

	for (uint32_t bit = value->first_bit; bit < value->first_bit + value->bits; bit++)
		number = number << 1 | (value->bytes[bit / 8] >> (7 - bit % 8) & 1);
	return extend(number, value->bits, value->type);
}

static void insert_field(struct value *value, uint64_t number)
{
	for (uint32_t bit = value->first_bit + value->bits; bit-- > value->first_bit;
	     number >>= 1) {
		uint8_t mask = 0x80 >> bit % 8;

		value->bytes[bit / 8] = (value->bytes[bit / 8] & ~mask) | (number & 1 ? mask : 0);
	}
}

static bool decay(const struct scope *scope, struct value *value)
{
	const struct data_type *pointer =
		type_pointer_to(scope, value->type->element ? value->type->element : value->type);

	if (value->lval != LVAL_MEMORY && !scope->types_only)
		return fail(scope->err, "The array is not in memory.");
	if (pointer)
		*value = value_of_number(pointer, value->address);
	return pointer != NULL;
}

bool value_load(const struct scope *scope, struct value *value)
{
	if (value->type->kind == TYPE_ARRAY || value->type->kind == TYPE_FUNCTION)
		return decay(scope, value);
	if (!type_is_scalar(value->type))
		return fail(scope->err, "A number or a pointer is needed, not a structure.");
	if (scope->types_only && value->lval != LVAL_NONE)
		*value = value_of_number(value->type, 1);
	if (!fetch(scope, value))
		return false;
	if (value->bits)
		*value = value_of_number(value->type, extract_field(value));
	value->lval = LVAL_NONE;
	return true;
}

uint64_t value_number(const struct value *value)
{
	double real;

	if (value->type->kind != TYPE_FLOAT)
		return extend(load_bytes(value->bytes, value->type->size), 8 * value->type->size,
			      value->type);
	real = value_real(value);
	return fabs(real) < 0x1p63 ? (uint64_t)(int64_t)real : 0;
}

double value_real(const struct value *value)
{
	uint64_t bits = load_bytes(value->bytes, value->type->size);

	if (value->type->kind == TYPE_SIGNED)
		return (double)(int64_t)value_number(value);
	if (value->type->kind != TYPE_FLOAT)
		return (double)bits;
	return value->type->size == 4 ? (union single){ .bits = (uint32_t)bits }.real
				      : (union double_precision){ .bits = bits }.real;
}

struct value value_convert(const struct value *value, const struct data_type *type)
{
	if (type->kind == TYPE_FLOAT)
		return value_of_real(type, value_real(value));
	return value_of_number(type, type->kind == TYPE_BOOLEAN ? value_real(value) != 0
								: value_number(value));
}

bool write_virtual(struct debugger *debugger, uint32_t address, const uint8_t *bytes, size_t size,
		   struct error *err)
{
	const struct machine *machine = debugger_machine(debugger);
	uint32_t first = (uint32_t)min_u64(size, PAGE_BYTES - address % PAGE_BYTES), start, rest;

	if (!inspect_translate(machine, SPACE_DATA, address, &start) ||
	    (first < size && !inspect_translate(machine, SPACE_DATA, address + first, &rest)))
		return fail(err, "Cannot access memory at address 0x%" PRIx32 ".", address);
	return debugger_write(debugger, start, bytes, first, err) &&
	       (first == size || debugger_write(debugger, rest, bytes + first, size - first, err));
}

static bool write_lval(const struct scope *scope, const struct value *target)
{
	struct debugger *debugger = scope->debugger;
	uint32_t word = (uint32_t)value_number(target);

	if (target->lval == LVAL_MEMORY)
		return write_virtual(debugger, target->address, target->bytes, span_of(target),
				     scope->err);
	if (target->lval == LVAL_PHYSICAL)
		return debugger_write(debugger, target->address, target->bytes, span_of(target),
				      scope->err);
	if (target->lval == LVAL_SPR)
		debugger_set_spr(debugger, target->address, word);
	else if (!scope->is_innermost)
		return fail(scope->err, "Only the innermost frame's registers can be changed.");
	else if (target->lval == LVAL_PC)
		debugger_set_pc(debugger, word);
	else
		debugger_set_gpr(debugger, target->address,
				 target->type->kind == TYPE_FLOAT ? load_be32(target->bytes)
								  : word);
	return true;
}

bool value_assign(const struct scope *scope, struct value *target, struct value source)
{
	if (!scope->debugger)
		return fail(scope->err, "No assignment is allowed here; to compare, write ==.");
	if (target->lval == LVAL_NONE || !type_is_scalar(target->type))
		return fail(scope->err,
			    "Only a number or pointer in memory or a register can be set.");
	if (scope->types_only)
		return true;
	if (!value_load(scope, &source) || !fetch(scope, target))
		return false;
	source = value_convert(&source, target->type);
	if (target->bits)
		insert_field(target, value_number(&source));
	else
		memcpy(target->bytes, source.bytes, sizeof(source.bytes));
	if (!write_lval(scope, target))
		return false;
	if (target->lval == LVAL_SPR)
		store_be32(target->bytes, cpu_spr(scope->machine->cpu, target->address));
	return true;
}

static bool read_all(const void *machine, uint32_t address, void *to, size_t size)
{
	return inspect_read(machine, SPACE_DATA, address, to, size) == size;
}

/* A caller's variables are looked up at the byte before the return address, as GCC expects. */
struct activation scope_activation(const struct scope *scope)
{
	const struct frame *frame = scope->frame;
	uint32_t into_call = (frame->registers.pc - frame->site) % PAGE_BYTES;

	return (struct activation){
		.site = frame->site,
		.bias = frame->placed.bias,
		.inline_depth = frame->inline_depth,
		.location = frame->site + (into_call ? into_call - 1 : 0),
		.gpr = frame->registers.gpr,
		.known = frame->registers.known,
		.cfa = frame->cfa,
		.read = read_all,
		.context = scope->machine,
	};
}
