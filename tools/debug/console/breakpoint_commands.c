/* The commands for breakpoints and watchpoints. */

#include "support/base/number.h"
#include "tools/debug/console/breakpoints.h"
#include "tools/debug/console/expression/operators.h"
#include "tools/debug/console/show.h"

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

static void print_location(const struct breakpoint *bp, size_t index)
{
	fputs(location_name(bp->session, &bp->locations, index).text, bp->session->out);
}

/* As in or1ksim, asking again for a plain breakpoint takes it away. */
static bool toggle_off(struct session *session, const struct code_locations *locations)
{
	for (struct breakpoint *bp = session->breakpoints; bp; bp = bp->next)
		if (breakpoint_is_at(bp, locations) && !bp->condition && !bp->is_temporary &&
		    bp->locations.count == locations->count) {
			fprintf(session->out, "\nBreakpoint at 0x%08" PRIx32 " cleared.\n",
				locations->addresses[0]);
			breakpoint_delete(session, bp);
			return true;
		}
	return false;
}

static bool add_breakpoint(struct session *session, char *arguments, bool is_temporary)
{
	struct breakpoint model = { .kind = STOPPOINT_BREAK, .is_temporary = is_temporary };
	const char *condition = cut_condition(arguments);
	const struct breakpoint *bp;

	if (!*arguments && !condition && !cpu_instructions(session->machine->cpu))
		return fail(session->err,
			    "Usage: break FUNCTION, FILE:LINE or ADDRESS [if CONDITION]");
	if (!resolve_location(session, arguments, &model.locations) &&
	    !(model.locations.is_open_ended && breakpoints_can_wait(session)))
		return false;
	if (!condition && !is_temporary && toggle_off(session, &model.locations))
		return true;
	bp = breakpoint_install(session, &model, arguments, condition);
	if (!bp)
		return false;
	if (!model.locations.count) {
		fprintf(session->out, "%s %" PRIu32 " waits until a process maps a file that has ",
			breakpoint_title(bp), bp->number);
		print_name(session->out, arguments, ".\n");
		return true;
	}
	fprintf(session->out,
		"\nBreakpoint at 0x%08" PRIx32 " set.\n%s %" PRIu32 " at 0x%" PRIx32 ": ",
		model.locations.addresses[0], breakpoint_title(bp), bp->number,
		model.locations.addresses[0]);
	print_location(bp, 0);
	if (model.locations.count > 1)
		fprintf(session->out, ", and %zu more", model.locations.count - 1);
	fputc('\n', session->out);
	return true;
}

COMMAND_VARIANT(set_break, add_breakpoint, false)
COMMAND_VARIANT(set_temporary_break, add_breakpoint, true)

/* Evaluates what to watch. A plain address, such as 0x1000 or &x, stands for what lies there. */
static bool find_watched(struct session *session, const char *text, struct value *value)
{
	struct scope scope = session_scope(session);

	if (!evaluate(&scope, text, value))
		return false;
	if (value->lval == LVAL_NONE &&
	    (*text == '&' || *text == '(' || strchr("0123456789", *text)) &&
	    !apply_unary(&scope, '*', value))
		return false;
	if (value->lval != LVAL_MEMORY && value->lval != LVAL_PHYSICAL)
		return fail(session->err, "%s is not in memory here, so it cannot be watched.",
			    text);
	if (!value->type->size)
		*value = value_in_memory(&type_unsigned, value->address);
	return true;
}

static bool add_watchpoint(struct session *session, char *arguments, enum stoppoint_kind kind)
{
	struct breakpoint model = { .kind = kind, .locations.count = 1 };
	const char *condition = cut_condition(arguments), *text = arguments;
	const struct breakpoint *bp;

	if (strncmp(text, "-l ", 3) == 0 || strncmp(text, "-location ", 10) == 0)
		text = skip_blanks(strchr(text, ' '));
	if (!find_watched(session, text, &model.watched))
		return false;
	model.locations.addresses[0] = model.watched.address;
	bp = breakpoint_install(session, &model, text, condition);
	if (bp)
		fprintf(session->out, "%s %" PRIu32 ": %s\n", breakpoint_title(bp), bp->number,
			text);
	return bp != NULL;
}

COMMAND_VARIANT(watch_writes, add_watchpoint, STOPPOINT_WRITE)
COMMAND_VARIANT(watch_reads, add_watchpoint, STOPPOINT_READ)
COMMAND_VARIANT(watch_accesses, add_watchpoint, STOPPOINT_ACCESS)

static struct breakpoint *breakpoint_numbered(struct session *session, const char *text)
{
	uint32_t number;
	bool is_number = number_parse_index(text, UINT32_MAX, &number);

	for (struct breakpoint *bp = session->breakpoints; bp && is_number; bp = bp->next)
		if (bp->number == number)
			return bp;
	error_set(session->err, "There is no breakpoint number %s.", *text ? text : "given");
	return NULL;
}

enum breakpoint_change { BREAKPOINT_DELETE, BREAKPOINT_ENABLE, BREAKPOINT_DISABLE };

static bool change_breakpoint(struct session *session, struct breakpoint *bp,
			      enum breakpoint_change change)
{
	if (change == BREAKPOINT_DELETE) {
		breakpoint_delete(session, bp);
		return true;
	}
	if (!breakpoint_enable(bp, change == BREAKPOINT_ENABLE, session->err))
		return false;
	bp->is_disabled = change == BREAKPOINT_DISABLE;
	return true;
}

static bool change_breakpoints(struct session *session, char *arguments,
			       enum breakpoint_change change)
{
	const char *numbers = arguments;
	struct words words;

	take_keyword(&numbers, "breakpoints");
	if (!split_words(session, arguments + (numbers - arguments), &words))
		return false;
	for (struct breakpoint *bp = session->breakpoints, *next; bp && !words.count; bp = next) {
		next = bp->next;
		if (!change_breakpoint(session, bp, change))
			return false;
	}
	for (size_t i = 0; i < words.count; i++) {
		struct breakpoint *bp = breakpoint_numbered(session, words.each[i]);

		if (!bp || !change_breakpoint(session, bp, change))
			return false;
	}
	return true;
}

COMMAND_VARIANT(delete_breakpoints, change_breakpoints, BREAKPOINT_DELETE)
COMMAND_VARIANT(enable_breakpoints, change_breakpoints, BREAKPOINT_ENABLE)
COMMAND_VARIANT(disable_breakpoints, change_breakpoints, BREAKPOINT_DISABLE)

static bool clear_location(struct session *session, char *arguments)
{
	struct code_locations locations;
	bool found = false;

	if (!resolve_location(session, arguments, &locations))
		return false;
	for (struct breakpoint *bp = session->breakpoints, *next; bp; bp = next) {
		next = bp->next;
		if (breakpoint_is_at(bp, &locations)) {
			fprintf(session->out, "Deleted breakpoint %" PRIu32 "\n", bp->number);
			breakpoint_delete(session, bp);
			found = true;
		}
	}
	return found || fail(session->err, "There is no breakpoint there.");
}

static bool change_condition(struct session *session, char *arguments)
{
	struct breakpoint *bp = breakpoint_numbered(session, strsep(&arguments, " \t"));

	return bp && breakpoint_set_condition(bp, arguments ? skip_blanks(arguments) : NULL);
}

static bool ignore_hits(struct session *session, char *arguments)
{
	struct breakpoint *bp = breakpoint_numbered(session, strsep(&arguments, " \t"));
	struct scope scope = session_scope(session);

	return bp && evaluate_number(&scope, arguments ? arguments : "", &bp->to_ignore);
}

bool list_breakpoints(struct session *session, char *arguments UNUSED)
{
	FILE *out = session->out;

	if (!session->breakpoints)
		fputs("No breakpoints or watchpoints.\n", out);
	for (const struct breakpoint *bp = session->breakpoints; bp; bp = bp->next) {
		fprintf(out, "%-3" PRIu32 " %s %s", bp->number, breakpoint_title(bp), bp->text);
		if (bp->condition)
			fprintf(out, " if %s", bp->condition);
		fprintf(out, "%s, hit %" PRIu64 " time%s\n", bp->is_disabled ? ", disabled" : "",
			bp->hits, bp->hits == 1 ? "" : "s");
		for (size_t i = 0; i < bp->locations.count; i++) {
			fprintf(out, "    0x%08" PRIx32 " ", bp->locations.addresses[i]);
			if (bp->kind == STOPPOINT_BREAK)
				print_location(bp, i);
			else
				fprintf(out, "(%" PRIu32 " bytes)", bp->watched.type->size);
			fputc('\n', out);
		}
	}
	return true;
}

static bool list_classic(struct session *session, char *arguments UNUSED)
{
	fputs("---[breakpoints]------------------\n", session->out);
	for (uint32_t number = session->last_breakpoint_number; number; number--)
		for (const struct breakpoint *bp = session->breakpoints; bp; bp = bp->next)
			if (bp->number == number && bp->kind == STOPPOINT_BREAK &&
			    bp->locations.count)
				fprintf(session->out, "Breakpoint %" PRIu32 " at 0x%08" PRIx32 "\n",
					number, bp->locations.addresses[0]);
	fputs("---[breakpoints end]--------------\n", session->out);
	return true;
}

const struct command breakpoint_commands[] = {
	{ "break", "b br bre brea hbreak", "PLACE [if EXPR]", "stop there; given again, clear it",
	  set_break, RUN_CONTROL | EXPRESSION },
	{ "tbreak", "tb", "PLACE [if EXPR]", "stop there once", set_temporary_break,
	  RUN_CONTROL | EXPRESSION },
	{ "watch", "wa", "EXPR [if EXPR]", "stop when it changes", watch_writes,
	  RUN_CONTROL | EXPRESSION },
	{ "rwatch", "rw", "EXPR [if EXPR]", "stop when it is read", watch_reads,
	  RUN_CONTROL | EXPRESSION },
	{ "awatch", "aw", "EXPR [if EXPR]", "stop when it is read or written", watch_accesses,
	  RUN_CONTROL | EXPRESSION },
	{ "condition", "cond", "N [EXPR]", "change or drop a condition", change_condition,
	  EXPRESSION },
	{ "ignore", "", "N COUNT", "pass that many hits", ignore_hits, 0 },
	{ "delete", "d del", "[N...]", "delete these, or all", delete_breakpoints, FULL_NAME },
	{ "clear", "", "PLACE", "delete the breakpoints there", clear_location, FULL_NAME },
	{ "disable", "dis", "[N...]", "turn these off, or all", disable_breakpoints, 0 },
	{ "enable", "en", "[N...]", "turn them on again", enable_breakpoints, 0 },
	{ "breaks", "", "", "list the breakpoints, as or1ksim does", list_classic, BARE },
	{ 0 },
};
