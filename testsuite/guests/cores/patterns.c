/* Two cores use memory in each of the ways that --sharing tells apart. */
#include "cores.h"

enum { ROUNDS = 100, PAGE = 8192 };

static volatile uint32_t mailbox[8] OWN_LINE;

/* One core writes a field, and the other only reads the next. */
static struct {
	volatile uint32_t hot, limit, rest[6];
} settings OWN_LINE = { 0, 7 };

static volatile uint8_t bytes[32] OWN_LINE;
static volatile uint32_t own[2][8] OWN_LINE, finished[8] OWN_LINE;
static const volatile uint32_t table[PAGE / 4] __attribute__((aligned(PAGE))) = { 1 };
static volatile uint32_t alone[PAGE / 4] __attribute__((aligned(PAGE)));
static volatile uint32_t broadcast[PAGE / 4] __attribute__((aligned(PAGE)));

struct tally {
	volatile uint32_t count, sum;
};

static struct tally pool[4] OWN_LINE;

__attribute__((noipa)) void *malloc(unsigned long size)
{
	return &pool[read_spr(SPR_COREID)];
}

void core_main(uint32_t core)
{
	struct tally *tally = malloc(sizeof(*tally));

	for (uint32_t i = 1; i <= ROUNDS; i++) {
		if (core == 0) {
			settings.hot = broadcast[8] = i;
			*mailbox = i;
			while (*mailbox)
				continue;
		} else {
			while (!*mailbox)
				continue;
			alone[16] = settings.limit + broadcast[8];
			*mailbox = 0;
		}
		bytes[core]++;
		own[core][0] += table[24];
		tally->count++;
	}
	meet(finished);
	if (core == 0)
		finish(0);
}
