/* Two cores update `shared`. CASE chooses what orders them, if anything. */
#include "cores.h"

enum { ROUNDS = 50 };

static volatile uint32_t shared, finished;
static volatile uint32_t lock, other_lock, turn, wants[2];

static void delay(uint32_t rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

static void sync(void)
{
	__asm__ volatile("l.msync" : : : "memory");
}

/* Correct programs. */

static void flag(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		while (turn != core)
			continue;
		sync();
		shared++;
		sync();
		turn = !core;
	}
}

static void peterson(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		wants[core] = 1;
		turn = !core;
		sync();
		while (wants[!core] && turn != core)
			continue;
		shared++;
		sync();
		wants[core] = 0;
	}
}

/* The variable itself says whose turn it is. */
static void own_turn(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		uint32_t seen;

		while ((seen = shared) % 2 != core)
			continue;
		shared = seen + 1;
	}
}

/* As Linux's: both halves are in one word, and the holder releases its half with a plain store. */
static void packed_ticket(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		const uint16_t ticket = __atomic_fetch_add(&lock, 1 << 16, __ATOMIC_ACQUIRE) >> 16;

		while ((uint16_t)lock != ticket)
			continue;
		shared++;
		((volatile uint16_t *)&lock)[1] = (uint16_t)(lock + 1);
	}
}

static void bit_lock(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		while (__atomic_fetch_or(&lock, 1, __ATOMIC_ACQUIRE) & 1)
			continue;
		shared++;
		lock &= ~1U;
	}
}

static void own_bytes(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++)
		((volatile uint8_t *)&shared)[core]++;
}

static void doorbell(uint32_t core)
{
	while (core && !(OMPIC_STATUS(1) & 0xffff))
		continue;
	shared++;
	if (!core)
		OMPIC_CONTROL(0) = OMPIC_SEND(1, 1);
}

/* Races. */

static void unlocked(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++)
		shared++;
}

/* Nothing is lost in this run. */
static void far_apart(uint32_t core)
{
	delay(5000 * core);
	shared++;
}

static void two_locks(uint32_t core)
{
	delay(5000 * core);
	take_lock(core ? &lock : &other_lock);
	shared++;
	release_lock(core ? &lock : &other_lock);
}

static void early_flag(uint32_t core)
{
	if (!core)
		turn = 1;
	while (!turn)
		continue;
	delay(5000 * core);
	shared++;
}

static void half_atomic(uint32_t core)
{
	delay(5000 * core);
	if (core)
		shared++;
	else
		__atomic_fetch_add(&shared, 1, __ATOMIC_RELAXED);
}

static void slow_update(uint32_t core)
{
	const uint32_t seen = shared;

	delay(core ? 500 : 5000);
	if (core)
		shared = 7;
	else if (seen < 100)
		shared = seen + 1;
}

/* Other mistakes, which core 1 makes while core 0 works. */

static void uninitialised(uint32_t core)
{
	volatile uint32_t local[2];
	uint32_t value;

	local[0] = 1;
	value = local[core];
	meet(&turn);
	if (value)
		delay(10);
}

void core_main(uint32_t core)
{
	CASE(core);
	meet(&finished);
	if (!core)
		finish(0);
}
