/* Repeatable random choices for the processor's property tests. */
#ifndef TESTSUITE_UNIT_SEEDED_H
#define TESTSUITE_UNIT_SEEDED_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/base/bits.h"

struct seeded {
	uint64_t state;
};

/* SplitMix64, for which neighbouring seeds are as good as any. */
static inline uint64_t seeded_bits(struct seeded *random)
{
	uint64_t z = random->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline uint32_t seeded_word(struct seeded *random)
{
	return (uint32_t)seeded_bits(random);
}

static inline uint32_t seeded_below(struct seeded *random, uint32_t limit)
{
	return (uint32_t)((uint64_t)seeded_word(random) * limit >> 32);
}

static inline bool seeded_one_in(struct seeded *random, uint32_t n)
{
	return !seeded_below(random, n);
}

#define SEEDED_PICK(random, array) ((array)[seeded_below((random), ARRAY_LENGTH(array))])

/* Lets an environment variable lengthen a run or pick a seed. */
static inline uint64_t seeded_setting(const char *variable, uint64_t otherwise)
{
	const char *text = getenv(variable);

	return text ? strtoull(text, NULL, 0) : otherwise;
}

#endif
