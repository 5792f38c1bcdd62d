/* The tasks of each scenario, which -DSCENARIO chooses. */
#include "kernel.h"

#ifndef SCENARIO
#define SCENARIO deadlock
#endif
#ifndef PATIENCE
#define PATIENCE FOREVER
#endif
#ifndef LIFETIME
#define LIFETIME 100
#endif

/* One lock is a variable, and the other has only a handle. */
lock_t spi_lock;
static uint32_t arena[8 + sizeof(lock_t) / 4];
lock_t *log_lock = (lock_t *)&arena[8];

SEPARATE void finished(void)
{
	quit(0);
}

static void supervisor(void)
{
	if (!LIFETIME)
		suspend();
	delay(LIFETIME);
	finished();
}

SEPARATE static void take_both(lock_t *first, lock_t *second, int mark)
{
	take(first, FOREVER);
	delay(2);
	if (take(second, PATIENCE))
		give(second);
	give(first);
	report(mark);
}

static void sensor(void)
{
	take_both(&spi_lock, log_lock, 111);
	suspend();
}

static void logger(void)
{
	take_both(log_lock, &spi_lock, 222);
	suspend();
}

void deadlock(void)
{
	spawn("sensor", sensor, 2);
	spawn("logger", logger, 1);
}

static void low(void)
{
	take(&spi_lock, FOREVER);
	work(10);
	give(&spi_lock);
	suspend();
}

static void medium(void)
{
	delay(4);
	work(40);
	suspend();
}

/* Reports how long it has waited. */
static void high(void)
{
	uint32_t before;

	delay(2);
	before = cycles();
	take(&spi_lock, FOREVER);
	report(cycles() - before);
	give(&spi_lock);
	suspend();
}

void inversion(void)
{
	spawn("low", low, 1);
	spawn("medium", medium, 2);
	spawn("high", high, 3);
}

static uint32_t ticks_to_work;

static void worker(void)
{
	work(ticks_to_work);
	end();
}

/* Three tasks in turn have one control block, one stack, one function and one name. */
static void foreman(void)
{
	for (ticks_to_work = 5; ticks_to_work <= 20; ticks_to_work *= 2) {
		spawn("worker", worker, 1);
		delay(25);
	}
	suspend();
}

void reuse(void)
{
	spawn("foreman", foreman, 2);
}

volatile bool is_done;

static void poller(void)
{
	while (!is_done)
		continue;
}

void polling(void)
{
	spawn("poller", poller, 1);
}

static void fourth_worker_polls(void)
{
	for (int i = 0; i < 4; i++) {
		spawn("worker", i < 3 ? end : poller, 1);
		delay(2);
	}
	suspend();
}

void late_polling(void)
{
	spawn("main", fourth_worker_polls, 2);
}

static void trapper(void)
{
	__asm__ volatile("l.sys 0");
}

static void spinner(void)
{
	for (;;)
		continue;
}

/* With IN_CONTROL_BLOCK the handler suspends its task, and the next one begins without l.rfe. */
void switch_in_handler(void)
{
	spawn("trapper", trapper, 2);
	spawn("spinner", spinner, 1);
}

int main(void)
{
	spawn("supervisor", supervisor, 6);
	SCENARIO();
	start();
	return 1;
}
