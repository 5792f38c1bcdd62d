/* The sequence of the C library's random(), which or1ksim uses, with its state in the caller. */
#ifndef SUPPORT_BASE_RANDOM_H
#define SUPPORT_BASE_RANDOM_H

#include <stdint.h>
#include <stdlib.h>

/* A sequence points into itself, so it must not be copied once seeded. */
struct random_sequence {
	struct random_data data;
	int32_t state[32];
};

static inline void random_seed(struct random_sequence *sequence, uint32_t seed)
{
	*sequence = (struct random_sequence){ 0 };
	initstate_r(seed, (char *)sequence->state, sizeof(sequence->state), &sequence->data);
}

/* Returns 31 random bits. */
static inline uint32_t random_next(struct random_sequence *sequence)
{
	int32_t value;

	random_r(&sequence->data, &value);
	return (uint32_t)value;
}

#endif
