#include "tools/check/script/script.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/check/findings.h"
#include "tools/check/script/transcript.h"
#include "tools/machine/machine.h"

#define USUAL_TIMEOUT_PS 10000000000000ULL

enum { SHOWN_BYTES = 160, MOST_REJECTS = 64 };

/* A source of the guest's text: a UART, or the hook that prints a character. */
struct text_source {
	struct script *script;
	size_t reject_count; /* how many of script.rejects, from the first, apply to this source */
	struct transcript transcript;
};

struct script {
	struct machine *machine;
	struct findings *findings;
	struct steps steps;
	size_t next; /* the step under way */
	enum script_state state;
	struct device *uart;
	uint64_t timeout, deadline;
	const struct script_step *rejects[MOST_REJECTS];
	struct text_source *current; /* the source for `uart` */
	struct text_source hook;     /* l.nop's output, to which every reject applies */
	struct text_source uarts[];
};

static size_t count_uarts(const struct machine *machine)
{
	size_t count = 0;

	while (machine_find_device(machine, DEVICE_CONSOLE, count))
		count++;
	return count;
}

static const uint8_t *text_of(const struct script *script, const struct script_step *step)
{
	return script->steps.texts.data + step->start;
}

/* Quotes the bytes as a script would, cut to their end if they are long. */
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

static void fail_step(struct script *script, const struct script_step *step, const char *why)
{
	const struct output_tail *transcript = &script->current->transcript.raw;
	bool hook_has_it =
		step->kind == STEP_EXPECT &&
		transcript_match(&script->hook.transcript, text_of(script, step), step->size);
	struct error what;
	struct error notes;

	error_set(&what, "%.200s: %.660s %.100s", step_origin(step).message,
		  quote(text_of(script, step), step->size).message, why);
	error_set(&notes, "Since the last match the guest has sent %.700s.\n%s",
		  transcript->unmatched
			  ? quote(transcript->bytes + transcript->size - transcript->unmatched,
				  transcript->unmatched)
				    .message
			  : "nothing",
		  hook_has_it ? "It printed the text with l.nop 4, but expect waits for the UART.\n"
			      : "");
	script->state = SCRIPT_OVER;
	findings_report(script->findings, &(struct finding){ .kind = FINDING_EXPECT_FAILED,
							     .what = what.message,
							     .notes = notes.message });
}

static void on_output(void *self, const uint8_t *bytes, size_t size);

/* The previous UART stays observed, for the texts that have been rejected so far. */
static void select_uart(struct script *script, uint64_t index)
{
	script->uart = machine_find_device(script->machine, DEVICE_CONSOLE, index);
	script->current = &script->uarts[index];
	script->current->script = script;
	script->current->reject_count = script->hook.reject_count;
	transcript_skip(&script->current->transcript);
	channel_observe(script->uart->channel, on_output, script->current);
}

static void begin_step(struct script *script, const struct script_step *step)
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
		script->rejects[script->hook.reject_count++] = step;
		script->current->reject_count = script->hook.reject_count;
		break;
	case STEP_SEND:
		if (!channel_inject(script->uart->channel, text_of(script, step), step->size))
			fail_step(script, step, "could not be sent: out of memory");
		break;
	case STEP_TIMEOUT:
		script->timeout = step->number;
		break;
	case STEP_UART:
		select_uart(script, step->number);
		break;
	case STEP_EXIT:
		script->state = SCRIPT_OVER;
		break;
	}
}

/* Looks for the current step's text since the last match, even in output sent during a wait. */
static bool meets_expectation(struct script *script)
{
	const struct script_step *step = &script->steps.list.items[script->next];

	return transcript_match(&script->current->transcript, text_of(script, step), step->size);
}

static bool output_ends_with(const struct text_source *source, const struct script_step *step)
{
	return transcript_ends_with(&source->transcript, text_of(source->script, step), step->size);
}

/* Begins at step `next`, and stops at one that takes time. */
static void run_steps(struct script *script)
{
	for (; script->next < script->steps.list.count; script->next++) {
		script->state = SCRIPT_FINISHED;
		begin_step(script, &script->steps.list.items[script->next]);
		if (script->state != SCRIPT_FINISHED &&
		    !(script->state == SCRIPT_EXPECTING && meets_expectation(script)))
			return;
	}
	script->state = SCRIPT_FINISHED;
}

static void see_byte(struct text_source *source, uint8_t byte)
{
	struct script *script = source->script;

	transcript_add(&source->transcript, byte);
	for (size_t i = 0; i < source->reject_count && script->state != SCRIPT_OVER; i++)
		if (output_ends_with(source, script->rejects[i]))
			fail_step(script, script->rejects[i], "came, which the script rejects");
	if (script->state == SCRIPT_EXPECTING && source == script->current &&
	    output_ends_with(source, &script->steps.list.items[script->next]) &&
	    meets_expectation(script)) {
		script->next++;
		run_steps(script);
	}
}

static void on_output(void *self, const uint8_t *bytes, size_t size)
{
	struct text_source *source = self;
	struct script *script = source->script;

	for (size_t i = 0; i < size && !script->machine->replaying; i++)
		if (bytes[i] != '\r' && script->state != SCRIPT_OVER)
			see_byte(source, bytes[i]);
	if (script->state == SCRIPT_OVER)
		cpu_halt(script->machine->cpu);
}

static void on_printed(void *self, uint8_t character)
{
	struct script *script = self;

	on_output(&script->hook, &character, 1);
}

static bool check_steps(const struct script *script, struct error *err)
{
	size_t rejects = 0;

	if (!machine_find_device(script->machine, DEVICE_CONSOLE, 0))
		return fail(err, "the script needs a UART, and the configuration has none");
	for (size_t i = 0; i < script->steps.list.count; i++) {
		const struct script_step *step = &script->steps.list.items[i];

		if (step->kind == STEP_UART &&
		    !machine_find_device(script->machine, DEVICE_CONSOLE, step->number))
			return fail(err, "%.500s: there is no UART %" PRIu64 "; they count from 0",
				    step_origin(step).message, step->number);
		if (step->kind == STEP_REJECT && ++rejects > MOST_REJECTS)
			return fail(err, "%.500s: a script can reject at most %d texts",
				    step_origin(step).message, MOST_REJECTS);
	}
	return true;
}

struct script *script_create(struct machine *machine, struct findings *findings,
			     const struct script_part *parts, size_t count, struct error *err)
{
	struct script *script =
		calloc(1, sizeof(*script) + count_uarts(machine) * sizeof(*script->uarts));
	bool good = script || fail_no_memory(err);

	if (!script)
		return NULL;
	script->machine = machine;
	script->findings = findings;
	script->hook.script = script;
	script->steps.clock_period_ps = max_u64(machine->clock_period_ps, 1);
	script->timeout = USUAL_TIMEOUT_PS / script->steps.clock_period_ps;
	script->state = SCRIPT_WAITING;
	for (size_t i = 0; good && i < count; i++)
		good = parts[i].command
			       ? steps_add(&script->steps, parts[i].command, parts[i].argument, err)
			       : steps_read_file(&script->steps, parts[i].argument, err);
	if (good && check_steps(script, err)) {
		machine_observe(machine,
				(struct machine_observer){ script, .printed = on_printed });
		return script;
	}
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
			fail_step(script, &script->steps.list.items[script->next], why.message);
			return;
		}
		if (script->uart)
			script->next++;
		else
			select_uart(script, 0);
		run_steps(script);
	}
	for (struct device *device = script ? script->machine->devices : NULL; device;
	     device = device->next)
		if (device_has_role(device, DEVICE_CONSOLE))
			device->type->take_input(device);
}

void script_finish(struct script *script)
{
	while (script_state(script) == SCRIPT_WAITING && script->uart) {
		script->next++;
		run_steps(script);
	}
	if (script_state(script) == SCRIPT_EXPECTING)
		fail_step(script, &script->steps.list.items[script->next],
			  "had not come when the run ended");
}
