/* C expressions over a stopped machine, evaluated as they are parsed. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_EXPRESSION_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_EXPRESSION_H

#include "tools/debug/console/expression/value.h"

/* The whole text must be one expression. */
bool evaluate(const struct scope *scope, const char *text, struct value *value);

/* An array or a function gives its address. */
bool evaluate_number(const struct scope *scope, const char *text, uint64_t *number);
bool evaluate_truth(const struct scope *scope, const char *text, bool *truth);

/* Like evaluate_number, but a structure gives its address too. */
bool evaluate_address(const struct scope *scope, const char *text, uint32_t *address);

#endif
