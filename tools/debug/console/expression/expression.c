#include "tools/debug/console/expression/expression.h"

#include "tools/debug/console/expression/lexer.h"
#include "tools/debug/console/expression/lookup.h"
#include "tools/debug/console/expression/operators.h"

enum { MAX_NESTING = 64 };

struct c_parser {
	struct scope scope;
	const char *at;
	uint32_t nesting;
};

static bool parse_assignment(struct c_parser *parser, struct value *value);
static bool parse_unary(struct c_parser *parser, struct value *value);

static bool syntax_error(const struct c_parser *parser)
{
	const char *rest = skip_blanks(parser->at);

	if (!*rest)
		return fail(parser->scope.err, "The expression is incomplete.");
	return fail(parser->scope.err, "Syntax error at '%.40s'.", rest);
}

static bool expect(struct c_parser *parser, const char *op)
{
	return take_operator(&parser->at, op) || syntax_error(parser);
}

/* All recursion in the grammar goes through descend, which bounds the host's stack. */
static bool descend(struct c_parser *parser, bool (*parse)(struct c_parser *, struct value *),
		    bool is_skipped, struct value *value)
{
	bool types_only = parser->scope.types_only, parsed;

	if (parser->nesting == MAX_NESTING)
		return fail(parser->scope.err, "The expression is nested too deeply.");
	parser->nesting++;
	parser->scope.types_only |= is_skipped;
	parsed = parse(parser, value);
	parser->scope.types_only = types_only;
	parser->nesting--;
	return parsed;
}

/* Parses a built-in type such as "unsigned long". `*type` is NULL for void. */
static bool take_basic_type(const char **at, const struct data_type **type)
{
	uint32_t size = 4, longs = 0, words = 0;
	bool is_signed = true;

	*type = take_keyword(at, "float")    ? &type_float
		: take_keyword(at, "double") ? &type_double
					     : NULL;
	if (*type || take_keyword(at, "void"))
		return true;
	for (;; words++) {
		if (take_keyword(at, "unsigned"))
			is_signed = false;
		else if (take_keyword(at, "char"))
			size = 1;
		else if (take_keyword(at, "short"))
			size = 2;
		else if (take_keyword(at, "long"))
			longs++;
		else if (!take_keyword(at, "int") && !take_keyword(at, "signed"))
			break;
	}
	*type = type_integer(longs > 1 ? 8 : size, is_signed);
	return words > 0;
}

/* uint32_t and its kin, for programs whose debugging information lacks them. */
static const struct data_type *fixed_width_type(const char *name)
{
	for (uint32_t size = 1; size <= 8; size *= 2) {
		char spelling[16];

		snprintf(spelling, sizeof(spelling), "uint%u_t", 8 * size);
		if (strcmp(name, spelling) == 0 || strcmp(name, spelling + 1) == 0)
			return type_integer(size, name[0] == 'i');
	}
	return NULL;
}

static void skip_qualifiers(const char **at)
{
	while (take_keyword(at, "const") || take_keyword(at, "volatile"))
		continue;
}

enum match { MATCH_NONE, MATCH_FOUND, MATCH_FAILED };

static enum match take_named_type(const struct scope *scope, const char **at,
				  const struct data_type **type)
{
	struct image *image = scope->frame->placed.image;
	struct name first, tag;
	struct value ignored;

	if (!take_name(at, &first) || first.text[0] == '$')
		return MATCH_NONE;
	if (strcmp(first.text, "struct") == 0 || strcmp(first.text, "union") == 0 ||
	    strcmp(first.text, "enum") == 0) {
		if (!take_name(at, &tag))
			return MATCH_NONE;
		*type = image_find_type(image, scope->frame->site, first.text, tag.text);
		if (!*type)
			error_set(scope->err, "There is no %s %s.", first.text, tag.text);
		return *type ? MATCH_FOUND : MATCH_FAILED;
	}
	if (!strchr("*)", *skip_blanks(*at)) || lookup_variable(scope, first.text, &ignored))
		return MATCH_NONE;
	*type = fixed_width_type(first.text);
	if (!*type)
		*type = image_find_type(image, scope->frame->site, "", first.text);
	return *type ? MATCH_FOUND : MATCH_NONE;
}

/* Parses a type in parentheses, as in a cast or after sizeof. */
static enum match take_type(struct c_parser *parser, const struct data_type **type)
{
	const char *at = parser->at;
	enum match match;

	if (!take_operator(&at, "("))
		return MATCH_NONE;
	skip_qualifiers(&at);
	match = take_basic_type(&at, type) ? MATCH_FOUND
					   : take_named_type(&parser->scope, &at, type);
	if (match != MATCH_FOUND)
		return match;
	for (skip_qualifiers(&at); take_operator(&at, "*"); skip_qualifiers(&at)) {
		*type = type_pointer_to(&parser->scope, *type);
		if (!*type)
			return MATCH_FAILED;
	}
	parser->at = at;
	if (*type)
		return expect(parser, ")") ? MATCH_FOUND : MATCH_FAILED;
	error_set(parser->scope.err, "No value has the type void.");
	return MATCH_FAILED;
}

/* The program's names come first, so "$" is needed only if one hides a register or a device. */
static bool parse_name(struct c_parser *parser, const char *name, struct value *value)
{
	const struct scope *scope = &parser->scope;
	bool has_dollar = *name == '$';
	const struct device *device = lookup_device(scope->machine, name + has_dollar);
	struct name reg;

	if ((!has_dollar && lookup_variable(scope, name, value)) ||
	    lookup_register(scope, name + has_dollar, value))
		return true;
	if (device && take_operator(&parser->at, ".") && take_name(&parser->at, &reg))
		return lookup_device_register(scope, device, reg.text, value);
	if (has_dollar && !device)
		return fail_unknown_register(name + 1, scope->err);
	if (lookup_enumerator(scope, name, value))
		return true;
	if (device)
		return fail(scope->err, "%s is a device; 'info %s' shows its registers.", name,
			    name + has_dollar);
	return fail_unknown_symbol(scope->machine, name, scope->err);
}

static bool parse_primary(struct c_parser *parser, struct value *value)
{
	struct name name;

	if (take_operator(&parser->at, "("))
		return descend(parser, parse_assignment, false, value) && expect(parser, ")");
	if (take_symbol_name(&parser->at, &name))
		return parse_name(parser, name.text, value);
	return take_literal(&parser->at, value) || syntax_error(parser);
}

static bool parse_postfix(struct c_parser *parser, struct value *value)
{
	bool parsed = parse_primary(parser, value);
	struct value index;
	struct name name;

	while (parsed) {
		if (take_operator(&parser->at, "["))
			parsed = descend(parser, parse_assignment, false, &index) &&
				 expect(parser, "]") && apply_index(&parser->scope, value, index);
		else if (take_operator(&parser->at, ".") || take_operator(&parser->at, "->"))
			parsed = take_name(&parser->at, &name)
					 ? apply_member(&parser->scope, value, name.text)
					 : syntax_error(parser);
		else if (take_operator(&parser->at, "("))
			return fail(parser->scope.err,
				    "The console does not call the guest's functions.");
		else
			break;
	}
	return parsed;
}

static bool parse_sizeof(struct c_parser *parser, struct value *value)
{
	const struct data_type *type = NULL;
	enum match match = take_type(parser, &type);

	if (match == MATCH_FAILED ||
	    (match == MATCH_NONE && !descend(parser, parse_unary, true, value)))
		return false;
	*value = value_of_number(&type_unsigned, (match == MATCH_FOUND ? type : value->type)->size);
	return true;
}

static bool parse_unary(struct c_parser *parser, struct value *value)
{
	const struct data_type *type = NULL;
	enum match match = take_type(parser, &type);

	if (match != MATCH_NONE)
		return match == MATCH_FOUND && descend(parser, parse_unary, false, value) &&
		       apply_cast(&parser->scope, value, type);
	if (take_keyword(&parser->at, "sizeof"))
		return parse_sizeof(parser, value);
	for (const char *op = "-+~!*&"; *op; op++)
		if (take_operator(&parser->at, (char[]){ *op, '\0' }))
			return descend(parser, parse_unary, false, value) &&
			       apply_unary(&parser->scope, *op, value);
	return parse_postfix(parser, value);
}

static bool test(const struct scope *scope, struct value *value, bool *truth)
{
	if (!value_load(scope, value))
		return false;
	*truth = value_real(value) != 0;
	return true;
}

struct binary_operator {
	const char *text;
	uint32_t level;
};

enum { LAST_LOGICAL_LEVEL = 2 };

static const struct binary_operator *take_binary(struct c_parser *parser, uint32_t least_level)
{
	static const struct binary_operator operators[] = {
		{ "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },
		{ "==", 6 }, { "!=", 6 }, { "<", 7 },  { ">", 7 },  { "<=", 7 },
		{ ">=", 7 }, { "<<", 8 }, { ">>", 8 }, { "@", 9 },  { "+", 10 },
		{ "-", 10 }, { "*", 11 }, { "/", 11 }, { "%", 11 },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(operators); i++)
		if (operators[i].level >= least_level &&
		    take_operator(&parser->at, operators[i].text))
			return &operators[i];
	return NULL;
}

static bool parse_binary(struct c_parser *parser, uint32_t least_level, struct value *value);

static bool parse_logical(struct c_parser *parser, const struct binary_operator *op,
			  struct value *value)
{
	bool types_only = parser->scope.types_only, left, right, is_decided;

	if (!test(&parser->scope, value, &left))
		return false;
	is_decided = left == (op->text[0] == '|');
	parser->scope.types_only |= is_decided;
	if (!parse_binary(parser, op->level + 1, value) || !test(&parser->scope, value, &right))
		return false;
	parser->scope.types_only = types_only;
	*value = value_of_number(&type_int, is_decided ? left : right);
	return true;
}

static bool parse_binary(struct c_parser *parser, uint32_t least_level, struct value *value)
{
	bool parsed = parse_unary(parser, value);
	struct value right;

	for (const struct binary_operator *op; parsed && (op = take_binary(parser, least_level));)
		if (op->level <= LAST_LOGICAL_LEVEL)
			parsed = parse_logical(parser, op, value);
		else
			parsed = parse_binary(parser, op->level + 1, &right) &&
				 apply_binary(&parser->scope, op->text, value, right);
	return parsed;
}

static bool parse_choice(struct c_parser *parser, struct value *value)
{
	struct value other;
	bool truth;

	return test(&parser->scope, value, &truth) &&
	       descend(parser, parse_assignment, !truth, truth ? value : &other) &&
	       expect(parser, ":") &&
	       descend(parser, parse_assignment, truth, truth ? &other : value);
}

static bool parse_assignment(struct c_parser *parser, struct value *value)
{
	static const char *const compound[] = {
		"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"
	};
	struct value right, result;

	if (!parse_binary(parser, 0, value))
		return false;
	if (take_operator(&parser->at, "?"))
		return parse_choice(parser, value);
	if (take_operator(&parser->at, "="))
		return descend(parser, parse_assignment, false, &right) &&
		       value_assign(&parser->scope, value, right);
	for (size_t i = 0; i < ARRAY_LENGTH(compound); i++) {
		char op[4];

		snprintf(op, sizeof(op), "%s=", compound[i]);
		result = *value;
		if (take_operator(&parser->at, op))
			return descend(parser, parse_assignment, false, &right) &&
			       apply_binary(&parser->scope, compound[i], &result, right) &&
			       value_assign(&parser->scope, value, result);
	}
	return true;
}

static bool parse_whole(struct scope scope, const char *text, struct value *value)
{
	struct c_parser parser = { scope, text, 0 };

	return parse_assignment(&parser, value) &&
	       (!*skip_blanks(parser.at) || syntax_error(&parser));
}

/* A first pass only checks types, so that a faulty expression makes none of its assignments. */
bool evaluate(const struct scope *scope, const char *text, struct value *value)
{
	struct scope trial = *scope;

	trial.types_only = true;
	return (!scope->debugger || parse_whole(trial, text, value)) &&
	       parse_whole(*scope, text, value);
}

static bool load_whole(const struct scope *scope, const char *text, struct value *value,
		       uint64_t *number)
{
	if (!value_load(scope, value))
		return false;
	*number = value_number(value);
	return value->type->kind != TYPE_FLOAT || (double)(int64_t)*number == value_real(value) ||
	       fail(scope->err, "%.80s is not a whole number.", text);
}

bool evaluate_number(const struct scope *scope, const char *text, uint64_t *number)
{
	struct value value;

	return evaluate(scope, text, &value) && load_whole(scope, text, &value, number);
}

bool evaluate_truth(const struct scope *scope, const char *text, bool *truth)
{
	struct value value;

	return evaluate(scope, text, &value) && test(scope, &value, truth);
}

bool evaluate_address(const struct scope *scope, const char *text, uint32_t *address)
{
	struct value value;
	uint64_t number;

	if (!evaluate(scope, text, &value) ||
	    (value.type->member_count && !apply_unary(scope, '&', &value)) ||
	    !load_whole(scope, text, &value, &number))
		return false;
	*address = (uint32_t)number;
	return ((int64_t)number >= INT32_MIN && (int64_t)number <= UINT32_MAX) ||
	       fail(scope->err, "%.80s does not fit in 32 bits.", text);
}
