/* What the names in an expression stand for. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_LOOKUP_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_LOOKUP_H

#include "tools/debug/console/expression/value.h"

/* The lookup_ functions for values return false, with no message, for an unknown name. */
bool lookup_variable(const struct scope *scope, const char *name, struct value *value);
bool lookup_enumerator(const struct scope *scope, const char *name, struct value *value);
/* `name` has no "$". Values that were printed, such as $1, count as registers. */
bool lookup_register(const struct scope *scope, const char *name, struct value *value);

/* Finds a device by name: "uart" or "uart0" is the first UART, and "uart1" the second. */
const struct device *lookup_device(const struct machine *machine, const char *name);
struct value device_register_value(const struct machine *machine, const struct device *device,
				   const struct device_register *reg);
bool lookup_device_register(const struct scope *scope, const struct device *device,
			    const char *name, struct value *value);

/* Set `err` to a message that suggests the nearest names, and return false. */
bool fail_unknown_symbol(const struct machine *machine, const char *name, struct error *err);
bool fail_unknown_register(const char *name, struct error *err);

#endif
