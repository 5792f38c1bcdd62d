#include "tools/debug/console/frontend.h"

#include <stdlib.h>
#include <unistd.h>

#include "support/host/text_file.h"
#include "tools/debug/console/editor.h"
#include "tools/debug/console/reader.h"
#include "tools/debug/console/resume.h"

#define PROMPT "(sim) "

/* The read-eval-print loop, and what keeps its output apart from the guest's. */
struct repl {
	struct session *session;
	struct output *output;
	FILE *out; /* leads to `output`, to keep its order with what the guest prints */
	bool is_writing;
	bool mid_line;
	bool may_echo; /* a Ctrl-C during this command will leave ^C on the terminal */
	void (*before_write)(void *observer,
			     uint8_t last_byte); /* the observer that was there before */
	void *observer;
};

static void note_write(void *self, uint8_t last_byte)
{
	struct repl *repl = self;

	if (repl->before_write)
		repl->before_write(repl->observer, last_byte);
	repl->mid_line = !repl->is_writing && last_byte != '\n';
}

/* What the console says starts on a line of its own, wherever the guest left off. */
static ssize_t write_output(void *self, const char *bytes, size_t size)
{
	struct repl *repl = self;
	struct error ignored;

	output_flush(repl->output, &ignored);
	if (repl->may_echo && session_is_interrupted(repl->session)) {
		repl->may_echo = false;
		repl->mid_line = true;
	}
	if (repl->mid_line)
		output_write(repl->output, "\n", 1);
	repl->is_writing = true;
	output_write_plain(repl->output, bytes, size, TEXT_LINES);
	output_flush(repl->output, &ignored);
	repl->is_writing = false;
	return (ssize_t)size;
}

static bool is_over(const struct repl *repl)
{
	return repl->session->has_quit || repl->output->error ||
	       debugger_must_end(repl->session->debugger);
}

static void perform(struct repl *repl, const char *line)
{
	struct error err;

	repl->may_echo = isatty(STDIN_FILENO) && isatty(repl->output->fd);
	if (!session_execute(repl->session, line, repl->out, &err))
		print_name(repl->out, err.message, "\n");
	fflush(repl->out);
	repl->may_echo = false;
}

static bool loop_without_editor(struct repl *repl, struct error *err)
{
	struct line_reader reader = { 0 };

	while (!is_over(repl)) {
		const char *line;

		fputs(PROMPT, repl->out);
		fflush(repl->out);
		line = line_reader_next(&reader, repl->session->debugger);
		if (!line || !isatty(STDIN_FILENO))
			fprintf(repl->out, "%s\n", line ? line : "");
		if (!line)
			break;
		perform(repl, line);
	}
	line_reader_close(&reader);
	return !reader.failure.message[0] || fail(err, "%s", reader.failure.message);
}

static bool command_loop(struct repl *repl, struct error *err)
{
	int fd = repl->output->fd;
	FILE *terminal = isatty(fd) && fd == STDOUT_FILENO ? stdout : stderr;
	struct editor *editor = isatty(STDIN_FILENO) && isatty(fileno(terminal))
					? editor_open(repl->session, terminal)
					: NULL;

	if (!editor)
		return loop_without_editor(repl, err);
	while (!is_over(repl)) {
		char *line;

		write_output(repl, "", 0);
		line = editor_read(editor, PROMPT);
		if (!line && debugger_must_end(repl->session->debugger))
			break;
		perform(repl, line ? line : "quit");
		free(line);
	}
	editor_close(editor);
	return true;
}

/* A mistake in the script ends the run, unless the console is interactive. */
static bool run_session(struct console_frontend *console, struct repl *repl, struct error *err)
{
	struct session *session = repl->session;
	struct error cause;

	session->server = console->server;
	session->out = repl->out;
	session->err = &cause;
	if (!console->frontend.from_start) {
		repl->mid_line = true; /* the terminal has echoed ^C */
		report_stop(session, debugger_last_stop(session->debugger));
		fputs("Type 'continue' to go on, 'quit' to end the run, or 'help'.\n", repl->out);
	}
	if (console->script &&
	    !session_run_script(session, console->script, console->script_path) &&
	    !debugger_must_end(session->debugger)) {
		if (!console->interactive)
			return fail(err, "%s", cause.message);
		print_name(repl->out, cause.message, "\n");
	}
	return (console->script && !console->interactive) || command_loop(repl, err);
}

static bool run_console(void *self, struct debugger *debugger, struct error *err)
{
	struct output *output = debugger_machine(debugger)->setup.console.output;
	const struct console_frontend *console = self;
	struct repl repl = { .session = console_open(debugger, console->extension),
			     .output = output,
			     .before_write = output->before_write,
			     .observer = output->observer };
	bool done;

	repl.out = fopencookie(&repl, "w", (cookie_io_functions_t){ .write = write_output });
	if (repl.out)
		setvbuf(repl.out, NULL, _IOLBF, 0);
	output->before_write = note_write;
	output->observer = &repl;
	done = repl.session && repl.out ? run_session(self, &repl, err) : fail_no_memory(err);
	if (repl.out)
		fclose(repl.out);
	output->before_write = repl.before_write;
	output->observer = repl.observer;
	console_close(repl.session);
	return done && output_flush(output, err);
}

bool console_frontend_open(struct console_frontend *console, struct error *err)
{
	if (console->script_path)
		console->script = text_file_read(console->script_path, "file of commands",
						 MAX_SCRIPT_BYTES, err);
	return !console->script_path || console->script;
}

void console_frontend_close(struct console_frontend *console)
{
	free(console->script);
}

bool console_takes_input(const struct console_frontend *console)
{
	return console->interactive && !isatty(STDIN_FILENO);
}

/* Without -i, only a foreground job on a terminal takes Ctrl-C, as others cannot show a prompt. */
bool console_takes_interrupts(const struct console_frontend *console)
{
	if (console->interactive)
		return true;
	return !console->script_path && !console->server && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
	       isatty(STDOUT_FILENO);
}

const struct frontend *console_frontend(struct console_frontend *console)
{
	console->frontend =
		(struct frontend){ run_console, console, console->interactive || console->script };
	return console->frontend.from_start || console_takes_interrupts(console)
		       ? &console->frontend
		       : console->server;
}
