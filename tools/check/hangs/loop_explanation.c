/* Puts into words what an endless loop waits for. */
#include <inttypes.h>
#include <string.h>

#include "cpu/core/spr.h"
#include "cpu/core/tick.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/draft.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/machine/inspect/backtrace.h"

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
	draft->finding->kind = finding_for_vector(taken->entry.vector);
	draft_blame_exception(draft, taken);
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
	struct endless_loop loop = { .trail = trail_of_exception(machine, interrupt, NULL) };
	struct draft draft;

	if (draft_begin(&draft, explanation, machine, FINDING_RUNAWAY)) {
		draft.finding->where = loop.trail;
		draft_name_task(&draft, interrupt->gpr[STACK_POINTER]);
		write_runaway(&draft, &loop);
	}
	draft_end(&draft);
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
		fprintf(draft->notes, "The input of %s has ended.\n", device->region->name);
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
		const char *why = why_unheeded(cpu, loop, irq_pic_input(&device->irq));
		bool would = !polls && device->channel && device->type->interrupts_on_input(device);

		if (why && (device->irq.raised || would))
			fprintf(draft->notes, "%s %s interrupt line %" PRIu32 ", but %s.\n",
				device->region->name,
				device->irq.raised ? "has raised" : "would on input raise",
				irq_pic_input(&device->irq), why);
		pending |= why && device->irq.raised;
	}
	return pending;
}

static void write_wait(struct draft *draft, const struct endless_loop *loop)
{
	draft->finding->where = loop->trail;
	draft_name_task(draft, loop->stack_pointer);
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
	if (note_unheeded(draft, loop) && (loop->waits || loop->dozes))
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

	if (draft_begin(&draft, explanation, machine, FINDING_ENDLESS_POLL)) {
		if (unhandled && second)
			draft_double_fault(&draft, unhandled, second);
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
	draft_end(&draft);
}
