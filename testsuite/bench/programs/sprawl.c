/* A thousand different handlers, in ten times more code than an I-cache of 16 KiB holds. */
#include "workload.h"

enum { MESSAGES = 12000, SLOTS = 256, HANDLER_COUNT = 1024 };

static uint32_t slots[SLOTS];

static inline __attribute__((always_inline)) uint32_t handle(uint32_t x, uint32_t kind)
{
	uint32_t *slot = &slots[(x ^ kind) % SLOTS];

	if ((x >> kind % 13 & 15) == kind % 16)
		return slots[kind % SLOTS] ^= x + kind;
	for (uint32_t i = 0; i <= kind % 3; i++)
		x = mix(x, slots[(kind * 7 + i) % SLOTS]) + kind;
	*slot += x >> (kind % 7 + 1);
	return *slot < x ? x - *slot : x + kind * 2654435761U;
}

/* Each level adds a digit in base four to the name, which is read as an octal number. */
#define FOUR(m, n) m(n##0) m(n##1) m(n##2) m(n##3)
#define SIXTEEN(m, n) FOUR(m, n##0) FOUR(m, n##1) FOUR(m, n##2) FOUR(m, n##3)
#define SIXTY_FOUR(m, n) SIXTEEN(m, n##0) SIXTEEN(m, n##1) SIXTEEN(m, n##2) SIXTEEN(m, n##3)
#define QUARTER(m, n) \
	SIXTY_FOUR(m, n##0) SIXTY_FOUR(m, n##1) SIXTY_FOUR(m, n##2) SIXTY_FOUR(m, n##3)
#define ALL(m) QUARTER(m, 00) QUARTER(m, 01) QUARTER(m, 02) QUARTER(m, 03)

#define DEFINE(n)                              \
	static uint32_t handle_##n(uint32_t x) \
	{                                      \
		return handle(x, n);           \
	}
#define NAME(n) handle_##n,

ALL(DEFINE)

static uint32_t (*const handlers[HANDLER_COUNT])(uint32_t) = { ALL(NAME) };

uint32_t run(uint32_t seed)
{
	uint32_t sum = seed;

	for (uint32_t i = 0; i < SLOTS; i++)
		slots[i] = next_random(&seed);
	/* A message starts anywhere, and passes through eight handlers that follow from that. */
	for (uint32_t i = 0; i < MESSAGES; i += 8) {
		uint32_t handler = next_random(&seed);

		for (uint32_t j = 0; j < 8; j++, handler = handler * 5 + 1)
			sum = handlers[handler % HANDLER_COUNT](sum);
	}
	return sum;
}
