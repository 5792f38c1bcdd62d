/* Parses the text of a query's expression into the nodes of expr.h. */
#include <ctype.h>
#include <stdlib.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/metrics.h"
#include "tools/analysis/query/expr.h"

struct operator_syntax {
	const char *token;
	enum operation operation;
	uint32_t precedence;
};

/* A longer token comes before its prefixes, since the first match wins. */
static const struct operator_syntax binary_operators[] = {
	{ "||", OP_LOGICAL_OR, 1 }, { "&&", OP_LOGICAL_AND, 2 }, { "|", OP_OR, 3 },
	{ "^", OP_XOR, 4 },	    { "&", OP_AND, 5 },		 { "==", OP_EQUAL, 6 },
	{ "!=", OP_UNEQUAL, 6 },    { "<<", OP_SHIFT_LEFT, 8 },	 { ">>", OP_SHIFT_RIGHT, 8 },
	{ "<=", OP_AT_MOST, 7 },    { ">=", OP_AT_LEAST, 7 },	 { "<", OP_LESS, 7 },
	{ ">", OP_MORE, 7 },	    { "+", OP_ADD, 9 },		 { "-", OP_SUBTRACT, 9 },
	{ "*", OP_MULTIPLY, 10 },   { "/", OP_DIVIDE, 10 },	 { "%", OP_REMAINDER, 10 },
};

void parser_start(struct expr_parser *parser, const char *option, const char *text,
		  struct error *err)
{
	parser->option = option;
	parser->text = parser->at = text;
	parser->err = err;
}

static char peek(struct expr_parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

bool parser_accept(struct expr_parser *parser, const char *token)
{
	peek(parser);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

/* Sets the error and returns NULL. Control characters become spaces, to keep it on one line. */
static void *complain(const struct expr_parser *parser, const char *complaint)
{
	if (*parser->at)
		error_set(parser->err, "%s: %s at '%.40s'", parser->option, complaint, parser->at);
	else
		error_set(parser->err, "%s: %s at the end of '%.200s'", parser->option, complaint,
			  parser->text);
	for (char *at = parser->err->message; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = ' ';
	return NULL;
}

void *parser_expected(const struct expr_parser *parser, const char *what)
{
	struct error complaint;

	error_set(&complaint, "expected %s", *parser->at == '=' ? "==" : what);
	return complain(parser, complaint.message);
}

/* NULL if an operand is NULL, or if there is no room. */
static struct expr_node *add_node(struct expr_parser *parser, enum operation operation,
				  const struct expr_node *const *operands, uint32_t count)
{
	struct expr_node node = { .operation = operation };

	for (uint32_t i = 0; i < count; i++) {
		if (!operands[i])
			return NULL;
		node.operands[i] = operands[i];
		node.keys |= operands[i]->keys;
	}
	if (parser->node_count == MAX_NODES)
		return complain(parser, "too many terms");
	parser->nodes[parser->node_count] = node;
	return &parser->nodes[parser->node_count++];
}

static const struct expr_node *add_leaf(struct expr_parser *parser, enum operation operation,
					int64_t value)
{
	struct expr_node *node = add_node(parser, operation, NULL, 0);

	if (node) {
		node->value = value;
		node->keys = operation == OP_KEY ? KEY_BIT(value) : 0;
	}
	return node;
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

bool parser_word(struct expr_parser *parser, char word[MAX_WORD])
{
	size_t length = 0;

	if (!is_word_character(peek(parser)) || isdigit((unsigned char)*parser->at))
		return false;
	while (is_word_character(*parser->at) && length < MAX_WORD - 1)
		word[length++] = *parser->at++;
	word[length] = '\0';
	return true;
}

/* A name that the user has defined hides a key, so that a new key breaks no command. */
static enum key_id visible_key(const struct expr_parser *parser, const char *name)
{
	for (size_t i = 0; i < parser->definition_count; i++)
		if (strcmp(parser->definitions[i].name, name) == 0)
			return KEY_COUNT;
	return key_named(name);
}

const struct expr_node *parser_key(struct expr_parser *parser, const char *name)
{
	enum key_id id = visible_key(parser, name);
	struct nearest nearest = { .wanted = name };

	if (id != KEY_COUNT)
		return add_leaf(parser, OP_KEY, id);
	for (size_t i = 0; i < parser->definition_count; i++) {
		if (strcmp(parser->definitions[i].name, name) == 0)
			return parser->definitions[i].node;
		nearest_consider(&nearest, parser->definitions[i].name);
	}
	for (uint32_t i = 0; i < NAMED_KEY_COUNT; i++)
		nearest_consider(&nearest, all_keys[i].name);
	if (strcmp(name, "inside") == 0)
		error_set(parser->err, "%s: write %sinside(\"FUNCTION\")", parser->option,
			  parser->definitions ? "" : "NAME=");
	else if (metric_named(name))
		error_set(parser->err,
			  "%s takes keys, and '%s' is a metric; see --sort and --metrics",
			  parser->option, name);
	else
		nearest_fail(&nearest, "key", parser->err);
	return NULL;
}

static const struct expr_node *add_match(struct expr_parser *parser, enum operation operation,
					 enum key_id id, const char *name)
{
	const struct expr_node *operands[2] = { add_leaf(parser, OP_KEY, id) };
	struct expr_node *node;

	operands[1] =
		add_leaf(parser, OP_CONSTANT, dictionary_refer(&parser->dictionaries[id], name));
	node = add_node(parser, operation, operands, 2);
	if (node) {
		node->is_parenthesized = true;
		node->names = &parser->dictionaries[id];
	}
	return node;
}

const struct expr_node *parser_match(struct expr_parser *parser, enum key_id id, const char *name)
{
	return add_match(parser, OP_EQUAL, id, name);
}

static bool is_quote(char character)
{
	return character == '"' || character == '\'';
}

/* Takes a name in quotes, or without if the shell has removed them. The caller frees it. */
static char *take_name(struct expr_parser *parser)
{
	int quote = is_quote(peek(parser)) ? *parser->at : 0;
	const char *at = parser->at + !!quote;
	char *name = must_calloc(strlen(at) + 1, 1);
	char *to = name;

	while (*at && (quote ? *at != quote : is_word_character(*at) || strchr(".:$[]", *at))) {
		at += *at == '\\' && at[1];
		*to++ = *at++;
	}
	if (quote ? *at == quote : to != name) {
		parser->at = at + !!quote;
		return name;
	}
	free(name);
	return parser_expected(parser, quote ? "a closing quote" : "a name in straight quotes");
}

static bool take_equality(struct expr_parser *parser, enum operation *operation)
{
	*operation = parser_accept(parser, "==") ? OP_EQUAL : OP_UNEQUAL;
	return *operation == OP_EQUAL || parser_accept(parser, "!=") ||
	       parser_expected(parser, "== or != to compare a name");
}

/* Parses the rest of inside("f"), into a test of a bit of KEY_INSIDE. */
static const struct expr_node *parse_inside(struct expr_parser *parser)
{
	const struct expr_node *operands[2] = { add_leaf(parser, OP_KEY, KEY_INSIDE) };
	char *name = operands[0] ? take_name(parser) : NULL;
	int64_t number = dictionary_refer(&parser->dictionaries[KEY_INSIDE], name);

	free(name);
	if (number == NO_VALUE)
		return NULL;
	if (number >= MAX_INSIDE_NAMES)
		return complain(parser, "too many functions for inside()");
	if (!parser_accept(parser, ")"))
		return parser_expected(parser, "')'");
	operands[1] = add_leaf(parser, OP_CONSTANT, number);
	operands[0] = add_node(parser, OP_SHIFT_RIGHT, operands, 2);
	operands[1] = add_leaf(parser, OP_CONSTANT, 1);
	return add_node(parser, OP_AND, operands, 2);
}

static const struct expr_node *parse_key(struct expr_parser *parser, const char *word)
{
	enum key_id id = visible_key(parser, word);
	const struct expr_node *node;
	enum operation operation;
	char *name;

	if (strcmp(word, "inside") == 0 && parser_accept(parser, "("))
		return parse_inside(parser);
	if (id == KEY_COUNT || all_keys[id].shape != SHAPE_NAME)
		return parser_key(parser, word);
	name = take_equality(parser, &operation) ? take_name(parser) : NULL;
	node = name ? add_match(parser, operation, id, name) : NULL;
	free(name);
	return node;
}

/* Parses "name" == KEY, or the same with !=. */
static const struct expr_node *parse_reversed_match(struct expr_parser *parser)
{
	const char *start = parser->at;
	char *name = take_name(parser);
	const struct expr_node *node = NULL;
	enum key_id id = KEY_COUNT;
	enum operation operation;
	char word[MAX_WORD];

	if (!name)
		return NULL;
	if (take_equality(parser, &operation) && parser_word(parser, word))
		id = visible_key(parser, word);
	if (id != KEY_COUNT && all_keys[id].shape == SHAPE_NAME) {
		node = add_match(parser, operation, id, name);
	} else {
		parser->at = start;
		complain(parser, "only a key with names, such as function, compares with the text");
	}
	free(name);
	return node;
}

static const struct expr_node *parse_number(struct expr_parser *parser)
{
	const uint32_t forms = NUMBER_SIZE | NUMBER_UNSPACED;
	struct number number;
	const char *end = number_scan(parser->at, forms, &number);
	const char *advice = number_advice(parser->at, forms);

	if (*advice)
		return complain(parser, advice + strlen("; "));
	if (!end || number.value > (long double)INT64_MAX)
		return complain(parser, "a number is too large");
	if (!number.is_whole || is_word_character(*end) || *end == '.')
		return parser_expected(parser, "a whole number such as 4096, 0x1000 or 4K");
	parser->at = end;
	return add_leaf(parser, OP_CONSTANT, (int64_t)number.whole);
}

static const struct expr_node *parse_parentheses(struct expr_parser *parser)
{
	const struct expr_node *node = parser_expression(parser);

	if (!node)
		return NULL;
	parser->nodes[node - parser->nodes].is_parenthesized = true;
	return parser_accept(parser, ")") ? node : parser_expected(parser, "')'");
}

typedef const struct expr_node *rule(struct expr_parser *parser);

static const struct expr_node *nest(struct expr_parser *parser, rule *parse)
{
	const struct expr_node *node;

	if (parser->depth == MAX_NESTING)
		return complain(parser, "nested too deeply");
	parser->depth++;
	node = parse(parser);
	parser->depth--;
	return node;
}

static const struct expr_node *parse_operand(struct expr_parser *parser)
{
	static const struct operator_syntax unary[] = { { "-", OP_NEGATE, 0 },
							{ "~", OP_COMPLEMENT, 0 },
							{ "!", OP_NOT, 0 } };
	char word[MAX_WORD];

	for (uint32_t i = 0; i < ARRAY_LENGTH(unary); i++) {
		if (parser_accept(parser, unary[i].token)) {
			const struct expr_node *operand = nest(parser, parse_operand);

			return add_node(parser, unary[i].operation, &operand, 1);
		}
	}
	if (parser_accept(parser, "("))
		return nest(parser, parse_parentheses);
	if (isdigit((unsigned char)*parser->at))
		return parse_number(parser);
	if (is_quote(*parser->at))
		return parse_reversed_match(parser);
	if (parser_word(parser, word))
		return parse_key(parser, word);
	return complain(parser, "expected a key or a number");
}

static const struct operator_syntax *next_operator(struct expr_parser *parser)
{
	peek(parser);
	for (uint32_t i = 0; i < ARRAY_LENGTH(binary_operators); i++)
		if (strncmp(parser->at, binary_operators[i].token,
			    strlen(binary_operators[i].token)) == 0)
			return &binary_operators[i];
	return NULL;
}

/* Finds a bare comparison as an operand: C misreads `addr & 3 == 0` and `1 < addr < 9`. */
static bool is_misleading(enum operation operation, const struct expr_node *operand)
{
	return operation >= OP_OR && operand && is_comparison(operand->operation) &&
	       !operand->is_parenthesized;
}

static const struct expr_node *parse_binary(struct expr_parser *parser, uint32_t precedence)
{
	const struct expr_node *operands[2] = { parse_operand(parser) };
	const struct operator_syntax *next;

	while (operands[0] && (next = next_operator(parser)) && next->precedence >= precedence) {
		const char *place = parser->at;

		parser->at += strlen(next->token);
		operands[1] = parse_binary(parser, next->precedence + 1);
		if (is_misleading(next->operation, operands[0]) ||
		    is_misleading(next->operation, operands[1])) {
			parser->at = place;
			return complain(parser,
					"a comparison is an operand; add parentheses or &&");
		}
		operands[0] = add_node(parser, next->operation, operands, 2);
	}
	return operands[0];
}

const struct expr_node *parser_expression(struct expr_parser *parser)
{
	const struct expr_node *operands[3] = { parse_binary(parser, 0) };

	if (!operands[0] || !parser_accept(parser, "?"))
		return operands[0];
	operands[1] = nest(parser, parser_expression);
	if (operands[1])
		operands[2] = parser_accept(parser, ":") ? nest(parser, parser_expression)
							 : parser_expected(parser, "':'");
	return add_node(parser, OP_CONDITIONAL, operands, 3);
}
