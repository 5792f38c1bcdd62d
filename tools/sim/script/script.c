#include "tools/sim/script/script.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "peripheral/uart.h"
#include "tools/sim/machine.h"
#include "tools/sim/script/transcript.h"

#define USUAL_TIMEOUT_PS 10000000000000ULL

enum { SHOWN_BYTES = 160, MOST_REJECTS = 64 };

struct script {
	struct machine *machine;
	struct steps steps;
	size_t next; /* the step under way */
	enum script_state state;
	struct device *uart;
	uint64_t timeout, deadline;
	const struct step *rejects[MOST_REJECTS];
	size_t reject_count;
	struct transcript heard;
};

static struct device *find_uart(const struct machine *machine, uint64_t index)
{
	for (struct device *device = machine->devices; device; device = device->next)
		if (device->type == &uart_type && !index--)
			return device;
	return NULL;
}

static const uint8_t *text_of(const struct script *script, const struct step *step)
{
	return script->steps.texts.data + step->start;
}

/* As a script would write it, and cut to its end if it is long. */
static struct error quote(const uint8_t *bytes, size_t size)
{
	struct error text;
	char *at = stpcpy(text.message, size > SHOWN_BYTES ? "...\"" : "\"");

	for (size_t i = size - min_u64(size, SHOWN_BYTES); i < size; i++) {
		if (bytes[i] == '\n' || bytes[i] == '"' || bytes[i] == '\\')
			at += snprintf(at, 3, "\\%c", bytes[i] == '\n' ? 'n' : bytes[i]);
		else
			at += snprintf(at, 5, isprint(bytes[i]) ? "%c" : "\\x%02x", bytes[i]);
	}
	stpcpy(at, "\"");
	return text;
}

static void give_up(struct script *script, const struct step *step, const char *why)
{
	const struct output_tail *heard = &script->heard.raw;
	struct error what;
	struct error notes;

	error_set(&what, "%.200s: %.660s %.100s", step_origin(step).message,
		  quote(text_of(script, step), step->size).message, why);
	error_set(&notes, "Since the last match the guest has sent %.700s.\n",
		  heard->unmatched
			  ? quote(heard->bytes + heard->size - heard->unmatched, heard->unmatched)
				    .message
			  : "nothing");
	script->state = SCRIPT_OVER;
	findings_report(script->machine, &(struct finding){ .kind = FINDING_EXPECT_FAILED,
							    .what = what.message,
							    .notes = notes.message });
}

static void hear(void *self, const uint8_t *bytes, size_t size);

static void turn_to(struct script *script, struct device *uart)
{
	if (script->uart)
		channel_observe(script->uart->channel, NULL, NULL);
	script->uart = uart;
	script->heard = (struct transcript){ 0 };
	channel_observe(uart->channel, hear, script);
}

static void begin_step(struct script *script, const struct step *step)
{
	uint64_t now = script->machine->clock.now;

	switch (step->kind) {
	case STEP_EXPECT:
	case STEP_WAIT:
		script->state = step->kind == STEP_WAIT ? SCRIPT_WAITING : SCRIPT_EXPECTING;
		script->deadline = now + (step->kind == STEP_WAIT ? step->number : script->timeout);
		/* The slice under way may have been planned to end later. */
		cpu_halt(script->machine->cpu);
		break;
	case STEP_REJECT:
		script->rejects[script->reject_count++] = step;
		break;
	case STEP_SEND:
		if (!channel_inject(script->uart->channel, text_of(script, step), step->size))
			give_up(script, step, "could not be sent: out of memory");
		break;
	case STEP_TIMEOUT:
		script->timeout = step->number;
		break;
	case STEP_UART:
		turn_to(script, find_uart(script->machine, step->number));
		break;
	case STEP_EXIT:
		script->state = SCRIPT_OVER;
		break;
	}
}

/* What came during a wait can meet the expectation that follows it. */
static bool meets_expectation(struct script *script)
{
	const struct step *step = steps_at(&script->steps, script->next);

	return transcript_match(&script->heard, text_of(script, step), step->size);
}

static bool has_just_come(const struct script *script, const struct step *step)
{
	return transcript_ends_with(&script->heard, text_of(script, step), step->size);
}

/* Begins at step `next`, and stops at one that takes time. */
static void run_steps(struct script *script)
{
	for (; script->next < steps_count(&script->steps); script->next++) {
		script->state = SCRIPT_FINISHED;
		begin_step(script, steps_at(&script->steps, script->next));
		if (script->state != SCRIPT_FINISHED &&
		    !(script->state == SCRIPT_EXPECTING && meets_expectation(script)))
			return;
	}
	script->state = SCRIPT_FINISHED;
}

static void hear_byte(struct script *script, uint8_t byte)
{
	transcript_add(&script->heard, byte);
	for (size_t i = 0; i < script->reject_count && script->state != SCRIPT_OVER; i++)
		if (has_just_come(script, script->rejects[i]))
			give_up(script, script->rejects[i], "came, which the script rejects");
	if (script->state == SCRIPT_EXPECTING &&
	    has_just_come(script, steps_at(&script->steps, script->next)) &&
	    meets_expectation(script)) {
		script->next++;
		run_steps(script);
	}
}

static void hear(void *self, const uint8_t *bytes, size_t size)
{
	struct script *script = self;

	for (size_t i = 0; i < size && !script->machine->replaying; i++)
		if (bytes[i] != '\r' && script->state != SCRIPT_OVER)
			hear_byte(script, bytes[i]);
	if (script->state == SCRIPT_OVER)
		cpu_halt(script->machine->cpu);
}

static bool check_steps(const struct script *script, struct error *err)
{
	size_t rejects = 0;

	if (!find_uart(script->machine, 0))
		return fail(err, "the script needs a UART, and the configuration has none");
	for (size_t i = 0; i < steps_count(&script->steps); i++) {
		const struct step *step = steps_at(&script->steps, i);

		if (step->kind == STEP_UART && !find_uart(script->machine, step->number))
			return fail(err, "%.500s: there is no UART %" PRIu64 "; they count from 0",
				    step_origin(step).message, step->number);
		if (step->kind == STEP_REJECT && ++rejects > MOST_REJECTS)
			return fail(err, "%.500s: a script can reject at most %d texts",
				    step_origin(step).message, MOST_REJECTS);
	}
	return true;
}

struct script *script_create(struct machine *machine, const struct script_part *parts, size_t count,
			     struct error *err)
{
	struct script *script = calloc(1, sizeof(*script));
	bool good = script || fail_no_memory(err);

	if (!script)
		return NULL;
	script->machine = machine;
	script->steps.clock_period_ps = max_u64(machine->hooks.clock_period_ps, 1);
	script->timeout = USUAL_TIMEOUT_PS / script->steps.clock_period_ps;
	script->state = SCRIPT_WAITING;
	for (size_t i = 0; good && i < count; i++)
		good = parts[i].command
			       ? steps_add(&script->steps, parts[i].command, parts[i].argument, err)
			       : steps_read_file(&script->steps, parts[i].argument, err);
	if (good && check_steps(script, err))
		return script;
	script_destroy(script);
	return NULL;
}

void script_destroy(struct script *script)
{
	if (script)
		steps_free(&script->steps);
	free(script);
}

enum script_state script_state(const struct script *script)
{
	return script ? script->state : SCRIPT_ABSENT;
}

uint64_t script_deadline(const struct script *script)
{
	enum script_state state = script_state(script);

	return state == SCRIPT_EXPECTING || state == SCRIPT_WAITING ? script->deadline : NEVER;
}

void script_advance(struct script *script)
{
	struct error why;

	while (script && script->machine->clock.now >= script_deadline(script)) {
		if (script->state == SCRIPT_EXPECTING) {
			error_set(&why, "did not come within %g s of simulated time",
				  (double)script->timeout * (double)script->steps.clock_period_ps *
					  1e-12);
			give_up(script, steps_at(&script->steps, script->next), why.message);
			return;
		}
		if (script->uart)
			script->next++;
		else
			turn_to(script, find_uart(script->machine, 0));
		run_steps(script);
	}
	for (struct device *device = script ? script->machine->devices : NULL; device;
	     device = device->next)
		if (device->type == &uart_type)
			device->type->take_input(device);
}

void script_finish(struct script *script)
{
	while (script_state(script) == SCRIPT_WAITING && script->uart) {
		script->next++;
		run_steps(script);
	}
	if (script_state(script) == SCRIPT_EXPECTING)
		give_up(script, steps_at(&script->steps, script->next),
			"had not come when the run ended");
}
