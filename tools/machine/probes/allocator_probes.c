#include "tools/machine/probes/allocator_probes.h"

#include "cpu/isa/abi.h"
#include "tools/machine/inspect/memory.h"

enum { LARGEST_BULK = 1 << 16 }; /* a count above this is damage */

static uint32_t argument(const struct machine *machine, uint32_t number)
{
	return cpu_gpr(machine->cpu, FIRST_ARGUMENT + number - 1);
}

/* 0 if there is nothing to read, in which case the guest is about to fault too. */
static uint32_t word_at(const struct machine *machine, uint32_t address)
{
	uint32_t word;

	return inspect_word(machine, SPACE_DATA, address, &word) ? word : 0;
}

static void record(const struct machine *machine, enum trace_event_kind kind, uint32_t value)
{
	cpu_record(machine->cpu, &(struct trace_event){ .kind = kind, .values = { value } });
}

static void record_array(const struct machine *machine, uint32_t array, uint32_t count)
{
	for (uint32_t i = 0; i < min_u64(count, LARGEST_BULK); i++)
		record(machine, TRACE_PROBED_RESULT, word_at(machine, array + 4 * i));
}

/* Removes the call that was made with this r1 and return address. False if there is none. */
static bool take_awaited(struct allocator_probes *probes, struct awaited_result *wanted)
{
	for (size_t i = 0; i < probes->awaited.count; i++) {
		const struct awaited_result *at = &probes->awaited.items[i];

		if (at->sp == wanted->sp && at->return_address == wanted->return_address) {
			*wanted = *at;
			vector_remove(&probes->awaited, i);
			return true;
		}
	}
	return false;
}

static void see_entry(struct machine *machine, const struct allocator *allocator)
{
	struct allocator_probes *probes = &machine->allocators;
	struct awaited_result call = { .return_address = cpu_gpr(machine->cpu, LINK_REGISTER),
				       .sp = cpu_gpr(machine->cpu, STACK_POINTER) };
	uint32_t count_argument = allocator->function.count_argument;

	if (allocator->function.traits & ALLOCATOR_PROBED_SIZE) {
		uint32_t value = argument(machine, allocator->size.argument);

		record(machine, TRACE_PROBED_SIZE,
		       allocator->size.is_in_pool ? word_at(machine, value + allocator->size.offset)
						  : value);
	}
	if (!(allocator->function.traits & ALLOCATOR_PROBED_RESULT))
		return;
	take_awaited(probes, &call); /* an exception makes the function start over */
	call.destination = argument(machine, allocator->result_argument);
	call.bulk_count = count_argument ? argument(machine, count_argument) : 0;
	if (allocator->function.role == ROLE_FREE)
		record_array(machine, call.destination, call.bulk_count);
	else if ((call.bulk_count || !count_argument) && !vector_push(&probes->awaited, call))
		recorder_abandon(machine->recorder);
}

/* A bulk call returns how many blocks it gave. Any other has a status, which is 0 for success. */
static void see_return(const struct machine *machine, const struct awaited_result *call)
{
	uint32_t value = cpu_gpr(machine->cpu, RETURN_VALUE);

	if (call->bulk_count)
		record_array(machine, call->destination,
			     (uint32_t)min_u64(value, call->bulk_count));
	else
		record(machine, TRACE_PROBED_RESULT,
		       value ? 0 : word_at(machine, call->destination));
}

static void on_hook(void *self, const struct cpu_event *event)
{
	struct machine *machine = self;
	struct allocator_probes *probes = &machine->allocators;
	struct awaited_result call = { .return_address = event->pc,
				       .sp = cpu_gpr(machine->cpu, STACK_POINTER) };

	if (take_awaited(probes, &call))
		see_return(machine, &call);
	for (size_t i = 0; i < probes->probed.count; i++)
		if (probes->probed.items[i]->function.address == event->pc)
			see_entry(machine, probes->probed.items[i]);
}

bool allocator_probes_find(struct machine *machine, struct error *err)
{
	struct allocator_probes *probes = &machine->allocators;

	if (probes->were_found)
		return true;
	probes->were_found = true;
	if (!allocators_find(&probes->list, machine->setup.config, machine->setup.image,
			     ALLOCATORS_OF_MACHINE, err))
		return false;
	for (const struct allocator *at = probes->list.items; at != vector_end(&probes->list); at++)
		if (!vector_push(&probes->recorded, at->function) ||
		    (at->function.traits & ALLOCATOR_PROBED && !vector_push(&probes->probed, at)))
			return fail_no_memory(err);
	return true;
}

void allocator_probes_start(struct machine *machine)
{
	struct allocator_probes *probes = &machine->allocators;

	for (size_t i = 0; i < probes->list.count; i++)
		cpu_hook_function(machine->cpu, probes->list.items[i].function.address, true);
	if (!probes->probed.count || probes->observer.notify)
		return;
	probes->observer =
		(struct cpu_observer){ on_hook, machine, .events = CPU_EVENT_FUNCTION_HOOK };
	cpu_observe(machine->cpu, &probes->observer);
}

void allocator_probes_free(struct allocator_probes *probes)
{
	allocators_free(&probes->list);
	vector_free(&probes->recorded);
	vector_free(&probes->probed);
	vector_free(&probes->awaited);
}
