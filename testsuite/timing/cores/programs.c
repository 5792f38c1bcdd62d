/* The measured programs for two cores. -DCASE=NAME chooses one; it ends when both cores have. */
#include "cores.h"

enum { ROUNDS = 2000, WORDS = 8192 };

static volatile uint32_t finished OWN_LINE, lock OWN_LINE, sum OWN_LINE, ball OWN_LINE;
static struct ticket_lock tickets OWN_LINE;
static volatile uint32_t arrays[2][2][WORDS] OWN_LINE, counters[8] OWN_LINE;
static volatile uint32_t ring[16] OWN_LINE, head OWN_LINE, tail OWN_LINE;

uint32_t first_workload(uint32_t seed);
uint32_t second_workload(uint32_t seed);

/* Private work of a varying length, so that the cores do not settle in one phase. */
static inline uint32_t think(uint32_t seed, uint32_t most)
{
	seed = seed * 1664525 + 1013904223;
	for (uint32_t i = (seed >> 20) % most; i; i--)
		__asm__ volatile("");
	return seed;
}

/* These share only the bus. */

static inline void pair(uint32_t core)
{
	(core ? second_workload : first_workload)(2654435761U);
}

static inline void copy(uint32_t core)
{
	for (uint32_t i = 0; i < 4 * WORDS; i++)
		arrays[core][1][i % WORDS] = arrays[core][0][i % WORDS];
}

static inline void fill_and_scan(uint32_t core)
{
	for (uint32_t i = 0; i < 4 * WORDS; i++)
		if (core)
			arrays[1][0][i % WORDS] = i;
		else
			(void)arrays[0][0][5 * i % WORDS];
}

/* These contend for a lock, or share lines. */

static inline void atomic_add(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		__atomic_fetch_add(&sum, 1, __ATOMIC_RELAXED);
		core = think(core, 4);
	}
}

static inline void test_and_set(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		take_lock(&lock);
		sum++;
		core = think(core, 8);
		release_lock(&lock);
		core = think(core, 16);
	}
}

static inline void test_first(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		while (lock || __atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE))
			continue;
		sum++;
		core = think(core, 8);
		release_lock(&lock);
		core = think(core, 16);
	}
}

static inline void ticket(uint32_t core)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		take_ticket(&tickets);
		sum++;
		core = think(core, 8);
		release_ticket(&tickets);
	}
}

static inline void false_sharing(uint32_t core)
{
	for (uint32_t i = 0, seed = core; i < 4 * ROUNDS; i++) {
		counters[core]++;
		seed = think(seed, 4);
	}
}

static inline void ping_pong(uint32_t core)
{
	for (uint32_t i = core, seed = core; i < 2 * ROUNDS; i += 2) {
		while (ball != i)
			continue;
		seed = think(seed, 4);
		ball = i + 1;
	}
}

static inline void queue(uint32_t core)
{
	for (uint32_t i = 0, seed = core; i < 2 * ROUNDS; i++) {
		while (core ? i - tail == 16 : head == i)
			continue;
		if (core) {
			ring[i % 16] = seed;
			head = i + 1;
		} else {
			seed += ring[i % 16];
			tail = i + 1;
		}
		seed = think(seed, 8);
	}
}

void core_main(uint32_t core)
{
	CASE(core);
	meet(&finished);
	if (core == 0)
		finish(0);
	for (;;)
		continue;
}
