#include "tools/check/handlers/races.h"

#include "cpu/isa/spr.h"
#include "tools/check/handlers/registers.h"

/*
 * All effort is counted in words of raw trace. The check looks back a few blocks at every
 * interrupt, and far whenever it has the credit. It earns that in proportion to the trace, and
 * starts with enough to look far at every interrupt of a short run.
 */
enum {
	NEAR_WORDS = 32,
	FAR_WORDS = 8192,
	EFFORT_DIVISOR = 128,
	FULL_CREDIT = 128 * FAR_WORDS,
	CREDIT_FOR_NOTES = FULL_CREDIT / 4 * 3, /* a system call can only lead to a note */
	STEP_COST = 16,				/* of following a suspect for an instruction */
	STORE_COST = 64,			/* of passing over a store that changes nothing */
	NEAR_STEPS = 32,			/* for which a suspect is followed */
	FAR_STEPS = 2 * FAR_WORDS,
};

enum { MAX_SUSPECTS = 8, MAX_WRITERS = 1 << 12 };

/* r2 is taken for a frame pointer if it is no further than this above r1. */
enum { LARGEST_FRAME = 4096 };

enum { MODE_BITS = SR_SM | SR_TEE | SR_IEE };

struct race_check {
	struct machine *machine;
	struct checker *checker;
	struct cpu_observer observer;
	struct race_reporter reporter;

	struct race_context *running; /* by core */
	uint32_t core_count, traced_core;
	struct race_time now;
	const struct trace_block *definitions; /* of the tags in the histories */
	uint64_t tag_generation;

	uint64_t words_run; /* since the last look back */
	int64_t credit;
	struct watch_finder finder;
	struct intern_table written_words; /* physical addresses */
	VECTOR(struct writer) writers;	   /* the latest, for each of `written_words` */
	bool out_of_memory;
};

void race_context_free(struct race_context *context)
{
	vector_free(&context->history.words);
	vector_free(&context->suspects);
	vector_free(&context->watches);
}

static struct race_context *running_code(const struct race_check *races)
{
	return &races->running[cpu_core_number(races->machine->cpu)];
}

static uint32_t present_mode(const struct race_check *races)
{
	return cpu_spr(races->machine->cpu, SPR_SR) & MODE_BITS;
}

static uint32_t value_now(const struct race_check *races, const struct variable *variable)
{
	return bus_peek(&races->machine->bus, variable->physical_address, variable->size);
}

static bool has_suspects(const struct race_check *races)
{
	for (uint32_t core = 0; core < races->core_count; core++)
		if (races->running[core].suspects.count)
			return true;
	return false;
}

/* Instructions are stepped while the running code has suspects. */
static void update_stepping(struct race_check *races)
{
	struct cpu *cpu = races->machine->cpu;

	if (!has_suspects(races) && !(races->observer.events & CPU_EVENT_STEP))
		return;
	races->observer.events &= ~CPU_EVENT_STEP;
	if (has_suspects(races))
		races->observer.events |= CPU_EVENT_STEP;
	races->observer.steps = steps_from_next(cpu);
	cpu_observe(cpu, &races->observer);
}

/* Gives each core's history its turns. Returns the last turn. */
static struct raw_trace deal_turns(struct race_check *races, const struct raw_trace *trace)
{
	struct raw_trace turn = *trace;

	for (const uint32_t *raw = trace->start; raw < trace->end; raw += tag_length(*raw)) {
		if (!raw_is_event(raw) || raw_event(raw).kind != TRACE_CORE)
			continue;
		turn.end = raw;
		history_add(&races->running[races->traced_core].history, &turn, turn.start);
		races->traced_core = raw_event(raw).values[0];
		turn.start = raw + tag_length(*raw);
	}
	turn.end = trace->end;
	return turn;
}

static bool see_trace(void *self, const struct raw_trace *trace, const uint32_t *tail)
{
	struct race_check *races = self;
	const struct raw_trace turn = races->core_count > 1 ? deal_turns(races, trace) : *trace;
	bool has_failed = false;

	races->definitions = trace->definitions;
	races->words_run += (uint64_t)(trace->end - trace->start);
	history_add(&races->running[races->traced_core].history, &turn,
		    races->core_count > 1 ? turn.start : tail);
	for (uint32_t core = 0; core < races->core_count; core++)
		has_failed |= vector_failed(&races->running[core].history.words);
	return !has_failed;
}

static void follow_trace(struct race_check *races)
{
	checker_set_follower(
		races->checker,
		(struct trace_follower){ see_trace, races, running_code(races)->history.length });
}

static void start_anew(struct race_check *races)
{
	history_clear(&running_code(races)->history);
	running_code(races)->history.length =
		races->credit >= CREDIT_FOR_NOTES ? FAR_WORDS : NEAR_WORDS;
	running_code(races)->suspects.count = running_code(races)->watches.count = 0;
	follow_trace(races);
	update_stepping(races);
}

void races_start_anew(struct race_check *races)
{
	checker_catch_up_blocks(races->checker);
	races->now.switches++;
	start_anew(races);
}

static void swap_with_running(struct race_check *races, struct race_context *context)
{
	struct race_context other = *context;

	*context = *running_code(races);
	*running_code(races) = other;
}

static uint32_t present_local_bases(const struct cpu *cpu)
{
	bool has_frame = cpu_gpr(cpu, FRAME_POINTER) - cpu_gpr(cpu, STACK_POINTER) <= LARGEST_FRAME;

	return 1U << STACK_POINTER | (uint32_t)has_frame << FRAME_POINTER;
}

static void look_back(struct race_check *races, struct race_context *context)
{
	struct trace_history *history = &context->history;
	const struct watch_source source = { history, races->definitions,
					     present_local_bases(races->machine->cpu),
					     races->checker, &races->machine->bus };

	history_trim(history);
	history->mode = cpu_block_flags(races->machine->cpu) & HISTORY_MODES;
	context->looked_far = history->length == FAR_WORDS;
	context->local_bases = source.local_bases;
	watches_find(&races->finder, &source, &context->watches);
	races->out_of_memory |=
		vector_failed(&races->finder.accesses) || vector_failed(&context->watches);
	if (context->looked_far)
		races->credit -= (int64_t)history->words.count;
}

static void plan_next_look(struct race_check *races, struct trace_history *history)
{
	uint64_t share = races->words_run / EFFORT_DIVISOR;

	races->words_run %= EFFORT_DIVISOR;
	if (races->credit < FULL_CREDIT)
		races->credit += (int64_t)share;
	history->length = races->credit >= FAR_WORDS ? FAR_WORDS : NEAR_WORDS;
}

void races_suspend(struct race_check *races, struct race_context *context, enum vector vector)
{
	/* TLB misses are too frequent for more work, and their handlers leave variables alone. */
	if ((vector == VECTOR_DTLB_MISS || vector == VECTOR_ITLB_MISS) &&
	    !running_code(races)->suspects.count) {
		context->was_moved = false;
		context->since = races->now;
		return;
	}
	checker_catch_up_blocks(races->checker);
	races->now.exceptions++;
	swap_with_running(races, context);
	context->was_moved = true;
	context->vector = vector;
	context->mode = present_mode(races);
	context->since = races->now;
	context->tag_generation = races->tag_generation;
	context->watches.count = 0;
	if (vector_is_interrupt(vector)) {
		look_back(races, context);
		plan_next_look(races, &context->history);
	} else if (vector == VECTOR_SYSCALL && races->credit >= CREDIT_FOR_NOTES) {
		look_back(races, context);
	}
	start_anew(races);
}

/* The store that has changed the variable while the running code was interrupted, or NULL. */
static const struct writer *find_writer(const struct race_check *races, const struct watch *watch)
{
	const struct race_context *running = running_code(races);
	uint32_t word = watch->variable.physical_address & ~3U;
	uint32_t number = intern_find(&races->written_words, &word, sizeof(word));
	const struct writer *writer =
		number == INTERN_FAILED ? NULL : &races->writers.items[number];

	if (!writer || writer->time.exceptions < running->since.exceptions)
		return NULL;
	/* What the kernel writes during a system call, it writes for the caller. */
	return running->vector != VECTOR_SYSCALL || writer->mode == running->mode ? writer : NULL;
}

/* Follows the update through the history, from `at` until it ends. Then `last` is its end. */
static enum update_progress replay(struct race_check *races, struct update *update,
				   struct history_position *at, struct past_insn *last)
{
	enum update_progress progress = UPDATE_OPEN;

	while (progress == UPDATE_OPEN &&
	       history_next(&running_code(races)->history, races->definitions, at, last)) {
		struct insn insn = decode(last->word);

		races->credit -= running_code(races)->looked_far;
		progress = update_follow(update, &insn, last->access, last->address);
	}
	return progress;
}

static bool sets_spr_after(const struct race_check *races, struct history_position at)
{
	struct past_insn past;

	while (history_next(&running_code(races)->history, races->definitions, &at, &past))
		if (decode(past.word).opcode == OP_mtspr)
			return true;
	return false;
}

/*
 * Whether the interrupt could as well have struck within a finished update, and with the same
 * effect: since the read, the code has changed nothing that could keep the handler away.
 */
static bool was_nearly_lost(const struct race_check *races, const struct suspect *suspect,
			    struct history_position end)
{
	const struct update *update = &suspect->update;

	return running_code(races)->vector != VECTOR_SYSCALL &&
	       suspect->writer.core == cpu_core_number(races->machine->cpu) &&
	       suspect->writer.time.switches == running_code(races)->since.switches &&
	       suspect->writer.mode == SR_SM && !update->has_tested && !update->has_stored &&
	       !update->has_set_spr && !sets_spr_after(races, end);
}

static void examine(struct race_check *races, const struct watch *watch,
		    const struct writer *writer)
{
	struct race_context *running = running_code(races);
	struct history_position at = watch->read;
	struct past_insn past = { 0 };
	struct suspect suspect = { .writer = *writer, .value = watch->value };
	enum update_progress progress;

	history_next(&running->history, races->definitions, &at, &past);
	suspect.update = update_begin(watch->variable, past.pc, decode(past.word).d);
	suspect.update.local_bases = running->local_bases;
	progress = replay(races, &suspect.update, &at, &past);
	if (progress == UPDATE_OPEN) {
		suspect.may_have_released = suspect.update.has_stored;
		suspect.update.has_loaded = running->vector == VECTOR_SYSCALL;
		races->out_of_memory |= !vector_push(&running->suspects, suspect);
		running->steps_left = running->looked_far ? FAR_STEPS : NEAR_STEPS;
	} else if (progress == UPDATE_WRITTEN && watch->was_written &&
		   was_nearly_lost(races, &suspect, at)) {
		const struct check_site store = { .backtrace = { .depth = 1, .pcs = { past.pc } } };

		race_report(&races->reporter, RACE_NEARLY_LOST, &suspect, &store, 0);
	}
}

static void examine_watches(struct race_check *races)
{
	struct race_context *running = running_code(races);
	uint32_t examined = 0;

	for (const struct watch *watch = running->watches.items;
	     watch != vector_end(&running->watches) && examined < MAX_SUSPECTS &&
	     running->suspects.count < MAX_SUSPECTS;
	     watch++) {
		const struct writer *writer = value_now(races, &watch->variable) == watch->value
						      ? NULL
						      : find_writer(races, watch);

		if (writer) {
			examine(races, watch, writer);
			examined++;
		}
	}
}

void races_resume(struct race_check *races, struct race_context *context, uint32_t changed)
{
	struct race_context *running = running_code(races);

	if (!context->was_moved) {
		if (memcmp(&context->since, &races->now, sizeof(races->now)) != 0)
			races_start_anew(races);
		return;
	}
	checker_catch_up_blocks(races->checker);
	swap_with_running(races, context);
	races->now.switches += running->since.exceptions != races->now.exceptions;
	if (running->tag_generation == races->tag_generation)
		examine_watches(races);
	else
		history_clear(&running->history);
	for (size_t i = 0; i < running->suspects.count; i++) {
		struct update *update = &running->suspects.items[i].update;

		update->registers &= ~(uint64_t)changed;
		update->has_loaded |= running->vector == VECTOR_SYSCALL;
		bus_mark(&races->machine->bus, update->variable.physical_address, MARK_OBSERVED);
	}
	follow_trace(races);
	update_stepping(races);
}

static void see_step(struct race_check *races, const struct step_report *step)
{
	struct race_context *running = running_code(races);

	if (step->exception || !running->suspects.count)
		return;
	if (running->steps_left > NEAR_STEPS)
		races->credit -= STEP_COST;
	if (!--running->steps_left)
		running->suspects.count = 0;
	for (size_t i = running->suspects.count; i--;)
		if (update_follow(&running->suspects.items[i].update, &step->insn, step->access,
				  step->address) != UPDATE_OPEN)
			vector_remove(&running->suspects, i);
	if (!running->suspects.count)
		update_stepping(races);
}

/* Whether the store ends the update, and covers bytes that have been changed. */
static bool loses_change(const struct race_check *races, const struct suspect *suspect,
			 const struct observed_store *store)
{
	const struct variable *variable = &suspect->update.variable;
	uint32_t changed = value_now(races, variable) ^ suspect->value;

	if (store->insn->opcode == OP_swa || !update_reaches(&suspect->update, store->insn))
		return false;
	for (uint32_t at = variable->physical_address + variable->size; changed; changed >>= 8)
		if (--at - store->physical_address < store->width && (uint8_t)changed)
			return true;
	return false;
}

/*
 * The two sides have taken turns only if this one stored something after its read, for the writer
 * to see, and loaded something before its write.
 */
static void judge_store(struct race_check *races, const struct observed_store *store)
{
	for (size_t i = 0; i < running_code(races)->suspects.count; i++) {
		const struct suspect *suspect = &running_code(races)->suspects.items[i];
		bool may_be_meant = suspect->may_have_released && suspect->update.has_loaded;
		struct check_site site;

		if (loses_change(races, suspect, store) &&
		    checker_describe_site(races->checker, store->pc, &site))
			race_report(&races->reporter,
				    may_be_meant ? RACE_MAY_BE_MEANT : RACE_PROVED, suspect, &site,
				    value_now(races, &suspect->update.variable));
	}
}

static void forget_writers(struct race_check *races)
{
	intern_clear(&races->written_words);
	races->writers.count = 0;
}

static void note_writer(struct race_check *races, const struct observed_store *store)
{
	uint32_t word = store->physical_address & ~3U;
	uint32_t number;
	struct writer *writer;

	if (races->written_words.count == MAX_WRITERS)
		forget_writers(races);
	number = intern(&races->written_words, &word, sizeof(word));
	if (number == INTERN_FAILED || !vector_extend(&races->writers, (size_t)number + 1)) {
		races->out_of_memory = true;
		forget_writers(races);
		return;
	}
	writer = &races->writers.items[number];
	writer->mode = present_mode(races);
	writer->core = cpu_core_number(races->machine->cpu);
	writer->time = checker_describe_site(races->checker, store->pc, &writer->site)
			       ? races->now
			       : (struct race_time){ 0 };
}

static void see_store(struct race_check *races, const struct observed_store *store)
{
	struct bus *bus = &races->machine->bus;
	bool changes = bus_peek(bus, store->physical_address, store->width) != store->value;

	judge_store(races, store);
	/* A store of the same value is passed over, for as long as that can be afforded. */
	if (!changes && races->credit > 0) {
		races->credit -= STORE_COST;
		return;
	}
	note_writer(races, store);
	if (!has_suspects(races))
		bus_unmark(bus, store->physical_address, MARK_OBSERVED);
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct race_check *races = self;

	if (event->kind == CPU_EVENT_STEP) {
		see_step(races, event->step);
	} else if (event->kind == CPU_EVENT_OBSERVED_STORE) {
		see_store(races, event->observed_store);
	} else if (event->kind == CPU_EVENT_TAGS_DROPPED) {
		checker_catch_up_blocks(races->checker);
		races->tag_generation++;
		for (uint32_t core = 0; core < races->core_count; core++)
			history_clear(&races->running[core].history);
	} else {
		races_start_anew(races);
	}
}

struct race_check *races_create(struct findings *findings, struct checker *checker,
				struct error *err)
{
	struct race_check *races = calloc_or_fail(sizeof(*races), err);

	if (!races)
		return NULL;
	races->core_count = findings->machine->processor.core_count;
	races->running = calloc_or_fail(races->core_count * sizeof(*races->running), err);
	if (!races->running) {
		free(races);
		return NULL;
	}
	for (uint32_t core = 0; core < races->core_count; core++)
		races->running[core].history.length = FAR_WORDS;
	races->machine = findings->machine;
	races->checker = checker;
	races->reporter.findings = findings;
	races->credit = FULL_CREDIT;
	races->observer =
		(struct cpu_observer){ on_event, races,
				       .events = CPU_EVENT_TAGS_DROPPED | CPU_EVENT_OBSERVED_STORE |
						 CPU_EVENT_STATE_REPLACED };
	cpu_observe(races->machine->cpu, &races->observer);
	start_anew(races);
	return races;
}

void races_destroy(struct race_check *races)
{
	if (!races)
		return;
	cpu_unobserve(races->machine->cpu, &races->observer);
	for (uint32_t core = 0; core < races->core_count; core++)
		race_context_free(&races->running[core]);
	free(races->running);
	vector_free(&races->finder.accesses);
	vector_free(&races->writers);
	intern_clear(&races->written_words);
	intern_clear(&races->reporter.reported);
	free(races);
}

bool races_failed(const struct race_check *races)
{
	return races && races->out_of_memory;
}
