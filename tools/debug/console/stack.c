/* The console's commands for backtraces, stack frames and their variables. */
#include "tools/debug/console/show.h"

enum { MAX_VARIABLES = 256 };

/* Prints the frame's parameters or its locals, and returns their number. */
static size_t print_variables(struct session *session, const struct frame *frame, bool parameters,
			      bool on_one_line)
{
	struct scope scope = session_scope(session);
	struct variable variables[MAX_VARIABLES];
	struct activation activation;
	size_t count, shown = 0;

	scope.frame = frame;
	activation = scope_activation(&scope);
	count = image_locals(frame->placed.image, &activation, variables, MAX_VARIABLES);
	for (const struct variable *at = variables; at < variables + count; at++) {
		struct value value = value_of_variable(&scope, at);

		if (at->is_parameter != parameters)
			continue;
		fputs(on_one_line && shown ? ", " : "", session->out);
		print_name(session->out, at->name, on_one_line ? "=" : " = ");
		if (on_one_line && !type_is_scalar(at->type))
			fputs("...", session->out);
		else
			print_value(session->out, &scope, &value, 0);
		fputs(on_one_line ? "" : "\n", session->out);
		shown++;
	}
	return shown;
}

void show_frame(struct session *session, const struct frame *frame, bool with_address)
{
	if (with_address || !frame->line.file)
		fprintf(session->out, "0x%08" PRIx32 " in ", frame->registers.pc);
	print_name(session->out, frame->function ? frame->function : "??", " (");
	print_variables(session, frame, true, true);
	fputs(frame->line.file ? ") at " : ")", session->out);
	if (frame->line.file)
		print_name(session->out, inspect_file_name(&frame->line), ":%" PRIu32,
			   frame->line.line);
	fputs(frame->inlined ? " (inlined)\n" : "\n", session->out);
}

static void show_numbered(struct session *session, size_t index)
{
	fprintf(session->out, "#%-2zu ", index);
	show_frame(session, &session->frames[index], true);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): every command has this type */
static bool backtrace(struct session *session, char *arguments)
{
	const char *rest = arguments;
	bool is_full = take_keyword(&rest, "full");
	uint64_t limit = MAX_FRAMES;

	if (*skip_blanks(rest) && !parse_count(session, rest, &limit))
		return false;
	session_frame(session);
	for (size_t i = 0; i < session->frame_count && i < limit; i++) {
		inspect_print_crossing(session->out, session->frames, i);
		show_numbered(session, i);
		if (is_full)
			print_variables(session, &session->frames[i], false, false);
	}
	if (session->frame_count > limit || session->frame_count == MAX_FRAMES)
		fputs("(More frames follow.)\n", session->out);
	return true;
}

static bool choose(struct session *session, uint64_t index)
{
	session_frame(session);
	if (index >= session->frame_count)
		return fail(session->err, "There is no frame %" PRIu64 ".", index);
	session->selected = index;
	session->listed = (struct source_line){ 0 };
	show_numbered(session, index);
	show_frame_code(session, &session->frames[index]);
	return true;
}

static bool select_frame(struct session *session, char *arguments)
{
	struct scope scope = session_scope(session);
	uint64_t index = session->selected;

	return (!*arguments || evaluate_number(&scope, arguments, &index)) &&
	       choose(session, index);
}

static bool go_up(struct session *session, char *arguments)
{
	uint64_t count;

	session_frame(session);
	if (session->selected + 1 == session->frame_count)
		return fail(session->err, "This is the outermost frame.");
	return parse_count(session, arguments, &count) &&
	       choose(session, min_u64(session->selected + count, session->frame_count - 1));
}

static bool go_down(struct session *session, char *arguments)
{
	uint64_t count;

	if (!session->selected)
		return fail(session->err, "This is the innermost frame.");
	return parse_count(session, arguments, &count) &&
	       choose(session, session->selected - min_u64(count, session->selected));
}

bool show_locals(struct session *session, char *arguments UNUSED)
{
	if (!print_variables(session, session_frame(session), false, false))
		fputs("No locals.\n", session->out);
	return true;
}

bool show_parameters(struct session *session, char *arguments UNUSED)
{
	if (!print_variables(session, session_frame(session), true, false))
		fputs("No arguments.\n", session->out);
	return true;
}

bool show_frame_details(struct session *session, char *arguments UNUSED)
{
	const struct frame *frame = session_frame(session);

	show_numbered(session, session->selected);
	fprintf(session->out, "Stack pointer 0x%08" PRIx32, frame->registers.gpr[STACK_POINTER]);
	if (frame->cfa)
		fprintf(session->out, ", on entry 0x%08" PRIx32, frame->cfa);
	if (session->selected + frame->inline_depth + 1 < session->frame_count)
		fprintf(session->out, "; returns to 0x%08" PRIx32,
			frame[frame->inline_depth + 1].registers.pc);
	fputc('\n', session->out);
	return true;
}

const struct command stack_commands[] = {
	{ "backtrace", "bt where", "[full] [N]", "the calls and exceptions that led here",
	  backtrace, 0 },
	{ "frame", "f", "[N]", "select the frame whose names expressions see", select_frame, 0 },
	{ "up", "", "[N]", "select the caller", go_up, REPEATS },
	{ "down", "", "[N]", "select the callee", go_down, REPEATS },
	{ "thread", "task", "[N|NAME|apply all COMMAND]", "select the task whose stack is shown",
	  select_thread, 0 },
	{ "core", "", "[N]", "select the core that is shown and stepped", select_core, 0 },
	{ 0 },
};
