/* Puts into words what an endless loop waits for. */
#include <inttypes.h>
#include <string.h>

#include "cpu/core/tick.h"
#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/check/hangs/explanation_writer.h"
#include "tools/machine/inspect/backtrace.h"

bool is_empty_code(const struct machine *machine, uint32_t pc)
{
	uint32_t word;

	return inspect_word(machine, SPACE_CODE, pc, &word) && !word &&
	       inspect_word(machine, SPACE_CODE, pc + 4, &word) && !word;
}

static bool is_in_empty_memory(const struct machine *machine, const struct endless_loop *loop)
{
	return !loop->dozes && !loop->waits && is_empty_code(machine, loop->backtrace.pcs[0]);
}

static void write_unhandled(struct explanation_writer *writer, const struct endless_loop *loop,
			    const struct taken_exception *taken)
{
	writer->finding->kind = finding_for_vector(taken->entry.vector);
	write_exception(writer, taken);
	if (is_in_empty_memory(writer->machine, loop)) {
		fprintf(writer->notes,
			"There is no handler for vector 0x%" PRIx32 ": the memory at 0x%08" PRIx32
			" is empty.\n",
			taken->entry.vector, loop->backtrace.pcs[0]);
		return;
	}
	writer->finding->related[1] = loop->backtrace;
	writer->finding->related[1].label = "its handler never returns from";
}

static void write_runaway(struct explanation_writer *writer, const struct endless_loop *loop)
{
	uint32_t pc = loop->backtrace.pcs[0];
	uint32_t link = cpu_gpr(writer->machine->cpu, LINK_REGISTER);

	writer->finding->kind = FINDING_RUNAWAY;
	fprintf(writer->what, "execution has run into empty memory at 0x%08" PRIx32 "%s", pc,
		pc < VECTOR_RESET ? ", through a null pointer or return address" : "");
	if (pc == cpu_reset_vector(&writer->machine->processor))
		fputs("The program has no code at the reset vector.\n", writer->notes);
	if (loop->backtrace.depth == 1 && link >= 8 && link != pc)
		writer->finding->related[0] =
			(struct backtrace){ "the last call was at", 1, { link - 8 } };
}

void explain_runaway(struct explanation *explanation, struct machine *machine,
		     const struct taken_exception *interrupt)
{
	struct endless_loop loop = { .backtrace =
					     backtrace_of_exception(machine, interrupt, NULL) };
	struct explanation_writer writer;

	if (writer_begin(&writer, explanation, machine, FINDING_RUNAWAY)) {
		writer.finding->where = loop.backtrace;
		write_task_name(&writer, interrupt->gpr[STACK_POINTER]);
		write_runaway(&writer, &loop);
	}
	writer_end(&writer);
}

static void write_device_poll(struct explanation_writer *writer, const struct loop_input *awaited)
{
	const struct device *device = inspect_device_at(writer->machine, awaited->physical_address);
	struct register_name name =
		name_register(writer->machine, awaited->physical_address, false);
	bool reads_input = device && device->channel && channel_has_ended(device->channel) &&
			   is_set_by_input(device, awaited->physical_address, awaited->tested);

	fputs("the guest polls ", writer->what);
	print_register_bits(writer->what, writer->machine, awaited->physical_address,
			    awaited->tested);
	fprintf(writer->what, ", which nothing will %s; the register reads 0x%0*" PRIx32,
		awaited->value & awaited->tested ? "change" : "set", 2 * (int)awaited->size,
		awaited->value);
	snprintf(writer->explanation->object.text, sizeof(writer->explanation->object.text), "%s",
		 name.text);
	writer->explanation->lacks_input = reads_input;
	if (reads_input)
		fprintf(writer->notes, "The input of %s has ended.\n", device->region->name);
}

static const char *polled_spr_name(const struct loop_input *input)
{
	if (input->kind != INPUT_SPR)
		return NULL;
	if (input->address == SPR_TTMR || input->address == SPR_TTCR)
		return input->address == SPR_TTMR ? "TTMR" : "TTCR";
	return input->address == SPR_PICSR ? "PICSR" : NULL;
}

static void write_spr_poll(struct explanation_writer *writer, const struct loop_input *awaited)
{
	const char *name = polled_spr_name(awaited);

	fprintf(writer->what,
		"the guest polls %s (bits 0x%" PRIx32 "), which nothing will change; it reads "
		"0x%08" PRIx32,
		name, awaited->tested, awaited->value);
	snprintf(writer->explanation->object.text, sizeof(writer->explanation->object.text), "%s",
		 name);
	if (awaited->address == SPR_TTCR)
		fputs("The tick timer has stopped, or TTMR never started it.\n", writer->notes);
	if (awaited->address == SPR_TTMR)
		fputs("TTMR[IP] is set only while the timer runs with TTMR[IE] set.\n",
		      writer->notes);
}

static void write_idle_loop(struct explanation_writer *writer, const struct endless_loop *loop)
{
	writer->finding->kind = loop->dozes ? FINDING_ENDLESS_SLEEP : FINDING_ENDLESS_LOOP;
	writer->explanation->severity = loop->waits ? HANG_WAITS : HANG_IDLES;
	if (loop->waits && loop->awaited.kind == INPUT_MEMORY) {
		writer->explanation->object =
			inspect_name(writer->machine, SPACE_DATA, loop->awaited.address);
		fprintf(writer->what,
			"the guest waits for %s (0x%08" PRIx32 "), which holds 0x%" PRIx32
			" and which nothing will change",
			writer->explanation->object.text, loop->awaited.address,
			loop->awaited.value);
	} else if (loop->dozes) {
		fputs("the guest sleeps, and nothing will give it work", writer->what);
	} else {
		fputs("the guest is in a loop that nothing will end", writer->what);
	}
	if (loop->under_tick)
		fputs("The tick timer runs, but its handler changes nothing that is tested.\n",
		      writer->notes);
}

static const char *why_masked(const struct cpu *cpu, const struct endless_loop *loop, uint32_t line)
{
	if (!cpu_unmasks_line(cpu, line))
		return "PICMR masks it";
	return loop->sr & SR_IEE ? NULL : "SR[IEE] is clear";
}

/* True if a request is pending that the guest would need only to let in. */
static bool note_masked_requests(struct explanation_writer *writer, const struct endless_loop *loop)
{
	const struct cpu *cpu = writer->machine->cpu;
	bool pending = cpu_spr(cpu, SPR_TTMR) & TTMR_PENDING && !(loop->sr & SR_TEE);
	bool polls = loop->waits && loop->awaited.kind == INPUT_DEVICE;

	if (pending)
		fputs("A tick is pending, but SR[TEE] is clear.\n", writer->notes);
	for (const struct device *device = writer->machine->devices; device;
	     device = device->next) {
		const char *why = why_masked(cpu, loop, irq_pic_input(&device->irq));
		bool would = !polls && device->channel && device->type->interrupts_on_input(device);

		if (why && (device->irq.raised || would))
			fprintf(writer->notes, "%s %s interrupt line %" PRIu32 ", but %s.\n",
				device->region->name,
				device->irq.raised ? "has raised" : "would on input raise",
				irq_pic_input(&device->irq), why);
		pending |= why && device->irq.raised;
	}
	return pending;
}

static void write_wait(struct explanation_writer *writer, const struct endless_loop *loop)
{
	writer->finding->where = loop->backtrace;
	write_task_name(writer, loop->stack_pointer);
	if (is_in_empty_memory(writer->machine, loop)) {
		write_runaway(writer, loop);
		return;
	}
	if (loop->waits && loop->awaited.kind == INPUT_DEVICE)
		write_device_poll(writer, &loop->awaited);
	else if (loop->waits && polled_spr_name(&loop->awaited))
		write_spr_poll(writer, &loop->awaited);
	else
		write_idle_loop(writer, loop);
	if (note_masked_requests(writer, loop) && (loop->waits || loop->dozes))
		writer->explanation->severity = HANG_IS_BUG;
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
	struct explanation_writer writer;

	if (writer_begin(&writer, explanation, machine, FINDING_ENDLESS_POLL)) {
		if (unhandled && second)
			write_double_fault(&writer, unhandled, second);
		else if (unhandled)
			write_unhandled(&writer, loop, unhandled);
		else
			write_wait(&writer, loop);
		if (!unhandled && exceptions->depth && !loop->takes_exceptions) {
			fputs("A handler has not returned: ", writer.notes);
			print_exception(writer.notes, machine, &exceptions->open->entry);
			fputs(".\n", writer.notes);
		}
	}
	writer_end(&writer);
}
