/* Turns the text of paths and conditions (expression.h) into offsets, with the help of DWARF. */
#include <ctype.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "support/image/debug_info.h"
#include "support/image/members.h"
#include "tools/guest/os/expression.h"

enum { MAX_NAME_BYTES = 128, MAX_ALTERNATIVES = 4 };

struct parser {
	const struct os_scope *scope;
	const char *at;
	struct error *err;
};

struct alternatives {
	size_t count;
	char names[MAX_ALTERNATIVES][MAX_NAME_BYTES];
};

static bool accept(struct parser *parser, const char *token)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

/* Accepts & or |, but not the start of && or ||. */
static bool accept_single(struct parser *parser, const char *token)
{
	return accept(parser, "") && parser->at[0] == token[0] && parser->at[1] != token[0] &&
	       accept(parser, token);
}

static bool expected(const struct parser *parser, const char *what)
{
	return *parser->at ? fail(parser->err, "expected %s at '%s'", what, parser->at)
			   : fail(parser->err, "expected %s at the end", what);
}

static bool at_end(struct parser *parser)
{
	return (accept(parser, "") && !*parser->at) || expected(parser, "nothing more");
}

static bool at_number(struct parser *parser)
{
	return accept(parser, "") && (isdigit((unsigned char)*parser->at) || *parser->at == '-');
}

static bool parse_number(struct parser *parser, uint32_t *value)
{
	bool is_negative = accept(parser, "-");
	struct number number;
	const char *end = number_scan(parser->at, NUMBER_BARE | NUMBER_UNSPACED, &number);

	if (!end || !number.is_whole || number.whole > UINT32_MAX)
		return expected(parser, "a number");
	parser->at = end;
	*value = is_negative ? -(uint32_t)number.whole : (uint32_t)number.whole;
	return true;
}

static bool parse_names(struct parser *parser, struct alternatives *found)
{
	found->count = 0;
	do {
		size_t length = 0;

		accept(parser, "");
		while (isalnum((unsigned char)parser->at[length]) || parser->at[length] == '_' ||
		       parser->at[length] == '$' || parser->at[length] & 0x80)
			length++;
		if (!length || length >= MAX_NAME_BYTES)
			return expected(parser, "a name");
		*(char *)mempcpy(found->names[found->count++], parser->at, length) = '\0';
		parser->at += length;
	} while (found->count < MAX_ALTERNATIVES && accept_single(parser, "|"));
	return true;
}

static bool enter_member(struct os_path *path, const struct alternatives *names)
{
	struct data_member member;

	for (size_t i = 0; path->type && i < names->count; i++)
		if (type_find_member(path->type, names->names[i], &member)) {
			path->type = member.type;
			path->offsets[path->pointers] += member.offset;
			path->last_offset = member.offset;
			path->first_bit = member.first_bit;
			path->bits = member.bits;
			return true;
		}
	return false;
}

static bool no_such_member(const struct parser *parser, const struct data_type *type,
			   const char *name)
{
	struct nearest nearest = { .wanted = name };

	if (!type || !type->member_count)
		return fail(parser->err, "what comes before '%s' is no structure", name);
	for (size_t i = 0; i < type->member_count; i++)
		if (type->members[i].name)
			nearest_consider(&nearest, type->members[i].name);
	return nearest_fail(&nearest, "member", parser->err);
}

static const struct symbol *find_variable(struct image *image, const struct alternatives *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct symbol *symbol = image_symbol_named(image, names->names[i]);

		if (symbol && symbol->kind != SYMBOL_FUNCTION)
			return symbol;
	}
	return NULL;
}

static bool no_such_variable(const struct parser *parser, const char *name)
{
	return fail(parser->err, "the program has no variable '%s'", name);
}

static bool parse_first_name(struct parser *parser, struct os_path *path)
{
	const struct os_scope *scope = parser->scope;
	struct alternatives names;
	const struct symbol *symbol;

	*path = (struct os_path){ .type = scope->type, .count = 1 };
	if (!parse_names(parser, &names))
		return false;
	if (enter_member(path, &names))
		return true;
	symbol = find_variable(scope->image, &names);
	if (!symbol)
		return scope->type ? no_such_member(parser, scope->type, names.names[0])
				   : no_such_variable(parser, names.names[0]);
	path->is_static = true;
	path->offsets[0] = symbol->address;
	path->type = image_type_at(scope->image, symbol->address);
	return path->type ||
	       fail(parser->err, "the debugging information gives no type for '%s'", symbol->name);
}

/* Makes the path stand for each element of the array that it has come to. */
static void enter_each_element(struct os_path *path)
{
	while (path->type->element && !path->pointers &&
	       (path->count == 1 || path->stride == path->type->size)) {
		path->stride = path->type->element->size;
		path->count *= path->type->size / path->stride;
		path->type = path->type->element;
	}
}

static bool parse_index(struct parser *parser, struct os_path *path)
{
	const struct data_type *element = path->type->element;
	uint32_t index = 0;

	if (accept(parser, "cpu")) {
		if (!element || path->pointers || path->cores)
			return fail(parser->err,
				    "cpu can index only one array, before any pointer");
		path->cores = path->type->size / element->size;
		path->core_stride = element->size;
	} else if (!parse_number(parser, &index)) {
		return false;
	}
	if (!element || index >= path->type->size / element->size)
		return fail(parser->err, "there is no element %u", index);
	path->offsets[path->pointers] += index * element->size;
	path->type = element;
	return accept(parser, "]") || expected(parser, "]");
}

static bool parse_member(struct parser *parser, struct os_path *path)
{
	struct alternatives names;

	if (!parse_names(parser, &names))
		return false;
	enter_each_element(path);
	if (path->type->kind == TYPE_POINTER) {
		if (++path->pointers > PATH_MAX_POINTERS)
			return fail(parser->err, "it follows too many pointers");
		path->type = image_pointer_target(parser->scope->image, path->type);
	}
	return enter_member(path, &names) || no_such_member(parser, path->type, names.names[0]);
}

static bool parse_path(struct parser *parser, struct os_path *path)
{
	bool parsed = parse_first_name(parser, path);

	while (parsed) {
		if (accept(parser, "["))
			parsed = parse_index(parser, path);
		else if (accept(parser, ".") || accept(parser, "->"))
			parsed = parse_member(parser, path);
		else
			break;
	}
	return parsed;
}

static bool parse_operand(struct parser *parser, struct os_term *term)
{
	struct image *image = parser->scope->image;
	bool is_address = accept(parser, "&");
	struct alternatives names;
	const struct symbol *symbol;
	struct variable variable;

	if (!is_address && at_number(parser))
		return parse_number(parser, &term->operand);
	if (!parse_names(parser, &names))
		return false;
	if (is_address) {
		symbol = find_variable(image, &names);
		if (!symbol)
			return no_such_variable(parser, names.names[0]);
		term->operand = symbol->address;
		term->span = symbol->size;
		return true;
	}
	for (size_t i = 0; i < names.count; i++)
		if (image_find_enumerator(image, 0, names.names[i], &variable)) {
			for (size_t k = 0; k < variable.type->enumerator_count; k++)
				if (strcmp(variable.type->enumerators[k].name, names.names[i]) == 0)
					term->operand =
						(uint32_t)variable.type->enumerators[k].value;
			return true;
		}
	return fail(parser->err, "the program has no enumerator '%s'; for a macro, give its number",
		    names.names[0]);
}

static bool parse_term(struct parser *parser, struct os_term *term)
{
	*term = (struct os_term){ .span = 1 };
	if (at_number(parser)) {
		term->operation = OS_PLUS;
		term->path.count = 1;
		return parse_number(parser, &term->operand);
	}
	if (!parse_path(parser, &term->path))
		return false;
	term->operation = accept(parser, "==")	       ? OS_EQUAL
			  : accept(parser, "!=")       ? OS_UNEQUAL
			  : accept_single(parser, "&") ? OS_AND
			  : accept(parser, "+")	       ? OS_PLUS
			  : accept(parser, "*")	       ? OS_TIMES
						       : OS_ITSELF;
	return term->operation == OS_ITSELF || parse_operand(parser, term);
}

static bool parse_alternative(struct parser *parser, struct os_condition *condition)
{
	struct os_term term;

	do {
		if (!parse_term(parser, &term))
			return false;
		if (term.path.type)
			enter_each_element(&term.path);
		if (!vector_push(condition, term))
			return fail_no_memory(parser->err);
	} while (accept(parser, "&&"));
	vector_last(condition)->ends_alternative = true;
	return true;
}

bool os_parse_condition(const struct os_scope *scope, const char *text,
			struct os_condition *condition, struct error *err)
{
	struct parser parser = { scope, text, err };
	bool parsed = true;

	do {
		size_t kept = condition->count;

		if (!parse_alternative(&parser, condition)) {
			const char *next = strstr(parser.at, "||");

			parsed &= scope->is_lenient;
			condition->count = kept;
			parser.at = next ? next : strchr(parser.at, '\0');
		}
	} while (parsed && accept(&parser, "||"));
	if (parsed && condition->count && !vector_failed(condition) && at_end(&parser))
		return true;
	vector_free(condition);
	return false;
}

bool os_parse_term(const struct os_scope *scope, const char *text, struct os_term *term,
		   struct error *err)
{
	struct parser parser = { scope, text, err };

	if (parse_term(&parser, term) && at_end(&parser))
		return true;
	*term = (struct os_term){ 0 };
	return false;
}

bool os_parse_path(const struct os_scope *scope, const char *text, struct os_path *path,
		   struct error *err)
{
	struct parser parser = { scope, text, err };

	while (!parse_path(&parser, path) || !(accept(&parser, "||") || at_end(&parser))) {
		*path = (struct os_path){ 0 };
		parser.at = strstr(parser.at, "||");
		if (!parser.at)
			return false;
		accept(&parser, "||");
	}
	/* An array of characters is one text. */
	if (path->type->element && path->type->element->size > 1)
		enter_each_element(path);
	return true;
}

bool os_parse_member(struct image *image, const char *text, const struct data_type **type,
		     struct os_path *path, struct error *err)
{
	struct os_scope scope = { .image = image };
	struct parser parser = { &scope, text, err };
	struct alternatives names;

	*type = NULL;
	*path = (struct os_path){ 0 };
	accept(&parser, "struct ");
	if (!parse_names(&parser, &names))
		return false;
	for (size_t i = 0; i < names.count && !scope.type; i++) {
		scope.type = image_find_type(image, 0, "struct", names.names[i]);
		if (!scope.type)
			scope.type = image_find_type(image, 0, "", names.names[i]);
	}
	if (!scope.type)
		return fail(err, "the program has no structure '%s'", names.names[0]);
	if (!accept(&parser, "."))
		return expected(&parser, "a point and a member");
	if (!os_parse_path(&scope, parser.at, path, err))
		return false;
	*type = scope.type;
	return true;
}
