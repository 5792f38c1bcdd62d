/* The console's commands that print and change variables, registers and memory. */
#include <ctype.h>
#include <stdlib.h>

#include "support/base/number.h"
#include "tools/debug/console/show.h"

static bool take_letter(struct session *session, char **arguments, const char *allowed,
			char *letter)
{
	char *text = *arguments;

	*letter = 0;
	if (*text != '/')
		return true;
	if (!text[1] || !strchr(allowed, text[1]) || isalnum((unsigned char)text[2]))
		return fail(session->err, "The format must be one letter of %s.", allowed);
	*letter = text[1];
	*arguments = text + 2 + strspn(text + 2, " \t");
	return true;
}

/* A scalar is kept under "$N" with its present value; an aggregate only by its address. */
bool show_value(struct session *session, struct value value, char letter)
{
	struct scope scope = session_scope(session);
	uint8_t byte;

	if (value.lval != LVAL_UNAVAILABLE && type_is_scalar(value.type) &&
	    !value_load(&scope, &value))
		return false;
	if (value.lval == LVAL_MEMORY && value.type->kind != TYPE_FUNCTION &&
	    !inspect_read(session->machine, SPACE_DATA, value.address, &byte, 1))
		return fail(session->err, "Cannot access memory at address 0x%" PRIx32 ".",
			    value.address);
	if (!vector_push(&session->values.printed, value))
		return fail_no_memory(session->err);
	fprintf(session->out, "$%zu = ", session->values.printed.count);
	print_value(session->out, &scope, &value, letter);
	fputc('\n', session->out);
	return true;
}

static bool evaluate_with_effects(struct session *session, const char *text, struct value *value)
{
	struct scope scope = session_scope(session);
	uint32_t pc = cpu_pc(session->machine->cpu);
	bool done = evaluate(&scope, text, value);

	if (cpu_pc(session->machine->cpu) != pc)
		session_set_position(session, default_source_position(session->machine));
	else if (strchr(text, '='))
		session_forget_frames(session);
	return done;
}

static bool print(struct session *session, char *arguments)
{
	struct value value;
	char letter;

	return take_letter(session, &arguments, FORMAT_LETTERS, &letter) &&
	       evaluate_with_effects(session, *arguments ? arguments : "$", &value) &&
	       show_value(session, value, letter);
}

/* Takes both GDB's form, "set x = 1", and or1ksim's, "set sim debug 1". */
static bool set(struct session *session, char *arguments)
{
	const char *rest = arguments;
	struct name first, second;
	struct value value;

	if (!take_keyword(&rest, "var") && !take_keyword(&rest, "variable")) {
		if (!strchr(arguments, '=') ||
		    (take_name(&rest, &first) && take_name(&rest, &second)))
			return session->extension->set_key(session, arguments);
		rest = arguments;
	}
	return evaluate_with_effects(session, rest, &value);
}

static bool show_type(struct session *session, char *arguments)
{
	struct scope scope = session_scope(session);
	char cast[MAX_LINE_BYTES + 16];
	const struct data_type *type;
	struct value value;

	scope.types_only = true;
	snprintf(cast, sizeof(cast), "*(%s*)0", arguments);
	if (!evaluate(&scope, cast, &value) && !evaluate(&scope, arguments, &value))
		return false;
	fputs("type = ", session->out);
	print_type(session->out, &scope, value.type);
	fputc('\n', session->out);
	type = value.type->kind == TYPE_POINTER ? type_target(&scope, value.type) : value.type;
	for (size_t i = 0; type && i < type->member_count; i++) {
		fprintf(session->out, "  %4" PRIu32 "  ", type->members[i].offset);
		print_name(session->out, type->members[i].name ? type->members[i].name : "", ": ");
		print_type(session->out, &scope, type->members[i].type);
		if (type->members[i].bits)
			fprintf(session->out, " : %" PRIu32, type->members[i].bits);
		fputc('\n', session->out);
	}
	return true;
}

static bool take_examination(struct session *session, char **arguments, struct examination *how)
{
	static const char sizes[] = "bhwg";
	char *at = *arguments + 1;
	bool has_size = false;

	if (isdigit((unsigned char)*at)) {
		struct number count;
		const char *end = number_scan(at, NUMBER_DIGITS | NUMBER_OCTAL, &count);

		if (!end || count.whole > UINT32_MAX)
			return fail(session->err, "The count must be a number below 2^32.");
		how->count = (uint32_t)count.whole;
		at += end - at;
	}
	for (; isalpha((unsigned char)*at); at++) {
		if (strchr(sizes, *at))
			how->size = 1U << (strchr(sizes, *at) - sizes);
		else if (strchr(FORMAT_LETTERS "i", *at))
			how->letter = *at;
		else
			return fail(session->err,
				    "Usage: x/[COUNT][" FORMAT_LETTERS "i][bhwg] ADDRESS");
		has_size |= strchr(sizes, *at) != NULL;
	}
	if (how->letter == 'c' && !has_size)
		how->size = 1;
	if (strchr("ai", how->letter) || (how->letter == 'f' && how->size < 4))
		how->size = 4;
	*arguments = at + strspn(at, " \t");
	return true;
}

static void start_row(struct session *session, uint32_t address)
{
	fprintf(session->out, "0x%08" PRIx32, address);
	if (!inspect_device_at(session->machine, address))
		print_label(session->out, inspect_linked_data(session->machine, address));
	else
		fprintf(session->out, " <%s>",
			inspect_name(session->machine, SPACE_DATA, address).text);
	fputc(':', session->out);
}

static bool is_readable(const struct session *session, const struct examination *how)
{
	uint32_t size = how->letter == 's' ? 1 : how->size;
	uint8_t bytes[8];

	return inspect_read(session->machine, how->letter == 'i' ? SPACE_CODE : SPACE_DATA,
			    how->address, bytes, size) == size;
}

/* Shows up to `most` items, and returns their number. */
static uint32_t examine_row(struct session *session, struct examination *how, uint32_t most)
{
	struct scope scope = session_scope(session);
	const struct data_type *type = how->letter != 'f'
					       ? type_integer(how->size, how->letter == 'c')
				       : how->size == 4 ? &type_float
							: &type_double;
	uint32_t count = 0;

	if (how->letter == 'i') {
		show_instruction(session, how->address);
		how->address += 4;
		return 1;
	}
	start_row(session, how->address);
	if (how->letter == 's') {
		fputc('\t', session->out);
		how->address +=
			print_string(session->out, session->machine, how->address, UINT32_MAX);
		most = count = 1;
	}
	for (; count < min_u64(most, how->size == 1 ? 8 : 16 / how->size) &&
	       is_readable(session, how);
	     count++) {
		struct value value = value_in_memory(type, how->address);

		fputc('\t', session->out);
		print_value(session->out, &scope, &value,
			    (char)(how->letter == 'x' ? 'z' : how->letter));
		how->address += how->size;
	}
	fputc('\n', session->out);
	return count;
}

static bool examine(struct session *session, char *arguments)
{
	struct examination how = session->examined;

	if (!session->is_repeat) {
		how.count = 1;
		if ((*arguments == '/' && !take_examination(session, &arguments, &how)) ||
		    (*arguments && !parse_address(session, arguments, &how.address)))
			return false;
	}
	for (uint32_t left = how.count; left && !session_is_interrupted(session);) {
		if (!is_readable(session, &how))
			return fail(session->err, "Cannot access memory at address 0x%" PRIx32 ".",
				    how.address);
		left -= examine_row(session, &how, left);
	}
	session->examined = how;
	return true;
}

static bool show_display(struct session *session, size_t index)
{
	const struct display *display = &session->displays[index];
	struct scope scope = session_scope(session);
	struct value value;

	scope.debugger = NULL;
	if (!display->text || !evaluate(&scope, display->text, &value))
		return false;
	if (display->letter == 'i' && !value_load(&scope, &value))
		return false;
	fprintf(session->out, "%zu: %s = ", index + 1, display->text);
	if (display->letter == 'i') {
		show_instruction(session, (uint32_t)value_number(&value));
		return true;
	}
	print_value(session->out, &scope, &value, display->letter);
	fputc('\n', session->out);
	return true;
}

/* Displays whose names are not in scope here are left out. */
void show_displays(struct session *session)
{
	for (size_t i = 0; i < MAX_DISPLAYS; i++)
		if (session->displays[i].text)
			show_display(session, i);
}

static bool add_display(struct session *session, char *arguments)
{
	struct display *slot = session->displays;

	if (!*arguments) {
		show_displays(session);
		return true;
	}
	while (slot->text)
		if (++slot == session->displays + MAX_DISPLAYS)
			return fail(session->err, "There can be only %d displays.", MAX_DISPLAYS);
	if (!take_letter(session, &arguments, FORMAT_LETTERS "i", &slot->letter))
		return false;
	slot->text = strdup(arguments);
	if (!slot->text)
		return fail_no_memory(session->err);
	if (show_display(session, (size_t)(slot - session->displays)))
		return true;
	free(slot->text);
	slot->text = NULL;
	return false;
}

static bool remove_display(struct session *session, char *arguments)
{
	uint64_t number;

	if (!parse_count(session, arguments, &number))
		return false;
	if (*arguments && (number > MAX_DISPLAYS || !session->displays[number - 1].text))
		return fail(session->err, "There is no display %" PRIu64 ".", number);
	for (size_t i = 0; i < MAX_DISPLAYS; i++)
		if (!*arguments || i + 1 == number) {
			free(session->displays[i].text);
			session->displays[i].text = NULL;
		}
	return true;
}

const struct command data_commands[] = {
	{ "print", "p inspect", "[/FORMAT] EXPR", "a value; formats are x z d u o t a c f", print,
	  EXPRESSION },
	{ "x", "", "[/COUNT FORMAT SIZE] EXPR", "memory; also formats s and i; sizes b h w g",
	  examine, REPEATS },
	{ "set", "", "[var] EXPR = EXPR", "change a variable or register; or set SECTION KEY VALUE",
	  set, EXPRESSION | FULL_NAME },
	{ "ptype", "whatis", "EXPR", "a type, with its members' offsets", show_type, EXPRESSION },
	{ "display", "disp", "[/FORMAT] EXPR", "print it at every stop", add_display, EXPRESSION },
	{ "undisplay", "", "[N]", "no longer do so", remove_display, 0 },
	{ 0 },
};
