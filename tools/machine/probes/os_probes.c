#include "tools/machine/probes/os_probes.h"

#include "mem/mmu.h"
#include "tools/guest/os/description.h"
#include "tools/guest/os/linux/linux.h"
#include "tools/machine/inspect/memory.h"
#include "tools/machine/inspect/thread_numbers.h"
#include "tools/machine/probes/process_allocators.h"
#include "tools/machine/probes/task_names.h"

struct os_probes {
	struct machine *machine;
	struct os_guest guest;
	struct cpu_observer observer;
	bool opened;
	struct os *os;
	struct process_allocators allocators;
	struct task_names names;
	struct thread_numbers numbers;
	VECTOR(uint32_t) holders; /* by task, the one that it waits for without a timeout; or 0 */
	bool has_new_deadlock;
	uint32_t viewed_task;
	uint64_t viewed_at; /* an instruction count */
};

static const uint8_t *locate_physical(void *self, uint32_t address, uint32_t size)
{
	const struct os_probes *probes = self;
	const struct bus *bus = &probes->machine->bus;
	const struct region *region = bus->main;

	if (!region || address - region->base >= region_reach(region))
		region = bus_resolve(bus, &address);
	if (!region_is_plain(region) || (uint64_t)address + size > region_range(region).end)
		return NULL;
	return bus->memory + address;
}

static const uint8_t *locate(void *self, uint32_t address, uint32_t size)
{
	const struct os_probes *probes = self;
	uint32_t last = address + size - 1, physical, physical_last;

	if (!inspect_translate(probes->machine, SPACE_DATA, address, &physical))
		return NULL;
	if ((address ^ last) & PAGE_MASK &&
	    (!inspect_translate(probes->machine, SPACE_DATA, last, &physical_last) ||
	     physical_last - physical != size - 1))
		return NULL;
	return locate_physical(self, physical, size);
}

static uint32_t gpr(void *self, uint32_t number)
{
	const struct os_probes *probes = self;

	return cpu_gpr(probes->machine->cpu, number);
}

static uint32_t spr(void *self, uint32_t number)
{
	const struct os_probes *probes = self;

	return cpu_spr(probes->machine->cpu, number);
}

static bool hook_function(void *self, uint32_t address)
{
	const struct os_probes *probes = self;
	struct cpu *cpu = probes->machine->cpu;

	return probes->machine->recorder ? cpu_hook_function(cpu, address, false)
					 : cpu_hook_rare_function(cpu, address);
}

/* True if the task's wait closes a cycle. */
static bool note_holder(struct os_probes *probes, const uint32_t *state)
{
	uint32_t task = state[0], at = state[1] == TASK_BLOCKED && !state[4] ? state[3] : 0;

	if (!vector_extend(&probes->holders, (size_t)task + 1))
		return false;
	probes->holders.items[task] = at;
	for (size_t i = 0; at && at != task && i < probes->holders.count; i++)
		at = at < probes->holders.count ? probes->holders.items[at] : 0;
	return at == task;
}

static void emit(void *self, const struct trace_event *event)
{
	struct os_probes *probes = self;

	cpu_record(probes->machine->cpu, event);
	process_allocators_see_event(&probes->allocators, probes->machine, event);
	task_names_see_event(&probes->names, event, cpu_instructions(probes->machine->cpu));
	if (event->kind == TRACE_TASK_STATE)
		probes->has_new_deadlock |= note_holder(probes, event->values);
	if (event->kind != TRACE_TASK || !probes->has_new_deadlock)
		return;
	probes->has_new_deadlock = false;
	FOR_OBSERVERS (at, probes->machine, deadlocked)
		at->deadlocked(at->self);
}

static void on_probe(void *self, const struct cpu_event *event)
{
	const struct os_probes *probes = self;
	struct os *os = probes->os;

	if (event->kind == CPU_EVENT_STATE_RESUMED)
		os->type->resynchronise(os);
	else if (probes->machine->replaying)
		return;
	else if (event->kind == CPU_EVENT_STACK_SWITCH)
		os->type->stack_switched(os, event->stack_switch.old_sp,
					 event->stack_switch.new_sp);
	else
		os->type->hook(os, event->pc);
}

static bool open_reader(struct os_probes *probes, struct error *err)
{
	const struct machine_setup *setup = &probes->machine->setup;

	probes->opened = true;
	return os_open(&(struct os_setup){ setup->image, setup->config, &probes->guest },
		       &probes->os, err);
}

bool os_probes_create(struct machine *machine, struct error *err)
{
	struct os_probes *probes = calloc_or_fail(sizeof(*probes), err);

	if (!probes)
		return false;
	machine->os_probes = probes;
	probes->machine = machine;
	probes->guest = (struct os_guest){ .self = probes,
					   .locate = locate,
					   .locate_physical = locate_physical,
					   .gpr = gpr,
					   .spr = spr,
					   .hook_function = hook_function,
					   .emit = emit };
	return !os_is_configured(machine->setup.config) || open_reader(probes, err);
}

struct os *machine_os(const struct machine *machine)
{
	struct os_probes *probes = machine->os_probes;
	struct error why;

	if (!probes->opened && !open_reader(probes, &why))
		report_warning(&machine->setup.config->reporter, "%s", why.message);
	return probes->os;
}

const struct os_guest *machine_os_guest(const struct machine *machine)
{
	return &machine->os_probes->guest;
}

void machine_name_task(const struct machine *machine, struct os_task *task)
{
	task_names_complete(&machine->os_probes->names, task, cpu_instructions(machine->cpu));
}

struct thread_numbers *machine_thread_numbers(const struct machine *machine)
{
	return &machine->os_probes->numbers;
}

void machine_view_task(const struct machine *machine, uint32_t control_block)
{
	struct os_probes *probes = machine->os_probes;

	probes->viewed_task = probes->os && probes->os->type->page_directory ? control_block : 0;
	probes->viewed_at = cpu_instructions(machine->cpu);
}

uint32_t machine_viewed_task(const struct machine *machine)
{
	struct os_probes *probes = machine->os_probes;

	if (probes && probes->viewed_task && probes->viewed_at != cpu_instructions(machine->cpu))
		probes->viewed_task = 0;
	return probes ? probes->viewed_task : 0;
}

void os_probes_start(struct machine *machine)
{
	struct os_probes *probes = machine->os_probes;
	struct os *os = machine->recorder || !image_is_linux_kernel(machine->setup.image)
				? machine_os(machine)
				: NULL;
	struct error why;

	if (machine->setup.sysroot && !os && linux_is_unreadable(machine->setup.image, &why))
		report_warning(&machine->setup.config->reporter, "--sysroot has no effect: %s",
			       why.message);
	if (!os)
		return;
	probes->observer = (struct cpu_observer){ .notify = on_probe, .self = probes };
	if (os->type->hook)
		probes->observer.events |= CPU_EVENT_FUNCTION_HOOK;
	if (os->type->stack_switched && machine->recorder)
		probes->observer.events |= CPU_EVENT_STACK_SWITCH;
	if (os->type->resynchronise)
		probes->observer.events |= CPU_EVENT_STATE_RESUMED;
	cpu_observe(machine->cpu, &probes->observer);
	if (os->type->start)
		os->type->start(os, machine->recorder != NULL);
}

void os_probes_destroy(struct machine *machine)
{
	if (!machine->os_probes)
		return;
	os_close(machine->os_probes->os);
	process_allocators_free(&machine->os_probes->allocators);
	vector_free(&machine->os_probes->holders);
	task_names_free(&machine->os_probes->names);
	thread_numbers_clear(&machine->os_probes->numbers);
	free(machine->os_probes);
}
