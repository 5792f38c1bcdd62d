/* The values of expressions, and what an expression can see. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_VALUE_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_VALUE_H

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/image/debug_info.h"
#include "tools/debug/debugger.h"
#include "tools/machine/inspect/backtrace.h"

/* Where an assignment would write, like GDB's lval_type. A computed value is LVAL_NONE. */
enum lval { LVAL_NONE, LVAL_MEMORY, LVAL_PHYSICAL, LVAL_GPR, LVAL_SPR, LVAL_PC, LVAL_UNAVAILABLE };

/* A value in memory is read only when it is needed. All others have their contents in `bytes`. */
struct value {
	const struct data_type *type;
	enum lval lval;
	uint32_t address;		/* or the number of the register */
	uint32_t first_bit, bits;	/* of a bit field, as in struct data_member */
	const struct bit_field *fields; /* of a register; or NULL */
	uint8_t bytes[MAX_COMPUTED_BYTES];
};

/* What outlives one expression. Zero-initialised is empty. */
struct value_store {
	struct intern_table types;
	VECTOR(struct value) printed; /* $1, $2 and so on */
};

void value_store_free(struct value_store *store);

/* What an expression can see and do. */
struct scope {
	const struct machine *machine;
	struct debugger *debugger; /* NULL forbids assignments */
	const struct frame *frame;
	bool is_innermost; /* the frame's registers are the processor's */
	bool types_only;   /* nothing is read or written, and every number is 1 */
	struct value_store *store;
	struct error *err;
};

extern const struct data_type type_int, type_unsigned, type_long_long, type_unsigned_long_long,
	type_char, type_float, type_double, type_function;

/* A pointer's target may be NULL, for void. Deriving a type gives NULL if out of memory. */
const struct data_type *type_pointer_to(const struct scope *scope, const struct data_type *target);
const struct data_type *type_array_of(const struct scope *scope, const struct data_type *element,
				      uint32_t length);
const struct data_type *type_integer(uint32_t size, bool is_signed);
const struct data_type *type_target(const struct scope *scope, const struct data_type *pointer);

static inline bool type_is_scalar(const struct data_type *type)
{
	return type->kind <= TYPE_POINTER && type->size && type->size <= 8;
}

struct value value_of_number(const struct data_type *type, uint64_t number);
struct value value_of_real(const struct data_type *type, double real);
struct value value_in_memory(const struct data_type *type, uint32_t address);
struct value value_of_variable(const struct scope *scope, const struct variable *variable);
struct value value_part(const struct value *whole, const struct data_type *type, uint32_t offset);
struct value value_member(const struct value *whole, const struct data_member *member);

/* Turns an array or function into a pointer, and reads a scalar. Fails on anything else. */
bool value_load(const struct scope *scope, struct value *value);

/* A loaded value, converted as in C. A signed integer is extended by its sign. */
uint64_t value_number(const struct value *value);
double value_real(const struct value *value);
struct value value_convert(const struct value *value, const struct data_type *type);

bool value_assign(const struct scope *scope, struct value *target, struct value source);

/* Writes at a virtual address. Nothing is written if any of the bytes is unmapped. */
bool write_virtual(struct debugger *debugger, uint32_t address, const uint8_t *bytes, size_t size,
		   struct error *err);

struct activation scope_activation(const struct scope *scope);

#endif
