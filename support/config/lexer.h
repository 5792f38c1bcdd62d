/* Splits a configuration into words. Copy a lexer to look ahead. */
#ifndef SUPPORT_CONFIG_LEXER_H
#define SUPPORT_CONFIG_LEXER_H

#include <stdbool.h>
#include <stdint.h>

struct lexer {
	const char *at;
	uint32_t line;
};

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_EQUALS, TOKEN_BROKEN };

enum lexer_mode {
	LEX_NAME,  /* a word ends at `=` and at any comment */
	LEX_VALUE, /* likewise, and single and typographic quotes make strings too */
	LEX_TEXT,  /* as a value, but `=`, `#` and `//` may stand inside a word, as in a path */
};

struct token {
	enum token_kind kind;
	uint32_t line;
	char text[4096]; /* without quotes; for TOKEN_BROKEN, what is wrong */
};

struct lexer lexer_start(const char *text);
void lexer_next(struct lexer *lexer, enum lexer_mode mode, struct token *token);

/* Skips the rest of the line, but stops at a comment that reaches the line's end. */
void lexer_skip_line(struct lexer *lexer);

struct quotes {
	const char *open, *close;
};

/* Quotes in which the text reads back as it is. NULL if the text holds every closing quote. */
const struct quotes *quotes_around(const char *text);

#endif
