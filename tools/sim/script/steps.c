#include "tools/sim/script/steps.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "support/bits.h"
#include "support/nearest.h"
#include "support/text_file.h"

enum { LARGEST_SCRIPT = 1 << 20, MOST_UARTS = 256 };

static const char blanks[] = " \t";

static const struct command {
	const char *name;
	enum step_kind kind;
	bool ends_line;
} commands[] = {
	{ "expect", STEP_EXPECT, false },   { "reject", STEP_REJECT, false },
	{ "send", STEP_SEND, false },	    { "sendline", STEP_SEND, true },
	{ "wait", STEP_WAIT, false },	    { "sleep", STEP_WAIT, false },
	{ "timeout", STEP_TIMEOUT, false }, { "uart", STEP_UART, false },
	{ "exit", STEP_EXIT, false },	    { "quit", STEP_EXIT, false },
};

static bool is_finished(const char *rest)
{
	rest += strspn(rest, blanks);
	return !*rest || *rest == '#' || strncmp(rest, "//", 2) == 0;
}

/* `*text` is just after the backslash, and moves past the escape. */
static bool read_escape(const char **text, uint8_t *byte, struct error *err)
{
	static const char letters[] = "nrteb0\\\"'#";
	static const char meanings[] = "\n\r\t\033\b\0\\\"'#";
	const char *at = *text;
	const char *letter = *at ? strchr(letters, *at) : NULL;

	if (letter) {
		*byte = (uint8_t)meanings[letter - letters];
		*text += 1;
	} else if (at[0] == 'x' && isxdigit((unsigned char)at[1]) &&
		   isxdigit((unsigned char)at[2])) {
		*byte = (uint8_t)strtoul((const char[]){ at[1], at[2], '\0' }, NULL, 16);
		*text += 3;
	} else {
		return fail(err,
			    "unknown escape \\%.1s; use \\n, \\r, \\t, \\e, \\xHH, \\\" or \\\\",
			    at);
	}
	return true;
}

/* Carriage returns are left out of what is looked for, as they are out of the output. */
static bool read_text(struct steps *steps, struct step *step, const char *text, struct error *err)
{
	char quote = '\0';

	if (step->file && (*text == '"' || *text == '\''))
		quote = *text++;
	step->start = steps->texts.size;
	while (*text && *text != quote) {
		uint8_t byte = (uint8_t)*text++;

		if (byte == '\\' && !read_escape(&text, &byte, err))
			return false;
		if (byte != '\r' || step->kind == STEP_SEND)
			bytes_append(&steps->texts, &byte, 1);
	}
	step->size = steps->texts.size - step->start;
	if (quote && !*text)
		return fail(err, "the text has no closing %c", quote);
	if (quote && !is_finished(text + 1))
		return fail(err, "there is more after the closing %c", quote);
	if (step->kind != STEP_SEND && !steps->texts.failed &&
	    (!step->size || step->size > LONGEST_TEXT))
		return fail(err, "the text to look for must have 1 to %d bytes", LONGEST_TEXT);
	return true;
}

static bool read_duration(const struct steps *steps, const char *text, uint64_t *cycles,
			  struct error *err)
{
	const struct {
		const char *name;
		double picoseconds;
	} units[] = { { "s", 1e12 },
		      { "ms", 1e9 },
		      { "us", 1e6 },
		      { "ns", 1e3 },
		      { "cycles", (double)steps->clock_period_ps } };
	char *end;
	double number = strtod(text, &end);
	const char *unit = end + strspn(end, blanks);
	size_t length = strcspn(unit, " \t#/");

	for (size_t i = 0; isdigit((unsigned char)*text) && i < ARRAY_LENGTH(units); i++) {
		double count = number * (units[i].picoseconds / (double)steps->clock_period_ps);

		if (strlen(units[i].name) == length && !strncasecmp(units[i].name, unit, length) &&
		    is_finished(unit + length) && count < 0x1p60) {
			*cycles = (uint64_t)(count + 0.5);
			return true;
		}
	}
	return fail(err, "\"%.40s\" is no simulated time, such as 2s, 50ms, 10us or 5000 cycles",
		    text);
}

static bool read_argument(struct steps *steps, struct step *step, const char *text,
			  struct error *err)
{
	char *end;

	if (step->kind == STEP_WAIT || step->kind == STEP_TIMEOUT)
		return read_duration(steps, text, &step->number, err);
	if (step->kind == STEP_EXIT)
		return is_finished(text) || fail(err, "exit takes no argument");
	if (step->kind != STEP_UART)
		return read_text(steps, step, text, err);
	step->number = strtoul(text, &end, 10);
	return (end > text && is_finished(end) && step->number < MOST_UARTS) ||
	       fail(err, "uart takes a number, counting from 0");
}

static const struct command *find_command(const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };

	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
		if (strcasecmp(commands[i].name, name) == 0)
			return &commands[i];
		nearest_consider(&nearest, commands[i].name);
	}
	nearest_fail(&nearest, "command", err);
	return NULL;
}

struct error step_origin(const struct step *step)
{
	struct error origin = { "the command line" };

	if (step->file)
		error_set(&origin, "%.400s:%" PRIu32, step->file, step->line);
	return origin;
}

static bool add_step(struct steps *steps, struct step step, const char *name, const char *argument,
		     struct error *err)
{
	struct error why;
	const struct command *command = find_command(name, &why);

	if (command)
		step.kind = command->kind;
	if (!command || !read_argument(steps, &step, argument, &why))
		return fail(err, "%.420s: %.500s", step_origin(&step).message, why.message);
	bytes_append(&steps->texts, "\n", 1);
	step.size += command->ends_line;
	bytes_append(&steps->list, &step, sizeof(step));
	return !(steps->list.failed || steps->texts.failed) || fail_no_memory(err);
}

bool steps_add(struct steps *steps, const char *command, const char *argument, struct error *err)
{
	return add_step(steps, (struct step){ 0 }, command, argument, err);
}

static bool read_line(struct steps *steps, struct step step, char *line, struct error *err)
{
	char *name = line + strspn(line, blanks);
	char *argument = name + strcspn(name, blanks);
	size_t length = strlen(argument);

	if (is_finished(name))
		return true;
	while (length && strchr(blanks, argument[length - 1]))
		argument[--length] = '\0';
	if (*argument)
		*argument++ = '\0';
	if (strlen(name) > 40)
		name[40] = '\0';
	return add_step(steps, step, name, argument + strspn(argument, blanks), err);
}

bool steps_read_file(struct steps *steps, const char *path, struct error *err)
{
	char *text = text_file_read(path, "script", LARGEST_SCRIPT, err);
	struct step step = { .file = path };
	size_t before = steps_count(steps);
	bool good = text != NULL;

	for (char *rest = text; good && rest;) {
		step.line++;
		good = read_line(steps, step, strsep(&rest, "\n"), err);
	}
	free(text);
	return good && (steps_count(steps) > before || fail(err, "%s has no commands", path));
}

void steps_free(struct steps *steps)
{
	bytes_free(&steps->list);
	bytes_free(&steps->texts);
}
