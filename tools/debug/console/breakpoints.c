#include "tools/debug/console/breakpoints.h"

#include <stdlib.h>

static size_t location_at_pc(const struct breakpoint *bp)
{
	size_t index = 0;

	while (index < bp->locations.count &&
	       bp->locations.addresses[index] != cpu_pc(bp->session->machine->cpu))
		index++;
	return index;
}

struct source_position breakpoint_position(const struct breakpoint *bp)
{
	size_t index = location_at_pc(bp);

	if (bp->kind != STOPPOINT_BREAK || index == bp->locations.count ||
	    bp->locations.positions[index].inline_depth == UINT32_MAX)
		return default_source_position(bp->session->machine);
	return bp->locations.positions[index];
}

bool breakpoint_test(const struct breakpoint *bp, bool *holds, struct error *err)
{
	struct session *session = bp->session;
	struct frame frame;
	const struct scope scope = {
		.machine = session->machine, .frame = &frame, .store = &session->values, .err = err
	};

	*holds = true;
	if (!bp->condition)
		return true;
	inspect_backtrace(session->machine, &frame, 1);
	frame.inline_depth =
		(uint32_t)min_u64(frame.inline_depth, breakpoint_position(bp).inline_depth);
	return evaluate_truth(&scope, bp->condition, holds);
}

/* Whether a store to a watched bit field's bytes has left the field itself unchanged. */
static bool misses_bit_field(const struct breakpoint *bp, const struct machine *machine)
{
	const struct value *field = &bp->watched;
	struct watch_hit hit = cpu_watch_hit(machine->cpu);
	uint32_t width = hit.access / ACCESS_8 * 8, first = (hit.address - field->address) * 8;

	if (bp->kind != STOPPOINT_WRITE || !field->bits || field->lval != LVAL_MEMORY ||
	    inspect_device_at(machine, field->address))
		return false;
	for (uint32_t i = 0; i < width; i++)
		if (first + i - field->first_bit < field->bits &&
		    (hit.before ^ hit.after) >> (width - 1 - i) & 1)
			return false;
	return true;
}

static bool should_stop(void *bp, const struct machine *machine)
{
	struct error ignored;
	bool holds;

	if (misses_bit_field(bp, machine))
		return false;
	return !breakpoint_test(bp, &holds, &ignored) || holds;
}

struct breakpoint *breakpoint_of_stoppoint(const struct session *session, int point)
{
	const struct stoppoint *found = debugger_find_stoppoint(session->debugger, point);

	return found && found->owner == session ? found->context : NULL;
}

struct breakpoint *breakpoint_at_pc(const struct session *session)
{
	for (struct breakpoint *bp = session->breakpoints; bp; bp = bp->next)
		if (bp->kind == STOPPOINT_BREAK && !bp->is_disabled &&
		    location_at_pc(bp) < bp->locations.count && should_stop(bp, session->machine))
			return bp;
	return NULL;
}

bool breakpoint_enable(const struct breakpoint *bp, bool armed, struct error *err)
{
	for (size_t i = 0; i < bp->locations.count; i++)
		if (!debugger_enable_stoppoint(bp->session->debugger, bp->points[i], armed, err))
			return false;
	return true;
}

void breakpoints_suspend(struct session *session, bool suspended)
{
	struct error ignored;

	for (struct breakpoint *bp = session->breakpoints; bp; bp = bp->next)
		breakpoint_enable(bp, !suspended && !bp->is_disabled, &ignored);
}

void breakpoint_delete(struct session *session, struct breakpoint *bp)
{
	for (struct breakpoint **link = &session->breakpoints; *link; link = &(*link)->next)
		if (*link == bp) {
			*link = bp->next;
			break;
		}
	for (size_t i = 0; i < bp->locations.count; i++)
		if (bp->points[i])
			debugger_remove_stoppoint(session->debugger, bp->points[i]);
	free(bp->text);
	free(bp->condition);
	free(bp);
}

/* A condition's names must be known at one of the breakpoint's addresses at least. */
static bool check_condition(const struct breakpoint *bp, const char *condition)
{
	struct scope scope = session_scope(bp->session);
	struct frame frame = *scope.frame;
	bool ignored;

	scope.frame = &frame;
	scope.debugger = NULL;
	scope.types_only = true;
	for (size_t i = 0; i < bp->locations.count; i++) {
		if (bp->kind == STOPPOINT_BREAK) {
			frame.registers.pc = frame.site = bp->locations.addresses[i];
			frame.inline_depth = bp->locations.positions[i].inline_depth;
		}
		if (evaluate_truth(&scope, condition, &ignored))
			return true;
	}
	return false;
}

bool breakpoint_set_condition(struct breakpoint *bp, const char *condition)
{
	char *copy = NULL;

	if (condition) {
		if (!check_condition(bp, condition))
			return false;
		copy = strdup(condition);
		if (!copy)
			return fail_no_memory(bp->session->err);
	}
	free(bp->condition);
	bp->condition = copy;
	return true;
}

static bool add_points(struct breakpoint *bp)
{
	struct stoppoint point = { .kind = bp->kind,
				   .only_changes = bp->kind == STOPPOINT_WRITE,
				   .condition = should_stop,
				   .context = bp,
				   .owner = bp->session };

	if (bp->kind != STOPPOINT_BREAK) {
		const struct value *value = &bp->watched;

		point.size = value->bits && value->lval == LVAL_MEMORY
				     ? (value->first_bit + value->bits + 7) / 8
				     : value->type->size;
		point.only_changes &= !inspect_device_at(bp->session->machine, value->address);
	}
	for (size_t i = 0; i < bp->locations.count; i++) {
		point.address = bp->locations.addresses[i];
		bp->points[i] =
			debugger_add_stoppoint(bp->session->debugger, &point, bp->session->err);
		if (!bp->points[i])
			return false;
	}
	return true;
}

struct breakpoint *breakpoint_install(struct session *session, const struct breakpoint *model,
				      const char *text, const char *condition)
{
	struct breakpoint *bp = malloc(sizeof(*bp)), **link = &session->breakpoints;

	if (!bp) {
		error_set(session->err, "out of memory");
		return NULL;
	}
	*bp = *model;
	bp->session = session;
	bp->text = strdup(text);
	if (!(bp->text || fail_no_memory(session->err)) ||
	    !breakpoint_set_condition(bp, condition) || !add_points(bp)) {
		breakpoint_delete(session, bp);
		return NULL;
	}
	while (*link)
		link = &(*link)->next;
	*link = bp;
	bp->number = ++session->last_breakpoint_number;
	return bp;
}

const char *breakpoint_title(const struct breakpoint *bp)
{
	static const char *const titles[] = { "Breakpoint", "Watchpoint", "Read watchpoint",
					      "Access watchpoint" };

	return bp->is_temporary ? "Temporary breakpoint" : titles[bp->kind];
}
