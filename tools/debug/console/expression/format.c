#include "tools/debug/console/expression/format.h"

#include <inttypes.h>
#include <stdarg.h>

#include "support/base/text.h"
#include "tools/machine/inspect/names.h"

enum { MAX_ELEMENTS = 200, MAX_SCALARS = 2000, MAX_DEPTH = 20, LEAST_REPEATS = 10 };
enum { MAX_COMPARED_BYTES = 256, MAX_REPEATS = 1 << 20 };

struct printer {
	FILE *out;
	const struct scope *scope;
	char letter;
	uint32_t scalars, depth;
};

void print_name(FILE *out, const char *name, const char *format, ...)
{
	va_list arguments;

	text_put_plain(out, name);
	va_start(arguments, format);
	vfprintf(out, format, arguments);
	va_end(arguments);
}

void print_fields(FILE *out, const struct bit_field *fields, uint32_t word)
{
	if (!fields)
		return;
	fputs(" [", out);
	for (const struct bit_field *field = fields; field->name; field++) {
		uint32_t part = (uint32_t)(word >> field->shift & ((1ULL << field->width) - 1));

		if (field->width > 1)
			fprintf(out, part > 9 ? " %s=0x%" PRIx32 : " %s=%" PRIu32, field->name,
				part);
		else if (part)
			fprintf(out, " %s", field->name);
	}
	fputs(" ]", out);
}

void print_label(FILE *out, struct linked_address linked)
{
	const struct symbol *symbol = linked_symbol(linked);

	if (symbol)
		fprintf(out, " <%s>",
			symbol->address == linked.address ? symbol->name
							  : linked_name(linked).text);
}

static void print_character(FILE *out, uint8_t c, char quote)
{
	static const char codes[] = "\n\r\t", letters[] = "nrt";
	const char *code = c ? strchr(codes, c) : NULL;

	if (code)
		fprintf(out, "\\%c", letters[code - codes]);
	else if (c == (uint8_t)quote || c == '\\')
		fprintf(out, "\\%c", c);
	else
		fprintf(out, c >= ' ' && c <= '~' ? "%c" : "\\%03o", c);
}

uint32_t print_string(FILE *out, const struct machine *machine, uint32_t address, uint32_t limit)
{
	uint8_t bytes[MAX_ELEMENTS];
	size_t got =
		inspect_read(machine, SPACE_DATA, address, bytes, min_u64(limit, MAX_ELEMENTS));
	size_t length = strnlen((const char *)bytes, got);

	if (!got && limit) {
		fprintf(out, "<cannot read 0x%" PRIx32 ">", address);
		return 0;
	}
	fputc('"', out);
	for (size_t i = 0; i < length; i++)
		print_character(out, bytes[i], '"');
	fputs(length == got && got < limit ? "\"..." : "\"", out);
	return (uint32_t)(length + (length < got));
}

static bool is_character(const struct data_type *type)
{
	return type && type->size == 1 && type->kind <= TYPE_SIGNED && !type->enumerator_count;
}

static void print_in_format(const struct printer *printer, char letter, const struct value *value)
{
	uint32_t size = value->type->size;
	struct value as_signed = value_convert(value, type_integer(size, true));
	struct value as_unsigned = value_convert(value, type_integer(size, false));
	uint64_t number = value_number(&as_unsigned);
	FILE *out = printer->out;

	switch (letter) {
	case 'd':
		fprintf(out, "%" PRId64, (int64_t)value_number(&as_signed));
		break;
	case 'u':
	case 'o':
		fprintf(out, letter == 'u' ? "%" PRIu64 : "%#" PRIo64, number);
		break;
	case 't':
		for (uint32_t bit = log2_u64(number | 1) + 1; bit--;)
			fputc('0' + (int)(number >> bit & 1), out);
		break;
	case 'c':
		fprintf(out, "%d '",
			value->type->kind == TYPE_SIGNED ? (int8_t)number : (uint8_t)number);
		print_character(out, (uint8_t)number, '\'');
		fputc('\'', out);
		break;
	case 'f':
		fprintf(out, "%.*g", size == 4 && value->type->kind == TYPE_FLOAT ? 9 : 17,
			value_real(value));
		break;
	default:
		fprintf(out, "0x%0*" PRIx64, letter == 'z' ? 2 * (int)size : 0, number);
		if (letter == 'a')
			print_label(out,
				    inspect_linked_data(printer->scope->machine, (uint32_t)number));
	}
}

static const char *enumerator_name(const struct value *value)
{
	for (size_t i = 0; i < value->type->enumerator_count; i++) {
		struct value own = value_of_number(value->type, value->type->enumerators[i].value);

		if (value_number(&own) == value_number(value))
			return value->type->enumerators[i].name;
	}
	return NULL;
}

static char natural_format(const struct value *value)
{
	if (value->fields)
		return 'z';
	if (is_character(value->type))
		return 'c';
	if (value->type->kind == TYPE_POINTER)
		return 'a';
	if (value->type->kind == TYPE_FLOAT)
		return 'f';
	return value->type->kind == TYPE_SIGNED ? 'd' : 'u';
}

static void print_scalar(struct printer *printer, struct value value)
{
	bool is_natural = !printer->letter || printer->letter == 's';
	bool is_field = value.bits && is_character(value.type);
	uint64_t number;

	printer->scalars++;
	if (!value_load(printer->scope, &value)) {
		fprintf(printer->out, "<cannot read 0x%" PRIx32 ">", value.address);
		return;
	}
	number = value_number(&value);
	if (!is_natural)
		print_in_format(printer, printer->letter, &value);
	else if (enumerator_name(&value))
		text_put_plain(printer->out, enumerator_name(&value));
	else if (value.type->kind == TYPE_BOOLEAN && number <= 1)
		fputs(number ? "true" : "false", printer->out);
	else if (is_field)
		fprintf(printer->out, "%" PRId64, (int64_t)number);
	else
		print_in_format(printer, natural_format(&value), &value);
	if (is_natural)
		print_fields(printer->out, value.fields, (uint32_t)number);
	if (is_natural && value.type->kind == TYPE_POINTER && number &&
	    is_character(type_target(printer->scope, value.type))) {
		fputc(' ', printer->out);
		print_string(printer->out, printer->scope->machine, (uint32_t)number, UINT32_MAX);
	}
}

static void print_any(struct printer *printer, const struct value *value);

/* How many elements from `first` on are equal, if they are enough to be folded; otherwise 1. */
static uint32_t count_repeats(const struct printer *printer, const struct value *first,
			      uint32_t most)
{
	const struct machine *machine = printer->scope->machine;
	uint8_t model[MAX_COMPARED_BYTES], other[MAX_COMPARED_BYTES];
	uint32_t size = first->type->size, count = 1;

	if (first->lval != LVAL_MEMORY || size > sizeof(model) ||
	    inspect_read(machine, SPACE_DATA, first->address, model, size) != size)
		return 1;
	while (count < most && count < MAX_REPEATS &&
	       inspect_read(machine, SPACE_DATA, first->address + count * size, other, size) ==
		       size &&
	       memcmp(model, other, size) == 0)
		count++;
	return count < LEAST_REPEATS ? 1 : count;
}

static void print_array(struct printer *printer, const struct value *array)
{
	const struct data_type *element = array->type->element;
	uint32_t length = array->type->size / element->size, index = 0;

	fputc('{', printer->out);
	for (uint32_t shown = 0;
	     index < length && shown < MAX_ELEMENTS && printer->scalars < MAX_SCALARS; shown++) {
		struct value item = value_part(array, element, index * element->size);
		uint32_t repeats = count_repeats(printer, &item, length - index);

		fputs(index ? ", " : "", printer->out);
		print_any(printer, &item);
		if (repeats > 1)
			fprintf(printer->out, " <repeats %" PRIu32 " times>", repeats);
		index += repeats;
	}
	fputs(index < length ? "...}" : "}", printer->out);
}

/* Prints an array of characters as a string, without trailing zeros. False for other arrays. */
static bool print_as_text(const struct printer *printer, const struct value *array)
{
	uint8_t bytes[MAX_ELEMENTS];
	size_t size = min_u64(array->type->size, sizeof(bytes)), length;

	if (!is_character(array->type->element) || array->lval != LVAL_MEMORY ||
	    (printer->letter && printer->letter != 's') ||
	    inspect_read(printer->scope->machine, SPACE_DATA, array->address, bytes, size) != size)
		return false;
	for (length = size; length && !bytes[length - 1];)
		length--;
	fputc('"', printer->out);
	for (size_t i = 0; i < length; i++)
		print_character(printer->out, bytes[i], '"');
	fputs(size < array->type->size ? "\"..." : "\"", printer->out);
	return true;
}

static void print_members(struct printer *printer, const struct value *whole)
{
	fputc('{', printer->out);
	for (size_t i = 0; i < whole->type->member_count; i++) {
		const struct data_member *member = &whole->type->members[i];
		struct value part = value_member(whole, member);

		fputs(i ? ", " : "", printer->out);
		if (member->name)
			print_name(printer->out, member->name, " = ");
		print_any(printer, &part);
	}
	fputc('}', printer->out);
}

static void print_any(struct printer *printer, const struct value *value)
{
	const struct data_type *type = value->type;

	printer->depth++;
	if (value->lval == LVAL_UNAVAILABLE)
		fputs("<optimized out>", printer->out);
	else if (type_is_scalar(type) || type->kind == TYPE_FUNCTION ||
		 (type->element && !type->size))
		print_scalar(printer, *value);
	else if (printer->depth > MAX_DEPTH || printer->scalars >= MAX_SCALARS)
		fputs("{...}", printer->out);
	else if (!type->element)
		print_members(printer, value);
	else if (!print_as_text(printer, value))
		print_array(printer, value);
	printer->depth--;
}

void print_value(FILE *out, const struct scope *scope, const struct value *value, char letter)
{
	print_any(&(struct printer){ .out = out, .scope = scope, .letter = letter }, value);
}

void print_type(FILE *out, const struct scope *scope, const struct data_type *type)
{
	const struct data_type *array = type;
	uint32_t stars = 0;

	while (type->element)
		type = type->element;
	for (; type && type->kind == TYPE_POINTER && stars < MAX_DEPTH; stars++)
		type = type_target(scope, type);
	if (type && (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION))
		fputs(type->kind == TYPE_STRUCT ? "struct " : "union ", out);
	else if (type && type->enumerator_count)
		fputs("enum ", out);
	if (type && !type->name)
		fputs(type->kind == TYPE_FUNCTION ? "function"
		      : type->element		  ? "array"
						  : "{...}",
		      out);
	else
		text_put_plain(out, type ? type->name : "void");
	fprintf(out, "%s%.*s", stars ? " " : "", (int)stars, "********************");
	for (; array->element; array = array->element)
		fprintf(out, "[%" PRIu32 "]", array->size / array->element->size);
}
