/* Looks up and runs the command that a line names. Also has `help` and similar commands. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "support/base/bytes_stream.h"
#include "support/base/nearest.h"
#include "support/host/text_file.h"
#include "support/image/debug_files.h"
#include "tools/debug/console/session.h"
#include "tools/machine/inspect/thread_numbers.h"

enum { MAX_SCRIPT_DEPTH = 16 };

const struct command_group command_groups[] = {
	{ "Stopping", breakpoint_commands },
	{ "Running", run_commands },
	{ "The stack", stack_commands },
	{ "Code", source_commands },
	{ "Data", data_commands },
	{ "The machine", machine_commands },
	{ "Reports on the recording", profile_commands },
	{ "The console", console_commands },
	{ NULL, NULL },
};

static bool answers_to(const struct command *command, const char *name)
{
	for (const char *at = command->aliases; *at; at = skip_blanks(at + strcspn(at, " ")))
		if (strcspn(at, " ") == strlen(name) && strncasecmp(at, name, strlen(name)) == 0)
			return true;
	return strcasecmp(command->name, name) == 0;
}

static void suggest(const struct nearest *nearest, struct error *err)
{
	if (nearest->names[1] && nearest->distances[1] == nearest->distances[0])
		error_set(err, "%.64s: Unknown command. Did you mean '%s' or '%s'?",
			  nearest->wanted, nearest->names[0], nearest->names[1]);
	else
		error_set(err, "%.64s: Unknown command. Did you mean '%s'?", nearest->wanted,
			  nearest->names[0]);
}

const struct command *find_command(const struct command_group *groups, const char *name,
				   struct error *err)
{
	struct nearest nearest = { .wanted = name }, begun = { .wanted = name };
	const struct command *completed = NULL;

	for (; groups->title; groups++)
		for (const struct command *command = groups->commands; command->name; command++) {
			if (answers_to(command, name))
				return command;
			nearest_consider(&nearest, command->name);
			if (strncasecmp(command->name, name, strlen(name)) == 0) {
				nearest_consider(&begun, command->name);
				completed = command;
			}
		}
	if (completed && !begun.names[1] && !(completed->traits & (RUN_CONTROL | FULL_NAME)))
		return completed;
	suggest(completed ? &begun : &nearest, err);
	return NULL;
}

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
}

/* Replaces pasted no-break spaces with blanks, up to the first quote: a name may hold one. */
static void plain_spaces(char *text)
{
	for (char *at = text; *at && *at != '"' && *at != '\''; at++)
		if (strncmp(at, "\u00a0", 2) == 0)
			memset(at, ' ', 2);
}

/* The first occurrence of `mark` that starts a word outside quotes, or NULL. */
static char *find_mark(char *arguments, const char *mark)
{
	char quote = 0;

	for (char *at = arguments; *at; at++) {
		if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote = (char)(quote ? 0 : *at);
		else if (!quote && strncmp(at, mark, strlen(mark)) == 0 &&
			 (at == arguments || isblank((unsigned char)at[-1])))
			return at;
	}
	return NULL;
}

/* Cuts the arguments at the mark, and returns what followed it or NULL. */
static char *cut_at(char *arguments, const char *mark)
{
	char *at = find_mark(arguments, mark);

	if (!at)
		return NULL;
	*at = '\0';
	trim_end(arguments);
	at += strlen(mark);
	return at + strspn(at, " \t");
}

static bool run(struct session *session, const struct command *command, char *arguments)
{
	if (command->traits & BARE && *arguments)
		return fail(session->err, "%s takes no arguments.", command->name);
	return command->run(session, arguments);
}

/* The file is replaced only if the command succeeds. */
static bool run_into_file(struct session *session, const struct command *command, char *arguments,
			  const char *path)
{
	const struct file_use use = { "the command's output", FILE_REPLACED, FILE_TEXT };
	FILE *usual = session->out;
	struct bytes text = { 0 };
	bool done;

	session->out = bytes_stream_open(&text);
	done = session->out ? run(session, command, arguments) : fail_no_memory(session->err);
	if (!bytes_stream_close(session->out, &text))
		done = fail_no_memory(session->err);
	session->out = usual;
	done = done && file_set_write(&session->machine->files, path, use, replace_with_bytes,
				      &text, session->err);
	bytes_free(&text);
	return done;
}

static bool dispatch(struct session *session, const char *line)
{
	size_t length = strcspn(line, " \t/");
	char name[MAX_LINE_BYTES], arguments[MAX_LINE_BYTES], *target;
	const struct command *command;
	const char *path;

	snprintf(name, sizeof(name), "%.*s", (int)(length ? length : 1), line);
	snprintf(arguments, sizeof(arguments), "%s", skip_blanks(line + length));
	command = find_command(session->groups, name, session->err);
	if (!command)
		return false;
	if (session->is_monitor && command->traits & RUN_CONTROL)
		return fail(session->err,
			    "%s is not for monitor; use GDB's own commands to run and stop.",
			    command->name);
	/* A comment mark needs a blank after it, so "snap #1" and "//server/file" can be files. */
	if (!(command->traits & VERBATIM)) {
		cut_at(arguments, "# ");
		cut_at(arguments, "// ");
	}
	target = command->traits & EXPRESSION ? NULL : cut_at(arguments, ">");
	if (target)
		return parse_path(session, target, "COMMAND > FILE", &path) &&
		       run_into_file(session, command, arguments, path);
	if (!run(session, command, arguments))
		return false;
	if (command->traits & REPEATS)
		snprintf(session->repeatable, sizeof(session->repeatable), "%s", line);
	return true;
}

/* Fails the command if memory ran out while reading symbols and lines: its output may be wrong. */
static bool dispatch_checking_memory(struct session *session, const char *line)
{
	bool done = dispatch(session, line);
	const char *problem = image_take_debug_problem(session->image);

	if (problem)
		report_warning(&session->machine->setup.config->reporter, "%s", problem);
	if (session->told_of_shortage || !image_was_short_of_memory(session->image))
		return done;
	session->told_of_shortage = true;
	return fail(session->err, "out of memory while reading symbols and lines");
}

bool session_execute(struct session *session, const char *line, FILE *out, struct error *err)
{
	char text[MAX_LINE_BYTES];

	line = skip_blanks(line);
	if (*line == '#' || strncmp(line, "//", 2) == 0)
		return true;
	session->is_repeat = !*line;
	snprintf(text, sizeof(text), "%s", *line ? line : session->repeatable);
	session->repeatable[0] = '\0';
	if (strlen(line) >= sizeof(text))
		return fail(err, "The line is longer than %d bytes.", MAX_LINE_BYTES - 1);
	plain_spaces(text);
	trim_end(text);
	session->out = out;
	session->err = err;
	session_note_interrupts(session);
	inspect_number_threads(session->machine);
	return !*text || dispatch_checking_memory(session, skip_blanks(text));
}

static void describe(FILE *out, const char *prefix, const struct command *command)
{
	int width = fprintf(out, "  %s%s%s%s", prefix, command->name,
			    *command->arguments ? " " : "", command->arguments);

	fprintf(out, "%*s%s", width < 34 ? 34 - width : 2, "", command->help);
	if (*command->aliases)
		fprintf(out, " (%s)", command->aliases);
	fputc('\n', out);
}

static bool show_help(struct session *session, char *arguments)
{
	const struct command *wanted = NULL;

	arguments[strcspn(arguments, " \t")] = '\0';
	if (*arguments) {
		wanted = find_command(session->groups, arguments, session->err);
		if (!wanted)
			return false;
		describe(session->out, "", wanted);
	}
	for (const struct command_group *group = session->groups; !wanted && group->title;
	     group++) {
		fprintf(session->out, "%s:\n", group->title);
		for (const struct command *command = group->commands; command->name; command++)
			describe(session->out, "", command);
	}
	if (wanted && strcmp(wanted->name, "info") != 0)
		return true;
	fputs("Topics of info:\n", session->out);
	for (const struct command *command = info_commands; command->name; command++)
		describe(session->out, "info ", command);
	fputs("A PLACE is FUNCTION, FILE:LINE, LINE or *ADDRESS. An EXPR is C, with $r3, $pc, $sr "
	      "and\n"
	      "uart.LSR for registers. 'COMMAND > FILE' keeps the output. An empty line steps "
	      "again.\n",
	      session->out);
	return true;
}

static bool quit(struct session *session, char *arguments UNUSED)
{
	fputc('\n', session->out);
	session->has_quit = true;
	return true;
}

static bool echo(struct session *session, char *arguments)
{
	for (const char *at = arguments; *at;)
		fputc(*at++ == '\\' ? take_escape(&at) : at[-1], session->out);
	if (!strstr(arguments, "\\n"))
		fputc('\n', session->out);
	return true;
}

bool session_run_script(struct session *session, char *text, const char *path)
{
	struct error *err = session->err, cause;
	bool done = true;

	for (uint32_t number = 1; done && *text && !session->has_quit; number++) {
		const char *line = strsep(&text, "\n");

		done = !*skip_blanks(line) || session_execute(session, line, session->out, &cause);
		session->err = err;
		if (done && session_is_interrupted(session))
			done = fail(&cause, "Interrupted.");
		if (!done)
			error_set(err, "%s:%" PRIu32 ": %s", path, number, cause.message);
	}
	return done;
}

static bool source(struct session *session, char *arguments)
{
	const char *path;
	char *text;
	bool done;

	if (!parse_path(session, arguments, "source FILE", &path))
		return false;
	if (session->script_depth == MAX_SCRIPT_DEPTH)
		return fail(session->err, "Files of commands are nested too deeply.");
	if (!file_set_add_input(&session->machine->files, path, "a file of commands", session->err))
		return false;
	text = text_file_read(path, "file of commands", MAX_SCRIPT_BYTES, session->err);
	session->script_depth++;
	done = text && session_run_script(session, text, path);
	session->script_depth--;
	session->repeatable[0] = '\0';
	free(text);
	return done;
}

const struct command console_commands[] = {
	{ "help", "h ?", "[COMMAND]", "this text", show_help, 0 },
	{ "source", "", "FILE", "run the commands in a file, up to the first that fails", source,
	  0 },
	{ "echo", "", "TEXT", "print the text", echo, EXPRESSION | VERBATIM },
	{ "quit", "q exit", "", "end the run", quit, RUN_CONTROL | BARE },
	{ 0 },
};
