#include "tools/debug/console/traps.h"

#include <stdlib.h>

static size_t place_at_pc(const struct trap *trap)
{
	size_t index = 0;

	while (index < trap->places.count &&
	       trap->places.addresses[index] != cpu_pc(trap->session->machine->cpu))
		index++;
	return index;
}

struct viewpoint trap_viewpoint(const struct trap *trap)
{
	size_t index = place_at_pc(trap);

	if (trap->kind != POINT_BREAK || index == trap->places.count ||
	    trap->places.viewpoints[index].inline_depth == UINT32_MAX)
		return natural_viewpoint(trap->session->machine);
	return trap->places.viewpoints[index];
}

bool trap_test(const struct trap *trap, bool *holds, struct error *err)
{
	struct session *session = trap->session;
	struct frame frame;
	const struct scope scope = {
		.machine = session->machine, .frame = &frame, .store = &session->values, .err = err
	};

	*holds = true;
	if (!trap->condition)
		return true;
	inspect_backtrace(session->machine, &frame, 1);
	frame.inline_depth =
		(uint32_t)min_u64(frame.inline_depth, trap_viewpoint(trap).inline_depth);
	return evaluate_truth(&scope, trap->condition, holds);
}

/* A store to a bit field's bytes may have been meant for its neighbours. */
static bool spares_bit_field(const struct trap *trap, const struct machine *machine)
{
	const struct value *field = &trap->watched;
	struct watch_hit hit = cpu_watch_hit(machine->cpu);
	uint32_t width = hit.access / ACCESS_8 * 8, first = (hit.address - field->address) * 8;

	if (trap->kind != POINT_WRITE || !field->bits || field->home != HOME_MEMORY ||
	    inspect_device_at(machine, field->address))
		return false;
	for (uint32_t i = 0; i < width; i++)
		if (first + i - field->first_bit < field->bits &&
		    (hit.before ^ hit.after) >> (width - 1 - i) & 1)
			return false;
	return true;
}

static bool should_stop(void *trap, const struct machine *machine)
{
	struct error ignored;
	bool holds;

	if (spares_bit_field(trap, machine))
		return false;
	return !trap_test(trap, &holds, &ignored) || holds;
}

struct trap *trap_of_point(const struct session *session, int point)
{
	const struct point *found = debugger_find_point(session->debugger, point);

	return found && found->owner == session ? found->context : NULL;
}

struct trap *trap_at_pc(const struct session *session)
{
	for (struct trap *trap = session->traps; trap; trap = trap->next)
		if (trap->kind == POINT_BREAK && !trap->is_disabled &&
		    place_at_pc(trap) < trap->places.count && should_stop(trap, session->machine))
			return trap;
	return NULL;
}

bool trap_arm(const struct trap *trap, bool armed, struct error *err)
{
	for (size_t i = 0; i < trap->places.count; i++)
		if (!debugger_enable_point(trap->session->debugger, trap->points[i], armed, err))
			return false;
	return true;
}

void traps_suspend(struct session *session, bool suspended)
{
	struct error ignored;

	for (struct trap *trap = session->traps; trap; trap = trap->next)
		trap_arm(trap, !suspended && !trap->is_disabled, &ignored);
}

void trap_delete(struct session *session, struct trap *trap)
{
	for (struct trap **link = &session->traps; *link; link = &(*link)->next)
		if (*link == trap) {
			*link = trap->next;
			break;
		}
	for (size_t i = 0; i < trap->places.count; i++)
		if (trap->points[i])
			debugger_remove_point(session->debugger, trap->points[i]);
	free(trap->text);
	free(trap->condition);
	free(trap);
}

/* The names must be known at one of the trap's places at least. */
static bool check_condition(const struct trap *trap, const char *condition)
{
	struct scope scope = session_scope(trap->session);
	struct frame frame = *scope.frame;
	bool ignored;

	scope.frame = &frame;
	scope.debugger = NULL;
	scope.types_only = true;
	for (size_t i = 0; i < trap->places.count; i++) {
		if (trap->kind == POINT_BREAK) {
			frame.registers.pc = frame.site = trap->places.addresses[i];
			frame.inline_depth = trap->places.viewpoints[i].inline_depth;
		}
		if (evaluate_truth(&scope, condition, &ignored))
			return true;
	}
	return false;
}

bool trap_set_condition(struct trap *trap, const char *condition)
{
	char *copy = NULL;

	if (condition) {
		if (!check_condition(trap, condition))
			return false;
		copy = strdup(condition);
		if (!copy)
			return fail_no_memory(trap->session->err);
	}
	free(trap->condition);
	trap->condition = copy;
	return true;
}

static bool add_points(struct trap *trap)
{
	struct point point = { .kind = trap->kind,
			       .only_changes = trap->kind == POINT_WRITE,
			       .condition = should_stop,
			       .context = trap,
			       .owner = trap->session,
			       .unlisted = true };

	if (trap->kind != POINT_BREAK) {
		const struct value *value = &trap->watched;

		point.size = value->bits && value->home == HOME_MEMORY
				     ? (value->first_bit + value->bits + 7) / 8
				     : value->type->size;
		point.only_changes &= !inspect_device_at(trap->session->machine, value->address);
	}
	for (size_t i = 0; i < trap->places.count; i++) {
		point.address = trap->places.addresses[i];
		trap->points[i] =
			debugger_add_point(trap->session->debugger, &point, trap->session->err);
		if (!trap->points[i])
			return false;
	}
	return true;
}

struct trap *trap_install(struct session *session, const struct trap *model, const char *text,
			  const char *condition)
{
	struct trap *trap = malloc(sizeof(*trap)), **link = &session->traps;

	if (!trap) {
		error_set(session->err, "out of memory");
		return NULL;
	}
	*trap = *model;
	trap->session = session;
	trap->text = strdup(text);
	if (!(trap->text || fail_no_memory(session->err)) || !trap_set_condition(trap, condition) ||
	    !add_points(trap)) {
		trap_delete(session, trap);
		return NULL;
	}
	while (*link)
		link = &(*link)->next;
	*link = trap;
	trap->number = ++session->last_trap_number;
	return trap;
}

const char *trap_title(const struct trap *trap)
{
	static const char *const titles[] = { "Breakpoint", "Watchpoint", "Read watchpoint",
					      "Access watchpoint" };

	return trap->is_temporary ? "Temporary breakpoint" : titles[trap->kind];
}
