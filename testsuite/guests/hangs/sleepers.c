/*
 * A kernel whose scheduler compares times, so that no hang can be proved of the whole machine.
 * One task runs MISTAKE; with HEARTBEAT another goes on printing; a third spins.
 */
#include <stdint.h>

#ifndef MISTAKE
#define MISTAKE 0
#endif

enum { FRAME_WORDS = 64, STACK_WORDS = 256, TASKS = 3, TICK = 5 };
enum { RESTART_WITH_INTERRUPT = 0x60000000, PERIOD = 20000, SUPERVISOR_WITH_TICK = 0x8003 };

#define UART ((volatile uint8_t *)0x90000000)
#define SAVED "2,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

__asm__(".section .vectors, \"ax\"\n"
	".org 0x100\n l.movhi r1, 0x10\n l.j main\n l.nop\n"
	".irp v, 5, 6\n .org \\v * 0x100\n l.addi r1, r1, -256\n l.sw 12(r1), r3\n"
	"l.j enter\n l.ori r3, r0, \\v\n .endr\n"
	".text\n enter:\n .irp r, " SAVED "\n l.sw \\r * 4(r1), r\\r\n .endr\n"
	"l.mfspr r4, r0, 32\n l.sw 0(r1), r4\n l.mfspr r4, r0, 64\n l.sw 4(r1), r4\n"
	"l.jal handle\n l.ori r4, r1, 0\n l.ori r1, r11, 0\n"
	"l.lwz r4, 0(r1)\n l.mtspr r0, r4, 32\n l.lwz r4, 4(r1)\n l.mtspr r0, r4, 64\n"
	".irp r, 3," SAVED "\n l.lwz r\\r, \\r * 4(r1)\n .endr\n l.addi r1, r1, 256\n l.rfe");

/* It directly follows the handler, which a backtrace must not take for its caller. */
static void retire(void)
{
	for (;;)
		;
}

static struct task {
	uint32_t *frame;
	uint32_t wake;
	uint32_t stack[STACK_WORDS];
} tasks[TASKS];

static uint32_t current;
static volatile uint32_t ticks;
static volatile uintptr_t zero;
static volatile int handler_spins;

static void restart_tick(void)
{
	__asm__ volatile("l.mtspr r0, %0, 0x5000" : : "r"(RESTART_WITH_INTERRUPT | PERIOD));
}

static void let_tick_in(void)
{
	__asm__ volatile("l.mtspr r0, %0, 17" : : "r"(SUPERVISOR_WITH_TICK));
}

uint32_t *handle(int vector, uint32_t *frame)
{
	if (vector != TICK) {
		if (!handler_spins)
			return frame;
		let_tick_in();
		for (;;)
			;
	}
	restart_tick();
	ticks++;
	tasks[current].frame = frame;
	do
		current = (current + 1) % TASKS;
	while (tasks[current].wake > ticks);
	return tasks[current].frame;
}

// NOLINTBEGIN(performance-no-int-to-ptr): bad pointers are the point
static void worker(void)
{
	handler_spins = MISTAKE == 'S';
	if (MISTAKE == 'N')
		((void (*)(void))zero)(); /* HANGS N */
	if (MISTAKE == 'R' || MISTAKE == 'S')
		zero = *(volatile uint32_t *)(zero + 0x4001); /* HANGS R S */
	while (MISTAKE == 'P' && !(UART[6] & 0x10))	      /* HANGS P */
		;
	while (MISTAKE == 'K' && !(UART[5] & 1))
		;
	ticks++;
}
// NOLINTEND(performance-no-int-to-ptr)

static void heart(void)
{
	for (;;) {
		uint32_t wake = ticks + 100;

#ifdef HEARTBEAT
		UART[0] = '.';
#endif
		tasks[2].wake = wake;
		while (ticks < wake)
			;
	}
}

static void spawn(struct task *task, void (*entry)(void))
{
	task->frame = task->stack + STACK_WORDS - FRAME_WORDS;
	task->frame[0] = (uintptr_t)entry;
	task->frame[1] = SUPERVISOR_WITH_TICK;
	task->frame[9] = (uintptr_t)retire;
}

int main(void)
{
	spawn(&tasks[1], worker);
	spawn(&tasks[2], heart);
	restart_tick();
	let_tick_in();
	for (;;)
		;
}
