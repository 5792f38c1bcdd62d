/* Seeded traffic that reaches deep into any device: accesses, waits and input from the host. */
#ifndef TESTSUITE_UNIT_DEVICE_TRAFFIC_H
#define TESTSUITE_UNIT_DEVICE_TRAFFIC_H

#include "testsuite/unit/device_bench.h"
#include "testsuite/unit/seeded.h"

/* Gives a digest of all that the guest and the host could see on the way. */
uint64_t run_traffic(struct device_bench *bench, struct seeded *random, uint32_t steps);

#endif
