/*
 * Writes the events about a described kernel's tasks. The running task is read where r1 is
 * replaced. The others are read there too, and around the functions that the description lists.
 * Each remembers the words that its state came from, so that looking at all of them is quick.
 */
#include "tools/guest/os/described.h"

enum hook_kind { STATE_ENTRY = 1, LIST_ENTRY = 2, STATE_RETURN = 4, LIST_RETURN = 8 };

/* The most that a kernel is taken to save below r1 without moving it. */
enum { LARGEST_CONTEXT = 1024 };

static void emit(const struct described_os *kernel, struct trace_event event)
{
	kernel->guest->emit(kernel->guest->self, &event);
}

static struct followed_task *running_task(struct task_probes *probes)
{
	const uint32_t running = probes->running[probes->core];

	return running ? &probes->tasks.items[running - 1] : &probes->boot[probes->core];
}

static bool is_running(const struct task_probes *probes, const struct followed_task *task)
{
	for (uint32_t core = 0; core < MAX_CORES; core++)
		if (probes->running[core] == task - probes->tasks.items + 1)
			return true;
	return false;
}

/* Notes which core has hit a probe. A kernel with one current task has only the first to run it. */
static bool begin_probe(struct described_os *kernel)
{
	struct task_probes *probes = &kernel->probes;

	probes->core = os_core(kernel->guest);
	for (uint32_t core = 0; !kernel->layout.current_task.cores && core < MAX_CORES; core++)
		if (probes->running[core])
			return core == probes->core;
	return true;
}

static struct followed_task *find_task(const struct task_probes *probes, uint32_t control_block)
{
	uint32_t index =
		intern_find(&probes->control_blocks, &control_block, sizeof(control_block));

	return index < probes->tasks.count ? &probes->tasks.items[index] : NULL;
}

/* Reads the task, and describes it if it is new or has changed. */
static void describe(struct described_os *kernel, struct followed_task *task, bool is_new)
{
	struct os_task *told = &task->told;
	struct os_task now;

	kernel->os.type->read_task(&kernel->os, told->control_block, &now);
	if (!is_new && strcmp(now.name, told->name) == 0 && now.stack_start == told->stack_start &&
	    now.stack_end == told->stack_end)
		return;
	now.wait = is_new ? (struct os_wait){ 0 } : told->wait;
	*told = now;
	emit(kernel, (struct trace_event){ TRACE_TASK_INFO,
					   .values = { task->id, now.control_block, 0, 0, 0,
						       now.stack_start, now.stack_end,
						       (uint32_t)now.priority },
					   .text = now.name });
}

/* Gives the control block a new identity. NULL without memory. */
static struct followed_task *begin_task(struct described_os *kernel, uint32_t control_block)
{
	struct task_probes *probes = &kernel->probes;
	uint32_t index = intern(&probes->control_blocks, &control_block, sizeof(control_block));
	struct followed_task *task;

	if (index == INTERN_FAILED || !vector_extend(&probes->tasks, (size_t)index + 1))
		return NULL;
	task = &probes->tasks.items[index];
	*task = (struct followed_task){ .watched.count = UINT32_MAX,
					.id = ++probes->last_id,
					.told.control_block = control_block };
	describe(kernel, task, true);
	return task;
}

static void end_task(const struct described_os *kernel, struct followed_task *task)
{
	if (task->id)
		emit(kernel,
		     (struct trace_event){ TRACE_TASK_STATE, .values = { task->id, TASK_ENDED } });
	task->id = task->watched.count = 0;
}

/*
 * The object's name if the events have not given it yet, or else NULL. A search is slow, so it is
 * repeated only ever more rarely, or when the handle that gave the name has changed.
 */
static const char *news_of_name(struct described_os *kernel, uint32_t object)
{
	struct task_probes *probes = &kernel->probes;
	uint32_t index = intern(&probes->objects, &object, sizeof(object)), value = 0;
	struct named_object *known;
	char name[OS_NAME_BYTES];

	if (index == INTERN_FAILED || !vector_extend(&probes->object_names, (size_t)index + 1))
		return NULL;
	known = &probes->object_names.items[index];
	if (known->variable)
		os_read_word(kernel->guest, known->variable, &value);
	if (!is_power_of_two(++known->waits) && value == known->value)
		return NULL;
	find_object_name(kernel, object, name, &known->variable);
	known->value = 0;
	if (known->variable)
		os_read_word(kernel->guest, known->variable, &known->value);
	if (strcmp(name, known->name) == 0)
		return NULL;
	return memcpy(known->name, name, sizeof(name));
}

static void tell_state(struct described_os *kernel, struct followed_task *task, struct os_wait wait,
		       bool is_late)
{
	static const enum task_state states[] = { [OS_READY] = TASK_READY,
						  [OS_BLOCKED] = TASK_BLOCKED,
						  [OS_SUSPENDED] = TASK_SUSPENDED };
	const struct followed_task *holder =
		wait.holder ? find_task(&kernel->probes, wait.holder) : NULL;
	struct os_wait *told = &task->told.wait;

	if (wait.state == OS_ENDED)
		end_task(kernel, task);
	if (wait.state == OS_ENDED || wait.state == OS_STATE_UNKNOWN ||
	    (wait.state == told->state && wait.object == told->object &&
	     wait.holder == told->holder && wait.is_endless == told->is_endless))
		return;
	emit(kernel,
	     (struct trace_event){
		     TRACE_TASK_STATE,
		     .values = { task->id, states[wait.state], wait.object, holder ? holder->id : 0,
				 wait.state == OS_BLOCKED && !wait.is_endless,
				 is_late && told->state && wait.state != told->state },
		     .text = wait.object ? news_of_name(kernel, wait.object) : NULL });
	*told = wait;
}

static void read_state(struct described_os *kernel, struct followed_task *task, bool is_late)
{
	task->watched.count = 0;
	tell_state(kernel, task, read_wait(kernel, task->told.control_block, &task->watched),
		   is_late);
}

/* A change is late if it was not made by a function that is hooked, and so has no known time. */
static void read_other_states(struct described_os *kernel, bool is_late)
{
	struct task_probes *probes = &kernel->probes;

	if (!kernel->layout.has_states)
		return;
	for (struct followed_task *at = probes->tasks.items, *end = vector_end(&probes->tasks);
	     at < end; at++)
		if (UNLIKELY(watched_words_changed(&at->watched)) && at->id &&
		    !is_running(probes, at))
			read_state(kernel, at, is_late);
}

/* Begins the tasks that have come, and ends those that the kernel's lists have lost. */
static void read_lists(struct described_os *kernel)
{
	struct task_probes *probes = &kernel->probes;
	struct os_control_blocks listed = { 0 };

	list_described_tasks(&kernel->os, &listed);
	for (const uint32_t *at = listed.items; at < vector_end(&listed); at++) {
		struct followed_task *task = find_task(probes, *at);

		if (task && task->id)
			describe(kernel, task, false);
		else if (read_wait(kernel, *at, NULL).state != OS_ENDED)
			task = begin_task(kernel, *at);
		if (task)
			task->is_listed = true;
	}
	for (struct followed_task *at = probes->tasks.items; at < vector_end(&probes->tasks);
	     at++) {
		if (!at->is_listed && kernel->layout.task_lists.count && !vector_failed(&listed))
			end_task(kernel, at);
		at->is_listed = false;
	}
	vector_free(&listed);
}

static void note_exit(struct followed_task *task, uint32_t sp)
{
	size_t kept = 0;

	while (kept < REMEMBERED_EXITS - 1 && task->exits[kept] != sp)
		kept++;
	memmove(task->exits + 1, task->exits, kept * sizeof(task->exits[0]));
	task->exits[0] = sp;
}

/* How far `sp` is from the nearest r1 that the task left with. */
static uint32_t distance_from_exits(const struct followed_task *task, uint32_t sp)
{
	uint32_t nearest = UINT32_MAX;

	for (size_t i = 0; i < REMEMBERED_EXITS && task->exits[i]; i++)
		nearest = min_u64(nearest, min_u64(sp - task->exits[i], task->exits[i] - sp));
	return nearest;
}

/*
 * Whether a control block that is being entered holds another task than when it last ran. Only a
 * task that does not go on where it left can be new, but some kernels always move r1 a little.
 */
static bool is_reused(struct described_os *kernel, const struct followed_task *task, uint32_t sp)
{
	uint32_t distance = distance_from_exits(task, sp);
	char name[OS_NAME_BYTES];

	kernel->probes.resumes_exactly |= distance == 0;
	if (distance == 0 || !task->exits[0])
		return false;
	read_task_name(kernel, task->told.control_block, name);
	return strcmp(name, task->told.name) != 0 || distance > LARGEST_CONTEXT ||
	       (sp == task->first_sp && kernel->probes.resumes_exactly);
}

static struct followed_task *identify(struct described_os *kernel, uint32_t control_block,
				      uint32_t sp)
{
	struct followed_task *task = find_task(&kernel->probes, control_block);
	char name[OS_NAME_BYTES];

	if (task && task->id && is_reused(kernel, task, sp))
		end_task(kernel, task);
	if (!task || !task->id)
		return begin_task(kernel, control_block);
	read_task_name(kernel, control_block, name);
	if (!task->first_sp || strcmp(name, task->told.name) != 0)
		describe(kernel, task, false);
	return task;
}

static void enter(struct described_os *kernel, struct followed_task *task, bool is_late)
{
	if (kernel->layout.has_states)
		tell_state(kernel, task, (struct os_wait){ .state = OS_READY }, is_late);
	kernel->probes.running[kernel->probes.core] =
		(uint32_t)(task - kernel->probes.tasks.items) + 1;
	emit(kernel, (struct trace_event){ TRACE_TASK, .values = { task->id } });
}

static void see_switch(struct described_os *kernel, uint32_t old_sp, uint32_t new_sp)
{
	struct task_probes *probes = &kernel->probes;
	struct followed_task *task = running_task(probes);
	uint32_t next = pointed_task(kernel);
	bool is_late = !task->open_calls && !task->open_list_calls;
	/* A handler may choose the next task, and only then save the old one on its stack. */
	bool stays = probes->running[probes->core] && distance_from_exits(task, new_sp) == 0;

	note_exit(task, old_sp);
	if (!next || next == task->told.control_block || stays)
		return;
	if (!probes->running[probes->core] || task->open_list_calls)
		read_lists(kernel);
	if (running_task(probes)->id)
		read_state(kernel, running_task(probes), false);
	task = identify(kernel, next, new_sp);
	if (!task)
		return;
	read_other_states(kernel, is_late);
	if (!task->id)
		return;
	if (!task->first_sp)
		task->first_sp = new_sp;
	memset(task->exits, 0, sizeof(task->exits));
	enter(kernel, task, is_late);
}

void probes_see_switch(struct os *os, uint32_t old_sp, uint32_t new_sp)
{
	struct described_os *kernel = (struct described_os *)os;

	if (begin_probe(kernel))
		see_switch(kernel, old_sp, new_sp);
}

static struct recent_hook *recent_hook(struct task_probes *probes, uint32_t pc)
{
	return &probes->recent_hooks[pc / 4 % RECENT_HOOKS];
}

static uint8_t hook_kinds_at(struct task_probes *probes, uint32_t pc)
{
	struct recent_hook *recent = recent_hook(probes, pc);

	if (recent->pc != pc) {
		uint32_t index = intern_find(&probes->hooks, &pc, sizeof(pc));

		recent->pc = pc;
		recent->kinds =
			index < probes->hook_kinds.count ? probes->hook_kinds.items[index] : 0;
	}
	return recent->kinds;
}

static void add_hook_kind(struct task_probes *probes, uint32_t pc, uint8_t kind)
{
	uint32_t index;

	if (!(kind & ~hook_kinds_at(probes, pc)))
		return;
	index = intern(&probes->hooks, &pc, sizeof(pc));
	if (index != INTERN_FAILED && vector_extend(&probes->hook_kinds, (size_t)index + 1))
		recent_hook(probes, pc)->kinds = probes->hook_kinds.items[index] |= kind;
}

void probes_see_hook(struct os *os, uint32_t pc)
{
	struct described_os *kernel = (struct described_os *)os;
	struct task_probes *probes = &kernel->probes;
	uint8_t kinds = hook_kinds_at(probes, pc);
	struct followed_task *task;
	bool is_late;

	if (!kinds || !begin_probe(kernel))
		return;
	task = running_task(probes);
	is_late = !task->open_calls && !task->open_list_calls;
	if (kinds & STATE_RETURN && task->open_calls)
		task->open_calls--;
	if (kinds & LIST_RETURN && task->open_list_calls)
		task->open_list_calls--;
	task->open_calls += (kinds & STATE_ENTRY) != 0;
	task->open_list_calls += (kinds & LIST_ENTRY) != 0;
	if (kinds & (STATE_ENTRY | LIST_ENTRY))
		add_hook_kind(probes, kernel->guest->gpr(kernel->guest->self, LINK_REGISTER),
			      (kinds & STATE_ENTRY ? STATE_RETURN : 0) |
				      (kinds & LIST_ENTRY ? LIST_RETURN : 0));
	if (kinds & LIST_RETURN || !probes->sees_switches)
		read_lists(kernel);
	read_other_states(kernel, is_late);
}

static void hook_functions(struct described_os *kernel, const struct os_functions *functions,
			   enum hook_kind kind)
{
	for (const uint32_t *at = functions->items; at < vector_end(functions); at++)
		if (kernel->guest->hook_function(kernel->guest->self, *at))
			add_hook_kind(&kernel->probes, *at, kind);
}

void probes_start(struct os *os, bool is_traced)
{
	struct described_os *kernel = (struct described_os *)os;

	kernel->probes.sees_switches = is_traced;
	hook_functions(kernel, &kernel->layout.list_functions, LIST_ENTRY);
	if (kernel->layout.has_states && is_traced)
		hook_functions(kernel, &kernel->layout.state_functions, STATE_ENTRY);
}

/* A task keeps its identity if its control block still has its name. */
void probes_resynchronise(struct os *os)
{
	struct described_os *kernel = (struct described_os *)os;
	struct task_probes *probes = &kernel->probes;
	uint32_t current = os->type->current_task(os);
	struct followed_task *task;

	if (!begin_probe(kernel))
		return;
	intern_clear(&probes->objects);
	vector_free(&probes->object_names);
	for (task = probes->tasks.items; task < vector_end(&probes->tasks); task++) {
		char name[OS_NAME_BYTES];

		read_task_name(kernel, task->told.control_block, name);
		if (strcmp(name, task->told.name) != 0)
			end_task(kernel, task);
		*task = (struct followed_task){ .watched.count = UINT32_MAX,
						.id = task->id,
						.told = task->told };
		if (task->id)
			describe(kernel, task, true);
	}
	probes->running[probes->core] = 0;
	probes->boot[probes->core] = (struct followed_task){ 0 };
	read_lists(kernel);
	task = current ? find_task(probes, current) : NULL;
	if (task && task->id)
		enter(kernel, task, false);
	read_other_states(kernel, false);
}

void probes_free(struct task_probes *probes)
{
	intern_clear(&probes->control_blocks);
	intern_clear(&probes->hooks);
	intern_clear(&probes->objects);
	vector_free(&probes->tasks);
	vector_free(&probes->hook_kinds);
	vector_free(&probes->object_names);
}
