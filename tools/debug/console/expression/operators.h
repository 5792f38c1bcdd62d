/* C's operators on values. Each leaves its result in the first value. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_OPERATORS_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_OPERATORS_H

#include "tools/debug/console/expression/value.h"

/* `op` is as it is written: "+", "<<", "!=" and so on, or GDB's "@". */
bool apply_binary(const struct scope *scope, const char *op, struct value *left,
		  struct value right);

/* `op` is one of - + ~ ! * & */
bool apply_unary(const struct scope *scope, char op, struct value *value);
bool apply_index(const struct scope *scope, struct value *value, struct value index);
bool apply_cast(const struct scope *scope, struct value *value, const struct data_type *type);

/* Selects a member of a structure, also through a pointer, or a field of a register. */
bool apply_member(const struct scope *scope, struct value *value, const char *name);

#endif
