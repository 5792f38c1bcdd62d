#include "tools/check/hangs/explanation.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/guest/containers.h"
#include "tools/machine/inspect/backtrace.h"
#include "tools/machine/inspect/tasks.h"

enum { UNWOUND_FRAMES = 64 };

bool explanation_begin(struct explanation *out, struct machine *machine, enum finding_kind kind)
{
	*out = (struct explanation){ .finding = { kind, out->what_text, .notes = out->notes_text },
				     .machine = machine };
	out->what = fmemopen(out->what_text, sizeof(out->what_text) - 1, "w");
	out->notes = fmemopen(out->notes_text, sizeof(out->notes_text) - 1, "w");
	return out->what && out->notes;
}

void explanation_end(struct explanation *out)
{
	if (out->what)
		fclose(out->what);
	if (out->notes)
		fclose(out->notes);
	out->finding.object = out->object.text[0] ? out->object.text : NULL;
	out->finding.task = out->task.text[0] ? out->task.text : NULL;
}

void explanation_add_note(struct explanation *out, const char *line)
{
	size_t length = strlen(out->notes_text);

	snprintf(out->notes_text + length, sizeof(out->notes_text) - length, "%s", line);
}

/* Whether unwinding shows the stack to be only a part of the variable, as a heap block is. */
static bool is_part_of(const struct machine *machine, struct range variable)
{
	struct frame frames[UNWOUND_FRAMES];
	size_t count = inspect_backtrace(machine, frames, UNWOUND_FRAMES);
	const struct frame *first = &frames[count - 1];
	uint32_t top = first->cfa ? first->cfa : first->registers.gpr[STACK_POINTER];

	return count < UNWOUND_FRAMES && first->function && variable.start < top &&
	       top <= variable.end && !stack_tops(top, variable);
}

/* The names that the guest model would give, as far as a stopped machine tells them. */
static void name_task_by_stack(struct explanation *out, uint32_t sp)
{
	struct image *image = out->machine->setup.image;
	const struct backtrace *where = &out->finding.where;
	struct stack_variable variable = stack_variable_at(image, sp - 1);
	const char *name = variable.name;

	if (!name[0])
		return;
	if (is_part_of(out->machine, variable.range))
		name = "";
	for (uint32_t i = 0; i < where->depth; i++) {
		const struct symbol *function = image_function_at(image, where->pcs[i]);

		if (function && (symbol_is_named(function, "main") ||
				 function == image_function_at(image, image_entry(image).address)))
			name = "main";
	}
	snprintf(out->task.text, sizeof(out->task.text), "%.200s", name);
}

static bool is_on_stack(const struct os_task *task, uint32_t sp)
{
	return task->stack_start && task->stack_start < sp && sp <= task->stack_end;
}

bool is_on_another_tasks_stack(const struct machine *machine, uint32_t sp, uint32_t earlier_sp)
{
	struct task_list tasks;
	bool is_other = false;

	inspect_tasks(machine, &tasks);
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++)
		is_other |= is_on_stack(at, sp) && !is_on_stack(at, earlier_sp);
	vector_free(&tasks);
	return is_other;
}

/*
 * The running task, unless `sp` is from an earlier moment on another's stack. If r1 is on that
 * stack too, the running task has overflowed into it.
 */
void write_task_name(struct explanation *out, uint32_t sp)
{
	struct task_list tasks;
	const struct os_task *found;

	out->task_sp = sp;
	inspect_tasks(out->machine, &tasks);
	found = task_list_find(&tasks, tasks.running);
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++)
		if (is_on_stack(at, sp) &&
		    !is_on_stack(at, cpu_gpr(out->machine->cpu, STACK_POINTER)))
			found = at;
	if (found)
		snprintf(out->task.text, sizeof(out->task.text), "%s", found->name);
	else
		name_task_by_stack(out, sp);
	vector_free(&tasks);
}

struct backtrace backtrace_of_exception(struct machine *machine,
					const struct taken_exception *taken)
{
	const struct exception_entry *entry = &taken->entry;
	struct frame_registers registers = { .pc = entry->pc,
					     .known = UINT32_MAX,
					     .in_delay_slot = entry->in_delay_slot,
					     .jump_target = entry->jump_target };

	memcpy(registers.gpr, taken->gpr, sizeof(registers.gpr));
	return findings_backtrace_from(machine, &registers);
}

void write_exception(struct explanation *out, const struct taken_exception *taken)
{
	const struct exception_entry *entry = &taken->entry;
	struct image *image = out->machine->setup.image;
	bool went_astray = failed_to_fetch(out->machine, entry) || entry->vector == VECTOR_ILLEGAL;

	print_exception(out->what, out->machine, entry);
	out->finding.where = backtrace_of_exception(out->machine, taken);
	out->object = exception_object(out->machine, entry);
	out->remedy = remedy_for_exception(out->machine, entry);
	write_task_name(out, taken->gpr[STACK_POINTER]);
	if (went_astray && entry->previous_pc + 4 != entry->pc && !entry->in_delay_slot &&
	    entry->previous_pc != entry->pc &&
	    image_function_at(image, entry->pc) != image_function_at(image, entry->previous_pc))
		out->finding.related[0] =
			(struct backtrace){ "reached from", 1, .pcs = { entry->previous_pc - 4 } };
}

enum finding_kind finding_for_vector(uint32_t vector)
{
	if (vector == VECTOR_ALIGNMENT)
		return FINDING_UNALIGNED_ACCESS;
	if (vector == VECTOR_ILLEGAL)
		return FINDING_ILLEGAL_INSTRUCTION;
	return vector == VECTOR_BUS_ERROR ? FINDING_BUS_ERROR : FINDING_UNHANDLED_EXCEPTION;
}

void explain_open_exception(struct explanation *out, struct machine *machine,
			    const struct taken_exception *taken)
{
	if (explanation_begin(out, machine, finding_for_vector(taken->entry.vector))) {
		write_exception(out, taken);
		fputs("Its handler has not returned.\n", out->notes);
	}
	explanation_end(out);
}

void write_double_fault(struct explanation *out, const struct taken_exception *first,
			const struct taken_exception *second)
{
	out->finding.kind = FINDING_DOUBLE_FAULT;
	fputs("a fault inside its own handler; the first was: ", out->what);
	write_exception(out, first);
	out->finding.related[1] =
		(struct backtrace){ "the handler faults at", 1, .pcs = { second->entry.pc } };
	fputs("The handler's fault: ", out->notes);
	print_exception(out->notes, out->machine, &second->entry);
	fprintf(out->notes, ".\nThe stack pointer was 0x%08" PRIx32 " at the first fault.\n",
		first->gpr[STACK_POINTER]);
}

void explain_double_fault(struct explanation *out, struct machine *machine,
			  const struct taken_exception *first, const struct taken_exception *second)
{
	if (explanation_begin(out, machine, FINDING_DOUBLE_FAULT))
		write_double_fault(out, first, second);
	explanation_end(out);
}

/* Prints the registers that usually say why a device interrupts. */
static void note_interrupt_causes(struct explanation *out, uint32_t line)
{
	static const char *const telling[] = { "IER", "IIR/FCR", "LSR", "INT_SOURCE", "INTS" };
	const struct device *device = device_on_line(out->machine, line);
	uint32_t base = device ? section_u32(device->section, "baseaddr") : 0;

	for (const struct device_register *at = device ? device->registers : NULL; at && at->name;
	     at++) {
		enum width width = device_register_width(device, at);
		uint8_t bytes[4] = { 0 };

		for (size_t i = 0; i < ARRAY_LENGTH(telling); i++)
			if (strcmp(at->name, telling[i]) == 0 &&
			    inspect_read(out->machine, SPACE_PHYSICAL, base + at->offset,
					 bytes + 4 - width, width))
				fprintf(out->notes, "%s is 0x%02" PRIx32 ".\n",
					name_register(out->machine, base + at->offset, false).text,
					load_be32(bytes));
	}
}

static void write_storm(struct explanation *out, const struct taken_exception *taken)
{
	uint32_t vector = taken->entry.vector;

	out->finding.kind = vector == VECTOR_TICK	 ? FINDING_TICK_STORM
			    : vector == VECTOR_INTERRUPT ? FINDING_INTERRUPT_STORM
							 : FINDING_EXCEPTION_STORM;
	if (is_fault(vector))
		fputs("the handler returns to the same fault again and again: ", out->what);
	else
		fputs("the ", out->what);
	write_exception(out, taken);
	if (vector == VECTOR_TICK) {
		fputs(" is never acknowledged: its handler returns with TTMR[IP] set", out->what);
		fputs("The handler must write TTMR with bit 28 clear.\n", out->notes);
	} else if (vector == VECTOR_INTERRUPT) {
		fputs(" is never serviced: its handler returns with the request still pending",
		      out->what);
		if (!out->machine->processor.pic.enabled)
			fputs("The board has no PIC, so PICMR masks no line and PICSR shows none. "
			      "To have one, "
			      "use --set pic.enabled=1.\n",
			      out->notes);
		note_interrupt_causes(out, taken->entry.address);
	}
}

void explain_storm(struct explanation *out, struct machine *machine,
		   const struct exceptions *exceptions)
{
	if (explanation_begin(out, machine, FINDING_EXCEPTION_STORM)) {
		write_storm(out, &exceptions->repeated);
		out->finding.related[1] =
			(struct backtrace){ "the handler returns at", 1,
					    .pcs = { exceptions->returned_from } };
		fprintf(out->notes,
			"It came %" PRIu64 " times with no instruction run outside the handler.\n",
			exceptions->streak);
	}
	explanation_end(out);
}
