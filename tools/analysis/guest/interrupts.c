#include "tools/analysis/guest/interrupts.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

/* A block that ran while the interrupt waited. */
struct waited_block {
	uintptr_t function; /* its symbol, or 0 */
	uint32_t address, place, task;
	uint64_t cycles;
};

void interrupts_free(struct interrupts *interrupts)
{
	for (uint32_t i = 0; i < SOURCES; i++)
		keyed_free(&interrupts->sources[i].latencies);
	keyed_free(&interrupts->places);
}

uint32_t interrupts_place(struct guest *guest, const struct trace_block *block)
{
	struct linked_address linked = replay_linked_code(guest->replay, block->pc, block->flags);
	uintptr_t key[2];

	if (!source_of(guest->replay->sources, block->flags).program)
		linked.address = model_linked(&guest->model, block->pc, block->flags);
	key[0] = (uintptr_t)linked.image;
	key[1] = linked.address;
	*keyed_at(&guest->interrupts.places, key, sizeof(key)) = linked;
	return guest->interrupts.places.latest;
}

/* Lists the blocks that ran during the wait, from the finest history that goes back far enough. */
static size_t list_waited_blocks(struct guest *guest, uint64_t latency, struct waited_block *blocks)
{
	const struct interrupts *interrupts = &guest->interrupts;
	const struct core_past *past = guest_past(guest);
	uint64_t end = guest->replay->cycle;
	uint64_t request = end - min_u64(latency, end);
	uint64_t newest = past->blocks - 1;
	uint32_t scale = 0;
	size_t count = 0;

	for (; scale + 1 < HISTORY_SCALES && newest >= RECENT_BLOCKS &&
	       past->history[scale][(newest + 1) % RECENT_BLOCKS].cycle > request;
	     scale++)
		newest >>= SCALE_BITS;
	for (; count < RECENT_BLOCKS && count <= newest && end > request; count++) {
		struct past_block block = past->history[scale][(newest - count) % RECENT_BLOCKS];
		struct linked_address linked = interrupts->places.items[block.place];

		blocks[count] = (struct waited_block){ (uintptr_t)linked_function(linked),
						       linked.address, block.place, block.task,
						       end - max_u64(block.cycle, request) };
		end = block.cycle;
	}
	return count;
}

static int by_function_and_pc(const void *left, const void *right)
{
	const struct waited_block *a = left, *b = right;

	if (a->function != b->function)
		return a->function > b->function ? 1 : -1;
	return (a->address > b->address) - (a->address < b->address);
}

/* Finds the busiest block of the function in which most of the wait was spent. */
static void find_holder(struct guest *guest, struct interrupt_source *source)
{
	struct waited_block blocks[RECENT_BLOCKS];
	size_t count = list_waited_blocks(guest, source->worst, blocks);
	uint64_t most = 0, in_function = 0, in_block = 0, in_busiest = 0;
	const struct waited_block *busiest = blocks;

	qsort(blocks, count, sizeof(*blocks), by_function_and_pc);
	for (const struct waited_block *at = blocks; at < blocks + count; at++) {
		if (at > blocks && at->function != at[-1].function)
			in_function = in_busiest = 0;
		if (at > blocks && at->address != at[-1].address)
			in_block = 0;
		in_function += at->cycles;
		in_block += at->cycles;
		if (in_block >= in_busiest) {
			in_busiest = in_block;
			busiest = at;
		}
		if (in_function >= most) {
			most = in_function;
			source->holder = guest->interrupts.places.items[busiest->place];
			source->holder_task = busiest->task;
		}
	}
}

static void note_latency(struct guest *guest, struct interrupt_source *source,
			 const struct trace_event *event)
{
	uint32_t latency = event->values[3];

	++*keyed_at(&source->latencies, &latency, sizeof(latency));
	if (latency > source->worst && guest_past(guest)->blocks) {
		source->worst = latency;
		source->worst_at = guest->replay->cycle;
		source->taken = model_link(&guest->model, event->values[1]);
		find_holder(guest, source);
	}
}

static uint32_t source_number(uint32_t vector, uint32_t line)
{
	return vector == VECTOR_INTERRUPT && line < INTERRUPT_LINES ? VECTOR_SLOTS + line
								    : exception_slot(vector);
}

void interrupts_see_waiting(struct guest *guest, const struct trace_event *event)
{
	uint32_t number = source_number(event->values[0], event->values[1] - 1);
	struct interrupt_source *source = &guest->interrupts.sources[number];

	source->vector = event->values[0];
	source->waiting = (uint64_t)event->values[3] << 32 | event->values[2];
	if (source->waiting > source->worst && guest_past(guest)->blocks) {
		source->worst = source->waiting;
		find_holder(guest, source);
	}
}

void interrupts_enter(struct guest *guest, const struct trace_event *event)
{
	uint32_t vector = event->values[0];
	uint32_t number = source_number(vector, event->values[2] - 1);
	struct interrupt_source *source = &guest->interrupts.sources[number];

	source->vector = vector;
	source->count++;
	if (guest->trackers & GUEST_INTERRUPTS && vector_is_interrupt(vector))
		note_latency(guest, source, event);
}

void interrupts_charge(struct guest *guest)
{
	struct interrupts *interrupts = &guest->interrupts;
	struct model_handler *handler = flow_handler(guest->model.flow);
	uint64_t now = replay_cycle_of(guest->replay, guest->model.core);
	uint64_t cycles = now - guest_past(guest)->charged_until;
	struct interrupt_source *source;

	guest_past(guest)->charged_until = now;
	if (!handler)
		return;
	source = &interrupts->sources[source_number(handler->vector, handler->line - 1)];
	handler->cycles += cycles;
	source->cycles += cycles;
	source->longest = max_u64(source->longest, handler->cycles);
}
