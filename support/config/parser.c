/*
 * file    = { "section" NAME { setting | block } "end" }
 * setting = KEY [ "=" ] VALUE
 * block   = "device" NUMBER { setting } "enddevice"
 */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/config/edit.h"
#include "support/config/lexer.h"

enum { MAX_WARNINGS = 50, MAX_SECTIONS = 4096 };

struct config_parser {
	struct config *config;
	const char *name;
	struct error *err;
	struct lexer lexer;
	struct token token;
	uint32_t warnings;
	uint32_t sections;			     /* of the types that share MAX_SECTIONS */
	uint32_t sections_of_type[CONFIG_MAX_TYPES]; /* for those with a limit of their own */
	struct section *outer;			     /* the section being read */
	struct section *section; /* where settings go: `outer`, or one of its blocks */
	bool has_blocks;
	int64_t unit;		       /* of the block being read, if the section has units */
	const struct section *invalid; /* has a bad value, which matters unless it is turned off */
	struct error deferred_error;
};

static bool may_warn(struct config_parser *parser)
{
	if (++parser->warnings == MAX_WARNINGS + 1)
		report_warning(&parser->config->reporter, "%s: further warnings are not shown",
			       parser->name);
	return parser->warnings <= MAX_WARNINGS;
}

static void warn(struct config_parser *parser, uint32_t line, const char *problem,
		 const char *recovery)
{
	if (may_warn(parser))
		report_warning(&parser->config->reporter, "%s:%" PRIu32 ": %s; %s", parser->name,
			       line, problem, recovery);
}

static bool refuse(const struct config_parser *parser, uint32_t line, const char *problem)
{
	return fail(parser->err, "%s:%" PRIu32 ": %s", parser->name, line, problem);
}

static const char *keep_origin(const struct config_parser *parser, uint32_t line)
{
	return config_keep(parser->config, "%s:%" PRIu32, parser->name, line);
}

static bool advance(struct config_parser *parser, enum lexer_mode mode)
{
	struct token *token = &parser->token;

	lexer_next(&parser->lexer, mode, token);
	if (token->kind == TOKEN_BROKEN)
		return refuse(parser, token->line, token->text);
	if (parser->lexer.line != token->line)
		return refuse(parser, token->line, "this string has no closing quote on its line");
	return true;
}

static void peek(const struct config_parser *parser, struct token *token)
{
	struct lexer ahead = parser->lexer;

	lexer_next(&ahead, LEX_NAME, token);
}

static bool accept_equals(struct config_parser *parser)
{
	struct token next;

	peek(parser, &next);
	if (next.kind == TOKEN_EQUALS)
		lexer_next(&parser->lexer, LEX_NAME, &next);
	return next.kind == TOKEN_EQUALS;
}

static bool is_keyword(const struct token *token, const char *keyword)
{
	return token->kind != TOKEN_END && strcasecmp(token->text, keyword) == 0;
}

static bool ends_section(const struct token *token)
{
	return token->kind == TOKEN_END || is_keyword(token, "end") || is_keyword(token, "section");
}

static bool is_key(const struct config_parser *parser, const struct token *token)
{
	const struct section_type *type = parser->section->type;

	return type_find_key(type, token->text) || type_ignores_key(type, token->text);
}

/* A value may stand on a later line than its key, but is not taken from the next setting. */
static bool value_is_missing(const struct config_parser *parser)
{
	struct token next;

	peek(parser, &next);
	if (next.kind == TOKEN_STRING || next.kind == TOKEN_BROKEN)
		return false;
	return ends_section(&next) || (next.line != parser->lexer.line && is_key(parser, &next));
}

static bool skip_value(struct config_parser *parser)
{
	return value_is_missing(parser) || advance(parser, LEX_TEXT);
}

static bool is_unit(const char *word)
{
	struct number number;
	char text[32];

	snprintf(text, sizeof(text), "1 %.20s", word);
	return number_parse(text, NUMBER_BYTES | NUMBER_PICOSECONDS | NUMBER_HERTZ | NUMBER_CYCLES,
			    &number);
}

/* Whether the next word has no value after it. Unless it is a key, it was then meant as a unit. */
static bool stands_alone(const struct config_parser *parser, const struct token *word)
{
	struct config_parser ahead = *parser;
	struct token after;

	lexer_next(&ahead.lexer, LEX_NAME, &after);
	peek(&ahead, &after);
	return !ends_section(word) && !ispunct((unsigned char)word->text[0]) &&
	       !is_keyword(word, "enddevice") &&
	       (after.line != word->line || ends_section(&after) || is_key(parser, &after) ||
		is_keyword(&after, "enddevice"));
}

/*
 * Appends the next word to the value if it continues the number. "8 M" is one value, and "8 megs",
 * "8 * 1024" or "1 000" must not pass as their first word.
 */
static void read_rest_of_number(struct config_parser *parser)
{
	struct token *value = &parser->token;
	size_t length = strlen(value->text);
	bool may_take_unit = length && isdigit((unsigned char)value->text[length - 1]) &&
			     !strchr(";,", parser->lexer.at[-1]);
	struct token next;

	peek(parser, &next);
	if (next.kind != TOKEN_WORD || next.line != value->line || is_key(parser, &next) ||
	    strcmp(next.text, "*/") == 0)
		return;
	if (!(may_take_unit && stands_alone(parser, &next)) && !is_unit(next.text) &&
	    !isdigit((unsigned char)next.text[0]) && !strchr("+*/<|", next.text[0]) &&
	    strcmp(next.text, "-") != 0)
		return;
	snprintf(value->text + length, sizeof(value->text) - length, " %.80s", next.text);
	lexer_next(&parser->lexer, LEX_NAME, &next);
}

static bool assign(struct config_parser *parser, const struct config_key *key, const char *origin)
{
	struct config *config = parser->config;
	struct error problem;

	errno = 0;
	if (section_assign(config, parser->section, key, parser->token.text, origin, &problem))
		return true;
	if (errno == ENOMEM)
		return fail_no_memory(parser->err);
	if (!parser->invalid)
		parser->deferred_error = problem;
	parser->invalid = parser->section;
	return true;
}

/* At the end of a section or block, fails for its bad value, or warns if it has `enabled = 0`. */
static bool raise_deferred_error(struct config_parser *parser)
{
	const struct section *section = parser->invalid;

	if (!section || (section == parser->section && !ends_section(&parser->token)))
		return true;
	if (section_is_enabled(section) || !section_sets(section, "enabled"))
		return fail(parser->err, "%s", parser->deferred_error.message);
	if (may_warn(parser))
		report_warning(&parser->config->reporter,
			       "%s; the section is turned off, so its bad values are ignored",
			       parser->deferred_error.message);
	parser->invalid = NULL;
	return true;
}

static bool read_setting(struct config_parser *parser, const struct config_key *key)
{
	const char *origin = keep_origin(parser, parser->token.line);

	if (!origin)
		return fail_no_memory(parser->err);
	accept_equals(parser);
	if (value_is_missing(parser))
		return fail(parser->err, "%s: %s.%s has no value", origin,
			    parser->section->type->name, key->name);
	if (!advance(parser, key->type == KEY_TEXT ? LEX_TEXT : LEX_VALUE))
		return false;
	if (key->type != KEY_TEXT && key->type != KEY_WORD)
		read_rest_of_number(parser);
	return assign(parser, key, origin);
}

static void skip_stray_text(struct config_parser *parser, const char *where)
{
	struct error problem;

	error_set(&problem, "stray text \"%.80s\"%s", parser->token.text, where);
	warn(parser, parser->token.line, problem.message, "the rest of the line is ignored");
	lexer_skip_line(&parser->lexer);
}

static bool skip_unknown_key(struct config_parser *parser)
{
	const struct token *token = &parser->token;
	struct error problem;

	if (!isalnum((unsigned char)token->text[0])) {
		skip_stray_text(parser, "");
		return true;
	}
	problem = describe_unknown_key(parser->config, parser->section->type, token->text);
	if (accept_equals(parser)) {
		warn(parser, token->line, problem.message, "it is ignored");
		return skip_value(parser);
	}
	warn(parser, token->line, problem.message, "the rest of the line is ignored");
	lexer_skip_line(&parser->lexer);
	return true;
}

/* Sections are limited because finding one takes a walk past all the others. */
static bool count_section(struct config_parser *parser, const struct section_type *type,
			  uint32_t line)
{
	size_t index = 0;

	if (!type->most)
		return ++parser->sections <= MAX_SECTIONS ||
		       fail(parser->err, "%s:%" PRIu32 ": more than %d sections", parser->name,
			    line, MAX_SECTIONS);
	while (parser->config->types[index] != type)
		index++;
	return ++parser->sections_of_type[index] <= type->most ||
	       fail(parser->err, "%s:%" PRIu32 ": too many sections '%s'; the limit is %" PRIu32,
		    parser->name, line, type->name, type->most);
}

/*
 * Starts a "device" block as a section of its own. Early or1ksim files list several memories or
 * devices in one section, after the keys that they share.
 */
static bool open_block(struct config_parser *parser)
{
	const struct section_type *type = parser->outer->type;
	const char *origin = keep_origin(parser, parser->token.line);

	if (!count_section(parser, type, parser->token.line))
		return false;
	if (!type->unsupported) {
		parser->section = origin ? config_add_section(parser->config, type, origin) : NULL;
		if (!parser->section)
			return fail_no_memory(parser->err);
		section_copy_settings(parser->section, parser->outer);
		parser->has_blocks = true;
	}
	accept_equals(parser);
	return skip_value(parser);
}

static bool open_unit(struct config_parser *parser)
{
	const struct section_type *type = parser->outer->type;
	uint32_t line = parser->token.line;
	struct error problem;

	accept_equals(parser);
	if (!skip_value(parser))
		return false;
	if (number_parse_integer(parser->token.text, CONFIG_INTEGER, 0, type->units - 1,
				 &parser->unit))
		return true;
	error_set(&problem, "a device of section %s needs a number from 0 to %" PRIu32, type->name,
		  type->units - 1);
	return refuse(parser, line, problem.message);
}

static const struct config_key *find_key(const struct config_parser *parser, const char *name)
{
	const struct section_type *type = parser->outer->type;
	const struct config_key *key;
	char of_unit[96];

	snprintf(of_unit, sizeof(of_unit), "dev_%.64s%" PRId64, name, parser->unit);
	key = type->units ? type_find_key(type, of_unit) : NULL;
	return key ? key : type_find_key(type, name);
}

/* Early or1ksim files count their blocks, in "nmemories" or "nuarts". */
static bool counts_blocks(const struct section_type *type, const char *key)
{
	char count[64];

	snprintf(count, sizeof(count), "n%ss", type->name);
	return type->repetition == SECTION_ADDS &&
	       strcasecmp(key, strcmp(type->name, "memory") == 0 ? "nmemories" : count) == 0;
}

static bool read_item(struct config_parser *parser)
{
	const struct section_type *type = parser->outer->type;
	const struct token *token = &parser->token;
	const struct config_key *key = find_key(parser, token->text);

	if (key)
		return read_setting(parser, key);
	if (type_ignores_key(type, token->text) || counts_blocks(type, token->text)) {
		accept_equals(parser);
		return skip_value(parser);
	}
	if (type->repetition == SECTION_ADDS && is_keyword(token, "device"))
		return type->units ? open_unit(parser) : open_block(parser);
	if (type->repetition == SECTION_ADDS && is_keyword(token, "enddevice")) {
		parser->section = parser->outer;
		parser->unit = 0;
		return true;
	}
	return skip_unknown_key(parser);
}

static bool open_section(struct config_parser *parser, const struct section_type *type,
			 uint32_t line)
{
	const char *origin = keep_origin(parser, line);
	struct section *section = type->repetition == SECTION_ADDS
					  ? config_add_section(parser->config, type, NULL)
					  : config_section(parser->config, type->name);

	if (!origin || !section)
		return fail_no_memory(parser->err);
	if (!count_section(parser, type, line))
		return false;
	if (section->origin && !section->is_imported && type->repetition == SECTION_REPLACES) {
		struct error problem;

		error_set(&problem, "section %s was already given at %s", type->name,
			  section->origin);
		warn(parser, line, problem.message, "this one starts again from the defaults");
		section_reset(section);
	}
	section->origin = origin;
	section->is_imported = false;
	parser->outer = parser->section = section;
	parser->has_blocks = false;
	parser->unit = 0;
	return true;
}

/* Stops at the token that ends the section, as skip_body does. */
static bool read_body(struct config_parser *parser)
{
	while (advance(parser, LEX_NAME) && raise_deferred_error(parser)) {
		if (ends_section(&parser->token)) {
			if (parser->has_blocks)
				config_remove_section(parser->config, parser->outer);
			return true;
		}
		if (!read_item(parser))
			return false;
	}
	return false;
}

static bool skip_body(struct config_parser *parser)
{
	do {
		if (!advance(parser, LEX_NAME))
			return false;
	} while (!ends_section(&parser->token));
	return true;
}

/* Starts at the word "section", and stops at the first token after the section. */
static bool read_section(struct config_parser *parser)
{
	const struct token *token = &parser->token;
	uint32_t line = token->line;
	const struct section_type *type;

	if (!advance(parser, LEX_VALUE))
		return false;
	if (ends_section(token))
		return refuse(parser, line, "this section has no name");
	type = config_find_type(parser->config, token->text);
	if (!type)
		warn(parser, line, describe_unknown_section(parser->config, token->text).message,
		     "it is ignored");
	if (type ? !open_section(parser, type, line) || !read_body(parser) : !skip_body(parser))
		return false;
	if (is_keyword(token, "end"))
		return advance(parser, LEX_NAME);
	if (type)
		warn(parser, line, "this section has no \"end\"",
		     token->kind == TOKEN_END ? "it ends with the file"
					      : "it ends at the next one");
	return true;
}

bool config_parse(struct config *config, const char *text, const char *name, struct error *err)
{
	struct config_parser parser = {
		.config = config, .name = name, .err = err, .lexer = lexer_start(text)
	};
	bool good = advance(&parser, LEX_NAME);

	while (good && parser.token.kind != TOKEN_END) {
		if (is_keyword(&parser.token, "section")) {
			good = read_section(&parser);
		} else {
			skip_stray_text(&parser, " outside any section");
			good = advance(&parser, LEX_NAME);
		}
	}
	return good;
}
