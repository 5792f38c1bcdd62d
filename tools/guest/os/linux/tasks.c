/* See linux/sched.h, and _switch and copy_thread in arch/openrisc/kernel. */
#include "tools/guest/os/linux/tasks.h"

#include "tools/guest/os/linux/areas.h"

/* A dead task has STATE_DEAD, or before 4.14 the bit that has since meant parked. */
enum {
	STATE_INTERRUPTIBLE = 1,
	STATE_STOPPED = 4,
	STATE_TRACED = 8,
	STATE_PARKED = 0x40,
	STATE_DEAD = 0x80
};
enum { FLAG_KERNEL_THREAD = 0x200000 };

/* What the kernel leaves free above each struct pt_regs on a stack. */
enum { RED_ZONE_BYTES = 128 };
enum { THREAD_INFO_REGISTER = 10 };

uint32_t tasks_current(const struct linux_kernel *kernel)
{
	const uint32_t core = os_core(kernel->guest);

	return kernel_member(kernel, kernel_word(kernel, kernel->current_thread_info + 4 * core),
			     MEMBER_THREAD_TASK);
}

/* An exiting task runs on for a while after it has become a zombie. */
static bool has_ended(const struct linux_kernel *kernel, uint32_t task)
{
	return kernel_member(kernel, task, MEMBER_TASK_EXIT_STATE) &&
	       kernel_member(kernel, task, MEMBER_TASK_STATE) & (STATE_DEAD | STATE_PARKED);
}

/*
 * The node after this one in a struct list_head, or 0 at the end. A node that does not point back
 * ends the list too, so no damage can make it go round for ever.
 */
static uint32_t list_next(const struct linux_kernel *kernel, uint32_t head, uint32_t node)
{
	uint32_t next = kernel_word(kernel, node);

	return next != head && kernel_word(kernel, next + 4) == node ? next : 0;
}

static void list_threads(const struct linux_kernel *kernel, uint32_t leader, uint32_t except,
			 struct os_control_blocks *tasks)
{
	uint32_t signal = kernel_member(kernel, leader, MEMBER_TASK_SIGNAL);
	uint32_t head = signal + kernel->offsets[MEMBER_SIGNAL_THREADS];

	for (uint32_t node = head; (node = list_next(kernel, head, node));) {
		uint32_t task = node - kernel->offsets[MEMBER_TASK_THREAD_NODE];

		if (task != except && !has_ended(kernel, task))
			(void)vector_push(tasks, task);
	}
}

void tasks_list(const struct linux_kernel *kernel, struct os_control_blocks *tasks)
{
	uint32_t link = kernel->offsets[MEMBER_TASK_TASKS], head = kernel->init_task + link;
	uint32_t current = tasks_current(kernel);

	/* A thread leaves the lists before its last instruction. */
	if (current)
		(void)vector_push(tasks, current);
	for (uint32_t node = head; node; node = list_next(kernel, head, node))
		list_threads(kernel, node - link, current, tasks);
}

struct task_identity task_identity(const struct linux_kernel *kernel, uint32_t task)
{
	struct task_identity identity = {
		.tid = kernel_member(kernel, task, MEMBER_TASK_PID),
		.pid = kernel_member(kernel, task, MEMBER_TASK_TGID),
		.priority = kernel_member(kernel, task, MEMBER_TASK_PRIORITY),
	};

	kernel_text(kernel, task + kernel->offsets[MEMBER_TASK_COMM], identity.name, COMM_BYTES);
	return identity;
}

uint32_t task_mm(const struct linux_kernel *kernel, uint32_t task)
{
	/* A kernel thread may borrow a process's memory for a while. */
	if (kernel_member(kernel, task, MEMBER_TASK_FLAGS) & FLAG_KERNEL_THREAD)
		return 0;
	return kernel_member(kernel, task, MEMBER_TASK_MM);
}

struct range task_kernel_stack(const struct linux_kernel *kernel, uint32_t task)
{
	uint32_t thread_info = kernel_member(kernel, task, MEMBER_TASK_STACK);

	/* The struct thread_info lies at the bottom, and ends with ksp. */
	return (struct range){ thread_info + kernel->offsets[MEMBER_THREAD_KSP] + 4,
			       thread_info + LINUX_KERNEL_STACK_BYTES };
}

static uint32_t user_regs(const struct linux_kernel *kernel, uint32_t task)
{
	return (uint32_t)task_kernel_stack(kernel, task).end - RED_ZONE_BYTES - kernel->regs_bytes;
}

static uint32_t saved_register(const struct linux_kernel *kernel, uint32_t regs, uint32_t number)
{
	return kernel_member(kernel, regs + 4 * number, MEMBER_REGS_GPR);
}

uint32_t task_user_register(const struct linux_kernel *kernel, uint32_t task, uint32_t number)
{
	return saved_register(kernel, user_regs(kernel, task), number);
}

/* How low the first stack may grow, or 0 if RLIMIT_STACK does not say. */
static uint64_t growth_limit(const struct linux_kernel *kernel, uint32_t task, uint64_t end)
{
	enum { RLIMIT_STACK = 3, RLIMIT_BYTES = 8 };
	uint32_t signal = kernel_member(kernel, task, MEMBER_TASK_SIGNAL);
	uint32_t limit =
		kernel_member(kernel, signal + RLIMIT_STACK * RLIMIT_BYTES, MEMBER_SIGNAL_LIMITS);

	return limit < end ? end - limit : 0;
}

struct range task_user_stack(const struct linux_kernel *kernel, uint32_t task, uint32_t sp)
{
	uint32_t mm = task_mm(kernel, task);
	struct areas areas = { 0 };
	struct range stack = { 0 };

	/* The r1 of an empty stack is its end. */
	areas_list(kernel, mm, range_at(sp - 1, 1), &areas);
	if (areas.count) {
		struct area area = areas.items[0];
		uint32_t first = kernel_member(kernel, mm, MEMBER_MM_START_STACK);

		areas.count = 0;
		areas_list(kernel, mm, range_at(area.range.start - 1, 1), &areas);
		if (area.flags & AREA_GROWS_DOWN && range_contains(area.range, first))
			stack = (struct range){ growth_limit(kernel, task, area.range.end), first };
		else if (areas.count && !(areas.items[0].flags & (AREA_READ | AREA_WRITE)))
			stack.start = area.range.start; /* above a guard page */
	}
	vector_free(&areas);
	return stack;
}

void task_context(const struct linux_kernel *kernel, uint32_t task, struct os_context *context)
{
	uint32_t thread_info = kernel_member(kernel, task, MEMBER_TASK_STACK);
	uint32_t regs = kernel_member(kernel, thread_info, MEMBER_THREAD_KSP);

	*context = (struct os_context){ .known = CALLEE_SAVED | 1U << LINK_REGISTER };
	for (uint32_t i = FRAME_POINTER; i < GPR_COUNT; i++)
		if (context->known >> i & 1)
			context->gpr[i] = saved_register(kernel, regs, i);
	context->gpr[STACK_POINTER] = regs + kernel->regs_bytes + RED_ZONE_BYTES;
	context->gpr[THREAD_INFO_REGISTER] = thread_info;
	context->pc = context->gpr[LINK_REGISTER];
}

/* The address of the call that a return address follows, which has a delay slot. */
static uint32_t call_before(uint32_t return_address)
{
	return return_address - 8;
}

/* Turns a function's registers into its caller's. Only those that find frames are kept right. */
static bool unwind(struct linux_kernel *kernel, struct os_context *context)
{
	static const uint32_t followed[] = { FRAME_POINTER, LINK_REGISTER };
	const struct frame_rules *rules = kernel_frame_rules(kernel, context->pc - 4);
	uint32_t cfa;

	if (!rules || rules->registers[LINK_REGISTER].kind != RULE_AT_OFFSET)
		return false;
	cfa = context->gpr[rules->cfa_register] + rules->cfa_offset;
	for (size_t i = 0; i < sizeof(followed) / sizeof(*followed); i++)
		if (rules->registers[followed[i]].kind == RULE_AT_OFFSET)
			context->gpr[followed[i]] =
				kernel_word(kernel, cfa + rules->registers[followed[i]].number);
	context->gpr[STACK_POINTER] = cfa;
	context->pc = context->gpr[LINK_REGISTER];
	return true;
}

/* What ps calls the wait channel: the innermost caller of the scheduler's functions. Or 0. */
static uint32_t wait_channel(struct linux_kernel *kernel, uint32_t task)
{
	enum { MAX_FRAMES = 16 };
	struct os_context context;

	task_context(kernel, task, &context);
	for (uint32_t frame = 0; frame < MAX_FRAMES && unwind(kernel, &context); frame++) {
		const struct symbol *caller;

		if (range_contains(kernel->scheduler, call_before(context.pc)))
			continue;
		caller = image_function_at(kernel->image, call_before(context.pc));
		return caller ? caller->address : 0;
	}
	return 0;
}

static uint32_t task_with_tid(const struct linux_kernel *kernel, uint32_t tid)
{
	struct os_control_blocks tasks = { 0 };
	uint32_t found = 0;

	tasks_list(kernel, &tasks);
	for (size_t i = 0; i < tasks.count && !found; i++)
		if (kernel_member(kernel, tasks.items[i], MEMBER_TASK_PID) == tid)
			found = tasks.items[i];
	vector_free(&tasks);
	return found;
}

/* 0 unless the word's page is present. */
static uint32_t user_word(const struct linux_kernel *kernel, uint32_t mm, uint32_t address)
{
	uint32_t physical;

	if (!linux_walk_page_table(kernel->guest, kernel_member(kernel, mm, MEMBER_MM_DIRECTORY),
				   address, &physical))
		return 0;
	return kernel_word(kernel, LINUX_BASE + physical);
}

/* Describes the wait if the task is in futex(2), whose arguments are still on its kernel stack. */
static bool waits_for_futex(const struct linux_kernel *kernel, uint32_t task, struct os_wait *wait)
{
	enum { CALL_FUTEX = 98, CALL_FUTEX_TIME64 = 422 };
	enum { WAIT = 0, LOCK_PI = 6, WAIT_BITSET = 9, LOCK_PI2 = 13, OPERATION_MASK = 0x7f };
	enum { OWNER_MASK = 0x3fffffff };
	uint32_t call = kernel_member(kernel, user_regs(kernel, task), MEMBER_REGS_SYSTEM_CALL);
	uint32_t mm = task_mm(kernel, task), operation, owner;
	bool has_owner;

	if (!mm || (call != CALL_FUTEX && call != CALL_FUTEX_TIME64))
		return false;
	operation = task_user_register(kernel, task, FIRST_ARGUMENT + 1) & OPERATION_MASK;
	has_owner = operation == LOCK_PI || operation == LOCK_PI2;
	if (!has_owner && operation != WAIT && operation != WAIT_BITSET)
		return false;
	wait->object = task_user_register(kernel, task, FIRST_ARGUMENT);
	wait->is_endless = !task_user_register(kernel, task, FIRST_ARGUMENT + 3);
	/* Only a futex with priority inheritance is sure to hold its owner's tid. */
	owner = has_owner ? user_word(kernel, mm, wait->object) & OWNER_MASK : 0;
	if (owner)
		wait->holder = task_with_tid(kernel, owner);
	return true;
}

struct os_wait task_wait(struct linux_kernel *kernel, uint32_t task)
{
	uint32_t state = kernel_member(kernel, task, MEMBER_TASK_STATE);
	struct os_wait wait = { .state = OS_BLOCKED };

	/* A core's idle task is in no run queue, and never waits for the processor. */
	if (task == kernel->init_task || !kernel_member(kernel, task, MEMBER_TASK_PID))
		return (struct os_wait){ .state = OS_SUSPENDED };
	if (!state)
		wait.state = OS_READY;
	else if (has_ended(kernel, task))
		wait.state = OS_ENDED;
	else if (state & (STATE_STOPPED | STATE_TRACED))
		wait.state = OS_SUSPENDED;
	else if (!(state & STATE_INTERRUPTIBLE) || !waits_for_futex(kernel, task, &wait))
		wait.object = wait_channel(kernel, task);
	return wait;
}
