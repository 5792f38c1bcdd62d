/* Snapshots with wrong values in fields of the right names and sizes. */
#ifndef TESTSUITE_UNIT_DAMAGE_H
#define TESTSUITE_UNIT_DAMAGE_H

#include "support/base/bytes.h"
#include "testsuite/unit/seeded.h"

struct tally {
	uint32_t accepted, refused;
};

struct bytes damaged_copy(const struct bytes *state, struct seeded *random);

#endif
