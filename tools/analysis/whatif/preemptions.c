#include "tools/analysis/whatif/preemptions.h"

#include "tools/analysis/common/alloc.h"

/* Another task's sleep may be what ends the run, if it is over 1/FINAL_PART and ends in the last.
 */
enum { LEAST_SLEPT_INTERRUPTS = 2, FINAL_PART = 10 };

/* A task sleeps if it gives way of itself, misses an interrupt, and is brought back by a later one.
 */
struct flow_sleep {
	bool gave_way;
	uint64_t left_cycle, left_interrupts;
	uint64_t cycles;		  /* of all its sleeps */
	uint64_t last_cycles, woke_cycle; /* of its last */
};

static struct flow_sleep *sleep_of(struct preemptions *self, const struct model_flow *flow)
{
	return must_at(&self->sleeps, flow->number);
}

static void see_switch(struct preemptions *self, uint64_t cycle)
{
	const uint32_t interrupt = self->interrupt;
	struct flow_sleep *left = sleep_of(self, self->flow), *next;

	self->count += interrupt != 0;
	left->gave_way = !interrupt;
	left->left_cycle = cycle;
	left->left_interrupts = self->interrupts;
	next = sleep_of(self, self->model->flow);
	if (interrupt && next->gave_way &&
	    self->interrupts - next->left_interrupts >= LEAST_SLEPT_INTERRUPTS) {
		next->last_cycles = cycle - next->left_cycle;
		next->cycles += next->last_cycles;
		next->woke_cycle = cycle;
	}
}

static uint32_t see_steps(void *context, const struct block_batch *batch, struct step_range range)
{
	struct preemptions *self = context;
	const struct model_handler *handler = flow_handler(self->model->flow);

	if (self->flow && self->flow != self->model->flow)
		see_switch(self, batch->cycles[range.first]);
	self->flow = self->model->flow;
	self->interrupt = handler ? handler->interrupt : 0;
	return range.end;
}

static void see_event(void *context, const struct trace_event *event)
{
	struct preemptions *self = context;

	self->interrupts += event->kind == TRACE_EXCEPTION && vector_is_interrupt(event->values[0]);
	if (event->kind == TRACE_CORE)
		self->flow = NULL;
}

static void finish(void *context)
{
	struct preemptions *self = context;
	const uint64_t elapsed = replay_elapsed(self->replay);
	uint64_t slept = self->flow ? sleep_of(self, self->flow)->cycles : 0;

	for (const struct flow_sleep *at = self->sleeps.items; at < vector_end(&self->sleeps); at++)
		if (at->woke_cycle >= elapsed - elapsed / FINAL_PART &&
		    at->last_cycles > elapsed / FINAL_PART)
			slept = max_u64(slept, at->last_cycles);
	self->slept_share = (double)slept / (double)max_u64(elapsed, 1);
}

static bool open_tracker(void *context, struct replay *replay, struct error *err)
{
	struct preemptions *self = context;
	struct guest *guest = guest_of(replay, GUEST_TASKS, err);

	self->replay = replay;
	self->model = guest ? guest_model(guest) : NULL;
	return guest != NULL;
}

static void close_tracker(void *context)
{
	struct preemptions *self = context;

	vector_free(&self->sleeps);
}

static const struct tracker_type tracker = {
	sizeof(struct preemptions),
	open_tracker,
	close_tracker,
	{ .steps = see_steps, .event = see_event, .finish = finish },
};

const struct preemptions *preemptions_of(struct replay *replay, struct error *err)
{
	return replay_tracker(replay, &tracker, err);
}
