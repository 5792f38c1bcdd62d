#include "tools/check/hangs/cores.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/core/swa_log.h"

enum { HALF_BITS = 16, NEAR_STACK_BYTES = 512 };

struct lock_wait {
	const struct spin_word *word;
	const struct logged_swa *taken; /* NULL if the word is not known to be a held lock */
};

static bool is_ticket(const struct logged_swa *swa, uint32_t serving, uint32_t shift)
{
	return swa->after - swa->before == 1U << shift &&
	       (uint16_t)(swa->before >> shift) == (uint16_t)serving;
}

/* A ticket lock has its two counters in the halves of a word, or in neighbouring words. */
static const struct logged_swa *find_served_ticket(const struct cpu *cpu,
						   const struct spin_word *word)
{
	for (int32_t offset = -4; offset <= 4; offset += 4) {
		const uint32_t address = word->physical_address + (uint32_t)offset;
		const struct logged_swa *swa;
		bool has_queued = false;

		for (uint32_t age = 0; (swa = cpu_logged_swa(cpu, address, age)); age++) {
			if (has_queued && is_ticket(swa, word->value, offset ? 0 : HALF_BITS))
				return swa;
			has_queued |= swa->core == cpu_core_number(cpu);
		}
	}
	return NULL;
}

static bool waits_for(struct cpu *cpu, uint32_t physical_address)
{
	struct spin spin;
	const bool spins = cpu_find_disturbed_spin(cpu, LONG_LAP, &spin);

	for (uint32_t i = 0; spins && i < spin.word_count; i++)
		if (spin.words[i].physical_address == physical_address)
			return true;
	return false;
}

/*
 * Any other lock is held by the core whose l.swa gave the word its value. If that core waits for
 * the word too, but only reads it, the word may as well be a barrier's count.
 */
static const struct logged_swa *find_taking(struct cpu *cpu, const struct spin_word *word)
{
	const struct logged_swa *swa = find_served_ticket(cpu, word);

	if (swa)
		return swa;
	swa = cpu_logged_swa(cpu, word->physical_address, 0);
	if (!swa || swa->after != word->value)
		return NULL;
	return word->is_reserved || !waits_for(cpu_core(cpu, swa->core), word->physical_address)
		       ? swa
		       : NULL;
}

/* Without a lock, the word is the first input that is not on the stack, if there is one. */
static struct lock_wait find_wait(struct cpu *cpu, const struct spin *spin)
{
	struct lock_wait wait = { 0 };

	for (const struct spin_word *at = spin->words; at < spin->words + spin->word_count; at++) {
		const bool is_input = at->is_read && !at->changes;
		const struct logged_swa *taken = is_input ? find_taking(cpu, at) : NULL;

		if (taken)
			return (struct lock_wait){ at, taken };
		if (is_input && !wait.word &&
		    at->address - cpu_gpr(cpu, STACK_POINTER) + NEAR_STACK_BYTES >
			    2 * NEAR_STACK_BYTES)
			wait.word = at;
	}
	return wait;
}

static void survey_core(struct surveyed_core *core, struct cpu *cpu, enum lap_limit limit)
{
	core->sleeps = cpu_is_asleep(cpu);
	core->spins = !core->sleeps && cpu_find_disturbed_spin(cpu, limit, &core->spin);
	core->is_inert = (core->sleeps || core->spins) && !cpu_expects_interrupt(cpu);
	core->digest = cpu_core_instructions(cpu);
	if (!core->spins) {
		core->spin.word_count = 0;
		return;
	}
	/* The words' order, and those on the stack, depend on where in its lap the core is. */
	core->digest = 0;
	for (uint32_t i = 0; i < core->spin.word_count; i++)
		if (!core->spin.words[i].changes)
			core->digest += (core->spin.words[i].physical_address | 1ULL) *
					(core->spin.words[i].value + 1ULL);
}

/* A crash tells most, then a lock, then any other wait, then a loop. */
static uint32_t rank_of(const struct surveyed_core *core, struct cpu *cpu,
			const struct exceptions *exceptions)
{
	struct lock_wait wait;

	if (open_fault(exceptions, 0))
		return 5;
	if (!core->spins)
		return 1;
	wait = find_wait(cpu, &core->spin);
	return 2 + (wait.word != NULL) + (wait.taken != NULL);
}

void survey_cores(struct core_survey *survey, const struct machine *machine,
		  const struct exceptions *exceptions, enum lap_limit limit)
{
	const uint32_t count = machine->processor.core_count;
	uint32_t best = 0, active = 0;

	survey->focus = machine->cpu;
	for (uint32_t i = 0; count > 1 && i < count && active < 2; i++) {
		struct surveyed_core *core = &survey->cores[i];
		struct cpu *cpu = cpu_core(machine->cpu, i);
		uint32_t rank;

		survey_core(core, cpu, limit);
		rank = core->is_inert ? rank_of(core, cpu, &exceptions[i]) : UINT32_MAX;
		active += !core->is_inert;
		if (rank > best)
			survey->focus = cpu;
		best = (uint32_t)max_u64(best, rank);
	}
	for (uint32_t i = 0; count > 1 && i < count && active < 2; i++)
		for (uint32_t j = 0; j < i; j++)
			if (spins_interfere(&survey->cores[i].spin, &survey->cores[j].spin))
				active = 2;
	if (active > 1)
		survey->focus = NULL;
}

bool survey_still_holds(const struct core_survey *survey, const struct machine *machine)
{
	for (uint32_t i = 0; survey->focus && i < machine->processor.core_count; i++) {
		struct surveyed_core now;

		if (i == cpu_core_number(survey->focus))
			continue;
		survey_core(&now, cpu_core(machine->cpu, i), LONG_LAP);
		if (!now.is_inert || now.digest != survey->cores[i].digest)
			return false;
	}
	return survey->focus != NULL;
}

bool step_meets_spin(const struct core_survey *survey, const struct machine *machine,
		     const struct step_report *step)
{
	for (uint32_t i = 0; step->access && i < machine->processor.core_count; i++) {
		const struct spin *spin = &survey->cores[i].spin;

		for (const struct spin_word *word = spin->words;
		     i != cpu_core_number(survey->focus) && word < spin->words + spin->word_count;
		     word++)
			if (word->physical_address == (step->physical_address & ~3U) &&
			    (word->changes || bus_peek(&machine->bus, word->physical_address,
						       WIDTH_32) != word->value))
				return true;
	}
	return false;
}

static void print_wait(FILE *out, const struct machine *machine, struct lock_wait wait)
{
	fprintf(out, "waits for %s (0x%08" PRIx32 ")",
		inspect_name(machine, SPACE_DATA, wait.word->address).text, wait.word->address);
	if (!wait.taken)
		fprintf(out, ", which holds 0x%" PRIx32, wait.word->value);
	else if (wait.taken->core == cpu_core_number(machine->cpu))
		fputs(", held by itself", out);
	else
		fprintf(out, ", held by core %" PRIu32, wait.taken->core);
}

/* r9 still tells the caller if the l.swa is in a function that has made no call. */
static struct backtrace backtrace_of_taking(const struct machine *machine,
					    const struct logged_swa *taken)
{
	struct image *image = machine->setup.image;
	const struct symbol *caller = image_function_at(image, taken->link - 8);
	uint32_t word;
	struct insn call;

	if (!inspect_word(machine, SPACE_CODE, taken->link - 8, &word))
		word = 0;
	call = decode(word);
	return (struct backtrace){
		"the lock was taken at",
		1 + (caller && call.opcode == OP_jal &&
		     image_function_at(image, taken->link - 8 + call.immediate) ==
			     image_function_at(image, taken->pc)),
		.pcs = { taken->pc, taken->link - 8 },
	};
}

uint32_t explain_held_lock(struct explanation *out, struct machine *machine, uint64_t cycles,
			   enum lap_limit limit)
{
	struct cpu *cpu = machine->cpu;
	struct lock_wait wait = { 0 };
	struct spin spin;

	if (cpu_core_count(cpu) > 1 && !cpu_is_asleep(cpu) &&
	    cpu_find_disturbed_spin(cpu, limit, &spin))
		wait = find_wait(cpu, &spin);
	if (!wait.taken || wait.taken->cycle + cycles > cpu_core_cycles(cpu))
		return 0;
	if (explanation_begin(out, machine, FINDING_DEADLOCK)) {
		out->object = inspect_name(machine, SPACE_DATA, wait.word->address);
		out->finding.where = findings_backtrace(machine);
		out->finding.related[0] = backtrace_of_taking(machine, wait.taken);
		fprintf(out->what, "core %" PRIu32 " ", cpu_core_number(cpu));
		print_wait(out->what, machine, wait);
		fprintf(out->what, " since cycle %" PRIu64, wait.taken->cycle);
	}
	explanation_end(out);
	return wait.word->address;
}

static void print_core(FILE *out, const struct machine *machine)
{
	struct surveyed_core core;
	struct lock_wait wait = { 0 };

	survey_core(&core, machine->cpu, LONG_LAP);
	if (core.spins)
		wait = find_wait(machine->cpu, &core.spin);
	fprintf(out, "%s at %s",
		core.sleeps  ? "sleeps"
		: core.spins ? "spins"
			     : "runs",
		inspect_code_name(machine, cpu_pc(machine->cpu)).text);
	if (wait.word) {
		fputs(" and ", out);
		print_wait(out, machine, wait);
	}
}

void print_cores(FILE *out, const char *indent, struct machine *machine)
{
	struct cpu *current = machine->cpu;

	for (uint32_t i = 0; cpu_core_count(current) > 1 && i < cpu_core_count(current); i++) {
		machine->cpu = cpu_core(current, i);
		fprintf(out, "%sCore %" PRIu32 " ", indent, i);
		print_core(out, machine);
		fputs(".\n", out);
	}
	machine->cpu = current;
}

void note_cores(struct explanation *out, struct machine *machine)
{
	const size_t length = strlen(out->notes_text);
	FILE *notes = fmemopen(out->notes_text + length, sizeof(out->notes_text) - 1 - length, "w");

	if (!notes)
		return;
	print_cores(notes, "", machine);
	fclose(notes);
}
