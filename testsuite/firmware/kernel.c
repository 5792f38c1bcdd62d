#include "kernel.h"

#include "board.h"
#include "uart.h"

enum { TICK_HZ = 1000, TICK_MODE = TTMR_RESTART | TTMR_INTERRUPT | (CLOCK_HZ / TICK_HZ - 1) };
enum { VECTOR_TICK = 5, VECTOR_INTERRUPT = 8, VECTOR_SYSTEM_CALL = 12 };
enum { FIRST_SAVED = 2, FIRST_ARGUMENT = 3 };

/* As exception_entry in start.S lays it out. */
struct context {
	uint32_t pc, sr;
	uint32_t registers[32 - FIRST_SAVED];
	uint8_t red_zone[RED_ZONE];
};

/* The tasks form a ring. */
static struct task idle_task = { .name = "idle", .next = &idle_task };
static struct task *current = &idle_task;

static _Noreturn void task_start(void (*body)(void))
{
	body();
	interrupts_disable();
	for (;;)
		await(current);
}

void task_create(struct task *task, const char *name, void (*body)(void), uint32_t *stack,
		 size_t bytes)
{
	struct context *context = (struct context *)(stack + bytes / sizeof *stack) - 1;

	context->pc = (uintptr_t)task_start;
	context->sr = spr_read(SPR_SR) | SR_TICK | SR_INTERRUPTS;
	for (size_t i = 0; i < 32 - FIRST_SAVED; i++)
		context->registers[i] = 0;
	context->registers[FIRST_ARGUMENT - FIRST_SAVED] = (uintptr_t)body;

	*task = (struct task){ .name = name, .context = context, .next = idle_task.next };
	idle_task.next = task;
}

static void yield(void)
{
	__asm__ volatile("l.sys 0" : : : "memory");
}

void kernel_run(const volatile bool *done)
{
	spr_write(SPR_TTMR, TICK_MODE);
	spr_write(SPR_SR, spr_read(SPR_SR) | SR_TICK | SR_INTERRUPTS);
	yield();
	while (!*done)
		spr_write(SPR_PMR, PMR_DOZE);
}

void await(const void *event)
{
	current->awaited = event;
	yield();
}

void wake(const void *event)
{
	for (struct task *task = idle_task.next; task != &idle_task; task = task->next)
		if (task->awaited == event)
			task->awaited = NULL;
}

static struct task *next_ready(void)
{
	struct task *task = current;

	do {
		task = task->next;
		if (!task->awaited && task != &idle_task)
			return task;
	} while (task != current);
	return &idle_task;
}

/* Called from start.S, with interrupts disabled. */
struct context *handle_exception(uint32_t vector, struct context *context)
{
	current->context = context;
	switch (vector) {
	case VECTOR_TICK:
		spr_write(SPR_TTMR, TICK_MODE);
		current->ticks++;
		break;
	case VECTOR_INTERRUPT:
		if (spr_read(SPR_PICSR) & 1 << UART_IRQ)
			uart_interrupt();
		if (current != &idle_task)
			return context;
		break;
	case VECTOR_SYSTEM_CALL:
		break;
	default:
		panic("unexpected exception at", context->pc);
	}
	current = next_ready();
	return current->context;
}

void queue_put(struct queue *queue, void *item)
{
	uint32_t sr = interrupts_disable();

	while (queue->put - queue->taken == QUEUE_LENGTH)
		await(queue);
	queue->items[queue->put++ % QUEUE_LENGTH] = item;
	wake(queue);
	interrupts_restore(sr);
}

void *queue_take(struct queue *queue)
{
	uint32_t sr = interrupts_disable();

	while (queue->put == queue->taken)
		await(queue);

	void *item = queue->items[queue->taken++ % QUEUE_LENGTH];

	wake(queue);
	interrupts_restore(sr);
	return item;
}

void print_tasks(void)
{
	for (const struct task *task = idle_task.next; task != &idle_task; task = task->next) {
		print(task->name);
		print(task->awaited ? " waits, ticks " : " is ready, ticks ");
		print_number(task->ticks, 10);
		print("\n");
	}
}

void panic(const char *reason, uint32_t detail)
{
	interrupts_disable();
	uart_use_polling();
	print("panic: ");
	print(reason);
	print(" 0x");
	print_number(detail, 16);
	print("\n");
	uart_flush();
	halt(1);
}
