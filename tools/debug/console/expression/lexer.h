/* Splits the C expressions that users type at the debugger's console into tokens. */
#ifndef TOOLS_DEBUG_CONSOLE_EXPRESSION_LEXER_H
#define TOOLS_DEBUG_CONSOLE_EXPRESSION_LEXER_H

#include "tools/debug/console/expression/value.h"

enum { MAX_NAME_BYTES = 256 };

struct name {
	char text[MAX_NAME_BYTES];
};

/* Each take_ function skips blanks first, and moves `*at` only if it returns true. */
bool take_operator(const char **at, const char *op);
bool take_name(const char **at, struct name *name);
/* Also takes SCOPE::NAME, any name in single quotes, and 'FILE'::NAME, which gives FILE:NAME. */
bool take_symbol_name(const char **at, struct name *name);
bool take_keyword(const char **at, const char *keyword);
/* A number or a character constant. */
bool take_literal(const char **at, struct value *value);

const char *skip_blanks(const char *text);

/* Decodes the C escape at `*at`, which is just after the backslash, and moves `*at` past it. */
char take_escape(const char **at);

#endif
