/* How a run ends: its final message and its exit status. */
#include <inttypes.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/diagnosis.h"
#include "tools/check/script/script.h"
#include "tools/machine/recording.h"
#include "tools/run/progress.h"
#include "tools/run/run.h"

const char *ending_name(enum ending ending)
{
	static const char *const names[] = {
		[END_NONE] = "none",
		[END_EXIT] = "exit",
		[END_SUSPEND] = "suspend",
		[END_REBOOT_LIMIT] = "reboot-limit",
		[END_REBOOT] = "reboot",
		[END_STUCK] = "stuck",
		[END_PANIC] = "panic",
		[END_CYCLE_LIMIT] = "max-cycles",
		[END_INSTRUCTION_LIMIT] = "max-instructions",
		[END_TIMEOUT] = "timeout",
		[END_SIGNAL] = "signal",
		[END_ERROR] = "error",
		[END_QUIT] = "quit",
		[END_OF_REPLAY] = "end-of-replay",
		[END_SCRIPT] = "script",
	};

	return names[ending];
}

static struct error describe_pc(const struct machine *machine)
{
	uint32_t pc = cpu_pc(machine->cpu);
	const struct symbol *function = image_function_at(machine->setup.image, pc);
	struct error place;

	if (function)
		error_set(&place, "pc 0x%08" PRIx32 " in %.200s", pc, function->name);
	else
		error_set(&place, "pc 0x%08" PRIx32, pc);
	return place;
}

/* Describes the last exception, which often shows where a stuck guest crashed. */
static struct error describe_last_exception(const struct cpu *cpu)
{
	struct exception_report last = cpu_last_exception(cpu);
	struct error eear = { "" };
	struct error text = { "" };

	if (last.set_eear)
		error_set(&eear, ", EEAR 0x%08" PRIx32, cpu_spr(cpu, SPR_EEAR));
	if (last.vector)
		error_set(&text, "; its last exception was 0x%" PRIx32 " (EPCR 0x%08" PRIx32 "%s)",
			  last.vector, cpu_spr(cpu, SPR_EPCR), eear.message);
	return text;
}

static int explain_early_end(struct run *run)
{
	const struct limits *limits = &run->control->limits;
	struct error *text = &run->outcome.explanation;
	struct error place = describe_pc(run->machine);
	int stop = run->control->requests->stop;

	switch (run->outcome.ending) {
	case END_STUCK:
		if (run->stop == CPU_STALLED)
			error_set(text,
				  "the debug unit stalled the processor at %s (DRR 0x%" PRIx32
				  "), and no debugger is there; use --srv or -i",
				  place.message, cpu_spr(run->machine->cpu, SPR_DRR));
		else
			error_set(text, "the guest can make no more progress at %s%s",
				  place.message,
				  describe_last_exception(run->machine->cpu).message);
		return STATUS_STUCK;
	case END_PANIC:
		error_set(text, "the kernel has panicked");
		return STATUS_STUCK;
	case END_CYCLE_LIMIT:
		error_set(text, "reached the limit of %" PRIu64 " cycles at %s", limits->cycles,
			  place.message);
		return STATUS_LIMIT;
	case END_INSTRUCTION_LIMIT:
		error_set(text, "reached the limit of %" PRIu64 " instructions at %s",
			  limits->instructions, place.message);
		return STATUS_LIMIT;
	case END_OF_REPLAY:
		error_set(text, "reached the end of the recorded run at %s", place.message);
		return STATUS_LIMIT;
	case END_TIMEOUT:
		error_set(text, "reached the time limit of %g seconds at %s", limits->seconds,
			  place.message);
		return STATUS_LIMIT;
	default:
		error_set(text, "stopped by signal %d (%s) at %s", stop, strsignal(stop),
			  place.message);
		return STATUS_SIGNAL + stop;
	}
}

/* A process has only eight bits of status, and exit(256) must not look like success. */
static int guest_status(int32_t value)
{
	return value && !(value & 0xff) ? 1 : value & 0xff;
}

static int status_of_ending(struct run *run)
{
	switch (run->outcome.ending) {
	case END_EXIT:
		return guest_status(run->machine->nop_calls.exit_value);
	case END_REBOOT:
		error_set(&run->outcome.explanation,
			  "the guest asked for a reboot, which ends the run");
		return 0;
	case END_REBOOT_LIMIT:
		error_set(&run->outcome.explanation,
			  "the guest has rebooted %" PRIu32
			  " times and asks for it again; --set sim.max_reboots=N allows more",
			  run->machine->reboots.count);
		return STATUS_LIMIT;
	case END_SUSPEND:
	case END_QUIT:
	case END_SCRIPT:
		return 0;
	case END_ERROR:
		return STATUS_ERROR;
	default:
		return explain_early_end(run);
	}
}

/* A finding overrides the status, since a later wrong result, hang or limit likely follows it. */
static int exit_status(struct run *run)
{
	enum ending ending = run->outcome.ending;
	int status = status_of_ending(run);
	finding_set hangs = findings_of_group(FINDINGS_HANG) | FINDING_BIT(FINDING_DEADLOCK);

	if (ending != END_ERROR && ending != END_SIGNAL &&
	    findings_include(&run->monitors->findings, ~hangs | run->monitors->checks))
		return STATUS_FINDING;
	return status;
}

static enum recorded_ending recorded_ending(const struct run *run)
{
	switch (run->outcome.ending) {
	case END_EXIT:
	case END_REBOOT:
	case END_SUSPEND:
		return RECORDED_EXIT;
	case END_SCRIPT:
		return findings_include(&run->monitors->findings, findings_of_group(FINDINGS_TEST))
			       ? RECORDED_STOPPED
			       : RECORDED_SCRIPT_END;
	case END_STUCK:
	case END_PANIC:
		return RECORDED_STUCK;
	default:
		return RECORDED_STOPPED;
	}
}

/* Finishes the machine. If a signal cut an output short, that is the ending, even after an exit. */
static enum ending finish(struct run *run)
{
	const struct output *cut;

	machine_record_ending(run->machine, recorded_ending(run));
	if (!machine_finish(run->machine, &run->outcome.explanation) ||
	    run->outcome.ending == END_ERROR)
		return END_ERROR;
	cut = machine_cut_output(run->machine);
	if (!cut)
		return run->outcome.ending;
	report_warning(&run->machine->setup.config->reporter, "%s is incomplete: %s", cut->name,
		       write_error_text(cut->error));
	return requested_ending(run->control->requests);
}

static enum ending refine_ending(const struct run *run, enum ending ending)
{
	const struct machine *machine = run->machine;

	if (ending == END_EXIT && machine->nop_calls.exit_cause == EXIT_BY_REBOOT_LIMIT)
		return END_REBOOT_LIMIT;
	if (ending == END_EXIT && machine->nop_calls.exit_cause != EXIT_BY_NOP)
		return machine->nop_calls.exit_cause == EXIT_BY_PANIC ? END_PANIC : END_REBOOT;
	if (ending == END_STUCK && run->monitors->diagnosis &&
	    diagnosis_sees_panic(run->monitors->diagnosis))
		return END_PANIC;
	return ending;
}

struct outcome run_predict_outcome(const struct run *run, enum ending ending)
{
	struct run trial = *run;

	trial.outcome.ending = refine_ending(run, ending);
	trial.outcome.status = exit_status(&trial);
	return trial.outcome;
}

static void report_ending(const struct run *run, enum ending ending)
{
	const struct machine *machine = run->machine;
	bool was_cut_short = ending == END_CYCLE_LIMIT || ending == END_INSTRUCTION_LIMIT ||
			     ending == END_TIMEOUT || ending == END_SIGNAL;

	if (run->monitors->diagnosis && (was_cut_short || ending == END_STUCK))
		diagnosis_print_last_moments(run->monitors->diagnosis, was_cut_short);
	if (run->monitors->diagnosis && ending == END_EXIT && machine->nop_calls.exit_value &&
	    !machine->setup.quiet)
		diagnosis_note_open_fault(run->monitors->diagnosis);
	if (ending != END_ERROR && ending != END_SIGNAL && ending != END_QUIT)
		script_finish(run->monitors->script);
}

struct outcome run_end(struct run *run, enum ending ending)
{
	struct outcome *outcome = &run->outcome;

	progress_erase(run->control->progress);
	outcome->ending = refine_ending(run, ending);
	outcome->ending = finish(run);
	outcome->seconds = wall_clock() - run->start;
	report_ending(run, outcome->ending);
	outcome->status = exit_status(run);
	return *outcome;
}
