/*
 * Expressions over the keys of an access (keys.h), with C's operators on signed 64-bit numbers.
 *
 * NO_VALUE spreads through arithmetic, is unequal to everything and counts as false.
 */
#ifndef TOOLS_ANALYSIS_QUERY_EXPR_H
#define TOOLS_ANALYSIS_QUERY_EXPR_H

#include "tools/analysis/query/keys.h"

/* MAX_NODES also bounds the recursion of an evaluation. */
enum { MAX_NODES = 1024, MAX_NESTING = 64 };

enum operation {
	OP_CONSTANT,
	OP_KEY,
	OP_NEGATE,
	OP_COMPLEMENT,
	OP_NOT,
	OP_CONDITIONAL,
	OP_LOGICAL_OR,
	OP_LOGICAL_AND,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_MORE,
	OP_AT_LEAST,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
};

static inline bool is_comparison(enum operation operation)
{
	return operation >= OP_EQUAL && operation <= OP_AT_LEAST;
}

struct expr_node {
	enum operation operation;
	key_set keys;  /* those that the node and its operands use */
	int64_t value; /* a constant, or an enum key_id */
	const struct expr_node *operands[3];
	const struct dictionary *names; /* of the key, if this compares a key with a name */
	bool is_parenthesized;
};

/* A column that the user has defined as NAME=EXPR. */
struct expr_definition {
	const char *name;
	const struct expr_node *node;
};

/* Set `dictionaries` and leave the rest zero. The parser owns the nodes of all its expressions. */
struct expr_parser {
	struct dictionary *dictionaries; /* one for each key */
	const struct expr_definition *definitions;
	size_t definition_count;

	const char *option, *text, *at;
	struct error *err;
	uint32_t depth, node_count;
	struct expr_node nodes[MAX_NODES];
};

/* `option` names the command-line option that the text came from, for error messages. */
void parser_start(struct expr_parser *parser, const char *option, const char *text,
		  struct error *err);

/* Skips spaces, and then the token if it comes next. */
bool parser_accept(struct expr_parser *parser, const char *token);

/* Sets the error, with the place in the text, and returns NULL. */
void *parser_expected(const struct expr_parser *parser, const char *what);

enum { MAX_WORD = 64 };

/* Takes an identifier, if one comes next. */
bool parser_word(struct expr_parser *parser, char word[MAX_WORD]);

/* The functions that make nodes return NULL on failure. */
const struct expr_node *parser_expression(struct expr_parser *parser);
const struct expr_node *parser_key(struct expr_parser *parser, const char *name);

/* Makes the node for KEY == "name". */
const struct expr_node *parser_match(struct expr_parser *parser, enum key_id id, const char *name);

/* `values` is indexed by key. Narrows `validity` (validity.h) to where the result is the same. */
int64_t expr_value(const struct expr_node *node, const int64_t *values,
		   struct validity validity[AXIS_COUNT]);

static inline bool is_true(int64_t value)
{
	return value && value != NO_VALUE;
}

#endif
