#include "tools/debug/console/front.h"

#include <stdlib.h>
#include <unistd.h>

#include "support/host/text_file.h"
#include "tools/debug/console/editor.h"
#include "tools/debug/console/motion.h"
#include "tools/debug/console/reader.h"

#define PROMPT "(sim) "

struct dialogue {
	struct session *session;
	struct output *output;
	FILE *out; /* leads to `output`, to keep its order with what the guest prints */
	bool is_writing;
	bool mid_line;
	bool may_echo; /* a Ctrl-C during this command will leave ^C on the terminal */
	void (*before_write)(void *observer, uint8_t last_byte); /* the output's own */
	void *observer;
};

static void note_write(void *self, uint8_t last_byte)
{
	struct dialogue *dialogue = self;

	if (dialogue->before_write)
		dialogue->before_write(dialogue->observer, last_byte);
	dialogue->mid_line = !dialogue->is_writing && last_byte != '\n';
}

/* What the console says starts on a line of its own, wherever the guest left off. */
static ssize_t write_output(void *self, const char *bytes, size_t size)
{
	struct dialogue *dialogue = self;
	struct error ignored;

	output_flush(dialogue->output, &ignored);
	if (dialogue->may_echo && session_is_interrupted(dialogue->session)) {
		dialogue->may_echo = false;
		dialogue->mid_line = true;
	}
	if (dialogue->mid_line)
		output_write(dialogue->output, "\n", 1);
	dialogue->is_writing = true;
	output_write_plain(dialogue->output, bytes, size, TEXT_LINES);
	output_flush(dialogue->output, &ignored);
	dialogue->is_writing = false;
	return (ssize_t)size;
}

static bool is_over(const struct dialogue *dialogue)
{
	return dialogue->session->has_quit || dialogue->output->error ||
	       debugger_must_end(dialogue->session->debugger);
}

static void perform(struct dialogue *dialogue, const char *line)
{
	struct error err;

	dialogue->may_echo = isatty(STDIN_FILENO) && isatty(dialogue->output->fd);
	if (!session_execute(dialogue->session, line, dialogue->out, &err))
		fprintf(dialogue->out, "%s\n", err.message);
	fflush(dialogue->out);
	dialogue->may_echo = false;
}

static bool converse_plainly(struct dialogue *dialogue, struct error *err)
{
	struct line_reader reader = { 0 };

	while (!is_over(dialogue)) {
		const char *line;

		fputs(PROMPT, dialogue->out);
		fflush(dialogue->out);
		line = line_reader_next(&reader, dialogue->session->debugger);
		if (!line || !isatty(STDIN_FILENO))
			fprintf(dialogue->out, "%s\n", line ? line : "");
		if (!line)
			break;
		perform(dialogue, line);
	}
	line_reader_close(&reader);
	return !reader.failure.message[0] || fail(err, "%s", reader.failure.message);
}

static bool converse(struct dialogue *dialogue, struct error *err)
{
	int fd = dialogue->output->fd;
	FILE *terminal = isatty(fd) && fd == STDOUT_FILENO ? stdout : stderr;
	struct editor *editor = isatty(STDIN_FILENO) && isatty(fileno(terminal))
					? editor_open(dialogue->session, terminal)
					: NULL;

	if (!editor)
		return converse_plainly(dialogue, err);
	while (!is_over(dialogue)) {
		char *line;

		write_output(dialogue, "", 0);
		line = editor_read(editor, PROMPT);
		if (!line && debugger_must_end(dialogue->session->debugger))
			break;
		perform(dialogue, line ? line : "quit");
		free(line);
	}
	editor_close(editor);
	return true;
}

/* A mistake in the script ends the run, unless there is a prompt to go on at. */
static bool hold_session(struct console_front *console, struct dialogue *dialogue,
			 struct error *err)
{
	struct session *session = dialogue->session;
	struct error cause;

	session->server = console->server;
	session->out = dialogue->out;
	session->err = &cause;
	if (!console->front.from_start) {
		dialogue->mid_line = true; /* the terminal has echoed ^C */
		report_stop(session, debugger_last_stop(session->debugger));
		fputs("Type 'continue' to go on, 'quit' to end the run, or 'help'.\n",
		      dialogue->out);
	}
	if (console->script &&
	    !session_run_script(session, console->script, console->script_path) &&
	    !debugger_must_end(session->debugger)) {
		if (!console->interactive)
			return fail(err, "%s", cause.message);
		fprintf(dialogue->out, "%s\n", cause.message);
	}
	return (console->script && !console->interactive) || converse(dialogue, err);
}

static bool drive(void *self, struct debugger *debugger, struct error *err)
{
	struct output *output = debugger_machine(debugger)->setup.console.output;
	struct dialogue dialogue = { .session = console_open(debugger),
				     .output = output,
				     .before_write = output->before_write,
				     .observer = output->observer };
	bool done;

	dialogue.out =
		fopencookie(&dialogue, "w", (cookie_io_functions_t){ .write = write_output });
	if (dialogue.out)
		setvbuf(dialogue.out, NULL, _IOLBF, 0);
	output->before_write = note_write;
	output->observer = &dialogue;
	done = dialogue.session && dialogue.out ? hold_session(self, &dialogue, err)
						: fail_no_memory(err);
	if (dialogue.out)
		fclose(dialogue.out);
	output->before_write = dialogue.before_write;
	output->observer = dialogue.observer;
	console_close(dialogue.session);
	return done && output_flush(output, err);
}

bool console_front_open(struct console_front *console, struct error *err)
{
	if (console->script_path)
		console->script = text_file_read(console->script_path, "file of commands",
						 MAX_SCRIPT_BYTES, err);
	return !console->script_path || console->script;
}

void console_front_close(struct console_front *console)
{
	free(console->script);
}

bool console_takes_input(const struct console_front *console)
{
	return console->interactive && !isatty(STDIN_FILENO);
}

/* A job in the background, or one whose output nobody sees, could not show a prompt. */
bool console_takes_interrupts(const struct console_front *console)
{
	if (console->interactive)
		return true;
	return !console->script_path && !console->server && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
	       isatty(STDOUT_FILENO);
}

const struct front *console_front(struct console_front *console)
{
	console->front = (struct front){ drive, console, console->interactive || console->script };
	return console->front.from_start || console_takes_interrupts(console) ? &console->front
									      : console->server;
}
