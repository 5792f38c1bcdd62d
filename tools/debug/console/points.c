/* The commands for breakpoints and watchpoints. */

#include "support/base/number.h"
#include "tools/debug/console/expression/operators.h"
#include "tools/debug/console/show.h"
#include "tools/debug/console/traps.h"

/* Cuts "if CONDITION" off, and returns the condition or NULL. */
static const char *cut_condition(char *text)
{
	for (char *at = text; (at = strstr(at, "if")); at++)
		if ((at == text || strchr(" \t", at[-1])) && strchr(" \t(", at[2])) {
			*at = '\0';
			for (char *end = at; end > text && strchr(" \t", end[-1]);)
				*--end = '\0';
			return skip_blanks(at + 2);
		}
	return NULL;
}

static void print_place(const struct trap *trap, size_t index)
{
	struct session *session = trap->session;
	const struct source_line *line = &trap->places.viewpoints[index].line;
	uint32_t address = trap->places.addresses[index];

	if (line->file)
		fprintf(session->out, "%s (%s:%" PRIu32 ")",
			inspect_symbol_name(session->machine, address).text,
			inspect_file_name(line), line->line);
	else
		fputs(inspect_code_name(session->machine, address).text, session->out);
}

/* As in or1ksim, asking again for a plain breakpoint takes it away. */
static bool toggle_off(struct session *session, const struct places *places)
{
	for (struct trap *trap = session->traps; trap; trap = trap->next)
		if (trap->kind == POINT_BREAK && !trap->condition && !trap->is_temporary &&
		    trap->places.count == places->count &&
		    trap->places.addresses[0] == places->addresses[0]) {
			fprintf(session->out, "\nBreakpoint at 0x%08" PRIx32 " cleared.\n",
				places->addresses[0]);
			trap_delete(session, trap);
			return true;
		}
	return false;
}

static bool add_breakpoint(struct session *session, char *arguments, bool is_temporary)
{
	struct trap model = { .kind = POINT_BREAK, .is_temporary = is_temporary };
	const char *condition = cut_condition(arguments);
	const struct trap *trap;

	if (!*arguments && !condition && !cpu_instructions(session->machine->cpu))
		return fail(session->err,
			    "Usage: break FUNCTION, FILE:LINE or ADDRESS [if CONDITION]");
	if (!find_places(session, arguments, &model.places))
		return false;
	if (!condition && !is_temporary && toggle_off(session, &model.places))
		return true;
	trap = trap_install(session, &model, arguments, condition);
	if (!trap)
		return false;
	fprintf(session->out,
		"\nBreakpoint at 0x%08" PRIx32 " set.\n%s %" PRIu32 " at 0x%" PRIx32 ": ",
		model.places.addresses[0], trap_title(trap), trap->number,
		model.places.addresses[0]);
	print_place(trap, 0);
	if (model.places.count > 1)
		fprintf(session->out, ", and %zu more", model.places.count - 1);
	fputc('\n', session->out);
	return true;
}

static bool set_break(struct session *session, char *arguments)
{
	return add_breakpoint(session, arguments, false);
}

static bool set_temporary_break(struct session *session, char *arguments)
{
	return add_breakpoint(session, arguments, true);
}

/* A plain address, such as 0x1000 or &x, stands for what lies there. */
static bool find_watched(struct session *session, const char *text, struct value *value)
{
	struct scope scope = session_scope(session);

	if (!evaluate(&scope, text, value))
		return false;
	if (value->home == HOME_BYTES &&
	    (*text == '&' || *text == '(' || strchr("0123456789", *text)) &&
	    !apply_unary(&scope, '*', value))
		return false;
	if (value->home != HOME_MEMORY && value->home != HOME_PHYSICAL)
		return fail(session->err, "%s is not in memory here, so it cannot be watched.",
			    text);
	if (!value->type->size)
		*value = value_in_memory(&type_unsigned, value->address);
	return true;
}

static bool add_watchpoint(struct session *session, char *arguments, enum point_kind kind)
{
	struct trap model = { .kind = kind, .places.count = 1 };
	const char *condition = cut_condition(arguments), *text = arguments;
	const struct trap *trap;

	if (strncmp(text, "-l ", 3) == 0 || strncmp(text, "-location ", 10) == 0)
		text = skip_blanks(strchr(text, ' '));
	if (!find_watched(session, text, &model.watched))
		return false;
	model.places.addresses[0] = model.watched.address;
	trap = trap_install(session, &model, text, condition);
	if (trap)
		fprintf(session->out, "%s %" PRIu32 ": %s\n", trap_title(trap), trap->number, text);
	return trap != NULL;
}

static bool watch_writes(struct session *session, char *arguments)
{
	return add_watchpoint(session, arguments, POINT_WRITE);
}

static bool watch_reads(struct session *session, char *arguments)
{
	return add_watchpoint(session, arguments, POINT_READ);
}

static bool watch_accesses(struct session *session, char *arguments)
{
	return add_watchpoint(session, arguments, POINT_ACCESS);
}

static struct trap *trap_numbered(struct session *session, const char *text)
{
	uint32_t number;
	bool is_number = number_parse_index(text, UINT32_MAX, &number);

	for (struct trap *trap = session->traps; trap && is_number; trap = trap->next)
		if (trap->number == number)
			return trap;
	error_set(session->err, "There is no breakpoint number %s.", *text ? text : "given");
	return NULL;
}

enum trap_change { TRAP_DELETE, TRAP_ENABLE, TRAP_DISABLE };

static bool change_trap(struct session *session, struct trap *trap, enum trap_change change)
{
	if (change == TRAP_DELETE) {
		trap_delete(session, trap);
		return true;
	}
	if (!trap_arm(trap, change == TRAP_ENABLE, session->err))
		return false;
	trap->is_disabled = change == TRAP_DISABLE;
	return true;
}

static bool change_traps(struct session *session, char *arguments, enum trap_change change)
{
	const char *numbers = arguments;
	struct words words;

	take_keyword(&numbers, "breakpoints");
	if (!split_words(session, arguments + (numbers - arguments), &words))
		return false;
	for (struct trap *trap = session->traps, *next; trap && !words.count; trap = next) {
		next = trap->next;
		if (!change_trap(session, trap, change))
			return false;
	}
	for (size_t i = 0; i < words.count; i++) {
		struct trap *trap = trap_numbered(session, words.each[i]);

		if (!trap || !change_trap(session, trap, change))
			return false;
	}
	return true;
}

static bool delete_traps(struct session *session, char *arguments)
{
	return change_traps(session, arguments, TRAP_DELETE);
}

static bool enable_traps(struct session *session, char *arguments)
{
	return change_traps(session, arguments, TRAP_ENABLE);
}

static bool disable_traps(struct session *session, char *arguments)
{
	return change_traps(session, arguments, TRAP_DISABLE);
}

static bool clear_place(struct session *session, char *arguments)
{
	struct places places;
	bool found = false;

	if (!find_places(session, arguments, &places))
		return false;
	for (struct trap *trap = session->traps, *next; trap; trap = next) {
		next = trap->next;
		if (trap->kind == POINT_BREAK && trap->places.addresses[0] == places.addresses[0]) {
			fprintf(session->out, "Deleted breakpoint %" PRIu32 "\n", trap->number);
			trap_delete(session, trap);
			found = true;
		}
	}
	return found || fail(session->err, "There is no breakpoint there.");
}

static bool change_condition(struct session *session, char *arguments)
{
	struct trap *trap = trap_numbered(session, strsep(&arguments, " \t"));

	return trap && trap_set_condition(trap, arguments ? skip_blanks(arguments) : NULL);
}

static bool ignore_hits(struct session *session, char *arguments)
{
	struct trap *trap = trap_numbered(session, strsep(&arguments, " \t"));
	struct scope scope = session_scope(session);

	return trap && evaluate_number(&scope, arguments ? arguments : "", &trap->to_ignore);
}

bool list_traps(struct session *session, char *arguments UNUSED)
{
	FILE *out = session->out;

	if (!session->traps)
		fputs("No breakpoints or watchpoints.\n", out);
	for (const struct trap *trap = session->traps; trap; trap = trap->next) {
		fprintf(out, "%-3" PRIu32 " %s %s", trap->number, trap_title(trap), trap->text);
		if (trap->condition)
			fprintf(out, " if %s", trap->condition);
		fprintf(out, "%s, hit %" PRIu64 " time%s\n", trap->is_disabled ? ", disabled" : "",
			trap->hits, trap->hits == 1 ? "" : "s");
		for (size_t i = 0; i < trap->places.count; i++) {
			fprintf(out, "    0x%08" PRIx32 " ", trap->places.addresses[i]);
			if (trap->kind == POINT_BREAK)
				print_place(trap, i);
			else
				fprintf(out, "(%" PRIu32 " bytes)", trap->watched.type->size);
			fputc('\n', out);
		}
	}
	return true;
}

static bool list_classic(struct session *session, char *arguments UNUSED)
{
	fputs("---[breakpoints]------------------\n", session->out);
	for (uint32_t number = session->last_trap_number; number; number--)
		for (const struct trap *trap = session->traps; trap; trap = trap->next)
			if (trap->number == number && trap->kind == POINT_BREAK)
				fprintf(session->out, "Breakpoint %" PRIu32 " at 0x%08" PRIx32 "\n",
					number, trap->places.addresses[0]);
	fputs("---[breakpoints end]--------------\n", session->out);
	return true;
}

const struct command point_commands[] = {
	{ "break", "b br bre brea hbreak", "PLACE [if EXPR]", "stop there; given again, clear it",
	  set_break, STEERS | EXPRESSION },
	{ "tbreak", "tb", "PLACE [if EXPR]", "stop there once", set_temporary_break,
	  STEERS | EXPRESSION },
	{ "watch", "wa", "EXPR [if EXPR]", "stop when it changes", watch_writes,
	  STEERS | EXPRESSION },
	{ "rwatch", "rw", "EXPR [if EXPR]", "stop when it is read", watch_reads,
	  STEERS | EXPRESSION },
	{ "awatch", "aw", "EXPR [if EXPR]", "stop when it is read or written", watch_accesses,
	  STEERS | EXPRESSION },
	{ "condition", "cond", "N [EXPR]", "change or drop a condition", change_condition,
	  EXPRESSION },
	{ "ignore", "", "N COUNT", "pass that many hits", ignore_hits, 0 },
	{ "delete", "d del", "[N...]", "delete these, or all", delete_traps, DELIBERATE },
	{ "clear", "", "PLACE", "delete the breakpoints there", clear_place, DELIBERATE },
	{ "disable", "dis", "[N...]", "turn these off, or all", disable_traps, 0 },
	{ "enable", "en", "[N...]", "turn them on again", enable_traps, 0 },
	{ "breaks", "", "", "list the breakpoints, as or1ksim does", list_classic, BARE },
	{ 0 },
};
