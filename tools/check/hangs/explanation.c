#include "tools/check/hangs/explanation.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/check/hangs/explanation_writer.h"
#include "tools/machine/inspect/backtrace.h"

/* Without memory for the streams, the finding has only its name. */
bool writer_begin(struct explanation_writer *writer, struct explanation *explanation,
		  struct machine *machine, enum finding_kind kind)
{
	*explanation = (struct explanation){
		.finding = { .kind = kind, .what = explanation->what, .notes = explanation->notes }
	};
	*writer = (struct explanation_writer){
		explanation, &explanation->finding, machine,
		fmemopen(explanation->what, sizeof(explanation->what) - 1, "w"),
		fmemopen(explanation->notes, sizeof(explanation->notes) - 1, "w")
	};
	return writer->what && writer->notes;
}

void writer_end(struct explanation_writer *writer)
{
	struct explanation *explanation = writer->explanation;

	if (writer->what)
		fclose(writer->what);
	if (writer->notes)
		fclose(writer->notes);
	writer->finding->object = explanation->object.text[0] ? explanation->object.text : NULL;
	writer->finding->task = explanation->task.text[0] ? explanation->task.text : NULL;
}

void explanation_add_note(struct explanation *explanation, const char *line)
{
	size_t length = strlen(explanation->notes);

	snprintf(explanation->notes + length, sizeof(explanation->notes) - length, "%s", line);
}

/* A task is known by its stack: "tasks[2].stack[17]" gives "tasks[2].stack". */
void write_task_name(struct explanation_writer *writer, uint32_t sp)
{
	const struct symbol *symbol = image_symbol_at(writer->machine->setup.image, sp - 1);
	struct address_name stack = inspect_symbol_name(writer->machine, sp - 1);
	char *cut = strrchr(stack.text, '+');

	if (!symbol || symbol->kind != SYMBOL_OBJECT)
		return;
	if (cut)
		*cut = '\0';
	cut = strrchr(stack.text, '[');
	if (cut && !strchr(cut, '.'))
		*cut = '\0';
	snprintf(writer->explanation->task.text, sizeof(stack.text), "the one on %.200s",
		 stack.text);
}

struct backtrace backtrace_of_exception(struct machine *machine,
					const struct taken_exception *taken, const char *label)
{
	const struct exception_entry *entry = &taken->entry;
	struct frame_registers registers = { .pc = entry->pc,
					     .known = UINT32_MAX,
					     .in_delay_slot = entry->in_delay_slot,
					     .jump_target = entry->jump_target };

	memcpy(registers.gpr, taken->gpr, sizeof(registers.gpr));
	return findings_backtrace_from(machine, &registers, label);
}

void write_exception(struct explanation_writer *writer, const struct taken_exception *taken)
{
	const struct exception_entry *entry = &taken->entry;
	struct image *image = writer->machine->setup.image;
	bool went_astray =
		failed_to_fetch(writer->machine, entry) || entry->vector == VECTOR_ILLEGAL;

	print_exception(writer->what, writer->machine, entry);
	writer->finding->where = backtrace_of_exception(writer->machine, taken, NULL);
	writer->explanation->object = exception_object(writer->machine, entry);
	write_task_name(writer, taken->gpr[STACK_POINTER]);
	if (went_astray && entry->previous_pc + 4 != entry->pc && !entry->in_delay_slot &&
	    entry->previous_pc != entry->pc &&
	    image_function_at(image, entry->pc) != image_function_at(image, entry->previous_pc))
		writer->finding->related[0] =
			(struct backtrace){ "reached from", 1, { entry->previous_pc - 4 } };
}

enum finding_kind finding_for_vector(uint32_t vector)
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
	struct explanation_writer writer;

	if (writer_begin(&writer, explanation, machine, finding_for_vector(taken->entry.vector))) {
		write_exception(&writer, taken);
		fputs("Its handler has not returned.\n", writer.notes);
	}
	writer_end(&writer);
}

void write_double_fault(struct explanation_writer *writer, const struct taken_exception *first,
			const struct taken_exception *second)
{
	writer->finding->kind = FINDING_DOUBLE_FAULT;
	fputs("a fault inside its own handler; the first was: ", writer->what);
	write_exception(writer, first);
	writer->finding->related[1] =
		(struct backtrace){ "the handler faults at", 1, { second->entry.pc } };
	fputs("The handler's fault: ", writer->notes);
	print_exception(writer->notes, writer->machine, &second->entry);
	fprintf(writer->notes, ".\nThe stack pointer was 0x%08" PRIx32 " at the first fault.\n",
		first->gpr[STACK_POINTER]);
}

void explain_double_fault(struct explanation *explanation, struct machine *machine,
			  const struct taken_exception *first, const struct taken_exception *second)
{
	struct explanation_writer writer;

	if (writer_begin(&writer, explanation, machine, FINDING_DOUBLE_FAULT))
		write_double_fault(&writer, first, second);
	writer_end(&writer);
}

/* Prints the registers that usually say why a device interrupts. */
static void note_interrupt_causes(struct explanation_writer *writer, uint32_t line)
{
	static const char *const telling[] = { "IER", "IIR/FCR", "LSR", "INT_SOURCE", "INTS" };
	const struct device *device = device_on_line(writer->machine, line);
	uint32_t base = device ? section_u32(device->section, "baseaddr") : 0;

	for (const struct device_register *at = device ? device->type->registers : NULL;
	     at && at->name; at++) {
		enum width width = 1U << log2_u64(device->type->widths);
		uint8_t bytes[4] = { 0 };

		for (size_t i = 0; i < ARRAY_LENGTH(telling); i++)
			if (strcmp(at->name, telling[i]) == 0 &&
			    inspect_read(writer->machine, SPACE_PHYSICAL, base + at->offset,
					 bytes + 4 - width, width))
				fprintf(writer->notes, "%s is 0x%02" PRIx32 ".\n",
					name_register(writer->machine, base + at->offset, false)
						.text,
					load_be32(bytes));
	}
}

static void write_storm(struct explanation_writer *writer, const struct taken_exception *taken)
{
	uint32_t vector = taken->entry.vector;

	writer->finding->kind = vector == VECTOR_TICK	     ? FINDING_TICK_STORM
				: vector == VECTOR_INTERRUPT ? FINDING_INTERRUPT_STORM
							     : FINDING_EXCEPTION_STORM;
	if (is_fault(vector))
		fputs("the handler returns to the same fault again and again: ", writer->what);
	else
		fputs("the ", writer->what);
	write_exception(writer, taken);
	if (vector == VECTOR_TICK) {
		fputs(" is never acknowledged: its handler returns with TTMR[IP] set",
		      writer->what);
		fputs("The handler must write TTMR with bit 28 clear.\n", writer->notes);
	} else if (vector == VECTOR_INTERRUPT) {
		fputs(" is never serviced: its handler returns with the request still pending",
		      writer->what);
		note_interrupt_causes(writer, taken->entry.address);
	}
}

void explain_storm(struct explanation *explanation, struct machine *machine,
		   const struct exceptions *exceptions)
{
	struct explanation_writer writer;

	if (writer_begin(&writer, explanation, machine, FINDING_EXCEPTION_STORM)) {
		write_storm(&writer, &exceptions->repeated);
		writer.finding->related[1] = (struct backtrace){ "the handler returns at",
								 1,
								 { exceptions->returned_from } };
		fprintf(writer.notes,
			"It came %" PRIu64 " times with no instruction run outside the handler.\n",
			exceptions->streak);
	}
	writer_end(&writer);
}
