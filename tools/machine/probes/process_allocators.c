#include "tools/machine/probes/process_allocators.h"

#include "support/trace/allocator.h"
#include "tools/machine/machine.h"

static void warn_once(struct process_allocators *allocators, const struct machine *machine,
		      const struct program *program, const char *why)
{
	if (!allocators->has_warned)
		report_warning(&machine->setup.config->reporter,
			       "the heap of %s is not recorded: %s", program->path, why);
	allocators->has_warned = true;
}

/* NULL without memory. */
static const struct allocator_list *list_of(struct process_allocators *allocators,
					    const struct machine *machine,
					    const struct program *program)
{
	struct allocator_list **list;
	struct error why;

	if (!vector_extend(&allocators->lists, (size_t)program->number + 1))
		return NULL;
	list = &allocators->lists.items[program->number];
	if (*list)
		return *list;
	*list = calloc(1, sizeof(**list));
	if (*list && !allocators_find(*list, machine->setup.config, program->image,
				      ALLOCATORS_OF_PROCESS, &why))
		warn_once(allocators, machine, program, why.message);
	return *list;
}

static void hook_mapping(struct process_allocators *allocators, struct machine *machine,
			 uint32_t process, const struct file_mapping *mapping)
{
	const struct program *program = mapping->file->program;
	const struct allocator_list *list;
	uint32_t bias;

	if (!mapping_bias(mapping, &bias))
		return;
	list = list_of(allocators, machine, program);
	if (!list) {
		recorder_abandon(machine->recorder);
		return;
	}
	for (const struct allocator *at = list->items; at != vector_end(list); at++) {
		struct trace_event event = allocator_announcement(&at->function, process, bias);
		uint32_t address = at->function.address + bias;

		if (!range_contains(mapping->range, address))
			continue;
		if (cpu_hook_function(machine->cpu, address, true))
			cpu_record(machine->cpu, &event);
		else
			warn_once(allocators, machine, program, "too many functions are hooked");
	}
}

void process_allocators_see_event(struct process_allocators *allocators, struct machine *machine,
				  const struct trace_event *event)
{
	const struct file_mapping *mapping;

	/* The machine's own allocators are looked for only if somebody follows the heap. */
	if (!machine->guest_files->sysroot || !machine->allocators.were_found)
		return;
	allocators->images.files = machine->guest_files;
	images_see_event(&allocators->images, event);
	if (event->kind != TRACE_IMAGE)
		return;
	mapping = images_mapping_at(&allocators->images, event->values[0], event->values[1]);
	if (mapping)
		hook_mapping(allocators, machine, event->values[0], mapping);
}

void process_allocators_free(struct process_allocators *allocators)
{
	for (size_t i = 0; i < allocators->lists.count; i++) {
		if (allocators->lists.items[i])
			allocators_free(allocators->lists.items[i]);
		free(allocators->lists.items[i]);
	}
	vector_free(&allocators->lists);
	images_free(&allocators->images);
}
