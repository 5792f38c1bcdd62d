/* Values as text, much as GDB shows them. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_FORMAT_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_FORMAT_H

#include "tools/debug/console/expression/value.h"

#define FORMAT_LETTERS "xzduotacfs"

/* `letter` is one of FORMAT_LETTERS, or 0 for what suits the type. Unreadable parts are marked. */
void print_value(FILE *out, const struct scope *scope, const struct value *value, char letter);

/* " [ SM TEE CID=2 ]": the flags that are set, and the wider fields. `fields` may be NULL. */
void print_fields(FILE *out, const struct bit_field *fields, uint32_t word);

/* " <main+0x10>", if the image names the address. */
void print_label(FILE *out, struct linked_address linked);

/* Prints a C string of the guest's. Returns how many bytes it showed, with the final zero. */
uint32_t print_string(FILE *out, const struct machine *machine, uint32_t address, uint32_t limit);

/*
 * Prints text that may hold names from the program, and then the formatted rest. A newline in such
 * a name must not start a line of the console's, so control characters become '?'.
 */
void print_name(FILE *out, const char *name, const char *format, ...) PRINTF_LIKE(3);

void print_type(FILE *out, const struct scope *scope, const struct data_type *type);

#endif
