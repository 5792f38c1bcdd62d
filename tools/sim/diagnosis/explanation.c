#include "tools/sim/diagnosis/explanation.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/spr.h"
#include "cpu/tick.h"
#include "tools/sim/diagnosis/devices.h"
#include "tools/sim/diagnosis/exception_text.h"
#include "tools/sim/inspect/backtrace.h"

/* An explanation that is being written. */
struct draft {
	struct explanation *explanation;
	struct finding *finding;
	struct machine *machine;
	FILE *what, *notes;
};

/* Without memory for the streams, the finding has only its name. */
static bool begin(struct draft *draft, struct explanation *explanation, struct machine *machine,
		  enum finding_kind kind)
{
	*explanation = (struct explanation){
		.finding = { .kind = kind, .what = explanation->what, .notes = explanation->notes }
	};
	*draft =
		(struct draft){ explanation, &explanation->finding, machine,
				fmemopen(explanation->what, sizeof(explanation->what) - 1, "w"),
				fmemopen(explanation->notes, sizeof(explanation->notes) - 1, "w") };
	return draft->what && draft->notes;
}

static void end(struct draft *draft)
{
	struct explanation *explanation = draft->explanation;

	if (draft->what)
		fclose(draft->what);
	if (draft->notes)
		fclose(draft->notes);
	draft->finding->object = explanation->object.text[0] ? explanation->object.text : NULL;
	draft->finding->task = explanation->task.text[0] ? explanation->task.text : NULL;
}

/* A task is known by its stack: "tasks[2].stack[17]" gives "tasks[2].stack". */
static void name_task(struct draft *draft, uint32_t sp)
{
	const struct symbol *symbol = image_symbol_at(draft->machine->setup.image, sp - 1);
	struct address_name stack = inspect_symbol_name(draft->machine, sp - 1);
	char *cut = strrchr(stack.text, '+');

	if (!symbol || symbol->kind != SYMBOL_OBJECT)
		return;
	if (cut)
		*cut = '\0';
	cut = strrchr(stack.text, '[');
	if (cut && !strchr(cut, '.'))
		*cut = '\0';
	snprintf(draft->explanation->task.text, sizeof(stack.text), "the one on %.200s",
		 stack.text);
}

static struct trail trail_of(struct machine *machine, const struct taken_exception *taken,
			     const char *label)
{
	const struct exception_entry *entry = &taken->entry;
	struct frame_registers registers = { .pc = entry->pc,
					     .known = UINT32_MAX,
					     .in_delay_slot = entry->in_delay_slot,
					     .jump_target = entry->jump_target };

	memcpy(registers.gpr, taken->gpr, sizeof(registers.gpr));
	return findings_trail_from(machine, &registers, label);
}

static void blame_exception(struct draft *draft, const struct taken_exception *taken)
{
	const struct exception_entry *entry = &taken->entry;
	struct image *image = draft->machine->setup.image;
	bool went_astray =
		failed_to_fetch(draft->machine, entry) || entry->vector == VECTOR_ILLEGAL;

	print_exception(draft->what, draft->machine, entry);
	draft->finding->where = trail_of(draft->machine, taken, NULL);
	draft->explanation->object = exception_object(draft->machine, entry);
	name_task(draft, taken->gpr[STACK_POINTER]);
	if (went_astray && entry->previous_pc + 4 != entry->pc && !entry->in_delay_slot &&
	    entry->previous_pc != entry->pc &&
	    image_function_at(image, entry->pc) != image_function_at(image, entry->previous_pc))
		draft->finding->others[0] =
			(struct trail){ "reached from", 1, { entry->previous_pc - 4 } };
}

static enum finding_kind kind_of_exception(uint32_t vector)
{
	if (vector == VECTOR_ALIGNMENT)
		return FINDING_UNALIGNED_ACCESS;
	if (vector == VECTOR_ILLEGAL)
		return FINDING_ILLEGAL_INSTRUCTION;
	return vector == VECTOR_BUS_ERROR ? FINDING_BUS_ERROR : FINDING_UNHANDLED_EXCEPTION;
}

void explain_open_exception(struct explanation *explanation, struct machine *machine,
			    const struct taken_exception *taken)
{
	struct draft draft;

	if (begin(&draft, explanation, machine, kind_of_exception(taken->entry.vector))) {
		blame_exception(&draft, taken);
		fputs("Its handler has not returned.\n", draft.notes);
	}
	end(&draft);
}

static void write_double_fault(struct draft *draft, const struct taken_exception *first,
			       const struct taken_exception *second)
{
	draft->finding->kind = FINDING_DOUBLE_FAULT;
	fputs("a fault inside its own handler; the first was: ", draft->what);
	blame_exception(draft, first);
	draft->finding->others[1] =
		(struct trail){ "the handler faults at", 1, { second->entry.pc } };
	fputs("The handler's fault: ", draft->notes);
	print_exception(draft->notes, draft->machine, &second->entry);
	fprintf(draft->notes, ".\nThe stack pointer was 0x%08" PRIx32 " at the first fault.\n",
		first->gpr[STACK_POINTER]);
}

void explain_double_fault(struct explanation *explanation, struct machine *machine,
			  const struct taken_exception *first, const struct taken_exception *second)
{
	struct draft draft;

	if (begin(&draft, explanation, machine, FINDING_DOUBLE_FAULT))
		write_double_fault(&draft, first, second);
	end(&draft);
}

/* The register that usually says what a device wants. */
static void note_interrupt_causes(struct draft *draft, uint32_t line)
{
	static const char *const telling[] = { "IER", "IIR/FCR", "LSR", "INT_SOURCE", "INTS" };
	const struct device *device = device_on_line(draft->machine, line);
	uint32_t base = device ? section_u32(device->section, "baseaddr") : 0;

	for (const struct device_register *at = device ? device->type->registers : NULL;
	     at && at->name; at++) {
		enum width width = 1U << log2_u64(device->type->widths);
		uint8_t bytes[4] = { 0 };

		for (size_t i = 0; i < ARRAY_LENGTH(telling); i++)
			if (strcmp(at->name, telling[i]) == 0 &&
			    inspect_read(draft->machine, SPACE_PHYSICAL, base + at->offset,
					 bytes + 4 - width, width))
				fprintf(draft->notes, "%s is 0x%02" PRIx32 ".\n",
					name_register(draft->machine, base + at->offset, false)
						.text,
					load_be32(bytes));
	}
}

static void write_storm(struct draft *draft, const struct taken_exception *taken)
{
	uint32_t vector = taken->entry.vector;

	draft->finding->kind = vector == VECTOR_TICK	    ? FINDING_TICK_STORM
			       : vector == VECTOR_INTERRUPT ? FINDING_INTERRUPT_STORM
							    : FINDING_EXCEPTION_STORM;
	if (is_fault(vector))
		fputs("the handler returns to the same fault again and again: ", draft->what);
	else
		fputs("the ", draft->what);
	blame_exception(draft, taken);
	if (vector == VECTOR_TICK) {
		fputs(" is never acknowledged: its handler returns with TTMR[IP] set", draft->what);
		fputs("The handler must write TTMR with bit 28 clear.\n", draft->notes);
	} else if (vector == VECTOR_INTERRUPT) {
		fputs(" is never serviced: its handler returns with the request still pending",
		      draft->what);
		note_interrupt_causes(draft, taken->entry.address);
	}
}

void explain_storm(struct explanation *explanation, struct machine *machine,
		   const struct exceptions *exceptions)
{
	struct draft draft;

	if (begin(&draft, explanation, machine, FINDING_EXCEPTION_STORM)) {
		write_storm(&draft, &exceptions->repeated);
		draft.finding->others[1] = (struct trail){ "the handler returns at",
							   1,
							   { exceptions->returned_from } };
		fprintf(draft.notes,
			"It came %" PRIu64 " times with no instruction run outside the handler.\n",
			exceptions->streak);
	}
	end(&draft);
}

bool is_empty_code(const struct machine *machine, uint32_t pc)
{
	uint32_t word;

	return inspect_word(machine, SPACE_CODE, pc, &word) && !word &&
	       inspect_word(machine, SPACE_CODE, pc + 4, &word) && !word;
}

static bool is_in_empty_memory(const struct machine *machine, const struct endless_loop *loop)
{
	return !loop->dozes && !loop->waits && is_empty_code(machine, loop->trail.pcs[0]);
}

static void write_unhandled(struct draft *draft, const struct endless_loop *loop,
			    const struct taken_exception *taken)
{
	draft->finding->kind = kind_of_exception(taken->entry.vector);
	blame_exception(draft, taken);
	if (is_in_empty_memory(draft->machine, loop)) {
		fprintf(draft->notes,
			"There is no handler for vector 0x%" PRIx32 ": the memory at 0x%08" PRIx32
			" is empty.\n",
			taken->entry.vector, loop->trail.pcs[0]);
		return;
	}
	draft->finding->others[1] = loop->trail;
	draft->finding->others[1].label = "its handler never returns from";
}

static void write_runaway(struct draft *draft, const struct endless_loop *loop)
{
	uint32_t pc = loop->trail.pcs[0];
	uint32_t link = cpu_gpr(draft->machine->cpu, LINK_REGISTER);

	draft->finding->kind = FINDING_RUNAWAY;
	fprintf(draft->what, "execution has run into empty memory at 0x%08" PRIx32 "%s", pc,
		pc < VECTOR_RESET ? ", through a null pointer or return address" : "");
	if (pc == cpu_reset_vector(&draft->machine->processor))
		fputs("The program has no code at the reset vector.\n", draft->notes);
	if (loop->trail.depth == 1 && link >= 8 && link != pc)
		draft->finding->others[0] =
			(struct trail){ "the last call was at", 1, { link - 8 } };
}

void explain_runaway(struct explanation *explanation, struct machine *machine,
		     const struct taken_exception *interrupt)
{
	struct endless_loop loop = { .trail = trail_of(machine, interrupt, NULL) };
	struct draft draft;

	if (begin(&draft, explanation, machine, FINDING_RUNAWAY)) {
		draft.finding->where = loop.trail;
		name_task(&draft, interrupt->gpr[STACK_POINTER]);
		write_runaway(&draft, &loop);
	}
	end(&draft);
}

static void write_device_poll(struct draft *draft, const struct source *awaited)
{
	const struct device *device = inspect_device_at(draft->machine, awaited->physical_address);
	struct register_name name = name_register(draft->machine, awaited->physical_address, false);
	bool reads_input = device && device->channel && channel_has_ended(device->channel) &&
			   is_set_by_input(device, awaited->physical_address, awaited->tested);

	fputs("the guest polls ", draft->what);
	print_register_bits(draft->what, draft->machine, awaited->physical_address,
			    awaited->tested);
	fprintf(draft->what, ", which nothing will %s; the register reads 0x%0*" PRIx32,
		awaited->value & awaited->tested ? "change" : "set", 2 * (int)awaited->size,
		awaited->value);
	snprintf(draft->explanation->object.text, sizeof(draft->explanation->object.text), "%s",
		 name.text);
	draft->explanation->lacks_input = reads_input;
	if (reads_input)
		fprintf(draft->notes, "The input of %s has ended.\n", device->type->section.name);
}

static const char *polled_spr_name(const struct source *source)
{
	if (source->kind != SOURCE_SPR)
		return NULL;
	if (source->address == SPR_TTMR || source->address == SPR_TTCR)
		return source->address == SPR_TTMR ? "TTMR" : "TTCR";
	return source->address == SPR_PICSR ? "PICSR" : NULL;
}

static void write_spr_poll(struct draft *draft, const struct source *awaited)
{
	const char *name = polled_spr_name(awaited);

	fprintf(draft->what,
		"the guest polls %s (bits 0x%" PRIx32 "), which nothing will change; it reads "
		"0x%08" PRIx32,
		name, awaited->tested, awaited->value);
	snprintf(draft->explanation->object.text, sizeof(draft->explanation->object.text), "%s",
		 name);
	if (awaited->address == SPR_TTCR)
		fputs("The tick timer has stopped, or TTMR never started it.\n", draft->notes);
	if (awaited->address == SPR_TTMR)
		fputs("TTMR[IP] is set only while the timer runs with TTMR[IE] set.\n",
		      draft->notes);
}

static void write_rest(struct draft *draft, const struct endless_loop *loop)
{
	draft->finding->kind = loop->dozes ? FINDING_ENDLESS_SLEEP : FINDING_ENDLESS_LOOP;
	draft->explanation->blame = loop->waits ? BLAME_WAIT : BLAME_NONE;
	if (loop->waits && loop->awaited.kind == SOURCE_MEMORY) {
		draft->explanation->object =
			inspect_name(draft->machine, SPACE_DATA, loop->awaited.address);
		fprintf(draft->what,
			"the guest waits for %s (0x%08" PRIx32 "), which holds 0x%" PRIx32
			" and which nothing will change",
			draft->explanation->object.text, loop->awaited.address,
			loop->awaited.value);
	} else if (loop->dozes) {
		fputs("the guest sleeps, and nothing will give it work", draft->what);
	} else {
		fputs("the guest is in a loop that nothing will end", draft->what);
	}
	if (loop->under_tick)
		fputs("The tick timer runs, but its handler changes nothing that is tested.\n",
		      draft->notes);
}

static const char *why_unheeded(const struct cpu *cpu, const struct endless_loop *loop,
				uint32_t line)
{
	if (!cpu_unmasks_line(cpu, line))
		return "PICMR masks it";
	return loop->sr & SR_IEE ? NULL : "SR[IEE] is clear";
}

/* True if a request is pending that the guest would need only to let in. */
static bool note_unheeded(struct draft *draft, const struct endless_loop *loop)
{
	const struct cpu *cpu = draft->machine->cpu;
	bool pending = cpu_spr(cpu, SPR_TTMR) & TTMR_PENDING && !(loop->sr & SR_TEE);
	bool polls = loop->waits && loop->awaited.kind == SOURCE_DEVICE;

	if (pending)
		fputs("A tick is pending, but SR[TEE] is clear.\n", draft->notes);
	for (const struct device *device = draft->machine->devices; device; device = device->next) {
		const char *why = why_unheeded(cpu, loop, device->line);
		bool would = !polls && device->channel && device->type->interrupts_on_input(device);

		if (why && (device->raised || would))
			fprintf(draft->notes, "%s %s interrupt line %" PRIu32 ", but %s.\n",
				device->type->section.name,
				device->raised ? "has raised" : "would on input raise",
				device->line, why);
		pending |= why && device->raised;
	}
	return pending;
}

static void write_wait(struct draft *draft, const struct endless_loop *loop)
{
	draft->finding->where = loop->trail;
	name_task(draft, loop->stack_pointer);
	if (is_in_empty_memory(draft->machine, loop)) {
		write_runaway(draft, loop);
		return;
	}
	if (loop->waits && loop->awaited.kind == SOURCE_DEVICE)
		write_device_poll(draft, &loop->awaited);
	else if (loop->waits && polled_spr_name(&loop->awaited))
		write_spr_poll(draft, &loop->awaited);
	else
		write_rest(draft, loop);
	draft->explanation->shuts_out = note_unheeded(draft, loop);
	if (draft->explanation->shuts_out && (loop->waits || loop->dozes))
		draft->explanation->blame = BLAME_CERTAIN;
}

/* A handler may have left by a jump, long ago. Then interrupts are usually on again. */
static const struct taken_exception *find_unhandled(const struct endless_loop *loop,
						    const struct exceptions *exceptions)
{
	const struct taken_exception *fault = open_fault(exceptions, 0);
	bool shut_in = !(loop->sr & (SR_TEE | SR_IEE)) && loop->sr & SR_SM;

	if (fault)
		return shut_in || !loop->waits ? fault : NULL;
	return exceptions->depth && shut_in && !loop->waits && !loop->takes_exceptions
		       ? exceptions->open
		       : NULL;
}

void explain_loop(struct explanation *explanation, struct machine *machine,
		  const struct endless_loop *loop, const struct exceptions *exceptions)
{
	const struct taken_exception *unhandled = find_unhandled(loop, exceptions);
	const struct taken_exception *second = open_fault(exceptions, 1);
	struct draft draft;

	if (begin(&draft, explanation, machine, FINDING_ENDLESS_POLL)) {
		if (unhandled && second)
			write_double_fault(&draft, unhandled, second);
		else if (unhandled)
			write_unhandled(&draft, loop, unhandled);
		else
			write_wait(&draft, loop);
		if (!unhandled && exceptions->depth && !loop->takes_exceptions) {
			fputs("A handler has not returned: ", draft.notes);
			print_exception(draft.notes, machine, &exceptions->open->entry);
			fputs(".\n", draft.notes);
		}
	}
	end(&draft);
}
