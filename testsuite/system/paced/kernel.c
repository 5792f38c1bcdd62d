#include "kernel.h"

enum { MOST_TASKS = 4, STACK_WORDS = 300, FRAME_WORDS = 64 };
#ifndef UART_TICKS
#define UART_TICKS 0
#endif

enum { UART_LINE = 2, UART_ENABLES = 1, ENABLE_TRANSMITTER = 2 };
enum { SR_TICK = UART_TICKS ? 4 : 2, TICK_MODE = 0x60000000 | TICK_CYCLES };

static struct task {
	uint32_t *frame;
	uint32_t due;
} tasks[MOST_TASKS], *current = tasks;
static uint32_t stacks[MOST_TASKS][STACK_WORDS], task_count = 1;
volatile uint32_t ticks, alarm;
volatile uint8_t has_rung;

uint32_t *schedule(uint32_t *frame)
{
	current->frame = frame;
	do
		current = current + 1 < tasks + task_count ? current + 1 : tasks;
	while (current->due > ticks);
	return current->frame;
}

uint32_t *tick(uint32_t *frame)
{
	if (UART_TICKS)
		*uart = '.';
	else
		spr_write(SPR_TTMR, TICK_MODE);
	ticks++;
	if (alarm && !--alarm)
		has_rung = 1;
	return schedule(frame);
}

void spawn(void (*body)(void))
{
	uint32_t *frame = &stacks[task_count][STACK_WORDS - FRAME_WORDS];

	frame[0] = (uintptr_t)body;
	frame[1] = spr_read(SPR_SR) | SR_TICK;
	tasks[task_count++].frame = frame;
}

void start_ticks(void)
{
	if (UART_TICKS) {
		open_uart(TICK_CYCLES / 160);
		uart[UART_ENABLES] = ENABLE_TRANSMITTER;
		spr_write(SPR_PICMR, 1 << UART_LINE);
	} else {
		spr_write(SPR_TTMR, TICK_MODE);
	}
	spr_write(SPR_SR, spr_read(SPR_SR) | SR_TICK);
}

void delay(uint32_t duration)
{
	current->due = ticks + duration;
	yield();
}
