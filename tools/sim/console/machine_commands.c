/* Commands for the machine as a whole. */
#include "tools/sim/console/expression/lookup.h"
#include "tools/sim/console/motion.h"
#include "tools/sim/console/show.h"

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

static bool arrive_anew(struct session *session)
{
	session->counted_from = (struct counts){ 0 };
	report_stop(session, (struct stop){ STOP_NONE });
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
	return arrive_anew(session);
}

static bool reset(struct session *session, char *arguments UNUSED)
{
	return debugger_reset(session->debugger, session->err) && arrive_anew(session);
}

static bool send_text(struct session *session, char *arguments)
{
	const struct device *uart = lookup_device(session->machine, "uart");
	size_t length = strlen(arguments), size = 0;
	bool is_quoted = length > 1 && arguments[0] == '"' && arguments[length - 1] == '"';
	char text[MAX_LINE_BYTES];

	if (!uart || !uart->channel)
		return fail(session->err, "The board has no UART.");
	if (is_quoted)
		arguments[length - 1] = '\0';
	for (const char *at = arguments + is_quoted; *at;)
		text[size++] = (char)(*at++ == '\\' ? take_escape(&at) : at[-1]);
	if (!is_quoted)
		text[size++] = '\n';
	return channel_inject(uart->channel, text, size) || fail_no_memory(session->err);
}

static bool stall(struct session *session, char *arguments UNUSED)
{
	const struct front *server = session->server;
	bool served;

	if (!server)
		return fail(session->err,
			    "There is no GDB server to hand over to; start sim with --srv.");
	fflush(session->out);
	traps_suspend(session, true);
	served = server->drive(server->self, session->debugger, session->err);
	session->has_quit = !served || !session_is_interrupted(session);
	if (!session->has_quit) {
		traps_suspend(session, false);
		report_stop(session, (struct stop){ .reason = STOP_INTERRUPTED });
	}
	return served;
}

/* Only the console holds the processor, and nothing writes to or1ksim's debugging channels. */
static bool unstall(struct session *session, char *arguments UNUSED)
{
	fputs("The processor is not stalled; 'continue' runs it.\n", session->out);
	return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): every command has this type */
static bool set_channels(struct session *session, char *arguments)
{
	return *arguments || fail(session->err, "Usage: setdbch CHANNELS");
}

static bool override(struct session *session, const char *section, const char *key,
		     const char *value)
{
	char assignment[MAX_LINE_BYTES + 2];

	snprintf(assignment, sizeof(assignment), "%s.%s=%s", section, key, value);
	return config_override(session->machine->setup.config, assignment, "set", session->err);
}

static bool toggle_debug(struct session *session, char *arguments UNUSED)
{
	bool is_on = !section_flag(config_section(session->machine->setup.config, "sim"), "debug");

	fprintf(session->out, "sim.debug = %d\n", is_on);
	return override(session, "sim", "debug", is_on ? "1" : "0");
}

static const struct section_type *choose_section(struct session *session, const char *name)
{
	const struct config *config = session->machine->setup.config;

	for (size_t i = 0; name && i < config->type_count; i++)
		if (strcmp(config->types[i]->name, name) == 0)
			return config->types[i];
	fputs("Sections:", session->out);
	for (size_t i = 0; i < config->type_count; i++)
		fprintf(session->out, " %s", config->types[i]->name);
	fputc('\n', session->out);
	return NULL;
}

static bool choose_key(struct session *session, const struct section_type *type, const char *name)
{
	for (const struct config_key *key = type->keys; name && key->name; key++)
		if (strcmp(key->name, name) == 0 || (key->alias && strcmp(key->alias, name) == 0))
			return true;
	fprintf(session->out, "Keys of %s:", type->name);
	for (const struct config_key *key = type->keys; key->name; key++)
		fprintf(session->out, " %s", key->name);
	fputc('\n', session->out);
	return false;
}

/* History would not be true of a machine whose make-up changed on the way. */
static bool can_change(const char *section, const char *key)
{
	if (strcmp(section, "sim") == 0)
		return strcmp(key, "debug") == 0 || strcmp(key, "verbose") == 0 ||
		       strcmp(key, "history") == 0;
	return strcmp(section, "cpu") == 0 && strcmp(key, "dependstats") == 0;
}

bool set_key(struct session *session, char *arguments)
{
	const struct section_type *type;
	struct words words;
	const char *value;

	if (!split_words(session, arguments, &words))
		return false;
	type = choose_section(session, words.each[0]);
	if (!type || !choose_key(session, type, words.each[1]) || words.count < 3)
		return fail(session->err, "Usage: set SECTION KEY VALUE, or set VARIABLE = EXPR");
	value = words.each[words.count - 1];
	fprintf(session->out, "sec:%s\nitem:%s\nparams:%s\n", type->name, words.each[1], value);
	if (can_change(type->name, words.each[1]))
		return override(session, type->name, words.each[1], value);
	return fail(session->err,
		    "That key is fixed once the machine is built; start sim with --set %s.%s=%s.",
		    type->name, words.each[1], value);
}

static bool refuse_cuc(struct session *session, char *arguments UNUSED)
{
	return fail(session->err,
		    "cuc, the Custom Unit Compiler, is not provided. To find the code that is "
		    "worth moving into hardware, use profiler --blocks.");
}

const struct command machine_commands[] = {
	{ "info", "i", "[TOPIC]", "the whole machine, or a topic (below)", show_info, 0 },
	{ "save", "", "FILE", "write a snapshot", save, DELIBERATE },
	{ "restore", "", "FILE", "go on from a snapshot", restore, DELIBERATE },
	{ "reset", "", "", "back to power-on", reset, DELIBERATE | BARE },
	{ "send", "", "TEXT", "type a line into the first UART; \"TEXT\" adds no newline",
	  send_text, DELIBERATE | EXPRESSION },
	{ "stall", "", "", "hand the run over to the GDB server", stall, STEERS | BARE },
	{ "unstall", "", "", "for or1ksim's scripts; does nothing", unstall, BARE },
	{ "debug", "", "", "toggle sim.debug", toggle_debug, BARE },
	{ "setdbch", "", "CHANNELS", "for or1ksim's scripts; does nothing", set_channels, 0 },
	{ "cuc", "", "", "not provided; see profiler --blocks", refuse_cuc, 0 },
	{ 0 },
};
