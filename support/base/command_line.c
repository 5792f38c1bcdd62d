#include "support/base/command_line.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <string.h>

/* getopt_long gives a letter as itself, and a long option as this plus its row. */
enum { FIRST_ROW_CODE = 256 };

struct getopt_tables {
	char letters[2 * MAX_OPTIONS + 2];
	struct option all[MAX_OPTIONS + 1], preferred[MAX_OPTIONS + 1];
};

void *argument_member(const struct argument *argument)
{
	return (char *)argument->settings + argument->option->offset;
}

bool argument_refuse(const struct argument *argument, const char *allowed)
{
	return fail(argument->err, "--%s cannot be \"%s\"; it must be %s", argument->option->name,
		    argument->value, allowed);
}

bool argument_choose(const struct argument *argument, size_t *index)
{
	const char *word;

	for (*index = 0; (word = argument->option->choice(*index)); ++*index)
		if (strcasecmp(word, argument->value) == 0)
			return true;
	return argument_refuse(argument, option_list_choices(argument->option).message);
}

bool option_read_flag(const struct argument *argument)
{
	*(bool *)argument_member(argument) = true;
	return true;
}

bool option_read_text(const struct argument *argument)
{
	if (argument->value)
		*(const char **)argument_member(argument) = argument->value;
	return true;
}

bool option_read_path(const struct argument *argument)
{
	if (argument->value && !argument->value[0])
		return argument_refuse(argument, "the name of a file");
	return option_read_text(argument);
}

static size_t row_named(const struct program_spec *program, const char *name)
{
	size_t row = 0;

	while (row < program->option_count &&
	       !(program->options[row].name && strcmp(program->options[row].name, name) == 0))
		row++;
	assert(row < program->option_count);
	return row;
}

/* For an alias, the row of its option. */
static size_t main_row(const struct program_spec *program, size_t row)
{
	const char *other = program->options[row].alias_of;

	return other ? row_named(program, other) : row;
}

static size_t row_of_code(const struct program_spec *program, int code)
{
	size_t row = 0;

	if (code >= FIRST_ROW_CODE)
		return (size_t)(code - FIRST_ROW_CODE);
	while (program->options[row].letter != code)
		row++;
	return main_row(program, row);
}

static void fill_getopt_tables(const struct program_spec *program, struct getopt_tables *tables)
{
	struct option *all = tables->all, *preferred = tables->preferred;
	char *letters = stpcpy(tables->letters, ":");

	assert(program->option_count <= MAX_OPTIONS);
	for (size_t row = 0; row < program->option_count; row++) {
		const struct option_spec *option = &program->options[row];

		if (!option->name)
			continue;
		*all = (struct option){ option->name,
					option->value ? required_argument : no_argument, NULL,
					FIRST_ROW_CODE + (int)main_row(program, row) };
		if (option->flags & OPTION_OPTIONAL)
			all->has_arg = optional_argument;
		if (option->flags & OPTION_PREFERRED)
			*preferred++ = *all;
		all++;
		if (option->letter) {
			*letters++ = option->letter;
			letters = stpcpy(letters, option->value ? ":" : "");
		}
	}
}

static int next_code(const struct getopt_tables *tables, int argc, char **argv)
{
	int code = getopt_long(argc, argv, tables->letters, tables->all, NULL);

	if (code != '?' || optopt)
		return code;
	optind--; /* the word is unknown or ambiguous: try it again, among fewer options */
	return getopt_long(argc, argv, tables->letters, tables->preferred, NULL);
}

/* Explains getopt_long's ':' or '?'. */
static bool refuse_word(const struct program_spec *program, const struct getopt_tables *tables,
			int code, const char *word, struct error *err)
{
	const char *problem = "unknown";
	int length = (int)strcspn(word, "=");

	if (code == ':')
		return fail(err, "%s needs a value; see '%s --help'", word, program->name);
	if (optopt >= FIRST_ROW_CODE)
		return fail(err, "%.*s takes no value; see '%s --help'", length, word,
			    program->name);
	if (optopt)
		return fail(err, "unknown option -%c; see '%s --help'", optopt, program->name);
	for (const struct option *option = tables->all; option->name; option++)
		if (length > 2 && strncmp(option->name, word + 2, (size_t)length - 2) == 0)
			problem = "ambiguous";
	return fail(err, "%s option %s; see '%s --help'", problem, word, program->name);
}

/* "--memory (-m)", as either may have been typed. */
static struct error full_name(const struct option_spec *option)
{
	struct error name;

	if (option->letter)
		error_set(&name, "--%s (-%c)", option->name, option->letter);
	else
		error_set(&name, "--%s", option->name);
	return name;
}

static bool note_option(struct command_line *line, size_t row, const char *value, struct error *err)
{
	const struct option_spec *option = &line->program->options[row];
	struct given_option *given = &line->given[row];

	/* An omitted OPTION_DETACHED value is a choice too, which a repeat must not override. */
	if (!value && option->flags & OPTION_DETACHED)
		value = "";
	if (value && given->value && strcmp(given->value, value) != 0 &&
	    !(option->flags & OPTION_REPEATS))
		return fail(
			err,
			"%s is given twice, as '%.200s' and '%.200s'; it may be given only once",
			full_name(option).message, given->value, value);
	*given = (struct given_option){ true, value ? value : given->value };
	line->wants_answer = option->flags & OPTION_ANSWERS;
	return true;
}

static bool read_options(struct command_line *line, void *settings, int argc, char **argv,
			 struct error *err)
{
	const struct program_spec *program = line->program;
	struct getopt_tables tables = { 0 };

	fill_getopt_tables(program, &tables);
	for (int code; !line->wants_answer && (code = next_code(&tables, argc, argv)) != -1;) {
		struct argument argument = { .value = optarg, .settings = settings, .err = err };
		size_t row;

		if (code == ':' || code == '?')
			return refuse_word(program, &tables, code, argv[optind - 1], err);
		row = row_of_code(program, code);
		argument.option = &program->options[row];
		if (argument.option->flags & OPTION_DETACHED && !optarg && optind < argc &&
		    isalpha((unsigned char)argv[optind][0]))
			argument.value = argv[optind++];
		if (!note_option(line, row, argument.value, err) ||
		    (argument.option->read && !argument.option->read(&argument)))
			return false;
	}
	line->operands = argv + optind;
	line->operand_count = (size_t)(argc - optind);
	return true;
}

/* Restores optind and optarg, as a program that embeds the library may use getopt too. */
bool command_line_parse(struct command_line *line, const struct program_spec *program,
			void *settings, int argc, char **argv, struct error *err)
{
	int host_index = optind;
	char *host_argument = optarg;
	bool good;

	*line = (struct command_line){ .program = program };
	if (argc == 3 && strcmp(argv[1], "--complete") == 0) {
		line->completing = argv[2];
		line->wants_answer = true;
		return true;
	}
	optind = 0;
	good = read_options(line, settings, argc, argv, err);
	optind = host_index;
	optarg = host_argument;
	return good;
}

const struct given_option *command_line_option(const struct command_line *line, const char *name)
{
	return &line->given[row_named(line->program, name)];
}

const struct option_spec *command_line_find(const struct command_line *line, uint32_t groups)
{
	for (size_t row = 0; row < line->program->option_count; row++)
		if (line->given[row].is_given && line->program->options[row].group & groups)
			return &line->program->options[row];
	return NULL;
}

bool command_line_require(const struct command_line *line, const char *name, bool applies,
			  const char *need, struct error *err)
{
	return applies || !command_line_option(line, name)->is_given ||
	       fail(err, "--%s needs %s", name, need);
}
