/*
 * Writes the report on a loop that was proved endless (prover.h): what the guest waits for, or
 * which exception led there. A "runaway" is execution that has run into zeroed memory.
 */
#include <inttypes.h>
#include <string.h>

#include "cpu/core/tick.h"
#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/check/hangs/explanation.h"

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

static void write_unhandled(struct explanation *out, const struct endless_loop *loop,
			    const struct taken_exception *taken)
{
	out->finding.kind = finding_for_vector(taken->entry.vector);
	write_exception(out, taken);
	if (is_in_empty_memory(out->machine, loop)) {
		fprintf(out->notes,
			"There is no handler for vector 0x%" PRIx32 ": the memory at 0x%08" PRIx32
			" is empty.\n",
			taken->entry.vector, loop->backtrace.pcs[0]);
		return;
	}
	out->finding.related[1] = loop->backtrace;
	out->finding.related[1].label = "its handler never returns from";
}

static void write_runaway(struct explanation *out, const struct endless_loop *loop)
{
	uint32_t pc = loop->backtrace.pcs[0];
	uint32_t link = cpu_gpr(out->machine->cpu, LINK_REGISTER);

	out->finding.kind = FINDING_RUNAWAY;
	fprintf(out->what, "execution has run into empty memory at 0x%08" PRIx32 "%s", pc,
		pc < VECTOR_RESET ? ", through a null pointer or return address" : "");
	if (pc == cpu_reset_vector(&out->machine->processor))
		fputs("The program has no code at the reset vector.\n", out->notes);
	if (loop->backtrace.depth == 1 && link >= 8 && link != pc)
		out->finding.related[0] =
			(struct backtrace){ "the last call was at", 1, .pcs = { link - 8 } };
}

void explain_runaway(struct explanation *out, struct machine *machine,
		     const struct taken_exception *interrupt)
{
	struct endless_loop loop = { .backtrace = backtrace_of_exception(machine, interrupt) };

	if (explanation_begin(out, machine, FINDING_RUNAWAY)) {
		out->finding.where = loop.backtrace;
		write_task_name(out, interrupt->gpr[STACK_POINTER]);
		write_runaway(out, &loop);
	}
	explanation_end(out);
}

/* A prompt may serve the network while it waits for a key. */
static void write_prompt(struct explanation *out, const struct endless_loop *loop)
{
	const char *console = loop->ended_console->region->name;

	fprintf(out->what, "the guest waits for input, and that of %s has ended", console);
	snprintf(out->object.text, sizeof(out->object.text), "%s", console);
	out->lacks_input = true;
	fputs("It also polls ", out->notes);
	print_register_bits(out->notes, out->machine, loop->awaited.physical_address,
			    loop->awaited.tested);
	fputs(", for which no input will come either.\n", out->notes);
}

static void write_device_poll(struct explanation *out, const struct endless_loop *loop)
{
	const struct loop_input *awaited = &loop->awaited;
	const struct device *device = inspect_device_at(out->machine, awaited->physical_address);
	struct register_name name = name_register(out->machine, awaited->physical_address, false);
	bool reads_input = device && device->channel && channel_has_ended(device->channel) &&
			   is_set_by_input(device, awaited->physical_address, awaited->tested);

	if (reads_input && loop->ended_console && loop->ended_console != device) {
		write_prompt(out, loop);
		return;
	}
	fputs("the guest polls ", out->what);
	print_register_bits(out->what, out->machine, awaited->physical_address, awaited->tested);
	fprintf(out->what, ", which nothing will %s; the register reads 0x%0*" PRIx32,
		awaited->value & awaited->tested ? "change" : "set", 2 * (int)awaited->size,
		awaited->value);
	snprintf(out->object.text, sizeof(out->object.text), "%s", name.text);
	out->lacks_input = reads_input;
	out->remedy = remedy_for_poll(out->machine, awaited);
	if (reads_input)
		fprintf(out->notes, "The input of %s has ended.\n", device->region->name);
}

static const char *polled_spr_name(const struct loop_input *input)
{
	if (input->kind != INPUT_SPR)
		return NULL;
	if (input->address == SPR_TTMR || input->address == SPR_TTCR)
		return input->address == SPR_TTMR ? "TTMR" : "TTCR";
	return input->address == SPR_PICSR ? "PICSR" : NULL;
}

static void write_spr_poll(struct explanation *out, const struct loop_input *awaited)
{
	const char *name = polled_spr_name(awaited);

	fprintf(out->what,
		"the guest polls %s (bits 0x%" PRIx32 "), which nothing will change; it reads "
		"0x%08" PRIx32,
		name, awaited->tested, awaited->value);
	snprintf(out->object.text, sizeof(out->object.text), "%s", name);
	if (awaited->address == SPR_TTCR)
		fputs("The tick timer has stopped, or TTMR never started it.\n", out->notes);
	if (awaited->address == SPR_TTMR)
		fputs("TTMR[IP] is set only while the timer runs with TTMR[IE] set.\n", out->notes);
}

static void write_idle_loop(struct explanation *out, const struct endless_loop *loop)
{
	out->finding.kind = loop->dozes ? FINDING_ENDLESS_SLEEP : FINDING_ENDLESS_LOOP;
	out->severity = loop->waits ? HANG_WAITS : HANG_IDLES;
	if (loop->waits && loop->awaited.kind == INPUT_MEMORY) {
		out->object = inspect_name(out->machine, SPACE_DATA, loop->awaited.address);
		fprintf(out->what,
			"the guest waits for %s (0x%08" PRIx32 "), which holds 0x%" PRIx32
			" and which nothing will change",
			out->object.text, loop->awaited.address, loop->awaited.value);
	} else if (loop->dozes) {
		fputs("the guest sleeps, and nothing will give it work", out->what);
	} else {
		fputs("the guest is in a loop that nothing will end", out->what);
	}
	if (loop->waits && loop->ended_console)
		fprintf(out->notes, "The input of %s has ended.\n",
			loop->ended_console->region->name);
	if (loop->under_tick)
		fputs("The tick timer runs, but its handler changes nothing that is tested.\n",
		      out->notes);
}

static const char *why_masked(const struct cpu *cpu, const struct endless_loop *loop, uint32_t line)
{
	if (!cpu_unmasks_line(cpu, line))
		return "PICMR masks it";
	return loop->sr & SR_IEE ? NULL : "SR[IEE] is clear";
}

/* Notes the interrupts that are masked. True if one of them is pending. */
static bool note_masked_requests(struct explanation *out, const struct endless_loop *loop)
{
	const struct cpu *cpu = out->machine->cpu;
	bool pending = cpu_spr(cpu, SPR_TTMR) & TTMR_PENDING && !(loop->sr & SR_TEE);
	bool polls = loop->waits && loop->awaited.kind == INPUT_DEVICE;

	if (pending)
		fputs("A tick is pending, but SR[TEE] is clear.\n", out->notes);
	for (const struct device *device = out->machine->devices; device; device = device->next) {
		const char *why = device_has_irq(device)
					  ? why_masked(cpu, loop, irq_pic_input(&device->irq))
					  : NULL;
		bool would = !polls && device->channel && device->type->interrupts_on_input(device);

		if (why && (device->irq.raised || would))
			fprintf(out->notes, "%s %s interrupt line %" PRIu32 ", but %s.\n",
				device->region->name,
				device->irq.raised ? "has raised" : "would on input raise",
				irq_pic_input(&device->irq), why);
		pending |= why && device->irq.raised;
	}
	return pending;
}

static void write_wait(struct explanation *out, const struct endless_loop *loop)
{
	out->finding.where = loop->backtrace;
	write_task_name(out, loop->stack_pointer);
	if (is_in_empty_memory(out->machine, loop)) {
		write_runaway(out, loop);
		return;
	}
	if (loop->waits && loop->awaited.kind == INPUT_DEVICE)
		write_device_poll(out, loop);
	else if (loop->waits && polled_spr_name(&loop->awaited))
		write_spr_poll(out, &loop->awaited);
	else
		write_idle_loop(out, loop);
	if (note_masked_requests(out, loop) && (loop->waits || loop->dozes))
		out->severity = HANG_IS_BUG;
}

/* A handler may switch to a task that had blocked in a call, and so goes on without l.rfe. */
static bool is_in_handler(const struct machine *machine, const struct endless_loop *loop,
			  const struct exceptions *exceptions)
{
	return exceptions->depth && !loop->takes_exceptions &&
	       !is_on_another_tasks_stack(machine, loop->stack_pointer,
					  exceptions->open->gpr[STACK_POINTER]);
}

/*
 * The exception whose handler the guest is stuck in, or NULL. A handler that never ran l.rfe may
 * have left by a jump long ago; interrupts are then usually enabled again.
 */
static const struct taken_exception *find_unhandled(const struct machine *machine,
						    const struct endless_loop *loop,
						    const struct exceptions *exceptions)
{
	const struct taken_exception *fault = open_fault(exceptions, 0);
	bool in_handler_mode = !(loop->sr & (SR_TEE | SR_IEE)) && loop->sr & SR_SM;

	if (fault)
		return in_handler_mode || !loop->waits ? fault : NULL;
	return in_handler_mode && !loop->waits && is_in_handler(machine, loop, exceptions)
		       ? exceptions->open
		       : NULL;
}

void explain_loop(struct explanation *out, struct machine *machine, const struct endless_loop *loop,
		  const struct exceptions *exceptions)
{
	const struct taken_exception *unhandled = find_unhandled(machine, loop, exceptions);
	const struct taken_exception *second = open_fault(exceptions, 1);

	if (explanation_begin(out, machine, FINDING_ENDLESS_POLL)) {
		if (unhandled && second)
			write_double_fault(out, unhandled, second);
		else if (unhandled)
			write_unhandled(out, loop, unhandled);
		else
			write_wait(out, loop);
		if (!unhandled && is_in_handler(machine, loop, exceptions)) {
			fputs("A handler has not returned: ", out->notes);
			print_exception(out->notes, machine, &exceptions->open->entry);
			fputs(".\n", out->notes);
		}
	}
	explanation_end(out);
}
