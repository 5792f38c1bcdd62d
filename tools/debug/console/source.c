/* The console's commands that list source text and disassembly. */
#include <stdlib.h>
#include <string.h>

#include "cpu/isa/disassemble.h"
#include "support/image/source_text.h"
#include "tools/debug/console/locations.h"
#include "tools/debug/console/show.h"

enum { LISTED_LINES = 10, UNNAMED_CODE_BYTES = 64 };

static host_date date_of(const struct session *session, const struct program *program)
{
	host_date date = date_now();

	if (program->source == PROGRAM_LOADED)
		return session->built_by;
	build_time_see_file(&date, program->image, program->path);
	return date;
}

/* Sets `next` to the number of the line after the last that it printed. */
static enum source_state print_lines(struct session *session, struct placed_image placed,
				     const struct source_line *first, uint32_t last, uint32_t *next)
{
	const struct source_search search = { placed.image, placed.program->name,
					      date_of(session, placed.program),
					      session->source_folder, false };
	struct source_text text = { 0 };
	enum source_state state =
		source_text_read(&text, &search, first) ? text.state : SOURCE_UNREADABLE;

	for (*next = first->line; *next <= last && source_text_line(&text, *next); ++*next)
		fprintf(session->out, "%" PRIu32 "\t%s\n", *next, source_text_line(&text, *next));
	source_text_free(&text);
	return state;
}

void show_instruction(struct session *session, uint32_t address)
{
	const struct machine *machine = session->machine;
	struct insn insn;
	uint32_t word;

	fprintf(session->out, "%s 0x%08" PRIx32, address == cpu_pc(machine->cpu) ? "=>" : "  ",
		address);
	print_label(session->out, inspect_linked_code(machine, address));
	if (!inspect_word(machine, SPACE_CODE, address, &word)) {
		fputs(":\t<cannot read>\n", session->out);
		return;
	}
	insn = decode(word);
	fprintf(session->out, ":\t%08" PRIx32 "  %s %s", word, insn_info(&insn)->mnemonic,
		disassemble_operands(&insn, address, SYNTAX_GNU).text);
	if (insn_info(&insn)->format == FORMAT_N)
		print_label(session->out, inspect_linked_code(machine, address + insn.immediate));
	fputc('\n', session->out);
}

void show_frame_code(struct session *session, const struct frame *frame)
{
	uint32_t next;

	if (!frame->line.file) {
		show_instruction(session, frame->registers.pc);
		return;
	}
	print_lines(session, frame->placed, &frame->line, frame->line.line, &next);
	if (next != frame->line.line)
		return;
	fprintf(session->out, "%" PRIu32 "\tin ", frame->line.line);
	print_name(session->out, frame->line.file, "\n");
}

static uint32_t lines_back(uint32_t line, uint32_t count)
{
	return line > count ? line - count : 1;
}

static bool find_listing(struct session *session, char *arguments, struct placed_image *placed,
			 struct source_line *first, uint32_t *last)
{
	char *end = arguments;
	const char *start = strsep(&end, ",");
	struct source_line final;

	if (session->listed.file && (session->is_repeat || !*start || strcmp(start, "-") == 0)) {
		*first = session->listed;
		*placed = session->listed_in;
		if (*start == '-')
			first->line = lines_back(first->line, 2 * LISTED_LINES);
	} else if (!find_line(session, strcmp(start, "-") == 0 ? "" : start, placed, first)) {
		return false;
	} else if (!end) {
		first->line = lines_back(first->line, LISTED_LINES / 2);
	}
	*last = first->line + LISTED_LINES - 1;
	if (!end || !*skip_blanks(end) || session->is_repeat)
		return true;
	session->listed = *first;
	session->listed_in = *placed;
	if (!find_line(session, skip_blanks(end), &(struct placed_image){ 0 }, &final))
		return false;
	*last = final.line;
	return true;
}

static bool list(struct session *session, char *arguments)
{
	struct placed_image placed;
	struct source_line first;
	enum source_state state;
	uint32_t last, next;

	if (!find_listing(session, arguments, &placed, &first, &last))
		return false;
	state = print_lines(session, placed, &first, last, &next);
	if (state != SOURCE_READ)
		return fail(session->err, "No source: %s.",
			    source_problem(state, first.file, "'directory FOLDER'").message);
	if (next <= first.line)
		return fail(session->err, "There are no such lines in %s.",
			    inspect_file_name(&first));
	session->listed = first;
	session->listed_in = placed;
	session->listed.line = next;
	return true;
}

static bool set_folder(struct session *session, char *arguments)
{
	const char *path;

	if (!parse_path(session, arguments, "directory FOLDER", &path))
		return false;
	free(session->source_folder);
	session->source_folder = strdup(path);
	return session->source_folder || fail_no_memory(session->err);
}

static bool is_resident(const struct machine *machine, uint32_t address, const char *name)
{
	const struct symbol *function = inspect_function_at(machine, address);

	return function && symbol_is_named(function, name);
}

static bool find_code(struct session *session, char *arguments, struct range *range)
{
	char *end = arguments;
	const char *start = strsep(&end, ",");
	struct placed_image placed = session_frame(session)->placed;
	const struct symbol *function = inspect_symbol_named(session->machine, start, &placed);
	uint32_t from =
		function ? function->address + placed.bias : session_frame(session)->registers.pc;
	struct linked_address linked;
	uint32_t last;

	if (*start && !function && !parse_address(session, start, &from))
		return false;
	if (function && image_is_overlaid(placed.image, function->address) &&
	    !is_resident(session->machine, from, start))
		return fail(session->err, "%s is in an overlay that is not in memory.", start);
	from &= ~3U;
	if (end) {
		if (!parse_address(session, end, &last))
			return false;
		*range = *skip_blanks(end) == '+' ? range_at(from, last)
						  : (struct range){ from, last };
		return true;
	}
	linked = inspect_linked_code(session->machine, from);
	function = linked_function(linked);
	*range = function ? range_at(from - (linked.address - function->address), function->size)
			  : range_at(from, UNNAMED_CODE_BYTES);
	return true;
}

static bool disassemble(struct session *session, char *arguments)
{
	bool with_source =
		*arguments == '/' && strcspn(arguments, "sm") < strcspn(arguments, " \t");
	struct source_line shown = { 0 }, line;
	struct range range;
	uint32_t word;

	if (*arguments == '/')
		arguments += strcspn(arguments, " \t");
	if (!find_code(session, arguments + strspn(arguments, " \t"), &range))
		return false;
	for (uint64_t at = range.start; at < range.end && !session_is_interrupted(session);
	     at += 4) {
		struct placed_image placed = inspect_image_at(session->machine, (uint32_t)at);

		if (!inspect_word(session->machine, SPACE_CODE, (uint32_t)at, &word))
			return fail(session->err, "Cannot access memory at address 0x%" PRIx64 ".",
				    at);
		if (with_source && image_line_at(placed.image, (uint32_t)at - placed.bias, &line) &&
		    !source_lines_equal(&line, &shown)) {
			shown = line;
			show_frame_code(session, &(struct frame){ .placed = placed, .line = line });
		}
		show_instruction(session, (uint32_t)at);
	}
	return true;
}

bool show_line(struct session *session, char *arguments)
{
	struct code_locations locations;

	if (!resolve_location(session, arguments, &locations))
		return false;
	for (size_t i = 0; i < locations.count; i++)
		fprintf(session->out, "0x%08" PRIx32 " %s\n", locations.addresses[i],
			location_name(session, &locations, i).text);
	return true;
}

const struct command source_commands[] = {
	{ "list", "l", "[PLACE[,LINE]]", "source lines; again for more, or - for earlier ones",
	  list, REPEATS },
	{ "disassemble", "disas", "[/s] [FROM[,TO]]", "a function or a range; /s adds the source",
	  disassemble, 0 },
	{ "directory", "dir", "FOLDER", "where to look for sources that have moved", set_folder,
	  0 },
	{ 0 },
};
