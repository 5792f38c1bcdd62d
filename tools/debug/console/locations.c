#include "tools/debug/console/locations.h"

#include <ctype.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "support/image/debug_files.h"
#include "support/image/mapped.h"
#include "support/image/source_names.h"

static void add_address(struct code_locations *locations, uint32_t address,
			struct placed_image holder, struct source_position position)
{
	for (size_t i = 0; i < locations->count; i++)
		if (locations->addresses[i] == address &&
		    locations->holders[i].image == holder.image)
			return;
	if (locations->count < MAX_LOCATIONS) {
		locations->addresses[locations->count] = address;
		locations->holders[locations->count] = holder;
		locations->positions[locations->count++] = position;
	}
}

/* An overlay's view has the rest of the program too, which is always in memory. */
static void add_location(struct code_locations *locations, struct placed_image placed,
			 uint32_t linked, struct source_position position)
{
	const struct code_section *overlay = placed.overlay;
	bool is_in_overlay = overlay && linked - overlay->address < overlay->size;

	if (is_in_overlay || placed.program->source != PROGRAM_LOADED)
		add_address(locations, linked + placed.bias, placed, position);
	else if (!image_is_overlaid(placed.image, linked))
		add_address(locations, linked, (struct placed_image){ 0 }, position);
}

bool location_is_at_pc(const struct machine *machine, const struct code_locations *locations,
		       size_t index)
{
	const struct placed_image *holder = &locations->holders[index];
	struct placed_image placed;

	if (locations->addresses[index] != cpu_pc(machine->cpu))
		return false;
	if (!holder->image)
		return true;
	placed = inspect_image_at(machine, cpu_pc(machine->cpu));
	return placed.image == holder->image && placed.bias == holder->bias;
}

static struct placed_image holder_of(const struct session *session,
				     const struct code_locations *locations, size_t index)
{
	return locations->holders[index].image
		       ? locations->holders[index]
		       : inspect_image_at(session->machine, locations->addresses[index]);
}

struct address_name location_name(const struct session *session,
				  const struct code_locations *locations, size_t index)
{
	const struct source_line *line = &locations->positions[index].line;
	struct placed_image holder = holder_of(session, locations, index);
	uint32_t address = locations->addresses[index];
	struct address_name name;

	if (!line->file && !locations->holders[index].image)
		return inspect_code_name(session->machine, address);
	name = linked_name(
		(struct linked_address){ holder.program, holder.image, address - holder.bias });
	if (line->file)
		name_append(&name, " (%s:%" PRIu32 ")", inspect_file_name(line), line->line);
	return name;
}

static bool is_decimal(const char *text)
{
	return isdigit((unsigned char)*text) && (*text != '0' || !text[1]) &&
	       !text[strspn(text, "0123456789")];
}

static bool default_file(struct session *session, struct placed_image *placed,
			 struct source_line *line)
{
	const struct frame *frame = session_frame(session);
	struct placed_image of_entry = frame->placed;
	const struct symbol *entry = inspect_symbol_named(session->machine, "main", &of_entry);
	bool is_compiled = frame->line.file && !strcasestr(inspect_file_name(&frame->line), ".s");
	bool prefers_entry =
		!session->listed.file && !is_compiled && !cpu_instructions(session->machine->cpu);

	*line = session->listed.file ? session->listed : frame->line;
	*placed = session->listed.file ? session->listed_in : frame->placed;
	if ((prefers_entry || !line->file) && entry &&
	    image_line_at(of_entry.image, entry->address, line))
		*placed = of_entry;
	return line->file != NULL;
}

/* The digits of FILE:LINE or LINE, or NULL if the text is neither. */
static const char *line_digits(const char *text)
{
	const char *colon = strrchr(text, ':');
	const char *digits = colon ? skip_blanks(colon + 1) : text;

	return *text != '*' && is_decimal(digits) ? digits : NULL;
}

/* Finds the file of FILE:LINE. */
static bool find_source(struct image *image, const char *text, struct source_line *line)
{
	char file[MAX_LINE_BYTES];

	text += strncmp(text, "./", 2) ? 0 : 2;
	snprintf(file, sizeof(file), "%.*s", (int)(strrchr(text, ':') - text), text);
	return image_find_source(image, file, line);
}

static bool find_any_source(struct session *session, const char *text, struct placed_image *placed,
			    struct source_line *line)
{
	const char *problem;

	for (struct image_cursor cursor = { 0 };
	     inspect_next_image(session->machine, true, &cursor, placed);)
		if (find_source(placed->image, text, line))
			return true;
	problem = image_debug_problem(session->image);
	return fail(session->err, "The program has no source file %.*s; %s",
		    (int)(strrchr(text, ':') - text), text,
		    problem ? problem : "was it compiled with -g?");
}

enum line_form { NOT_A_LINE, A_LINE, A_BAD_LINE };

/* Parses [FILE:]LINE. Without debugging information a bare number is an address, as in or1ksim. */
static enum line_form read_line_form(struct session *session, const char *text,
				     struct placed_image *placed, struct source_line *line)
{
	const char *digits = line_digits(text);

	if (!digits || (digits == text && !default_file(session, placed, line)))
		return NOT_A_LINE;
	if (digits != text && !find_any_source(session, text, placed, line))
		return A_BAD_LINE;
	if (number_parse_index(digits, INT32_MAX, &line->line))
		return A_LINE;
	error_set(session->err, "There is no line %s.", digits);
	return A_BAD_LINE;
}

static void add_line(struct placed_image placed, struct source_line line,
		     struct code_locations *locations)
{
	uint32_t addresses[MAX_LOCATIONS];
	size_t count = image_line_addresses(placed.image, &line, addresses, MAX_LOCATIONS);

	for (size_t i = 0; i < count; i++)
		add_location(
			locations, placed, addresses[i],
			(struct source_position){
				image_depth_of_line(placed.image, addresses[i], &line), line });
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
uint32_t after_prologue(struct image *image, const struct symbol *function)
{
	uint32_t body = image_body_of(image, function), word;

	for (uint32_t at = function->address; at - function->address < function->size; at += 4) {
		struct insn insn;

		if (!image_word_at(image, at, &word))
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

static void add_function(struct placed_image placed, const char *name,
			 struct code_locations *locations)
{
	struct image *image = placed.image;
	uint32_t addresses[MAX_LOCATIONS];

	for (const struct symbol *at = NULL; (at = image_next_named(image, name, at));)
		if (symbol_is_entered_as(at, name)) {
			uint32_t address = at->is_unsized ? at->address : after_prologue(image, at);

			add_location(locations, placed, address,
				     position_inside(image, address, NULL));
		}
	for (size_t i = 0, copies = image_inlined_copies(image, name, addresses, MAX_LOCATIONS);
	     i < copies; i++) {
		const struct symbol *host = image_function_at(image, addresses[i]);

		if (host && !symbol_is_named(host, name))
			add_location(locations, placed, addresses[i],
				     position_inside(image, addresses[i], name));
	}
}

static bool fail_unknown_function(struct session *session, const char *name)
{
	struct placed_image placed = session_frame(session)->placed;
	struct nearest nearest = { .wanted = name };

	if (inspect_symbol_named(session->machine, name, &placed))
		return fail(session->err, "%s is a variable; 'watch %s' stops when it changes.",
			    name, name);
	for (struct image_cursor cursor = { 0 };
	     inspect_next_image(session->machine, false, &cursor, &placed);) {
		size_t count;
		const struct symbol *symbols = image_symbols(placed.image, &count);

		for (size_t i = 0; i < count; i++)
			if (symbols[i].kind == SYMBOL_FUNCTION)
				nearest_consider(&nearest, symbols[i].name);
	}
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

void locate_in_image(const char *text, struct placed_image placed, struct code_locations *locations)
{
	const char *digits = line_digits(text);
	char name[MAX_LINE_BYTES];
	struct source_line line;

	unquote(text, name);
	if (!digits)
		add_function(placed, name, locations);
	else if (find_source(placed.image, text, &line) &&
		 number_parse_index(digits, INT32_MAX, &line.line))
		add_line(placed, line, locations);
}

bool resolve_location(struct session *session, const char *text, struct code_locations *locations)
{
	const struct frame *frame = session_frame(session);
	struct placed_image placed;
	struct source_line line;
	enum line_form form = read_line_form(session, text, &placed, &line);
	const char *digits = line_digits(text);
	uint32_t address = frame->registers.pc;
	char name[MAX_LINE_BYTES];
	bool is_name;

	unquote(text, name);
	is_name = form == NOT_A_LINE && *text != '*' && is_function_name(frame->placed.image, name);
	locations->count = 0;
	locations->is_open_ended = is_name || (digits && digits != text);
	if (form == A_BAD_LINE)
		return false;
	if (form == NOT_A_LINE && !is_name) {
		if (*text && !parse_address(session, text + (*text == '*'), &address))
			return false;
		add_address(locations, address & ~3U, (struct placed_image){ 0 },
			    (struct source_position){ .inline_depth = UINT32_MAX });
		return true;
	}
	for (struct image_cursor cursor = { 0 };
	     inspect_next_image(session->machine, true, &cursor, &placed);) {
		if (is_name)
			add_function(placed, name, locations);
		else
			add_line(placed, line, locations);
	}
	if (locations->count)
		return true;
	return is_name ? fail_unknown_function(session, name)
		       : fail(session->err, "%s has no code at or after line %" PRIu32 ".",
			      inspect_file_name(&line), line.line);
}

bool find_line(struct session *session, const char *text, struct placed_image *placed,
	       struct source_line *line)
{
	enum line_form form = read_line_form(session, text, placed, line);
	struct code_locations locations;
	uint32_t linked;

	if (form != NOT_A_LINE)
		return form == A_LINE;
	if (!*text && default_file(session, placed, line))
		return true;
	if (!resolve_location(session, text, &locations))
		return false;
	*placed = holder_of(session, &locations, 0);
	*line = locations.positions[0].line;
	linked = locations.holders[0].image
			 ? locations.addresses[0] - placed->bias
			 : inspect_linked_code(session->machine, locations.addresses[0]).address;
	return line->file || image_line_at(placed->image, linked, line) ||
	       fail(session->err, "No source line is known there; 'disassemble' shows the code.");
}
