/* What a program says about its own command line: --help, --version and bash's completions. */
#include <errno.h>
#include <string.h>

#include "support/base/command_line.h"

enum { HELP_COLUMN = 29, LINE_WIDTH = 80 };

struct error option_list_choices(const struct option_spec *option)
{
	struct error list;

	error_set(&list, "%s", option->choice(0));
	for (size_t i = 1; option->choice(i); i++) {
		struct error before = list;

		error_set(&list, "%s%s%s", before.message, option->choice(i + 1) ? ", " : " or ",
			  option->choice(i));
	}
	return list;
}

/* Prints wrapped text and a newline. The cursor is at column `indent`, where each line begins. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
	for (int column = indent; *text;) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > LINE_WIDTH)
			column = fprintf(out, "\n%*s", indent, "") - 1;
		column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text && *text++ == '\n')
			column = fprintf(out, "\n\n%*s", indent, "") - 2;
	}
	fputc('\n', out);
}

static void print_option(FILE *out, const struct option_spec *option)
{
	const char *mark = option->choice && option->help ? strstr(option->help, "%s") : NULL;
	int column = option->letter ? fprintf(out, "  -%c, --%s", option->letter, option->name)
				    : fprintf(out, "      --%s", option->name);
	struct error help;

	if (option->value)
		column += fprintf(out, option->flags & OPTION_OPTIONAL ? "[=%s]" : "=%s",
				  option->value);
	if (column + 2 > HELP_COLUMN)
		column = fprintf(out, "\n") - 1;
	fprintf(out, "%*s", HELP_COLUMN - column, "");
	if (option->alias_of)
		error_set(&help, "another spelling of --%s", option->alias_of);
	else if (mark)
		error_set(&help, "%.*s%s%s", (int)(mark - option->help), option->help,
			  option_list_choices(option).message, mark + strlen("%s"));
	else
		error_set(&help, "%s", option->help);
	print_wrapped(out, help.message, HELP_COLUMN);
}

static void print_help(FILE *out, const struct program_spec *program)
{
	fprintf(out, "Usage: %s %s\n", program->name, program->synopsis);
	print_wrapped(out, program->summary, 0);
	for (size_t row = 0; row < program->option_count; row++)
		if (program->options[row].name)
			print_option(out, &program->options[row]);
		else
			fprintf(out, "\n%s:\n", program->options[row].help);
	fputc('\n', out);
	print_wrapped(out, program->epilogue, 0);
}

/* An option that needs a value is completed with its '='. */
static void print_completions(FILE *out, const struct program_spec *program, const char *word)
{
	for (size_t row = 0; row < program->option_count; row++) {
		const struct option_spec *option = &program->options[row];

		if (!option->name || strncmp(word, "--", 2) != 0)
			continue;
		if (!word[2])
			fprintf(out, "--%s%s\n", option->name,
				option->value && !(option->flags & OPTION_OPTIONAL) ? "=" : "");
		else if (option->choice && strcmp(word + 2, option->name) == 0)
			for (size_t i = 0; option->choice(i); i++)
				fprintf(out, "%s\n", option->choice(i));
	}
}

bool command_line_answer(const struct command_line *line, FILE *out, struct error *err)
{
	if (line->completing)
		print_completions(out, line->program, line->completing);
	else if (command_line_option(line, "help")->is_given)
		print_help(out, line->program);
	else
		fprintf(out, "%s (Orrery) %s\n", line->program->name, ORRERY_VERSION);
	return (fflush(out) == 0 && !ferror(out)) ||
	       fail(err, "cannot write to standard output: %s", strerror(errno));
}
