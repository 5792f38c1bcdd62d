#include "support/config/lexer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "support/base/bits.h"

static const struct quotes quote_pairs[] = {
	{ "\"", "\"" },
	{ "'", "'" },
	{ "\u201c", "\u201d" },
	{ "\u2018", "\u2019" },
};

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/*
 * The length of the blank at `at`, or 0. Byte-order marks, no-break and zero-width spaces and
 * Ctrl-Z count as blanks, since editors and web pages leave them behind.
 */
static size_t space_length(const char *at)
{
	static const char *const invisible[] = { "\ufeff", "\u00a0", "\u200b", "\x1a" };

	if (*at > ' ' && *at <= '~')
		return 0;
	if (isspace((unsigned char)*at))
		return 1;
	for (size_t i = 0; i < ARRAY_LENGTH(invisible); i++)
		if (starts_with(at, invisible[i]))
			return strlen(invisible[i]);
	return 0;
}

static bool is_line_comment(const char *at)
{
	return *at == '#' || starts_with(at, "//");
}

static bool is_line_end(const char *at)
{
	return !*at || *at == '\n' || *at == '\r';
}

static void advance_to(struct lexer *lexer, const char *end)
{
	for (; lexer->at < end; lexer->at++)
		if (*lexer->at == '\n' || (*lexer->at == '\r' && lexer->at[1] != '\n'))
			lexer->line++;
}

/*
 * Whether `at` is a `;` or `,` that ends its line. One with text after it is not skipped: it was
 * probably meant to start a comment, and must be reported.
 */
static bool is_final_separator(const char *at)
{
	const char *next = at + 1;

	if (*at != ';' && *at != ',')
		return false;
	next += strspn(next, " \t");
	return is_line_end(next) || is_line_comment(next) || starts_with(next, "/*");
}

/*
 * Where the comment that opens at `at` is closed, or NULL. It counts as unclosed if a later line
 * opens another comment first, since using that one's end would drop the settings in between.
 */
static const char *find_comment_end(const char *at)
{
	const char *end = strstr(at + 2, "*/");
	bool on_later_line = false;

	for (; end && at + 2 < end; at++) {
		on_later_line |= is_line_end(at);
		if (on_later_line && isspace((unsigned char)*at) && starts_with(at + 1, "/*"))
			return NULL;
	}
	return end;
}

/* False at a comment that is never closed. */
static bool skip_blanks(struct lexer *lexer)
{
	for (;;) {
		const char *at = lexer->at;

		if (space_length(at)) {
			advance_to(lexer, at + space_length(at));
		} else if (is_final_separator(at)) {
			lexer->at++;
		} else if (is_line_comment(at)) {
			lexer->at += strcspn(at, "\r\n");
		} else if (starts_with(at, "/*")) {
			at = find_comment_end(at);
			if (!at)
				return false;
			advance_to(lexer, at + 2);
		} else {
			return true;
		}
	}
}

static void set_broken(struct token *token, const char *problem)
{
	token->kind = TOKEN_BROKEN;
	snprintf(token->text, sizeof(token->text), "%s", problem);
}

static void set_text(struct token *token, enum token_kind kind, const char *start, const char *end)
{
	size_t length = (size_t)(end - start);

	if (length >= sizeof(token->text)) {
		set_broken(token, "this word or string is over 4095 characters long");
		return;
	}
	token->kind = kind;
	memcpy(token->text, start, length);
	token->text[length] = '\0';
}

static const struct quotes *opening_quotes(const char *at, enum lexer_mode mode)
{
	for (size_t i = 0; i < (mode == LEX_NAME ? 1 : ARRAY_LENGTH(quote_pairs)); i++)
		if (starts_with(at, quote_pairs[i].open))
			return &quote_pairs[i];
	return NULL;
}

const struct quotes *quotes_around(const char *text)
{
	for (size_t i = 0; i < ARRAY_LENGTH(quote_pairs); i++)
		if (!strstr(text, quote_pairs[i].close))
			return &quote_pairs[i];
	return NULL;
}

static void read_string(struct lexer *lexer, const struct quotes *quotes, struct token *token)
{
	const char *start = lexer->at + strlen(quotes->open);
	const char *end = strstr(start, quotes->close);

	if (!end) {
		set_broken(token, "this string has no closing quote");
		return;
	}
	set_text(token, TOKEN_STRING, start, end);
	advance_to(lexer, end + strlen(quotes->close));
}

static bool ends_word(const char *at, enum lexer_mode mode)
{
	if (!*at || space_length(at) || *at == ';' || starts_with(at, "/*"))
		return true;
	if (*at == ',')
		return !at[1] || space_length(at + 1);
	return mode != LEX_TEXT && (*at == '=' || is_line_comment(at));
}

static void read_word(struct lexer *lexer, enum lexer_mode mode, struct token *token)
{
	const char *start = lexer->at++;

	while (!ends_word(lexer->at, mode))
		lexer->at++;
	set_text(token, TOKEN_WORD, start, lexer->at);
}

struct lexer lexer_start(const char *text)
{
	return (struct lexer){ .at = text, .line = 1 };
}

void lexer_next(struct lexer *lexer, enum lexer_mode mode, struct token *token)
{
	bool closed = skip_blanks(lexer);
	const struct quotes *quotes = opening_quotes(lexer->at, mode);

	token->line = lexer->line;
	if (!closed) {
		set_broken(token, "this comment has no closing */");
	} else if (!*lexer->at) {
		set_text(token, TOKEN_END, lexer->at, lexer->at);
	} else if (*lexer->at == '=') {
		set_text(token, TOKEN_EQUALS, lexer->at, lexer->at + 1);
		lexer->at++;
	} else {
		if (quotes)
			read_string(lexer, quotes, token);
		else
			read_word(lexer, mode, token);
		if (*lexer->at == ';' || *lexer->at == ',')
			lexer->at++;
	}
}

void lexer_skip_line(struct lexer *lexer)
{
	for (; !is_line_end(lexer->at) && !is_line_comment(lexer->at); lexer->at++) {
		const char *close;

		if (!starts_with(lexer->at, "/*"))
			continue;
		close = strstr(lexer->at + 2, "*/");
		if (!close || close > lexer->at + strcspn(lexer->at, "\r\n"))
			return;
		lexer->at = close + 1;
	}
}
