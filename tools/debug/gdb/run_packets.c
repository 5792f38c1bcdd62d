/*
 * The GDB remote protocol's packets that resume the guest, report its stops and set breakpoints.
 * "In the past" means that reverse execution has gone back to before the newest state.
 */
#include <inttypes.h>
#include <string.h>

#include "cpu/core/debug_unit.h"
#include "cpu/isa/spr.h"
#include "tools/debug/gdb/handlers.h"
#include "tools/machine/probes/os_probes.h"

/* GDB's own signal numbers, whatever the host's are. */
enum signal_number {
	SIGNAL_INT = 2,
	SIGNAL_ILL = 4,
	SIGNAL_FPE = 8,
	SIGNAL_BUS = 10,
	SIGNAL_SEGV = 11,
	SIGNAL_ALRM = 14,
	SIGNAL_TERM = 15,
	SIGNAL_XCPU = 24,
	SIGNAL_USR2 = 31,
};

/* Parses a Z or z packet. Software and hardware breakpoints act alike: neither changes memory. */
static enum answer parse_stoppoint(struct stub *stub, struct request *request,
				   struct stoppoint *point)
{
	static const enum stoppoint_kind kinds[] = { STOPPOINT_BREAK, STOPPOINT_BREAK,
						     STOPPOINT_WRITE, STOPPOINT_READ,
						     STOPPOINT_ACCESS };
	uint32_t type;

	*point = (struct stoppoint){ .owner = stub };
	if (!request_number(request, &type) || type >= ARRAY_LENGTH(kinds))
		return ANSWER_WRITTEN;
	point->kind = kinds[type];
	/* The context tells a hardware breakpoint from a software one at the same place. */
	point->context = (void *)&kinds[type];
	if (!request_text(request, ",") || !request_range(request, &point->address, &point->size) ||
	    !request_is_done(request))
		return ANSWER_ERROR;
	if (point->kind == STOPPOINT_BREAK)
		point->size = 0;
	return point->kind == STOPPOINT_BREAK || point->size ? ANSWER_OK : ANSWER_ERROR;
}

/* The number of one of the stub's stoppoints, equal to `like` unless that is NULL; or 0. */
static int find_point(const struct stub *stub, const struct stoppoint *like)
{
	const struct stoppoint *point;

	for (size_t i = 0; (point = debugger_stoppoint_at(stub->debugger, i)); i++)
		if (point->owner == stub &&
		    (!like || (point->context == like->context && point->address == like->address &&
			       point->size == like->size)))
			return point->number;
	return 0;
}

/* The protocol requires inserting and removing to be harmless when they are repeated. */
enum answer stub_insert_point(struct stub *stub, struct request *request)
{
	struct stoppoint point;
	struct error ignored;
	enum answer answer = parse_stoppoint(stub, request, &point);

	if (answer != ANSWER_OK || find_point(stub, &point))
		return answer;
	return debugger_add_stoppoint(stub->debugger, &point, &ignored) ? ANSWER_OK : ANSWER_ERROR;
}

enum answer stub_remove_point(struct stub *stub, struct request *request)
{
	struct stoppoint point;
	enum answer answer = parse_stoppoint(stub, request, &point);

	if (answer == ANSWER_OK)
		debugger_remove_stoppoint(stub->debugger, find_point(stub, &point));
	return answer;
}

void stub_remove_all_points(struct stub *stub)
{
	for (int number = find_point(stub, NULL); number; number = find_point(stub, NULL))
		debugger_remove_stoppoint(stub->debugger, number);
}

static bool reports_threads(const struct stub *stub)
{
	return stub->is_gdb && stub_has_threads(stub);
}

/* Begins a stop reply to which fields can be added. GDB then takes its thread as the chosen one. */
static void begin_stop_reply(struct stub *stub)
{
	reply_print(&stub->reply, "T%02x", stub->signal);
	if (reports_threads(stub))
		reply_print(&stub->reply, "thread:%" PRIx32 ";", stub_running_thread(stub));
}

enum answer stub_report_signal(struct stub *stub, struct request *request UNUSED)
{
	stub_choose(stub, 0);
	if (reports_threads(stub))
		begin_stop_reply(stub);
	else
		reply_print(&stub->reply, "S%02x", stub->signal);
	return ANSWER_WRITTEN;
}

static uint8_t signal_of_stall(const struct cpu *cpu)
{
	switch (debug_unit_held_vector(cpu)) {
	case VECTOR_INTERRUPT:
		return SIGNAL_INT;
	case VECTOR_ILLEGAL:
		return SIGNAL_ILL;
	case VECTOR_RANGE:
	case VECTOR_FLOATING_POINT:
		return SIGNAL_FPE;
	case VECTOR_BUS_ERROR:
	case VECTOR_ALIGNMENT:
		return SIGNAL_BUS;
	case VECTOR_DATA_PAGE_FAULT:
	case VECTOR_INSN_PAGE_FAULT:
	case VECTOR_DTLB_MISS:
	case VECTOR_ITLB_MISS:
		return SIGNAL_SEGV;
	case VECTOR_TICK:
		return SIGNAL_ALRM;
	case VECTOR_SYSCALL:
		return SIGNAL_USR2;
	default:
		return SIGNAL_TRAP;
	}
}

static void report_watchpoint(struct stub *stub, const struct stop_event *stop)
{
	static const char *const names[] = { [STOPPOINT_WRITE] = "watch",
					     [STOPPOINT_READ] = "rwatch",
					     [STOPPOINT_ACCESS] = "awatch" };
	const struct stoppoint *point = debugger_find_stoppoint(stub->debugger, stop->point);

	/* A watchpoint that was set with `monitor watch` is unknown to the client. */
	if (!point || point->owner != stub) {
		stub_report_signal(stub, NULL);
		return;
	}
	stub->expects_step = stub->is_gdb;
	begin_stop_reply(stub);
	reply_print(&stub->reply, "%s:%" PRIx32 ";", names[point->kind],
		    (uint32_t)max_u64(stop->hit.address, point->address));
}

static void report_history_start(struct stub *stub)
{
	begin_stop_reply(stub);
	reply_print(&stub->reply, "replaylog:begin;");
}

static void report_end(struct stub *stub, const struct stop_event *stop)
{
	bool by_guest = stop->ending == END_EXIT || stop->ending == END_SUSPEND;

	if (by_guest)
		reply_print(&stub->reply, "W%02x", stop->status);
	else
		reply_print(&stub->reply, "X%02x",
			    stop->status == STATUS_LIMIT ? SIGNAL_XCPU : SIGNAL_TERM);
	if (!by_guest || !stub->extended)
		stub->state = STUB_FINISHED;
}

/* A hung guest is reported as interrupted, not as ended, so that the user can inspect it. */
static enum answer report_stop(struct stub *stub, const struct stop_event *stop)
{
	bool stuck = stop->reason == STOP_ENDED && stop->ending == END_STUCK;

	if (stub->is_gdb && stop->message.message[0])
		stub_say_line(stub, stop->message.message);
	stub->at_breakpoint = stop->reason == STOP_BREAKPOINT;
	stub->signal = stuck || stop->reason == STOP_INTERRUPTED ? SIGNAL_INT : SIGNAL_TRAP;
	if (stop->reason == STOP_STALLED)
		stub->signal = signal_of_stall(stub->machine->cpu);
	if (stop->reason == STOP_WATCHPOINT)
		report_watchpoint(stub, stop);
	else if (stop->reason == STOP_HISTORY_START)
		report_history_start(stub);
	else if (stop->reason == STOP_ENDED && !stuck)
		report_end(stub, stop);
	else
		stub_report_signal(stub, NULL);
	return ANSWER_WRITTEN;
}

static void visit_cores(struct stub *stub, void (*visit)(struct stub *stub))
{
	struct cpu *current = stub->machine->cpu;

	for (uint32_t core = 0; core < cpu_core_count(current); core++) {
		stub->machine->cpu = cpu_core(current, core);
		visit(stub);
	}
	stub->machine->cpu = current;
}

/* Makes l.trap stop the guest, as a JTAG probe would; but not in the past, to preserve history. */
static void catch_traps(struct stub *stub)
{
	const struct cpu *cpu = stub->machine->cpu;
	uint32_t dsr = cpu_spr(cpu, SPR_DSR);

	if (debugger_is_in_past(stub->debugger))
		return;
	if (cpu_spr(cpu, SPR_DRR))
		debugger_set_spr(stub->debugger, SPR_DRR, 0);
	if (!stub->owns_dsr && !(dsr & vector_bit(VECTOR_TRAP))) {
		debugger_set_spr(stub->debugger, SPR_DSR, dsr | vector_bit(VECTOR_TRAP));
		stub->link.catches_traps = true;
	}
}

static void run_to_present(struct debugger *debugger)
{
	while (debugger_is_in_past(debugger) && !debugger_must_end(debugger))
		debugger_replay_slice(debugger);
}

static void release_traps(struct stub *stub)
{
	debugger_set_spr(stub->debugger, SPR_DSR,
			 cpu_spr(stub->machine->cpu, SPR_DSR) & ~vector_bit(VECTOR_TRAP));
}

/* Undoes catch_traps, but not in the past: that would discard history and repeat guest output. */
bool stub_release_traps(struct stub *stub)
{
	if (!stub->link.catches_traps || stub->owns_dsr || stub->state == STUB_FINISHED)
		return true;
	if (stub->state == STUB_DETACHED)
		run_to_present(stub->debugger);
	if (debugger_is_in_past(stub->debugger))
		return false;
	visit_cores(stub, release_traps);
	return true;
}

/* A range that is not empty asks for steps until the PC leaves it. */
struct resume_action {
	bool backwards, steps;
	struct range range;
	uint32_t thread; /* that is to step, or 0 for the running one */
	bool is_alone;	 /* the client believes that the other threads stay where they are */
};

static bool has_stack_pointer(void *wanted, const struct machine *machine)
{
	return cpu_gpr(machine->cpu, STACK_POINTER) == *(const uint32_t *)wanted;
}

/* The first step of a thread that does not run is to be resumed. */
static struct stop_event run_until_resumed(struct stub *stub, struct frame_registers *saved)
{
	const struct resume_request request = { .addresses = &saved->pc,
						.address_count = saved->known != 0,
						.arrived = has_stack_pointer,
						.context = &saved->gpr[STACK_POINTER] };

	return debugger_resume(stub->debugger, &request);
}

static struct stop_event perform(struct stub *stub, const struct resume_action *action)
{
	const struct resume_request request = {
		action->backwards, .instructions = action->steps,
		.unsearched_until = action->steps ? 0 : stub->unsearched_until
	};
	struct frame saved;
	bool is_waiting = action->steps && stub_saved_frame(stub, action->thread, &saved);

	if (action->backwards)
		return debugger_resume(stub->debugger, &request);
	visit_cores(stub, catch_traps);
	if (is_waiting)
		return run_until_resumed(stub, &saved.registers);
	/* If the step entered a handler, GDB would see the same breakpoint again on return. */
	if (range_size(action->range) || (action->steps && stub->is_gdb && stub->at_breakpoint))
		return step_past_handlers(stub->debugger, action->range);
	return debugger_resume(stub->debugger, &request);
}

/*
 * A step stays in its thread until r1 leaves the stack, although the scheduler has by then chosen
 * another. One of a thread alone always does: GDB steps over a breakpoint in that way, and fails if
 * another thread then stops.
 */
static struct stop_event perform_in_thread(struct stub *stub, const struct resume_action *action)
{
	enum { SAME_STACK_BYTES = 256 };
	const struct cpu *cpu = stub->machine->cpu;
	uint32_t thread = stub_running_thread(stub), sp = cpu_gpr(cpu, STACK_POINTER);
	struct stop_event stop = perform(stub, action);
	bool stays = cpu == stub->machine->cpu &&
		     (action->is_alone ||
		      cpu_gpr(cpu, STACK_POINTER) - sp + SAME_STACK_BYTES <= 2 * SAME_STACK_BYTES);

	stub->stepped_thread =
		action->steps && stays && (!action->thread || action->thread == thread) ? thread
											: 0;
	return stop;
}

/*
 * GDB lifts a breakpoint to step back off it, and believes that the other cores stay where they
 * are. The stops that they pass meanwhile are left for the search that follows.
 */
static bool steps_back_off_breakpoint(const struct stub *stub, const struct resume_action *action)
{
	const struct stoppoint *point;

	if (!action->backwards || !action->steps || !stub->at_breakpoint ||
	    cpu_core_count(stub->core) == 1)
		return false;
	for (size_t i = 0; (point = debugger_stoppoint_at(stub->debugger, i)); i++)
		if (point->owner == stub && point->kind == STOPPOINT_BREAK &&
		    point->address == cpu_pc(stub->core))
			return false;
	return stub->is_gdb;
}

/*
 * GDB believes that an OpenRISC watchpoint stops before the access, and steps once before it looks
 * at the value. The access has been made already, so that step goes nowhere.
 */
static enum answer resume(struct stub *stub, const struct resume_action *action)
{
	const uint64_t start = cpu_instructions(stub->core);
	struct stop_event stop = { .reason = STOP_ARRIVED };
	bool steps_off, is_alone;

	stub->skipped_step = stub->expects_step && action->steps;
	stub->expects_step = stub->moved_pc = false;
	/* A step backwards names no thread, and is of the chosen one. */
	stub_choose(stub, action->backwards ? stub->chosen_thread : action->thread);
	if (stub->core != stub->machine->cpu)
		stub->stepped_thread = 0;
	stub->core = stub->machine->cpu;
	stub_choose(stub, 0);
	steps_off = steps_back_off_breakpoint(stub, action);
	is_alone = action->is_alone && action->thread == stub_running_thread(stub);
	debugger_heed_only(stub->debugger, steps_off || is_alone ? stub->core : NULL);
	if (!stub->skipped_step)
		stop = perform_in_thread(stub, action);
	debugger_heed_only(stub->debugger, NULL);
	stub->unsearched_until = steps_off && stop.reason == STOP_ARRIVED ? start : 0;
	stub->core = stub->machine->cpu;
	return report_stop(stub, &stop);
}

static enum answer resume_at(struct stub *stub, struct request *request, bool steps)
{
	uint32_t pc = cpu_pc(stub->machine->cpu);

	if (!request_is_done(request) &&
	    !(request_number(request, &pc) && request_is_done(request)))
		return ANSWER_ERROR;
	if (pc != cpu_pc(stub->machine->cpu))
		debugger_set_pc(stub->debugger, pc);
	return resume(stub, &(struct resume_action){ .steps = steps });
}

enum answer stub_continue_at(struct stub *stub, struct request *request)
{
	return resume_at(stub, request, false);
}

enum answer stub_step_at(struct stub *stub, struct request *request)
{
	return resume_at(stub, request, true);
}

/* Skips the packet's signal number, since a bare processor has no signals. */
static bool skip_signal(struct request *request)
{
	uint32_t signal;

	return request_number(request, &signal) &&
	       (request_is_done(request) || request_text(request, ";"));
}

enum answer stub_continue_with_signal(struct stub *stub, struct request *request)
{
	return skip_signal(request) ? stub_continue_at(stub, request) : ANSWER_ERROR;
}

enum answer stub_step_with_signal(struct stub *stub, struct request *request)
{
	return skip_signal(request) ? stub_step_at(stub, request) : ANSWER_ERROR;
}

/* vCont. The guest schedules its own threads, so only the first action applies. */
enum answer stub_resume_threads(struct stub *stub, struct request *request)
{
	struct resume_action action = { .steps = true };
	uint32_t signal, start = 0, end = 0;
	bool good = true;

	if (request_text(request, "r")) {
		good = request_range(request, &start, &end);
		action.range = (struct range){ start, end };
	} else if (request_text(request, "S")) {
		good = request_number(request, &signal);
	} else if (!request_text(request, "s")) {
		action.steps = false;
		good = request_text(request, "c") ||
		       (request_text(request, "C") && request_number(request, &signal));
	}
	if (good && request_text(request, ":")) {
		if (!request_thread(request, &action.thread) || !stub_has_threads(stub))
			action.thread = 0;
		action.is_alone = request_is_done(request);
	} else if (!good || !(request_is_done(request) || request_text(request, ";"))) {
		return ANSWER_ERROR;
	}
	return resume(stub, &action);
}

enum answer stub_continue_backwards(struct stub *stub, struct request *request UNUSED)
{
	return resume(stub, &(struct resume_action){ .backwards = true });
}

enum answer stub_step_backwards(struct stub *stub, struct request *request UNUSED)
{
	return resume(stub, &(struct resume_action){ .backwards = true, .steps = true });
}

static void restart_core(struct stub *stub)
{
	const struct cpu_config *processor = &stub->machine->processor;

	debugger_set_spr(stub->debugger, SPR_SR, cpu_reset_sr(processor));
	debugger_set_pc(stub->debugger, cpu_reset_vector(processor));
	if (cpu_is_asleep(stub->machine->cpu))
		debugger_set_spr(stub->debugger, SPR_PMR, 0);
}

/*
 * Resets the machine; but only SR and the PC if the client has written memory, since a full reset
 * would put the first program back over one that the client has loaded.
 */
enum answer stub_restart(struct stub *stub, struct request *request UNUSED)
{
	struct error ignored;

	if (stub->wrote_memory || !debugger_reset(stub->debugger, &ignored))
		visit_cores(stub, restart_core);
	stub->core = cpu_core(stub->core, 0);
	stub->signal = SIGNAL_TRAP;
	stub->stepped_thread = 0;
	stub_choose(stub, 0);
	stub->expects_step = stub->skipped_step = stub->at_breakpoint =
		stub->suspended_jump.pending = false;
	return ANSWER_NONE;
}

enum answer stub_run_again(struct stub *stub, struct request *request)
{
	stub_restart(stub, request);
	return stub_report_signal(stub, request);
}
