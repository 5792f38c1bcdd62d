/* A small kernel whose three tasks take turns on all cores. Each frees blocks that it has got. */
#include "cores.h"

enum { TASKS = 3, ROUNDS = 40, STACK_WORDS = 512, BLOCK_WORDS = 8 };
enum state { READY, DONE };

struct task {
	uint32_t sp;
	const char *name;
	enum state state;
	uint32_t is_taken;
};

struct task tasks[TASKS] = { { .name = "red" }, { .name = "green" }, { .name = "blue" } };
struct task idlers[8], *running[8];
static uint32_t stacks[TASKS][STACK_WORDS], pool[TASKS * ROUNDS][BLOCK_WORDS], pool_used;
static volatile uint32_t lock, started, done;
static uint32_t next_task;

/* Saves the registers that calls keep on the stack, and r1 in `*from`. */
void switch_stack(uint32_t *from, uint32_t to);
__asm__(".text\n.type switch_stack, @function\nswitch_stack:\n"
	"l.addi r1, r1, -128\n"
	".irp n, 2,9,14,16,18,20,22,24,26,28,30\nl.sw \\n * 4(r1), r\\n\n.endr\n"
	"l.sw 0(r3), r1\nl.or r1, r4, r0\n"
	".irp n, 2,9,14,16,18,20,22,24,26,28,30\nl.lwz r\\n, \\n * 4(r1)\n.endr\n"
	"l.jr r9\nl.addi r1, r1, 128\n.size switch_stack, . - switch_stack");

__attribute__((noipa)) void *malloc(unsigned long size)
{
	return pool[__atomic_fetch_add(&pool_used, 1, __ATOMIC_RELAXED)];
}

__attribute__((noipa)) void free(void *block)
{
}

static void switch_to(struct task *to)
{
	const uint32_t core = read_spr(SPR_COREID);
	struct task *from = running[core];

	running[core] = to;
	switch_stack(&from->sp, to->sp);
}

__attribute__((noipa)) static void yield(void)
{
	switch_to(&idlers[read_spr(SPR_COREID)]);
}

__attribute__((noipa)) static void fill(volatile uint32_t *block)
{
	for (uint32_t i = 0; i < BLOCK_WORDS; i++)
		block[i] = i;
}

__attribute__((noipa)) static void work(void)
{
	uint32_t *block = malloc(4 * BLOCK_WORDS);

	fill(block);
	yield();
	fill(block);
	free(block);
#ifdef STALE
	fill(block);
#endif
	__asm__ volatile("");
}

static void task_main(void)
{
	for (uint32_t i = 0; i < ROUNDS; i++)
		work();
	running[read_spr(SPR_COREID)]->state = DONE;
	__atomic_fetch_add(&done, 1, __ATOMIC_RELEASE);
	yield();
}

static struct task *take_task(void)
{
	struct task *task;

	take_lock(&lock);
	task = &tasks[next_task++ % TASKS];
	if (task->is_taken || task->state != READY)
		task = 0;
	else
		task->is_taken = 1;
	release_lock(&lock);
	return task;
}

void core_main(uint32_t core)
{
	for (uint32_t i = 0; !core && i < TASKS; i++) {
		uint32_t *frame = &stacks[i][STACK_WORDS - 32];

		frame[9] = (uint32_t)task_main;
		tasks[i].sp = (uint32_t)frame;
	}
	idlers[core].name = "idle";
	running[core] = &idlers[core];
	meet(&started);
	while (done < TASKS) {
		struct task *task = take_task();

		if (!task)
			continue;
		switch_to(task);
		take_lock(&lock);
		task->is_taken = 0;
		release_lock(&lock);
	}
	if (!core)
		finish(0);
}
