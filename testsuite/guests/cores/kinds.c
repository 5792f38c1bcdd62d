/* Ways for cores to work together, chosen by KIND, on more code and data than their caches hold. */
#include "cores.h"

#ifndef KIND
#define KIND independent
#endif
#ifndef ROUNDS
#define ROUNDS 24
#endif

enum { WORDS = 1024, SLOTS = 4 };

static uint32_t own[8][WORDS] OWN_LINE, table[2 * WORDS] OWN_LINE;
static volatile uint32_t arrived[ROUNDS + 2], lock OWN_LINE, head OWN_LINE, tail OWN_LINE;
static volatile uint32_t slots[SLOTS] OWN_LINE, sums[8][8] OWN_LINE, neighbours[8][4] OWN_LINE;
static struct ticket_lock tickets OWN_LINE;

#define MIX(x, n) ((x) = ((x) ^ (x) >> 7) + ((x) << 3) + (n))
#define MIX8(x, n)                                                                     \
	MIX(x, n), MIX(x, (n) + 1), MIX(x, (n) + 2), MIX(x, (n) + 3), MIX(x, (n) + 4), \
		MIX(x, (n) + 5), MIX(x, (n) + 6), MIX(x, (n) + 7)
#define STAGE(name, n)                                                  \
	__attribute__((noipa)) uint32_t name(uint32_t x)                \
	{                                                               \
		return MIX8(x, n), MIX8(x, (n) + 8), MIX8(x, (n) + 16); \
	}

/* With an I-cache of 1 KiB, the unused stages make the used ones conflict. */
STAGE(first, 100)
STAGE(unused, 200)
STAGE(second, 300)

__attribute__((noipa)) uint32_t look_up(const uint32_t *words, uint32_t count, uint32_t x,
					uint32_t times)
{
	while (times--) {
		x = x * 1664525 + 1013904223;
		x += words[x >> 12 & (count - 1)];
	}
	return x;
}

__attribute__((noipa)) uint32_t work(uint32_t *words, uint32_t count, uint32_t x, uint32_t times)
{
	while (times--)
		x = look_up(words, count, second(first(x)), 24);
	return x;
}

static uint32_t independent(uint32_t core, uint32_t x)
{
	return own[core][x % WORDS] = work(own[core], WORDS, x, 20);
}

static uint32_t shared_table(uint32_t core, uint32_t x)
{
	return work(table, 2 * WORDS, x + core, 20);
}

/* The lock is seldom contended. */
static uint32_t rare_lock(uint32_t core, uint32_t x)
{
	x = independent(core, x);
	take_lock(&lock);
	table[0] += x;
	release_lock(&lock);
	return x;
}

/* The cores queue for the lock, so what they do outside it does not matter. */
static uint32_t busy_lock(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; i < 4; i++) {
		x = second(first(x));
		take_ticket(&tickets);
		own[core][i] = x = look_up(own[core], WORDS, x, 100);
		release_ticket(&tickets);
	}
	return x;
}

/* Core 1 suffers from its I-cache, and core 0, which takes a little longer, from its D-cache. */
static uint32_t pipeline(uint32_t core, uint32_t x)
{
	if (core == 1) {
		for (uint32_t i = 0; i < 24; i++)
			x = second(first(x));
		while (head - tail == SLOTS)
			continue;
		slots[head % SLOTS] = x;
		head++;
	} else if (!core) {
		while (head == tail)
			continue;
		x = look_up(table, 2 * WORDS, slots[tail % SLOTS], 700);
		tail++;
	}
	return x;
}

/* Each round has another slowest core. */
static uint32_t barriers(uint32_t core, uint32_t x)
{
	const uint32_t round = sums[core][1]++;

	x = (round + core) % 3 ? work(own[core], WORDS, x, 8 + 4 * core)
			       : look_up(table, WORDS, x, 700);
	meet(&arrived[2 + round]);
	return x;
}

/* Lines of 32 bytes are falsely shared, and those of 16 are not. */
static uint32_t counters(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; i < 200; i++)
		neighbours[core][0] += MIX(x, i);
	return x;
}

/* Core 0 wakes the others for each round. */
static uint32_t woken(uint32_t core, uint32_t x)
{
	const uint32_t cores = read_spr(SPR_NUMCORES), round = ++sums[core][1];

	if (core) {
		write_spr(SPR_PICMR, 2);
		while (!read_spr(SPR_PICSR))
			write_spr(SPR_PMR, PMR_DOZE);
		OMPIC_CONTROL(core) = OMPIC_ACKNOWLEDGE;
		write_spr(SPR_PICSR, 2);
		x = independent(core, x);
		__atomic_fetch_add(&head, 1, __ATOMIC_RELEASE);
		return x;
	}
	x = look_up(table, 2 * WORDS, x, 300);
	for (uint32_t i = 1; i < cores; i++)
		OMPIC_CONTROL(0) = OMPIC_SEND(i, 0);
	while (head != round * (cores - 1))
		continue;
	return x;
}

/* Core 0 starts each round at a tick, and the others work on regardless. */
static uint32_t paced(uint32_t core, uint32_t x)
{
	if (core)
		return independent(core, x);
	if (!read_spr(SPR_TTMR))
		write_spr(SPR_TTMR, 0x60000000 | 40000);
	write_spr(SPR_PMR, PMR_DOZE);
	write_spr(SPR_TTMR, 0x60000000 | 40000);
	return independent(core, x);
}

/* The cores poll with a timeout, which is no spin. */
static uint32_t timeouts(uint32_t core, uint32_t x)
{
	const uint32_t round = ++sums[core][1];

	if (core == 1) {
		x = independent(core, x);
		head = round;
	}
	for (uint32_t left = 1000000; left && head < round; left--)
		continue;
	return x;
}

/* A job that only core 1 does faster with a larger D-cache. */
static uint32_t job(uint32_t core, uint32_t x)
{
	return core == 1 ? look_up(own[core], WORDS, x, 300) : work(own[core], 1, x, 1);
}

/* In these the faster cores do more of the work. The count starts afresh in each round. */
static uint32_t counted_jobs(uint32_t core, uint32_t x)
{
	const uint32_t round = sums[core][1]++;

	while (__atomic_fetch_add(&neighbours[2 * (round % 2)][0], 1, __ATOMIC_RELAXED) < 60)
		x = job(core, x);
	if (!core)
		neighbours[2 * (~round % 2)][0] = 0;
	meet(&arrived[2 + round]);
	return x;
}

static uint32_t locked_jobs(uint32_t core, uint32_t x)
{
	for (;; x = job(core, x)) {
		take_lock(&lock);
		const uint32_t number = head++;
		release_lock(&lock);
		if (number >= 400)
			return x;
	}
}

/* One word starts core 1 and stops it. */
static uint32_t stop_flag(uint32_t core, uint32_t x)
{
	for (uint32_t state = head; !core && state < 2; head = ++state)
		x = work(own[core], 1, x, state ? 300 : 4);
	while (!head)
		continue;
	while (core == 1 && head == 1)
		x = job(core, x);
	return x;
}

/* Core 1 takes the latest sample, and skips those that it is too late for. */
static uint32_t samples(uint32_t core, uint32_t x)
{
	for (; !core && head < 300; head++)
		x = job(core, x);
	for (uint32_t seen = 0; core == 1 && seen < 300; x = job(core, x)) {
		while (head == seen)
			continue;
		seen = head;
	}
	return x;
}

/* The run ends while core 1 works. */
static uint32_t background(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; core || i < 300; i++)
		x = job(core, x);
	finish(0);
	return x;
}

/* The pauses between tries are no spin. */
static uint32_t backing_off(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; i < 8; i++) {
		for (uint32_t pause = 4; __atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE);
		     pause = pause < 256 ? 2 * pause : pause)
			for (volatile uint32_t j = 0; j < pause; j++)
				continue;
		x = look_up(own[core], WORDS, x, 400);
		release_lock(&lock);
		x = work(own[core], 1, x, 1);
	}
	return x;
}

struct record {
#ifdef FIELDS
	FIELDS
#else
	uint32_t key, name[7], value, notes[7];
#endif
};

static struct record records[8][64] OWN_LINE;

/* Each record has a field that is used in each of its two lines. */
static uint32_t scan_records(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; i < 4 * 64; i++)
		x += ((volatile struct record *)records[core])[i % 64].key +
		     ((volatile struct record *)records[core])[i % 64].value;
	return x;
}

static volatile struct mailbox {
	uint32_t requests, request_log[7], replies, reply_log[7], limit;
} mailbox OWN_LINE;

/* Together the three counts would take one line, which the cores would then fight for. */
static uint32_t padded(uint32_t core, uint32_t x)
{
	for (uint32_t i = 0; i < 20 && core < 2; i++) {
		x = look_up(own[core], WORDS, x, 4) + mailbox.limit;
		for (uint32_t j = 0; j < 8; j++)
			core ? mailbox.replies++ : mailbox.requests++;
	}
	return x;
}

void core_main(uint32_t core)
{
	uint32_t x = core;

	for (uint32_t round = 0; round < ROUNDS; round++)
		x = KIND(core, x);
	sums[core][0] = x;
	meet(arrived);
	if (!core)
		finish(0);
}
