/* The table of or1ksim's commands, and those that change the configuration or only answer. */
#include "tools/or1ksim/commands.h"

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

/* A key that shapes the machine is fixed, or its history could not be replayed. */
static bool can_change(const char *section, const char *key)
{
	if (strcmp(section, "sim") == 0)
		return strcmp(key, "debug") == 0 || strcmp(key, "verbose") == 0 ||
		       strcmp(key, "history") == 0;
	return strcmp(section, "cpu") == 0 && strcmp(key, "dependstats") == 0;
}

static bool set_key(struct session *session, char *arguments)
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

/* This command and the next do nothing: Orrery has no separate stall, and no debug channels. */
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

static bool refuse_cuc(struct session *session, char *arguments UNUSED)
{
	return fail(session->err,
		    "cuc, the Custom Unit Compiler, is not provided. To find the code that is "
		    "worth moving into hardware, use profiler --blocks.");
}

static const struct command other_commands[] = {
	{ "unstall", "", "", "for or1ksim's scripts; does nothing", unstall, BARE },
	{ "debug", "", "", "toggle sim.debug", toggle_debug, BARE },
	{ "setdbch", "", "CHANNELS", "for or1ksim's scripts; does nothing", set_channels, 0 },
	{ "cuc", "", "", "not provided; see profiler --blocks", refuse_cuc, 0 },
	{ 0 },
};

static const struct command_group groups[] = {
	{ "Registers and physical memory, as in or1ksim", classic_commands },
	{ "The run so far", statistics_commands },
	{ "Other commands of or1ksim's", other_commands },
	{ NULL, NULL },
};

const struct console_extension classic_console = { groups, set_key, show_classic_registers,
						   show_classic_sprs };
