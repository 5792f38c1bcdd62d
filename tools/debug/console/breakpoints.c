#include "tools/debug/console/breakpoints.h"

#include <stdlib.h>

#include "tools/machine/probes/os_probes.h"

static size_t location_at_pc(const struct breakpoint *bp)
{
	size_t index = 0;

	while (index < bp->locations.count &&
	       !location_is_at_pc(bp->session->machine, &bp->locations, index))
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

static bool should_stop(void *self, const struct machine *machine)
{
	const struct breakpoint *bp = self;
	struct error ignored;
	bool holds;

	if (bp->kind == STOPPOINT_BREAK ? location_at_pc(bp) == bp->locations.count
					: misses_bit_field(bp, machine))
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
		    should_stop(bp, session->machine))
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
	if (session->mapping_point)
		debugger_enable_stoppoint(session->debugger, session->mapping_point, !suspended,
					  &ignored);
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
	intern_clear(&bp->searched);
	free(bp->text);
	free(bp->condition);
	free(bp);
	if (!session->breakpoints && session->mapping_point) {
		debugger_remove_stoppoint(session->debugger, session->mapping_point);
		session->mapping_point = 0;
	}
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
			frame.registers.pc = bp->locations.addresses[i];
			frame.placed =
				bp->locations.holders[i].image
					? bp->locations.holders[i]
					: inspect_image_at(scope.machine, frame.registers.pc);
			frame.site = frame.registers.pc - frame.placed.bias;
			frame.inline_depth = bp->locations.positions[i].inline_depth;
		}
		if (evaluate_truth(&scope, condition, &ignored))
			return true;
	}
	return !bp->locations.count;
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

/* Gives a stoppoint to each place from `first` on. */
static bool add_points(struct breakpoint *bp, size_t first)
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
	for (size_t i = first; i < bp->locations.count; i++) {
		point.address = bp->locations.addresses[i];
		bp->points[i] =
			debugger_add_stoppoint(bp->session->debugger, &point, bp->session->err);
		if (!bp->points[i])
			return false;
	}
	return true;
}

/*
 * Nothing in a new mapping can run before it has faulted, so Linux's fault handler is where new
 * files are found.
 */
static const struct symbol *fault_handler(struct session *session)
{
	const struct os *os =
		session->machine->guest_files->sysroot ? machine_os(session->machine) : NULL;

	return os && os->type->list_mappings ? image_symbol_named(session->image, "do_page_fault")
					     : NULL;
}

bool breakpoints_can_wait(struct session *session)
{
	return fault_handler(session) != NULL;
}

struct search_key {
	uint32_t program, bias;
};

/* Gives the next file of the current process in which the breakpoint has not been sought. */
static bool next_unsearched(const struct breakpoint *bp, struct image_cursor *cursor,
			    struct placed_image *placed, struct search_key *key)
{
	while (bp->locations.is_open_ended &&
	       inspect_next_image(bp->session->machine, false, cursor, placed)) {
		*key = (struct search_key){ placed->program->number, placed->bias };
		if (placed->program->source != PROGRAM_LOADED &&
		    intern_find(&bp->searched, key, sizeof(*key)) == INTERN_FAILED)
			return true;
	}
	return false;
}

static bool has_new_file(void *self, const struct machine *machine UNUSED)
{
	const struct session *session = self;
	struct placed_image placed;
	struct search_key key;

	for (const struct breakpoint *bp = session->breakpoints; bp; bp = bp->next)
		if (next_unsearched(bp, &(struct image_cursor){ 0 }, &placed, &key))
			return true;
	return false;
}

static bool watch_mappings(const struct breakpoint *bp)
{
	struct session *session = bp->session;
	const struct symbol *handler = fault_handler(session);
	struct stoppoint point = { .condition = has_new_file, .context = session };

	if (!handler || !bp->locations.is_open_ended || session->mapping_point)
		return true;
	point.address = handler->address;
	session->mapping_point = debugger_add_stoppoint(session->debugger, &point, session->err);
	return session->mapping_point != 0;
}

bool breakpoints_extend(struct session *session)
{
	for (struct breakpoint *bp = session->breakpoints; bp; bp = bp->next) {
		size_t known = bp->locations.count;
		struct placed_image placed;
		struct search_key key;

		for (struct image_cursor cursor = { 0 };
		     next_unsearched(bp, &cursor, &placed, &key);) {
			if (intern(&bp->searched, &key, sizeof(key)) == INTERN_FAILED)
				return fail_no_memory(session->err);
			locate_in_image(bp->text, placed, &bp->locations);
		}
		if (!add_points(bp, known) ||
		    (bp->is_disabled && !breakpoint_enable(bp, false, session->err)))
			return false;
	}
	return true;
}

bool breakpoint_is_at(const struct breakpoint *bp, const struct code_locations *locations)
{
	return bp->kind == STOPPOINT_BREAK && bp->locations.count && locations->count &&
	       bp->locations.addresses[0] == locations->addresses[0] &&
	       bp->locations.holders[0].image == locations->holders[0].image;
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
	    !breakpoint_set_condition(bp, condition) || !add_points(bp, 0) || !watch_mappings(bp)) {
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
