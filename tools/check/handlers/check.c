/*
 * Decides which returns from exceptions are to be compared. A "diversion" is an l.rfe that sends
 * ordinary code somewhere other than where it was interrupted: to a new task, a new program or a
 * signal's handler. The last may change the registers that were saved, on purpose, and cannot be
 * told from the others. So no exception that was open at a diversion is compared.
 */
#include "tools/check/handlers/check.h"

#include "cpu/isa/spr.h"
#include "tools/check/handlers/interruptions.h"
#include "tools/machine/machine.h"

/* An r1 that comes back wrong by less than this is a mistake, and not another task's. */
enum { LARGEST_FRAME_ERROR = 256 };

/* Code that ends is never resumed. At this many interruptions, all are forgotten. */
enum { MAX_INTERRUPTIONS = 1 << 12 };

struct code_position {
	uint32_t pc, sp;
};

struct core_returns {
	struct code_position latest; /* of the last exception */
	uint64_t unproven_until; /* the first instruction after an l.rfe that was not compared */
};

struct handler_checks {
	struct machine *machine;
	struct cpu_observer observer;
	struct interruptions interruptions;
	struct intern_table services; /* the PCs of instructions that have asked for one */
	uint64_t diversions;
	struct core_returns cores[MAX_CORES];
	bool compares_registers;
	struct register_check registers;
	struct race_check *races; /* or NULL */
	bool out_of_memory;
};

static struct core_returns *this_core(struct handler_checks *checks)
{
	return &checks->cores[cpu_core_number(checks->machine->cpu)];
}

/* Any other exception is a request for a service, such as a system call or an emulation. */
static bool must_be_transparent(enum vector vector)
{
	return vector_is_interrupt(vector) || vector == VECTOR_DTLB_MISS ||
	       vector == VECTOR_ITLB_MISS || vector == VECTOR_DATA_PAGE_FAULT ||
	       vector == VECTOR_INSN_PAGE_FAULT;
}

static void read_state(struct register_state *state, const struct cpu *cpu, uint32_t pc,
		       uint32_t sr)
{
	state->pc = pc;
	state->sr = sr;
	memcpy(state->gpr, cpu_gprs(cpu), sizeof(state->gpr));
	state->mac = (uint64_t)cpu_spr(cpu, SPR_MACHI) << 32 | cpu_spr(cpu, SPR_MACLO);
}

static void forget(struct handler_checks *checks)
{
	interruptions_clear(&checks->interruptions);
	checks->diversions++;
	this_core(checks)->unproven_until = 0;
	registers_suspend(&checks->registers, &(struct lost_mac){ 0 });
}

/*
 * A service ends after its instruction, or at it if it is restarted. It may end there more than
 * once, as fork does, and so these addresses are kept for good.
 */
static void note_service(struct handler_checks *checks, uint32_t pc)
{
	checks->out_of_memory |= intern(&checks->services, &pc, sizeof(pc)) == INTERN_FAILED;
}

static bool is_service_return(const struct handler_checks *checks, uint32_t pc)
{
	const uint32_t before = pc - 4;

	return intern_find(&checks->services, &before, sizeof(before)) != INTERN_FAILED ||
	       intern_find(&checks->services, &pc, sizeof(pc)) != INTERN_FAILED;
}

static void see_exception(struct handler_checks *checks, const struct cpu_event *event)
{
	const struct cpu *cpu = checks->machine->cpu;
	enum vector vector = event->exception.entry->vector;
	const struct code_position at = { event->exception.epcr,
					  event->exception.gpr[STACK_POINTER] };
	struct interruption *interruption;

	if (!must_be_transparent(vector))
		note_service(checks, event->exception.entry->pc);
	if (!must_be_transparent(vector) && vector != VECTOR_SYSCALL)
		return;
	if (checks->interruptions.count == MAX_INTERRUPTIONS)
		forget(checks);
	interruption = interruptions_open(&checks->interruptions, at.pc, at.sp);
	if (!interruption) {
		checks->out_of_memory = true;
		return;
	}
	read_state(&interruption->state, cpu, at.pc, cpu_spr(cpu, SPR_SR));
	interruption->vector = vector;
	interruption->diversions = checks->diversions;
	interruption->is_unproven = cpu_core_instructions(cpu) <= this_core(checks)->unproven_until;
	this_core(checks)->latest = at;
	registers_suspend(&checks->registers, &interruption->mac);
	if (checks->races)
		races_suspend(checks->races, &interruption->races, vector);
}

static bool is_comparable(const struct handler_checks *checks,
			  const struct interruption *interruption)
{
	return must_be_transparent(interruption->vector) && !interruption->is_ambiguous &&
	       !interruption->is_unproven && interruption->diversions == checks->diversions;
}

/* The last exception, if this return is like it in everything but a slightly different r1. */
static struct interruption *find_with_wrong_sp(struct handler_checks *checks,
					       const struct register_state *now)
{
	struct interruption *latest;

	if (now->pc != this_core(checks)->latest.pc ||
	    now->gpr[STACK_POINTER] - this_core(checks)->latest.sp + LARGEST_FRAME_ERROR >
		    2 * LARGEST_FRAME_ERROR)
		return NULL;
	latest = interruptions_find(&checks->interruptions, this_core(checks)->latest.pc,
				    this_core(checks)->latest.sp);
	return latest && is_comparable(checks, latest) &&
			       registers_changed(&latest->state, now) == 1U << STACK_POINTER
		       ? latest
		       : NULL;
}

/* Kernels also use l.rfe to turn the MMU on, on their way into a handler. */
static bool stays_in_handler(uint32_t sr)
{
	return (sr & (SR_SM | SR_TEE | SR_IEE)) == SR_SM;
}

/*
 * A handler that masks interrupts on its way back has a contract with the code that it wakes, as
 * Linux's has for a core that waits to be started.
 */
static bool only_wakes(const struct interruption *interruption, const struct register_state *now)
{
	return stays_in_handler(now->sr) && !stays_in_handler(interruption->state.sr) &&
	       interruption->state.sr & SR_SM;
}

static void resume(struct handler_checks *checks, struct interruption *interruption,
		   const struct register_state *now, uint32_t rfe)
{
	uint32_t changed = registers_changed(&interruption->state, now);

	interruption->mac.is_lost &= is_comparable(checks, interruption);
	registers_resume(&checks->registers, &interruption->mac);
	if (is_comparable(checks, interruption)) {
		bool differs = changed || now->sr != interruption->state.sr ||
			       now->mac != interruption->state.mac;

		this_core(checks)->unproven_until = 0;
		if (differs && checks->compares_registers && !is_service_return(checks, now->pc) &&
		    !only_wakes(interruption, now))
			registers_compare(&checks->registers,
					  &(struct clobber){ interruption->vector, rfe,
							     interruption->state, *now, 0 });
	}
	if (checks->races && interruption->is_ambiguous)
		races_start_anew(checks->races);
	else if (checks->races)
		races_resume(checks->races, &interruption->races, changed);
	interruptions_close(&checks->interruptions, interruption);
}

static void see_return(struct handler_checks *checks, uint32_t rfe)
{
	const struct cpu *cpu = checks->machine->cpu;
	struct interruption *interruption;
	struct register_state now;

	read_state(&now, cpu, cpu_spr(cpu, SPR_EPCR), cpu_spr(cpu, SPR_ESR));
	interruption = interruptions_find(&checks->interruptions, now.pc, now.gpr[STACK_POINTER]);
	if (!interruption)
		interruption = find_with_wrong_sp(checks, &now);
	this_core(checks)->unproven_until = cpu_core_instructions(cpu) + 1;
	if (interruption) {
		resume(checks, interruption, &now, rfe);
	} else if (!stays_in_handler(now.sr)) {
		checks->diversions += !is_service_return(checks, now.pc);
		if (checks->races)
			races_start_anew(checks->races);
	}
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct handler_checks *checks = self;

	if (event->kind == CPU_EVENT_STATE_REPLACED)
		forget(checks);
	else if (checks->machine->replaying || checks->out_of_memory)
		return;
	else if (event->kind == CPU_EVENT_EXCEPTION)
		see_exception(checks, event);
	else
		see_return(checks, cpu_spr(checks->machine->cpu, SPR_PPC));
}

struct handler_checks *handler_checks_create(struct findings *findings, struct checker *checker,
					     finding_set wanted, struct error *err)
{
	struct handler_checks *checks = calloc_or_fail(sizeof(*checks), err);

	if (!checks)
		return NULL;
	if (wanted & FINDING_BIT(FINDING_DATA_RACE)) {
		checks->races = races_create(findings, checker, err);
		if (!checks->races) {
			free(checks);
			return NULL;
		}
	}
	checks->machine = findings->machine;
	checks->compares_registers = wanted & FINDING_BIT(FINDING_REGISTER_CLOBBERED);
	registers_start(&checks->registers, findings);
	checks->observer =
		(struct cpu_observer){ on_event, checks,
				       .events = CPU_EVENT_EXCEPTION | CPU_EVENT_EXCEPTION_RETURN |
						 CPU_EVENT_STATE_REPLACED };
	cpu_observe(checks->machine->cpu, &checks->observer);
	return checks;
}

void handler_checks_destroy(struct handler_checks *checks)
{
	if (!checks)
		return;
	cpu_unobserve(checks->machine->cpu, &checks->observer);
	registers_stop(&checks->registers);
	races_destroy(checks->races);
	interruptions_clear(&checks->interruptions);
	intern_clear(&checks->services);
	free(checks);
}

bool handler_checks_failed(const struct handler_checks *checks)
{
	return checks && (checks->out_of_memory || races_failed(checks->races));
}
