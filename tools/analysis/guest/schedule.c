#include "tools/analysis/guest/schedule.h"

#include <inttypes.h>

#include "support/trace/block.h"
#include "tools/analysis/replay/linked.h"

/* After so many slices, each open wait adds them up for itself, and they are dropped. */
enum { MAX_SLICES = 4096 };

struct scheduled_thread {
	bool exists;
	uint32_t task;		 /* that its time goes to */
	uint32_t state;		 /* enum task_state, or 0 if none was told */
	uint64_t since;		 /* the time before this has been counted */
	uint32_t object, holder; /* as in its last TRACE_TASK_STATE */

	bool is_waiting;
	struct task_wait wait;
	uint32_t awaited;	 /* the object of `wait` */
	uint64_t possible_start; /* of `wait`, at the earliest */
	size_t first_slice;
	VECTOR(struct task_slice) others; /* who ran during `wait`, before `first_slice` */
};

/* Cores' clocks differ a little, so an interval may seem to end before it has begun. */
static uint64_t between(uint64_t start, uint64_t end)
{
	return end > start ? end - start : 0;
}

static bool is_running(const struct schedule *schedule, uint32_t id)
{
	for (uint32_t core = 0; core < schedule->replay->context->core_count; core++)
		if (schedule->running[core] == id)
			return true;
	return false;
}

/* The cycles end now. */
static void run_for(struct schedule *schedule, uint64_t cycles)
{
	const uint32_t task = guest_state(schedule->guest)->task, core = schedule->replay->core;
	const uint32_t id = schedule->running[core];
	const struct scheduled_thread *thread = id ? &schedule->threads.items[id] : NULL;
	struct task_times *times = must_at(&schedule->tasks, task);

	times->running += cycles;
	times->on_core[core] += cycles;
	times->migrations += times->last_core && times->last_core != core + 1;
	times->last_core = core + 1;
	if (thread && thread->task != task)
		must_at(&schedule->tasks, thread->task)->interrupted += cycles;
	if (!thread)
		return;
	if (!schedule->slices.count || schedule->slice_has_ended ||
	    vector_last(&schedule->slices)->task != task ||
	    vector_last(&schedule->slices)->core != core)
		must_push(&schedule->slices, (struct task_slice){ .task = task, .core = core });
	vector_last(&schedule->slices)->cycles += cycles;
	vector_last(&schedule->slices)->end = schedule->now;
	schedule->slice_has_ended = false;
}

static uint64_t *sum_of(const struct schedule *schedule, const struct task_slice *slice)
{
	return &schedule->sums.items[(size_t)slice->task * schedule->replay->context->core_count +
				     slice->core];
}

/* Moves the slices since the wait began into its own sums. */
static void add_up_slices(struct schedule *schedule, struct scheduled_thread *thread)
{
	must_extend(&schedule->sums, schedule->tasks.count * schedule->replay->context->core_count);
	for (size_t i = 0; i < thread->others.count; i++)
		*sum_of(schedule, &thread->others.items[i]) = thread->others.items[i].cycles;
	for (size_t i = thread->first_slice; i < schedule->slices.count; i++) {
		const struct task_slice *slice = &schedule->slices.items[i];
		/* Another core's sleep is told at its end, and may have begun before the wait. */
		const uint64_t cycles =
			min_u64(slice->cycles, between(thread->wait.start, slice->end));

		if (!*sum_of(schedule, slice) && cycles)
			must_push(&thread->others, *slice);
		*sum_of(schedule, slice) += cycles;
	}
	for (struct task_slice *at = thread->others.items; at < vector_end(&thread->others); at++) {
		at->cycles = *sum_of(schedule, at);
		*sum_of(schedule, at) = 0;
	}
	thread->first_slice = schedule->slices.count;
}

static void drop_slices(struct schedule *schedule)
{
	for (struct scheduled_thread *at = schedule->threads.items;
	     at < vector_end(&schedule->threads); at++) {
		if (at->is_waiting)
			add_up_slices(schedule, at);
		at->first_slice = 0;
	}
	schedule->slices.count = 0;
}

static void find_who_ran(struct schedule *schedule, struct scheduled_thread *thread)
{
	struct task_wait *wait = &thread->wait;

	add_up_slices(schedule, thread);
	wait->holder_ran = 0;
	for (const struct task_slice *at = thread->others.items; at < vector_end(&thread->others);
	     at++)
		if (at->task == wait->holder)
			wait->holder_ran = min_u64(wait->holder_ran + at->cycles, wait->cycles);
		else if (at->task != thread->task && at->core == schedule->replay->core &&
			 at->cycles > wait->meanwhile.cycles)
			wait->meanwhile =
				(struct task_cycles){ at->task, min_u64(at->cycles, wait->cycles) };
}

static void count_lock_wait(struct schedule *schedule, struct scheduled_thread *thread)
{
	const uint64_t key[] = { thread->task, thread->wait.holder,
				 (uintptr_t)thread->wait.object };
	struct lock_waits *waits = keyed_at(&schedule->locks, key, sizeof(key));

	waits->task = thread->task;
	waits->cycles += thread->wait.cycles;
	if (!waits->count++ || thread->wait.cycles > waits->longest.cycles) {
		find_who_ran(schedule, thread);
		waits->longest = thread->wait;
	}
}

static void end_wait(struct schedule *schedule, struct scheduled_thread *thread)
{
	struct task_times *times = must_at(&schedule->tasks, thread->task);

	if (!thread->is_waiting)
		return;
	thread->is_waiting = false;
	thread->wait.cycles = between(thread->wait.start, schedule->now);
	if (thread->wait.holder != NO_TASK)
		count_lock_wait(schedule, thread);
	if (thread->wait.cycles > times->longest.cycles) {
		find_who_ran(schedule, thread);
		times->longest = thread->wait;
	}
	times->longest_possible_wait = max_u64(times->longest_possible_wait,
					       between(thread->possible_start, schedule->now));
	thread->others.count = 0;
}

/* The name that an event gave, or else that of the symbol there, or else the address. */
static const char *name_of_object(struct schedule *schedule, const struct scheduled_thread *thread)
{
	uint32_t process = guest_model(schedule->guest)->tasks.items[thread->task]->process;
	uint32_t address = thread->object;
	const char *name = *keyed_at(&schedule->object_names, &address, sizeof(address));
	struct linked_address linked;
	const struct symbol *symbol;
	char text[256];

	if (name)
		return name;
	linked = images_at(&schedule->replay->images, process, address, NULL);
	symbol = linked_symbol(linked);
	if (symbol && symbol->address == linked.address)
		return must_intern_text(&schedule->texts, symbol->name);
	/* A futex is often a word within its mutex. */
	if (symbol && symbol->kind == SYMBOL_OBJECT)
		snprintf(text, sizeof(text), "%.200s+0x%" PRIx32, symbol->name,
			 linked.address - symbol->address);
	else
		snprintf(text, sizeof(text), "0x%08" PRIx32, address);
	return must_intern_text(&schedule->texts, text);
}

/* Begins, goes on with or ends the wait of a thread that does not run, as its state now asks. */
static void update_wait(struct schedule *schedule, struct scheduled_thread *thread,
			uint64_t possible_start)
{
	bool is_blocked = thread->state == TASK_BLOCKED && thread->object;

	if (thread->state != TASK_READY && !(is_blocked && thread->object == thread->awaited))
		end_wait(schedule, thread);
	if (!thread->is_waiting && (is_blocked || thread->state == TASK_READY)) {
		thread->is_waiting = schedule->slice_has_ended = true;
		thread->awaited = is_blocked ? thread->object : 0;
		thread->possible_start = possible_start;
		thread->first_slice = schedule->slices.count;
		thread->wait = (struct task_wait){
			.start = schedule->now,
			.object = is_blocked ? name_of_object(schedule, thread) : NULL,
			.holder = NO_TASK,
			.woken_by = NO_TASK,
		};
	}
	if (is_blocked && thread->wait.holder == NO_TASK &&
	    thread->holder < schedule->threads.count &&
	    schedule->threads.items[thread->holder].exists)
		thread->wait.holder = schedule->threads.items[thread->holder].task;
}

/* Counts the time up to `known` under the thread's state, and the rest as unknown. */
static void count_time(struct schedule *schedule, uint32_t id, uint64_t known)
{
	struct scheduled_thread *thread = &schedule->threads.items[id];
	struct task_times *times = must_at(&schedule->tasks, thread->task);
	uint64_t *const counters[] = {
		&times->unknown, [TASK_READY] = &times->ready, [TASK_BLOCKED] = &times->blocked,
		[TASK_SUSPENDED] = &times->suspended
	};

	if (!is_running(schedule, id) && thread->state < ARRAY_LENGTH(counters)) {
		*counters[thread->state] += between(thread->since, known);
		times->unknown += between(known, schedule->now);
	}
	times->has_states |= thread->state && thread->state != TASK_ENDED;
	thread->since = max_u64(thread->since, schedule->now);
}

/* NULL unless the model has accepted the id. */
static struct scheduled_thread *find_thread(struct schedule *schedule, uint32_t id)
{
	const struct guest_model *model = guest_model(schedule->guest);
	const struct model_thread *known =
		id < model->threads.count ? model->threads.items[id] : NULL;
	struct scheduled_thread *thread = known ? must_at(&schedule->threads, id) : NULL;

	if (!thread)
		return NULL;
	if (!thread->exists)
		*thread = (struct scheduled_thread){ true, known->task->number,
						     .since = schedule->now };
	/* A thread that is renamed gets a new task. */
	if (thread->task != known->task->number)
		count_time(schedule, id, schedule->now);
	thread->task = known->task->number;
	schedule->has_threads = true;
	return thread;
}

static void see_state(struct schedule *schedule, const struct trace_event *event)
{
	uint32_t id = event->values[0], object = event->values[2];
	struct scheduled_thread *thread = find_thread(schedule, id);
	uint64_t known;

	if (event->text)
		*keyed_at(&schedule->object_names, &object, sizeof(object)) =
			*event->text ? must_intern_text(&schedule->texts, event->text) : NULL;
	if (!thread)
		return;
	known = event->values[5]
			? max_u64(thread->since, min_u64(schedule->last_switch, schedule->now))
			: schedule->now;
	count_time(schedule, id, known);
	if (thread->state == TASK_BLOCKED && event->values[1] == TASK_READY && thread->is_waiting &&
	    !event->values[5])
		thread->wait.woken_by = guest_state(schedule->guest)->task;
	thread->state = event->values[1];
	thread->object = object;
	thread->holder = event->values[3];
	if (!is_running(schedule, id))
		update_wait(schedule, thread, known);
	if (thread->state == TASK_ENDED)
		vector_free(&thread->others);
}

static void see_switch(struct schedule *schedule, uint32_t id)
{
	struct scheduled_thread *thread = find_thread(schedule, id);
	uint32_t last = schedule->running[schedule->replay->core];

	if (!thread || id == last)
		return;
	count_time(schedule, id, schedule->now);
	/* Nothing waits before the kernel has started. */
	for (size_t i = 0; !schedule->has_switched && i < schedule->threads.count; i++)
		schedule->threads.items[i].wait.start = schedule->threads.items[i].possible_start =
			schedule->now;
	end_wait(schedule, thread);
	if (thread->state)
		thread->state = TASK_READY;
	if (last) {
		count_time(schedule, last, schedule->now);
		update_wait(schedule, &schedule->threads.items[last], schedule->now);
	}
	schedule->running[schedule->replay->core] = id;
	schedule->has_switched = true;
	schedule->last_switch = schedule->now;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct schedule *schedule = self;

	schedule->now = schedule->replay->cycle;
	if (event->kind == TRACE_IDLE)
		run_for(schedule, trace_idle_cycles(event));
	else if (event->kind == TRACE_TASK)
		see_switch(schedule, event->values[0]);
	else if (event->kind == TRACE_TASK_INFO)
		find_thread(schedule, event->values[0]);
	else if (event->kind == TRACE_TASK_STATE)
		see_state(schedule, event);
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct schedule *schedule = self;

	schedule->now = batch->cycles[range.end];
	run_for(schedule, schedule->now - batch->cycles[range.first]);
	if (schedule->slices.count >= MAX_SLICES)
		drop_slices(schedule);
	return range.end;
}

static void finish(void *self)
{
	struct schedule *schedule = self;

	schedule->now = replay_elapsed(schedule->replay);
	for (uint32_t id = 0; id < schedule->threads.count; id++)
		if (schedule->threads.items[id].exists) {
			count_time(schedule, id, schedule->now);
			end_wait(schedule, &schedule->threads.items[id]);
		}
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct schedule *schedule = self;

	schedule->replay = replay;
	schedule->guest = guest_of(replay, GUEST_TASKS, err);
	return schedule->guest != NULL;
}

static void close_tracker(void *self)
{
	struct schedule *schedule = self;

	for (size_t i = 0; i < schedule->threads.count; i++)
		vector_free(&schedule->threads.items[i].others);
	vector_free(&schedule->threads);
	vector_free(&schedule->tasks);
	vector_free(&schedule->slices);
	vector_free(&schedule->sums);
	keyed_free(&schedule->locks);
	keyed_free(&schedule->object_names);
	intern_clear(&schedule->texts);
}

struct schedule *schedule_of(struct replay *replay, struct error *err)
{
	static const struct tracker_type tracker = {
		sizeof(struct schedule),
		open_tracker,
		close_tracker,
		{ .steps = see_steps, .event = see_event, .finish = finish },
	};

	return replay_tracker(replay, &tracker, err);
}

const char *why_waits_are_unknown(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->tasks.count; i++)
		if (schedule->tasks.items[i].has_states)
			return NULL;
	if (schedule->replay->context->version < 3)
		return "the recording is of an older format, which has no states of tasks";
	if (!schedule->has_threads && files_ran_stripped(&schedule->replay->recording->files))
		return "no operating system was recognised: " STRIPPED_RUN_ADVICE;
	return schedule->has_threads
		       ? "the kernel's description has no task_ready or task_blocked (section os)"
		       : recording_why_no_tasks(schedule->replay->recording);
}
