/* Commands for the machine as a whole. */
#include "tools/debug/console/resume.h"
#include "tools/debug/console/show.h"

static bool save(struct session *session, char *arguments)
{
	const char *path;

	if (!parse_path(session, arguments, "save FILE", &path) ||
	    !debugger_save(session->debugger, path, session->err))
		return false;
	fprintf(session->out, "Saved to %s at instruction %" PRIu64 ".\n", path,
		cpu_instructions(session->machine->cpu));
	return true;
}

static bool report_new_state(struct session *session)
{
	session->counted_from = (struct totals){ 0 };
	report_stop(session, (struct stop_event){ .reason = STOP_NONE });
	return true;
}

static bool restore(struct session *session, char *arguments)
{
	const char *path;

	if (!parse_path(session, arguments, "restore FILE", &path) ||
	    !debugger_restore(session->debugger, path, session->err))
		return false;
	fprintf(session->out, "Restored %s at instruction %" PRIu64 ".\n", path,
		cpu_instructions(session->machine->cpu));
	return report_new_state(session);
}

static bool reset(struct session *session, char *arguments UNUSED)
{
	return debugger_reset(session->debugger, session->err) && report_new_state(session);
}

/* Cuts straight or curly quotes off the text, if they enclose it. */
static bool unquote(char **text)
{
	static const char *const pairs[][2] = { { "\"", "\"" }, { "\u201c", "\u201d" } };
	size_t length = strlen(*text);

	for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++) {
		size_t size = strlen(pairs[i][0]);

		if (length >= 2 * size && strncmp(*text, pairs[i][0], size) == 0 &&
		    strcmp(*text + length - size, pairs[i][1]) == 0) {
			(*text)[length - size] = '\0';
			*text += size;
			return true;
		}
	}
	return false;
}

static bool send_text(struct session *session, char *arguments)
{
	const struct device *uart = machine_find_device(session->machine, DEVICE_CONSOLE, 0);
	size_t size = 0;
	bool is_quoted = unquote(&arguments);
	char text[MAX_LINE_BYTES];

	if (!uart)
		return fail(session->err, "The board has no UART.");
	for (const char *at = arguments; *at;)
		text[size++] = (char)(*at++ == '\\' ? take_escape(&at) : at[-1]);
	if (!is_quoted)
		text[size++] = '\n';
	return channel_inject(uart->channel, text, size) || fail_no_memory(session->err);
}

static bool stall(struct session *session, char *arguments UNUSED)
{
	const struct frontend *server = session->server;
	bool served;

	if (!server)
		return fail(session->err,
			    "There is no GDB server to hand over to; start sim with --srv.");
	fflush(session->out);
	breakpoints_suspend(session, true);
	served = server->run(server->self, session->debugger, session->err);
	session->has_quit = !served || !session_is_interrupted(session);
	if (!session->has_quit) {
		breakpoints_suspend(session, false);
		report_stop(session, (struct stop_event){ .reason = STOP_INTERRUPTED });
	}
	return served;
}

const struct command machine_commands[] = {
	{ "info", "i", "[TOPIC]", "the whole machine, or a topic (below)", show_info, 0 },
	{ "save", "", "FILE", "write a snapshot", save, FULL_NAME },
	{ "restore", "", "FILE", "go on from a snapshot", restore, FULL_NAME },
	{ "reset", "", "", "back to power-on", reset, FULL_NAME | BARE },
	{ "send", "", "TEXT", "type a line into the first UART; \"TEXT\" adds no newline",
	  send_text, FULL_NAME | EXPRESSION | VERBATIM },
	{ "stall", "", "", "hand the run over to the GDB server", stall, RUN_CONTROL | BARE },
	{ 0 },
};
