#include "tools/debug/console/locations.h"

#include <ctype.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "support/image/debug_files.h"
#include "support/image/source_names.h"

static void add_location(struct code_locations *locations, uint32_t address,
			 struct source_position position)
{
	for (size_t i = 0; i < locations->count; i++)
		if (locations->addresses[i] == address)
			return;
	if (locations->count < MAX_LOCATIONS) {
		locations->addresses[locations->count] = address;
		locations->positions[locations->count++] = position;
	}
}

static bool is_decimal(const char *text)
{
	return isdigit((unsigned char)*text) && (*text != '0' || !text[1]) &&
	       !text[strspn(text, "0123456789")];
}

static bool default_file(struct session *session, struct source_line *line)
{
	const struct symbol *entry = image_symbol_named(session->image, "main");
	const struct frame *frame = session_frame(session);
	bool is_compiled = frame->line.file && !strcasestr(inspect_file_name(&frame->line), ".s");

	*line = session->listed.file ? session->listed : frame->line;
	if (!session->listed.file && !is_compiled && entry &&
	    !cpu_instructions(session->machine->cpu))
		image_line_at(session->image, entry->address, line);
	return line->file || (entry && image_line_at(session->image, entry->address, line));
}

enum line_form { NOT_A_LINE, A_LINE, A_BAD_LINE };

/* Parses [FILE:]LINE. Without debugging information a bare number is an address, as in or1ksim. */
static enum line_form read_line_form(struct session *session, const char *text,
				     struct source_line *line)
{
	const char *colon = strrchr(text, ':');
	const char *digits = colon ? skip_blanks(colon + 1) : text;
	char file[MAX_LINE_BYTES];

	if (*text == '*' || !is_decimal(digits) || (!colon && !default_file(session, line)))
		return NOT_A_LINE;
	if (colon) {
		snprintf(file, sizeof(file), "%.*s", (int)(colon - text), text);
		if (!image_find_source(session->image, file + (strncmp(file, "./", 2) ? 0 : 2),
				       line)) {
			const char *problem = image_debug_problem(session->image);

			error_set(session->err, "The program has no source file %s; %s", file,
				  problem ? problem : "was it compiled with -g?");
			return A_BAD_LINE;
		}
	}
	if (number_parse_index(digits, INT32_MAX, &line->line))
		return A_LINE;
	error_set(session->err, "There is no line %s.", digits);
	return A_BAD_LINE;
}

static bool add_line(struct session *session, struct source_line line,
		     struct code_locations *locations)
{
	uint32_t addresses[MAX_LOCATIONS];
	size_t count = image_line_addresses(session->image, &line, addresses, MAX_LOCATIONS);

	for (size_t i = 0; i < count; i++)
		add_location(
			locations, addresses[i],
			(struct source_position){
				image_depth_of_line(session->image, addresses[i], &line), line });
	return count || fail(session->err, "%s has no code at or after line %" PRIu32 ".",
			     inspect_file_name(&line), line.line);
}

static struct source_position position_inside(struct image *image, uint32_t address,
					      const char *inlined)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(image, address, calls, MAX_INLINED_CALLS);
	uint32_t depth = inlined ? (uint32_t)count : 0;
	struct statement statement = { 0 };

	for (uint32_t i = 0; inlined && i < count; i++)
		if (image_name_matches(image, calls[i].function, calls[i].file, inlined))
			depth = i + 1;
	if (depth == count)
		image_statement_at(image, address, &statement);
	return (struct source_position){ depth, statement.line };
}

/* The function's second statement, or its entry if that statement is in a loop or conditional. */
uint32_t after_prologue(const struct session *session, const struct symbol *function)
{
	uint32_t body = image_body_of(session->image, function), word;

	for (uint32_t at = function->address; at - function->address < function->size; at += 4) {
		struct insn insn;

		if (!inspect_word(session->machine, SPACE_CODE, at, &word))
			break;
		insn = decode(word);
		if (at < body ? insn_is_jump(&insn)
			      : insn_is_jump(&insn) && insn_info(&insn)->format == FORMAT_N &&
					at + insn.immediate > function->address &&
					at + insn.immediate <= body)
			return function->address;
	}
	return body;
}

static bool add_function(struct session *session, const char *name,
			 struct code_locations *locations)
{
	struct nearest nearest = { .wanted = name };
	uint32_t addresses[MAX_LOCATIONS];
	size_t count;
	const struct symbol *symbols = image_symbols(session->image, &count);

	for (const struct symbol *at = NULL; (at = image_next_named(session->image, name, at));)
		if (symbol_is_entered_as(at, name)) {
			uint32_t address =
				at->is_unsized ? at->address : after_prologue(session, at);

			add_location(locations, address,
				     position_inside(session->image, address, NULL));
		}
	for (size_t i = 0,
		    copies = image_inlined_copies(session->image, name, addresses, MAX_LOCATIONS);
	     i < copies; i++) {
		const struct symbol *host = image_function_at(session->image, addresses[i]);

		if (host && !symbol_is_named(host, name))
			add_location(locations, addresses[i],
				     position_inside(session->image, addresses[i], name));
	}
	if (locations->count)
		return true;
	if (image_symbol_named(session->image, name))
		return fail(session->err, "%s is a variable; 'watch %s' stops when it changes.",
			    name, name);
	for (const struct symbol *at = symbols; at < symbols + count; at++)
		if (at->kind == SYMBOL_FUNCTION)
			nearest_consider(&nearest, at->name);
	if (!nearest.names[0])
		return fail(session->err, "Label `%s' does not exist", name);
	return fail(session->err, "Label `%s' does not exist. Did you mean '%s'?", name,
		    nearest.names[0]);
}

/* GDB needs quotes around some C++ names, so they are allowed. */
static void unquote(const char *text, char name[MAX_LINE_BYTES])
{
	size_t length = strlen(text);
	bool is_quoted = length > 2 && *text == '\'' && text[length - 1] == '\'';

	snprintf(name, MAX_LINE_BYTES, "%.*s", (int)length - 2 * is_quoted, text + is_quoted);
}

/* Tells a name, which may be misspelt, from an expression for an address. */
static bool is_function_name(struct image *image, const char *text)
{
	const char *name = name_wanted(text).name, *end = name;
	uint32_t copy;

	while (isalnum((unsigned char)*end) || (*end && strchr("_.:~", *end)))
		end++;
	if (!*name || isdigit((unsigned char)*name))
		return false;
	return (!*end && (*name != '~' || strchr(name, ':'))) || image_symbol_named(image, text) ||
	       (strpbrk(name, "(<") && image_inlined_copies(image, text, &copy, 1));
}

bool resolve_location(struct session *session, const char *text, struct code_locations *locations)
{
	struct source_line line;
	enum line_form form = read_line_form(session, text, &line);
	uint32_t address = session_frame(session)->registers.pc;
	char name[MAX_LINE_BYTES];

	locations->count = 0;
	if (form != NOT_A_LINE)
		return form == A_LINE && add_line(session, line, locations);
	unquote(text, name);
	if (*text != '*' && is_function_name(session->image, name))
		return add_function(session, name, locations);
	if (*text && !parse_address(session, text + (*text == '*'), &address))
		return false;
	add_location(locations, address & ~3U,
		     (struct source_position){ .inline_depth = UINT32_MAX });
	return true;
}

bool find_line(struct session *session, const char *text, struct source_line *line)
{
	enum line_form form = read_line_form(session, text, line);
	struct code_locations locations;

	if (form != NOT_A_LINE)
		return form == A_LINE;
	if (!*text && default_file(session, line))
		return true;
	if (!resolve_location(session, text, &locations))
		return false;
	*line = locations.positions[0].line;
	return line->file ||
	       image_line_at(session->image,
			     inspect_linked_address(session->machine, locations.addresses[0]),
			     line) ||
	       fail(session->err, "No source line is known there; 'disassemble' shows the code.");
}
