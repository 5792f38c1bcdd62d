#include "cpu/core/observer.h"

#include "cpu/core/internal.h"

static void add_step_window(struct observers *observers, const struct step_window *window)
{
	if (window->first_insn || window->last_insn) {
		observers->first_insn = min_u64(observers->first_insn, window->first_insn);
		observers->last_insn = max_u64(observers->last_insn,
					       window->last_insn ? window->last_insn : NEVER);
		return;
	}
	observers->first_cycle = min_u64(observers->first_cycle, window->first_cycle);
	if (!window->may_skip_idle)
		observers->idle_limit = min_u64(observers->idle_limit, window->first_cycle);
}

void observers_summarize(struct observers *observers)
{
	observers->events = observers->last_insn = 0;
	observers->first_cycle = observers->idle_limit = observers->first_insn = NEVER;
	for (const struct cpu_observer *each = observers->first; each; each = each->next) {
		observers->events |= each->events;
		if (each->events & CPU_EVENT_STEP)
			add_step_window(observers, &each->steps);
	}
}

/* The link that leads to the observer, or else the one that ends the list. */
static struct cpu_observer **link_to(struct cpu *cpu, const struct cpu_observer *observer)
{
	struct cpu_observer **link = &cpu->observers.first;

	while (*link && *link != observer)
		link = &(*link)->next;
	return link;
}

/* All cores have one list. */
static void share_list(struct cpu *cpu)
{
	observers_summarize(&cpu->observers);
	FOR_OTHER_CORES (other, cpu)
		other->observers = cpu->observers;
}

static void on_trace(void *cpu, const struct raw_trace *trace)
{
	NOTIFY(cpu, CPU_EVENT_TRACE, .trace = trace);
}

void cpu_observe(struct cpu *cpu, struct cpu_observer *observer)
{
	struct cpu_observer **link = link_to(cpu, observer);
	uint32_t added = observer->events & ~cpu->observers.events;

	if (!*link) {
		observer->next = NULL;
		*link = observer;
	}
	if (added & CPU_EVENT_TRACE && cpu->recorder)
		recorder_show_trace(cpu->recorder, on_trace, cpu);
	FOR_EACH_CORE (core, cpu)
		if (added & (CPU_EVENT_BRANCH | CPU_EVENT_ABSENT_SPR | CPU_EVENT_STACK_SWITCH) &&
		    core->translator)
			core->translator_ops->flush(core->translator);
	share_list(cpu);
}

void cpu_unobserve(struct cpu *cpu, struct cpu_observer *observer)
{
	struct cpu_observer **link = link_to(cpu, observer);

	if (*link)
		*link = observer->next;
	share_list(cpu);
}

void cpu_guard(struct cpu *cpu, cpu_guard_fn *guard, void *self)
{
	cpu->stops.guard = guard;
	cpu->stops.guard_self = self;
}

bool cpu_runs_ahead(const struct cpu *cpu)
{
	return cpu->stops.runs_ahead;
}

void observers_notify(struct cpu *cpu, const struct cpu_event *event)
{
	if (UNLIKELY(cpu->stops.runs_ahead) &&
	    event->kind & (CPU_EVENT_FUNCTION_HOOK | CPU_EVENT_STACK_SWITCH) &&
	    !cpu->stops.guard(cpu->stops.guard_self, event->kind))
		return;
	for (const struct cpu_observer *each = cpu->observers.first; each; each = each->next)
		if (each->events & event->kind)
			each->notify(each->self, event);
}

static bool is_in_window(const struct step_window *window, uint64_t cycle, uint64_t insn)
{
	return cycle >= window->first_cycle && insn >= window->first_insn &&
	       (!window->last_insn || insn <= window->last_insn);
}

void observers_notify_step(struct cpu *cpu, const struct step_report *step, uint64_t began)
{
	const struct cpu_event event = { CPU_EVENT_STEP, .step = step };

	for (const struct cpu_observer *each = cpu->observers.first; each; each = each->next)
		if (each->events & CPU_EVENT_STEP &&
		    is_in_window(&each->steps, began, cpu->totals.instructions))
			each->notify(each->self, &event);
}

void cpu_record(struct cpu *cpu, const struct trace_event *event)
{
	if (!cpu->recorder)
		return;
	if (cpu->cluster)
		record_as_core(cpu);
	recorder_event(cpu->recorder, event);
}

const uint32_t *cpu_open_block(const struct cpu *cpu, struct trace_block *block,
			       const uint32_t **values)
{
	*block = block_view(&cpu->block);
	*values = cpu->block.values;
	return cpu->block.addresses;
}
