#include "tools/check/script/steps.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "support/base/bits.h"
#include "support/base/nearest.h"
#include "support/base/number.h"
#include "support/host/text_file.h"

enum { LARGEST_SCRIPT = 1 << 20, MOST_UARTS = 256 };

/* Word processors curl quotes, each language in its own way, and not always in pairs. */
static const struct quote_style {
	const char *open;
	const char *close[4]; /* ends with NULL */
} quote_styles[] = {
	{ "\"", { "\"" } },
	{ "'", { "'" } },
	{ "\u201c", { "\u201d", "\u201c", "\"" } },
	{ "\u201d", { "\u201d" } },
	{ "\u201e", { "\u201c", "\u201d" } },
	{ "\u2018", { "\u2019" } },
	{ "\u2019", { "\u2019" } },
	{ "\u201a", { "\u2018", "\u2019" } },
};

/* Marks that some keyboards and editors put around a text, but that are not read as quotes. */
static const char *const foreign_quotes[] = { "`",	"\u00b4", "\u00ab", "\u00bb",
					      "\u2039", "\u203a", "\u201b", "\u201f",
					      "\u2032", "\u2033", "\u300c", "\u300d",
					      "\u300e", "\u300f", "\uff02", "\uff07" };

static const struct script_command {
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

/* The length of the prefix if the text starts with it, otherwise 0. */
static size_t prefix_length(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Text that is pasted from a web page has no-break and zero-width spaces. */
static size_t blank_length(const char *at)
{
	if (*at == ' ' || *at == '\t')
		return 1;
	return prefix_length(at, "\u00a0") + prefix_length(at, "\u200b");
}

static const char *skip_blanks(const char *at)
{
	while (blank_length(at))
		at += blank_length(at);
	return at;
}

static size_t comment_sign_length(const char *at)
{
	return prefix_length(at, "#") + prefix_length(at, "//");
}

static bool is_finished(const char *rest)
{
	rest = skip_blanks(rest);
	return !*rest || comment_sign_length(rest);
}

/* `*text` is just after the backslash, and moves past the escape. */
static bool read_escape(const char **text, uint8_t *byte, struct error *err)
{
	static const char letters[] = "nrteb0\\\"'#";
	static const char values[] = "\n\r\t\033\b\0\\\"'#";
	const char *at = *text;
	const char *letter = *at ? strchr(letters, *at) : NULL;

	if (letter) {
		*byte = (uint8_t)values[letter - letters];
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

/* Whether a comment sign at `at` ends a word, and more text follows: "x# comment". */
static bool is_attached_comment(const char *text, const char *at)
{
	const char *after = at + strspn(at, "#/*");

	if (at == text || strchr("#\\ \t", at[-1]) || !blank_length(after) || !*skip_blanks(after))
		return false;
	return comment_sign_length(at) || (prefix_length(at, "/*") && strstr(after, "*/"));
}

static bool fail_ambiguous(const char *rest, struct error *err)
{
	return fail(err, "\"%.40s\" may be a comment or more text; put the text in quotes", rest);
}

/*
 * A text without quotes ends with its line, or at a comment that a tab or two blanks set off. A
 * prompt such as "/ #" and a number such as "#1" are text. Any other sign next to a blank could be
 * either, and a wrong guess could let a run pass.
 */
static bool find_bare_end(const char *text, const char **end, struct error *err)
{
	for (*end = text; **end;) {
		const char *next = skip_blanks(*end);
		size_t sign = next > *end ? comment_sign_length(next) : 0;
		bool is_set_off = **end == '\t' || next > *end + blank_length(*end);

		if (!*next)
			break;
		if (next > *end && prefix_length(next, "/*") && strstr(next, "*/"))
			return fail(err,
				    "\"%.40s\" is no comment in a script; start one with #, or put "
				    "the text in quotes",
				    next);
		if (sign && *skip_blanks(next + sign) && !isdigit((unsigned char)next[sign]))
			return (is_set_off && blank_length(next + sign)) ||
			       fail_ambiguous(next, err);
		if (is_attached_comment(text, next))
			return fail_ambiguous(next, err);
		*end = next + 1;
	}
	return true;
}

static size_t foreign_quote_length(const char *at)
{
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(foreign_quotes); i++)
		length += prefix_length(at, foreign_quotes[i]);
	return length;
}

static const struct quote_style *opening_quotes(const char *text)
{
	for (size_t i = 0; i < ARRAY_LENGTH(quote_styles); i++)
		if (prefix_length(text, quote_styles[i].open))
			return &quote_styles[i];
	return NULL;
}

/* Refuses a text within foreign_quotes. A lone mark at the start passes, as it may be a prompt. */
static bool refuse_foreign_quotes(const char *text, const char *end, struct error *err)
{
	size_t length = foreign_quote_length(text);

	for (const char *at = text + length; length && at < end; at++)
		if (foreign_quote_length(at) || opening_quotes(at))
			return fail(err, "%.*s is no quote in a script; put the text in \" and \"",
				    (int)length, text);
	return true;
}

static bool find_quoted_end(const char *text, const struct quote_style *quotes, const char **end,
			    struct error *err)
{
	for (*end = text; **end; *end += **end == '\\' && (*end)[1] ? 2 : 1)
		for (const char *const *close = quotes->close; *close; close++)
			if (prefix_length(*end, *close))
				return is_finished(*end + strlen(*close)) ||
				       fail(err, "there is more after the closing %s", *close);
	return fail(err, "the text has no closing %s", quotes->close[0]);
}

/* Carriage returns are dropped from a text to look for, as they are from the guest's output. */
static bool read_text(struct steps *steps, struct script_step *step, const char *text,
		      struct error *err)
{
	const struct quote_style *quotes = step->file ? opening_quotes(text) : NULL;
	const char *end = text + strlen(text);

	if (quotes)
		text += strlen(quotes->open);
	if (quotes ? !find_quoted_end(text, quotes, &end, err)
		   : step->file && !(find_bare_end(text, &end, err) &&
				     refuse_foreign_quotes(text, end, err)))
		return false;
	step->start = steps->texts.size;
	while (text < end) {
		uint8_t byte = (uint8_t)*text++;

		if (byte == '\\' && !read_escape(&text, &byte, err))
			return false;
		if (byte != '\r' || step->kind == STEP_SEND)
			bytes_append(&steps->texts, &byte, 1);
	}
	step->size = steps->texts.size - step->start;
	if (step->kind != STEP_SEND && !steps->texts.failed &&
	    (!step->size || step->size > LONGEST_TEXT))
		return fail(err, "the text to look for must have 1 to %d bytes", LONGEST_TEXT);
	return true;
}

static bool read_duration(const struct steps *steps, const char *text, uint64_t *cycles,
			  struct error *err)
{
	const uint32_t units = NUMBER_PICOSECONDS | NUMBER_CYCLES;
	struct number time;
	const char *end = number_scan(text, units, &time);

	if (time.unit == NUMBER_PICOSECONDS)
		time.value /= (long double)steps->clock_period_ps;
	if (!end || !is_finished(end) || time.value >= 0x1p60L)
		return fail(
			err,
			"\"%.40s\" is no simulated time, such as 2s, 50ms, 10us or 5000 cycles%s",
			text, number_advice(text, units));
	*cycles = (uint64_t)(time.value + 0.5L);
	return true;
}

static bool read_argument(struct steps *steps, struct script_step *step, const char *text,
			  struct error *err)
{
	struct number number;
	const char *end;

	if (step->kind == STEP_WAIT || step->kind == STEP_TIMEOUT)
		return read_duration(steps, text, &step->number, err);
	if (step->kind == STEP_EXIT)
		return is_finished(text) || fail(err, "exit takes no argument");
	if (step->kind != STEP_UART)
		return read_text(steps, step, text, err);
	end = number_scan(text, NUMBER_BARE, &number);
	step->number = number.whole;
	return (end && is_finished(end) && number.is_whole && step->number < MOST_UARTS) ||
	       fail(err, "uart takes a number, counting from 0");
}

static const struct script_command *find_command(const char *name, struct error *err)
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

struct error step_origin(const struct script_step *step)
{
	struct error origin = { "the command line" };

	if (step->file)
		error_set(&origin, "%.400s:%" PRIu32, step->file, step->line);
	return origin;
}

static bool add_step(struct steps *steps, struct script_step step, const char *name,
		     const char *argument, struct error *err)
{
	struct error why;
	const struct script_command *command = find_command(name, &why);

	if (command)
		step.kind = command->kind;
	if (!command || !read_argument(steps, &step, argument, &why))
		return fail(err, "%.420s: %.500s", step_origin(&step).message, why.message);
	bytes_append(&steps->texts, "\n", 1);
	step.size += command->ends_line;
	return (vector_push(&steps->list, step) && !steps->texts.failed) || fail_no_memory(err);
}

bool steps_add(struct steps *steps, const char *command, const char *argument, struct error *err)
{
	return add_step(steps, (struct script_step){ 0 }, command, argument, err);
}

static bool read_line(struct steps *steps, struct script_step step, const char *line,
		      struct error *err)
{
	const char *start = skip_blanks(line);
	const char *end = start;
	char name[41];

	if (is_finished(start))
		return true;
	while (*end && !blank_length(end))
		end++;
	snprintf(name, sizeof(name), "%.*s", (int)(end - start), start);
	return add_step(steps, step, name, skip_blanks(end), err);
}

bool steps_read_file(struct steps *steps, const char *path, struct error *err)
{
	char *text = text_file_read(path, "script", LARGEST_SCRIPT, err);
	struct script_step step = { .file = path };
	size_t before = steps->list.count;
	bool good = text != NULL;

	for (char *rest = text; good && rest;) {
		step.line++;
		good = read_line(steps, step, strsep(&rest, "\n"), err);
	}
	free(text);
	return good && (steps->list.count > before || fail(err, "%s has no commands", path));
}

void steps_free(struct steps *steps)
{
	vector_free(&steps->list);
	bytes_free(&steps->texts);
}
